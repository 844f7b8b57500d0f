"""Isolation, Ctrl-C, threads, terminals and notebooks."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
from conftest import AXPY, axpy_call

import cltune

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


def test_a_crash_and_a_hang_are_only_failures():
    source = """
    kernel void set(global volatile int* y) {
      if (FAULT == 1) *(global volatile int*)(size_t)8 = 1;
      do y[0] = 5; while (FAULT == 2);
    }"""
    call = {"args": {"y": cltune.out(size=1)}, "global_size": 1, "expected": 5, "timeout": 1, "device": "cpu"}
    result = cltune.tune(source, parameters={"FAULT": [1, 2, 0]}, **call)
    assert {one.parameters["FAULT"]: one.status for one in result.failures} == {1: "crashed", 2: "timed_out"}


def test_ctrl_c_keeps_the_results_and_the_same_call_resumes(monkeypatch):
    def interrupt_once(bar):
        if bar.latest and not sent:
            sent.append(True)
            os.kill(os.getpid(), signal.SIGINT)

    sent = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore the signal.
    monkeypatch.setattr("cltune._progress.ProgressBar.draw", interrupt_once)
    call = axpy_call(parameters={"FACTOR": [1], "ls": range(1, 21)}, local_size="ls")
    with pytest.raises(KeyboardInterrupt) as raised:
        cltune.tune(AXPY, **call)
    kept = len(raised.value.result.timings)
    assert 0 < kept < 20
    assert [thread for thread in threading.enumerate() if thread.name == "cltune"] == []
    assert cltune.tune(AXPY, **call, budget=1).reused == kept


def test_tunings_on_several_threads_overlap():
    meeting = threading.Barrier(2, timeout=60)

    def tune(n):
        def reference(a, x, y):
            meeting.wait()  # Neither gets here if the other holds the interpreter's lock.
            return y + a * x

        return cltune.tune(AXPY, **axpy_call(n, expected=reference)).best.parameters

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(tune, [100, 200])) == [{"FACTOR": 1}] * 2


def test_pyopencl_arrays_and_queues_can_be_given_to_tune(queue):
    import pyopencl.array

    call = axpy_call()
    on_device = {name: pyopencl.array.to_device(queue, call["args"][name]) for name in "xy"}
    assert cltune.tune(AXPY, **call | {"args": call["args"] | on_device}, device=queue).best.parameters == {"FACTOR": 1}
    assert np.array_equal(on_device["y"].get(), call["args"]["y"])


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not():
    line = [sys.executable, "-c", "import cltune; cltune.run('sum', n=1000, budget=1)"]
    assert subprocess.run(line, capture_output=True, check=True).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run(line, stderr=theirs, check=True)
    assert b"sum [--------------------]" in os.read(ours, 1000)


def test_the_notebook_shows_its_progress_and_the_report():
    notebook = nbformat.read(EXAMPLES / "tuning.ipynb", as_version=4)
    shown = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, timeout=120).execute()
    for markup in ("<progress", "<iframe", "<table"):
        assert any(markup in text for text in shown)


@pytest.mark.parametrize("name", ["add", "saxpy", "smooth", "exact_copy", "partial_sums"])
def test_an_example_tunes_and_then_launches_from_pyopencl(name):
    ended = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", EXAMPLES / f"{name}.py"], capture_output=True, text=True
    )
    assert "Winner: " in ended.stdout and "PyOpenCL launched" in ended.stdout, ended.stderr


def test_the_worker_sees_the_drivers_that_pip_installed_beside_the_systems(monkeypatch):
    program = Path("site/cltune/bin/cltune").absolute()
    program.parent.mkdir(parents=True)
    shutil.copy(Path(cltune.__file__).parent / "bin" / "cltune", program)
    libraries = Path("site/pyopencl/.libs").absolute()
    libraries.mkdir(parents=True)
    (libraries / "missing.icd").write_text("libmissing.so")
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    ended = subprocess.run([program, "devices", "--json"], capture_output=True, text=True, check=True)
    assert "Portable Computing Language" in ended.stdout
    assert str(libraries / "libmissing.so") in ended.stderr


def test_the_advice_after_a_failed_build_names_the_packages_that_the_scripts_install():
    root = EXAMPLES.parents[1]
    packages = re.search(r"build_packages=\((.*?)\)", (root / "scripts/common.sh").read_text(), re.DOTALL)[1].split()
    for name in ("pyproject.toml", "docs/python.md"):
        assert set(packages) <= set((root / name).read_text().split())
