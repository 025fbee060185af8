#!/usr/bin/env python3
"""Runs bench-dispatch at each size, natively and under callgrind, and prints a table.

The exit status is 1 unless the instructions a dispatch are flat.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = {"callers": [10, 1000, 100_000, 1_000_000], "ports": [2, 1000, 10_000, 100_000]}
COUNTED, TIMED, TIMED_RUNS = 20_000, 1_000_000, 3
FLAT = 1.05  # the most instructions over the fewest
FILLS_PAGES = 10_000  # with fewer calls, resident memory is too coarse a measure


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def instructions(program: str, kind: str, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        output_of("valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={folder}/out",
                  "--zero-before=start_measuring", "--dump-before=stop_measuring",
                  program, kind, size, COUNTED)
        total, = re.findall(r"(?m)^totals: (\d+)", Path(folder, "out.1").read_text())
    return int(total) / COUNTED


def medians(program: str, kind: str, size: int) -> list[float]:
    runs = [map(float, output_of(program, kind, size, TIMED).split()) for _ in range(TIMED_RUNS)]
    return [statistics.median(column) for column in zip(*runs)]


def is_flat(program: str, kind: str) -> bool:
    print(f"{kind:>9}  instructions       ns  scheduler's words  all words")
    counts = []
    for size in SIZES[kind]:
        counts.append(instructions(program, kind, size))
        time, allocated, resident = medians(program, kind, size)
        whole = f"{resident:.1f}" if size >= FILLS_PAGES else "-"
        print(f"{size:9,}  {counts[-1]:12.0f}  {time:7.0f}  {allocated:17.1f}  {whole:>9}",
              flush=True)
    spread = max(counts) / min(counts)
    print(f"most over fewest: {spread:.3f}, {'flat' if spread <= FLAT else 'NOT FLAT'}\n")
    return spread <= FLAT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/bin/bench-dispatch")
    parser.add_argument("--only", choices=SIZES)
    args = parser.parse_args()
    for program, remedy in [("valgrind", "scripts/install-packages bench"), (args.program, "make")]:
        if not shutil.which(program):
            parser.error(f"{program} is missing: run {remedy}")
    verdicts = [is_flat(args.program, kind) for kind in SIZES if args.only in (None, kind)]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
