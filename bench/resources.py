"""Compares the resources of gemm's configurations with NVIDIA's own figures, and the ceilings with PyTorch's rates.

    python3 bench/resources.py [--count 50]

Registers and spills are compared with what ptxas says of the PTX that `cltune try --code` writes, and the occupancy
with the driver's calculation for that code. Needs an NVIDIA GPU, ptxas, PyTorch and CuPy.
"""

import re
import sqlite3
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import torch
from harness import SPACES, argument_parser, cltune, describe, isolated, spell


def own_figures(program: Path, environment: dict[str, str], space: Path, folder: Path, row: Any) -> dict[str, Any]:
    words = spell(row["parameters"])
    ptx, cubin = (folder / f"{space.stem}-{'-'.join(words)}.{suffix}" for suffix in ("ptx", "cubin"))
    step = cltune(program, environment, "try", space, *words, "--set", "n=256", "--code", ptx).output["launch"][0]
    ptx.write_bytes(ptx.read_bytes().rstrip(b"\0"))
    capability = "{}{}".format(*torch.cuda.get_device_capability())
    command = ["ptxas", "-v", f"-arch=sm_{capability}", str(ptx), "-o", str(cubin)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    pattern = r"entry function '(\w*gemm\w*)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    name, spill_bytes, registers = next(one for one in re.findall(pattern, log, re.S) if step["kernel"][:4] in one[0])
    size = int(torch.tensor(step["local"]).prod())
    with cupy.cuda.Device(0) as device:
        device.synchronize()
        module = cupy.RawModule(path=str(cubin))
        groups = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
            module.get_function(name).kernel.ptr, size, 0
        )
    occupancy = groups * -(-size // 32) * 32 / device.attributes["MaxThreadsPerMultiProcessor"]
    return {"registers": int(registers), "spill_bytes": int(spill_bytes), "occupancy": occupancy}


def compare_resources(program: Path, environment: dict[str, str], space: Path, folder: Path, count: int) -> None:
    run = cltune(program, environment, "run", space, "--budget", count, "--strategy", "random")
    print(
        f"{space.name}: {describe(run)}",
        run.output["ceiling"],
        *(one["text"] for one in run.output["advice"]),
        sep="\n",
    )
    rows = [row for row in cltune(program, environment, "results", space).output if row["status"] == "ok"]
    with ThreadPoolExecutor(8) as pool:
        figures = list(pool.map(partial(own_figures, program, environment, space, folder), rows))
    for key in ("registers", "spill_bytes", "occupancy"):
        pairs = [(row["resources"].get(key), own[key]) for row, own in zip(rows, figures, strict=True)]
        others = [pair for pair in pairs if pair[0] != pair[1]]
        print(
            f"{key}: {len(rows) - len(others)} of {len(rows)} agree, at {len(set(pairs))} values",
            others[:8],
            flush=True,
        )


def best_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(12):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return float(statistics.median(times[2:]))


def compare_ceilings(database: str) -> None:
    with closing(sqlite3.connect(database)) as connection:
        for row in connection.execute(
            "SELECT platform, c.name, value FROM device_ceilings c JOIN devices d ON d.id = device_id"
        ):
            print(*row)
    x, y, a = torch.rand(1 << 28, device="cuda"), torch.empty(1 << 28, device="cuda"), torch.rand(8192, 8192).cuda()
    print(f"PyTorch copies {2 * x.nbytes / best_ms(lambda: y.copy_(x)) * 1e-6:.0f} GB/s")
    print(f"cuBLAS reaches {2 * 8192**3 / best_ms(lambda: a @ a) * 1e-6:.0f} GFLOP/s")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        environment = isolated(Path(name)) | {
            "CLTUNE_CEILINGS": "on",
            "CLTUNE_SANITIZER": "off",
            "CLTUNE_OCLGRIND": "off",
        }
        for space in ("gemm_cuda.json", "gemm.json"):
            compare_resources(arguments.cltune, environment, SPACES / space, Path(name), arguments.count)
        compare_ceilings(environment["CLTUNE_DB"])


if __name__ == "__main__":
    main()
