"""Times each command, and the Python package's calls that python_costs.py leaves out, on small and large databases.

One configuration at each size is really measured, and the other results are made up, each with three samples. A time is
the least of --repeats, and includes starting the process. The Python calls need the package, and pandas for to_pandas.
"""

import importlib
import itertools
import json
import math
import os
import pickle
import random
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from harness import argument_parser, cltune, isolated

# The number of sizes, and of results at each.
INPUTS = {"small": (1, 100), "large": (1, 100_000), "many-sizes": (50, 2000)}
TIMED_ELSEWHERE = {"capture", "apply"}  # By capture_overhead.py.

# The names are those of a kernel of CLBlast's, so that every format can hold the results.
NAME = "Xgemm"
PARAMETERS = ["GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB"]
PARAMETERS += ["NDIMC", "NWG", "SA", "SB", "STRM", "STRN", "VWM", "VWN"]
SOURCE = "kernel void Xgemm(global float* y, uint n) { if (get_global_id(0) < n) y[get_global_id(0)] = 1; }\n"
FIRST_SIZE = 1000

Case = tuple[str, Callable[[], object]]


def write_space(folder: Path, configurations: int) -> dict[str, list[int]]:
    lists = {name: [1] for name in PARAMETERS}
    for name in itertools.cycle(PARAMETERS):
        if math.prod(map(len, lists.values())) > configurations:
            break
        lists[name].append(2 * lists[name][-1])
    lists = dict(sorted({**lists, "PRECISION": [32]}.items()))  # The database sorts them too.
    space = {
        "name": NAME,
        "source": "kernel.cl",
        "problem": {"n": FIRST_SIZE},
        "parameters": lists,
        "default": {name: values[0] for name, values in lists.items()},
        "buffers": {"y": {"type": "float", "size": "n", "access": "out"}},
        "launch": {"kernel": NAME, "global": ["n"], "local": ["16 * MWG"], "args": ["y", {"uint": "n"}]},
        "check": [{"buffer": "y", "expected": "1"}],
    }
    (folder / "kernel.cl").write_text(SOURCE)
    (folder / "space.json").write_text(json.dumps(space))
    return lists


def make_up_results(database: Path, lists: dict[str, list[int]], count: int) -> None:
    """Gives each run `count` results, of which one in 20 is a failure. They are slower than its real winner."""
    draw = random.Random(0)
    others = draw.sample(list(itertools.product(*lists.values()))[1:], count - 1)
    with closing(sqlite3.connect(database)) as connection, connection:
        insert = "INSERT INTO configurations (space_id, parameters) SELECT id, json(?) FROM spaces"
        ids = [connection.execute(insert, [json.dumps(dict(zip(lists, one, strict=True)))]).lastrowid for one in others]
        runs = connection.execute("SELECT r.id, t.id, problem FROM runs r JOIN tunings t ON t.id = tuning_id")
        for (run, tuning, problem), (k, configuration) in itertools.product(runs.fetchall(), enumerate(ids)):
            time_ms = None if k % 20 == 0 else 100 * draw.lognormvariate(2, 0.5)
            result = connection.execute(
                "INSERT INTO results (tuning_id, configuration_id, run_id, status, time_ms, build_ms, passed_check_at,"
                " elapsed_s, registers, local_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 32, 0)",
                [
                    tuning,
                    configuration,
                    run,
                    "ok" if time_ms else "build_failed",
                    time_ms,
                    90 + k % 7,
                    bool(time_ms),
                    k,
                ],
            ).lastrowid
            if time_ms:
                samples = [(run, configuration, ordinal, time_ms * (0.99 + ordinal / 100)) for ordinal in range(3)]
                connection.executemany("INSERT INTO samples VALUES (?, ?, 'screening', ?, ?)", samples)
            else:
                connection.execute(
                    "INSERT INTO failures VALUES (?, 'build', 'made up', NULL, '', ?)", [result, problem]
                )


def write_ktt(path: Path, rows: list[dict[str, Any]]) -> None:
    """The one format that cltune reads but does not write."""
    results = [
        {
            "KernelName": NAME,
            "Status": "Ok" if row["status"] == "ok" else "CompilationFailed",
            "TotalDuration": row["time_ms"],
            "Configuration": [{"Name": name, "Value": value} for name, value in row["parameters"].items()],
        }
        for row in rows
    ]
    path.write_text(json.dumps({"Metadata": {"TimeUnit": "Milliseconds", "Device": "Made up"}, "Results": results}))


def prepare(program: Path, folder: Path, sizes: int, count: int) -> None:
    """Writes the space, results.db and a file of each format, unless an earlier call has."""
    if (folder / "ktt").exists():
        return
    run = partial(cltune, program, isolated(folder))
    lists = write_space(folder, count)
    listed = ",".join(str(FIRST_SIZE + 100 * k) for k in range(sizes))
    run("run", folder / "space.json", f"--set=n={listed}", "--budget=1", "--cache=warm")
    make_up_results(folder / "results.db", lists, count)
    for form in ("csv", "t4", "kernel-tuner", "clblast"):
        run("export", NAME, f"--format={form}", f"--set=n={FIRST_SIZE}", "-o", folder / form)
    write_ktt(folder / "ktt", run("results", NAME, f"--set=n={FIRST_SIZE}").output)


def command_lines() -> Iterator[str]:
    """They run in the input's folder. Before each, new.db is removed, and copy.db is made a copy of the database."""
    one = f"--set=n={FIRST_SIZE}"
    yield from ("--version", "manual man", "devices", "init kernel.cl --no-search -o -", "check space.json")
    yield from ("check space.json --winners results.db", "list", f"best {NAME}", f"best {NAME} --set=n=1234")
    yield from (f"results {NAME}", f"results {NAME} --json", f"report {NAME} -o -")
    yield from (f"export {NAME} --format={form}" for form in ("db -o new.db", "header", "csv"))
    yield from (f"export {NAME} --format={form} {one}" for form in ("t4", "kernel-tuner", "clblast"))
    yield from (f"import {form} --db=new.db" for form in ("t4", "kernel-tuner", "clblast", "ktt"))
    yield from ("merge results.db --db=new.db", "merge results.db --db=copy.db")
    yield from (f"delete {NAME} {one} --dry-run", f"delete {NAME} {one} --db=copy.db", f"delete {NAME} -y --db=copy.db")
    yield from ("simulate csv --budget=50", "try space.json --cache=warm", "compare space.json --against=copy.db")
    yield "run space.json --cache=warm --budget=1 --db=copy.db"


def command_cases(program: Path, folder: Path, outputs: Path) -> Iterator[Case]:
    def run(line: str) -> None:
        with open(outputs / re.sub(r"\W+", "_", line), "w") as output:
            done = subprocess.run(
                [program, *line.split()], cwd=folder, stdout=output, stderr=subprocess.PIPE, text=True
            )
        if done.returncode != 0:
            raise RuntimeError(f"cltune {line} ended with {done.returncode}:\n{done.stderr}")

    return ((line, partial(run, line)) for line in command_lines())


def python_cases(folder: Path) -> Iterator[Case]:
    package = importlib.import_module("cltune")
    warnings.simplefilter("ignore", package.TuningWarning)  # The kernel uses few of its parameters.
    copy = folder / "copy.db"
    yield "python: import cltune", partial(subprocess.run, [sys.executable, "-c", "import cltune"], check=True)
    yield "python: best, the first call", partial(package.best, NAME, database=copy)
    yield "python: export", partial(package.export, folder / "new.db", NAME, database=copy)
    resume = partial(package.run, folder / "space.json", cache="warm", budget=1, progress=False)
    yield "python: run", partial(resume, database=copy)
    result = resume(database=shutil.copy(folder / "results.db", folder / "python.db"))
    yield "python: Result.to_pandas", result.to_pandas
    yield "python: Result.to_html", result.to_html
    yield "python: pickling a Result", lambda: pickle.loads(pickle.dumps(result))


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def wall_and_cpu(action: Callable[[], object], folder: Path) -> tuple[float, float]:
    (folder / "new.db").unlink(missing_ok=True)
    shutil.copy(folder / "results.db", folder / "copy.db")
    wall, cpu = time.perf_counter(), cpu_seconds()
    action()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--only", default="", help="a regular expression for the lines to time")
    parser.add_argument("--python", action="store_true", help="time the Python package instead of the program")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs for the next time, and the outputs")
    arguments = parser.parse_args()
    program = arguments.cltune.resolve()
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    commands = set(re.findall(r"^  (\w+)  ", usage, re.MULTILINE))
    if untimed := commands - TIMED_ELSEWHERE - {line.split()[0] for line in command_lines()}:
        sys.exit(f"no line times {', '.join(sorted(untimed))}")
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.inputs:
            folder = (arguments.keep or Path(temporary)).resolve() / name
            os.environ.update(isolated(folder))
            sizes, count = INPUTS[name]
            prepare(program, folder, sizes, count)
            outputs = folder / f"from-{program.name}"
            outputs.mkdir(exist_ok=True)
            print(f"{f'{name}: {sizes} x {count:,} results':62} wall s   CPU s", flush=True)
            for line, action in python_cases(folder) if arguments.python else command_cases(program, folder, outputs):
                if re.search(arguments.only, line):
                    walls, cpus = zip(*(wall_and_cpu(action, folder) for _ in range(arguments.repeats)), strict=True)
                    print(f"  {line:60}{min(walls):7.3f} {min(cpus):7.3f}", flush=True)


if __name__ == "__main__":
    main()
