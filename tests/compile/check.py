#!/usr/bin/env python3
"""Compiles one source file, and checks what the compiler says.

The file must compile with no output at all. If it lies in mistakes/, each block of the form

    #ifdef SOME_MISTAKE
    // error: words

is then switched on in turn, and the first error must contain those words. More such comment lines
may follow:

    // gcc: words       words that only this compiler's first error must contain (or `clang:`)
    // errors: 1        the most errors that the mistake may give
    // optimize: gcc    this compiler finds the mistake only when it optimizes

Everything is compiled through both -I and -isystem, but a mistake that a static assertion
refuses only through the first: such an assertion is the same in any header.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wmissing-prototypes"]
SYNTAX_ONLY = ["-fsyntax-only"]
UNOPTIMIZED = ["-O0", "-S", "-o", os.devnull]
OPTIMIZED = ["-O2", "-S", "-o", os.devnull]

# Between them these cover both ways to include, both levels and every dialect.
CLEAN_BUILDS = [
    ("-I", ["-std=c11", *UNOPTIMIZED]),
    ("-I", ["-std=c11", *OPTIMIZED]),
    ("-isystem", ["-std=c11", *OPTIMIZED]),
    ("-isystem", ["-std=gnu17", *UNOPTIMIZED]),
    ("-I", ["-std=c2x", *SYNTAX_ONLY]),
]

MISTAKE = re.compile(r"^#ifdef (\w+)\n((?: *// \w+: .*\n)*)", re.MULTILINE)
NOTE = re.compile(r"// (\w+): (.*)")
NOTE_KEYS = {"error", "gcc", "clang", "errors", "optimize"}


@dataclass
class Compiler:
    path: str
    family: str
    include: str

    def run(self, source: Path, through: str, flags: list[str]) -> tuple[int, str]:
        result = subprocess.run(
            [self.path, *WARNINGS, *flags, through, self.include, str(source)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={**os.environ, "LC_ALL": "C"},
            check=False,
        )
        return result.returncode, result.stdout


@dataclass
class Mistake:
    name: str
    words: list[str]
    most_errors: int | None
    optimize: bool


def read_mistakes(source: Path, family: str) -> list[Mistake]:
    mistakes = []
    for name, comments in MISTAKE.findall(source.read_text()):
        notes: dict[str, str] = dict(NOTE.findall(comments))
        words = [notes[key] for key in ("error", family) if key in notes]
        if unknown := notes.keys() - NOTE_KEYS:
            sys.exit(f"{source}: {name} has unknown notes: {sorted(unknown)}")
        if not words:
            sys.exit(f"{source}: {name} does not say what {family} must print")
        most = int(notes["errors"]) if "errors" in notes else None
        mistakes.append(Mistake(name, words, most, notes.get("optimize") == family))
    return mistakes


def check_silent(compiler: Compiler, source: Path, through: str, flags: list[str]) -> list[str]:
    status, output = compiler.run(source, through, flags)
    if status == 0 and not output:
        return []
    return [f"not silent with {through} {' '.join(flags)}:\n{output[:4000]}"]


def check_mistake(compiler: Compiler, source: Path, mistake: Mistake,
                  through: str = "-I") -> list[str]:
    flags = ["-std=c11", f"-D{mistake.name}", *(OPTIMIZED if mistake.optimize else SYNTAX_ONLY)]
    status, output = compiler.run(source, through, flags)
    errors = [line for line in output.splitlines() if re.match(r"\S.*: error: ", line)]
    where = f"{mistake.name} with {through}"
    if status == 0 or not errors:
        return [f"{where}: no error\n{output[:4000]}"]
    if not all(words in errors[0] for words in mistake.words):
        return [f"{where}: expected {mistake.words}, but the first error is\n{errors[0]}"]
    if mistake.most_errors is not None and len(errors) > mistake.most_errors:
        return [f"{where}: more than {mistake.most_errors} errors:\n" + "\n".join(errors[:10])]
    if through == "-isystem" or re.search("static.assert", errors[0]):
        return []
    return check_mistake(compiler, source, mistake, "-isystem")


def main() -> int:
    parser = argparse.ArgumentParser(description="Check what a compiler says of a source file.")
    parser.add_argument("family", choices=["gcc", "clang"])
    parser.add_argument("compiler", help="the compiler's path")
    parser.add_argument("include", help="the folder that holds noh/")
    parser.add_argument("source", type=Path)
    arguments = parser.parse_args()
    compiler = Compiler(arguments.compiler, arguments.family, arguments.include)
    source: Path = arguments.source

    mistakes = read_mistakes(source, compiler.family) if source.parent.name == "mistakes" else []
    builds = [(way, ["-std=c11", *SYNTAX_ONLY]) for way in ("-I", "-isystem")]
    problems = []
    for through, flags in builds if mistakes else CLEAN_BUILDS:
        problems += check_silent(compiler, source, through, flags)
    for mistake in mistakes:
        problems += check_mistake(compiler, source, mistake)

    for problem in problems:
        print(f"{source.name}: {problem}")
    print(f"{source.name}: {len(mistakes)} mistakes, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
