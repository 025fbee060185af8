#!/usr/bin/env python3
"""Remote actors beside NATS's bare client: a round trip, and one-way throughput."""

import argparse
import subprocess
import sys
from statistics import median

from launch import PATIENCE, Server, nats_url, start_nats

SIDES = ["noh", "bare", "bare-default"]
TRIP_TARGET = 1.3
RATE_TARGET = 0.7
FLOOD_TARGET_MS = 10


def measure(command: list[str], trips: int, tells: int) -> list[float]:
    with Server(*command, ready=rb"^serving"):
        said = subprocess.check_output([*command, str(trips), str(tells)], timeout=5 * PATIENCE)
    return list(map(float, said.split()))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def report(ours: list[float], bare: list[float], default: list[float]) -> None:
    """Each has nanoseconds, as bench-remote prints them."""
    slower = ours[0] / bare[0]
    print(f"{'':18}{'noh':>8}{'bare':>8}{'ratio':>8}{'bare-default':>14}")
    print(f"round trip, us    {ours[0] / 1000:8.0f}{bare[0] / 1000:8.0f}{slower:8.2f}"
          f"{default[0] / 1000:14.0f}   at most {TRIP_TARGET}: {verdict(slower <= TRIP_TARGET)}")
    for name, time in ("one way, M/s", ours[1]), ("alternating, M/s", ours[2]):
        share = bare[1] / time
        print(f"{name:18}{1000 / time:8.2f}{1000 / bare[1]:8.2f}{share:8.2f}"
              f"{1000 / default[1]:14.2f}   at least {RATE_TARGET}:", verdict(share >= RATE_TARGET))


def flood(program: str, url: str) -> list[int]:
    with Server(program, "serve", url, ready=rb"^serving"):
        said = subprocess.check_output([program, "drive", url], timeout=5 * PATIENCE)
    return list(map(int, said.split()))


def report_floods(floods: list[list[int]]) -> None:
    p50, p99, most, sent, lost = (median(column) for column in zip(*floods))
    print(f"peer-loss: beside a flood of {sent:,.0f} calls, of which {lost:,.0f} were refused,")
    print(f"  p50 {p50 / 1e6:.2f} ms, the longest {most / 1e6:.1f} ms")
    print(f"  p99 {p99 / 1e6:.2f} ms, target under {FLOOD_TARGET_MS}:",
          verdict(p99 / 1e6 < FLOOD_TARGET_MS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", help="the folder of bench-remote and bench-flood")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--trips", type=int, default=3000)
    parser.add_argument("--tells", type=int, default=400000)
    args = parser.parse_args()

    runs: dict[str, list[list[float]]] = {side: [] for side in SIDES}
    with start_nats() as server:
        url = nats_url(server)
        for _ in range(args.runs):
            for side in SIDES:
                command = [f"{args.bin}/bench-remote", side, url]
                runs[side].append(measure(command, args.trips, args.tells))
        floods = [flood(f"{args.bin}/bench-flood", url) for _ in range(args.runs)]
    report(*([median(column) for column in zip(*runs[side])] for side in SIDES))
    report_floods(floods)
    return 0


if __name__ == "__main__":
    sys.exit(main())
