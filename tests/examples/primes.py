#!/usr/bin/env python3
"""The example `cluster`: as `make cluster` runs it, and called from Node.js."""

import os
import subprocess
import unittest
from pathlib import Path

from launch import PATIENCE, Server, nats_url, start_nats

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = Path(os.environ["EXAMPLES"]) / "cluster"


def run(*command: object) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(list(map(str, command)), capture_output=True, text=True,
                          timeout=PATIENCE)


class Cluster(unittest.TestCase):
    def test_the_answer_is_right_though_a_process_is_killed(self) -> None:
        done = run(ROOT / "bench/cluster.py", CLUSTER, "--limit", 10**7)
        self.assertEqual(done.returncode, 0, done)
        self.assertRegex(done.stdout, r"(?s)killed process \d+.*\n664579 primes below 10000000\n")

    def test_node_js_gets_an_answer_or_the_reason(self) -> None:
        script = ROOT / "examples/node/call.mjs"
        with start_nats() as nats, Server(CLUSTER, nats_url(nats), ready=rb"has joined"):
            for given, output, error in [
                    ((0, 1000), "168 primes\n", ""),
                    ((2**32, 2**32 + 100), "6 primes\n", ""),
                    ((0, 10**8), "", "the range is reversed or too large"),
                    ((-1, 10), "", "rejected: count.from: -1 does not fit in an unsigned integer")]:
                done = run("node", script, nats_url(nats), *given)
                self.assertEqual((done.stdout, done.returncode), (output, int(bool(error))), done)
                self.assertIn(error, done.stderr)

    def test_bad_arguments_are_explained(self) -> None:
        for arguments in ["", "url ten", "url 0", "url 100000000000"]:
            done = run(CLUSTER, *arguments.split())
            self.assertEqual(done.returncode, 2)
            self.assertIn("usage: cluster URL", done.stderr)


if __name__ == "__main__":
    unittest.main()
