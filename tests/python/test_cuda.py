"""CUDA from Python: on the stand-in for the driver, and with the mark `gpu` on a card, with PyTorch and CuPy."""

import importlib
import os
import sys
import types

import numpy as np
import pytest

import cltune
from cltune import kernel_tuner
from cltune.kernel_tuner.kernelbuilder import PythonKernel

AXPY = """
template <int WORK, typename T>
__global__ void axpy(T a, const T* __restrict__ x, T* y, unsigned int n) {
  for (int k = 0; k < WORK; ++k) {
    const unsigned i = (blockIdx.x * WORK + k) * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }
}"""
FILTER = """
__constant__ float weights[8];
__global__ void blend(const float* x, float* y, int n) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * block_size_x + threadIdx.x;
  staged[threadIdx.x] = i < n ? x[i] : 0;
  if (i < n) y[i] = weights[0] * staged[threadIdx.x] + weights[1];
}"""
X = np.linspace(1, 2, 300, dtype=np.float32)
WEIGHTS = np.array([3, 5], np.float32)


def on_a_card(*names):
    return [pytest.param(name, marks=pytest.mark.gpu) for name in names]


@pytest.fixture(params=["stand_in", *on_a_card("card")])
def driver(request, monkeypatch):
    if request.param == "stand_in":
        use_stand_in(monkeypatch)


def use_stand_in(monkeypatch):
    if "CLTUNE_TEST_STAND_IN" not in os.environ:
        pytest.skip("scripts/check-python builds the stand-in for CUDA's driver")
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.dirname(os.environ["CLTUNE_TEST_STAND_IN"]))


@pytest.fixture(params=["stand_in", *on_a_card("torch", "cupy")])
def arrays(request, monkeypatch):
    """`to` puts an array on the device, and `back` on the host."""
    if request.param == "torch":
        torch = importlib.import_module("torch")
        return types.SimpleNamespace(to=lambda host: torch.from_numpy(host).cuda(), back=lambda one: one.cpu().numpy())
    if request.param == "stand_in":
        use_stand_in(monkeypatch)
        monkeypatch.setitem(sys.modules, "cupy", importlib.import_module("stand_in_cupy"))
    return types.SimpleNamespace(to=importlib.import_module("cupy").asarray, back=lambda one: one.get())


def axpy_kernel():
    return cltune.Kernel(
        AXPY,
        "axpy<{WORK}, float>",
        parameters={"WORK": [1, 4]},
        global_size="ceil_div(n, WORK)",
        local_size=32,
        expected=lambda a, x, y: y + a * x,
    )


def test_tune_takes_cuda_with_constant_and_shared_memory(driver):
    result = cltune.tune(
        FILTER,
        args={
            "x": X,
            "y": cltune.out(X),
            "n": len(X),
            "weights": cltune.symbol(WEIGHTS),
            "staged": cltune.local("4 * block_size_x"),
        },
        parameters={"block_size_x": [32, 64]},
        global_size="n",
        local_size="block_size_x",
        expected=lambda x, weights: weights[0] * x + weights[1],
    )
    assert (len(result.timings), result.failures) == (2, [])


def test_an_image_takes_its_sampler_and_a_bfloat16_is_given_as_floats(driver):
    source = """#include <cuda_bf16.h>
    __global__ void edge(cudaTextureObject_t picture, __nv_bfloat16* y) {
      y[threadIdx.x] = __float2bfloat16(tex2D<float>(picture, threadIdx.x - 0.5f, 0.5f));
    }"""
    picture = cltune.image(X[:64].reshape(2, 32), sampler=cltune.sampler("clamp"))
    result = cltune.tune(
        source,
        args={"picture": picture, "y": cltune.out(size=32)},
        global_size=32,
        local_size=32,
        expected={"y": np.append(0, X[:31])},
    )
    assert result.timings and not result.failures


def test_a_kernel_tunes_once_and_then_works_in_place(arrays):
    axpy, x, y = axpy_kernel(), arrays.to(X), arrays.to(X.copy())
    assert axpy(2.0, x, y, 300) is None
    tuned = axpy.result
    axpy(3.0, x, y, 300)
    axpy(x=x, y=y, a=4, n=300, stream=0)
    assert np.allclose(arrays.back(y), 10 * X)
    assert axpy.result is tuned and axpy.parameters(2.0, x, y, 300) == tuned.best.parameters


def test_a_view_that_is_not_aligned_gives_the_same_and_an_empty_call_does_nothing(arrays):
    axpy, x, y = axpy_kernel(), arrays.to(X), arrays.to(X.copy())
    for _ in range(2):
        axpy(1.0, x[1:], y[1:], 299)
    axpy(1.0, x[:0], y[:0], 0)
    assert np.allclose(arrays.back(y), np.append(X[0], 3 * X[1:]))


def test_a_wrong_array_is_refused_also_after_a_right_call(arrays):
    axpy, x, y = axpy_kernel(), arrays.to(X), arrays.to(X.copy())
    axpy(1.0, x, y, 300)
    for wrong, cause in (
        (X, "give an array of PyTorch or CuPy"),
        (arrays.to(X.astype(np.float64)), "holds float64"),
        (arrays.to(np.repeat(X, 2))[::2], "C order"),
        (x[:100], "too short"),
    ):
        with pytest.raises(cltune.InputError, match=cause):
            axpy(1.0, wrong, y, 300)
    assert np.allclose(arrays.back(y), 2 * X)


@pytest.mark.gpu
def test_a_kernel_runs_on_the_current_stream_and_in_a_graph():
    torch = importlib.import_module("torch")
    axpy, x, y = axpy_kernel(), torch.from_numpy(X).cuda(), torch.zeros(300, device="cuda")
    axpy(0.5, x, y, 300)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        y.fill_(1)  # A launch on any other stream would come before this.
        axpy(2.0, x, y, 300)
        assert np.allclose(y.cpu().numpy(), 1 + 2 * X)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        axpy(1.0, x, y, 300)
    graph.replay()
    graph.replay()
    assert np.allclose(y.cpu().numpy(), 1 + 4 * X)


@pytest.mark.gpu
def test_a_kernel_takes_bfloat16_tensors():
    torch = importlib.import_module("torch")
    source = """#include <cuda_bf16.h>
    __global__ void twice(const __nv_bfloat16* x, __nv_bfloat16* y, int n) {
      if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] = x[i] + x[i];
    }"""
    twice = cltune.Kernel(
        source, parameters={"ls": [32, 64]}, global_size="n", local_size="ls", expected=lambda x: 2 * x
    )
    x = torch.rand(1000, device="cuda").bfloat16()
    twice(x, y := torch.empty_like(x), 1000)
    assert torch.equal(y, 2 * x)


@pytest.mark.parametrize("lang", [None, "cupy"])
def test_kernel_tuners_scripts_have_constant_and_shared_memory(driver, lang):
    arguments, more = [X, np.zeros_like(X), np.int32(300)], {"cmem_args": {"weights": WEIGHTS}, "lang": lang}
    more["smem_args"] = {"size": lambda p: 4 * p["block_size_x"]}
    results, _ = kernel_tuner.tune_kernel(
        "blend", FILTER, 300, arguments, {"block_size_x": [32, 64]}, answer=[None, 3 * X + 5, None], quiet=True, **more
    )
    assert len(results) == 2
    assert np.allclose(
        kernel_tuner.run_kernel("blend", FILTER, 300, arguments, {"block_size_x": 32}, **more)[1], 3 * X + 5
    )


def test_kernel_tuners_templates_take_parameters(driver):
    arguments = [np.float32(2), X, X, np.uint32(300)]
    lists = {"block_size_x": [32], "work": [1, 2]}
    results, _ = kernel_tuner.tune_kernel(
        "axpy<work, float>",
        AXPY,
        300,
        arguments,
        lists,
        quiet=True,
        grid_div_x=list(lists),
        answer=[None, None, 3 * X, None],
    )
    assert len(results) == 2
    axpy = PythonKernel(
        "axpy<1, float>",
        AXPY,
        300,
        arguments,
        {"block_size_x": 32},
        inputs=[True, True, False, True],
        outputs=[False, False, True, False],
    )
    axpy(*arguments)
    assert np.allclose(axpy(*arguments), 5 * X)


def test_kernel_tuners_python_kernel_changes_an_array_on_the_device_in_place(arrays):
    arguments = [np.float32(2), arrays.to(X), arrays.to(X.copy()), np.uint32(300)]
    axpy = PythonKernel("axpy<1, float>", AXPY, 300, arguments, {"block_size_x": 32})
    axpy(*arguments)
    axpy(*arguments)
    assert np.allclose(arrays.back(arguments[2]), 5 * X)


def test_a_kernel_copies_all_of_a_symbols_array_and_no_more(arrays):
    source = """__constant__ float w[4];
    __global__ void total(float* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = w[0] + w[1] + w[2] + w[3]; }"""
    markers = {"y": cltune.out(), "w": cltune.symbol()}
    total = cltune.Kernel(
        source, args=markers, global_size=32, local_size=32, expected=lambda w, n: np.full(n, w.sum())
    )
    y = arrays.to(np.zeros(20, np.float32))
    for count in (2, 4):
        total(y, 20, w=arrays.to(X[:count]))
        assert np.allclose(arrays.back(y), X[:count].sum())
    with pytest.raises(cltune.InputError, match="variable has only 16"):
        total(y, 20, w=arrays.to(X[:5]))


def test_kernel_tuners_constant_may_have_the_name_of_an_argument(driver):
    source = """__constant__ float w[2];
    __device__ float second() { return w[1]; }
    __global__ void k(float* y, float* w) { *y = w[0] * second(); }"""
    call = ("k", source, 1, [np.zeros(1, np.float32), WEIGHTS], {"block_size_x": 1})
    assert kernel_tuner.run_kernel(*call, cmem_args={"w": WEIGHTS})[0] == 15
    with pytest.raises(cltune.InputError, match="rename the argument"):
        kernel_tuner.run_kernel(*call, cmem_args={"w": 2 * WEIGHTS})


def test_a_result_has_resources_and_advice(driver):
    result = cltune.tune(
        AXPY,
        "axpy<{WORK}, float>",
        args={"a": 2.0, "x": X, "y": cltune.inout(X), "n": len(X)},
        parameters={"WORK": [1, 2]},
        global_size="ceil_div(n, WORK)",
        local_size=64,
        expected={"y": 3 * X},
        objective="1 / WORK + 0 * time_ms",
    )
    assert result.best.resources["registers"] == result.timings[0].resources["registers"] > 0
    assert [(one.kind, one.parameter) for one in result.advice] == [("list_end", "WORK")]
    assert "Add 4 to the list." in repr(result)
    assert list(result.to_pandas()["occupancy"]) == [1, 1]
