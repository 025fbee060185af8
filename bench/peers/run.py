#!/usr/bin/env python3
"""Build the peers, and compare them on the workloads of WORKLOADS.md."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable

SOURCES = Path(__file__).resolve().parent
NOT_OFFERED = 3
OURS = "ours"

# Operations and check value of each workload at its default size.
WORKLOADS: dict[str, tuple[int, int]] = {
    "pingpong": (6_000_000, 3_000_000),
    "ring": (6_000_000, 216),
    "counting": (10_000_000, 50_000_005_000_000),
    "fanin": (10_000_000, 500_005_000_000),
    "big": (6_000_000, 178_536_743),
    "skynet": (1_111_111, 499_999_500_000),
    "ask": (2_000_000, 4_000_002_000_000),
    "idle": (1_000_000, 499_999_500_000),
    "select": (2_000_000, 2_008_000_000),
    "trees": (66_552_568, 89_591_889_432_448),
    "for_fine": (200_000, 10_238_273_386_838),
    "for_uneven": (2000, 269_959_096),
    "sum": (4000, 2_094_574_402_000),
    "nested": (24_157_816, 14_930_352),
    "find_first": (4000, 4_093_206_364),
}

ERLANG_LAUNCHER = """#!/bin/sh
case "$#,$2,${{3-1}}," in
[!23]* | *,,* | *,0* | *[!0-9,]*) echo "usage: $0 WORKLOAD WORKERS [SIZE]" >&2; exit 2 ;;
esac
export ERL_CRASH_DUMP_SECONDS=0
exec {start} +S "$2:$2" -run peer_bench main "$@"
"""


class Failure(Exception):
    """A peer could not be built, or a program broke the protocol."""


def call(*command: str | Path, **env: str) -> None:
    try:
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    except OSError as error:
        raise Failure(str(error)) from error
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def need_tool(build: Path, tool: str, package: str) -> Path:
    """Returns conda-forge's build of a tool or, without micromamba, the one on PATH."""
    prefix = build / f"{tool}-env"
    if not (prefix / "bin" / tool).exists() and shutil.which("micromamba"):
        call("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", package)
    found = shutil.which(tool, path=prefix / "bin") or shutil.which(tool)
    if not found:
        raise Failure(f"needs {tool} or micromamba")
    return Path(found)


def build_go(source: str, build: Path, program: Path) -> None:
    go = need_tool(build, "go", "go-nocgo")
    env = {"GOCACHE": str(build / "go-cache"), "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    call(go, "build", "-o", program, SOURCES / source, **env)


def build_erlang(build: Path, program: Path) -> None:
    erl = need_tool(build, "erl", "erlang")
    call(erl.with_name("erlc"), "-Werror", "-o", build, SOURCES / "erlang/peer_bench.erl")
    start = shlex.join([str(erl), "-noinput", "-pa", str(build), "+P", "2000000"])
    program.write_text(ERLANG_LAUNCHER.format(start=start))
    program.chmod(0o755)
    call(program, "pingpong", "1", "1")  # fails without the JIT


def build_cpp(flags: list[str], _build: Path, program: Path) -> None:
    source = SOURCES / "cpp" / f"{program.name}.cpp"
    call("g++", "-std=c++17", "-O3", "-DNDEBUG", "-o", program, source, *flags)


def build_rust(build: Path, program: Path) -> None:
    # Cargo writes a lock file beside the manifest, so it works on a copy.
    for source in (SOURCES / "rust").rglob("*.*"):
        copy = build / source.relative_to(SOURCES)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    call(
        *("cargo", "build", "--release", "--offline", "--bin", program.name),
        *("--manifest-path", build / "rust/Cargo.toml", "--target-dir", build / "rust/target"),
        *("--config", 'source.crates-io.replace-with="debian"'),
        *("--config", 'source.debian.directory="/usr/share/cargo/registry"'),
    )
    shutil.copy(build / "rust/target/release" / program.name, program)


BUILDERS: dict[str, Callable[[Path, Path], None]] = {
    "bin/go": partial(build_go, "go/main.go"),
    "bin/erlang": build_erlang,
    "bin/caf": partial(build_cpp, ["-lmimalloc", "-lcaf_core"]),
    "bin/tokio": build_rust,
    "bin/rayon": build_rust,
    "bin/tbb": partial(build_cpp, ["-funroll-loops", "-ltbb"]),
    "bin/openmp": partial(build_cpp, ["-funroll-loops", "-fopenmp"]),
    "servers/go-echo": partial(build_go, "go/echo/main.go"),
    "servers/tokio-echo": build_rust,
    "latency/go-latency": partial(build_go, "go/latency/main.go"),
    "latency/tokio-latency": build_rust,
}


def is_fresh(program: Path) -> bool:
    """Whether a program exists, and is newer than all the code in this folder."""
    code = [path for path in SOURCES.rglob("*.*") if path.suffix not in (".md", ".pyc")]
    newest = max(path.stat().st_mtime for path in code)
    return program.exists() and program.stat().st_mtime >= newest


def setup(args: argparse.Namespace) -> int:
    builders = {name: each for name, each in BUILDERS.items() if name.startswith(args.only)}
    args.build.mkdir(parents=True, exist_ok=True)
    limits = args.build / "limits"
    try:
        if not (args.if_stale and is_fresh(limits)):
            call("cc", "-O2", "-pthread", "-o", limits, SOURCES / "limits.c")
    except Failure as failure:
        print(f"limits: {failure}")
    missing = []
    for name, builder in builders.items():
        program = args.build / name
        program.parent.mkdir(exist_ok=True)
        if args.if_stale and is_fresh(program):
            continue
        try:
            builder(args.build, program)
            print(f"{name}: built", flush=True)
        except Failure as failure:
            program.unlink(missing_ok=True)
            missing.append(name)
            print(f"{name}: {failure}", flush=True)
    if missing:
        print("not built:", ", ".join(missing))
    return int(len(missing) == len(builders))


@dataclass
class Sample:
    program: str
    workload: str
    workers: int
    seconds: float
    peak_rss_mib: float
    bytes_per_actor: int | None
    round_trip_ns: int = 0


def round_trip_ns(build: Path) -> int:
    """How far apart two CPUs are right now, or 0 if that cannot be measured."""
    try:
        command = [str(build / "limits"), "round_trip"]
        return int(subprocess.run(command, capture_output=True, timeout=5).stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return 0


def measure(name: str, program: Path, workload: str, workers: int, limit: float) -> Sample | None:
    """Runs a program once; returns None if it does not offer the workload."""
    command = [str(program), workload, str(workers)]
    # A child of this script would inherit its peak memory, so GNU time starts the program.
    with tempfile.NamedTemporaryFile("r") as usage:
        meter = ["time", "-f", "%M", "-o", usage.name, "timeout", "-s", "KILL", str(limit)]
        process = subprocess.run([*meter, *command], stdout=subprocess.PIPE, text=True)
        line, peak_kib = process.stdout, int(usage.read().split()[-1])
    if process.returncode == NOT_OFFERED:
        return None
    if process.returncode != 0:
        raise Failure(f"exit status {process.returncode} (the time limit is {limit:g} s)")
    try:
        echoed, *words = line.split()
        fields = dict(word.split("=") for word in words)
        seconds, check = float(fields["seconds"]), int(fields["check"])
        footprint = int(fields["bytes_per_actor"]) if workload == "idle" else None
    except (KeyError, ValueError) as error:
        raise Failure(f"unreadable output {line!r}") from error
    if echoed != workload or check != WORKLOADS[workload][1] or not seconds > 0:
        raise Failure(f"expected check={WORKLOADS[workload][1]}, got {line!r}")
    return Sample(name, workload, workers, seconds, peak_kib / 1024, footprint)


def offers(program: Path, workload: str, limit: float) -> bool:
    """Tries a workload at a tiny size. A program that breaks is left for `measure` to report."""
    try:
        done = subprocess.run([program, workload, "1", "10"], capture_output=True, timeout=limit)
    except (OSError, subprocess.TimeoutExpired):
        return True
    return done.returncode != NOT_OFFERED


def report(workload: str, workers: int, samples: dict[str, list[Sample]]) -> None:
    times = {name: median(run.seconds for run in runs) for name, runs in samples.items()}
    fastest = min(times.keys() - {OURS}, key=times.__getitem__, default=None)
    for name in sorted(times, key=times.__getitem__):
        runs, notes = samples[name], []
        if name == fastest:
            notes.append("fastest peer")
        if name == OURS and fastest:
            notes.append(f"{fastest}/ours = {times[fastest] / times[OURS]:.2f}")
        if workload == "idle":
            notes.append(f"{median(run.bytes_per_actor or 0 for run in runs):.0f} bytes/actor")
        trips = sorted(run.round_trip_ns for run in runs)
        print(
            f"{workload:<11}{workers:>7}  {name:<13}{times[name]:>9.3f}"
            f"{min(run.seconds for run in runs):>9.3f}"
            f"{times[name] * 1e9 / WORKLOADS[workload][0]:>11.1f}"
            f"{max(run.peak_rss_mib for run in runs):>10.0f}"
            f"{trips[0]:>6}-{trips[-1]:<5} {', '.join(notes)}".rstrip()
        )
    print(flush=True)


def compare(args: argparse.Namespace) -> int:
    programs = {path.name: path for path in sorted(args.build.glob("bin/*"))}
    if not programs:
        sys.exit(f"no peers in {args.build / 'bin'}: run setup first")
    if args.ours:
        programs[OURS] = args.ours.resolve()
    workloads = args.workloads or [
        name for name in WORKLOADS if not args.ours or offers(programs[OURS], name, args.timeout)
    ]
    if not workloads:
        sys.exit(f"{args.ours} offers none of the workloads")
    everything: list[Sample] = []
    failed = False
    print("workload   workers  program       median s    min s      ns/op  peak MiB   trip ns")
    for workload in workloads:
        for workers in args.workers:
            samples: dict[str, list[Sample]] = defaultdict(list)
            running = dict(programs)
            for _ in range(args.runs):
                for name, program in list(running.items()):
                    try:
                        sample = measure(name, program, workload, workers, args.timeout)
                    except (Failure, OSError) as failure:
                        print(f"FAILED {name} {workload} {workers}: {failure}", file=sys.stderr)
                        failed, sample = True, None
                        samples.pop(name, None)
                    if sample:
                        sample.round_trip_ns = round_trip_ns(args.build)
                        samples[name].append(sample)
                    else:
                        del running[name]
            report(workload, workers, samples)
            everything += [sample for runs in samples.values() for sample in runs]
    if args.json:
        args.json.write_text(json.dumps([asdict(each) for each in everything], indent=1) + "\n")
    return int(failed)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def counts(text: str) -> list[int]:
    return [positive(word) for word in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    building = commands.add_parser("setup", help="build the peers into BUILD")
    building.set_defaults(action=setup)
    comparing = commands.add_parser("compare", help="measure every program in BUILD/bin")
    comparing.set_defaults(action=compare)
    for command in (building, comparing):
        command.add_argument("--build", type=lambda text: Path(text).resolve(), required=True)
    building.add_argument("--if-stale", action="store_true", help="keep what is up to date")
    building.add_argument(
        "--only", choices=["bin", "servers", "latency"], default="", help="one folder"
    )
    comparing.add_argument("--ours", type=Path, help="a program to rate against the fastest peer")
    comparing.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, help="default: all that ours offers"
    )
    comparing.add_argument("--workers", type=counts, default=[1, 2], help="default: 1,2")
    comparing.add_argument("--runs", type=positive, default=5, help="default: 5")
    comparing.add_argument("--timeout", type=positive, default=120, help="seconds per run")
    comparing.add_argument("--json", type=Path, help="write every sample to this file")
    args = parser.parse_args()
    return int(args.action(args))


if __name__ == "__main__":
    sys.exit(main())
