#!/usr/bin/env python3
"""Gives kv and a real redis-server the same bytes, and compares what they answer."""

import io
import itertools
import random
import re
import time
from collections.abc import Iterator

from launch import PATIENCE, redis_tool, start_redis
from talk import FOLDER, FULL, SEED, ServerTest, answer, array, main, split_at_random

COMMANDS = b"PING ECHO GET SET DEL EXISTS INCR INCRBY DECR MGET EXPIRE TTL DBSIZE FLUSHALL".split()
MOST, LEAST = b"%d" % (2**63 - 1), b"%d" % -2**63
NOT_INTEGERS = [b"", b"-", b"+1", b"01", b"-0", b"-01", b" 1", b"1 ", b"1.0", b"1e3", b"0x1",
                b"1\0", b"%d" % 2**63, b"%d" % (-2**63 - 1), b"%d" % (2**64 + 1), b"9" * 30]
INTEGERS = [b"0", b"1", b"-1", b"41", MOST, LEAST, b"%d" % (2**63 - 2), b"%d" % (1 - 2**63)]
BAD_TIMES = [b"0", b"-5", MOST, LEAST, b"soon", b"", b"01"]
Words = list[bytes]


def replies_in(data: bytes) -> Iterator[bytes]:
    def next_reply() -> bytes:
        line = stream.readline()
        if line[:1] == b"*":
            return line + b"".join(next_reply() for _ in range(int(line[1:])))
        return line + stream.read(int(line[1:]) + 2) if re.match(rb"\$\d", line) else line

    stream = io.BytesIO(data)
    return iter(next_reply, b"")


class Script:
    """Random commands. No lifetime is near another or near 0, so timing decides nothing."""

    def __init__(self, generator: random.Random) -> None:
        self.random = generator
        self.keys = [b"", b"k", b"K", b"k\0", b"k\r\n", b"a b", b"x" * 300]
        self.keys += [generator.randbytes(generator.randint(1, 20)) for _ in range(9)]
        self.lifetimes = iter(generator.sample(range(1000, 10**9, 1000), 5000))

    def some(self, choices: Words, most: int) -> Words:
        return self.random.choices(choices, k=self.random.randint(0, most))

    def any_case(self, word: bytes) -> bytes:
        return bytes(byte | self.random.choice([0, 0x20]) for byte in word)

    def lifetime(self, scale: int) -> bytes:
        good = b"%d" % (next(self.lifetimes) * scale)
        return good if self.random.random() < 0.8 else self.random.choice(BAD_TIMES)

    def set_options(self) -> Iterator[bytes]:
        for option in self.some([b"NX", b"XX", b"EX", b"EX", b"PX", b"ZZ"], 3):
            yield self.any_case(option)
            if option in (b"EX", b"PX") and self.random.random() < 0.95:
                yield self.lifetime(1 if option == b"EX" else 1000)

    def command(self) -> Words:
        pick = self.random.choice
        name, = self.random.choices(COMMANDS + [b"NOPE"],
                                    [2, 2, 9, 20, 4, 4, 6, 6, 6, 4, 12, 9, 2, 0.3, 1])
        key, number = pick(self.keys), pick(pick([INTEGERS, INTEGERS, NOT_INTEGERS]))
        if name == b"SET":
            value = pick([number, number, self.random.randbytes(pick([3, 40, 2000]))])
            arguments = [key, value, *self.set_options()]
        elif name == b"EXPIRE":
            options = self.some([b"NX", b"XX", b"GT", b"LT"] * 5 + [b"ZZ"], 2)
            arguments = [key, self.lifetime(1), *map(self.any_case, options)]
        elif name in (b"PING", b"DEL", b"EXISTS", b"MGET", b"NOPE"):
            arguments = self.some(self.keys, 2 if name == b"PING" else 6)
        else:
            arguments = [key, number][:{b"INCRBY": 2, b"DBSIZE": 0, b"FLUSHALL": 0}.get(name, 1)]
        if self.random.random() < 0.03:
            arguments = arguments[:-1] if self.random.random() < 0.5 else arguments + [key]
        return [self.any_case(name), *arguments]

    def quote(self, word: bytes) -> bytes:
        if re.fullmatch(rb"[\w.+-]+", word) and self.random.random() < 0.8:
            return word
        if re.fullmatch(rb"[ -Z]*", word) and self.random.random() < 0.5:
            return b"'%b'" % word.replace(b"'", b"\\'")
        return b'"%b"' % re.sub(rb'["\\\0\n]', lambda found: b"\\x%02x" % found[0][0], word)

    def encode(self, words: Words) -> bytes:
        if self.random.random() < 0.7:
            return array(*words)
        return b" ".join(map(self.quote, words)) + self.random.choice([b"\n", b"\r\n", b" \n\n"])


class Replies(ServerTest):
    def setUp(self) -> None:
        self.kv = self.start(FOLDER / "kv", "--port", 0)
        self.redis = self.enterContext(start_redis())

    def same_bytes(self, data: bytes) -> None:
        self.assertEqual(answer(self.kv, [data]), answer(self.redis, [data]), data[:200])

    def same(self, commands: list[Words], pieces: list[bytes] | None = None) -> None:
        """A lifetime can differ by the time that passes, so test_ttl_rounds has the rest."""
        pieces = pieces or [array(*words) for words in commands]
        ours = replies_in(answer(self.kv, split_at_random(b"".join(pieces), random.Random(SEED))))
        theirs = replies_in(answer(self.redis, [b"".join(pieces)]))
        for words, got, wanted in zip(commands, ours, theirs, strict=True):
            if words[0].upper() == b"TTL" and re.match(rb":\d", wanted):
                self.assertAlmostEqual(int(got[1:]), int(wanted[1:]), None, words, PATIENCE)
            else:
                self.assertEqual(got, wanted, words)

    def test_every_arity(self) -> None:
        self.same([[name, *[b"k"] * count] for name in COMMANDS for count in range(5)])

    def test_unknown_commands(self) -> None:
        self.same([[b""], [b"GE"], [b"GETT", b"k"], [b"n\r\no", b"a\nb", b"c\0d", b"", b"%s%n"],
                   [b"x" * 200, b"y" * 100, b"z" * 100, b"w"], [b"no", *[b"ab"] * 60],
                   [b"no\0pe"], [b"\xc7ET", b"k"], [b"no", b"y" * 124, b"z"]])

    def test_integers(self) -> None:
        words = INTEGERS + NOT_INTEGERS
        changes = [[b"INCR", b"n"], [b"DECR", b"n"], *([b"INCRBY", b"n", by] for by in words)]
        self.same([each for start in words for change in changes
                   for each in ([b"SET", b"n", start], change, [b"GET", b"n"])])

    def test_options(self) -> None:
        def mixes(options: list[Words]) -> list[Words]:
            return [sum(mix, []) for count in range(4)
                    for mix in itertools.product(options, repeat=count)]

        starts = [[b"DEL", b"k"], [b"SET", b"k", b"1"], [b"SET", b"k", b"1", b"EX", b"5000"]]
        tries = [[b"SET", b"k", b"2", *mix] for mix in mixes(
            [[b"NX"], [b"xx"], [b"EX", b"1000"], [b"px", b"9000000"], [b"EX", b"no"], [b"EX"]])]
        tries += [[b"EXPIRE", b"k", seconds, *mix] for seconds in (b"-1", b"1000", b"9000")
                  for mix in mixes([[b"NX"], [b"xx"], [b"GT"], [b"lt"]])]
        tries += [[b"EXPIRE", b"k", b"no", odd] for odd in (b"a\r\nb\r\n", b"", b"%s", b"nx\0x")]
        tries += [[b"FLUSHALL", *mix] for mix in mixes([[b"sync"], [b"ASYNC"], [b"now"]])]
        tries += [use.split() + (option + more).split()
                  for use in (b"SET k 2", b"EXPIRE k 900", b"FLUSHALL")
                  for option in b"NX GT EX SYNC".split() for more in (b"", b" 9000")]
        tries += [[b"SET", b"k", b"2", b"nx\0x"], [b"INCR", b"k"]]
        self.same([each for start in starts for command in tries
                   for each in (start, command, [b"GET", b"k"], [b"TTL", b"k"])])

    def test_the_edges_of_time(self) -> None:
        edge = 2**63 // 1000
        room = edge - int(time.time())
        times = [room - 1000, room + 1000, 1000 * (room - 1000), 1000 * (room + 1000), edge,
                 edge + 1, -edge, -edge - 1, 0, -1, 2**63 - 1, -2**63]
        self.same([each for span in times
                   for words in ([b"SET", b"k", b"v", b"EX"], [b"SET", b"k", b"v", b"PX"],
                                 [b"EXPIRE", b"k"])
                   for each in ([b"SET", b"k", b"u"], [*words, b"%d" % span], [b"TTL", b"k"])])

    def test_ttl_rounds(self) -> None:
        for server, span in itertools.product((self.kv, self.redis), (100_499, 100_700, 100_999)):
            start = time.monotonic()
            reply = answer(server, [b"SET k v PX %d\r\nTTL k\r\n" % span])
            passed = int(1000 * (time.monotonic() - start)) + 1
            self.assertIn(int(reply.removeprefix(b"+OK\r\n:")),
                          range((span - passed + 500) // 1000, (span + 500) // 1000 + 1))

    def test_an_expired_key_is_gone_for_every_command(self) -> None:
        for use in (b"GET k", b"MGET k", b"EXISTS k", b"DEL k", b"TTL k", b"EXPIRE k 99", b"INCR k",
                    b"SET k 2 XX", b"SET k 2 NX"):
            self.same_bytes(b"SET k 7 PX 1\r\n")
            time.sleep(0.003)
            self.same_bytes(use + b"\r\nTTL k\r\nDBSIZE\r\n")

    def test_no_key_expires_in_the_middle_of_a_command(self) -> None:
        asking = array(b"SET", b"k", b"v", b"PX", b"1") + array(b"EXISTS", *[b"k"] * 8000) * 4
        for _ in range(20):
            self.assertLessEqual(set(answer(self.kv, [asking]).split()), {b"+OK", b":8000", b":0"})

    def test_inline_quoting(self) -> None:
        generator = random.Random(SEED)
        parts = [b'"', b'"', b"'", b"\\", b" ", b"\t", b"\r", b"\v", b"x", b"4", b"f", b"n", b"a",
                 b"b", b"\xff", b"\\x41", b"\\'", b'\\"']
        for _ in range(20_000 if FULL else 100):
            line = b"".join(generator.choices(parts, k=generator.randint(0, 8)))
            self.same_bytes(b"no %b\n" % line)
        self.same_bytes(b'\r\n  \n*0\r\n*-1\r\n ECHO "\\n\\r\\t\\b\\a\\q\\x00\\xfF\\x4"\r\n')
        self.same_bytes(rb"ECHO 'a\nb\\c\x41\''" + b"\n")

    def test_malformed_requests(self) -> None:
        for bad in (b"*x\r\n", b"*\r\n", b"*01\r\n", b"*+1\r\n", b"*2147483648\r\n",
                    b"*1\r\n\r\n", b"*1\r\n$-1\r\n", b"*1\r\n$\r\n", b"*1\r\n$1x\r\n", b'ECHO "a\n',
                    b"*1\r\n$536870913\r\n", b"*1\r\n$%b\r\n" % (b"9" * 30), b"x" * 200_000,
                    b"*" + b"1" * 200_000, b"*1\r\n$" + b"1" * 200_000, b"*1\r\n:1\r\n"):
            self.same_bytes(b"INCR n\r\n" + bad)

    def test_large_requests(self) -> None:
        value = random.Random(SEED).randbytes(3 << 20)
        keys = [b"%d" % number for number in range(5000)]
        self.same_bytes(array(b"SET", value[:100_000], value) + array(b"PING", value) +
                        array(b"MGET", value[:100_000], b"no", value[:100_000]) +
                        b"".join(array(b"SET", key, key) for key in keys[::2]) +
                        b"".join(array(name, *keys) for name in (b"MGET", b"EXISTS", b"DEL")))

    def test_more_workers_than_shards(self) -> None:
        self.kv = self.start("env", "NOH_WORKERS=20", FOLDER / "kv", "--port", 0)
        keys = [b"%d" % number for number in range(500)]
        self.same([[b"SET", key, key] for key in keys] + [[b"DBSIZE"], [b"DEL", *keys]])

    def test_every_short_size(self) -> None:
        """Words that differ only in size or in their last byte, on both sides of MOST_IN_PLACE."""
        words = [b"\0" * size + last for size in range(60) for last in (b"", b"/")]
        self.same([[b"SET", key, value] for key, value in zip(words, reversed(words))] +
                  [[b"SET", b"timed" + word, word, b"EX", b"900", *[b"NX"] * 9] for word in words] +
                  [[b"GET", b"timed" + word] for word in words] +
                  [[b"MGET", *words], [b"DBSIZE"], [b"DEL", *words[::3]], [b"MGET", *words]])

    def test_replies_across_the_end_of_a_write(self) -> None:
        tail = b"GET k\nEXISTS k big k\nINCR k\nINCR big\nGET none\n"
        for size in range(65_440, 65_540, 1 if FULL else 3):
            self.same_bytes(array(b"SET", b"big", b"v" * size) + b"SET k %b\n" % LEAST)
            self.same_bytes(b"GET big\n" + tail)

    def test_random_commands(self) -> None:
        for seed in range(SEED, SEED + (200 if FULL else 2)):
            script = Script(random.Random(seed))
            commands = [[b"FLUSHALL"]] + [script.command() for _ in range(2000)]
            self.same(commands, [script.encode(words) for words in commands])

    def test_redis_cli(self) -> None:
        for line in ("PING", "SET k v EX 900", "GET k", "INCR k", "MGET k none", "DEL k k",
                     "NOPE 1", "CONFIG GET save", "config get APPENDONLY"):
            ours, theirs = (redis_tool("redis-cli", server, "--no-raw", *line.split())
                            for server in (self.kv, self.redis))
            self.assertEqual(ours, theirs)
        typed = b'SET "a b" "\\x00\\xff"\nGET "a b"\nDBSIZE\n'
        self.assertEqual(redis_tool("redis-cli", self.kv, "--no-raw", given=typed),
                         b'OK\n"\\x00\\xff"\n(integer) 1\n')
        self.assertIn(b"errors: 0, replies: 5000",
                      redis_tool("redis-cli", self.kv, "--pipe", given=array(b"INCR", b"n") * 5000))


if __name__ == "__main__":
    main()
