"""These tests run against an installed package: scripts/check-python makes one."""

import subprocess
import sys

import numpy as np
import pytest

AXPY = """
kernel void axpy(float a, global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += FACTOR * a * x[i];
}
"""


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA card; scripts/test-gpu runs these")


@pytest.fixture(autouse=True)
def own_folder_and_database(tmp_path, monkeypatch):
    monkeypatch.setenv("CLTUNE_DB", str(tmp_path / "results.db"))
    monkeypatch.delenv("CLTUNE_DEVICE", raising=False)
    monkeypatch.setenv("CLTUNE_OCLGRIND", "off")  # It would add half a second to each run.
    monkeypatch.setenv("CLTUNE_SANITIZER", "off")
    monkeypatch.setenv("CLTUNE_CEILINGS", "off")
    monkeypatch.setenv("CLTUNE_LOCK_DIR", str(tmp_path))  # So that tests do not wait for each other.
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")  # One compilation serves every local size.
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_queue():
    import pyopencl
    import pyopencl.array

    return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))


@pytest.fixture
def queue(shared_queue):
    yield shared_queue
    shared_queue.finish()  # PoCL aborts if the environment changes while it links a kernel for a pending launch.


def axpy_call(n=1000, seed=0, **changes):
    """The keywords of a call in which FACTOR=1 is right, and FACTOR=2 wrong."""
    x, y = np.random.default_rng(seed).random((2, n), np.float32)
    return {
        "args": {"a": 2.5, "x": x, "y": y, "n": n},
        "parameters": {"FACTOR": [1, 2]},
        "global_size": "n",
        "expected": {"y": y + 2.5 * x},
    } | changes


def command(*words):
    return subprocess.run([sys.executable, "-m", "cltune", *words], capture_output=True, text=True, check=True).stdout
