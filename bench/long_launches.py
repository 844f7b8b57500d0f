"""Times how soon a search comes within 2% of the best, with and without dismissing configurations by parts of a launch.

Each seed searches once in each way, with empty compiler caches, and the times include starting the process. The best is
the fastest configuration that any search with parts found. A configuration's time is the median over the runs that
launched it whole. No search goes on to its finals. A search with --whole-launches ends once it is within 2% too, or
else after --whole-time seconds.
"""

import json
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import stored_spaces
from harness import ROOT, SPACES, Result, argument_parser, describe, follow, isolated, spell

RADIUS = 60


def small_numbers(count: int, seed: int) -> Any:
    """Sums of their products are exact in any order."""
    return np.random.default_rng(seed).integers(-3, 4, count).astype(np.float32)


def gemm(folder: Path, n: int) -> Path:
    """Each factor is an outer product, so that the reference takes no time to make."""
    u, v, w, z = (small_numbers(n, seed) for seed in range(4))
    space = json.loads((SPACES / "gemm.json").read_text())
    del space["check_at"]
    space |= {"source": str(ROOT / "kernels/gemm.cl"), "problem": {"n": n}, "check": {"buffer": "c", "file": "c.npy"}}
    for name in "ab":
        space["buffers"][name]["fill"] = {"file": f"{name}.npy"}
    arrays = {"a": np.outer(u, v), "b": np.outer(w, z), "c": np.outer(u * (v @ w), z)}
    return stored_spaces.write(folder, space, {name: array.ravel() for name, array in arrays.items()})


def convolution(folder: Path, n: int) -> Path:
    """A filter of 121 x 121. A pixel is its row's number plus its column's, so the reference filters two lines."""
    side = 2 * RADIUS + 1
    rows, columns = small_numbers(n, 0), small_numbers(n, 1)
    weights = small_numbers(side * side, 2).reshape(side, side)
    down, across = (
        np.correlate(np.pad(line, RADIUS, "edge"), weights.sum(axis)) for line, axis in ((rows, 1), (columns, 0))
    )
    parameters = {
        "GROUP_X": [4, 8, 16, 32, 64, 128, 256],
        "GROUP_Y": [1, 2, 4, 8, 16, 32],
        "ROWS": [1, 2, 3, 4, 6, 8, 12, 16],
    }
    space = {
        "source": str(ROOT / "kernels/convolution.cl"),
        "options": f"-D RADIUS={RADIUS} -D IMAGE=0 -D STAGE=0 -D UNROLL=0",
        "parameters": parameters,
        "constraints": ["8 <= GROUP_X * GROUP_Y <= 512"],
    }
    return stored_spaces.write_filter(folder, space, rows[:, None] + columns, weights, down[:, None] + across, 1e-5)


def heat(folder: Path, n: int) -> Path:
    """The shipped loop of up to 1,000 passes."""
    space = json.loads((SPACES / "heat.json").read_text())
    space |= {"source": str(ROOT / "kernels/heat.cl"), "problem": space["problem"] | {"n": n}}
    return stored_spaces.write(folder, space, {})


KERNELS = {"gemm": gemm, "convolution": convolution, "heat": heat}


def near_the_best(searches: list[list[Result]]) -> Callable[[Result], bool]:
    times_ms = defaultdict(list)
    for result in (result for results in searches for result in results):
        times_ms[str(result.parameters)].append(result.time_ms)
    medians = {parameters: statistics.median(times) for parameters, times in times_ms.items()}
    bar_ms = 1.02 * min(medians.values())
    return lambda result: medians.get(str(result.parameters), result.time_ms) <= bar_ms


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("kernel", choices=KERNELS)
    parser.add_argument("size", type=int, help="the length of a side; the best launch should take 100 ms or more")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--time", type=float, default=20, help="seconds for each search with parts")
    parser.add_argument("--whole-time", type=float, default=80)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        space = KERNELS[arguments.kernel](folder, arguments.size)

        def search(seed: int, until: Callable[[Result], bool], seconds: float, *flags: object) -> list[Result]:
            environment = isolated(Path(tempfile.mkdtemp(dir=folder)))
            words = (space, "--seed", seed, "--time", seconds, *flags)
            run, results = follow(arguments.cltune, environment, *words, until=until, seconds=seconds)
            best = min(results, key=lambda result: result.time_ms)
            print(f"{run.output['device']}: {describe(run)}; {best.time_ms:.1f} ms for", *spell(best.parameters))
            return results

        seeds = range(arguments.seeds)
        with_parts = [search(seed, lambda _: False, arguments.time) for seed in seeds]
        is_near = near_the_best(with_parts)
        whole = [search(seed, is_near, arguments.whole_time, "--whole-launches") for seed in seeds]

    medians = []
    for label, searches in (("With parts", with_parts), ("Whole launches", whole)):
        seconds = [next((result.seconds for result in results if is_near(result)), np.inf) for results in searches]
        medians.append(statistics.median(seconds))
        print(f"{label}: within 2% after {', '.join(f'{each:.1f}' for each in seconds)} s")
    print(f"The ratio of the medians is {medians[1] / medians[0]:.1f}.")


if __name__ == "__main__":
    main()
