#!/usr/bin/env python3
"""Traces and dumps as other programs read them, and `noh trace`."""

import json
import os
import resource
import signal
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

NOH, BANK, SUBJECT = (os.environ[name] for name in ["NOH", "BANK", "SUBJECT"])
SENDS = ["tell", "ask", "call", "answer"]
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = b'"\\</text>&\n\x1b\xc2\x9b\xff\xc3\xa9'
AWKWARD_AS_READ = '"\\</text>&\n\x1b\x9b\ufffd\xe9'

Event = dict[str, Any]


def run(*command: str | bytes, **settings: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True,
                          errors="replace", timeout=60)


def slices(path: str = "t.json") -> list[Event]:
    return [event for event in json.loads(Path(path).read_bytes())["traceEvents"]
            if event["ph"] == "X"]


def nanoseconds(event: Event) -> tuple[int, int]:
    return round(event["ts"] * 1000), round(event["ts"] * 1000) + round(event["dur"] * 1000)


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def trace(self, mode: str, count: int = 5, status: int = 0, **settings: str) -> list[Event]:
        done = run(SUBJECT, mode, AWKWARD, str(count), NOH_TRACE="t.json", **settings)
        self.assertEqual(done.returncode, status, done.stderr)
        return slices()


class Traces(InFolder):
    def assert_nested(self, events: list[Event]) -> None:
        open_until: dict[int, list[int]] = {}
        for event in events:
            start, end = nanoseconds(event)
            stack = open_until[event["tid"]] = [
                until for until in open_until.get(event["tid"], []) if until > start]
            self.assertLessEqual(end, min(stack, default=end), event)
            stack.append(end)

    def assert_arrows(self, events: list[Event]) -> None:
        numbered = {event["args"]["event"]: event for event in events}
        expected = []
        for event in events:
            if "send" in event["args"]:
                send = numbered[event["args"]["send"]]
                self.assertEqual((send["args"]["to"], send["args"]["behaviour"]),
                                 (event["args"]["actor"], event["args"]["behaviour"]))
                self.assertLessEqual(send["ts"], event["ts"])
                expected += [(phase, send["args"]["event"], end["tid"], end["ts"])
                             for phase, end in [("s", send), ("f", event)]]
        arrows = [(event["ph"], event["id"], event["tid"], event["ts"])
                  for event in json.loads(Path("t.json").read_bytes())["traceEvents"]
                  if event["ph"] in "sf"]
        self.assertEqual(sorted(arrows), sorted(expected))

    def test_every_message_is_there_with_its_arrow(self) -> None:
        for setting in [{"NOH_WORKERS": count} for count in "128"] + [{"NOH_SEED": "1"}]:
            with self.subTest(setting):
                events = self.trace("work", 200, 0, **setting)
                counts = Counter((event["cat"], event["name"]) for event in events)
                for key in [("behaviour", "Echo.echo"), ("resume", "Caller.call"),
                            ("ask", "ask echo"), ("answer", "answer echo")]:
                    self.assertEqual(counts[key], 400, key)
                for key in [("loop", "Echo.churn loop"), ("collection", "Echo collection"),
                            ("finalizer", "Echo finalizer")]:
                    self.assertGreater(counts[key], 0, key)
                self.assertEqual(sum("send" in event["args"] for event in events),
                                 sum(event["cat"] in SENDS for event in events))
                self.assertIn(f'Echo #1 "{AWKWARD_AS_READ}"',
                              [event["args"].get("actor") for event in events])
                self.assert_nested(events)
                self.assert_arrows(events)

    def test_the_buffer_keeps_the_newest(self) -> None:
        events = self.trace("exit", 2000, 3, NOH_WORKERS="2", NOH_TRACE_EVENTS="300")
        self.assertLessEqual(len(events), 300)
        self.assertEqual(events[-1]["name"], "Echo.leave")
        self.assertGreater(json.loads(Path("t.json").read_bytes())["otherData"]["lost"], 15000)
        self.assert_arrows(events)

    def test_an_abort_and_a_failure_are_marked(self) -> None:
        self.assertTrue(self.trace("abort", 1, -signal.SIGABRT)[-1]["args"]["unfinished"])
        self.assertIn("Still running at the end: Echo.leave", run(NOH, "trace", "t.json").stdout)
        failed = [event["name"] for event in self.trace("fail", 1, 1) if "failed" in event["args"]]
        self.assertEqual(failed, ["Echo.fail"])

    def test_each_runtime_can_have_a_file(self) -> None:
        self.assertEqual(run(SUBJECT, "twice", "first", "1", NOH_TRACE="t%r.json").returncode, 0)
        for path, name in [("t1.json", "first"), ("t2.json", "second")]:
            self.assertIn(f'Echo #1 "{name}"', [event["args"].get("to") for event in slices(path)])

    def test_a_file_that_cannot_be_written_is_refused_at_the_start(self) -> None:
        done = run(SUBJECT, "work", "", "1", NOH_TRACE="missing/t.json")
        self.assertEqual(done.returncode, 1)
        self.assertIn('NOH_TRACE is "missing/t.json", which cannot be written', done.stderr)

    def test_a_seed_gives_one_trace(self) -> None:
        files = []
        for seed in "112":
            self.trace("work", 20, 0, NOH_SEED=seed)
            files.append(Path("t.json").read_bytes())
        self.assertEqual(files[0], files[1])
        self.assertNotEqual(files[0], files[2])

    def test_tracing_does_not_change_a_simulated_run(self) -> None:
        def outputs(**settings: str) -> list[str]:
            return [run(BANK, NOH_SEED=str(seed), **settings).stdout for seed in range(1, 41)]

        plain = outputs()
        self.assertEqual(len(set(plain)), 2)
        self.assertEqual(outputs(NOH_TRACE="t.json", NOH_TRACE_EVENTS="1000"), plain)


class TraceCommand(InFolder):
    def test_the_summary_adds_up(self) -> None:
        def span(number: int, start: int, length: int, category: str = "behaviour") -> Event:
            return {"ph": "X", "cat": category, "name": "A.b\x1b", "ts": start, "dur": length,
                    "args": {"send": number}}

        sends = [{"ph": "X", "cat": "tell", "ts": 0, "args": {"event": n}} for n in (1, 2, 3)]
        spans = [span(1, 10, 5), span(2, 30, 2000), span(3, 4000, 1), span(0, 5000, 994, "resume")]
        Path("t.json").write_text(
            json.dumps({"otherData": {"format": "noh"}, "traceEvents": sends + spans}))
        lines = run(NOH, "trace", "t.json").stdout.splitlines()
        self.assertEqual(lines[0], "3 messages in 5.99 ms")
        self.assertEqual(lines[-1].split(), "3 3.00 ms 2.00 ms 30.0 us 4.00 ms A.b\\x1b".split())

    def test_the_diagram_has_the_last_messages_and_keeps_names_as_text(self) -> None:
        self.trace("abort", 50, -signal.SIGABRT)
        self.assertEqual(run(NOH, "trace", "--svg", "t.svg", "--last=7", "t.json").returncode, 0)
        picture = ElementTree.parse("t.svg")
        arrows = [path for path in picture.iter(f"{SVG}path") if "arrow" in path.get("class", "")]
        self.assertEqual(len(arrows), 7)
        self.assertIn('Echo #1 ""\\</text>&\ufffd\ufffd\ufffd\ufffd\xe9"',
                      [title.text for title in picture.iter(f"{SVG}title")])
        self.assertLessEqual({"leave", "still running"},
                             {text.text for text in picture.iter(f"{SVG}text")})

    def test_a_step_may_name_another_actor_than_its_send(self) -> None:
        events = [{"ph": "X", "cat": "tell", "args": {"event": 1, "from": "A", "to": "B"}},
                  {"ph": "X", "cat": "behaviour",
                   "args": {"send": 1, "actor": "C", "failed": True}}]
        Path("t.json").write_text(
            json.dumps({"otherData": {"format": "noh"}, "traceEvents": events}))
        self.assertEqual(run(NOH, "trace", "--svg", "t.svg", "--last=1", "t.json").returncode, 0)
        self.assertEqual([title.text for title in ElementTree.parse("t.svg").iter(f"{SVG}title")],
                         ["A", "B", "C"])

    def test_bad_input_is_refused(self) -> None:
        self.trace("work")
        for name, text in [("empty", ""), ("cut", '{"a":['), ("other", '{"traceEvents":[]}')]:
            Path(name).write_text(text)
        for words, complaint in [
            ("missing", "cannot read missing"), (".", "Is a directory"),
            ("empty", "empty is empty"), ("cut", "cut is not JSON"), ("other", "not a trace"),
            ("", "needs a file"), ("t.json --svg", "needs a value"),
            ("t.json --svg ./t.json", "would overwrite"),
            ("t.json --svg /dev/full", "cannot write"),
            ("t.json --svg t.svg --last 0", "from 1 to 2000"),
        ]:
            with self.subTest(words):
                done = run(NOH, "trace", *words.split())
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)


class Dumps(InFolder):
    def assert_dump(self, text: str) -> None:
        echo, *others = json.loads(text)["actors"]
        self.assertEqual((echo["number"], echo["type"], echo["name"], echo["state"]),
                         (1, "Echo", AWKWARD_AS_READ, "idle"))
        self.assertGreater(echo["heap"], 0)
        timer, = echo["timers"]
        self.assertEqual((timer["behaviour"], timer["every_ns"], timer["background"]),
                         ("tick", 3600 * 10**9, True))
        holder, = (actor for actor in others if actor["state"] == "waiting")
        self.assertEqual((holder["backlog"], holder["owner"]), (1, None))
        parked, = holder["parked"]
        self.assertEqual((parked["behaviour"], parked["holding"], parked["callee"]),
                         ("hold", True, 1))
        self.assertIn("HOLDING", Path(parked["file"]).read_text().splitlines()[parked["line"] - 1])
        self.assertEqual([actor["type"] for actor in others if actor["owner"] == holder["number"]],
                         ["Echo"])

    def test_a_call_gives_json_in_real_and_simulated_runs(self) -> None:
        for setting in [{"NOH_WORKERS": "2"}, {"NOH_SEED": "1"}]:
            self.assert_dump(run(SUBJECT, "dump", AWKWARD, "1", **setting).stdout)

    def test_sites_lead_to_their_lines(self) -> None:
        echo = json.loads(run(SUBJECT, "dump", "", "1", NOH_SPAWN_SITES="1").stdout)["actors"][0]
        source = Path(__file__).with_name("subject.c").read_text().splitlines()
        for sites, words in [(echo["spawned_at"], ".name = name"),
                             ([echo["timers"][0]["started_at"]], "noh_timer_start")]:
            self.assertEqual({site.rpartition("+")[0] for site in sites}, {SUBJECT})
            places = run("addr2line", "-i", "-e", SUBJECT,
                         *(site.rpartition("+")[2] for site in sites)).stdout.split()
            lines = [int(place.split(":")[1]) for place in places
                     if "subject.c:" in place and not place.endswith("?")]
            if lines:  # a build without -g has none
                self.assertIn(words, "".join(source[line - 1] for line in lines))

    def test_a_signal_writes_json_to_a_file(self) -> None:
        settings = {**os.environ, "NOH_DUMP_SIGNAL": "USR1", "NOH_DUMP_FILE": "d.json"}
        command: list[str | bytes] = [SUBJECT, "dump", AWKWARD, "1"]
        with subprocess.Popen(command, env=settings, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
            assert program.stdout and program.stderr
            program.stdout.readline()
            program.send_signal(signal.SIGUSR1)
            self.assertEqual(program.stderr.readline(), "noh: dump: written to d.json\n")
            program.communicate("\n")
        self.assertEqual(program.returncode, 0)
        self.assert_dump(Path("d.json").read_text(encoding="utf-8"))
        self.assertIn('NOH_DUMP_SIGNAL is "KILL", but must be',
                      run(SUBJECT, "work", "", "1", NOH_DUMP_SIGNAL="KILL").stderr)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
