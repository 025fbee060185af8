"""The sizes of noh-bench's workloads, and the operations in each. peers/WORKLOADS.md has both."""

from typing import Callable, NamedTuple


class Workload(NamedTuple):
    size: int  # the default
    tenfold: int  # the size with about ten times its operations
    operations: Callable[[int], int]


def linear(size: int, each: int = 1, fixed: int = 0) -> Workload:
    return Workload(size, 10 * size, lambda n: each * n + fixed)


def fibonacci(n: int) -> int:
    return int(round(((1 + 5**0.5) / 2)**n / 5**0.5))


WORKLOADS = {
    "pingpong": linear(3_000_000, 2),
    "ring": linear(6_000_000),
    "counting": linear(10_000_000),
    "fanin": linear(100_000, 100),
    "big": linear(25_000, 240),
    "skynet": Workload(1_000_000, 10_000_000, lambda n: (10 * n - 1) // 9),
    "ask": linear(2_000_000),
    "idle": linear(1_000_000),
    "select": linear(2000, 1000),
    "trees": linear(4000, 8 * 2047, 8 * 131_071),
    "for_fine": linear(200_000),
    "for_uneven": Workload(2000, 6325, lambda n: n * n // 2000),  # in rows of 2,000
    "sum": linear(4000),
    "nested": Workload(36, 41, lambda n: fibonacci(n + 1) - 1),
    "find_first": linear(4000),
}
