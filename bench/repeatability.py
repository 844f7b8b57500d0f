"""Checks on a real device that intervals hold from run to run, that winners survive a busy card, and `cltune compare`.

intervals   How many fresh runs print an interval that holds the median over all the runs.
busy        How many winners are within 2% of the quiet card's best, while PyTorch loads the card in bursts.
compare     What `cltune compare` says of an unchanged kernel, and of one that has 3% more work.

Every run has a new database. The runs share their compiler caches.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from harness import ROOT, SPACES, argument_parser, cltune, isolated

CASES = {"sum": [], "saxpy": [], "gemm": ["--set", "n=2048", "--strategy", "random", "--budget", "60"]}

BURSTS = """
import random, time, torch
a = torch.rand(4096, 4096, device="cuda")
(a @ a).sum().item()
print("ready", flush=True)
while True:
    end = time.time() + random.uniform(0.05, 0.3)
    while time.time() < end:
        (a @ a @ a).sum().item()
    time.sleep(random.uniform(0.05, 0.3))
"""


class Bench:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder, self.environment = program, folder, isolated(folder)
        self.databases = (folder / f"{k}.db" for k in itertools.count())
        self.quiet_runs: dict[str, list[Any]] = {}

    def cltune(self, *arguments: object) -> Any:
        return cltune(self.program, self.environment, *arguments).output

    def fresh_runs(self, name: str, count: int) -> list[Any]:
        space = SPACES / f"{name}.json"
        return [self.cltune("run", space, *CASES[name], "--db", next(self.databases)) for _ in range(count)]

    def intervals(self, name: str, count: int) -> None:
        runs = self.quiet_runs[name] = self.fresh_runs(name, count)
        times = [run["best"]["time_ms"] for run in runs]
        median = statistics.median(times)
        intervals = [run["best"]["interval_ms"] for run in runs]
        held = sum(low <= median <= high for low, high in intervals)
        width = statistics.median((high - low) / median for low, high in intervals)
        print(
            f"{name} on {runs[0]['device']}: {held} of {count} intervals hold the median of {1000 * median:.2f} us; "
            f"they are {width:.1%} wide, and the runs span {min(times) / median - 1:+.1%} to "
            f"{max(times) / median - 1:+.1%}; {describe_steadiness(runs)}"
        )

    def quiet_times(self, name: str) -> dict[str, float]:
        """Each configuration's median time over the runs on the quiet card."""
        times = defaultdict(list)
        for run in self.quiet_runs.get(name) or self.fresh_runs(name, 5):
            for row in self.cltune("results", name, "--db", run["database"]):
                if row["time_ms"]:
                    times[str(row["parameters"])].append(row["time_ms"])
        return {parameters: statistics.median(all_runs) for parameters, all_runs in times.items()}

    def busy(self, names: list[str], count: int) -> None:
        quiet = {name: self.quiet_times(name) for name in names}
        with subprocess.Popen([sys.executable, "-c", BURSTS], stdout=subprocess.PIPE) as load:
            try:
                if load.stdout is None or not load.stdout.readline():
                    raise RuntimeError("PyTorch did not start")
                for name, times in quiet.items():
                    runs = self.fresh_runs(name, count)
                    losses = [times[str(run["best"]["parameters"])] / min(times.values()) - 1 for run in runs]
                    print(
                        f"{name} on a busy card: {sum(loss <= 0.02 for loss in losses)} of {count} winners are within "
                        f"2% (the worst is {max(losses):+.1%}); {describe_steadiness(runs)}"
                    )
            finally:
                load.kill()

    def compare(self, count: int) -> None:
        """The edit makes the kernel add up 3% more values, by giving it a longer buffer."""
        space = json.loads((SPACES / "sum.json").read_text())
        space |= {"source": str(ROOT / "kernels" / "sum.cl"), "problem": {"n": 200_000_000}, "check_at": []}
        space["parameters"] = {"pattern": ["coalesced"], "workgroups": [2048], "local_size": [128]}
        del space["default"]
        path, database = self.folder / "sum.json", next(self.databases)
        path.write_text(json.dumps(space))
        self.cltune("run", path, "--db", database)
        self.verdicts("unchanged", count, path, "--db", database, "--against", database)
        space["buffers"]["x"]["size"] = space["launch"]["args"][-1]["ulong"] = "n * 103 // 100"
        path.write_text(json.dumps(space))
        self.verdicts("3% more work", max(count // 10, 1), path, "--db", database)

    def verdicts(self, label: str, count: int, *arguments: object) -> None:
        outputs = [self.cltune("compare", *arguments) for _ in range(count)]
        ratios = [output["ratio"] for output in outputs]
        counts = dict(Counter(output["verdict"] for output in outputs))
        print(f"compare, {label}: {counts}; ratios from {min(ratios):.4f} to {max(ratios):.4f}")


def describe_steadiness(runs: list[Any]) -> str:
    seen = [run["steadiness"] for run in runs]
    clocks = [mhz for one in seen for mhz in one["clock_mhz"] or []]
    worst = ", ".join(f"{key} {max(one[key] for one in seen):.2f}" for key in ("swing", "stalled", "delayed"))
    seconds = statistics.median(sum(run["seconds"].values()) for run in runs)
    return (
        f"{sum(not one['steady'] for one in seen)} said they were disturbed (at most {worst}); "
        f"{min(clocks, default=0)} to {max(clocks, default=0)} MHz; {seconds:.2f} s each"
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("checks", nargs="*", default=["intervals", "busy", "compare"])
    parser.add_argument("--spaces", nargs="+", default=list(CASES))
    parser.add_argument("--runs", type=int, default=20, help="for intervals; busy makes half, compare five times")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.cltune, Path(folder))
        for name in arguments.spaces if "intervals" in arguments.checks else []:
            bench.intervals(name, arguments.runs)
        if "busy" in arguments.checks:
            bench.busy(arguments.spaces, arguments.runs // 2)
        if "compare" in arguments.checks:
            bench.compare(5 * arguments.runs)


if __name__ == "__main__":
    main()
