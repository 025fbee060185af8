#!/usr/bin/env python3
"""Remote actors beside NATS's bare client: a round trip, and one-way throughput."""

import argparse
import subprocess
import sys
from statistics import median

from launch import PATIENCE, Server, nats_url, start_nats

SIDES = ["noh", "bare", "bare-flush", "bare-asap"]
SAME_SETTINGS = ["bare", "bare-flush"]
TRIP_TARGET = 1.3
RATE_TARGET = 0.7
FLOOD_TARGET_MS = 10


def measure(program: str, side: str, url: str, trips: int, tells: int) -> tuple[float, float]:
    """Microseconds for a round trip, and millions of one-way messages a second."""
    with Server(program, side, url, ready=rb"^serving"):
        said = subprocess.check_output([program, side, url, str(trips), str(tells)],
                                       timeout=5 * PATIENCE)
    trip, tell = map(float, said.split())
    return trip / 1000, 1000 / tell


def flood(program: str, url: str) -> list[int]:
    with Server(program, "serve", url, ready=rb"^serving"):
        said = subprocess.check_output([program, "drive", url], timeout=5 * PATIENCE)
    return list(map(int, said.split()))


def report_floods(floods: list[list[int]]) -> None:
    p50, p99, most, sent, lost = (median(column) for column in zip(*floods))
    print(f"peer-loss: beside a flood of {sent:,.0f} calls, of which {lost:,.0f} were refused,")
    print(f"  p50 {p50 / 1e6:.2f} ms, the longest {most / 1e6:.1f} ms")
    print(f"  p99 {p99 / 1e6:.2f} ms, target under {FLOOD_TARGET_MS}:",
          "met" if p99 / 1e6 < FLOOD_TARGET_MS else "MISSED")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", help="the folder of bench-remote and bench-flood")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--trips", type=int, default=3000)
    parser.add_argument("--tells", type=int, default=1000000)
    args = parser.parse_args()

    runs: dict[str, list[tuple[float, float]]] = {side: [] for side in SIDES}
    with start_nats() as server:
        for _ in range(args.runs):
            for side in SIDES:
                runs[side].append(measure(f"{args.bin}/bench-remote", side, nats_url(server),
                                          args.trips, args.tells))
        floods = [flood(f"{args.bin}/bench-flood", nats_url(server)) for _ in range(args.runs)]
    trip = {side: median(run[0] for run in runs[side]) for side in SIDES}
    rate = {side: median(run[1] for run in runs[side]) for side in SIDES}

    print(f"{'':12}{'round trip, us':>16}{'noh / it':>10}{'one way, M/s':>16}{'noh / it':>10}")
    for side in SIDES:
        print(f"{side:12}{trip[side]:16.1f}{trip['noh'] / trip[side]:10.2f}"
              f"{rate[side]:16.2f}{rate['noh'] / rate[side]:10.2f}")
    slower = trip["noh"] / min(trip[side] for side in SAME_SETTINGS)
    share = rate["noh"] / max(rate[side] for side in SAME_SETTINGS)
    print("Against the better bare client with the same settings:")
    print(f"  round trip {slower:.2f}, target at most {TRIP_TARGET}:",
          "met" if slower <= TRIP_TARGET else "MISSED")
    print(f"  one way    {share:.2f}, target at least {RATE_TARGET}:",
          "met" if share >= RATE_TARGET else "MISSED")
    report_floods(floods)
    return 0


if __name__ == "__main__":
    sys.exit(main())
