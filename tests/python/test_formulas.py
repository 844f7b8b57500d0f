"""A function and the expression that it becomes must agree on every configuration."""

import itertools
import math

import numpy as np
import pytest

import cltune
from cltune._description import Description
from cltune._lengths import Lengths
from cltune._program import Program

LISTS = {"a": [1, 2, 3, 8], "b": [0, 1, 4], "mode": ["x", "it's"], "ls": [None, 4]}
WIDTHS = {1: 4, 2: 1, 3: 2, 8: 1}


def with_branches(a, b, n):
    if b == 0:
        return a > 1
    for limit in (2, 3):
        if a * b == limit:
            return False
    return n % (a + b) != 0


def description_with(constraint, n=12, lists=LISTS):
    options = {"parameters": lists, "constraints": constraint, "global_size": 1, "local_size": "ls"}
    return Description(Program("kernel void k(int n) {}", None, options), {"n": n})


@pytest.mark.parametrize(
    ("function", "is_traced"),
    [
        (lambda a, b: 2 <= a * b <= 8 or a == 3, True),
        (lambda a, b: b != 0 and a % b == 0, True),
        (lambda a, b, n: min(a, b) * max(n // a, 3) > 5, True),
        (lambda a, n: math.ceil(n / a) in (2, 4) or not abs(a - 2), True),
        (lambda a, mode: (mode == "it's") == (np.int32(2) ** a > 4), True),
        (lambda **all: all["a"] > all["b"], True),
        (with_branches, True),
        (lambda a, b: WIDTHS[a] >= b, False),
        (lambda a, n: int(np.log2(n * a)) % 2, False),
        (lambda ls, a: ls is None or a > 2, False),
        (lambda a, mode: mode.startswith("it") and str(a) != "3", False),
    ],
)
def test_a_constraint_allows_what_its_function_does(function, is_traced):
    description = description_with(function)
    assert ("_k" not in description.definition["constraints"][0]) == is_traced
    points = [dict(zip(LISTS, values, strict=True)) for values in itertools.product(*LISTS.values())]
    names = function.__code__.co_varnames[: function.__code__.co_argcount] or LISTS
    wanted = [bool(function(**{name: (point | {"n": 12})[name] for name in names})) for point in points]
    assert description.space().admits([point | {"ls": point["ls"] or 0} for point in points]) == wanted
    assert set(wanted) == {False, True}


def test_a_table_has_a_limit_and_cannot_cover_a_range():
    lists = {"a": range(400), "b": range(400), "ls": [1]}
    with pytest.raises(cltune.InputError, match="constraints: the function's results for a, b pass the limit"):
        description_with(lambda a, b: str(a) < str(b), lists=lists)
    with pytest.raises(cltune.InputError, match="constraints: 'n' has too many values"):
        description_with(lambda n: str(n) > "3", n=range(1, 100))


@pytest.mark.parametrize(
    ("sizes", "shape", "length", "is_ambiguous"),
    [
        ({"w": 30, "h": 20}, (20, 30), "w * h", False),
        ({"w": 30, "h": 30}, (30, 30), "w * h", False),
        ({"w": 30, "h": 30}, (900,), "w * h", False),
        ({"n": 30}, (30, 30, 4), "4 * n * n", False),
        ({"n": 100}, (101,), "n + 1", False),
        ({"n": 100}, (102, 102), "(n + 2) * (n + 2)", False),
        ({"n": 100}, (17, 17), 289, False),
        ({"m": 8, "n": 8, "k": 8}, (8, 8), "m * n", True),
        ({"m": 8, "n": 8, "k": 8}, (64,), "m * n", True),
    ],
)
def test_a_length_is_written_in_terms_of_the_sizes(sizes, shape, length, is_ambiguous):
    lengths = Lengths(sizes)
    assert (lengths.product(shape, "a"), lengths.ambiguous) == (length, ["a"] * is_ambiguous)
