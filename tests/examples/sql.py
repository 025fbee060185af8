#!/usr/bin/env python3
"""Runs the program $SQL, and compares what it does with Python's own use of SQLite."""

import os
import random
import signal
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

PROGRAM = os.environ["SQL"]
SEED = int(os.environ.get("NOH_TEST_SEED") or random.getrandbits(32))
FULL = os.environ.get("NOH_TEST_SCALE") == "full"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n)"
LONGEST_LINE = 1 << 20


def random_statement(generator: random.Random) -> str:
    key = generator.randrange(30)
    text = "".join(generator.choices(["a", "é", "''", ";", "--", "%s", " "], k=key))
    return generator.choice([
        f"insert into t values ({key}, '{text}')", f"replace into t values ({key}, null)",
        f"update t set v = v || '{text}' where k < {key}", f"delete from t where k = {key}",
        f"select * from t where k > {key}", "select count(v) from t", "selec 1",
        "begin", "commit", "rollback"])


class Sql(unittest.TestCase):
    def setUp(self) -> None:
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory()), "test.db")

    def run_sql(self, text: str) -> tuple[int, str, str]:
        done = subprocess.run([PROGRAM, self.file], input=text, encoding="utf-8",
                              capture_output=True, timeout=100)
        return done.returncode, done.stdout, done.stderr

    def start(self, text: str) -> "subprocess.Popen[str]":
        process = self.enterContext(subprocess.Popen(
            [PROGRAM, self.file], text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE))
        self.addCleanup(process.kill)
        assert process.stdin
        print(text, file=process.stdin, flush=True)
        return process

    def stored(self) -> list[object]:
        with closing(sqlite3.connect(self.file)) as connection:
            return connection.execute("select * from t").fetchall()

    def test_a_random_script_does_what_it_does_in_python(self) -> None:
        generator = random.Random(SEED)
        lines = [["pragma synchronous = off", "create table t (k integer primary key, v)"]]
        lines += [[random_statement(generator) for _ in range(generator.randrange(4))]
                  for _ in range(100_000 if FULL else 500)]
        model = self.enterContext(closing(sqlite3.connect(":memory:", isolation_level=None)))
        rows, errors = [], []
        for number, statements in enumerate(lines, 1):
            try:
                for statement in statements:
                    rows += ["|".join("" if cell is None else str(cell) for cell in row) + "\n"
                             for row in model.execute(statement)]
            except sqlite3.Error as error:
                errors.append(f"sql: line {number}: {error}\n")
        model.rollback()
        self.assertEqual(self.run_sql("\n".join("; ".join(line) for line in lines)),
                         (1, "".join(rows), "".join(errors)))
        self.assertEqual(self.stored(), model.execute("select * from t").fetchall())

    def test_a_long_result_comes_whole(self) -> None:
        self.assertEqual(self.run_sql(f"{ENDLESS} select i from n limit 50000; -- done\n"),
                         (0, "".join(f"{i}\n" for i in range(1, 50001)), ""))
        self.assertEqual(self.run_sql(""), (0, "", ""))

    def test_timers_and_signals_work_while_a_statement_blocks(self) -> None:
        process = self.start("create table t (k); insert into t values (1)\n"
                             f"begin; insert into t values (2); {ENDLESS} select count(*) from n\n"
                             "commit")
        assert process.stderr
        for line in process.stderr:  # a slow disk may hold up the first line too
            if line == "sql: line 2 is still running\n":
                break
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.stderr.read(), "sql: line 2: interrupted\n")
        self.assertEqual(process.wait(), 1)
        self.assertEqual(os.listdir(self.file.parent), [self.file.name])  # no journal is left
        self.assertEqual(self.stored(), [(1,)])

    def test_it_answers_before_the_input_ends(self) -> None:
        process = self.start("select 6 * 7")
        assert process.stdout
        self.assertEqual(process.stdout.readline(), "42\n")
        self.assertEqual(process.communicate("select 'end'"), ("end\n", ""))
        self.assertEqual(process.returncode, 0)

    def test_bad_lines_are_named(self) -> None:
        self.assertEqual(self.run_sql("select 1\0\nselect 2"),
                         (1, "2\n", "sql: line 1: it holds a null byte\n"))
        longest = "select 3".ljust(LONGEST_LINE)
        self.assertEqual(self.run_sql(f"{longest}\n{longest} \nselect 4\n"),
                         (1, "3\n", "sql: line 2: it is longer than 1 MiB\n"))

    def test_a_bad_file_is_named_and_left_alone(self) -> None:
        self.file.write_text("plain text\n" * 100)
        self.assertEqual(self.run_sql("create table t (k)"),
                         (1, "", f"sql: {self.file}: file is not a database\n"))
        self.assertEqual(self.file.read_text(), "plain text\n" * 100)
        self.file = self.file / "below"
        self.assertEqual(self.run_sql(""),
                         (1, "", f"sql: {self.file}: unable to open database file\n"))

    def test_a_full_output_ends_an_endless_result(self) -> None:
        with open("/dev/full", "w") as full:
            done = subprocess.run([PROGRAM, self.file], input=f"{ENDLESS} select i from n",
                                  text=True, stdout=full, stderr=subprocess.PIPE, timeout=100)
        self.assertEqual((done.returncode, done.stderr),
                         (1, "sql: standard output: No space left on device\n"))


if __name__ == "__main__":
    print(f"NOH_TEST_SEED={SEED}", flush=True)
    unittest.main()
