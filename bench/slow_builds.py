"""Tunes a fully unrolled convolution whole, and then with a budget, each time with empty compiler caches.

The whole run's results say how good every configuration is. Needs NumPy.
"""

import tempfile
from pathlib import Path

import stored_spaces
from harness import argument_parser, cltune, describe, follow, isolated, spell


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--budget", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a new folder for the databases, which are otherwise removed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.keep or Path(name)
        common = (stored_spaces.convolution(Path(name), arguments.size), "--cache", "warm")
        environment = isolated(folder / "whole")
        whole, results = follow(arguments.cltune, environment, *common)
        print(f"Whole, on {whole.output['device']}: {describe(whole)}")
        rows = cltune(arguments.cltune, environment, "results", *common).output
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
