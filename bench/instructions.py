#!/usr/bin/env python3
"""Counts the instructions of an operation on one worker, and fails if a hot path has grown.

Each count is the difference between two sizes, so that starting and stopping drop out.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workloads import WORKLOADS

HEADROOM = 1.1

# Two sizes, and the count under gcc 12 at -O2 on x86-64. Lower it when a path gets shorter.
EXPECTED = {
    "pingpong": (1000, 50_000, 175),
    "ring": (1000, 100_000, 177),
    "counting": (1000, 100_000, 132),
    "fanin": (500, 1500, 132),
    "big": (100, 500, 189),
    "skynet": (1000, 100_000, 1129),
    "ask": (1000, 50_000, 478),
    "idle": (1000, 30_000, 1355),
    "select": (20, 100, 711),
    "trees": (100, 300, 54),
    "nested": (10, 26, 71),
}


def count(program: str, name: str, size: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["valgrind", "--quiet", "--tool=callgrind",
                        f"--callgrind-out-file={folder}/out", program, name, "1", str(size)],
                       check=True, stdout=subprocess.DEVNULL, timeout=120)
        total, = re.findall(r"(?m)^totals: (\d+)", Path(folder, "out").read_text())
    return int(total)


def holds(program: str, name: str) -> bool:
    small, large, expected = EXPECTED[name]
    operations = WORKLOADS[name].operations(large) - WORKLOADS[name].operations(small)
    each = (count(program, name, large) - count(program, name, small)) / operations
    within = each <= expected * HEADROOM
    verdict = "" if within else f": OVER by more than {HEADROOM - 1:.0%}"
    sys.stdout.write(f"{name:10}{each:7.0f} instructions, {expected:5} expected{verdict}\n")
    return within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/bin/noh-bench")
    program = parser.parse_args().program
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda name: holds(program, name), EXPECTED))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
