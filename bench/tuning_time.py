"""Times cltune's whole process against the inside of Kernel Tuner's tuning call.

Both get the same kernel, configurations, inputs and stored reference, and both verify every configuration. Each starts
with empty compiler caches, and times with warm device caches. Needs NumPy, PyOpenCL and Kernel Tuner.
With --baseline, another cltune program takes Kernel Tuner's place, and the two programs run in turn. A case may also be
a shipped space, such as add.json, of which --sample measures only so many random configurations.

A case's floor is the least that any tuner needs: starting the driver and opening the device, the builds divided among
the cores, and one launch of each configuration.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import peer
import stored_spaces
import workloads
from harness import ROOT, SPACES, Run, argument_parser, cltune, describe, isolated, spell

ONE_QUEUE = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}  # NVIDIA's driver then opens a device sooner.


@dataclass(frozen=True)
class Case:
    """The arguments of `cltune run`, and Kernel Tuner's side of the case, given the rows of `cltune results`."""

    arguments: list[object]
    for_peer: Callable[[list[Any]], tuple[workloads.Workload, peer.Reference]] | None = None


def sum_case(folder: Path) -> Case:
    workload = workloads.macro_sum()
    x = workload.arguments[0]
    total = x.sum(dtype=np.float64)
    space = {
        "source": str(ROOT / "bench/sum_macros.cl"),
        "parameters": workloads.SUM_VALUES,
        "buffers": {
            "x": {"type": "float", "size": x.size, "access": "in", "fill": {"file": "x.npy"}},
            "partial": {"type": "float", "size": "workgroups", "access": "out"},
        },
        "launch": {
            "kernel": "partial_sums",
            "groups": ["workgroups"],
            "local": ["block_size_x"],
            "args": ["x", "partial", {"ulong": x.size}],
        },
        "check": [{"buffer": "partial", "reduce": "sum", "file": "total.npy", "rtol": 1e-4}],
    }
    path = stored_spaces.write(folder, space, {"x": x, "total": total})
    return Case([path, "--cache", "warm"], lambda _: (workload, peer.Reference(1, total, 1e-4, 0, total=True)))


def gemm_case(folder: Path, n: int, count: int) -> Case:
    path = stored_spaces.gemm(folder, n)
    reference = peer.Reference(2, np.load(folder / "c.npy"), 1e-5, 2e-7 * n)
    return Case(
        [path, "--cache", "warm", "--strategy", "random", "--budget", count],
        lambda rows: (workloads.gemm([row["parameters"] for row in rows], n), reference),
    )


def timed_run(program: Path, folder: Path, case: Case) -> Run:
    """A run with a new database and empty caches, which are all in `folder`."""
    time.sleep(0.5)  # A GPU's driver is still clearing up after the last process, and would keep this one waiting.
    run = cltune(program, isolated(folder), "run", *case.arguments)
    winner = " ".join(spell(run.output["best"]["parameters"]))
    print(f"  {program} on {run.output['device']}: {describe(run)}; {winner}", flush=True)
    return run


OPENING = """
import sys, time, pyopencl
start = time.perf_counter()
devices = [device for platform in pyopencl.get_platforms() for device in platform.get_devices()]
pyopencl.CommandQueue(pyopencl.Context([next(device for device in devices if device.name.strip() in sys.argv[1])]))
print(time.perf_counter() - start)
"""


def floor(program: Path, folder: Path, case: Case, run: Run) -> str:
    """Takes the builds and launches from a run whose database and caches are in `folder`."""
    rows = cltune(program, isolated(folder), "results", case.arguments[0]).output
    command = [sys.executable, "-c", OPENING, run.output["device"]]
    driver = min(float(subprocess.check_output(command, env=os.environ | ONE_QUEUE)) for _ in range(3))
    builds = sum(row["build_ms"] for row in rows) / 1000 / len(os.sched_getaffinity(0))
    launches = sum(row["time_ms"] or 0 for row in rows) / 1000
    return (
        f"floor {driver + builds + launches:.2f} s (driver {driver:.2f}, builds {builds:.2f}, launches {launches:.2f})"
    )


def median_seconds(runs: list[Run]) -> float:
    return statistics.median_high(run.seconds for run in runs)


def spread(runs: list[Run]) -> str:
    seconds = [run.seconds for run in runs]
    return f"{median_seconds(runs):6.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def ratio_of_winners(program: Path, case: Case, folder: Path, ours: Run, theirs: Run) -> float:
    """Times the two winners in turn."""

    def time_ms(run: Run) -> float:
        parameters = spell(run.output["best"]["parameters"])
        environment = isolated(folder) | {"CLTUNE_OCLGRIND": "off"}
        return float(cltune(program, environment, "try", *case.arguments[:1], *parameters, *cache).output["time_ms"])

    cache = ["--cache", ours.output["cache"]]
    if ours.output["best"]["parameters"] == theirs.output["best"]["parameters"]:
        return 1
    return statistics.median(time_ms(ours) / time_ms(theirs) for _ in range(9))


def against_baseline(program: Path, baseline: Path, case: Case, folder: Path, repeats: int) -> str:
    ours: list[Run] = []
    theirs: list[Run] = []
    for k in range(repeats):
        # The programs take turns at going first, so that a card that drifts favours neither.
        for runs, which in [(ours, program), (theirs, baseline)][:: -1 if k % 2 else 1]:
            runs.append(timed_run(which, folder / f"cltune-{len(ours) + len(theirs)}", case))
    ratio = median_seconds(theirs) / median_seconds(ours)
    winners = ratio_of_winners(program, case, folder / "winners", ours[0], theirs[0])
    return (
        f"cltune {spread(ours)}   baseline {spread(theirs)}   {ratio:.1f}x   ratio of the winners {winners:.2f}   "
        + floor(program, folder / "cltune-0", case, ours[0])
    )


def against_peer(program: Path, case: Case, folder: Path, repeats: int) -> str:
    ours = [timed_run(program, folder / f"cltune-{k}", case) for k in range(repeats)]
    first = isolated(folder / "cltune-0")
    least = floor(program, folder / "cltune-0", case, ours[0])
    if case.for_peer is None:
        cached = cltune(program, first, "run", *case.arguments, "--db", folder / "new.db")
        print(f"  builds cached: {describe(cached)}")
        return f"cltune {spread(ours)}   {cached.seconds:.2f} s with the builds cached   {least}"
    workload, reference = case.for_peer(cltune(program, first, "results", case.arguments[0]).output)
    theirs = peer.tune(workload, ours[0].output["device"], isolated(folder / "peer"), reference)[0]
    spent = ", ".join(f"{phase} {seconds:.2f}" for phase, seconds in theirs.spent.items())
    print(
        f"  Kernel Tuner {theirs.version}: {len(theirs.times_ms)} ok in {theirs.seconds:.2f} s: {spent}; "
        f"best {min(theirs.times_ms.values()):.4f} ms against cltune's {ours[0].output['best']['time_ms']:.4f}"
    )
    ratio = theirs.seconds / median_seconds(ours)
    return f"cltune {spread(ours)}   Kernel Tuner {theirs.seconds:6.2f} s   {ratio:5.1f}x   {least}"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="*", default=["sum.json", "sum", "gemm"])
    parser.add_argument("--repeats", type=int, default=3, help="runs of cltune, of which the median counts")
    parser.add_argument("--baseline", type=Path, help="another cltune program, to compare with in Kernel Tuner's place")
    parser.add_argument("--gemm-size", type=int, default=4096)
    parser.add_argument("--gemm-count", type=int, default=100)
    parser.add_argument("--sample", type=int)
    arguments = parser.parse_args()
    sample = ["--strategy", "random", "--budget", arguments.sample] if arguments.sample else []
    cases: dict[str, Callable[[Path], Case]] = {
        "sum": sum_case,
        "gemm": lambda folder: gemm_case(folder, arguments.gemm_size, arguments.gemm_count),
    }
    rows = []
    for name in arguments.cases:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            case = cases[name](Path(folder)) if name in cases else Case([SPACES / name, *sample])
            common = (case, Path(folder), arguments.repeats)
            if arguments.baseline:
                rows.append(f"{name:10} {against_baseline(arguments.cltune, arguments.baseline, *common)}")
            else:
                rows.append(f"{name:10} {against_peer(arguments.cltune, *common)}")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
