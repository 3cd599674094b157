// Starts the demo gateway and a Chromium. Both end with the test that asked for them.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const binary =
  process.env.VEINWAY_BINARY ?? join(import.meta.dirname, "../../../target/debug/veinway");

export const newFolder = () => mkdtemp(join(tmpdir(), "veinway-"));

export const veinway = (...args) => execFileSync(binary, args, { encoding: "utf8", stdio: "pipe" });

/** Serves the demo, or else what `options` say, on a free port, and returns its origin. */
export async function startGateway(t, options = ["--demo"], data) {
  data ??= await newFolder();
  const gateway = spawn(binary, ["serve", ...options, "--listen", "127.0.0.1:0", "--data", data], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(async () => {
    if (gateway.pid && gateway.kill("SIGKILL")) await once(gateway, "exit");
    await rm(data, { recursive: true });
  });

  return new Promise((resolve, reject) => {
    gateway.on("error", reject);
    gateway.on("exit", (status) => reject(new Error(`veinway exited with status ${status}`)));
    createInterface(gateway.stdout).on("line", (line) => {
      const origin = /(http:\/\/127\.0\.0\.1:\d+)\/graphiql/.exec(line)?.[1];
      if (origin) resolve(origin);
    });
  });
}

export async function startBrowser(t) {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  t.after(() => browser.close());
  return browser;
}

/** A page with empty storage. `problems` collects its errors and its requests beyond `origin`. */
export async function newPage(browser, origin, options) {
  const context = await browser.newContext({ baseURL: origin, locale: "en-US", ...options });
  const page = await context.newPage();
  const problems = [];
  context.on("weberror", (failure) => problems.push(failure.error().message));
  context.on("console", (message) => {
    if (message.type() === "error") problems.push(message.text());
  });
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      problems.push(`outside request: ${route.request().url()}`);
      return route.abort();
    },
  );
  return { page, problems };
}
