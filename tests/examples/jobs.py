#!/usr/bin/env python3
"""Runs the example `jobs`, which the variable JOBS names, on small task files."""

import os
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

JOBS = os.path.abspath(os.environ["JOBS"])
PATIENCE = 30

DIAMOND = """# The first task needs later ones.
task all
  needs left right
task left
  needs root
  run cat made; printf unended >&2
  timeout 1.5m
task right
  needs root
  run cat
task root
  run echo seed > made
"""
DIAMOND_OUTPUT = """== root passed
== left passed
seed
unended
== right passed
== all passed
== summary: 4 passed, 0 failed, 0 stopped, 0 skipped
"""


class Jobs(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, text: str, at_once: int = 1) -> "subprocess.Popen[str]":
        (self.folder / "tasks").write_bytes(text.encode())
        return subprocess.Popen([JOBS, "-j", str(at_once), "tasks"], cwd=self.folder, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, jobs: "subprocess.Popen[str]") -> tuple[int, str, str]:
        self.addCleanup(jobs.kill)
        output, errors = jobs.communicate(timeout=PATIENCE)
        return jobs.returncode, output, errors

    def open_fifo(self) -> int:
        """Its end shows that every process which had it open for writing has gone."""
        os.mkfifo(self.folder / "fifo")
        fifo = os.open(self.folder / "fifo", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, fifo)
        return fifo

    def expect_read(self, fifo: int, expected: bytes) -> None:
        self.assertTrue(select.select([fifo], [], [], PATIENCE)[0])
        self.assertEqual(os.read(fifo, 100), expected)

    def test_order_in_clean_and_untidy_files(self) -> None:
        untidy = "\ufeff" + DIAMOND.replace(" ", "\t").replace("\n", " \t\r\n").rstrip()
        for text in DIAMOND, untidy:
            self.assertEqual(self.finish(self.start(text)), (0, DIAMOND_OUTPUT, ""))

    def test_tasks_overlap_and_their_output_does_not(self) -> None:
        os.mkfifo(self.folder / "meet")
        text = ("task a\nrun echo a; echo > meet; seq 30000\n"
                "task b\nrun echo b; read _ < meet; seq 30000\n")
        status, output, _ = self.finish(self.start(text, 2))
        numbers = "".join(f"{n}\n" for n in range(1, 30001))
        self.assertEqual(status, 0)
        for name in "ab":
            self.assertTrue(f"== {name} passed\n{name}\n{numbers}== " in output)

    def test_at_most_n_at_once(self) -> None:
        text = "".join(f"task t{n}\nrun echo + >>log; sleep 0.02; echo - >>log\n" for n in range(6))
        self.assertEqual(self.finish(self.start(text, 2))[0], 0)
        marks = (self.folder / "log").read_text().split()
        self.assertEqual(len(marks), 12)
        self.assertLessEqual(max(2 * marks[:n].count("+") - n for n in range(12)), 2)

    def test_failures_retries_and_skips(self) -> None:
        text = ("task flaky\nrun test -e tried || { : > tried; exit 3; }\nretries 5\n"
                "task slow\nrun exec sleep 100\ntimeout 20ms\nretries 1\n"
                "task shot\nrun kill -9 $$\n"
                "task child\nneeds flaky slow\ntask grandchild\nneeds child\n")
        self.assertEqual(self.finish(self.start(text)), (1, """\
== flaky failed on attempt 1 of 6: exit status 3
== slow failed on attempt 1 of 2: timed out after 0.02 s
== shot failed: killed by signal 9
== flaky passed on attempt 2 of 6
== slow failed on attempt 2 of 2: timed out after 0.02 s
== summary: 1 passed, 2 failed, 0 stopped, 2 skipped
slow failed on attempt 2 of 2: timed out after 0.02 s
shot failed: killed by signal 9
child skipped: it needs slow
grandchild skipped: it needs child
""", ""))

    def test_signals_stop_grandchildren(self) -> None:
        cases = (signal.SIGINT, "echo tidied; exit", "tidied\n"), (signal.SIGTERM, "", "")
        for number, trap, said in cases:
            fifo = self.open_fifo()
            jobs = self.start(f"task a\nrun (trap '{trap}' TERM; exec 3> fifo 2> /dev/null;"
                              " sh -c 'echo >&3; exec sleep 100'; :) & wait\ntask b\nrun echo no")
            self.expect_read(fifo, b"\n")
            jobs.send_signal(number)
            self.assertEqual(self.finish(jobs), (128 + number, (
                f"== a stopped\n{said}== summary: 0 passed, 0 failed, 1 stopped, 1 skipped\n"
                "a stopped\nb skipped\n"), ""))
            self.expect_read(fifo, b"")
            os.unlink(self.folder / "fifo")

    def test_output_past_the_limit(self) -> None:
        text = f"task a\nrun head -c {(16 << 20) + 7} /dev/zero"
        status, output, _ = self.finish(self.start(text))
        self.assertEqual((status, output.count("\0")), (0, 16 << 20))
        self.assertIn("[7 more bytes, past the limit of 16 MiB]", output[-200:])

    def test_a_runner_that_fails_is_a_failed_task(self) -> None:
        result = subprocess.run([JOBS, "/dev/stdin"], input="task a\nrun true", text=True,
                                env={**os.environ, "PATH": str(self.folder)},
                                capture_output=True, timeout=PATIENCE)
        self.assertEqual((result.returncode, result.stderr), (1, ""))
        self.assertIn("== a failed: start sh: ", result.stdout)

    def test_bad_input(self) -> None:
        cases = {
            "": ["1: there are no tasks"],
            "task a\0": ["1: found a zero byte"],
            "task\xa0a": ["1: found a no-break space"],
            "task x\nneeds a\ntask a\nneeds b\ntask b\nneeds a":
                ["3: a cycle: a (line 3) needs b (line 5) needs a"],
            "run x\ntask a\nrun : > ran\nrun y\ntask a\ntimeout 1,5\nretries 101\nwants a\nrun\n"
            "task b c\nneeds d": [
                "1: expected 'task NAME'", "4: this task already has 'run', on line 3",
                "5: task 'a' is already defined on line 2", "6: '1,5' is no time",
                "7: '101' is no whole number from 0 to 100", "8: 'wants' is not one of",
                "9: 'run' has nothing after it", "10: 'b c' is no name",
                "11: no task is named 'd'"],
        }
        for text, mistakes in cases.items():
            status, output, errors = self.finish(self.start(text))
            self.assertEqual((status, output, errors.count("\n")), (2, "", len(mistakes)), errors)
            for mistake in mistakes:
                self.assertIn(f"tasks:{mistake}", errors)
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
