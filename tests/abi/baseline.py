#!/usr/bin/env python3
"""Holds the shared libraries against the baseline beside this file, or renews that.

usage: baseline.py check FOLDER   the libraries there were built by gcc with -g
       baseline.py renew          builds them so in build/abi, and records them
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LIBRARIES = ["libnoh", "libnoh-io", "libnoh-remote"]
ABIDW = ["abidw", "--exported-interfaces-only", "--drop-undefined-syms", "--no-corpus-path",
         "--no-architecture", "--no-elf-needed", "--no-parameter-names",
         "--no-write-default-sizes", "--type-id-style", "hash"]
NOISE = ["filepath", "line", "column", "visibility", "access", "mangled-name"]
GROWING = ["noh_frame", "noh_accepted"]  # the library makes these, so fields can go at their end


def names_that_programs_see() -> set[str]:
    """This leaves out what libnoh exports only for the other two libraries."""
    text = subprocess.check_output(["gcc", "-E", "-P", "-dD", f"-I{ROOT / 'include'}", "-xc", "-"],
                                   input="#include <noh/io.h>\n#include <noh/remote.h>", text=True)
    return set(re.findall(r"\bnoh_\w+", text))


def trim(item: Element) -> None:
    """Takes out what no program's binary depends on."""
    place = re.sub(r".*/(include/noh)/", r"\1/", item.get("filepath", ""))
    if item.tag in ("class-decl", "union-decl") and not place.startswith("include/noh/"):
        item[:] = []
        item.attrib.pop("size-in-bits", None)
        item.attrib.pop("alignment-in-bits", None)
        item.set("is-declaration-only", "yes")
    # The macros read this member of no size as they compile. It differs from file to file.
    item[:] = [part for part in item if part.find("var-decl[@name='noh_meta_']") is None]
    for part in item.iter():
        for key in NOISE:
            part.attrib.pop(key, None)


def public_interface(library: Path, visible: set[str]) -> Element:
    """What abidw finds, as one sorted unit with only the visible symbols and the types they reach.

    Its own --headers-dir goes by base names, and takes src/actor/actor.h for noh/actor.h.
    """
    corpus = ElementTree.fromstring(subprocess.check_output([*ABIDW, library]))
    items = corpus.findall("abi-instr/*")
    types = {item.attrib["id"]: item for item in items if "id" in item.attrib}
    declared = {item.get("elf-symbol-id"): item for item in items}

    corpus[:] = [table for table in corpus if table.tag != "abi-instr"]
    for table in corpus:
        table[:] = [symbol for symbol in table if symbol.get("name") in visible]
    symbols = [symbol.attrib["name"] for symbol in corpus.iter("elf-symbol")]
    if not symbols or any(symbol not in declared for symbol in symbols):
        sys.exit(f"{library} lacks the debug information of its symbols")

    kept = [declared[symbol] for symbol in symbols]
    for item in kept:  # which grows meanwhile
        trim(item)
        kept += [types.pop(reference) for part in item.iter() for key, reference in part.items()
                 if key.endswith(("type-id", "typedef-id")) and reference in types]
    kept.sort(key=lambda item: ("id" not in item.attrib, item.get("name", ""), item.get("id")))
    unit = ElementTree.SubElement(corpus, "abi-instr", {"address-size": "64", "path": "noh"})
    unit.extend(kept)
    return corpus


def write(corpus: Element, path: Path) -> None:
    """One line for each symbol, type and function, so that a diff shows what has changed."""
    for element in corpus.iter():
        element.text = element.tail = None
    for element in [corpus, *corpus]:
        element.text = "\n"
        for child in element:
            child.tail = "\n"
    text = ElementTree.tostring(corpus, encoding="unicode")
    path.write_text(text.replace('"', "'").replace(" />", "/>") + "\n")


def offset_of(member: Element) -> int:
    return int(member.get("layout-offset-in-bits", 0))


def forget_new_fields(old: Element, new: Element) -> None:
    """A field may take the room of `reserved`, or follow the last of a struct that can grow."""
    size = int(old.attrib["size-in-bits"])
    spare = [offset_of(member) for member in old if member[0].attrib["name"].startswith("reserved")]
    if old.get("name") in GROWING:
        spare.append(size)
        new.set("size-in-bits", str(min(size, int(new.attrib["size-in-bits"]))))
    if spare:
        for struct in old, new:
            struct[:] = [member for member in struct if offset_of(member) < min(spare)]


def forget_additions(old: Element, new: Element) -> None:
    """abidiff has one exit status for a new field and for a moved one."""
    enumerators = {item.get("name") for item in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        enum[:] = [item for item in enum
                   if item.tag != "enumerator" or item.get("name") in enumerators]
    for struct in old.findall(".//class-decl[@size-in-bits]"):
        for match in new.findall(f".//class-decl[@size-in-bits][@name='{struct.get('name')}']"):
            forget_new_fields(struct, match)


def check(folder: Path) -> bool:
    visible, intact = names_that_programs_see(), True
    for name in LIBRARIES:
        old = ElementTree.parse(HERE / f"{name}.abi").getroot()
        new = public_interface(folder / f"{name}.so", visible)
        forget_additions(old, new)
        with tempfile.TemporaryDirectory() as work:
            paths = Path(work, "old"), Path(work, "new")
            write(old, paths[0])
            write(new, paths[1])
            # What abidiff calls harmless includes a renamed field, which breaks a program's source.
            done = subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms",
                                   "--harmless", *paths], stdout=subprocess.PIPE, text=True)
        if done.returncode == 0:
            print(f"{name} keeps its {len(old.findall('*/elf-symbol'))} symbols and their types")
        else:
            print(f"{name} breaks its baseline; see docs/compatibility.md\n{done.stdout}")
            intact = False
    return intact


def renew() -> None:
    build = ROOT / "build/abi"
    for arguments in (["-S", str(ROOT), "-B", str(build), "-DCMAKE_C_COMPILER=gcc",
                       "-DCMAKE_BUILD_TYPE=Debug", "-DNOH_PROGRAMS=OFF"],
                      ["--build", str(build), f"-j{os.cpu_count()}"]):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    if all((HERE / f"{name}.abi").exists() for name in LIBRARIES):
        check(build)  # to show any break that is about to be recorded
    visible = names_that_programs_see()
    for name in LIBRARIES:
        write(public_interface(build / f"{name}.so", visible), HERE / f"{name}.abi")
    print("The baseline is renewed.")


if __name__ == "__main__":
    if sys.argv[1:] == ["renew"]:
        renew()
    elif len(sys.argv) == 3 and sys.argv[1] == "check":
        sys.exit(not check(Path(sys.argv[2])))
    else:
        sys.exit(__doc__)
