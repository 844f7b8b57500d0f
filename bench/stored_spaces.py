"""Spaces whose inputs and reference are files, so that a timed run does not compute them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from harness import ROOT, SPACES


def write(folder: Path, space: dict[str, Any], arrays: dict[str, Any]) -> Path:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    (folder / "space.json").write_text(json.dumps(space))
    return folder / "space.json"


def gemm(folder: Path, n: int) -> Path:
    a, b = workloads.gemm([], n).arguments[:2]
    c = (a.reshape(n, n).astype(np.float64) @ b.reshape(n, n)).astype(np.float32).ravel()
    space = json.loads((SPACES / "gemm.json").read_text())
    # Stored inputs fix the size, and a default would give cltune a start that its peer lacks.
    del space["check_at"], space["default"]
    space |= {"source": str(ROOT / "kernels/gemm.cl"), "problem": {"n": n}}
    space["check"] = [{"buffer": "c", "file": "c.npy", "rtol": 1e-5, "atol": 2e-7 * n}]
    for name in "ab":
        space["buffers"][name]["fill"] = {"file": f"{name}.npy"}
    return write(folder, space, {"a": a, "b": b, "c": c})


def write_filter(folder: Path, space: dict[str, Any], pixels: Any, weights: Any, filtered: Any, rtol: float) -> Path:
    """Completes a space for the kernel `convolution` on a square of pixels."""
    n = len(pixels)
    space = space | {
        "name": "convolution",
        "buffers": {
            "pixels": {"type": "float", "size": n * n, "access": "in", "fill": {"file": "pixels.npy"}},
            "weights": {"type": "float", "size": weights.size, "access": "in", "fill": {"file": "weights.npy"}},
            "filtered": {"type": "float", "size": n * n, "access": "out"},
        },
        "launch": {
            "kernel": "convolution",
            "global": [n, f"ceil_div({n}, ROWS)"],
            "local": ["GROUP_X", "GROUP_Y"],
            "args": ["pixels", "weights", "filtered", {"int": n}, {"int": n}],
        },
        "check": [{"buffer": "filtered", "file": "filtered.npy", "rtol": rtol}],
    }
    return write(folder, space, {"pixels": pixels.ravel(), "weights": weights.ravel(), "filtered": filtered.ravel()})


def convolution(folder: Path, n: int) -> Path:
    """A fully unrolled 17 x 17 filter, whose builds grow with ROWS, and whose largest tiles exceed local memory."""
    workload = workloads.unrolled_convolution([], n)
    pixels, weights = workload.arguments[:2]
    side = 2 * workloads.RADIUS + 1
    padded = np.pad(pixels.reshape(n, n), workloads.RADIUS, "edge")
    filtered = sum(weight * padded[k // side :, k % side :][:n, :n] for k, weight in enumerate(weights))
    (folder / "convolution.cl").write_text(workload.source)
    space = {
        "source": "convolution.cl",
        "parameters": {
            "STAGE": [0, 1],
            "GROUP_X": [16, 32, 48, 64, 96, 128],
            "GROUP_Y": [1, 2, 4, 8, 16],
            "ROWS": [1, 2, 3, 4, 6, 8, 12, 16],
        },
        "constraints": ["32 <= GROUP_X * GROUP_Y <= 1024"],
    }
    return write_filter(folder, space, pixels.reshape(n, n), weights, filtered, 1e-4)
