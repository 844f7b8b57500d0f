"""Runs Kernel Tuner on a workload, in a process of its own so that it starts with the caches that it is given."""

import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from harness import opencl_device
from workloads import Workload


@dataclass(frozen=True)
class Reference:
    """The expected value of one argument, or with `total`, of its sum."""

    argument: int
    expected: Any
    rtol: float
    atol: float
    total: bool = False


@dataclass(frozen=True)
class PeerRun:
    version: str
    seconds: float  # inside tune_kernel
    spent: dict[str, float]
    times_ms: dict[int, float]  # by the launch's position in the workload


def sums_agree(reference: Reference, _answer: list[Any], result: list[Any], atol: float) -> bool:
    total = result[reference.argument].sum(dtype=np.float64)
    return bool(np.isclose(total, reference.expected, rtol=reference.rtol, atol=atol))


def tune_once(workload: Workload, device_name: str, reference: Reference | None) -> PeerRun:
    import kernel_tuner

    launches = workload.launches
    groups = [tuple(i // size for i, size in zip(one.items, one.local or (), strict=True)) for one in launches]
    widths = [(one.local or (0,))[0] for one in launches]
    # One parameter numbers the launches, so that both tuners measure exactly the same ones, with the same macros.
    options: dict[str, Any] = {
        "tune_params": {"number": list(range(len(launches))), "block_size_x": sorted(set(widths))},
        "restrictions": [f"{widths}[number] == block_size_x"],
        "defines": {name: partial(lambda n, p: launches[p["number"]].macros[n], name) for name in launches[0].macros},
        "problem_size": lambda p: groups[p["number"]],
        "grid_div_x": [],
        "grid_div_y": [],
    }
    if reference:
        shape = workload.arguments[reference.argument].shape
        answer: list[Any] = [None] * len(workload.arguments)
        answer[reference.argument] = np.full(shape, reference.expected, np.float32)
        options |= {"answer": answer, "atol": reference.atol}
        if reference.total:
            options["verify"] = partial(sums_agree, reference)
    platform, device = opencl_device(device_name)

    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        launches[0].kernel,
        workload.source,
        arguments=workload.arguments,
        lang="OpenCL",
        platform=platform,
        device=device,
        quiet=True,
        **options,
    )
    seconds = time.perf_counter() - start
    phases = ("compile", "verification", "benchmark")
    spent = {phase: sum(row.get(f"{phase}_time", 0) for row in results) / 1000 for phase in phases}
    times = {row["number"]: float(row["time"]) for row in results if isinstance(row.get("time"), float | np.floating)}
    return PeerRun(kernel_tuner.__version__, seconds, spent, times)


def tune_in_this_process(environment: dict[str, str], repeats: int, *arguments: Any) -> list[PeerRun]:
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    return [tune_once(*arguments) for _ in range(repeats)]


def tune(
    workload: Workload, device_name: str, environment: dict[str, str], reference: Reference | None, repeats: int = 1
) -> list[PeerRun]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(tune_in_this_process, environment, repeats, workload, device_name, reference).result()
