"""Counts how often a fresh run's winner is within 2% of the best that a slow, careful measurement finds.

Each tuner is judged in its own cache mode, cltune cold and Kernel Tuner warm, and among the configurations that it can
launch. Needs NumPy, PyOpenCL and Kernel Tuner.
"""

import dataclasses
import tempfile
from pathlib import Path

import careful
import peer
import workloads
from harness import SPACES, argument_parser, cltune, isolated

MARGIN = 1.02


def verdict(tuner: str, picks: list[int], times: list[float]) -> str:
    losses = [times[pick] / min(times) for pick in picks]
    near = sum(time <= MARGIN * min(times) for time in times)
    return (
        f"  {tuner:13}{sum(loss <= MARGIN for loss in losses):3} of {len(picks)} within 2% "
        f"({near} of {len(times)} configurations are; the best takes {1000 * min(times):.2f} us); "
        f"losses in %: {' '.join(f'{100 * (loss - 1):.1f}' for loss in losses)}"
    )


def judge(program: Path, folder: Path, name: str, runs: int, rounds: int, with_peer: bool) -> None:
    space, environment = SPACES / f"{name}.json", isolated(folder)
    outputs = [cltune(program, isolated(folder / str(k)), "run", space).output for k in range(runs)]
    device, n = outputs[0]["device"], outputs[0]["problem"]["n"]
    results = cltune(program, isolated(folder / "0"), "results", space).output
    configurations = sorted((row["parameters"] for row in results), key=str)
    workload = {"sum": workloads.shipped_sum, "saxpy": workloads.saxpy}[name](configurations, n)
    timer = careful.Timer(device)
    picks = [configurations.index(output["best"]["parameters"]) for output in outputs]
    print(f"{name} on {device}")
    print(verdict("cltune", picks, careful.measure(timer, workload, True, rounds)), flush=True)
    if not with_peer:
        return

    sized = [launch for launch in workload.launches if launch.local]
    workload = workloads.macro_sum() if name == "sum" else dataclasses.replace(workload, launches=sized)
    peer_runs = peer.tune(workload, device, environment, None, runs)
    picks = [min(run.times_ms, key=run.times_ms.__getitem__) for run in peer_runs]
    print(verdict("Kernel Tuner", picks, careful.measure(timer, workload, False, rounds)), flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("spaces", nargs="*", default=["sum", "saxpy"])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=careful.ROUNDS_FOR_THE_FAST, help="of the careful measurement")
    parser.add_argument("--no-peer", action="store_true", help="leave Kernel Tuner out")
    arguments = parser.parse_args()
    for name in arguments.spaces:
        with tempfile.TemporaryDirectory() as folder:
            judge(arguments.cltune, Path(folder), name, arguments.runs, arguments.rounds, not arguments.no_peer)


if __name__ == "__main__":
    main()
