#!/usr/bin/env python3
"""Runs the example `cluster` as three processes and a NATS server, and kills one half way."""

import argparse
import re
import signal
import sys
from contextlib import ExitStack

from launch import PATIENCE, Server, nats_url, start_nats

# Published values of the prime-counting function.
PRIMES_BELOW = {10**7: 664579, 10**8: 5761455, 10**9: 50847534}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of build/bin/cluster")
    parser.add_argument("--limit", type=int, choices=PRIMES_BELOW, default=10**9)
    args = parser.parse_args()
    sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that they are stopped then too

    with ExitStack() as stack:
        url = nats_url(stack.enter_context(start_nats()))
        print(f"nats-server listens at {url}")
        victim, _, boss = members = [
            stack.enter_context(Server(args.program, url, *more, ready=rb"has joined"))
            for more in ([], [], [args.limit])]
        print("the pool is the processes", ", ".join(str(one.process.pid) for one in members))
        said = ""
        while line := boss.read_line().decode():
            said += line
            print(line, end="")
            if line == "half way\n":
                victim.process.kill()
                print(f"killed process {victim.process.pid}")
        status = boss.process.wait(PATIENCE)
        sys.stderr.buffer.write(boss.logged())

    found = re.search(r"(?m)^(\d+) primes below", said)
    right = status == 0 and found is not None and int(found[1]) == PRIMES_BELOW[args.limit]
    print("that is right" if right else f"wrong: there are {PRIMES_BELOW[args.limit]}",
          "and all are stopped", sep=", ")
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
