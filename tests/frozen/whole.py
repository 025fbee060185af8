#!/usr/bin/env python3
"""Checks that no frozen file has changed, and that between them they use every public name.

usage: whole.py LIBRARY...
"""

import hashlib
import re
import sys
from pathlib import Path
from typing import Iterable

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROGRAMS = HERE / "programs"
NAME = r"\b(?:noh|NOH)_\w*[^\W_]\b"  # one that ends in an underscore is private


def code_of(paths: Iterable[Path]) -> str:
    """Without comments and strings."""
    return "\n".join(re.sub(r'(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"', " ", path.read_text())
                     for path in paths)


def names_in_headers() -> set[str]:
    folder = ROOT / "include/noh"
    code = code_of(path for path in folder.rglob("*.h") if path.parent != folder / "detail")
    guards = re.findall(r"#ifndef (\w+_H)\n", code)
    return set(re.findall(NAME, code)) - {*guards, "NOH_API"}


def environment_variables(libraries: list[Path], declared: set[str]) -> set[str]:
    """The names in the manual that are strings in a library, but for those that are only macros."""
    strings = b"".join(map(Path.read_bytes, libraries))
    manual = "".join(map(Path.read_text, ROOT.glob("docs/*.md")))
    return {name for name in set(re.findall(r"\bNOH_[A-Z_]+", manual))
            if f"{name}\0".encode() in strings and (name not in declared or f"{name}=" in manual)}


def unused_names(libraries: list[Path]) -> list[str]:
    names = names_in_headers()
    variables = environment_variables(libraries, names)
    print(f"{len(names)} public names and {len(variables)} environment variables")
    assert "noh_send" in names and "NOH_SEED" in variables, "the search has gone blind"
    used = re.findall(NAME, code_of(PROGRAMS.glob("*.[ch]*")))
    runs = "".join(map(Path.read_text, PROGRAMS.glob("*.expected")))
    unused = (names - set(used)) | {f"{name}=" for name in variables if f" {name}=" not in runs}
    return [f"No frozen program uses {name}. Add one that does." for name in sorted(unused)]


def changed_files() -> list[str]:
    lines = (HERE / "SHA256SUMS").read_text().splitlines()
    listed = {(line.split()[1], line.split()[0]) for line in lines}
    found = {(path.name, hashlib.sha256(path.read_bytes()).hexdigest())
             for path in PROGRAMS.iterdir()}
    gone = {name for name, _ in listed - found}
    new = {name for name, _ in found - listed} - gone
    unrun = {path.name for path in PROGRAMS.glob("*.c*")
             if not path.with_suffix(".expected").exists()}
    return ([f"{name} is frozen, and has been changed or removed." for name in sorted(gone)]
            + [f"{name} is not yet in SHA256SUMS." for name in sorted(new)]
            + [f"{name} has no expected output, so nothing runs it." for name in sorted(unrun)])


if __name__ == "__main__":
    faults = changed_files() + unused_names([Path(name) for name in sys.argv[1:]])
    sys.exit("\n".join([*faults, "See docs/compatibility.md."]) if faults else 0)
