#!/usr/bin/env python3
"""Measures kv beside redis-server, and noh's echo server beside Go's and Tokio's.

bench/peers/WORKLOADS.md has the method. The exit status is 1 only if a program breaks.
"""

import argparse
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from launch import PATIENCE, Server, allow_many_descriptors, redis_tool, start_redis

PARTS = ["kv", "echo", "connections"]
TURNS = 10  # a machine's speed drifts within a second, so they are many and short
KEYS, CLIENTS, VALUE_BYTES = 100_000, 50, 32
REQUESTS_AT_DEPTH = {1: 15_000, 16: 200_000}
ECHO_WORKERS, ECHO_CONNECTIONS, ECHO_MS = [1, 2], [1, 64], 150
IDLE_CONNECTIONS, WARM_CONNECTIONS, MOST_IDLE_BYTES = 10_000, 20, 1024

Starters = dict[str, Callable[[], Server]]
Figures = Sequence[float]
Samples = list[Figures]


def interleave(starters: Starters, runs: int, measure: Callable[[Server], Figures],
               prepare: Callable[[Server], object] = id, turns: int = TURNS) -> dict[str, Samples]:
    """Each run starts a new process of every server, and measures those by turns."""
    samples: dict[str, Samples] = {name: [] for name in starters}
    for run in range(runs):
        with ExitStack() as running:
            servers = [(name, running.enter_context(start())) for name, start in starters.items()]
            for _, server in servers:
                prepare(server)
            for turn in range(turns):
                first = (run + turn) % len(servers)
                for name, server in servers[first:] + servers[:first]:
                    samples[name].append(measure(server))
    return samples


def print_medians(label: str, samples: dict[str, Samples], places: list[int]) -> None:
    for name, rows in samples.items():
        print_row(label, name, *(f"{median(column):,.{n}f} ({min(column):,.{n}f}-"
                                 f"{max(column):,.{n}f})" for column, n in zip(zip(*rows), places)))


def ratio(ours: Samples, theirs: Samples, column: int) -> tuple[float, str]:
    """The median over the turns, and a text that adds its 95% interval by the sign test."""
    ratios = sorted(mine[column] / other[column] for mine, other in zip(ours, theirs))
    outside = max(0, int(len(ratios) / 2 - 0.98 * len(ratios) ** 0.5) - 1)
    middle = median(ratios)
    return middle, f"{middle:.3f} ({ratios[outside]:.3f}-{ratios[-1 - outside]:.3f})"


def print_row(label: str, name: str, *cells: str) -> None:
    print(f"{label:<28}{name:<14}" + "".join(f"{cell:>28}" for cell in cells), flush=True)


def verdict(holds: bool) -> str:
    return "met" if holds else "MISSED"


def drive(command: str, requests: int, depth: int, server: Server) -> float:
    report = redis_tool("redis-benchmark", server, "--csv", "-t", command, "-n", requests,
                        "-P", depth, "-c", CLIENTS, "-r", KEYS, "-d", VALUE_BYTES)
    return float(report.splitlines()[1].split(b'"')[3])


def measure_store(command: str, depth: int, server: Server) -> Figures:
    before = server.cpu_seconds()
    rate = drive(command, REQUESTS_AT_DEPTH[depth], depth, server)
    return 1e6 * (server.cpu_seconds() - before) / REQUESTS_AT_DEPTH[depth], rate


def compare_stores(stores: Starters, runs: int) -> None:
    print_row("command, pipeline", "server", "CPU us a request", "requests a second")
    for depth in REQUESTS_AT_DEPTH:
        for command in ("GET", "SET"):
            got = interleave(stores, runs, partial(measure_store, command, depth),
                             prepare=partial(drive, "SET", 5 * KEYS, 100))
            print_medians(f"{command}, {depth}", got, [2, 0])
            share, text = ratio(got["kv"], got["redis-server"], 0)
            print(f"  kv takes {text} of the CPU: {verdict(share <= 1)}\n")


def measure_echo(load: Path, connections: int, server: Server) -> Figures:
    before = server.cpu_seconds()
    line = subprocess.check_output([load, *map(str, (server.port, connections, ECHO_MS))],
                                   timeout=PATIENCE)
    requests, rate, _, p99 = map(float, line.split())
    return rate, p99, 1e6 * (server.cpu_seconds() - before) / requests


def with_workers(programs: dict[str, Path], workers: int) -> Starters:
    return {name: partial(Server, program, workers) for name, program in programs.items()}


def compare_echoes(programs: dict[str, Path], load: Path, runs: int) -> None:
    print_row("workers, connections", "server", "requests a second", "p99 us", "CPU us a request")
    for workers in ECHO_WORKERS:
        for connections in ECHO_CONNECTIONS:
            got = interleave(with_workers(programs, workers), runs,
                             partial(measure_echo, load, connections))
            print_medians(f"{workers}, {connections}", got, [0, 1, 1])
            ours = got.pop("noh")
            for name, theirs in got.items():
                (rate, rate_text), (p99, p99_text) = ratio(ours, theirs, 0), ratio(ours, theirs, 1)
                print(f"  noh has {rate_text} of {name}'s rate: {verdict(rate >= 1)}, "
                      f"and {p99_text} of its p99: {verdict(p99 <= 1)}")
            print()


def measure_idle(server: Server) -> Figures:
    def open_more(count: int) -> int:
        for _ in range(count):
            connection = held.enter_context(server.connect())
            connection.sendall(b"PING\r\n")
            if connection.recv(64) not in (b"PING\r\n", b"+PONG\r\n"):
                raise RuntimeError("a connection was not served")
        return server.resident_bytes()

    with ExitStack() as held:
        before = open_more(WARM_CONNECTIONS)
        after = open_more(IDLE_CONNECTIONS)
    return [(after - before) / IDLE_CONNECTIONS]


def compare_idle(servers: Starters, runs: int) -> None:
    print_row("idle connections", "server", "bytes a connection")
    got = interleave(servers, runs, measure_idle, turns=1)
    print_medians(f"{IDLE_CONNECTIONS:,}", got, [0])
    for name in ("noh", "kv"):
        size = median(row[0] for row in got[name])
        print(f"  {name} under {MOST_IDLE_BYTES}: {verdict(size < MOST_IDLE_BYTES)}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="noh's programs")
    parser.add_argument("--peers", type=Path, default=Path("build/peers"), help="as run.py built")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, choices=range(1, 100), metavar="N", default=5)
    args = parser.parse_args()
    if allow_many_descriptors() < IDLE_CONNECTIONS + 100 and "connections" in args.only:
        parser.error(f"{IDLE_CONNECTIONS} connections need a higher limit than `ulimit -Hn` gives")

    stores: Starters = {"kv": partial(Server, args.bin / "kv", "--port", 0),
                        "redis-server": partial(start_redis, "--maxclients", 2 * IDLE_CONNECTIONS)}
    echoes = {"noh": args.bin / "bench-echo"}
    for name in ("go", "tokio"):
        if (program := args.peers / "servers" / f"{name}-echo").exists():
            echoes[name] = program
        else:
            print(f"{program} has not been built, and is left out")

    print(f"A figure is the median of {args.runs} runs of {TURNS} turns, with their range. A ratio "
          "is the median of the turns' own, with its 95% interval.\n")
    if "kv" in args.only:
        compare_stores(stores, args.runs)
    if "echo" in args.only:
        compare_echoes(echoes, args.bin / "bench-load", args.runs)
    if "connections" in args.only:
        compare_idle(with_workers(echoes, ECHO_WORKERS[-1]) | stores, min(args.runs, 3))


if __name__ == "__main__":
    main()
