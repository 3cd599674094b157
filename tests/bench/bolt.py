"""Just enough Bolt 5.0 to time Cypher as `clients.Http` times GraphQL.

Neo4j's Python driver spends longer on a short query than Neo4j does, which would flatter Veinway.
"""

import io
import struct
from typing import Any
from urllib.parse import urlsplit

from clients import connect
from setting import Failure, require_equal

HELLO, RUN, PULL, SUCCESS, RECORD = 0x01, 0x10, 0x3F, 0x70, 0x71
MAGIC, VERSION = b"\x60\x60\xb0\x17", b"\0\0\0\5"
CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
NUMBERS = {0xC1: ">d", 0xC8: ">b", 0xC9: ">h", 0xCA: ">i", 0xCB: ">q"}
TEXT, LIST, MAP, STRUCTURE = 0x80, 0x90, 0xA0, 0xB0


def pack(value: object) -> bytes:
    if isinstance(value, dict):
        return bytes([MAP + len(value)]) + b"".join(pack(k) + pack(v) for k, v in value.items())
    if isinstance(value, str):
        return struct.pack(">BH", 0xD1, len(value.encode())) + value.encode()
    return struct.pack(">Bq", 0xCB, value)


def unpack(data: io.BytesIO) -> Any:
    """A structure, such as a node or a record, becomes the list of its fields."""
    marker = data.read(1)[0]
    if marker < 0x80 or marker >= 0xF0:
        return int.from_bytes([marker], signed=True)
    if marker in CONSTANTS:
        return CONSTANTS[marker]
    if marker in NUMBERS:
        return struct.unpack(NUMBERS[marker], data.read(struct.calcsize(NUMBERS[marker])))[0]
    if marker < 0xC0:
        kind, size = marker & 0xF0, marker & 0x0F
    else:
        kind = (TEXT, LIST, MAP)[marker >> 2 & 3]
        size = int.from_bytes(data.read(1 << (marker & 3)))
    if kind == TEXT:
        return data.read(size).decode()
    if kind == MAP:
        return {unpack(data): unpack(data) for _ in range(size)}
    if kind == STRUCTURE:
        data.read(1)
    return [unpack(data) for _ in range(size)]


def message(tag: int, *fields: object) -> bytes:
    body = bytes([STRUCTURE + len(fields), tag]) + b"".join(map(pack, fields))
    return struct.pack(">H", len(body)) + body + b"\0\0"


def cypher_request(query: str, **parameters: object) -> bytes:
    return message(RUN, query, parameters, {}) + message(PULL, {"n": -1})


class Bolt:
    def __init__(self, url: str) -> None:
        self.socket = connect(url)
        self.replies = self.socket.makefile("rb")
        self.socket.sendall(MAGIC + VERSION + bytes(12))
        require_equal("Bolt's version", self.replies.read(4), VERSION)
        login = {"principal": urlsplit(url).username, "credentials": urlsplit(url).password}
        self.socket.sendall(message(HELLO, {"user_agent": "bench/1", "scheme": "basic"} | login))
        self.read_records()

    def read_records(self) -> list[bytes]:
        records: list[bytes] = []
        while True:
            body = b""
            while length := int.from_bytes(self.replies.read(2)):
                body += self.replies.read(length)
            if not body:
                if self.replies.peek(1):
                    continue  # An empty message keeps the connection alive during a long query.
                raise Failure("Neo4j closed the connection")
            if body[1] == SUCCESS:
                return records
            if body[1] != RECORD:
                raise Failure(f"Neo4j: {unpack(io.BytesIO(body))}")
            records.append(body)

    def send(self, request: bytes) -> list[bytes]:
        self.socket.sendall(request)
        self.read_records()
        return self.read_records()

    def column(self, query: str, **parameters: object) -> list[Any]:
        """The first value of each row."""
        records = self.send(cypher_request(query, **parameters))
        return [unpack(io.BytesIO(record))[0][0] for record in records]
