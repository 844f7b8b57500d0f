"""Times the enumeration of T1 files' spaces against Kernel Tuner's Searchspace, and the start on huge spaces.

Needs Kernel Tuner, and `cmake --build build --target cltune bench_enumeration`. Each figure is the least of --repeats.

Kernel Tuner  Searchspace(values, conditions) with its default solver, in this process: it ends with every valid
              configuration in memory. Python's start, the imports and the reading of the file are not counted.
produce       From reading the T1 file to every valid configuration in memory, in a new process.
build         The same, up to where they are counted and any one can be had by its number.
check         The whole `cltune check` process, which also plans up to 1,000 launches of a file that can run.
"""

import json
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness import argument_parser, cltune, isolated

NAMES = [f"p{k}" for k in range(12)]
SUM = " + ".join(NAMES)
NUMBER = " + ".join(f"{11**k} * {name}" for k, name in enumerate(NAMES))

# Constraints on 12 parameters with the values 1 to 10.
HUGE = {
    "loose sum": [f"({SUM}) % 7 != 0"],
    "sum, 1 in 1e3": [f"{SUM} <= 36"],
    "sum, 1 in 1e6": [f"{SUM} <= 23"],
    "product": [" * ".join(NAMES) + " <= 10000"],
    "neighbours": [f"({a} + {b}) % 3 == 0" for a, b in pairwise(NAMES)],
    "remainder, 1 in 1e3": [f"({NUMBER}) % 1009 == 5"],
    "remainder, 1 in 1e6": [f"({NUMBER}) % 1000003 == 5"],
    "none, by bounds": [f"{SUM} > 120"],
    "none, by parity": [f"2 * ({SUM}) % 2 == 1"],
}


def write_space(folder: Path, parameters: dict[str, Any], constraints: list[str]) -> Path:
    """A space whose kernel uses every parameter as a macro."""
    (folder / "kernel.cl").write_text(f"kernel void k(global int* y) {{ y[0] = {' + '.join(parameters)}; }}\n")
    space = {
        "source": "kernel.cl",
        "parameters": parameters,
        "constraints": constraints,
        "buffers": {"y": {"type": "int", "size": 1, "access": "out"}},
        "launch": {"kernel": "k", "global": [1], "args": ["y"]},
    }
    path = folder / "space.json"
    path.write_text(json.dumps(space))
    return path


def least_figures(program: Path, space: Path, repeats: int) -> dict[str, float]:
    command = [program.with_name("bench_enumeration"), space]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return {key: min(run[key] for run in runs) for key in runs[0]}


def time_kernel_tuner(parameters: dict[str, Any], constraints: list[str]) -> tuple[float, int]:
    from kernel_tuner.searchspace import Searchspace

    # A T1 file gives values as Python text, which Kernel Tuner itself passes to eval.
    values = {name: list(eval(text)) if isinstance(text, str) else text for name, text in parameters.items()}
    start = time.perf_counter()
    searchspace = Searchspace(values, list(constraints), max_threads=1024)
    return time.perf_counter() - start, searchspace.size


def compare(program: Path, folder: Path, t1: Path, repeats: int) -> None:
    described = json.loads(t1.read_text())["ConfigurationSpace"]
    parameters = {entry["Name"]: entry["Values"] for entry in described["TuningParameters"]}
    constraints = [entry["Expression"] for entry in described.get("Conditions", [])]
    peer, size = min(time_kernel_tuner(parameters, constraints) for _ in range(repeats))
    checks = [cltune(program, isolated(folder), "check", t1.resolve()) for _ in range(repeats)]
    figures = least_figures(program, t1, repeats) | {"check": min(run.seconds for run in checks)}
    if not size == checks[0].output["valid"] == figures["count"]:
        raise RuntimeError(f"{t1}: the counts differ: {size}, {checks[0].output['valid']} and {figures['count']}")
    print(f"{t1.name}: {checks[0].output['combinations']:,} combinations, {size:,} valid")
    print(f"  Kernel Tuner {peer * 1e3:8.1f} ms")
    for key in ("produce", "build", "check"):
        print(f"  {key:12} {figures[key] * 1e3:8.1f} ms {peer / figures[key]:6.0f}x")
    print(f"  contains     {figures['contains'] * 1e9:8.0f} ns")


def time_huge_spaces(program: Path, folder: Path, repeats: int) -> None:
    print(f"{'1e12 combinations':22} {'build':>10} {'sample':>12} {'contains':>10}")
    for name, constraints in HUGE.items():
        space = write_space(folder, dict.fromkeys(NAMES, "range(1, 11)"), constraints)
        figures = least_figures(program, space, repeats)
        line = f"  {name:20} {figures['build'] * 1e3:7.1f} ms"
        if not name.startswith("none"):
            line += f" {figures['sample'] * 1e6:9.1f} us {figures['contains'] * 1e9:7.0f} ns"
        print(line)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="T1 files that you trust")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for t1 in arguments.files:
            compare(arguments.cltune, Path(folder), t1, arguments.repeats)
        time_huge_spaces(arguments.cltune, Path(folder), arguments.repeats)


if __name__ == "__main__":
    main()
