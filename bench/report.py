#!/usr/bin/env python3
"""Prints the table of docs/performance.md, and draws its chart, from `peers/run.py --json`."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from workloads import WORKLOADS

WORKERS = [1, 2]
NAMES = {"caf": "CAF", "tbb": "oneTBB", "openmp": "OpenMP"}

CHART = """
set terminal svg size 860,340 font "sans-serif,13" background "white" noenhanced
set style data histograms
set style fill solid noborder
set border 3
set tics nomirror
set xtics rotate by 40 right scale 0
set yrange [0:*]
set ylabel "The fastest peer's time over noh's"
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2 front
plot $ratios using 2:xtic(1) title "1 worker" linecolor "#4477aa", \\
     $ratios using 3 title "2 workers" linecolor "#ee9944"
"""


class Result(NamedTuple):
    ns: float
    mib: float
    name: str


class Race(NamedTuple):
    ours: Result
    peer: Result

    @property
    def ratio(self) -> float:
        return self.peer.ns / self.ours.ns


def read_races(path: Path) -> dict[str, list[Race]]:
    """For each workload, a race on each of WORKERS."""
    runs: dict[tuple[str, int], dict[str, list[tuple[float, float]]]] = defaultdict(dict)
    for sample in json.loads(path.read_text()):
        workload = WORKLOADS[sample["workload"]]
        runs[sample["workload"], sample["workers"]].setdefault(sample["program"], []).append(
            (sample["seconds"] * 1e9 / workload.operations(workload.size), sample["peak_rss_mib"]))
    races: dict[str, list[Race]] = defaultdict(list)
    for (name, workers), programs in runs.items():
        results = {program: Result(median(ns for ns, _ in each), max(mib for _, mib in each),
                                   NAMES.get(program, program.title()))
                   for program, each in programs.items()}
        if workers in WORKERS:
            races[name].append(Race(results.pop("ours"), min(results.values())))
    return races


def rounded(ns: float) -> str:
    return f"{ns:.1f}" if ns < 20 else f"{float(f'{ns:.3g}'):,.0f}"


def print_table(races: dict[str, list[Race]]) -> None:
    print("| Workload | 1 worker: noh | Fastest peer | Ratio | Peak MiB "
          "| 2 workers: noh | Fastest peer | Ratio | Peak MiB |")
    print("|---|" + "--:|---|--:|--:|" * len(WORKERS))
    for name, pair in races.items():
        cells = [f"{rounded(race.ours.ns)} | {race.peer.name} {rounded(race.peer.ns)} "
                 f"| **{race.ratio:.2f}** | {race.ours.mib:.0f} : {race.peer.mib:.0f}"
                 for race in pair]
        print(f"| `{name}` | {' | '.join(cells)} |")


def draw(races: dict[str, list[Race]]) -> str:
    rows = "".join(f"{name} {one.ratio} {two.ratio}\n" for name, (one, two) in races.items())
    script = f"$ratios << END\n{rows}END{CHART}"
    return subprocess.check_output(["gnuplot"], input=script, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    args = parser.parse_args()
    races = read_races(args.samples)
    print_table(races)
    args.chart.write_text(draw(races))
    return 0


if __name__ == "__main__":
    sys.exit(main())
