"""What lasts for a whole sweep."""

from datetime import UTC, datetime
from itertools import count

import generator
import postgres
import stores
from processes import Gateway
from setting import Setting
from sweep.inputs import Sizes, flows
from sweep.place import Place


class World:
    def __init__(self, setting: Setting, size: Sizes, place: Place, ours: Gateway, hook: str):
        self.setting, self.size, self.place, self.ours, self.hook = setting, size, place, ours, hook
        self.chance, self.serials = generator.seeded("keys"), count(size.runs)
        self.began = datetime.now(UTC).isoformat()
        self.scripted, self.with_jobs = flows(size)

        edges = stores.listing(ours)
        self.cursors = [edge["cursor"] for edge in edges]
        nodes = [edge["node"] for edge in edges]
        nodes.sort(key=lambda node: int(node["qualifiedName"].rpartition("_")[2]))
        self.table_ids = [node["id"] for node in nodes]
        """By the generator's numbers."""

        self.environment = {
            "VEINWAY_URL": ours.url.removesuffix("/graphql"),
            "VEINWAY_DATA": str(place.data),
            "VEINWAY_SECRET_KEY": (place.data / "secret.key").read_text().strip(),
        }
        if place.database:
            self.environment["VEINWAY_DATABASE"] = postgres.url_of(place.database)
