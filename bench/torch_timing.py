"""Times a PyTorch operation as cltune times a kernel: by device events, after a cache flush, as a median."""

import statistics
from collections.abc import Callable

import torch
from harness import FLUSH_BYTES

REPEATS = 31


def torch_ms(operation: Callable[[], object]) -> float:
    zeros = torch.zeros(FLUSH_BYTES // 4, device="cuda")
    times = []
    for _ in range(REPEATS + 1):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        # Several sweeps, so that Python has queued the operation before the device gets to it.
        for _ in range(4):
            zeros.sum()
        start.record()
        operation()
        end.record()
        torch.cuda.synchronize()
        times.append(float(start.elapsed_time(end)))
    return statistics.median(times[1:])
