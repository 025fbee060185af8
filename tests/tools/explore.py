#!/usr/bin/env python3
"""`noh explore`, on the bank and on scripts that read NOH_SEED themselves."""

import os
import pty
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

NOH, BANK = os.environ["NOH"], os.environ["BANK"]
FULL = os.environ.get("NOH_TEST_SCALE") == "full"


def run(*command: str, **settings: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True,
                          timeout=110)


def explore(options: str, script: str, *arguments: str,
            **settings: str) -> subprocess.CompletedProcess[str]:
    return run(NOH, "explore", *options.split(), "--", "sh", "-c", script, *arguments, **settings)


def command_after(title: str, output: str) -> str:
    found = re.search(rf"(?ms)^{title}:\n  (.*?)\n(?:Under gdb|To draw its last messages):", output)
    assert found, output
    return found[1]


class Explore(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        os.mkfifo("fifo")

    def test_the_overdraft_is_found_and_repeats(self) -> None:
        done = run(NOH, "explore", "--seeds", "100", "--", BANK)
        self.assertEqual(done.returncode, 1)
        self.assertIn("the balance is -20", done.stdout)
        repeat = command_after("To repeat it", done.stdout)
        runs = run("sh", "-c", f"for _ in $(seq 100); do {repeat}; echo $?; done")
        self.assertEqual(runs.stdout, "2 of 2 withdrawals paid, and the balance is -20\n1\n" * 100)

    def test_the_mended_bank_passes(self) -> None:
        seeds = 10000 if FULL else 100 if os.environ.get("SANITIZERS") else 1000
        done = run(NOH, "explore", f"--seeds={seeds}", "--", BANK, "--fixed")
        self.assertEqual((done.returncode, done.stdout, done.stderr),
                         (0, f"All {seeds} seeds pass.\n", ""))

    def test_each_seed_runs_once(self) -> None:
        done = explore("--seeds 50 --jobs 8", 'echo "$NOH_SEED$NOH_TRACE" >>seeds', NOH_TRACE="t")
        self.assertEqual(done.returncode, 0)
        self.assertEqual(sorted(map(int, Path("seeds").read_text().split())), [*range(1, 51)])

    def test_the_lowest_failure_is_shown_though_it_comes_last(self) -> None:
        done = explore("--jobs 4 --timeout 100", """case $NOH_SEED in
            2) cat fifo; sleep 0.1; echo second >&2; kill -ABRT $$;;
            3) echo third >fifo; exit 1;;
            4) sleep 100;;
        esac""")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"^Seed 2 fails: signal 6 .* output:\n\nthird\nsecond\n\nTo")

    def test_a_run_that_hangs_is_ended_with_its_children(self) -> None:
        reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        done = explore("--seeds 1 --timeout 1", "sleep 100 >fifo & wait")
        self.assertIn("Seed 1 fails: it did not end within 1 s, with no output.", done.stdout)
        os.set_blocking(reader, True)
        self.assertEqual(os.read(reader, 1), b"")

    def test_an_interrupt_ends_the_runs(self) -> None:
        with subprocess.Popen([NOH, "explore", "--jobs", "1", "--timeout", "1000", "--", "sh", "-c",
                               "exec sleep 1000 >fifo"]) as tool, open("fifo") as reader:
            tool.terminate()
            self.assertEqual(reader.read(), "")
        self.assertEqual(tool.returncode, -signal.SIGTERM)

    def test_the_commands_give_the_same_words_to_the_program(self) -> None:
        words = ["it's", "", "a b", "$(echo no)", "*", "~", "x\ny", "é=1"]
        script = 'printf "<%s>" "$NOH_SEED" "$NOH_FAULTS" "$@"; test "$NOH_SEED" != 3'
        done = explore("", script, "sh", *words, NOH_FAULTS="crashes, resets")
        expected = "".join(f"<{word}>" for word in ["3", "crashes, resets", *words])
        self.assertIn(f"\n{expected}\n", done.stdout)
        repeat = command_after("To repeat it", done.stdout)
        self.assertEqual(run("sh", "-c", repeat).stdout, expected)
        self.assertEqual(command_after("Under gdb", done.stdout),
                         repeat.replace(" sh -c", " gdb -ex run --args sh -c"))

    def test_only_the_end_of_a_long_output_is_kept(self) -> None:
        done = explore("--seeds 1", "yes | head -c 2097152; echo end; exit 1")
        self.assertIn("[the first 1048580 bytes are left out]\ny\n", done.stdout)
        self.assertIn("y\nend\n\nTo repeat", done.stdout)

    def test_each_warning_is_given_once(self) -> None:
        words = "this simulated run cannot be replayed: "
        done = explore("--seeds 9", f'echo "noh: {words}$((NOH_SEED % 2))" >&2')
        self.assertEqual(done.returncode, 0)
        self.assertEqual(sorted(done.stderr.splitlines()),
                         [f"noh: warning: {words}{kind}" for kind in "01"])

    def test_a_terminal_gets_a_bar(self) -> None:
        reader, writer = pty.openpty()
        subprocess.run([NOH, "explore", "--seeds", "3", "true"], stdout=subprocess.DEVNULL,
                       stderr=writer, check=True)
        self.assertRegex(os.read(reader, 4096), rb"^\r\[[# ]{30}\] \d of 3 seeds")
        os.close(reader)
        os.close(writer)

    def test_mistakes_are_refused(self) -> None:
        for words, complaint in [
            ("", "needs a program"), ("--seeds", "needs a value"), ("--seeds -1 true", "from 1"),
            ("--jobs 1001 true", "to 1000"), ("--fast true", "no option --fast"),
            ("-- ./missing", "cannot run ./missing: No such file"),
        ]:
            with self.subTest(words):
                done = run(NOH, "explore", *words.split())
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)


if __name__ == "__main__":
    unittest.main()
