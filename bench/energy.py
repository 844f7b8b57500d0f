"""Tunes gemm for energy in several fresh runs over the same configurations, and counts the runs that agree."""

import json
import tempfile
from collections import Counter
from pathlib import Path

from harness import ROOT, SPACES, argument_parser, cltune, isolated, spell


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--budget", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = isolated(folder)
        space = json.loads((SPACES / "gemm.json").read_text())
        space |= {"source": str(ROOT / "kernels" / "gemm.cl"), "objective": "energy_mj"}
        (folder / "gemm.json").write_text(json.dumps(space))
        flags = ["--set", f"n={arguments.size}", "--strategy", "random", "--budget", arguments.budget]
        leaders = []  # Each run's winner, and then its ties.
        for k in range(arguments.runs):
            database = ["--db", folder / f"{k}.db"]
            run = cltune(arguments.cltune, environment, "run", folder / "gemm.json", *flags, *database)
            best = run.output["best"]
            leaders.append([" ".join(spell(timing["parameters"])) for timing in [best, *best["ties"]]])
            results = cltune(arguments.cltune, environment, "results", "gemm", *database).output
            first = [row for row in results if row["place"]][:3]
            finalists = ", ".join(f"{row['energy_mj']:.1f} mJ in {row['time_ms']:.4f} ms" for row in first)
            print(f"{run.output['device']} at {run.output['steadiness']['clock_mhz']} MHz, {run.seconds:.0f} s")
            print(f"  {leaders[-1][0]}, with {len(best['ties'])} ties\n  The first three: {finalists}", flush=True)
    usual, wins = Counter(run[0] for run in leaders).most_common(1)[0]
    agreeing = sum(usual in run for run in leaders)
    print(f"One configuration won {wins} runs of {len(leaders)}, and won or tied in {agreeing}.")


if __name__ == "__main__":
    main()
