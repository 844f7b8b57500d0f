"""Arguments that are passed by value."""

from __future__ import annotations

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
            f"{place}: a macro, a typedef or an #if hides this value's type; give a NumPy value, such as "
            "np.int32(1) or np.float32(1)"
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


@dataclass(frozen=True)
class ValueType:
    """A value that is no size. The space holds a number, or lists a vector's numbers or a struct's bytes."""

    element: Element
    place: str
    is_complex: bool

    @property
    def is_scalar(self) -> bool:
        return self.element.width == 1 and not self.element.fields

    @property
    def is_integer(self) -> bool:
        return self.is_scalar and not self.element.is_floating

    def encode(self, given: Any) -> tuple[bytes, Any]:
        """The kernel's bytes, and the space's variable. Formulas get a number as it prints: float32(0.7) is 0.7."""
        packed = pack(given, self.element, self.place)
        if self.is_scalar:
            return packed.tobytes(), packed.item() if self.is_integer else float(str(np.asarray(given).flat[0] + 0))
        numbers = (
            packed.view(np.uint8) if self.element.fields else self.element.numbers_in(packed)[0, : self.element.width]
        )
        return packed.tobytes(), numbers.tolist()

    def decode(self, variable: Any) -> Any:
        """What the caller's functions get: the value as the kernel has it."""
        if self.element.fields:
            return np.array(variable, np.uint8).view(self.element.dtype)[0]
        packed = self.element.numbers_in(pack(variable, self.element, self.place))[0]
        return packed.item() if self.is_scalar else complex(*packed) if self.is_complex else packed

    def as_argument(self, name: str) -> dict[str, Any]:
        if self.element.fields:
            return {"struct": [{f"uchar[{self.element.dtype.itemsize}]": name}]}
        return {self.element.name: name}
