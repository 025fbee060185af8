#!/usr/bin/env python3
"""Builds one frozen program with an installed noh's shared libraries, and checks what it prints.

The program NAME is NAME.c, and NAME.cpp if there is one. In NAME.expected, each line
`$ [VARIABLE=VALUE...] [ARGUMENT...]` is a run, and the lines after it are its standard output.
Each run is made with 1, 2 and 8 workers, in an empty folder, and must exit with 0.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from launch import nats_url, start_nats

PROGRAMS = Path(__file__).resolve().parent / "programs"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
CPP_COMPILERS = {"gcc": "g++", "clang": "clang++"}


def build(sources: list[Path], compiler: str, libdir: Path, program: Path) -> None:
    parts = re.findall(r"#include <noh/(io|remote)[.]h>", "".join(map(Path.read_text, sources)))
    packages = ["noh", *(f"noh-{part}" for part in parts)]
    cflags, libs = (subprocess.check_output(
        ["pkg-config", kind, *packages], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": str(libdir / "pkgconfig")}).split()
        for kind in ("--cflags", "--libs"))
    objects = [program.with_name(f"{source.name}.o") for source in sources]
    for source, output in zip(sources, objects):  # C++ comes last, and its driver links
        driver, standard = (compiler, "c11") if source.suffix == ".c" else (
            CPP_COMPILERS[compiler], "c++11")
        subprocess.run([driver, f"-std={standard}", *WARNINGS, *cflags, "-c", source, "-o", output],
                       check=True)
    subprocess.run([driver, *objects, *libs, f"-Wl,-rpath,{libdir}", "-o", program], check=True)


def check_runs(program: Path, expected: str, environment: dict[str, str]) -> None:
    runs = re.findall(r"(?m)^[$](.*)\n((?:[^$\n].*\n)+)", expected)
    if not runs or "".join(f"${line}\n{output}" for line, output in runs) != expected:
        sys.exit("The file of expected output must hold runs, each with some lines, and no more.")
    for line, output in runs:
        settings = [word for word in line.split() if "=" in word]
        arguments = [word for word in line.split() if "=" not in word]
        for workers in 1, 2, 8:
            command = ["env", f"NOH_WORKERS={workers}", *settings, str(program), *arguments]
            with tempfile.TemporaryDirectory() as folder:
                done = subprocess.run(command, cwd=folder, env=environment, text=True, timeout=60,
                                      stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
            if (done.returncode, done.stdout) != (0, output):
                sys.exit(f"{' '.join(command)} gave status {done.returncode} and:\n{done.stdout}"
                         f"It must give 0 and:\n{output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("libdir", type=Path)
    parser.add_argument("compiler", help="a program with C++ takes both gcc and clang instead")
    args = parser.parse_args()

    sources = sorted(PROGRAMS.glob(f"{args.name}.c*"))
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NOH_")}
    with contextlib.ExitStack() as stack:
        program = Path(stack.enter_context(tempfile.TemporaryDirectory()), args.name)
        if "NATS_URL" in sources[0].read_text():
            environment["NATS_URL"] = nats_url(stack.enter_context(start_nats()))
        for compiler in CPP_COMPILERS if sources[-1].suffix == ".cpp" else [args.compiler]:
            build(sources, compiler, args.libdir, program)
            check_runs(program, (PROGRAMS / f"{args.name}.expected").read_text(), environment)


if __name__ == "__main__":
    main()
