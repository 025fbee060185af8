#!/usr/bin/env python3
"""Runs the chat server, with guests that talk, stall and vanish."""

import random
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from launch import PATIENCE
from talk import FOLDER, SEED, ServerTest, converse, descriptors, main, receive, split_at_random

CHAT = FOLDER / "chat"


class Chat(ServerTest):
    def setUp(self) -> None:
        self.chat = self.start(CHAT, 0)
        self.guests = 0

    def guest(self) -> socket.socket:
        connection = self.enterContext(self.chat.connect())
        self.guests += 1
        self.hears(connection, b"[lobby] guest%d joins" % self.guests)
        return connection

    def hears(self, connection: socket.socket, *lines: bytes) -> None:
        wanted = b"".join(line + b"\n" for line in lines)
        self.assertEqual(receive(connection, wanted[-30:]), wanted)

    def test_guests_the_bot_and_the_logger_hear_a_room(self) -> None:
        first, second = self.guest(), self.guest()
        second.sendall(b"hello %s\x1b[2J\0\r\n!lines\n")
        lines = [b"[lobby] guest1 joins", b"[lobby] guest2 joins", b"[lobby] guest2: hello %s?[2J?",
                 b"[lobby] guest2: !lines", b"[lobby] bot: that was line 4"]
        self.hears(first, *lines[1:])
        self.hears(second, *lines[2:])
        self.assertEqual([self.chat.read_line() for _ in lines], [line + b"\n" for line in lines])

    def test_rooms_are_apart_and_go_with_their_last_guest(self) -> None:
        first, second = self.guest(), self.guest()
        self.hears(first, b"[lobby] guest2 joins")
        second.sendall(b"/join attic\n")
        receive(second, b"[attic] guest2 joins\n")
        self.hears(first, b"[lobby] guest2 leaves")
        for _ in range(2):  # a new room has a new bot
            second.sendall(b"!lines\n")
            self.hears(second, b"[attic] guest2: !lines", b"[attic] bot: that was line 2")
            second.sendall(b"/join attic\n")
            self.hears(second, b"[attic] guest2 joins")
        first.sendall(b"alone\n")
        self.hears(first, b"[lobby] guest1: alone")

    def test_all_hear_one_order(self) -> None:
        guests = [self.guest() for _ in range(4)]
        for guest in guests[:-1]:
            receive(guest, b"guest4 joins\n")

        def talk(number: int) -> list[bytes]:
            text = b"".join(b"%d\n" % line for line in range(200))
            for piece in split_at_random(text, random.Random(SEED + number)):
                guests[number].sendall(piece)
            with guests[number].makefile("rb") as lines:
                return [lines.readline() for _ in range(800)]

        with ThreadPoolExecutor(4) as pool:
            heard = list(pool.map(talk, range(4)))
        self.assertEqual(heard, [heard[0]] * 4)
        for name in (b"guest1", b"guest2", b"guest3", b"guest4"):
            self.assertEqual([int(line.split()[-1]) for line in heard[0] if name in line],
                             list(range(200)))

    def test_a_long_line_is_refused(self) -> None:
        guest = self.guest()
        guest.sendall(b"x" * 1001 + b"\n" + b"x" * 300_000 + b"\n" + b"y" * 1000 + b"\n")
        refusal = b"a line has at most 1000 bytes"
        self.hears(guest, refusal, refusal, b"[lobby] guest1: " + b"y" * 1000)

    def test_slow_subscribers_miss_lines_and_hold_nobody_up(self) -> None:
        """Nobody reads the logger's pipe either. The last guest never reads at all."""
        slow, quick, _ = self.guest(), self.guest(), self.guest()
        self.hears(quick, b"[lobby] guest3 joins")
        said = 0
        for _ in range(40):
            lines = [b"%0900d\n" % number for number in range(said, said + 400)]
            said += len(lines)
            self.assertEqual(converse(quick, lines, lines[-1]),
                             b"".join(b"[lobby] guest2: " + line for line in lines))

        with ThreadPoolExecutor() as pool:
            catching_up = pool.submit(receive, slow, b": over\n")
            while not catching_up.done():
                converse(quick, [b"over\n"], b"over\n")
                said += 1
        heard = catching_up.result().splitlines()[2:]
        missed = sum(int(line.split()[-1]) for line in heard if b"lines missed" in line)
        self.assertGreater(missed, 4000)
        self.assertIn(missed + sum(b"guest2: " in line for line in heard), range(16_001, said + 1))

    def test_a_guest_that_hangs_up_leaves(self) -> None:
        first = self.guest()
        before = descriptors(self.chat)
        with self.guest() as second:
            second.sendall(b"bye\nunfinis")
            second.shutdown(socket.SHUT_WR)
            self.assertEqual(receive(second), b"[lobby] guest2: bye\n")
        self.hears(first, b"[lobby] guest2 joins", b"[lobby] guest2: bye", b"[lobby] guest2 leaves")
        self.wait_until(lambda: descriptors(self.chat) == before)
        self.assertEqual(self.chat.stop(signal.SIGTERM), (0, b""))
        self.assertEqual(receive(first), b"")

    def test_the_command_line(self) -> None:
        for argument, status, said in [("--help", 0, b"usage"), ("65536", 2, b"usage"),
                                       ("-1", 2, b"usage"), (str(self.chat.port), 1, b"in use")]:
            done = subprocess.run([CHAT, argument], capture_output=True, timeout=PATIENCE)
            self.assertEqual(done.returncode, status)
            self.assertIn(said, done.stderr if status else done.stdout)


if __name__ == "__main__":
    main()
