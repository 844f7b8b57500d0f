"""Says what Python makes of expressions: one line of standard output for each line of standard input."""

from __future__ import annotations

import functools
import math
import operator
import sys
import warnings
from collections.abc import Iterable
from typing import Any


def plain_sum(items: Iterable[Any], start: object = 0) -> object:
    """Adds from left to right, as the built-in did before Python 3.12."""
    return functools.reduce(operator.add, items, start)


def ceil_div(a: float, b: float) -> float:
    """Divides, and rounds up."""
    quotient, remainder = divmod(a, b)
    return quotient + (remainder != 0)


def namespace() -> dict[str, Any]:
    """The functions of the expression language, and the names that python_test.cpp binds."""
    return {
        **{name: getattr(math, name) for name in dir(math) if not name.startswith("_")},
        "math": math,
        "pow": pow,
        "sum": plain_sum,
        "range": lambda *arguments: list(range(*arguments)),
        "ceil_div": ceil_div,
        "round_up": lambda a, b: ceil_div(a, b) * b,
        "n": 12,
        "x": -2.5,
        "mode": "fast",
        "sizes": [4, 1, 16],
    }


def answer(text: str, names: dict[str, Any]) -> str:
    """The repr of the expression's value, or "raises"."""
    try:
        return repr(eval(text, names))  # Safe: the test writes every expression itself
    except (ArithmeticError, IndexError, SyntaxError, TypeError, ValueError):
        return "raises"


def main() -> None:
    """Answers every line."""
    warnings.simplefilter("ignore")
    names = namespace()
    for line in sys.stdin:
        sys.stdout.write(answer(line, names) + "\n")


if __name__ == "__main__":
    main()
