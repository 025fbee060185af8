"""Starts servers on free ports of 127.0.0.1, for the benchmarks, the tests and `make cluster`."""

from __future__ import annotations

import ctypes
import os
import re
import resource
import select
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

HOST = "127.0.0.1"
PATIENCE = 60  # seconds


class DidNotStart(Exception):
    pass


class Server:
    """A process that has printed a line matching `ready`. Leaving its `with` kills it."""

    def __init__(self, *command: object, ready: bytes = rb"listening on .*:(\d+)$") -> None:
        self.errors = tempfile.TemporaryFile()
        self.process = subprocess.Popen(list(map(str, command)), bufsize=0, stdout=subprocess.PIPE,
                                        stdin=subprocess.DEVNULL, stderr=self.errors)
        assert self.process.stdout
        self.output = self.process.stdout
        said = b""
        while line := self.read_line():
            said += line
            if found := re.search(ready, line):
                self.port = int(found[1]) if found.groups() else 0
                return
        said += self.logged()
        self.__exit__()
        raise DidNotStart(f"{command[0]}: {said.decode(errors='replace')}")

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.output.close()
        self.errors.close()

    def read_line(self) -> bytes:
        """Its next line of output, or nothing if none comes."""
        return self.output.readline() if select.select([self.output], [], [], PATIENCE)[0] else b""

    def logged(self) -> bytes:
        return os.pread(self.errors.fileno(), 1 << 20, 0)

    def connect(self) -> socket.socket:
        connection = socket.create_connection((HOST, self.port), PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection

    def stop(self, signal: int) -> tuple[int, bytes]:
        """Its exit status after the signal, and all that it wrote to standard error."""
        self.process.send_signal(signal)
        return self.process.wait(PATIENCE), self.logged()

    def proc(self, name: str) -> Path:
        return Path(f"/proc/{self.process.pid}/{name}")

    def resident_bytes(self) -> int:
        """Counted from the page tables, as `statm` can be some hundred KiB off."""
        return 1024 * int(self.proc("smaps_rollup").read_text().split("Rss:")[1].split()[0])

    def cpu_seconds(self) -> float:
        """Of all its threads, in user space and in the kernel."""
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime(clock.value)


def start_redis(*options: object, tries: int = 5) -> Server:
    """Redis cannot pick a port, and a free one may be taken before Redis has bound it."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    try:
        server = Server("redis-server", "--bind", HOST, "--port", port, "--save", "",
                        "--appendonly", "no", "--dbfilename", "unused.rdb", *options,
                        ready=rb"Ready to accept connections")
    except DidNotStart:
        if tries == 1:
            raise
        return start_redis(*options, tries=tries - 1)
    server.port = port
    return server


def start_nats() -> Server:
    """Debian puts it in sbin, which may not be on the path."""
    program = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or "nats-server"
    return Server(program, "--addr", HOST, "--port", -1, "--log", "/dev/stdout",
                  ready=rb"Listening for client connections on .*:(\d+)$")


def nats_url(server: Server) -> str:
    return f"nats://{HOST}:{server.port}"


def redis_tool(name: str, server: Server, *arguments: object, given: bytes = b"") -> bytes:
    """The output of redis-cli or redis-benchmark, which must succeed with no warning."""
    done = subprocess.run([name, "-h", HOST, "-p", str(server.port), *map(str, arguments)],
                          input=given, capture_output=True, timeout=PATIENCE)
    if done.returncode != 0 or done.stderr:
        raise RuntimeError(f"{name} exited with {done.returncode}, and said {done.stderr!r}")
    return done.stdout


def allow_many_descriptors() -> int:
    """Raises the limit, also for the servers started later, and returns it."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return most
