"""Tunes a fully unrolled convolution whole, and then with a budget, each time with empty compiler caches.

The whole run's results say how good every configuration is. Needs NumPy.
"""

import csv
import tempfile
from pathlib import Path
from typing import Any

import stored_spaces
from harness import argument_parser, cltune, describe, follow, isolated, spell

RESOURCES = ("registers", "spill_bytes", "local_bytes", "private_bytes", "occupancy")


def write_table(rows: list[dict[str, Any]], path: Path) -> None:
    """Writes what `cltune results --json` gave as a table for `cltune simulate`."""
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*rows[0]["parameters"], "time_ms", "status", "compile_ms", *RESOURCES])
        for row in rows:
            resources = [row["resources"].get(name) for name in RESOURCES]
            table.writerow([*row["parameters"].values(), row["time_ms"], row["status"], row["build_ms"], *resources])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--budget", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a new folder for the databases, which are otherwise removed")
    parser.add_argument("--table", type=Path, help="a .csv file to write the whole run's results to")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.keep or Path(name)
        common = (stored_spaces.convolution(Path(name), arguments.size), "--cache", "warm")
        environment = isolated(folder / "whole")
        whole, results = follow(arguments.cltune, environment, *common)
        print(f"Whole, on {whole.output['device']}: {describe(whole)}")
        rows = cltune(arguments.cltune, environment, "results", *common).output
        if arguments.table:
            write_table(rows, arguments.table)
        times_ms = {frozenset(row["parameters"].items()): row["time_ms"] for row in rows if row["status"] == "ok"}

        def loss(parameters: dict[str, int]) -> float:
            return float(times_ms.get(frozenset(parameters.items()), float("inf")) / min(times_ms.values()) - 1)

        near = [result.seconds for result in results if loss(result.parameters) <= 0.02]
        print(f"  {len(near)} are within 2%; the first came after {near[0]:.1f} s, {near[0] / whole.seconds:.0%}")
        for seed in range(arguments.seeds):
            limits = ("--budget", arguments.budget, "--seed", seed)
            run = cltune(arguments.cltune, isolated(folder / str(seed)), "run", *common, *limits)
            winner = run.output["best"]["parameters"]
            print(f"Seed {seed}: {describe(run)}")
            share = run.seconds / whole.seconds
            print(f"  {share:.0%} of the whole run, losing {loss(winner):.1%}: {' '.join(spell(winner))}", flush=True)


if __name__ == "__main__":
    main()
