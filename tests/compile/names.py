#!/usr/bin/env python3
"""Checks that noh puts no unprefixed name in a user's file but those that it promises.

The source lists those in `// declares:` comments. Every other macro and file-scope name must begin
with noh_ or NOH_, or come from a standard header that noh includes.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PREFIXES = ("noh_", "NOH_", "__builtin_")
# What is declared inside these is at file scope too, but for a struct's members.
OPEN_DECLARATIONS = {"TranslationUnitDecl", "EnumDecl", "RecordDecl"}


def declared_in(node: dict[str, Any]) -> Iterator[str]:
    if "name" in node and node["kind"].endswith("Decl") and "Field" not in node["kind"]:
        yield node["name"]
    if node["kind"] in OPEN_DECLARATIONS:
        for inner in node.get("inner", []):
            yield from declared_in(inner)


def names_in(text: str, clang: str, gcc: str, include: Path) -> set[str]:
    def output(*command: str) -> str:
        flags = ["-std=c11", f"-I{include}", "-x", "c", "-"]
        return subprocess.check_output([*command, *flags], input=text, text=True)

    tree = json.loads(output(clang, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    macros = output(clang, "-E", "-dM") + output(gcc, "-E", "-dM")
    return {*declared_in(tree), *re.findall(r"^#define (\w+)", macros, re.MULTILINE)}


def standard_includes(include: Path) -> str:
    headers = "".join(path.read_text() for path in sorted(include.glob("noh/**/*.h")))
    return "".join(re.findall(r"^#include <(?!noh/).*>\n", headers, re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(description="Check which names noh declares.")
    parser.add_argument("clang", help="clang's path")
    parser.add_argument("gcc", help="gcc's path")
    parser.add_argument("include", type=Path, help="the folder that holds noh/")
    parser.add_argument("source", type=Path)
    arguments = parser.parse_args()
    tools = (arguments.clang, arguments.gcc, arguments.include)

    text = arguments.source.read_text()
    promised = set(" ".join(re.findall(r"// declares: (.*)", text)).split())
    added = names_in(text, *tools) - names_in(standard_includes(arguments.include), *tools)
    found = {name for name in added if not name.startswith(PREFIXES)}

    for name in sorted(found - promised):
        print(f"{name} leaks into the user's namespace")
    for name in sorted(promised - found):
        print(f"{name} is not declared")
    print(f"{len(added)} names, {len(found)} of them unprefixed")
    return int(found != promised)


if __name__ == "__main__":
    sys.exit(main())
