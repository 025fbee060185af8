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
KEYS, CLIENTS, VALUE_BYTES = 100_000, 50, 32
REQUESTS_AT_DEPTH = {1: 100_000, 16: 1_600_000}
ECHO_WORKERS, ECHO_CONNECTIONS, ECHO_MS = [1, 2], [1, 64], 1000
IDLE_CONNECTIONS, WARM_CONNECTIONS, MOST_IDLE_BYTES = 10_000, 20, 1024

Starters = dict[str, Callable[[], Server]]
Figures = Sequence[float]


def interleave(label: str, starters: Starters, runs: int, places: list[int],
               measure: Callable[[Server], Figures]) -> dict[str, Figures]:
    """Measures a new process of each server in turn. Prints and returns the medians."""
    samples: dict[str, list[Figures]] = {name: [] for name in starters}
    names = list(starters)
    for run in range(runs):
        for name in names[run % len(names):] + names[:run % len(names)]:
            with starters[name]() as server:
                samples[name].append(measure(server))
    for name in names:
        cells = [f"{median(column):,.{n}f} ({min(column):,.{n}f}-{max(column):,.{n}f})"
                 for column, n in zip(zip(*samples[name]), places)]
        print_row(label, name, *cells)
    return {name: [median(column) for column in zip(*samples[name])] for name in names}


def print_row(label: str, name: str, *cells: str) -> None:
    print(f"{label:<28}{name:<14}" + "".join(f"{cell:>28}" for cell in cells), flush=True)


def verdict(holds: bool) -> str:
    return "met" if holds else "MISSED"


def measure_store(command: str, depth: int, server: Server) -> Figures:
    def drive(test: str, requests: int, pipeline: int) -> float:
        report = redis_tool("redis-benchmark", server, "--csv", "-t", test, "-n", requests,
                            "-P", pipeline, "-c", CLIENTS, "-r", KEYS, "-d", VALUE_BYTES)
        return float(report.splitlines()[1].split(b'"')[3])

    drive("SET", 5 * KEYS, 100)
    before = server.cpu_seconds()
    rate = drive(command, REQUESTS_AT_DEPTH[depth], depth)
    return 1e6 * (server.cpu_seconds() - before) / REQUESTS_AT_DEPTH[depth], rate


def compare_stores(stores: Starters, runs: int) -> None:
    print_row("command, pipeline", "server", "CPU us a request", "requests a second")
    for depth in REQUESTS_AT_DEPTH:
        for command in ("GET", "SET"):
            got = interleave(f"{command}, {depth}", stores, runs, [2, 0],
                             partial(measure_store, command, depth))
            share = got["kv"][0] / got["redis-server"][0]
            print(f"  kv takes {share:.2f} of the CPU: {verdict(share <= 1)}\n")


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
            got = interleave(f"{workers}, {connections}", with_workers(programs, workers), runs,
                             [0, 1, 1], partial(measure_echo, load, connections))
            rate, p99, _ = got.pop("noh")
            for name, (their_rate, their_p99, _) in got.items():
                print(f"  noh has {rate / their_rate:.2f} of {name}'s rate: "
                      f"{verdict(rate >= their_rate)}, and {p99 / their_p99:.2f} of its p99: "
                      f"{verdict(p99 <= their_p99)}")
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
    got = interleave(f"{IDLE_CONNECTIONS:,}", servers, runs, [0], measure_idle)
    for name in ("noh", "kv"):
        print(f"  {name} under {MOST_IDLE_BYTES}: {verdict(got[name][0] < MOST_IDLE_BYTES)}")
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

    print(f"Each figure is the median of {args.runs} runs, with their range.\n")
    if "kv" in args.only:
        compare_stores(stores, args.runs)
    if "echo" in args.only:
        compare_echoes(echoes, args.bin / "bench-load", args.runs)
    if "connections" in args.only:
        compare_idle(with_workers(echoes, ECHO_WORKERS[-1]) | stores, min(args.runs, 3))


if __name__ == "__main__":
    main()
