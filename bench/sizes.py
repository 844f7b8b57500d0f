"""Tunes a range, and measures what look-ups lose at other sizes, against rivals that owe nothing to that run.

At each size, the served configuration and the portfolio race the rivals on the same device. A loss is a time divided
by the best rival's, and at least 1. An application that races the portfolio gets the portfolio's best.

With --recorded, the sizes are those of a table, and the rivals are its best few at each. Its columns are the sizes, the
parameters and time_ms. Without a table, the sizes are random, and the rival at each is the winner of a search with an
empty database. That is the true best only if the search has time for the whole space.
"""

import csv
import gzip
import json
import math
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from harness import SPACES, argument_parser, cltune, isolated

RANGES = {
    "gemm": {"n": (128, 4096)},
    "convolution": {"w": (256, 4096), "h": (256, 4096)},
    "reduce": {"n": (10_000, 100_000_000)},
}
RECORDED_RIVALS = 3
RACES_IN_A_RUN = 20  # One expression lists all their configurations, and its length is limited.

Problem = tuple[tuple[str, int], ...]
Configurations = dict[Problem, list[dict[str, Any]]]


def recorded_best(table: Path, space: dict[str, Any]) -> Configurations:
    rows = defaultdict(list)
    with (gzip.open if table.suffix == ".gz" else open)(table, "rt") as file:
        for row in csv.DictReader(file):
            if row["time_ms"]:
                rows[tuple((name, int(row[name])) for name in sorted(space["problem"]))].append(row)
    return {
        problem: [
            {name: int(row[name]) for name in space["parameters"]}
            for row in sorted(rows[problem], key=lambda row: float(row["time_ms"]))[:RECORDED_RIVALS]
        ]
        for problem in sorted(rows)
    }


def random_problems(ranges: dict[str, tuple[int, int]], count: int) -> list[Problem]:
    draw = random.Random(1)

    def size(name: str) -> int:
        return round(math.exp(draw.uniform(*map(math.log, ranges[name]))))

    return sorted({tuple((name, size(name)) for name in sorted(ranges)) for _ in range(count)})


def race_space(path: Path, racers: Configurations) -> dict[str, Any]:
    """The space with only each problem's racers. It has no checks, whose references would take most of the time."""

    def equal(values: dict[str, Any]) -> str:
        return " and ".join(f"{name} == {value!r}" for name, value in values.items())

    space = {
        key: value for key, value in json.loads(path.read_text()).items() if key not in ("default", "check", "check_at")
    }
    space["source"] = str((path.parent / space["source"]).resolve())
    cases = (f"{equal(dict(problem))} and ({' or '.join(map(equal, own))})" for problem, own in racers.items())
    space["constraints"] = [*space.get("constraints", []), " or ".join(cases)]
    return space


def settings(problem: Problem) -> list[str]:
    return [f"--set={name}={size}" for name, size in problem]


def least_time(rows: list[dict[str, Any]], configurations: list[dict[str, Any]]) -> float:
    return float(min(row["time_ms"] for row in rows if row["parameters"] in configurations))


class Bench:
    """Runs cltune on one space, with its databases and caches in `folder`."""

    def __init__(self, program: Path, path: Path, folder: Path) -> None:
        self.program, self.path, self.folder = program, path, folder
        self.environment = isolated(folder)

    def run(self, *words: object) -> Any:
        return cltune(self.program, self.environment, "run", *words).output

    def query(self, *words: object) -> Any:
        """Asks a database alone, since a driver is slow to start."""
        return cltune(self.program, self.environment | {"OCL_ICD_VENDORS": f"{self.folder}/"}, *words).output

    def fresh_winner(self, problem: Problem, seconds: float) -> dict[str, Any]:
        database = self.folder / f"search-{'-'.join(str(size) for _, size in problem)}.db"
        return dict(self.run(self.path, *settings(problem), "--time", seconds, "--db", database)["best"]["parameters"])

    def race(self, name: str, racers: Configurations) -> dict[Problem, list[dict[str, Any]]]:
        """Each problem's correct results. Problems that differ only in the last size share a run."""
        batches: dict[tuple[Problem, int], Configurations] = defaultdict(dict)
        for position, (problem, own) in enumerate(racers.items()):
            batches[problem[:-1], position // RACES_IN_A_RUN][problem] = own
        space, database = self.folder / "race.json", ["--db", self.folder / "race.db"]
        results = {}
        for (common, _), batch in batches.items():
            space.write_text(json.dumps(race_space(self.path, batch)))
            last = f"--set={next(iter(batch))[-1][0]}={','.join(str(problem[-1][1]) for problem in batch)}"
            self.run(space, *settings(common), last, *database)
            for problem in batch:
                rows = self.query("results", name, *settings(problem), *database)
                results[problem] = [row for row in rows if row["status"] == "ok"]
        return results


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("space", help=f"one of {', '.join(RANGES)}; or with --recorded, the file of the table's space")
    parser.add_argument("--recorded", type=Path, help="a CSV table of times at many sizes")
    parser.add_argument("--time", type=float, default=60, help="seconds for the range")
    parser.add_argument("--each", type=float, default=15, help="without a table: seconds for the search at each size")
    parser.add_argument("--sizes", type=int, default=30, help="without a table: how many sizes to try")
    parser.add_argument("--shrink", type=int, default=1, help="without a table: divides the ranges, for a slow device")
    parser.add_argument("--keep", type=Path, help="a new folder for the databases, which are otherwise removed")
    arguments = parser.parse_args()
    if not arguments.recorded and arguments.space not in RANGES:
        parser.error(f"without --recorded, the space is one of {', '.join(RANGES)}")
    path = Path(arguments.space) if arguments.recorded else SPACES / f"{arguments.space}.json"
    space = json.loads(path.read_text())
    name = space["name"]
    if arguments.recorded:
        recorded = recorded_best(arguments.recorded, space)
        problems = list(recorded)
        columns = {key: [dict(problem)[key] for problem in problems] for key in space["problem"]}
        ranges = {key: (min(sizes), max(sizes)) for key, sizes in columns.items()}
    else:
        ranges = {key: (low // arguments.shrink, high // arguments.shrink) for key, (low, high) in RANGES[name].items()}
        problems = random_problems(ranges, arguments.sizes)

    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(arguments.cltune, path, arguments.keep or Path(temporary))
        sets = [
            f"--set={key}={low}..{high}" if low < high else f"--set={key}={low}" for key, (low, high) in ranges.items()
        ]
        tuned = bench.run(path, *sets, "--time", arguments.time)
        (bench.folder / "range.json").write_text(json.dumps(tuned))
        print(f"{name} on {tuned['device']}: {tuned['sizes']} sizes, estimated loss {tuned['mean_loss']}", flush=True)
        offered: Configurations = {}
        rivals: Configurations = {}
        for problem in problems:
            served = bench.query("best", name, *settings(problem))
            if served["match"] != "exact":
                offered[problem] = [served["parameters"], *tuned["portfolio"]]
                rivals[problem] = (
                    recorded[problem] if arguments.recorded else [bench.fresh_winner(problem, arguments.each)]
                )
        results = bench.race(name, {problem: offered[problem] + rivals[problem] for problem in offered})

    losses = defaultdict(list)
    for problem, rows in results.items():
        for way, own in (("look-up", offered[problem][:1]), ("racing", offered[problem])):
            losses[way].append(max(least_time(rows, own) / least_time(rows, rivals[problem]), 1))
        print(f"  {dict(problem)}: {losses['look-up'][-1]:.3f}, {losses['racing'][-1]:.3f}")
    for way, values in losses.items():
        mean = statistics.geometric_mean(values)
        print(f"{way}: {mean:.3f}x on average, {max(values):.2f}x at worst, at {len(values)} sizes")


if __name__ == "__main__":
    main()
