"""Scores the search strategies on recorded tables, through `cltune simulate`.

A score is the table's optimum over the best time found so far. Each figure is the mean over the seeds, and then over
the tables. Tables with the same parameters are taken as one kernel on several devices, and serve as each other's
priors. With --space, the search sees the launches of every table whose parameters that space or T1 file has.
"""

import csv
import gzip
import json
import os
import random
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import argument_parser, cltune

MARKS = (25, 50, 100, 200, 400)


@dataclass(frozen=True)
class Table:
    path: Path
    heading: list[str]
    rows: list[list[str]]
    options: tuple[object, ...] = ()  # that every simulation of it takes

    @property
    def time_column(self) -> int:
        return self.heading.index("time_ms")

    def time_ms(self, row: int) -> float:
        return float(self.rows[row][self.time_column] or "inf")


def read_table(path: Path) -> Table:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        heading, *rows = csv.reader(file)
    return Table(path, heading, rows)


def parameters_of(space: Path) -> set[str]:
    keys = json.loads(space.read_text())
    if "ConfigurationSpace" in keys:
        return {parameter["Name"] for parameter in keys["ConfigurationSpace"]["TuningParameters"]}
    return set(keys["parameters"])


def with_its_space(table: Table, spaces: Sequence[Path]) -> Table:
    fitting = [space for space in spaces if parameters_of(space) >= set(table.heading[: table.time_column])]
    if spaces and len(fitting) != 1:
        raise SystemExit(f"{table.path}: {len(fitting)} of the spaces have its parameters, but exactly one must")
    return replace(table, options=tuple(f"--space={space}" for space in fitting))


def write_shuffled(table: Table, seed: int, path: Path) -> Path:
    """The table with its results dealt out to its configurations at random."""
    split = table.time_column
    results = [row[split:] for row in table.rows]
    random.Random(seed).shuffle(results)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([table.heading, *(a[:split] + b for a, b in zip(table.rows, results, strict=True))])
    return path


@dataclass(frozen=True)
class Outcome:
    scores: dict[int, float]
    ms_each: float


def simulate(program: Path, table: Table, budget: int, options: Sequence[object]) -> Outcome:
    output = cltune(
        program, dict(os.environ), "simulate", table.path, *table.options, "--budget", budget, *options
    ).output
    trace = output["trace"]
    if len(set(trace)) != min(budget, len(table.rows)):
        raise RuntimeError(f"{table.path}: {len(set(trace))} distinct rows for a budget of {budget}")
    times = [table.time_ms(row) for row in trace]
    optimum = min(map(table.time_ms, range(len(table.rows))))
    scores = {mark: optimum / min(times[:mark]) for mark in MARKS if mark <= budget}
    return Outcome(scores, output["search_ms"] / len(trace))


def until_automatic_stop(program: Path, table: Table, seed: int) -> tuple[float, int]:
    """The score, and the number of evaluations."""
    output = cltune(
        program, dict(os.environ), "simulate", table.path, *table.options, "--auto-stop", "--seed", seed
    ).output
    return output["optimum_ms"] / output["best_ms"], len(output["trace"])


def line(label: str, outcomes: list[Outcome]) -> str:
    scores = (statistics.mean(one.scores[mark] for one in outcomes) for mark in outcomes[0].scores)
    cells = "".join(f"{score:8.3f}" for score in scores)
    return f"{label:36}{cells:{8 * len(MARKS)}}{statistics.mean(one.ms_each for one in outcomes):10.3f}"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help=".csv or .csv.gz files")
    parser.add_argument("--space", type=Path, action="append", default=[], help="a space or T1 file; repeatable")
    parser.add_argument("--model-only", action="store_true", help="leave out the variants and the other strategies")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    tables = [with_its_space(read_table(path), arguments.space) for path in arguments.tables]
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)

    def others(table: Table) -> list[Table]:
        return [other for other in tables if other is not table and other.heading == table.heading]

    def run(table: Table, seed: int, budget: int, *options: object) -> Outcome:
        return simulate(arguments.cltune, table, budget, ["--seed", seed, *options])

    def show(label: str, outcomes: list[Outcome]) -> None:
        if outcomes:
            print(line(label, outcomes), flush=True)

    print(f"{'after':36}{''.join(f'{mark:8}' for mark in MARKS)}   ms each")
    by_table = [[run(table, seed, MARKS[-1]) for seed in seeds] for table in tables]
    show("model", [outcome for outcomes in by_table for outcome in outcomes])
    for table, outcomes in zip(tables, by_table, strict=True):
        show(f"  {table.path.name}", outcomes)
    if arguments.model_only:
        return
    cases = [(table, seed) for table in tables for seed in seeds]
    show("model, one at a time", [run(*case, 100, "--builders", 0) for case in cases])
    scores, counts = zip(*(until_automatic_stop(arguments.cltune, *case) for case in cases), strict=True)
    print(f"--auto-stop scores {statistics.mean(scores):.3f} after {statistics.mean(counts):.0f} evaluations")
    related = [(table, seed) for table, seed in cases if others(table)]
    priors = [[f"--prior={other.path}" for other in others(table)] for table, _ in related]
    show("model, other devices as priors", [run(*case, 100, *more) for case, more in zip(related, priors, strict=True)])
    with tempfile.TemporaryDirectory() as folder:
        useless = Path(folder) / "shuffled.csv"
        show("model, a shuffled prior", [run(*case, 100, "--prior", write_shuffled(*case, useless)) for case in cases])
    show("evolutionary", [run(*case, MARKS[-1], "--strategy", "evolutionary") for case in cases])
    # Builders would take the slow builds of a random sample first, which biases its early scores.
    show("random", [run(*case, MARKS[-1], "--strategy", "random", "--builders", 0) for case in cases])


if __name__ == "__main__":
    main()
