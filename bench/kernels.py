"""Tunes the shipped spaces on an NVIDIA GPU, and times PyTorch, cuBLAS and the driver's copy beside them.

Both sides are timed by device events after the same cache flush, as medians. Needs PyTorch and PyOpenCL.
"""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyopencl
import torch
from careful import Timer, elapsed_ms
from harness import SPACES, argument_parser, cltune, describe, isolated, spell
from torch_timing import REPEATS, torch_ms

BYTES_PER_ELEMENT = {"add": 12, "saxpy": 12, "copy": 8, "reduce": 4, "smooth": 8}


def driver_copy_ms(device_name: str, size: int) -> float:
    timer = Timer(device_name)
    source, target = (timer.upload(torch.rand(size // 4).numpy()) for _ in range(2))
    times = []
    for _ in range(REPEATS + 1):
        timer.flush()
        times.append(elapsed_ms(pyopencl.enqueue_copy(timer.queue, target, source)))
    return statistics.median(times[1:])


def peer_ms(name: str, n: int, device_name: str) -> tuple[str, float]:
    if name == "smooth":
        return "driver copy", driver_copy_ms(device_name, 4 * n)
    shape = (n, n) if name == "gemm" else (n,)
    a, b, c = (torch.rand(shape, device="cuda") for _ in range(3))
    if name == "gemm":
        torch.backends.cuda.matmul.allow_tf32 = False
        a, b = 2 * a - 1, 2 * b - 1
    operations: dict[str, Callable[[], object]] = {
        "add": lambda: torch.add(a, b, out=c),
        "saxpy": lambda: b.add_(a, alpha=2.5),
        "copy": lambda: c.copy_(a),
        "reduce": a.sum,
        "gemm": lambda: torch.mm(a, b, out=c),
    }
    return "cuBLAS" if name == "gemm" else "PyTorch", torch_ms(operations[name])


def compare(program: Path, environment: dict[str, str], name: str, seconds: float) -> str:
    n = 4096 if name == "gemm" else 2**28
    run = cltune(program, environment, "run", SPACES / f"{name}.json", "--set", f"n={n}", "--time", seconds)
    best = run.output["best"]
    print(f"{name} on {run.output['device']}: {describe(run)}\n  {' '.join(spell(best['parameters']))}", flush=True)
    peer, ms = peer_ms(name, n, run.output["device"])
    torch.cuda.empty_cache()
    work, unit = (2 * n**3, "GFLOP/s") if name == "gemm" else (BYTES_PER_ELEMENT[name] * n, "GB/s")
    ours, theirs = work / best["time_ms"] * 1e-6, work / ms * 1e-6
    return f"{name:8} {ours:8.0f} {unit:8} {peer:12} {theirs:8.0f}  {ours / theirs:.3f}x"


def link_ms(size: int) -> tuple[float, float]:
    """One pinned copy of `size` bytes in and one out, by PyTorch: one after the other, and both at once."""
    hosts = [torch.zeros(size, dtype=torch.uint8, pin_memory=True) for _ in range(2)]
    devices = [host.cuda() for host in hosts]
    side = torch.cuda.Stream()

    def copy_both(at_once: bool) -> None:
        main = torch.cuda.current_stream()
        side.wait_stream(main)
        devices[0].copy_(hosts[0], non_blocking=True)
        with torch.cuda.stream(side if at_once else main):
            hosts[1].copy_(devices[1], non_blocking=True)
        main.wait_stream(side)

    return torch_ms(lambda: copy_both(False)), torch_ms(lambda: copy_both(True))


def overlap(program: Path, environment: dict[str, str]) -> str:
    space = SPACES / "overlap.json"
    run = cltune(program, environment, "run", space)
    results = cltune(program, environment, "results", space).output
    print(f"overlap: {describe(run)}")
    for row in results:
        print(f"  {row['time_ms']:8.3f} ms  {' '.join(spell(row['parameters']))}")
    best = run.output["best"]
    timeline = cltune(program, environment, "try", space, *spell(best["parameters"])).output["timeline"]
    at_once = sum(event["end_ms"] - event["start_ms"] for event in timeline) / max(e["end_ms"] for e in timeline)
    serial = min(row["time_ms"] for row in results if row["parameters"]["queues"] == 1)
    in_turn, together = link_ms(4 * run.output["problem"]["n"] * run.output["problem"]["batches"])
    return (
        f"overlap  {best['time_ms']:8.3f} ms       one queue    {serial:8.3f}  {serial / best['time_ms']:.3f}x"
        f"  ({at_once:.2f} commands at a time)\n"
        f"the link {together:8.3f} ms       in turn      {in_turn:8.3f}  {in_turn / together:.3f}x  (copies alone)"
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("spaces", nargs="*", default=[*BYTES_PER_ELEMENT, "gemm", "overlap"])
    parser.add_argument("--time", type=float, default=15, help="seconds of search for each vector space")
    parser.add_argument("--gemm-time", type=float, default=60, help="seconds of search for gemm")
    parser.add_argument("--keep", type=Path, help="a folder for the database, which is otherwise removed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = isolated(arguments.keep or Path(folder))
        rows = [
            overlap(arguments.cltune, environment)
            if name == "overlap"
            else compare(arguments.cltune, environment, name, arguments.gemm_time if name == "gemm" else arguments.time)
            for name in arguments.spaces
        ]
    print("\n".join(rows))


if __name__ == "__main__":
    main()
