"""What the tests of the servers share."""

import os
import random
import signal
import socket
import sys
import threading
import time
import unittest
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from launch import PATIENCE, Server

FOLDER = Path(os.environ["EXAMPLES"])
SEED = int(os.environ.get("NOH_TEST_SEED") or random.getrandbits(32))
FULL = os.environ.get("NOH_TEST_SCALE") == "full"


class ServerTest(unittest.TestCase):
    def start(self, *command: object) -> Server:
        """A server that must end cleanly and silently after the test."""
        server = self.enterContext(Server(*command))
        self.addCleanup(lambda: self.assertEqual(server.stop(signal.SIGTERM), (0, b"")))
        return server

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            self.assertLess(time.monotonic(), deadline, "it never came true")
            time.sleep(0.02)


def descriptors(server: Server) -> int:
    return len(os.listdir(server.proc("fd")))


def receive(connection: socket.socket, end: bytes = b"") -> bytes:
    """Reads until the bytes so far finish with `end`, or else until the connection closes."""
    got = bytearray()
    with suppress(ConnectionResetError):
        while not (end and got.endswith(end)) and (more := connection.recv(1 << 20)):
            got += more
    return bytes(got)


def converse(connection: socket.socket, pieces: Iterable[bytes], end: bytes = b"") -> bytes:
    """Sends and receives at once, so that neither side's buffers can stall the other."""
    def send() -> None:
        with suppress(ConnectionError):
            for piece in pieces:
                connection.sendall(piece)

    sender = threading.Thread(target=send)
    sender.start()
    got = receive(connection, end)
    sender.join()
    return got


def split_at_random(data: bytes, generator: random.Random) -> Iterable[bytes]:
    at = 0
    while at < len(data):
        size = generator.randint(1, generator.choice([2, 10, 100, 3000]))
        yield data[at:at + size]
        at += size
        time.sleep(0.0001)  # so that the server reads this piece alone


def array(*words: bytes) -> bytes:
    """A request of RESP."""
    return b"*%d\r\n" % len(words) + b"".join(map(bulk, words))


def bulk(word: bytes) -> bytes:
    return b"$%d\r\n%b\r\n" % (len(word), word)


def answer(server: Server, pieces: Iterable[bytes]) -> bytes:
    """All the replies of kv or Redis to these bytes, on a new connection."""
    def marked() -> Iterable[bytes]:
        yield from pieces
        yield array(b"ECHO", mark)

    mark = b"that was all"
    with server.connect() as connection:
        return converse(connection, marked(), bulk(mark)).removesuffix(bulk(mark))


def main() -> None:
    print(f"NOH_TEST_SEED={SEED}", file=sys.stderr)
    unittest.main()
