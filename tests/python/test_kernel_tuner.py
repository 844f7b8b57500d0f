import contextlib
import json
import os
import re
import sqlite3
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import command

import cltune
from cltune.kernel_tuner import file_utils, run_kernel, strategies, tune_kernel, util
from cltune.kernel_tuner._strategies import search_for

ADD = """
__kernel void add(__global float *c, __global float *a, __global float *b, int n) {
  int i = get_group_id(0) * block_size_x + get_local_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
"""
A, B = np.random.default_rng(0).random((2, 1000), np.float32)
ARGS = [np.zeros_like(A), A, B, np.int32(1000)]
pytestmark = pytest.mark.filterwarnings("ignore:.*the parameter 'unused' changes nothing")
BLOCKS = {"block_size_x": [8, 16, 32]}


def tune(source=ADD, parameters=BLOCKS, **options):
    return tune_kernel("add", source, 1000, ARGS, parameters, **{"quiet": True} | options)


def blocks_of(results):
    return sorted(result["block_size_x"] for result in results)


def test_results_have_kernel_tuners_keys(capsys):
    metrics = {"bytes": lambda p: 12000, "GB/s": lambda p: p["bytes"] / p["time"] / 1e6}
    results, env = tune(answer=[A + B, None, None, None], iterations=11, metrics=metrics, quiet=False)
    assert blocks_of(results) == [8, 16, 32]
    for result in results:
        assert len(result["times"]) == 11
        assert result["GB/s"] == pytest.approx(0.012 / result["time"])
        assert {"compile_time", "benchmark_time", "timestamp"} < set(result)
    assert (
        env["best_config"] == min(results, key=lambda result: result["time"]) == util.get_best_config(results, "time")
    )
    assert f"Using: {env['device_name']}\nblock_size_x=" in capsys.readouterr().out
    json.dumps([results, env])
    file_utils.store_output_file("t4", results, BLOCKS)
    file_utils.store_metadata_file("machine.json")
    assert "3 results" in command("import", "t4.json", "--name=imported", "--device=card")
    assert env["device_name"] in Path("machine.json").read_text()


@pytest.mark.parametrize(
    "restrictions",
    [
        ["block_size_x * unused > 16", "unused == 2"],
        ["block_size_x in {16, 32} and '{é}' != ''", " ('é' != '' and\n unused not in {k for k in range(2)})"],
        lambda p: p["block_size_x"] * p["unused"] > 16 and p["unused"] == 2,
        [lambda block_size_x, unused: block_size_x * unused > 16, lambda p: p["unused"] in {2}],
        lambda first, second: first * second > 16 and second == 2,
    ],
)
def test_restrictions_in_each_form(restrictions):
    results, _ = tune(parameters=BLOCKS | {"unused": [1, 2]}, restrictions=restrictions)
    assert blocks_of(results) == [16, 32]


SHAPE = """
__kernel void shape(__global int *seen) {
  for (int k = 0; k < 3; ++k) { seen[k] = get_num_groups(k); seen[3 + k] = get_local_size(k); }
  seen[6] = grid_size_x * kernel_tuner;
}
"""


@pytest.mark.parametrize(
    ("size", "params", "options", "groups", "block"),
    [
        (100, {"block_size_x": 8}, {}, [13, 1, 1], [8, 1, 1]),
        (3, {}, {}, [3, 1, 1], [256, 1, 1]),
        (
            (9, 9),
            {"block_size_x": 2, "block_size_y": 4, "t": 2},
            {"grid_div_x": ["block_size_x", "t"]},
            [3, 3, 1],
            [2, 4, 1],
        ),
        (("2 * t", 5, 2), {"block_size_x": 2, "t": 3}, {"grid_div_x": []}, [6, 5, 2], [2, 1, 1]),
        (lambda p: (p["t"] * 7, 2), {"w": 2, "h": 1, "t": 3}, {"block_size_names": ["w", "h"]}, [11, 2, 1], [2, 1, 1]),
        (10, {"block_size_x": 8}, {"grid_div_x": lambda p: p["block_size_x"] / 32}, [40, 1, 1], [8, 1, 1]),
    ],
)
def test_the_grid_follows_the_problem_size_and_the_divisors(size, params, options, groups, block):
    (seen,) = run_kernel("shape", SHAPE, size, [np.zeros(7, np.int32)], params, quiet=True, **options)
    assert list(seen) == [*groups, *block, groups[0]]


def test_run_kernel_returns_every_argument_and_raises_for_a_kernel_that_does_not_build():
    args = [np.zeros((10, 100), np.float32), *ARGS[1:]]
    outputs = run_kernel("add", ADD, 1000, args, {"block_size_x": 8}, quiet=True)
    assert np.array_equal(outputs[0], (A + B).reshape(10, 100)) and np.array_equal(outputs[1], A) and outputs[3] == 1000
    assert not args[0].any()
    with pytest.raises(RuntimeError, match="oops"):
        run_kernel("add", ADD.replace("b[i]", "oops"), 1000, args, {"block_size_x": 8})


def test_a_macro_that_must_be_written_into_the_source_does_not_limit_the_size_of_the_space():
    source = "#ifndef SHIFT\n#define SHIFT 1\n#endif\n" + ADD.replace("b[i]", "b[i] + SHIFT * sizeof(kind)")
    lists = {"SHIFT": [0], "kind": ["unsigned short", "int"], **BLOCKS, "u": list(range(400)), "v": list(range(400))}
    results, _ = tune(source, lists, restrictions=["u + v == 0"], parallel=True, strategy=strategies.brute_force)
    assert len(results) == 6


def test_defines_options_values_with_spaces_and_unrolling():
    source = """
    __kernel void count(__global int *y) {
      #pragma unroll loop_unroll_factor_k
      for (int k = 0; k < 4; ++k) y[k] = sizeof(kind) + SHIFT + EXTRA;
    }"""
    params = {"block_size_x": 1, "kind": "unsigned short", "loop_unroll_factor_k": 0, "SHIFT": 10}
    arguments = ("count", source, 1, [np.zeros(4, np.int32)], params)
    assert set(run_kernel(*arguments, compiler_options=["-DEXTRA=100"], quiet=True)[0]) == {112}
    defines = {"kind": "long", "SHIFT": lambda p: 2 * p["SHIFT"], "EXTRA": "(1 + 2)", "loop_unroll_factor_k": 2}
    assert set(run_kernel(*arguments, defines=defines, quiet=True)[0]) == {31}


def test_a_wrong_configuration_is_left_out_with_a_warning_and_all_wrong_raises():
    def generator(params):
        return ADD.replace("a[i] + b[i]", "a[i] - b[i]" if params["block_size_x"] == 16 else "a[i] + b[i]")

    with pytest.warns(
        cltune.TuningWarning, match=r"verification failed.*1 x wrong_result left out, such as block_size_x=16"
    ):
        assert blocks_of(tune(generator, answer=[A + B, None, None, None], lang="OpenCL")[0]) == [8, 32]
    with pytest.raises(RuntimeError, match=r"Kernel result verification failed for: .* no configuration is correct"):
        tune(answer=[A + B + 0.01, None, None, None])
    assert len(tune(answer=[A + B + 0.01, None, None, None], atol=0.02)[0]) == 3


def test_verify_gets_lists_and_the_tolerance():
    def verify(answer, result, atol=None):
        assert result[1:] == [None] * 3
        return abs(result[0].sum() - answer[0]) < atol

    assert len(tune(answer=[(A + B).sum(), None, None, None], verify=verify, atol=0.1)[0]) == 3
    with pytest.raises(RuntimeError, match="the verify function refuses"):
        tune(answer=[A.sum(), None, None, None], verify=verify, atol=0.1)


def test_a_metric_can_be_the_objective():
    metrics = {"score": lambda p: 1e6 ** (p["block_size_x"] / 8) / p["time"]}
    for strategy in ("brute_force", "pso"):
        _, env = tune(metrics=metrics, objective="score", objective_higher_is_better=True, strategy=strategy)
        assert env["best_config"]["block_size_x"] == cltune.best("add").parameters["block_size_x"] == 32


def test_a_metric_can_be_an_expression_and_a_mistake_names_it():
    metrics = {"rate": "1 / time", "score": "1e6 ** (block_size_x / 8) * rate"}
    results, env = tune(metrics=metrics, objective="score", objective_higher_is_better=True, strategy="pso")
    assert env["best_config"]["block_size_x"] == 32
    assert all(row["rate"] == 1 / row["time"] for row in results)
    for mistake in ("1 / tme", "1 /", lambda p: p["tme"]):
        with pytest.raises(cltune.InputError, match=r"metrics\['rate'\]"):
            tune(metrics={"rate": mistake})


def test_strategies_keep_to_their_limits():
    many = {"block_size_x": [8], "unused": range(25)}
    assert len(tune(parameters=many, strategy="random_sample")[0]) == 3
    assert (
        len(tune(parameters=many, strategy="random_sample", strategy_options={"fraction": 0.2, "time_limit": 99})[0])
        == 5
    )
    assert len(tune(parameters=many, strategy="bayes_opt", strategy_options={"max_fevals": 4})[0]) == 4
    with pytest.warns(cltune.TuningWarning, match="mutation_chance changes nothing"):
        options = {"popsize": 3, "maxiter": 2, "mutation_chance": 5}
        assert len(tune(parameters=many, strategy="genetic_algorithm", strategy_options=options)[0]) == 6


@pytest.mark.parametrize(
    ("strategy", "options", "limit"),
    [
        ("bayes_opt", {}, 100),
        ("bayes_opt", {"time_limit": 9}, 100),
        ("mls", {"max_fevals": 500}, 500),
        ("simulated_annealing", {}, 2760),
        ("genetic_algorithm", {}, 2340),
        ("genetic_algorithm", {"maxiter": 2, "max_fevals": 500}, 52),
        ("pso", {"popsize": 2}, 380),
        ("firefly_algorithm", {}, 19_000),
        ("diff_evo", {"maxiter": 2}, 96),
        ("hybrid_vndx", {}, 5000),
        ("diff_evo", {}, 10**6),
        ("dual_annealing", {}, 10**6),
    ],
)
def test_each_strategy_has_kernel_tuners_limit(strategy, options, limit):
    assert min(search_for(strategy, options, dimensions=3).budget, 10**6) == limit


def test_a_default_limit_is_announced_where_it_ends_the_search(capsys):
    many = {"block_size_x": [8], "unused": range(103)}
    assert len(tune(parameters=many, strategy="simulated_annealing", quiet=False, cache="all")[0]) == 103
    assert "ends after" not in capsys.readouterr().out
    assert len(tune(parameters=many, strategy="mls", quiet=False, cache="all")[0]) == 100
    assert "mls ends after 100 configurations" in capsys.readouterr().out


def test_cached_configurations_count_towards_a_limit(monkeypatch):
    def sample(strategy="random_sample", **options):
        lists = {"block_size_x": [8], "unused": range(6)}
        return tune(parameters=lists, cache="add", strategy=strategy, strategy_options=options)[0]

    for k in range(3):
        monkeypatch.setenv("CLTUNE_DB", f"{k // 2}.db")
        assert len(sample(max_fevals=2)) == 2
    assert len(json.loads(Path("add.json").read_text())["cache"]) > 2
    assert len(sample(fraction=0.5)) == 3
    times = sorted(row["time"] for row in sample("brute_force"))
    assert (len(times), len(sample(max_fevals=2)), len(sample())) == (6, 2, 1)
    assert sorted(row["time"] for row in sample("pso", max_fevals=2)) == times[:2]


@pytest.mark.parametrize(
    "options",
    [
        {"restrictions": lambda p: p["block_size"] > 8},
        {"grid_div_x": lambda p: p["block_size"]},
        {"source": lambda p: ADD * p["block_size"]},
        {"metrics": {"rate": lambda p: p["block_size"]}},
    ],
)
def test_a_wrong_key_in_a_function_lists_the_parameters(options):
    with pytest.raises(cltune.InputError, match=r"KeyError\('block_size'\); the names .* are block_size_x"):
        tune(**options)


def test_cltunes_order_of_source_and_name_is_pointed_out():
    with pytest.raises(cltune.InputError, match="kernel_source: 'add' looks like a kernel's name"):
        tune_kernel(ADD, "add", 1000, ARGS, BLOCKS)


def test_a_cache_is_resumed_even_if_it_was_left_open(monkeypatch):
    first, _ = tune(parameters={"block_size_x": [8, 16]}, cache="add")
    path = Path("add.json")
    path.write_text(path.read_text().removesuffix("}\n}") + ",", "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("CLTUNE_DB", "another.db")
    second, _ = tune(cache="add.json")
    assert second[:2] == first and blocks_of(second) == [8, 16, 32]
    assert tune(cache="add.json")[0] == second
    assert blocks_of(tune(cache="add.json", restrictions=["block_size_x > 8"])[0]) == [16, 32]
    assert "3 results" in command("import", "add.json", "--name=imported")
    with pytest.raises(cltune.InputError, match=r"cache: add\.json is for the tune_params_keys"):
        tune(parameters=BLOCKS | {"other": [1]}, cache="add")
    assert len(json.loads(path.read_text())["cache"]) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"observers": [object()]},
        {"simulation_mode": True},
        {"cmem_args": {"x": A}},
        {"lang": "C"},
        {"strategy": "nsga2"},
        {"strategy_options": {"max_feval": 8}},
        {"objectives": {"time": False, "energy": False}},
        {"objective": "energy"},
        {"answer": [A]},
        {"iterations": 0},
    ],
)
def test_what_cannot_be_honoured_is_named(options):
    with pytest.raises(cltune.InputError, match="^" + re.escape(next(iter(options))) + ": "):
        tune(**options)


def test_the_platform_and_the_device_count_as_in_pyopencl(queue, monkeypatch):
    empty = SimpleNamespace(name="empty", version="OpenCL 1.2")
    monkeypatch.setattr("pyopencl.get_platforms", lambda: [empty] * 5 + [queue.device.platform])
    assert tune(platform=5)[1]["device_name"] == queue.device.name
    assert np.array_equal(run_kernel("add", ADD, 1000, ARGS, {"block_size_x": 8}, platform=5)[0], A + B)
    with pytest.raises(cltune.DeviceError, match="platform=4, device=0: there is no such device"):
        tune(platform=4)


def test_a_platform_that_pyopencl_lists_twice_is_still_found(queue, monkeypatch):
    monkeypatch.setattr("pyopencl.get_platforms", lambda: [queue.device.platform] * 2)
    assert tune(platform=1)[1]["device_name"] == queue.device.name
    assert cltune.best("add", device=queue).device == queue.device.name


def test_without_pyopencl_the_indices_are_cltunes(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    assert len(tune()[0]) == 3
    with pytest.raises(cltune.DeviceError, match=r"platform=3, device=7: there is no .*\n  .*, device=0: "):
        tune(platform=3, device=7)


def test_a_launch_that_passes_the_timeout_is_named_as_it_happens(capsys):
    source = ADD.replace("if (i < n)", "while (block_size_x == 16) ((volatile __global float*)c)[0] = 1; if (i < n)")
    with pytest.warns(cltune.TuningWarning, match="timed_out.*a larger timeout allows more"):
        assert blocks_of(tune(source, timeout=1, verbose=True)[0]) == [8, 32]
    assert "skipping config block_size_x=16: timed_out" in capsys.readouterr().out


def test_a_failed_row_of_kernel_tuners_cache_is_neither_measured_nor_returned():
    tune(cache="add")
    document = json.loads(Path("add.json").read_text())
    document["cache"]["32"] = {"block_size_x": 32, "__error__": "RuntimeFailedConfig", "compile_time": 68.3}
    Path("add.json").write_text(json.dumps(document))
    assert blocks_of(tune(cache="add")[0]) == [8, 16]


def test_values_that_a_space_cannot_list_come_back_as_given_also_from_a_cache():
    lists = {"block_size_x": [8], "unused": [None, (1, 2), "a b/c", 1], "n": [np.float32(0.1)]}
    options = {"parameters": lists, "defines": {"block_size_x": "block_size_x"}, "cache": "add"}
    with pytest.warns(cltune.TuningWarning, match="changes nothing"):
        first = tune(restrictions=["unused is not None"], **options)[0]
        second = tune(**options)[0]
    assert [(row["unused"], row["n"]) for row in first] == [((1, 2), 0.1), ("a b/c", 0.1), (1, 0.1)]
    assert second[0]["unused"] is None
    assert [row["timestamp"] for row in second[1:]] == [row["timestamp"] for row in first]


def test_a_macro_that_the_source_overrides_is_refused_only_if_it_is_tuned():
    source = "#define block_size_x 8\n#define block_size_y 1\n" + ADD
    assert blocks_of(tune(source, {"block_size_x": [8]}, answer=[A + B, None, None, None])[0]) == [8]
    with pytest.raises(cltune.InputError, match="overrides the tuned value of block_size_x"):
        tune(source)


def test_a_boolean_is_a_number_unless_the_source_names_its_words():
    def value_of(head, condition):
        source = f"{head}\n__kernel void k(__global int *y) {{\n#if {condition}\ny[0] = 1;\n#endif\n}}"
        return run_kernel("k", source, 1, [np.zeros(1, np.int32)], {"block_size_x": 1, "FLAG": True}, quiet=True)[0][0]

    assert value_of("", "FLAG") == value_of("#define True 7", "FLAG == 7") == 1


def test_the_winner_of_few_configurations_or_of_many_serves_other_sizes():
    for blocks in ([8, 16], range(8, 17)):
        _, env = tune(parameters={"block_size_x": blocks}, answer=[A + B, None, None, None])
        assert cltune.best("add").parameters["block_size_x"] == env["best_config"]["block_size_x"]
        assert cltune.best("add", n=777).parameters["block_size_x"] in blocks


def test_a_parameter_can_name_the_kernel_and_a_block_size_can_be_in_capitals():
    source = "".join(f"__kernel void {name}(__global int *y) {{ y[0] = get_local_size(0); }}\n" for name in "fg")
    lists = {"BLOCK_SIZE_X": [4], "variant": ["f", "g"]}
    results, _ = tune_kernel("variant", source, 4, [np.zeros(1, np.int32)], lists, answer=[np.array([4])], quiet=True)
    assert [row["variant"] for row in results] == ["f", "g"]


def test_an_array_reaches_the_kernel_with_its_own_bytes_and_comes_back_in_its_own_shape():
    source = """__kernel void k(__global float3 *p, __global int *f, __global int *one) {
      int list[] = LIST;
      p[1].x = f[1] = *one = list[1];
    }"""
    args = [np.zeros((4, 3), np.float32), np.zeros((2, 2), np.int32, order="F"), np.array(0, np.int32)]
    p, f, one = run_kernel("k", source, 1, args, {"block_size_x": 1}, compiler_options=["-DLIST={1,2}"], quiet=True)
    assert (p.tolist()[1], f.tolist(), one.tolist()) == ([0, 2, 0], [[0, 0], [2, 0]], 2)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_large_output_is_whole_and_is_the_callers_own():
    x = np.arange(1_500_001, dtype=np.float32)
    outputs = run_kernel("add", ADD, x.size, [0 * x, x, x, np.int32(x.size)], {"block_size_x": 8}, quiet=True)
    if (child := os.fork()) == 0:
        try:
            outputs[0][:] = 0
        finally:
            os._exit(int(outputs[0].any()))
    assert os.waitpid(child, 0)[1] == 0
    assert np.array_equal(outputs[0], 2 * x) and np.array_equal(outputs[2], x)


def test_objectives_may_name_one_objective_and_an_empty_answer_checks_nothing():
    results, environment = tune(objectives={"time": True}, answer=[])
    assert environment["best_config"]["time"] == max(row["time"] for row in results)


def test_only_the_winner_is_tried_at_other_sizes():
    tune(ADD.replace("if (i < n)", ""), {"block_size_x": [1, 2, 4, 5, 8, 10, 20, 25, 40, 50]})
    with contextlib.closing(sqlite3.connect(os.environ["CLTUNE_DB"])) as database:
        assert database.execute("SELECT count(DISTINCT configuration_id) FROM size_trials").fetchone() == (1,)
