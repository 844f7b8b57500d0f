"""Arguments that are passed by value."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._elements import Element, element_of
from ._errors import InputError
from ._source import Declaration


def value_element(given: Any, declared: Declaration, place: str) -> Element:
    """The type in the signature. A NumPy value's own type counts only where a macro or an #if decides that."""
    own = element_of(given.dtype, place) if isinstance(given, (np.generic, np.ndarray)) else None
    element = declared.element if own is None or declared.is_certain else own
    if element is None:
        raise InputError(
            f"{place}: a macro or an #if hides this value's type; give a NumPy value, such as np.int32(1) or "
            "np.float32(1)"
        )
    return element


def pack(given: Any, element: Element, place: str) -> NDArray[Any]:
    """An array of one element."""
    try:
        array = np.asarray(given)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biufcV":
        raise InputError(f"{place}: {given!r} is not a value of type {element.name}")
    if array.ndim == 0 and array.dtype.kind not in "cV":
        array = np.full(element.width, array)
    packed = element.convert(array, place)
    if len(packed) != 1:
        raise InputError(f"{place}: the kernel takes one {element.name} by value, not {len(packed)}")
    return packed


def _numbers_in(array: NDArray[Any], element: Element) -> Iterator[NDArray[Any]]:
    """A view of each number in an array of elements, in order."""
    for k in range(len(array)):
        for name, inner, _ in element.fields:
            field = array[k : k + 1][name]
            yield from _numbers_in(field.reshape(-1, *inner.dtype.shape), inner)
        if not element.fields:
            numbers = array[k : k + 1].reshape(-1)
            yield from (numbers[place : place + 1] for place in range(element.width))


@dataclass(frozen=True)
class Constant:
    """A value that is no size. The space holds its numbers in a variable of the same name."""

    element: Element
    packed: NDArray[Any]

    @property
    def is_scalar(self) -> bool:
        return self.element.width == 1 and not self.element.fields

    @property
    def value(self) -> Any:
        """What the caller's functions get."""
        return self.packed[0].item() if self.is_scalar else self.packed[0]

    def as_variable(self) -> str:
        # NumPy prints the shortest text that gives the same number in its own type.
        numbers = [str(number[0]) for number in _numbers_in(self.packed, self.element)]
        return numbers[0] if self.is_scalar else f"[{', '.join(numbers)}]"

    def with_variable(self, text: Any) -> Constant:
        """The inverse of as_variable(). Text that does not fit changes nothing."""
        packed = self.packed.copy()
        try:
            numbers = json.loads(re.sub(r"\bnan\b", "NaN", text).replace("inf", "Infinity"))
            places = _numbers_in(packed, self.element)
            for place, number in zip(places, [numbers] if self.is_scalar else numbers, strict=True):
                place[0] = number
        except (TypeError, ValueError, OverflowError):
            return self
        return Constant(self.element, packed)

    def as_argument(self, name: str) -> dict[str, Any]:
        if not self.element.fields:
            return {self.element.name: name}
        positions = (f"{name}[{k}]" for k in range(self.packed.nbytes))

        def members(element: Element) -> list[dict[str, Any]]:
            listed: list[dict[str, Any]] = []
            for _, inner, count in element.fields:
                if inner.fields:
                    listed += [{"struct": members(inner)} for _ in range(count or 1)]
                    continue
                numbers = [next(positions) for _ in range(inner.width * (count or 1))]
                listed.append(
                    {inner.name + (f"[{count}]" if count else ""): numbers[0] if len(numbers) == 1 else numbers}
                )
            return listed

        return {"struct": members(self.element)}
