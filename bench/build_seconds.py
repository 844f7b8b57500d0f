"""Adds up the recorded build times of what a search measures until it comes within 5% of a table's optimum.

Each figure is the mean over the seeds. The baseline searches with a budget, since its `simulate` need not have --time.
"""

import os
import statistics
from pathlib import Path

from harness import argument_parser, cltune
from search import Table, read_table

MOST_EVALUATIONS = 400


def build_seconds(program: Path, table: Table, *options: object) -> float:
    arguments = ("simulate", table.path, "--strategy", "model", "--budget", MOST_EVALUATIONS, *options)
    output = cltune(program, dict(os.environ), *arguments).output
    total_ms = 0.0
    for row in output["trace"]:
        total_ms += float(table.rows[row][table.heading.index("compile_ms")])
        if table.time_ms(row) <= 1.05 * output["optimum_ms"]:
            break
    return total_ms / 1000


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help=".csv or .csv.gz files with a column compile_ms")
    parser.add_argument("--baseline", type=Path, required=True, help="another cltune program")
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    ratios = []
    for table in map(read_table, arguments.tables):
        ours = statistics.mean(build_seconds(arguments.cltune, table, "--seed", k, "--time", 1e6) for k in seeds)
        theirs = statistics.mean(build_seconds(arguments.baseline, table, "--seed", k) for k in seeds)
        ratios.append(theirs / ours)
        print(f"{table.path.name:30}{ours:6.0f} s against {theirs:6.0f} s  {ratios[-1]:.2f}x", flush=True)
    print(f"The geometric mean is {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
