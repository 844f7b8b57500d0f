"""`cltune capture` under the loaders that pip installs."""

import importlib.metadata
import json
import sys

import pytest
from conftest import command

SOURCE = "kernel void count(global int* y) { y[get_global_id(0)] += get_global_id(0); }"

WITH_PYOPENCL = f"""
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
y = pyopencl.array.to_device(queue, numpy.ones(64, numpy.int32))
pyopencl.Program(queue.context, "{SOURCE}").build().count(queue, y.shape, None, y.data)
print(y.get().sum())
"""

WITH_ANY_LOADER = f"""
import sys
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t as size, c_void_p as handle
cl = CDLL(sys.argv[1])
def create(name, *arguments):
    function = getattr(cl, "clCreate" + name)
    function.restype = handle
    return handle(function(*arguments, None))
platform, device, y = handle(), handle(), (c_int * 64)(*[1] * 64)
cl.clGetPlatformIDs(1, byref(platform), None)
cl.clGetDeviceIDs(platform, size(0xFFFFFFFF), 1, byref(device), None)
context = create("Context", None, 1, byref(device), None, None)
queue = create("CommandQueue", context, device, size(0))
program = create("ProgramWithSource", context, 1, byref(c_char_p(b"{SOURCE}")), None)
cl.clBuildProgram(program, 0, None, None, None, None)
kernel, buffer = create("Kernel", program, b"count"), create("Buffer", context, size(32), size(256), y)
cl.clSetKernelArg(kernel, 0, size(8), byref(buffer))
cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(size(64)), None, 0, None, None)
cl.clEnqueueReadBuffer(queue, buffer, 1, size(0), size(256), y, 0, None, None)
print(sum(y))
"""


def assert_is_captured(script, *arguments):
    printed = command("capture", "-o", "out", "--json", "--", sys.executable, "-c", script, *arguments).splitlines()
    assert printed[0] == "2080"
    (kernel,) = json.loads(printed[-1])["kernels"]
    assert (kernel["space"], kernel["launches"], kernel["verified"]) == ("out/count.json", 1, True)


def test_works_through_the_loader_that_pyopencl_bundles():
    assert_is_captured(WITH_PYOPENCL)


def test_works_under_the_loader_of_cuda_which_has_no_layers():
    try:
        files = importlib.metadata.files("nvidia-cuda-opencl-cu12")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("CUDA's loader is not installed")
    (loader,) = (file.locate() for file in files if file.name == "libOpenCL.so.1")
    assert b"OPENCL_LAYERS" not in loader.read_bytes()
    assert_is_captured(WITH_ANY_LOADER, str(loader))
