#!/usr/bin/env python3
"""Runs bounded_buffer, philosophers and pipeline from the folder $EXAMPLES."""

import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

FOLDER = Path(os.environ["EXAMPLES"])
SEED = int(os.environ.get("NOH_TEST_SEED") or random.getrandbits(32))
FULL = os.environ.get("NOH_TEST_SCALE") == "full"
SEATS, MEALS = 5, 3


def run(name: str, text: str = "") -> tuple[int, str, str]:
    done = subprocess.run([FOLDER / name], input=text, text=True, capture_output=True, timeout=100)
    return done.returncode, done.stdout, done.stderr


class Examples(unittest.TestCase):
    def test_the_buffer_passes_on_every_item(self) -> None:
        self.assertEqual(run("bounded_buffer"),
                         (0, f"3000 items add up to {sum(range(1, 3001))}\n", ""))

    def test_all_philosophers_eat_and_never_beside_a_neighbour(self) -> None:
        status, output, errors = run("philosophers")
        self.assertEqual((status, errors), (0, ""))
        eating: set[int] = set()
        meals = [0] * SEATS
        for number, deed in map(str.split, output.splitlines()):
            seat = int(number)
            if deed == "eats":
                self.assertFalse(eating & {(seat - 1) % SEATS, seat, (seat + 1) % SEATS}, output)
                eating.add(seat)
            else:
                eating.remove(seat)
                meals[seat] += 1
        self.assertEqual((meals, eating), ([MEALS] * SEATS, set()))

    def test_the_pipeline_adds_up(self) -> None:
        generator = random.Random(SEED)
        numbers = [generator.randint(-999999, 999999) for _ in range(10**6 if FULL else 2000)]
        self.assertEqual(run("pipeline", "\n".join(map(str, numbers))),
                         (0, f"{sum(numbers)}\n", ""))
        self.assertEqual(run("pipeline"), (0, "0\n", ""))

    def test_a_failure_reaches_the_end_behind_the_items(self) -> None:
        for line, reason in [("7up", '"7up" is not a whole number'),
                             ("", '"" is not a whole number'),
                             ("1000000", '"1000000" is not a whole number'),
                             ("1" * 257, "a line is longer than 256 bytes")]:
            with self.subTest(line):
                status, output, errors = run("pipeline", "2\n" * 200 + line + "\n5\n")
                self.assertEqual(status, 1)
                self.assertRegex(output, f"^stopped at 400: .*{reason}.*\n$")
                self.assertRegex(errors, f"^(noh: failure in Stage .*{reason}.*\n)+$")

    def test_the_reader_stays_near_the_parser(self) -> None:
        with tempfile.TemporaryFile(buffering=0) as source:
            source.write(b"1\n" * 500 + b"bad\n" + b"1\n" * 10**6)
            source.seek(0)
            done = subprocess.run([FOLDER / "pipeline"], stdin=source, capture_output=True,
                                  timeout=100)
            self.assertEqual(done.returncode, 1)
            self.assertIn(source.tell(), range(1004, 1 << 17))  # stdio reads a block ahead


if __name__ == "__main__":
    print(f"NOH_TEST_SEED={SEED}", flush=True)
    unittest.main()
