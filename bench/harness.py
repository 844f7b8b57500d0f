"""What the benchmarks share: running cltune as a user would, with a database and caches of its own."""

import argparse
import json
import math
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SPACES = ROOT / "search_spaces"
FLUSH_BYTES = 256 << 20


@dataclass(frozen=True)
class Run:
    """One cltune process: what it printed with --json, and its wall time."""

    output: Any
    seconds: float


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cltune", type=Path, default=ROOT / "build" / "cltune", help="the program to measure")
    return parser


def isolated(folder: Path) -> dict[str, str]:
    """The environment with the database and every compiler cache under `folder`, so empty if that is new.

    A device's ceilings are measured only once for a database, so that is left out.
    """
    caches = ("CLTUNE_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "POCL_CACHE_DIR", "XDG_CACHE_HOME")
    for name in caches:
        (folder / name).mkdir(parents=True, exist_ok=True)
    own = {"CLTUNE_DB": str(folder / "results.db"), "CLTUNE_CEILINGS": "off"}
    return os.environ | {name: str(folder / name) for name in caches} | own


def cltune(program: Path, environment: dict[str, str], *arguments: object) -> Run:
    start = time.perf_counter()
    command = [str(program), *map(str, arguments), "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} ended with {done.returncode}:\n{done.stderr}{done.stdout[:3000]}")
    return Run(json.loads(done.stdout), seconds)


@dataclass(frozen=True)
class Result:
    """A correct result, and when a tuner reported it."""

    seconds: float
    parameters: dict[str, int]
    time_ms: float


def follow(
    program: Path,
    environment: dict[str, str],
    *arguments: object,
    until: Callable[[Result], bool] = lambda _: False,
    seconds: float = math.inf,
) -> tuple[Run, list[Result]]:
    """Runs `cltune run` on a space of integer parameters, and notes when each result appears.

    The run is interrupted at the first result for which `until` holds, or at the first line after `seconds`.
    """
    command = [str(program), "run", *map(str, arguments), "--verbose", "--json"]
    results, log = [], []
    is_interrupted = False
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                log.append(line)
                if found := re.match(r"\[[\d,/]+] (.*): ([\d.]+) (ns|us|ms|s)\b", line):
                    parameters = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", found[1])}
                    time_ms = float(found[2]) * {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}[found[3]]
                    results.append(Result(time.perf_counter() - start, parameters, time_ms))
                is_over = bool(results) and (until(results[-1]) or time.perf_counter() - start > seconds)
                if is_over and not is_interrupted:
                    is_interrupted = True
                    process.send_signal(signal.SIGINT)
        elapsed = time.perf_counter() - start
        if (process.returncode != 0 and not is_interrupted) or not results:
            raise RuntimeError(f"{' '.join(command)} ended with {process.returncode}:\n{''.join(log)}")
        output.seek(0)
        return Run(json.load(output), elapsed), results


def spell(parameters: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in parameters.items()]


def describe(run: Run) -> str:
    """A `cltune run`'s counts, and where its time went."""
    parts = [f"{activity} {seconds:.2f}" for activity, seconds in run.output["seconds"].items()]
    rest = run.seconds - sum(run.output["seconds"].values())
    parts.append(f"process start and end {rest:.2f}")
    steadiness = run.output.get("steadiness", {"steady": True})
    disturbed = "" if steadiness["steady"] else f"; disturbed: {steadiness}"
    return f"{run.output['counts']} in {run.seconds:.2f} s: {', '.join(parts)}{disturbed}"


def opencl_device(name: str) -> tuple[int, int]:
    """The platform and the index of the device that cltune calls `name`."""
    import pyopencl

    for platform_index, platform in enumerate(pyopencl.get_platforms()):
        for device_index, device in enumerate(platform.get_devices()):
            if device.name.strip() in name:
                return platform_index, device_index
    raise RuntimeError(f"PyOpenCL does not list {name}")
