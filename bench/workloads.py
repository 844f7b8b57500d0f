"""Kernels with their data and configurations, described so that Kernel Tuner or plain PyOpenCL can launch them."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT

SUM_SIZE = 10_000_000
RADIUS = 8
SUM_VALUES = {"BLOCKED": [0, 1], "workgroups": [2**k for k in range(3, 10)], "block_size_x": [4, 8, 16, 32, 64, 128]}


@dataclass(frozen=True)
class Launch:
    """One configuration. `local` is None where the driver chooses."""

    parameters: dict[str, Any]
    kernel: str
    macros: dict[str, Any]
    items: tuple[int, ...]
    local: tuple[int, ...] | None


@dataclass(frozen=True)
class Workload:
    """Arguments are arrays, NumPy scalars, or the text "local" for a float for each work-item."""

    source: str
    arguments: list[Any]
    launches: list[Launch]


def flat_source(path: Path) -> str:
    """A kernel file with its includes written out."""
    text = path.read_text().replace("#pragma once", "")
    return re.sub(r'#include "(.+)"', lambda include: flat_source(path.parent / include[1]), text)


def combinations(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


def uniform(size: int, seed: int, low: float = 0) -> Any:
    return np.random.default_rng(seed).uniform(low, 1, size).astype(np.float32)


def macro_sum() -> Workload:
    launches = [
        Launch(p, "partial_sums", p, (p["workgroups"] * p["block_size_x"],), (p["block_size_x"],))
        for p in combinations(SUM_VALUES)
    ]
    arguments = [uniform(SUM_SIZE, 1), np.zeros(512, np.float32), np.uint64(SUM_SIZE)]
    return Workload(flat_source(ROOT / "bench/sum_macros.cl"), arguments, launches)


def shipped_sum(configurations: list[dict[str, Any]], n: int) -> Workload:
    launches = [
        Launch(p, f"sum_{p['pattern']}", {}, (p["workgroups"] * p["local_size"],), (p["local_size"],))
        for p in configurations
    ]
    arguments = [uniform(n, 1), np.zeros(max(p["workgroups"] for p in configurations), np.float32), "local"]
    return Workload(flat_source(ROOT / "kernels/sum.cl"), [*arguments, np.uint64(n)], launches)


def saxpy(configurations: list[dict[str, Any]], n: int) -> Workload:
    def launch(p: dict[str, Any]) -> Launch:
        local = p["local_size"]
        items = p["workgroups"] * (local or 256) or -(-n // (256 * p["VECTOR"] * p["WORK"])) * 256
        macros = {name: p[name] for name in ("PATTERN", "VECTOR", "WORK")}
        return Launch(p, "saxpy", macros, (-(-items // (local or 1)) * (local or 1),), (local,) if local else None)

    arguments = [np.float32(2.5), uniform(n, 1), uniform(n, 2), np.uint64(n)]
    return Workload(flat_source(ROOT / "kernels/saxpy.cl"), arguments, [launch(p) for p in configurations])


def gemm_launch(n: int, p: dict[str, Any]) -> Launch:
    items = (p["TILE_M"] // p["ITEM_M"]) * (p["TILE_N"] // p["ITEM_N"])
    return Launch(p, "gemm", p, (-(-n // p["TILE_N"]) * items, -(-n // p["TILE_M"])), (items, 1))


def gemm(configurations: list[dict[str, Any]], n: int) -> Workload:
    arguments = [uniform(n * n, 1, -1), uniform(n * n, 2, -1), np.zeros(n * n, np.float32), np.uint32(n)]
    return Workload(flat_source(ROOT / "kernels/gemm.cl"), arguments, [gemm_launch(n, p) for p in configurations])


def convolution_launch(n: int, p: dict[str, Any]) -> Launch:
    x, y = p["GROUP_X"], p["GROUP_Y"]
    return Launch(p, "convolution", p, (-(-n // x) * x, -(-n // (y * p["ROWS"])) * y), (x, y))


def unrolled_convolution(configurations: list[dict[str, Any]], n: int) -> Workload:
    fixed = f"#define RADIUS {RADIUS}\n#define IMAGE 0\n#define UNROLL 1\n"
    source = fixed + flat_source(ROOT / "kernels/convolution.cl")
    inputs = [uniform(n * n, 1), uniform((2 * RADIUS + 1) ** 2, 2)]
    arguments = [*inputs, np.zeros(n * n, np.float32), np.int32(n), np.int32(n)]
    return Workload(source, arguments, [convolution_launch(n, p) for p in configurations])
