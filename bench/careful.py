"""A slow, careful measurement of every launch of a workload, in plain PyOpenCL and so apart from either tuner."""

import multiprocessing
import random
import statistics
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import pyopencl
from harness import FLUSH_BYTES, ROOT, opencl_device
from workloads import Launch, Workload

ROUNDS_FOR_ALL = 7
ROUNDS_FOR_THE_FAST = 300
FAST_FACTOR = 1.3


@cache
def context_of(device_name: str) -> Any:
    warnings.simplefilter("ignore", pyopencl.CompilerWarning)
    platform, index = opencl_device(device_name)
    return pyopencl.Context([pyopencl.get_platforms()[platform].get_devices()[index]])


def options_of(launch: Launch) -> str:
    return " ".join(f"-D {name}={value}" for name, value in launch.macros.items())


def build_for_the_cache(device_name: str, source: str, options: str) -> None:
    pyopencl.Program(context_of(device_name), source).build(options)


def build_ahead(device_name: str, workload: Workload) -> None:
    """Fills the driver's compiler cache on all cores, which saves minutes where each build takes seconds."""
    all_options = set(map(options_of, workload.launches))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        list(pool.map(partial(build_for_the_cache, device_name, workload.source), all_options))


class Timer:
    """A profiled queue, and a cache flush like cltune's."""

    def __init__(self, device_name: str) -> None:
        self.context = context_of(device_name)
        self.queue = pyopencl.CommandQueue(self.context, properties=pyopencl.command_queue_properties.PROFILING_ENABLE)
        self.zeros = self.upload(np.zeros(FLUSH_BYTES, np.uint8))
        self.sweep = pyopencl.Program(self.context, (ROOT / "tuner/worker/device_checks.cl").read_text()).build().sweep

    def upload(self, array: Any) -> Any:
        buffer = pyopencl.Buffer(self.context, pyopencl.mem_flags.READ_WRITE, array.nbytes)
        pyopencl.enqueue_copy(self.queue, buffer, array)
        return buffer

    def flush(self) -> None:
        self.sweep(self.queue, (FLUSH_BYTES // 16,), (256,), self.zeros, np.uint32(1), self.zeros)


def elapsed_ms(event: Any) -> float:
    event.wait()
    return float(event.profile.end - event.profile.start) * 1e-6


def measure(timer: Timer, workload: Workload, cold: bool, rounds: int = ROUNDS_FOR_THE_FAST) -> list[float]:
    """Each launch's median over shuffled, interleaved rounds."""
    values = [timer.upload(value) if isinstance(value, np.ndarray) else value for value in workload.arguments]

    @cache
    def program(options: str) -> Any:
        return pyopencl.Program(timer.context, workload.source).build(options)

    def bind(launch: Launch) -> Any:
        kernel = pyopencl.Kernel(program(options_of(launch)), launch.kernel)
        local = pyopencl.LocalMemory(4 * (launch.local or (1,))[0])
        kernel.set_args(*(local if isinstance(value, str) else value for value in values))
        return kernel

    kernels = [bind(launch) for launch in workload.launches]
    samples: list[list[float]] = [[] for _ in kernels]

    def enqueue(k: int) -> Any:
        launch = workload.launches[k]
        return pyopencl.enqueue_nd_range_kernel(timer.queue, kernels[k], launch.items, launch.local)

    def take_rounds(positions: list[int], count: int) -> None:
        for seed in range(count):
            for k in random.Random(seed).sample(positions, len(positions)):
                if cold:
                    timer.flush()
                else:
                    enqueue(k).wait()
                samples[k].append(elapsed_ms(enqueue(k)))

    take_rounds(list(range(len(kernels))), ROUNDS_FOR_ALL)
    fastest = min(map(statistics.median, samples))
    take_rounds([k for k, times in enumerate(samples) if min(times) <= FAST_FACTOR * fastest], rounds)
    return [statistics.median(times) for times in samples]
