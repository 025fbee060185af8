#!/usr/bin/env python3
"""Measures how long one ask takes in noh, Go and Tokio, when idle and beside a flood.

bench/peers/WORKLOADS.md has the method. The exit status is 1 only if a program breaks.
"""

import argparse
import os
import subprocess
from itertools import product
from pathlib import Path
from statistics import median

from launch import PATIENCE

LOADS, WORKERS = ["idle", "flood"], [1, 2]


def measure(program: Path, load: str, workers: int) -> list[float]:
    """Nanoseconds at p50, p99 and p99.9; then the run's seconds, and the cores it kept busy."""
    before = os.times()
    said = subprocess.check_output([str(program), load, str(workers)], timeout=PATIENCE)
    _, _, user, system, seconds = (now - then for now, then in zip(os.times(), before))
    return [*map(int, said.split()), seconds, (user + system) / seconds]


def compare(programs: dict[str, Path], load: str, workers: int, runs: int) -> None:
    names = list(programs)
    samples: dict[str, list[list[float]]] = {name: [] for name in names}
    for run in range(runs):
        first = run % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(measure(programs[name], load, workers))
    for name in names:
        p50, p99, p999, seconds, cores = (median(column) for column in zip(*samples[name]))
        print(f"| {load} | {workers} | {name} | {p50:,.0f} | {p99:,.0f} | {p999:,.0f} "
              f"| {seconds:.1f} | {cores:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="noh's programs")
    parser.add_argument("--peers", type=Path, default=Path("build/peers"), help="as run.py built")
    parser.add_argument("--runs", type=int, choices=range(1, 100), metavar="N", default=3)
    args = parser.parse_args()

    programs = {"noh": args.bin.resolve() / "bench-latency"}
    if not programs["noh"].exists():
        parser.error(f"{programs['noh']} has not been built")
    for name in ("go", "tokio"):
        if (program := args.peers / "latency" / f"{name}-latency").exists():
            programs[name] = program
        else:
            print(f"{program} has not been built, and is left out")

    print(f"Each figure is the median of {args.runs} runs.\n")
    print("| load | workers | runtime | p50 ns | p99 ns | p99.9 ns | run s | busy cores |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for load, workers in product(LOADS, WORKERS):
        compare(programs, load, workers, args.runs)


if __name__ == "__main__":
    main()
