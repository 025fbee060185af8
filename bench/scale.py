#!/usr/bin/env python3
"""noh beside itself: with more workers, at ten times the size, and as a shared library.

Each column is a time per operation over another, from the medians of interleaved runs.
"""

import argparse
import re
import subprocess
import sys
from statistics import median
from typing import NamedTuple

from workloads import WORKLOADS


class Run(NamedTuple):
    workers: int
    tenfold: bool = False
    program: str = "noh-bench"


# A column's runs, and the most that its ratio should be.
COLUMNS = {
    "2 workers / 1": (Run(2), Run(1), 1.2),
    "16 / 2": (Run(16), Run(2), 2),
    "64 / 2": (Run(64), Run(2), 2),
    "10 times the size, on 2": (Run(2, tenfold=True), Run(2), 1.3),
    "Shared / static, on 1": (Run(1, program="noh-bench-shared"), Run(1), float("inf")),
}


def time_of(folder: str, name: str, run: Run) -> float:
    workload = WORKLOADS[name]
    size = workload.tenfold if run.tenfold else workload.size
    said = subprocess.check_output([f"{folder}/{run.program}", name, str(run.workers), str(size)],
                                   text=True, timeout=120)
    seconds, = re.findall(r"seconds=(\S+)", said)
    return float(seconds) / workload.operations(size)


def row(folder: str, name: str, rounds: int) -> str:
    times: dict[Run, list[float]] = {run: [] for column in COLUMNS.values() for run in column[:2]}
    for _ in range(rounds):
        for run, samples in times.items():
            samples.append(time_of(folder, name, run))
    cells = [f"`{name}`"]
    for above, below, most in COLUMNS.values():
        ratio = median(times[above]) / median(times[below])
        cells.append(f"**{ratio:.2f}**" if ratio > most else f"{ratio:.2f}")
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", help="the folder of noh-bench and noh-bench-shared")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    args = parser.parse_args()
    print(f"| Workload | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name in args.workloads:
        print(row(args.bin, name, args.runs), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
