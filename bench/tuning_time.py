"""Times cltune's whole process against the inside of Kernel Tuner's tuning call.

Both get the same kernel, configurations, inputs and stored reference, and both verify every configuration. Each starts
with empty compiler caches, and times with warm device caches. Needs NumPy, PyOpenCL and Kernel Tuner.
With --baseline, another cltune program takes Kernel Tuner's place, and the two programs run in turn.
"""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import peer
import stored_spaces
import workloads
from harness import ROOT, SPACES, Run, argument_parser, cltune, describe, isolated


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
    run = cltune(program, isolated(folder), "run", *case.arguments)
    print(f"  {program} on {run.output['device']}: {describe(run)}", flush=True)
    return run


def median_seconds(runs: list[Run]) -> float:
    return statistics.median_high(run.seconds for run in runs)


def spread(runs: list[Run]) -> str:
    seconds = [run.seconds for run in runs]
    return f"{median_seconds(runs):6.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def against_baseline(program: Path, baseline: Path, case: Case, folder: Path, repeats: int) -> str:
    ours: list[Run] = []
    theirs: list[Run] = []
    for k in range(repeats):
        # The programs take turns at going first, so that a card that drifts favours neither.
        for runs, which in [(ours, program), (theirs, baseline)][:: -1 if k % 2 else 1]:
            runs.append(timed_run(which, folder / f"cltune-{len(ours) + len(theirs)}", case))
    return f"cltune {spread(ours)}   baseline {spread(theirs)}   {median_seconds(ours) / median_seconds(theirs):.3f}"


def against_peer(program: Path, case: Case, folder: Path, repeats: int) -> str:
    ours = [timed_run(program, folder / f"cltune-{k}", case) for k in range(repeats)]
    first = isolated(folder / "cltune-0")
    if case.for_peer is None:
        cached = cltune(program, first, "run", *case.arguments, "--db", folder / "new.db")
        print(f"  builds cached: {describe(cached)}")
        return f"cltune {spread(ours)}   {cached.seconds:.2f} s with the builds cached"
    workload, reference = case.for_peer(cltune(program, first, "results", case.arguments[0]).output)
    theirs = peer.tune(workload, ours[0].output["device"], isolated(folder / "peer"), reference)[0]
    spent = ", ".join(f"{phase} {seconds:.2f}" for phase, seconds in theirs.spent.items())
    print(
        f"  Kernel Tuner {theirs.version}: {len(theirs.times_ms)} ok in {theirs.seconds:.2f} s: {spent}; "
        f"best {min(theirs.times_ms.values()):.4f} ms against cltune's {ours[0].output['best']['time_ms']:.4f}"
    )
    ratio = theirs.seconds / median_seconds(ours)
    return f"cltune {spread(ours)}   Kernel Tuner {theirs.seconds:6.2f} s   {ratio:5.1f}x"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="*", default=["sum.json", "sum", "gemm"])
    parser.add_argument("--repeats", type=int, default=3, help="runs of cltune, of which the median counts")
    parser.add_argument("--baseline", type=Path, help="another cltune program, to compare with in Kernel Tuner's place")
    parser.add_argument("--gemm-size", type=int, default=4096)
    parser.add_argument("--gemm-count", type=int, default=100)
    arguments = parser.parse_args()
    cases: dict[str, Callable[[Path], Case]] = {
        "sum.json": lambda _: Case([SPACES / "sum.json"]),
        "sum": sum_case,
        "gemm": lambda folder: gemm_case(folder, arguments.gemm_size, arguments.gemm_count),
    }
    rows = []
    for name in arguments.cases:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            common = (cases[name](Path(folder)), Path(folder), arguments.repeats)
            if arguments.baseline:
                rows.append(f"{name:10} {against_baseline(arguments.cltune, arguments.baseline, *common)}")
            else:
                rows.append(f"{name:10} {against_peer(arguments.cltune, *common)}")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
