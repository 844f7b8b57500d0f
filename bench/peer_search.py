"""What the races of searches against Kernel Tuner share: its turns at the device, and the verdict."""

import fcntl
import math
import random
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from harness import Result, spell

NEAR = 1.02
WORTH_TIMING_AGAIN = 1.06

Searches = list[list[Result]]


class OutOfTime(BaseException):
    """Ends a search from inside Kernel Tuner."""


@contextmanager
def peer_in_turns(folder: Path, seconds: float, names: Iterable[str], seed: int) -> Iterator[list[Result]]:
    """Gives the results of the search inside it. That takes turns with the others in `folder`, its clock stopped."""
    import kernel_tuner

    random.seed(seed)
    np.random.seed(seed)
    results: list[Result] = []
    interface_type = kernel_tuner.core.DeviceInterface
    benchmark, run_kernel = interface_type.benchmark, interface_type.run_kernel
    start = time.perf_counter()

    @contextmanager
    def turn() -> Iterator[None]:
        nonlocal start
        asked = time.perf_counter()
        if asked - start > seconds:
            raise OutOfTime
        with (folder / "turn").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            start += time.perf_counter() - asked
            yield

    def benchmark_in_turn(interface: Any, function: Any, values: Any, instance: Any, *rest: Any, **named: Any) -> Any:
        with turn():
            found = benchmark(interface, function, values, instance, *rest, **named)
        if isinstance(found.get("time"), float | np.floating):
            parameters = {name: int(instance.params[name]) for name in names}
            results.append(Result(time.perf_counter() - start, parameters, float(found["time"])))
        return found

    def run_in_turn(interface: Any, *rest: Any) -> Any:
        with turn():
            has_run = run_kernel(interface, *rest)
            interface.dev.synchronize()
        return has_run

    with mock.patch.multiple(interface_type, benchmark=benchmark_in_turn, run_kernel=run_in_turn), suppress(OutOfTime):
        yield results


def leaders_in(results: list[Result]) -> list[Result]:
    """The results that were the best so far, or within the noise of it."""
    return [one for k, one in enumerate(results) if one.time_ms <= 1.005 * min(r.time_ms for r in results[: k + 1])]


def best_finds(ours: Searches, theirs: Searches) -> list[dict[str, int]]:
    finds: list[dict[str, int]] = []
    for searches in (ours, theirs):
        leaders = [one for results in searches for one in leaders_in(results)]
        for one in leaders:
            if one.time_ms <= WORTH_TIMING_AGAIN * min(r.time_ms for r in leaders) and one.parameters not in finds:
                finds.append(one.parameters)
    print(f"Timing the {len(finds)} best finds side by side", flush=True)
    return finds


def report(
    ours: Searches, theirs: Searches, finds: list[dict[str, int]], times_ms: Sequence[float], peer_seconds: float
) -> None:
    near = [find for find, ms in zip(finds, times_ms, strict=True) if ms <= NEAR * min(times_ms)]
    print(f"The best takes {min(times_ms):.4f} ms: {' '.join(spell(finds[times_ms.index(min(times_ms))]))}")

    def median_seconds(tuner: str, searches: Searches) -> float:
        seconds = [next((one.seconds for one in results if one.parameters in near), math.inf) for results in searches]
        for results, after in zip(searches, seconds, strict=True):
            best_ms = min((one.time_ms for one in results), default=math.inf)
            print(f"{tuner:13}{len(results):5} correct, the best {best_ms:.4f} ms; within 2% after {after:.1f} s")
        return statistics.median(seconds)

    our_seconds, their_seconds = median_seconds("cltune", ours), median_seconds("Kernel Tuner", theirs)
    ratio = min(their_seconds, peer_seconds) / our_seconds
    bound = "more than " if math.isinf(their_seconds) else ""
    print(f"By the medians, cltune is {bound}{ratio:.1f}x as soon" if ratio else "Most of cltune's searches fell short")
