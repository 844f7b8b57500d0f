"""Finds out what a function computes, by calling it with symbols in place of numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_MOST_PATHS = 256
_MOST_BRANCHES = 64


class Untraceable(BaseException):
    """The function needs a real number. Its own `except Exception` must not catch this."""


def spell(value: Any) -> str:
    """A value as an expression. None, which is the driver's choice of a local size, is 0."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Symbol):
        return value.text
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(spell, value)) + "]"
    if value is None:
        return "0"
    if not isinstance(value, (bool, int, float, str)):
        raise TypeError(f"a {type(value).__name__} is not a number or a string")
    return f"({value!r})" if repr(value).startswith("-") else repr(value)


def _infix(sign: str, swapped: bool = False) -> Callable[[Symbol, Any], Symbol]:
    def apply(symbol: Symbol, other: Any) -> Symbol:
        left, right = (spell(other), symbol.text) if swapped else (symbol.text, spell(other))
        return Symbol(f"({left} {sign} {right})", symbol.decide)

    return apply


def _around(pattern: str) -> Callable[[Symbol], Symbol]:
    return lambda symbol: Symbol(pattern.format(symbol.text), symbol.decide)


class Symbol:
    """Stands for a number, and records what is done with it as an expression."""

    __array_ufunc__ = None  # NumPy's scalars then leave an operation to the symbol.

    def __init__(self, text: str, decide: Callable[[str], bool]) -> None:
        self.text = text
        self.decide = decide

    def __bool__(self) -> bool:
        return self.decide(self.text)

    def _refuse(self, *_: Any) -> Any:
        raise Untraceable

    __hash__ = __index__ = __int__ = __float__ = __str__ = __repr__ = __format__ = _refuse
    __neg__, __pos__, __invert__, __abs__ = map(_around, ("(-{})", "{}", "(~{})", "abs({})"))
    __ceil__, __floor__, __trunc__, __round__ = map(_around, ("ceil({})", "floor({})", "trunc({})", "round({})"))


_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_OPERATORS |= {"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"}
for _name, _sign in _OPERATORS.items():
    setattr(Symbol, f"__{_name}__", _infix(_sign))
    setattr(Symbol, f"__r{_name}__", _infix(_sign, swapped=True))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    setattr(Symbol, f"__{_name}__", _infix(_sign))


def evaluate(text: str, values: dict[str, Any]) -> Any:
    """The value of an expression that trace() wrote."""
    known = {"ceil": math.ceil, "floor": math.floor, "trunc": math.trunc, "inf": math.inf, "nan": math.nan}
    return eval(text, known | {name: 0 if value is None else value for name, value in values.items()})


def _choice(condition: str, if_true: str, if_false: str) -> str:
    if if_true == if_false:
        return if_true
    if if_false == condition:
        return f"({condition} and {if_true})"
    if if_true == condition:
        return f"({condition} or {if_false})"
    return f"({if_true} if {condition} else {if_false})"


def trace(call: Callable[[Callable[[str], Symbol]], tuple[Any, ...]]) -> tuple[str, ...]:
    """An expression for each result of `call`, which gets a function that makes the symbol of a name.

    The call is repeated for each way through its branches. Raises Untraceable, or whatever the call raises.
    """
    paths = 0

    def follow(forced: dict[str, bool]) -> tuple[str, ...]:
        nonlocal paths
        paths += 1
        taken = dict(forced)

        def decide(condition: str) -> bool:
            if paths > _MOST_PATHS or len(taken) > _MOST_BRANCHES:
                raise Untraceable
            return taken.setdefault(condition, True)

        texts = tuple(map(spell, call(lambda name: Symbol(name, decide))))
        while len(taken) > len(forced):
            condition, _ = taken.popitem()
            otherwise = follow({**taken, condition: False})
            texts = tuple(_choice(condition, *pair) for pair in zip(texts, otherwise, strict=True))
        return texts

    return follow({})
