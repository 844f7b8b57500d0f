"""Simulates tuning across MPI ranks, with a table's recorded build and run times played back as waits.

The ranks, their messages, the search and the database are real; no device is used. Efficiency is the time that one rank
would have waited for the same results, over the ranks times the wall time from the first request to the end of the
finals. Build bench_scaling first.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

from harness import ROOT


def simulate(program: Path, ranks: int, *arguments: object) -> Any:
    command = ["mpirun", "--oversubscribe", "-n", str(ranks), str(program), *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="with a compile_ms column")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "bench_scaling")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--each", type=int, default=60, help="configurations for each rank")
    parser.add_argument("--ceiling-budget", type=int, default=4000)
    arguments = parser.parse_args()
    print("SIMULATION: recorded times played back as waits")
    for ranks in arguments.ranks:
        for strategy in ("model", "random"):
            run = simulate(arguments.program, ranks, arguments.table, arguments.each * ranks, strategy, 1)
            print(
                f"{ranks:3} ranks, {strategy:7}{run['measured']:5} configurations in {run['seconds']:5.1f} s, "
                f"against {run['alone_seconds']:6.1f} s alone: {run['alone_seconds'] / ranks / run['seconds']:6.1%} "
                f"efficiency; best {run['best_ms']:.4f} ms",
                flush=True,
            )
    ranks = max(arguments.ranks)
    for strategy in ("model", "random"):
        run = simulate(arguments.program, ranks, arguments.table, arguments.ceiling_budget, strategy, 0)
        print(f"rank 0's ceiling, {ranks} ranks, {strategy:7}{run['measured'] / run['seconds']:7.0f} results a second")


if __name__ == "__main__":
    main()
