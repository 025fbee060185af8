#!/usr/bin/env python3
"""Runs the program that $DUPES names on fixtures, and on random trees against a model."""

import ctypes
import fcntl
import os
import pty
import random
import re
import resource
import stat
import subprocess
import tempfile
import tty
import unittest
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

DUPES = os.path.abspath(os.environ["DUPES"])
SEED = int(os.environ.get("NOH_TEST_SEED", str(random.getrandbits(63))), 0)
FULL = os.environ.get("NOH_TEST_SCALE") == "full"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2

Result = tuple[int, bytes, bytes]


def write(path: str | bytes, content: bytes = b"same") -> None:
    name = Path(os.fsdecode(path))
    name.parent.mkdir(parents=True, exist_ok=True)
    name.write_bytes(content)


def dupes(*arguments: str | bytes, out: int = subprocess.PIPE, err: int = subprocess.PIPE,
          prepare: Callable[[], None] | None = None) -> Result:
    done = subprocess.run([DUPES, *arguments], stdout=out, stderr=err, preexec_fn=prepare,
                          timeout=60, env={**os.environ, "LC_ALL": "C.UTF-8"})
    return done.returncode, done.stdout, done.stderr


def on_terminal(*arguments: str) -> bytes:
    reader, writer = pty.openpty()
    tty.setraw(writer)
    dupes(*arguments, out=writer, err=writer)
    os.write(writer, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(reader, 65536)
    os.close(reader)
    os.close(writer)
    return shown.removesuffix(b"<end>")


def obey_permissions() -> None:
    """Root reads everything, unless it gives up these capabilities."""
    for capability in CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH:
        if os.geteuid() == 0 and ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0):
            os.setuid(65534)


def few_descriptors() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))


def model(root: bytes) -> bytes:
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names]
    groups: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    for path in sorted(paths):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size > 0:
            groups[Path(os.fsdecode(path)).read_bytes()].setdefault(status.st_ino, path)
    lists = sorted(list(group.values()) for group in groups.values() if len(group) > 1)
    return b"\n".join(b"".join(path + b"\n" for path in group) for group in lists)


def grow_tree(rng: random.Random, root: bytes) -> None:
    """Contents are near copies of each other, and differ around the edges of read blocks."""
    edges = [1, 2, 8, 9, 4095, 4096, 4097, 69631, 69632, 69633, 140000]
    contents = [b"", *(bytes(size) for size in rng.sample(edges, 3))]
    folders = [root]
    files: list[bytes] = []
    os.mkdir(root)
    for number in range(120):
        path = b"%s/%s%d" % (rng.choice(folders), rng.choice([b"a", b"a-", b" ", b"\xff"]), number)
        kind, content = rng.random(), bytearray(rng.choice(contents))
        if kind < 0.1:
            os.mkdir(path)
            folders.append(path)
        elif kind < 0.15:
            os.symlink(os.path.abspath(rng.choice(folders + files)), path)
        elif kind < 0.25 and files:
            os.link(rng.choice(files), path)
        else:
            if content and kind < 0.6:
                content[(rng.choice(edges) - rng.randrange(3)) % len(content)] = rng.randrange(3)
                contents.append(bytes(content))
            write(path, bytes(content))
            files.append(path)


class Dupes(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chmod(folder.name, 0o755)
        os.chdir(folder.name)
        write("d/a")
        write("d/b")

    def test_order_and_layout(self) -> None:
        for path in "d/a.z", "d/c/z", "d/B":
            write(path, b"else")
        write("d/lone", b"sane")
        self.assertEqual(dupes("d"), (0, b"d/B\nd/a.z\nd/c/z\n\nd/a\nd/b\n", b""))

    def test_only_regular_files_with_content_count(self) -> None:
        write("d/empty1", b"")
        write("d/empty2", b"")
        write("outside/a")
        os.mkfifo("d/fifo")
        for number, target in enumerate(["a", "../outside", ".", "nowhere"]):
            os.symlink(target, f"d/link{number}")
        self.assertEqual(dupes("d"), (0, b"d/a\nd/b\n", b""))

    def test_a_file_is_never_its_own_duplicate(self) -> None:
        write("d/sub/lone", b"lone")
        os.link("d/sub/lone", "d/hard")
        os.link("d/b", "d/c")
        self.assertEqual(dupes("d", "d/", "d/sub", "d/a", "d"), (0, b"d/a\nd/b\n", b""))
        self.assertEqual(dupes("d", "./d"), (0, b"./d/a\n./d/b\n", b""))
        self.assertEqual(dupes("d/sub", "d/hard"), (0, b"", b""))

    def test_kinds_of_argument(self) -> None:
        os.symlink("d", "link")
        os.mkfifo("fifo")
        write("-x/a")
        self.assertEqual(dupes("link/"), (0, b"link/a\nlink/b\n", b""))
        self.assertEqual(dupes("d/a", "--", "-x"), (0, b"-x/a\nd/a\n", b""))
        status, out, err = dupes("link", "fifo", "missing", "", "d")
        self.assertEqual((status, out), (1, b"d/a\nd/b\n"))
        self.assertRegex(err, rb"\Adupes: link: Not a .*\ndupes: fifo: Not a .*\n"
                              rb"dupes: missing: No such .*\ndupes: : No such .*\n\Z")

    def test_options(self) -> None:
        status, usage, err = dupes("--help")
        self.assertEqual((status, usage[:12], err), (0, b"usage: dupes", b""))
        self.assertEqual(dupes(), (2, b"", usage))
        self.assertEqual(dupes("-\033", "d"),
                         (2, b"", b"dupes: unknown option $'-\\033'; try --help\n"))
        status, out, err = dupes("--stats", "d")
        self.assertEqual((status, out), (0, b"d/a\nd/b\n"))
        self.assertRegex(err, rb"\Aworkers \d+, actors 5, messages [1-9].*, task steals 0\n\Z")

    def test_any_name_can_be_read_back(self) -> None:
        names = sorted([b"new\nline", b"\033[2J'\\", b"\xff\xfe", b"$'a'", b"a\tb \\n", b"%s"])
        for name in names:
            write(name, b"other")
        self.assertEqual(dupes("-0", *names), (0, b"".join(name + b"\0" for name in names), b""))
        lines = dupes(*names)[1].split(b"\n")[:-1]
        self.assertEqual(lines[2:4] + lines[5:], [b"%s", b"a\tb \\n", b"\xff\xfe"])
        for index in 0, 1, 4:
            self.assertRegex(lines[index], rb"\A\$'[ -~]*'\Z")
            shell = subprocess.check_output([b"bash", b"-c", b"printf %s " + lines[index]])
            self.assertEqual(shell, names[index])

    def test_a_terminal_gets_progress_and_only_printable_names(self) -> None:
        for name in b"\033[2J", "\x9b".encode(), "é".encode(), b"\xff":
            write(b"d/" + name)
        lines = ["$'d/\\033[2J'", "d/a", "d/b", "$'d/\\302\\233'", "d/é", "$'d/\\377'", ""]
        progress = rb"\A(\r6 files, \d comparisons)+\r\033\[K"
        self.assertRegex(on_terminal("d"), progress + re.escape("\n".join(lines).encode()) + rb"\Z")
        self.assertRegex(on_terminal("-0", "d"),
                         progress + re.escape("\0".join(lines).encode()) + rb"\Z")

    def test_what_cannot_be_read_is_named(self) -> None:
        write("d/shut/a")
        write("d/secret")
        write("d/\033", b"of unique size")
        for path in "d/shut", "d/secret", "d/\033":
            os.chmod(path, 0)
        status, out, err = dupes("d", prepare=obey_permissions)
        self.assertEqual((status, out), (1, b"d/a\nd/b\n"))
        self.assertEqual(sorted(err.splitlines()), [b"dupes: %s: Permission denied" % path for path
                                                    in (b"$'d/\\033'", b"d/secret", b"d/shut")])

    def test_paths_past_the_limit_are_named(self) -> None:
        deep = "d" + "/x" * 300 + ("/" + "y" * 200) * 17
        write(deep + "/a")
        folder = os.open(deep, os.O_RDONLY)
        os.mkdir("z" * 200, dir_fd=folder)
        for number in range(20):  # so that the pivot is likely to be one of them
            with open(os.open(f"{number:200}", os.O_CREAT | os.O_WRONLY, dir_fd=folder), "w") as f:
                f.write("same")
        os.close(folder)
        status, out, err = dupes("d", prepare=few_descriptors)
        self.assertEqual((status, out), (1, f"d/a\nd/b\n{deep}/a\n".encode()))
        self.assertEqual(len(set(err.splitlines())), 21)
        self.assertEqual(err.count(b": File name too long\n"), 21)

    def test_files_that_change_after_the_walk_are_named(self) -> None:
        names = ["cut", "fifo", "gone", "grown", "link", "replaced", "rewritten"]
        for name in names:
            write(name)
        # The files are seen before the complaint begins, which then stalls the only worker on a
        # small pipe, so that nothing is compared until we read on.
        reader, writer = os.pipe()
        too_long = "x" * (fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096) + 100)
        with subprocess.Popen([DUPES, *names, too_long, "d"], stdout=subprocess.PIPE, stderr=writer,
                              env={**os.environ, "NOH_WORKERS": "1"}) as child:
            os.close(writer)
            os.read(reader, 1)
            write("cut", b"sa")
            write("grown", b"same and more")
            seen = os.stat("rewritten").st_ctime_ns
            while os.stat("rewritten").st_ctime_ns == seen:  # the file system's clock is coarse
                write("rewritten", b"sane")
            write("new")
            os.rename("new", "replaced")
            for name in "fifo", "gone", "link":
                os.remove(name)
            os.mkfifo("fifo")
            os.symlink("d/a", "link")
            with open(reader, "rb") as pipe:
                complaints = pipe.read().decode().splitlines()[1:]
            self.assertEqual((child.communicate()[0], child.wait()), (b"d/a\nd/b\n", 1))
        self.assertEqual(sorted(line.split(": ")[1] for line in complaints), names)

    def test_write_errors(self) -> None:
        with open("/dev/full", "wb") as full:
            for argument in "d", "--help":
                status, _, err = dupes(argument, out=full.fileno())
                self.assertEqual((status, err),
                                 (1, b"dupes: standard output: No space left on device\n"))
        reader, writer = os.pipe()
        os.close(reader)
        status, _, err = dupes("d", out=writer)
        os.close(writer)
        self.assertEqual((status, err), (1, b""))

    def test_many_files_of_one_size(self) -> None:
        """Each has its one mark in another place, so a fixed pivot would shed one file a round."""
        count = 5000 if FULL else 400
        for number in range(count):
            content = (bytes(number * 8) + b"x").ljust(count * 8, b"\0")
            write(f"d/{number % 50}/{number:05}", content)
        write("d/copy", b"x".ljust(count * 8, b"\0"))
        status, out, err = dupes("--stats", "d", prepare=few_descriptors)
        self.assertEqual((status, out), (0, b"d/0/00000\nd/copy\n\nd/a\nd/b\n"))
        self.assertLess(int(re.findall(rb"messages (\d+)", err)[0]), 60 * count)

    def test_random_trees(self) -> None:
        for number in range(200 if FULL else 4):
            root = b"tree%d" % number
            grow_tree(random.Random(SEED + number), root)
            self.assertEqual(dupes(root), (0, model(root), b""), root)


if __name__ == "__main__":
    print(f"NOH_TEST_SEED={SEED}", flush=True)
    unittest.main()
