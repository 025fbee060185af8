#!/usr/bin/env python3
"""Builds small projects that call noh_accept_native, and checks each verdict and chain.

usage: native.py CMAKE COMPILER BUILD LIBDIR [unittest's arguments]
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE, COMPILER, BUILD, LIBDIR = sys.argv[1:5]
WORK = tempfile.TemporaryDirectory()
LIBS = Path(WORK.name) / "lib"
ENVIRONMENT = {**os.environ, "CC": COMPILER, "LDFLAGS": f"-L{LIBS} -Wl,-rpath,{LIBS}",
               "MAKEFLAGS": "", "PKG_CONFIG_LIBDIR": str(LIBS), "PKG_CONFIG_PATH": ""}
MAIN = "int main(void) { return 0; }\n"

# Every target takes the same object, so that nothing is compiled.
PREAMBLE = f"""
cmake_minimum_required(VERSION 3.21)
set(CMAKE_C_COMPILER_FORCED ON)
project(user C)
set(LIBS {LIBS})
include({ROOT}/cmake/native.cmake)
function(program name)
  add_executable(${{name}} {LIBS}/main.o)
  set_property(TARGET ${{name}} PROPERTY LINKER_LANGUAGE C)
  target_link_libraries(${{name}} PRIVATE ${{ARGN}})
endfunction()
function(library name type)
  add_library(${{name}} ${{type}} {LIBS}/part.o)
  set_property(TARGET ${{name}} PROPERTY LINKER_LANGUAGE C)
  target_link_libraries(${{name}} PRIVATE ${{ARGN}})
endfunction()
"""


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=LIBS, env={**ENVIRONMENT, **environment}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=100)


def must(*command: str | Path, **environment: str) -> None:
    done = run(*command, **environment)
    assert done.returncode == 0, done.stdout


def make_shared(name: str, soname: str, *needs: str) -> None:
    must(COMPILER, "-shared", "part.o", "-o", soname, f"-Wl,-soname,{soname},-rpath,{LIBS}",
         "-Wl,--no-as-needed", *needs)
    (LIBS / f"lib{name}.so").symlink_to(soname)


def setUpModule() -> None:
    """Stand-ins for a system's libraries, which the linker finds ahead of any real ones."""
    LIBS.mkdir()
    (LIBS / "main.c").write_text(MAIN)
    (LIBS / "part.c").write_text("int part;\n")
    must(COMPILER, "-c", "-fPIC", "main.c", "part.c")
    must("ar", "rc", "libarc.a", "part.o")
    make_shared("z", "libz.so.1")
    make_shared("png", "libpng16.so.16", "./libz.so.1")
    make_shared("font", "libfont-2.0.so.0", "./libpng16.so.16")
    make_shared("gone", "libgone.so.1")
    make_shared("orphan", "liborphan.so.1", "./libgone.so.1")
    (LIBS / "elsewhere").mkdir()
    (LIBS / "libgone.so.1").rename(LIBS / "elsewhere/libgone.so.1")
    (LIBS / "libscript.so").write_text("INPUT(-larc)\n")
    (LIBS / "pair.pc").write_text(f"Name:\nDescription:\nVersion: 1\nLibs: -L{LIBS} -lz -larc\n")


def one_line(text: str) -> str:
    return " ".join(text.split())


def chains(output: str) -> list[str]:
    return sorted(re.findall(r"(?m)^ +(\S+ -> .*)$", output))


class Project:
    def __init__(self, text: str, **directories: str) -> None:
        self.source = Path(tempfile.mkdtemp(prefix="a project ", dir=WORK.name))
        self.binary = self.source / "build"
        self.write(text)
        for name, content in directories.items():
            (self.source / name).mkdir()
            (self.source / name / "CMakeLists.txt").write_text(content)

    def write(self, text: str) -> None:
        (self.source / "CMakeLists.txt").write_text(text)

    def configure(self, *options: str, **environment: str) -> "Project":
        must(CMAKE, "-S", self.source, "-B", self.binary, *options, **environment)
        return self

    def build(self, *options: str, **environment: str) -> str:
        keep_going = ["-k", "0"] if (self.binary / "build.ninja").exists() else ["-k"]
        done = run(CMAKE, "--build", self.binary, *options, "--", *keep_going, **environment)
        assert (done.returncode != 0) == bool(chains(done.stdout)), done.stdout
        assert "The link of" not in done.stdout, done.stdout
        return done.stdout


class Native(unittest.TestCase):
    maxDiff = None

    def expect(self, text: str, *options: str, **directories: str) -> Project:
        """Each comment in `text` is a chain that the build must print, and there is no other."""
        project = Project(PREAMBLE + text, **directories).configure(*options)
        self.assertEqual(chains(project.build()), sorted(re.findall(r"# (.*)", text)))
        return project

    def test_ways_to_link(self) -> None:
        self.expect("""
            find_package(PkgConfig REQUIRED)
            pkg_check_modules(PAIR REQUIRED IMPORTED_TARGET pair)
            add_library(Z::Z UNKNOWN IMPORTED)
            set_target_properties(Z::Z PROPERTIES IMPORTED_CONFIGURATIONS Release
                                                  IMPORTED_LOCATION_RELEASE ${LIBS}/libz.so)
            add_library(face INTERFACE)
            target_link_libraries(face INTERFACE Z::Z)
            add_library(My::face ALIAS face)
            library(ping STATIC pong)
            library(pong STATIC ping arc)
            library(plug SHARED ping)
            library(off STATIC $<$<CONFIG:Debug>:z> $<$<BOOL:>:font>)
            library(on STATIC "$<$<NOT:$<CONFIG:Debug>>:m;z>")
            library(lang STATIC $<$<LINK_LANGUAGE:C>:z> $<$<LINK_LANGUAGE:CXX>:font>)
            program(flags "-L${LIBS} -lz")  # flags -> libz.so.1
            program(path ${LIBS}/libarc.a)  # path -> libarc.a
            program(alias My::face)         # alias -> My::face -> face -> Z::Z -> libz.so.1
            program(pc PkgConfig::PAIR)     # pc -> PkgConfig::PAIR -> libz.so.1
                                            # pc -> PkgConfig::PAIR -> libarc.a
            program(cycle ping)             # cycle -> ping -> pong -> libarc.a
            program(inside plug)            # inside -> plug -> ping -> pong -> libarc.a
            library(keen SHARED -Wl,--no-as-needed on)
            program(through keen)           # through -> keen -> on -> libz.so.1
            program(chosen off on)          # chosen -> on -> libz.so.1
            program(language lang)          # language -> lang -> libz.so.1
            program(scripted script)        # scripted -> ... -> libarc.a
            program(option)                 # option -> libz.so.1
            target_link_options(option PRIVATE LINKER:-lz)
            program(late)                   # late -> later -> libarc.a
            foreach(name flags path alias pc cycle inside through chosen language scripted option
                         late)
              noh_accept_native(${name})
            endforeach()
            library(later STATIC -l:libarc.a)
            target_link_libraries(late PRIVATE later)
            noh_accept_native(My::face)     # face -> Z::Z -> libz.so.1
            noh_accept_native(on)           # on -> libz.so.1
            noh_accept_native(off)
        """)

    def test_names(self) -> None:
        self.expect("""
            foreach(name z libz -lz -l:libz.so libz.so.1 libz.a ${LIBS}/libz.so *)
              math(EXPR n "${n} + 1")
              program(p${n} z m dl -pthread)
              noh_accept_native(p${n} ${name})
            endforeach()
            find_package(PkgConfig REQUIRED)
            pkg_check_modules(PAIR REQUIRED IMPORTED_TARGET pair)
            add_library(P::P SHARED IMPORTED)
            set_target_properties(P::P PROPERTIES IMPORTED_LOCATION ${LIBS}/libpng.so
                                                  INTERFACE_LINK_LIBRARIES z)
            program(twice font arc)
            noh_accept_native(twice font-2.0 P::P)
            noh_accept_native(twice PkgConfig::PAIR)
            program(narrow P::P)            # narrow -> P::P -> libz.so.1
            noh_accept_native(narrow P::P zz libz2)
        """)

    def test_needs_of_files_under_each_linker(self) -> None:
        self.expect("""
            foreach(linker bfd gold)
              program(${linker} -fuse-ld=${linker} font arc)
              noh_accept_native(${linker} font png)
            endforeach()
            # bfd -> libfont-2.0.so.0 -> libpng16.so.16 -> libz.so.1
            # bfd -> libarc.a
            # gold -> libfont-2.0.so.0 -> libpng16.so.16 -> libz.so.1
            # gold -> libarc.a
            library(module MODULE png)      # module -> libpng16.so.16 -> libz.so.1
            noh_accept_native(module png)
        """)

    def test_a_need_that_is_not_found(self) -> None:
        project = self.expect("""
            library(lost SHARED orphan)     # lost -> liborphan.so.1 -> libgone.so.1 (not found)
            noh_accept_native(lost orphan gone)
        """)
        self.assertEqual(chains(project.build(LD_LIBRARY_PATH=str(LIBS / "elsewhere"))), [])

    def test_implicit_libraries(self) -> None:
        self.expect("""
            program(static -static m -pthread)
            program(address -fsanitize=address,undefined)
            program(thread -fsanitize=thread)
            program(others --coverage -flto atomic stdc++ rt)
            foreach(name static address thread others)
              noh_accept_native(${name})
            endforeach()
        """)

    def test_directories(self) -> None:
        imports = """
            add_library({0}::{0} UNKNOWN IMPORTED)
            set_property(TARGET {0}::{0} PROPERTY IMPORTED_LOCATION ${{LIBS}}/{1})
        """
        self.expect("""
            add_subdirectory(inner)
            add_subdirectory(other)
            target_link_libraries(app PRIVATE store)
            # app -> Z::Z -> libz.so.1
            # app -> ... -> libarc.a
            # app -> store -> A::A
        """, inner=imports.format("Z", "libz.so") + "program(app Z::Z)\nnoh_accept_native(app)",
                    other=imports.format("A", "libarc.a") + "library(store STATIC A::A)")

    def test_rebuilds(self) -> None:
        text = PREAMBLE + """
            set(CMAKE_C_LINKER_LAUNCHER sh -c [[touch launched && exec "$@"]] sh)
            library(lib SHARED z)
            set_target_properties(lib PROPERTIES VERSION 1.2 BUILD_RPATH $ORIGIN)
            noh_accept_native(lib LIST)
        """
        project = Project(text.replace("LIST", "")).configure()
        output = project.binary / "liblib.so.1.2"
        for _ in range(2):
            self.assertEqual(chains(project.build()), ["lib -> libz.so.1"])
            self.assertEqual(list(project.binary.glob("liblib*")), [])
        self.assertTrue((project.binary / "launched").exists())

        project.write(text.replace("LIST", "z"))
        self.assertEqual(chains(project.build()), [])
        self.assertIn("$ORIGIN", run("readelf", "--dynamic", output).stdout)
        self.assertNotIn("Linking", project.configure().build())

        project.write(text.replace("LIST", "png"))
        self.assertEqual(chains(project.build()), ["lib -> libz.so.1"])

    def test_bad_use(self) -> None:
        for arguments, error in [
            ("", "'' is not a target"),
            ("nobody z", "'nobody' is not a target"),
            ("Z::Z", "'Z::Z' is an imported, object or custom target"),
            ("app z *", "* stands alone"),
            ("app PRIVATE z", "'PRIVATE' does not name one library"),
            ("app z,png", "'z,png' does not name one library"),
            ("app -L/lib", "'-L/lib' does not name one library"),
            ("app $<1:z>", "'$<1:z>' does not name one library"),
            ("app Z::Y", "app accepts 'Z::Y', which is not a target"),
        ]:
            project = Project(PREAMBLE.replace("user C", "user NONE") + f"""
                program(app)
                add_library(Z::Z UNKNOWN IMPORTED)
                noh_accept_native({arguments})
            """)
            done = run(CMAKE, "-S", project.source, "-B", project.binary)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(f"noh_accept_native: {error}", one_line(done.stdout))

    def test_random_graphs(self) -> None:
        seed = int(os.environ.get("NOH_TEST_SEED", random.randrange(2**32)))
        print(f"NOH_TEST_SEED={seed}", flush=True)
        chance = random.Random(seed)
        files = {"z": "libz.so.1", "png": "libpng16.so.16", "font": "libfont-2.0.so.0",
                 "arc": "libarc.a"}
        edges: dict[str, list[str]] = {"z": [], "arc": [], "png": ["z"], "font": ["png"]}
        closure = {"z": {"z"}, "arc": {"arc"}, "png": {"png", "z"}, "font": {"font", "png", "z"}}
        text, expected = PREAMBLE, set()
        for number in range(14):
            name = f"t{number}"
            edges[name] = chance.sample(list(edges)[:len(files) + 8], 2)
            closure[name] = set().union(*(closure[each] for each in edges[name]))
            if number < 8:
                kind = chance.choice(["STATIC", "SHARED"])
                text += f"library({name} {kind} {' '.join(edges[name])})\n"
            else:
                accepted = chance.sample(sorted(files), chance.randrange(5))
                text += f"program({name} {' '.join(edges[name])})\n"
                text += f"noh_accept_native({name} {' '.join(accepted)})\n"
                expected |= {(name, each) for each in closure[name] - set(accepted)}

        names = {file: name for name, file in files.items()}
        found = [[names.get(step, step) for step in chain.split(" -> ")]
                 for chain in chains(Project(text).configure().build())]
        self.assertEqual({(chain[0], chain[-1]) for chain in found}, expected)
        for chain in found:
            for user, used in zip(chain, chain[1:]):
                self.assertIn(used, edges[user], chain)

    def test_manual(self) -> None:
        page = (ROOT / "docs/native-dependencies.md").read_text()
        example, report, installed = re.findall(r"(?s)```\w+\n(.*?)```", page)
        prefix = Path(WORK.name) / "prefix"
        must(CMAKE, "--install", BUILD, "--prefix", prefix)
        # One source file of noh's is enough to link, and spares compiling the rest again.
        shortcut = f"set_property(TARGET noh_objects PROPERTY SOURCES {LIBS}/part.c)\n"
        for text in [example + shortcut, example.replace("add_subdirectory(noh)", installed)]:
            project = Project(text)
            (project.source / "noh").symlink_to(ROOT)
            (project.source / "atlas.c").write_text(MAIN)
            (project.source / "tiles.c").write_text("int tiles;\n")
            project.configure(PKG_CONFIG_PATH=f"{prefix}/{LIBDIR}/pkgconfig",
                              CMAKE_PREFIX_PATH=str(prefix))
            self.assertIn(one_line(report), one_line(project.build("--target", "atlas")))
            project.write(text.replace("(atlas png)", "(atlas png z)"))
            self.assertEqual(chains(project.build("--target", "atlas")), [])
            must(project.binary / "atlas")


if __name__ == "__main__":
    with WORK:
        unittest.main(argv=sys.argv[:1] + sys.argv[5:])
