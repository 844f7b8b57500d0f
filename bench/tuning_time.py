"""Times cltune's whole process against the inside of Kernel Tuner's tuning call.

Both get the same kernel, configurations, inputs and stored reference, and both verify every configuration. Each starts
with empty compiler caches, and times with warm device caches. Needs NumPy, PyOpenCL and Kernel Tuner.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import peer
import workloads
from harness import ROOT, SPACES, Run, argument_parser, cltune, describe, isolated


def median_run(program: Path, folder: Path, repeats: int, *arguments: object) -> Run:
    """The middle one of several runs, each with a new database and empty caches."""
    runs = [cltune(program, isolated(folder / f"cltune-{k}"), "run", *arguments) for k in range(repeats)]
    for run in runs:
        print(f"  cltune on {run.output['device']}: {describe(run)}", flush=True)
    middle = statistics.median_high(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def write_space(folder: Path, space: dict[str, Any], arrays: dict[str, Any]) -> Path:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    (folder / "space.json").write_text(json.dumps(space))
    return folder / "space.json"


def side_by_side(name: str, ours: Run, theirs: peer.PeerRun) -> str:
    spent = ", ".join(f"{phase} {seconds:.2f}" for phase, seconds in theirs.spent.items())
    print(
        f"  Kernel Tuner {theirs.version}: {len(theirs.times_ms)} ok in {theirs.seconds:.2f} s: {spent}; "
        f"best {min(theirs.times_ms.values()):.4f} ms against cltune's {ours.output['best']['time_ms']:.4f}"
    )
    ratio = theirs.seconds / ours.seconds
    return f"{name:10} cltune {ours.seconds:6.2f} s   Kernel Tuner {theirs.seconds:6.2f} s   {ratio:5.1f}x"


def compare_sum(program: Path, folder: Path, repeats: int) -> str:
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
    ours = median_run(program, folder, repeats, write_space(folder, space, {"x": x, "total": total}), "--cache", "warm")
    reference = peer.Reference(1, total, 1e-4, 0, total=True)
    return side_by_side(
        "sum", ours, peer.tune(workload, ours.output["device"], isolated(folder / "peer"), reference)[0]
    )


def compare_gemm(program: Path, folder: Path, repeats: int, n: int, count: int) -> str:
    a, b = workloads.uniform(n * n, 1, -1), workloads.uniform(n * n, 2, -1)
    c = (a.reshape(n, n).astype(np.float64) @ b.reshape(n, n)).astype(np.float32).ravel()
    space = json.loads((SPACES / "gemm.json").read_text())
    # Stored inputs fix the size, and a default would not be a random configuration.
    del space["check_at"], space["default"]
    space |= {"source": str(ROOT / "kernels/gemm.cl"), "problem": {"n": n}}
    space["check"] = [{"buffer": "c", "file": "c.npy", "rtol": 1e-5, "atol": 2e-7 * n}]
    for name in "ab":
        space["buffers"][name]["fill"] = {"file": f"{name}.npy"}
    path = write_space(folder, space, {"a": a, "b": b, "c": c})
    ours = median_run(program, folder, repeats, path, "--cache", "warm", "--strategy", "random", "--budget", count)

    results = cltune(program, isolated(folder / "cltune-0"), "results", path).output
    workload = workloads.gemm([row["parameters"] for row in results], a, b, n)
    reference = peer.Reference(2, c, 1e-5, 2e-7 * n)
    theirs = peer.tune(workload, ours.output["device"], isolated(folder / "peer"), reference)[0]
    return side_by_side("gemm", ours, theirs)


def time_shipped_sum(program: Path, folder: Path, repeats: int) -> str:
    cold = median_run(program, folder, repeats, SPACES / "sum.json")
    cached = cltune(program, isolated(folder / "cltune-0"), "run", SPACES / "sum.json", "--db", folder / "new.db")
    print(f"  builds cached: {describe(cached)}")
    return f"sum.json   cltune {cold.seconds:6.2f} s   ({cached.seconds:.2f} s with the builds cached)"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("cases", nargs="*", default=["sum.json", "sum", "gemm"])
    parser.add_argument("--repeats", type=int, default=3, help="runs of cltune, of which the median counts")
    parser.add_argument("--gemm-size", type=int, default=4096)
    parser.add_argument("--gemm-count", type=int, default=100)
    arguments = parser.parse_args()
    rows = []
    for case in arguments.cases:
        print(case, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            common = (arguments.cltune, Path(folder), arguments.repeats)
            if case == "gemm":
                rows.append(compare_gemm(*common, arguments.gemm_size, arguments.gemm_count))
            else:
                rows.append({"sum": compare_sum, "sum.json": time_shipped_sum}[case](*common))
    print("\n".join(rows))


if __name__ == "__main__":
    main()
