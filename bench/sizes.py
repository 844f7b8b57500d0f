"""Tunes a range, and measures what look-ups lose at other sizes against tuning at each.

At each size, a copy of the database gets a search of its own, and then the portfolio and that search's winner race in
one set of finals. The loss with racing is that of the best of the portfolio, which is what a race keeps.
"""

import json
import math
import random
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from harness import ROOT, SPACES, argument_parser, cltune, isolated

CASES = {
    "gemm": {"n": (128, 4096)},
    "convolution": {"w": (256, 4096), "h": (256, 4096)},
    "reduce": {"n": (10_000, 100_000_000)},
}


def shortlist(name: str, configurations: list[dict[str, Any]], folder: Path) -> Path:
    """The space with only these configurations."""
    space = json.loads((SPACES / f"{name}.json").read_text())
    space["source"] = str(ROOT / "kernels" / f"{name}.cl")
    space.pop("default")
    tests = (" and ".join(f"{key} == {value!r}" for key, value in one.items()) for one in configurations)
    space["constraints"] = [*space.get("constraints", []), " or ".join(f"({test})" for test in tests)]
    path = folder / "shortlist.json"
    path.write_text(json.dumps(space))
    return path


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("space", choices=CASES)
    parser.add_argument("--time", type=float, default=60, help="seconds for the range")
    parser.add_argument("--each", type=float, default=4, help="seconds for the search at each size")
    parser.add_argument("--sizes", type=int, default=30)
    parser.add_argument("--shrink", type=int, default=1, help="divides the ranges, for a slow device")
    parser.add_argument("--keep", type=Path, help="a new folder for the databases, which are otherwise removed")
    arguments = parser.parse_args()
    name = arguments.space
    ranges = {key: (low // arguments.shrink, high // arguments.shrink) for key, (low, high) in CASES[name].items()}
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        environment = isolated(folder)

        def run(*words: object) -> Any:
            return cltune(arguments.cltune, environment, *words).output

        def query(*words: object) -> Any:
            """Asks the database alone, since a driver is slow to start."""
            return cltune(arguments.cltune, environment | {"OCL_ICD_VENDORS": f"{folder}/"}, *words).output

        sets = [f"--set={key}={low}..{high}" for key, (low, high) in ranges.items()]
        tuned = run("run", SPACES / f"{name}.json", *sets, "--time", arguments.time)
        print(f"{name} on {tuned['device']}: {tuned['sizes']} sizes, estimated loss {tuned['mean_loss']}", flush=True)
        losses: dict[str, list[float]] = {"look-up": [], "racing": []}
        for k in range(10 * arguments.sizes):
            problem = {key: round(math.exp(draw.uniform(*map(math.log, ends)))) for key, ends in ranges.items()}
            sets = [f"--set={key}={size}" for key, size in problem.items()]
            served = query("best", name, *sets)
            if served["match"] == "exact":
                continue
            copy = shutil.copy(folder / "results.db", folder / f"search-{k}.db")
            found = run("run", SPACES / f"{name}.json", *sets, "--time", arguments.each, "--db", copy)
            offered = [served["parameters"], *tuned["portfolio"]]
            race = ["--db", folder / f"race-{k}.db"]
            run("run", shortlist(name, [*offered, found["best"]["parameters"]], folder), *sets, *race)
            rows = [row for row in query("results", name, *race) if row["status"] == "ok"]
            best = rows[0]["time_ms"]
            losses["look-up"].append(next(row["time_ms"] for row in rows if row["parameters"] == offered[0]) / best)
            losses["racing"].append(next(row["time_ms"] for row in rows if row["parameters"] in offered) / best)
            clock = found["steadiness"]["clock_mhz"]
            print(f"  {problem}: {losses['look-up'][-1]:.3f}, {losses['racing'][-1]:.3f}; {clock} MHz", flush=True)
            if len(losses["racing"]) == arguments.sizes:
                break
    for way, values in losses.items():
        print(f"{way}: {statistics.geometric_mean(values):.3f}x on average, {max(values):.2f}x at worst")


if __name__ == "__main__":
    main()
