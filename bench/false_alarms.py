"""Whether the search for data races refutes any right configuration of the shipped spaces.

    false_alarms.py [--cltune PROGRAM] [--budget N] [SPACE ...]

Each space gets a random search with no search for races. `cltune try` then puts each correct result to Oclgrind.
"""

import argparse
import collections
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def ask(cltune: Path, words: list[str], variables: dict[str, str]) -> Any:
    command = [str(cltune), *words, "--json"]
    return json.loads(subprocess.run(command, env=os.environ | variables, capture_output=True, check=False).stdout)


def verdicts_of(cltune: Path, space: Path, budget: int, database: Path) -> collections.Counter[str]:
    variables = {"CLTUNE_DB": str(database)}
    search = ["--budget", str(budget), "--strategy", "random", "--seed", "1", "--cache", "warm"]
    ask(cltune, ["run", str(space), *search], variables | {"CLTUNE_OCLGRIND": "off"})
    verdicts: collections.Counter[str] = collections.Counter()
    for result in ask(cltune, ["results", str(space)], variables):
        if result["status"] != "ok":
            continue
        values = [f"{name}={value}" for name, value in result["parameters"].items()]
        trial = ask(cltune, ["try", str(space), *values, "--cache", "warm"], variables)
        check = trial["race_check"]
        if trial["status"] == "ok" and check["passed"]:
            verdicts["clean"] += 1
        elif trial["status"] == "ok" and check["detail"].startswith("Not checked"):
            verdicts["not checked"] += 1
        else:
            verdicts["refuted"] += 1
            print(f"  {' '.join(values)}: {trial['status']}: {check}")
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cltune", type=Path, default=ROOT / "build/cltune")
    parser.add_argument("--budget", type=int, default=20)
    in_opencl = [space for space in sorted(ROOT.glob("search_spaces/*.json")) if not space.stem.endswith("_cuda")]
    parser.add_argument("spaces", nargs="*", type=Path, default=in_opencl)
    arguments = parser.parse_args()
    total: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for space in arguments.spaces:
            verdicts = verdicts_of(arguments.cltune, space, arguments.budget, Path(folder) / "results.db")
            print(f"{space.stem}: {dict(verdicts)}", flush=True)
            total += verdicts
    print(f"All {total.total()}: {dict(total)}")


if __name__ == "__main__":
    main()
