#!/usr/bin/env python3
"""Checks the licences of all that the binary is made of, or prints their notices. Compiles nothing.

deploy/licences.py check
deploy/licences.py notices
"""

import gzip
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# The bundler writes it, so it lists just the npm packages whose code is embedded.
WEB_NOTICES = ROOT / "playground/dist/assets/licenses.txt.gz"
# None of these asks more of a distributor than to pass on a notice.
ALLOWED = {
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC0-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
}
NOTICE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)", re.IGNORECASE)

Crate = dict[str, Any]


def is_allowed(expression: str) -> bool:
    """Whether an SPDX expression can be met with allowed licences alone.

    >>> is_allowed("(MIT OR GPL-3.0-only) AND Zlib"), is_allowed("MIT/Apache-2.0")
    (True, True)
    >>> is_allowed("(MIT OR Zlib) AND GPL-3.0-only"), is_allowed("")
    (False, False)
    """
    if group := re.search(r"\(([^()]*)\)", expression):
        verdict = "MIT" if is_allowed(group[1]) else "refused"
        return is_allowed(expression.replace(group[0], verdict))
    # Older crates write `/` for OR.
    choices = (choice.split(" AND ") for choice in re.split(" OR |/", expression))
    return any(all(name.strip() in ALLOWED for name in names) for names in choices)


def crates(*options: str) -> list[Crate]:
    """Others' crates that the binary needs, directly or not, leaving out those of tests."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", *options]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    packages = {package["id"]: package for package in metadata["packages"]}
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    waiting = [key for key, package in packages.items() if package["name"] == "veinway"]
    needed = set(waiting)
    while waiting:
        for dependency in nodes[waiting.pop()]["deps"]:
            is_shipped = any(use["kind"] != "dev" for use in dependency["dep_kinds"])
            if is_shipped and dependency["pkg"] not in needed:
                needed.add(dependency["pkg"])
                waiting.append(dependency["pkg"])
    others = (packages[key] for key in needed if packages[key]["source"])
    return sorted(others, key=lambda crate: (crate["name"], crate["version"]))


def title(crate: Crate) -> str:
    return f"{crate['name']} {crate['version']}"


def web_notices() -> str:
    return gzip.decompress(WEB_NOTICES.read_bytes()).decode()


def check() -> None:
    rust = [(title(crate), crate["license"] or "") for crate in crates()]
    web = re.findall(r"^## (\S+ - \d\S*)(?: \((.*)\))?$", web_notices(), re.MULTILINE)
    if not rust or not web:
        sys.exit("The list of crates or of npm packages is empty.")
    refused = [
        f"{name}: {licence or 'no licence is stated'}"
        for name, licence in rust + web
        if not is_allowed(licence)
    ]
    if refused:
        sys.exit("These licences are not on the list:\n" + "\n".join(refused))
    print(f"{len(rust)} crates and {len(web)} npm packages have allowed licences.")


def texts(crate: Crate) -> set[str]:
    """Its licence files at any depth, since some crates hold a C library with its own."""
    files = Path(crate["manifest_path"]).parent.rglob("*")
    return {
        file.read_text(encoding="utf-8", errors="replace").strip()
        for file in files
        if NOTICE_FILE.match(file.name) and file.suffix != ".rs" and file.is_file()
    }


def notices() -> None:
    host = subprocess.check_output(["rustc", "--print=host-tuple"], cwd=ROOT, text=True)
    holders: dict[str, list[str]] = defaultdict(list)
    print("# Rust crates\n")
    for crate in crates("--filter-platform", host.strip()):
        credit = [crate["license"], crate["repository"], *crate["authors"]]
        print(f"- {title(crate)}: {', '.join(filter(None, credit))}")
        for text in sorted(texts(crate)):
            holders[text].append(title(crate))
    for text, titles in holders.items():
        print(f"\n## {', '.join(titles)}\n\n{text}")
    print(f"\n{web_notices()}")


if __name__ == "__main__":
    if sys.argv[1:] == ["check"]:
        check()
    elif sys.argv[1:] == ["notices"]:
        notices()
    else:
        sys.exit(__doc__)
