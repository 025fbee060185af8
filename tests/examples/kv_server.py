#!/usr/bin/env python3
"""Runs kv as a server: many clients, rude ones, its limits, its options and its end."""

import signal
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from launch import PATIENCE, redis_tool
from talk import (FOLDER, FULL, ServerTest, answer, array, bulk, converse, descriptors, main,
                  receive)

KV = FOLDER / "kv"
MIB = 1 << 20


def run(*arguments: str) -> tuple[int, str, str]:
    done = subprocess.run([KV, *arguments], text=True, capture_output=True, timeout=PATIENCE)
    return done.returncode, done.stdout, done.stderr


def flood(connection: socket.socket, request: bytes) -> int:
    """Sends a request over and over, until the server takes no more. Returns the bytes sent."""
    sent, block = 0, request * 1000
    connection.settimeout(1 if FULL else 0.1)
    try:
        while sent < 256 * MIB:
            sent += connection.send(block[sent % len(request):])
    except TimeoutError:
        pass
    return sent


class Serving(ServerTest):
    def setUp(self) -> None:
        self.kv = self.start(KV, "--port", 0)

    def ask(self, data: bytes) -> bytes:
        return answer(self.kv, [data])

    def test_redis_benchmark(self) -> None:
        for depth in (1, 16):
            report = redis_tool("redis-benchmark", self.kv, "--csv", "-n", 1600, "-c", 10,
                                "-P", depth, "-t", "ping,set,get,incr")
            self.assertEqual([line.split(b'"')[1] for line in report.splitlines()[1:]],
                             [b"PING_INLINE", b"PING_MBULK", b"SET", b"GET", b"INCR"])
        self.assertEqual(self.ask(b"GET counter:__rand_int__\r\n"), bulk(b"3200"))

    def test_clients_share_counters_and_each_sees_its_own_order(self) -> None:
        clients, keys, rounds = 8, 5, 400
        script = b"".join(b"INCR %d\n" % key for key in range(keys)) * rounds
        with ThreadPoolExecutor(clients) as pool:
            seen = [[int(line[1:]) for line in replies.split()]
                    for replies in pool.map(self.ask, [script] * clients)]
        for key in range(keys):
            counts = [numbers[key::keys] for numbers in seen]
            self.assertEqual(counts, [sorted(numbers) for numbers in counts])
            self.assertEqual(sorted(sum(counts, [])), list(range(1, clients * rounds + 1)))

    def test_expired_keys_go_untouched_and_only_they(self) -> None:
        for _ in range(2):  # the second time, the sweeping has to begin again
            self.ask(b"FLUSHALL\n" + b"".join(b"SET %d v PX 30\nSET long%d v EX 900\n" % (key, key)
                                              for key in range(3000)) +
                     b"SET saved v PX 30\nSET saved v\nSET late v\nEXPIRE late %d\n" % FULL)
            self.wait_until(lambda: self.ask(b"DBSIZE\n") == b":3001\r\n")
            self.assertEqual(self.ask(b"EXISTS saved late\nFLUSHALL\n"), b":1\r\n+OK\r\n")
            time.sleep(0.06)

    def test_a_refusal_disturbs_no_other_client(self) -> None:
        refusals = [(b"*1048577\r\n", b"invalid multibulk length"),
                    (b"*1\rx", b"invalid multibulk length"),
                    (b"*2\r\n$4\r\nECHO\r\n$1\r\nab\r\n", b"expected CRLF after bulk string"),
                    (b"ECHO a\0b\r\n", b"zero byte in inline request"),
                    (b"ECHO " + b"x" * 65532 + b"\n", b"too big inline request"),
                    (b"*1\r\n$536870913\r\n" + b"x" * 8 * MIB, b"invalid bulk length"),
                    (b"POST / HTTP/1.1\r\n", b"this is not an HTTP server"),
                    (b"POST\r\n", b"this is not an HTTP server"),
                    (b"Host: localhost\r\n", b"this is not an HTTP server")]
        if FULL:
            refusals.append((b"*2\r\n" + bulk(b"x" * 512 * MIB) + b"$536870912\r\n",
                             b"too big request"))
        with self.kv.connect() as bystander:
            bystander.sendall(b"*2\r\n$4\r\nIN")
            for bad, reason in refusals:
                with self.kv.connect() as rude:
                    self.assertEqual(converse(rude, [b"PING\n", bad, b"SET n 100\r\n"]),
                                     b"+PONG\r\n-ERR Protocol error: %b\r\n" % reason)
            self.assertEqual(converse(bystander, [b"CR\r\n$1\r\nn\r\n"], b"\r\n"), b":1\r\n")
        self.assertEqual(self.ask(b"ECHO " + b"x" * 65531 + b"\n"), bulk(b"x" * 65531))

    def test_what_redis_has_beyond_kv_is_refused(self) -> None:
        self.assertRegex(self.ask(b"LPUSH k v\nCONFIG SET save 1\nCONFIG SET save\n"
                                  b"SET k v KEEPTTL\nDBSIZE\n"),
                         rb"\A(-ERR .*\r\n){4}:0\r\n\Z")

    def test_a_client_that_does_not_read_is_held_back(self) -> None:
        self.ask(array(b"SET", b"small", b"v" * 1000) + array(b"SET", b"large", b"v" * 4 * MIB))
        before = self.kv.resident_bytes()
        with ExitStack() as stack:
            for request in (b"GET small\n", b"GET large\n", array(b"MGET", *[b"large"] * 100)):
                self.assertLess(flood(stack.enter_context(self.kv.connect()), request), 64 * MIB)
            stack.enter_context(self.kv.connect()).sendall(b"*1048576\r\n$536870912\r\n")
            self.assertEqual(self.ask(b"PING\n"), b"+PONG\r\n")
            self.assertLess(self.kv.resident_bytes() - before, 128 * MIB)  # a sanitizer takes much

    def test_a_client_that_has_sent_all_gets_all_its_replies(self) -> None:
        value = b"v" * 100_000
        with self.kv.connect() as client:
            client.sendall(array(b"SET", b"k", value) + b"GET k\n" * 200 + b"GET unfinis")
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(receive(client), b"+OK\r\n" + bulk(value) * 200)

    def test_replies_outlast_a_refusal_with_input_unread(self) -> None:
        value = b"v" * 300_000
        self.ask(array(b"SET", b"k", value))
        with self.kv.connect() as client:
            client.sendall(b"GET k\n*x\r\n" + b"x" * 70_000)  # more than one read takes
            time.sleep(0.05)
            self.assertEqual(receive(client),
                             bulk(value) + b"-ERR Protocol error: invalid multibulk length\r\n")

    def test_clients_that_vanish_leave_nothing_open(self) -> None:
        with self.kv.connect() as first:
            converse(first, [array(b"SET", b"k", b"v" * MIB)], b"\r\n")
            before = descriptors(self.kv)
            for last_words in [b"", b"*2\r\n$3\r\nGET", b"GET k\n" * 50, b"*x\r\n"] * 10:
                with self.kv.connect() as client:
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    client.sendall(last_words)
            with self.kv.connect() as lingering:
                self.assertRegex(converse(lingering, [b"*x\r\n"]), b"^-ERR")
                self.wait_until(lambda: descriptors(self.kv) == before)

    def test_it_outlasts_a_shortage_of_descriptors(self) -> None:
        kv = self.start("prlimit", "--nofile=40", KV, "--port", 0)
        with ExitStack() as stack:
            clients = [stack.enter_context(kv.connect()) for _ in range(60)]
            self.wait_until(lambda: descriptors(kv) >= 39)
            self.assertEqual(converse(clients[0], [b"PING\n"], b"\r\n"), b"+PONG\r\n")
        self.wait_until(lambda: answer(kv, [b"PING\n"]) == b"+PONG\r\n")
        self.assertEqual(kv.stop(signal.SIGTERM)[0], 0)
        kv.errors.truncate(0)

    def test_a_signal_ends_it_whatever_the_clients_do(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            kv = self.start(KV, "--port", 0)
            with kv.connect() as idle, kv.connect() as deaf, kv.connect() as busy:
                converse(idle, [b"SET k %b EX 900\nGET hal" % (b"v" * 9000)], b"\r\n")
                flood(deaf, b"GET k\n")
                with ThreadPoolExecutor() as pool:
                    converse(busy, [b"PING\n"], b"\r\n")
                    pool.submit(converse, busy, iter(lambda: b"INCR n\n" * 100, b""))
                    self.assertEqual(kv.stop(number), (0, b""))
                self.assertEqual(receive(idle), b"")
            self.assertEqual(answer(self.start(KV, "--port", kv.port), [b"DBSIZE\n"]), b":0\r\n")

    def test_it_listens_on_loopback_unless_told(self) -> None:
        self.assertIn(f"0100007F:{self.kv.port:04X} 00000000:0000 0A",
                      self.kv.proc("net/tcp").read_text())
        other = self.start(KV, "--bind", "127.0.0.2", "--port", 0)
        self.assertIn(f"0200007F:{other.port:04X} 00000000:0000 0A",
                      other.proc("net/tcp").read_text())

    def test_the_command_line(self) -> None:
        status, output, errors = run("--help")
        self.assertEqual((status, errors), (0, ""))
        self.assertIn("--port", output)
        for bad in (["--port"], ["--port", "65536"], ["--port", "-1"], ["--port", "1x"], ["80"]):
            status, output, errors = run(*bad)
            self.assertEqual((status, output), (2, ""))
            self.assertIn(bad[-1], errors)
        status, output, errors = run("--port", str(self.kv.port))
        self.assertEqual((status, output), (1, ""))
        self.assertRegex(errors, f"{self.kv.port}.*in use")


if __name__ == "__main__":
    main()
