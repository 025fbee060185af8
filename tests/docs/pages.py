#!/usr/bin/env python3
"""Checks a page of the manual, or a folder of them: its programs, their output, and its links.

Each `c` or `cpp` block is a whole program. It must compile without a warning and, with 1, 2 and 8
workers, show on a terminal exactly the `text` block that comes next. There `...` stands for any
part of one line, and a program that does not exit with 0 ends in `[exit status N]` or `[SIGNAME]`.
If that block's first line is `$ ./a.out ARGUMENTS`, the program gets those, in the checkout's root.
A program that includes <noh/remote.h> gets a NATS server of its own, at $NATS_URL.
Only the reference, which is written from the headers, may have `c declarations`, which are not run.

Each relative link must lead to a file, and its #fragment to a heading. If its text is a name in
code and the file is C, the name must be in that file. The README must link to every page, and to
the README of every folder.
"""

import argparse
import os
import pty
import re
import resource
import signal
import subprocess
import sys
import tempfile
import tty
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path

from launch import nats_url, start_nats

ROOT = Path(__file__).resolve().parents[2]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
DIALECTS = {"c": ["-xc", "-std=c11"], "cpp": ["-xc++", "-std=c++17"]}
LIBRARIES: dict[str, list[str]] = {"c": [], "cpp": ["-lstdc++"]}
# Refusing other tags means that a misspelt one cannot let a program go unchecked.
OTHER_TAGS = ["text", "sh", "cmake"]
REFERENCE, REFERENCE_TAG = ROOT / "docs/reference", "c declarations"
WORKERS = ["1", "2", "8"]
SECONDS_FOR_A_RUN = 30

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)")
COMMAND = re.compile(r"\$ \./a\.out (.*)\n")
NAMED_LINK = re.compile(r"\[`(\w+)`\]\(([^):\s]+\.[ch])\)")


@dataclass
class Block:
    line: int
    tag: str
    body: str


@dataclass
class Toolchain:
    compiler: str
    flags: list[str]
    archive: str
    io_archive: str
    remote_archive: str


def blocks_of(text: str) -> list[Block]:
    return [
        Block(text.count("\n", 0, match.start()) + 1, match[2],
              re.sub(f"(?m)^{match[1]}", "", match[3]))
        for match in FENCE.finditer(text)
    ]


def read_until_closed(terminal: int) -> str:
    shown = b""
    try:
        while part := os.read(terminal, 65536):
            shown += part
    except OSError:  # how Linux tells that the other side has closed
        pass
    return shown.decode(errors="backslashreplace")


def transcript(program: Path, arguments: list[str], environment: dict[str, str]) -> str:
    """A terminal keeps standard output line-buffered, and so in order with standard error."""
    reader, writer = pty.openpty()
    tty.setraw(writer)
    with ThreadPoolExecutor(1) as pool:
        shown = pool.submit(read_until_closed, reader)
        try:
            status = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, stdout=writer,
                                    stderr=writer, cwd=ROOT if arguments else program.parent,
                                    timeout=SECONDS_FOR_A_RUN,
                                    env={**os.environ, **environment}).returncode
            ending = f"exit status {status}" if status >= 0 else signal.Signals(-status).name
        except subprocess.TimeoutExpired:
            ending = "timed out"
        os.close(writer)
    os.close(reader)
    return shown.result() + ("" if ending == "exit status 0" else f"[{ending}]\n")


def program_faults(page: Path, code: Block, output: Block, tools: Toolchain) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        program = Path(folder) / "example"
        archives = [tools.archive]
        if "<noh/io.h>" in code.body:
            archives = [tools.io_archive, tools.archive, "-luv"]
        environment = {}
        if "<noh/remote.h>" in code.body:
            archives = [tools.remote_archive, *archives, "-lnats", "-lmpack"]
            environment["NATS_URL"] = nats_url(servers.enter_context(start_nats()))
        command = [tools.compiler, *tools.flags, *WARNINGS, "-O1", f"-I{ROOT / 'include'}",
                   *DIALECTS[code.tag], "-", "-xnone", *archives, *LIBRARIES[code.tag],
                   "-pthread", "-ldl", "-lm", "-o", str(program)]
        built = subprocess.run(
            command, input=f'#line {code.line + 1} "{page.name}"\n{code.body}', text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if built.returncode != 0 or built.stdout:
            yield f"line {code.line}: the program does not compile cleanly:\n{built.stdout}"
            return
        typed = COMMAND.match(output.body)
        arguments = typed[1].split() if typed else []
        lines = output.body[typed.end():] if typed else output.body
        expected = ".*".join(map(re.escape, lines.split("...")))
        for workers in WORKERS:
            shown = transcript(program, arguments, {**environment, "NOH_WORKERS": workers})
            if not re.fullmatch(expected, shown):
                yield f"line {output.line}: with {workers} workers the program shows:\n{shown}"
                return


def block_faults(page: Path, tools: Toolchain) -> Iterator[str]:
    blocks = blocks_of(page.read_text(encoding="utf-8"))
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.tag in OTHER_TAGS or (block.tag == REFERENCE_TAG and REFERENCE in page.parents):
            continue
        if block.tag not in DIALECTS:
            yield f"line {block.line}: tag the block as one of {[*DIALECTS, *OTHER_TAGS]}"
        elif following is None or following.tag != "text":
            yield f"line {block.line}: a text block with the program's output must come next"
        else:
            yield from program_faults(page, block, following, tools)


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


@cache
def anchors_of(page: Path) -> list[str]:
    """A git host tells repeated ones apart by -1, -2 and so on."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    counts = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return [f"{anchor}-{n}" if n else anchor for anchor in counts for n in range(counts[anchor])]


def link_faults(page: Path) -> Iterator[str]:
    linked = set()
    for link in LINK.findall(re.sub(r"`[^`]*`", "", prose_of(page))):
        if re.match(r"[a-z]+:", link):
            continue
        name, _, fragment = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        linked.add(target)
        if not target.exists():
            yield f"the link to {link} leads to no file"
        elif fragment and fragment not in anchors_of(target):
            yield f"the link to {link} leads to no heading"
    if page == ROOT / "README.md":
        for missing in sorted({*ROOT.glob("docs/*.md"), *ROOT.glob("docs/*/README.md")} - linked):
            yield f"there is no link to {missing.relative_to(ROOT)}"


def name_faults(page: Path) -> Iterator[str]:
    for name, link in NAMED_LINK.findall(prose_of(page)):
        source = page.parent / link
        if source.exists() and name != source.stem:
            if not re.search(rf"\b{name}\b", source.read_text(encoding="utf-8")):
                yield f"there is no {name} in {link}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=lambda name: Path(name).resolve())
    parser.add_argument("--compiler", default="cc")
    parser.add_argument("--flags", default="", help="more flags for the compiler")
    parser.add_argument("--archive", required=True, help="the path of libnoh.a")
    parser.add_argument("--io-archive", required=True, help="the path of libnoh-io.a")
    parser.add_argument("--remote-archive", required=True, help="the path of libnoh-remote.a")
    args = parser.parse_args()

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some programs show a panic
    tools = Toolchain(args.compiler, args.flags.split(), args.archive, args.io_archive,
                      args.remote_archive)
    pages = sorted(args.page.rglob("*.md")) if args.page.is_dir() else [args.page]
    faults = [f"{page.name}: {fault}" for page in pages
              for fault in (*block_faults(page, tools), *link_faults(page), *name_faults(page))]
    for fault in faults:
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
