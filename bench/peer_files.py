"""Exchanges results with the real Kernel Tuner, in both directions. It needs kernel_tuner and PyOpenCL.

The space has a constraint, a string, a boolean, a float, a build failure and a wrong result.
"""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import jsonschema
import kernel_tuner
import numpy as np
from kernel_tuner import file_utils

SOURCE = """
kernel void fill(global float* y, int n) {
#if block_size_x == 8
#error this size uses too much shared data
#endif
  const int i = get_global_id(0);
  if (i < n) y[i] = (element)(block_size_x == 16 ? 5 : 3);
}
"""
SIZE = 4096
PARAMETERS: dict[str, list[Any]] = {
    "block_size_x": [8, 16, 32, 64],
    "element": ["int", "float"],
    "fast": [False, True],
    "rate": [0.5],
}
CONSTRAINTS = ["block_size_x == 64 or not fast"]
SPACE = {
    "source": "fill.cl",
    "problem": {"n": SIZE},
    "parameters": PARAMETERS,
    "constraints": CONSTRAINTS,
    "buffers": {"y": {"type": "float", "size": "n", "access": "out"}},
    "launch": {"kernel": "fill", "global": ["n"], "local": ["block_size_x"], "args": ["y", {"int": "n"}]},
    "check": [{"buffer": "y", "expected": 3}],
}

Times = dict[str, float | None]


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path

    def cltune(self, database: str, *arguments: object) -> Any:
        environment = harness.isolated(self.folder) | {"CLTUNE_DB": str(self.folder / f"{database}.db")}
        return harness.cltune(self.program, environment, *arguments).output

    def times(self, database: str) -> Times:
        return {key(row["parameters"]): row["time_ms"] for row in self.cltune(database, "results", "fill")}


def key(parameters: dict[str, Any]) -> str:
    return json.dumps([parameters[name] for name in PARAMETERS])


def peer_times(rows: list[dict[str, Any]]) -> Times:
    return {key(row): None if "__error__" in row else float(row["time"]) for row in rows}


def correct(times: Times) -> Times:
    return {configuration: time for configuration, time in times.items() if time is not None}


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"FAILED: {what}\n  found  {found}\n  wanted {wanted}")
    print(f"ok: {what}")


def tune(cache: Path, parameters: dict[str, list[Any]], **options: Any) -> list[dict[str, Any]]:
    arguments = [np.zeros(SIZE, np.float32), np.int32(SIZE)]
    rows, _ = kernel_tuner.tune_kernel(
        "fill",
        SOURCE,
        SIZE,
        arguments,
        parameters,
        restrictions=list(CONSTRAINTS),
        cache=str(cache),
        lang="OpenCL",
        quiet=True,
        **options,
    )
    return list(rows)


def to_peer(bench: Bench, label: str, *flags: object) -> str:
    """Tunes with cltune and has Kernel Tuner replay the export. Returns the device's name."""
    run = bench.cltune(label, "run", bench.folder / "fill.json", "--cache", "warm", *flags)
    ours = bench.times(label)
    cache, t4 = bench.folder / f"{label}_cache.json", bench.folder / f"{label}_t4.json"
    bench.cltune(label, "export", "fill", "--format", "kernel-tuner", "-o", cache)
    bench.cltune(label, "export", "fill", "--format", "t4", "-o", t4)

    replayed = peer_times(tune(cache, PARAMETERS, simulation_mode=True))
    valid = bench.cltune(label, "check", bench.folder / "fill.json")["valid"]
    expect(f"{label}: the simulation visits the whole space, given {run['counts']}", len(replayed), valid)
    expect(f"{label}: it sees cltune's times", correct(replayed), correct(ours))
    rows, _ = kernel_tuner.interface.tune_cache(str(cache), lang="OpenCL", quiet=True)
    expect(f"{label}: so does tune_cache", peer_times(rows), correct(ours))
    jsonschema.validate(json.loads(t4.read_text()), file_utils.output_file_schema("results")[1])
    print(f"ok: {label}: the T4 file meets Kernel Tuner's schema")
    for file in (cache, t4):
        bench.cltune(file.stem, "import", file)
        expect(f"{label}: {file.name} imports as it was exported", bench.times(file.stem), ours)
    return str(run["device"])


def from_peer(bench: Bench, label: str, device: str, *, checked: bool) -> None:
    """Tunes with Kernel Tuner, and imports its cache and its T4 file."""
    cache, t4 = bench.folder / f"{label}_cache.json", bench.folder / f"{label}_t4.json"
    platform, index = harness.opencl_device(device)
    # Kernel Tuner ends at a wrong result, and at any build error that is not worded as the one in SOURCE is.
    parameters = PARAMETERS | {"block_size_x": [8, 32, 64]}
    answer = [np.full(SIZE, 3, np.float32), None] if checked else None
    rows = tune(cache, parameters, answer=answer, platform=platform, device=index)
    file_utils.store_output_file(str(t4), rows, parameters)
    for file, flags in ((cache, []), (t4, ["--name", "fill", "--device", device])):
        imported = bench.cltune(file.stem, "import", file, *flags)["files"][0]
        expect(f"{file.name}: the same times, {imported['counts']}", bench.times(file.stem), peer_times(rows))
        expect(f"{file.name}: verified is {checked}", imported["verified"], checked)
        best = bench.cltune(file.stem, "best", "fill", "--device", device)
        expect(f"{file.name}: the same best", best["time_ms"], min(filter(None, peer_times(rows).values())))


def main() -> None:
    options = harness.argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(options.cltune.resolve(), Path(name))
        os.environ.update(harness.isolated(bench.folder))
        (bench.folder / "fill.cl").write_text(SOURCE)
        (bench.folder / "fill.json").write_text(json.dumps(SPACE))
        device = to_peer(bench, "whole")
        to_peer(bench, "part", "--strategy", "exhaustive", "--budget", 6)
        from_peer(bench, "unchecked", device, checked=False)
        from_peer(bench, "checked", device, checked=True)


if __name__ == "__main__":
    main()
