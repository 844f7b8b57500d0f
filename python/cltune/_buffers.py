"""The buffers of a call: their entries in the space, and their contents at each problem."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Buffer
from ._arrays import Array, array_of, is_array
from ._elements import BFLOAT16, SCALARS, Element, element_of
from ._errors import InputError
from ._files import Files, MadeArray, Values
from ._formulas import Formulas
from ._functions import Function, call_for, function_of
from ._lengths import StatedNumbers, formulas_for, formulas_in, least_of, shape_at
from ._native import evaluate
from ._source import Declaration


@dataclass
class BufferArgument:
    name: str
    place: str
    entry: dict[str, Any]  #: In the space's "buffers".
    element: Element | None  #: None if the type depends on a parameter.
    array: Array | None
    function: Function | None = None
    #: The least extents that a launch needs, if the entry's are only guessed from an array or a number.
    needed: list[int] | None = None

    @property
    def is_from_call(self) -> bool:
        return self.entry["access"] != "scratch" or self.array is not None or self.function is not None

    def with_extents(self, extents: list[Any]) -> dict[str, Any]:
        return self.entry | ({"image": extents} if "image" in self.entry else {"size": extents[0]})

    def typed(self) -> Element:
        if self.element is None:
            raise InputError(f"{self.place}: its type is a template, so only expressions can fill and check it")
        return self.element

    def flat(self, data: Any, place: str) -> NDArray[Any]:
        """The data as the kernel sees it."""
        element = self.typed()
        host = array_of(data, place, element).read()
        is_fortran = self.array is not None and self.array.is_fortran and host.ndim == len(self.array.shape)
        return element.convert(host.T if is_fortran else host, place)

    def shaped(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        """The inverse, for the bytes that a launch left."""
        element, like = self.typed(), self.array
        flat = element.numbers_in(data.view(element.dtype.base))
        if like is None or (element.fields and flat.size != like.size):
            return flat
        if element.width == 3 and like.shape[-1] == 3 and like.dtype.kind != "V":
            flat = flat.reshape(-1, 4)[:, :3]
        if (
            not element.fields
            and like.dtype.kind in "cV"
            and like.dtype != BFLOAT16
            and like.dtype.itemsize == element.dtype.itemsize
        ):
            flat = data.view(like.dtype)
        if like.is_image and like.shape[-1] == 1:
            return flat.reshape(like.shape[:-1])
        return flat.reshape(like.shape, order="F" if like.is_fortran else "C") if flat.size == like.size else flat


def extents_in(entry: Mapping[str, Any]) -> list[Any]:
    return entry.get("image") or [entry.get("size")]


class Buffers:
    def __init__(self, formulas: Formulas, sizes: dict[str, int], files: Files, queue: Any) -> None:
        self.by_name: dict[str, BufferArgument] = {}
        self.values: dict[str, Any] = {}  #: What functions get for the sizes, the constants and the null pointers.
        self.numbers = StatedNumbers(sizes)
        self._formulas, self._sizes, self._files, self._queue = formulas, sizes, files, queue
        # A function may draw random numbers, so each input is made once, and the references see those very numbers.
        self._made: dict[tuple[Any, ...], NDArray[Any]] = {}

    def add(self, name: str, place: str, given: Buffer, declared: Declaration, access: str, unordered: bool) -> None:
        contents, kind = given.contents, given.type
        is_template = isinstance(kind, str) and "{" in kind
        element = None if kind is None or is_template else element_of(kind, place)
        array = None
        if is_array(contents) or isinstance(contents, list):
            array = array_of(contents, place, element or declared.element, self._queue)
        is_image = given.is_image or declared.spelling.startswith("image") or (array is not None and array.is_image)
        if kind is None:
            element = self._element_of(array, is_image, unordered, declared, place)
        entry: dict[str, Any] = {"type": element.as_type() if element else kind, "access": access}
        argument = BufferArgument(name, place, entry, element, array)
        if callable(contents) and access != "out":
            argument.function = self.function_over_buffers(contents, place)
        if array and array.is_on_device and element and not self._is_as_stored(argument, array):
            raise InputError(f"{place}: the array on the device holds {array.dtype} {array.shape}, not {element.name}")
        extents = self._extents(argument, given, is_image)
        entry |= {"image": extents} if is_image else {"size": extents[0]}
        if is_image and (given.normalized or (array is not None and array.normalized)):
            entry["normalized"] = True
        if given.memory is not None:
            entry["memory"] = given.memory
        if given.is_symbol:
            entry["symbol"] = True
        if access != "out" and contents is not None:
            entry["fill"] = self._fill(argument, contents)
        elif access in ("in", "inout"):
            raise InputError(f"{place}: the kernel reads it, so give an array, a function or a fill; or use cltune.out")
        self.by_name[name] = argument

    @staticmethod
    def _element_of(array: Array | None, is_image: bool, unordered: bool, declared: Declaration, place: str) -> Element:
        if array is None:
            if declared.element is None:
                raise InputError(f"{place}: the source does not show its type; give type=, or an array")
            return declared.element
        element = element_of(array.dtype, place)
        has_channels = array.is_image or (len(array.shape) > 2 and array.shape[-1] in (2, 4))
        if is_image and has_channels and element.width == 1:
            return Element(element.scalar, array.shape[-1])
        pointed = declared.element
        if pointed and declared.is_certain and not element.fields:
            ours, theirs = SCALARS[element.scalar], SCALARS[pointed.scalar]
            alike = ours.itemsize == theirs.itemsize and (
                (ours.kind == "f") == (theirs.kind == "f") or ours.itemsize == 2
            )
            if not alike and theirs.itemsize > 1:
                right = np.result_type(theirs, np.complex64) if element.is_complex else theirs
                raise InputError(
                    f"{place}: the array holds {'bfloat16' if array.dtype == BFLOAT16 else array.dtype}, "
                    f"but the kernel takes {pointed.name}*; "
                    f"convert it {'to bfloat16' if pointed.scalar == 'bfloat16' else f'with .astype(np.{right})'}"
                )
            # Rows are vectors where that matters: a 3-vector is padded, and in any order a vector moves as a whole.
            if (pointed.width == 3 or unordered) and element.width == 1 and array.shape[-1] == pointed.width:
                return Element(element.scalar, pointed.width)
        return element

    def _is_as_stored(self, argument: BufferArgument, array: Array) -> bool:
        """Whether a tuning gets an array's own bytes, as a launch does."""
        element, own = argument.typed(), element_of(array.dtype, argument.place)
        length = math.prod(self._shape(argument, array)) * element.dtype.itemsize
        return (own.scalar, own.layout) == (
            element.scalar,
            element.layout,
        ) and length == array.size * array.dtype.itemsize

    def _extents(self, argument: BufferArgument, given: Buffer, is_image: bool) -> list[Any]:
        """An image's extents, or a buffer's length."""
        key, stated = ("extents", given.extents) if is_image else ("size", given.size)
        if stated is not None:
            place = f"{argument.place}.{key}"
            extents = self._formulas.several(stated, place) if is_image else [self._formulas.one(stated, place)]
            if not argument.is_from_call:
                return self.numbers.extents(extents)
            if not all(isinstance(extent, int) for extent in extents):
                return extents
            argument.needed, shapes = extents, [[extent] for extent in extents]
        elif argument.array is None:
            raise InputError(f"{argument.place}: give {key}=, or an array")
        else:
            shape = self._shape(argument, argument.array)
            if is_image and len(shape) == 3 and shape[-1] == 3:
                raise InputError(f"{argument.place}: an image has 1, 2 or 4 channels; add a fourth, or give extents=")
            shapes = [[extent] for extent in reversed(shape)] if is_image else [list(shape)]
            argument.needed = [1] * len(shapes)
        return [least_of(formulas_for(shape, self._sizes)) for shape in shapes]

    def recall(self, stored: Mapping[str, Any]) -> None:
        """Of the lengths that earlier calls made likely, takes those that fit this one too."""
        for name, argument in self.by_name.items():
            if argument.needed is None or name not in stored:
                continue
            extents = []
            for ours, theirs in zip(extents_in(argument.entry), extents_in(stored[name]), strict=True):
                length = evaluate(str(ours), self._sizes)
                fitting = [one for one in formulas_in(theirs, self._sizes) if evaluate(one, self._sizes) == length]
                extents.append(least_of(fitting) if fitting else ours)
            argument.entry |= argument.with_extents(extents)

    @staticmethod
    def _shape(argument: BufferArgument, array: Array) -> tuple[int, ...]:
        """The array's shape, counted in elements of the buffer's type."""
        element, own = argument.typed(), element_of(array.dtype, argument.place)
        if own.width == element.width:
            return array.shape[:-1] if array.is_image else array.shape
        if own.width == 1 and array.shape[-1] in (element.width, element.slots):
            return array.shape[:-1] or (1,)
        return (array.size * own.slots // element.slots,)

    def _fill(self, argument: BufferArgument, contents: Any) -> Any:
        if argument.array is None and argument.function is None:
            return contents if isinstance(contents, dict) else self._formulas.one(contents, argument.place)

        def make(values: Values) -> MadeArray:
            return self.made(argument, self._contents(argument, values), values, argument.place)

        return {"raw": self._files.add_array(argument.name, self.depends_on(argument.function), ".bin", make)}

    def made(self, argument: BufferArgument, data: Any, values: Values, place: str, whole: bool = True) -> MadeArray:
        """The data for a file. If the sizes alone give its length, that is checked here, to name `place`."""
        flat = argument.flat(data, place)
        lengths = [least_of(formulas_in(extent, self._sizes) or ["0"]) for extent in extents_in(argument.entry)]
        if whole and (needed := math.prod(evaluate(str(length), dict(values)) for length in lengths)):
            array = argument.array
            if (
                array
                and array.is_on_device
                and not array.is_image
                and "symbol" not in argument.entry
                and len(flat) == math.prod(self._shape(argument, array))
            ):
                flat = flat[:needed]  # As in a launch, it may be longer than its stated size.
            if len(flat) != needed:
                at = {name: values[name] for name in self._sizes}
                if place != argument.place:
                    raise InputError(
                        f"{place} and {argument.place}: the reference has {len(flat):,} elements, but the buffer has "
                        f"{needed:,} at {at}; correct whichever has the wrong length"
                    )
                raise InputError(
                    f"{place}: it has {len(flat):,} elements, but '{argument.name}' has {needed:,} at {at}"
                    + ("; for several sizes, give a function or an expression" if argument.array else "")
                )
        return MadeArray.of(flat, argument.typed().scalar)

    def function_over_buffers(self, code: Any, place: str) -> Function:
        """A function of the sizes, the constants, the parameters and the buffers so far."""
        readable = [name for name, one in self.by_name.items() if one.array or one.function]
        rest = [*self.values, *readable]
        return function_of(code, [*rest, *self._formulas.parameters], place, rest)

    def depends_on(self, function: Function | None) -> list[str]:
        """The sizes, and the parameters that a function reads, also through other buffers."""
        names = dict.fromkeys(self._sizes)
        for name in function.names if function else ():
            if name in self._formulas.parameters:
                names[name] = None
            elif name in self.by_name:
                names |= dict.fromkeys(self.depends_on(self.by_name[name].function))
        return list(names)

    def arguments_for(self, names: Iterable[str], values: Values) -> dict[str, Any]:
        """What a function gets. It may change its own copy of an array that the kernel changes, and no other."""
        known = {**self.values, **values}
        for name in names:
            if argument := self.by_name.get(name):
                contents = self._contents(argument, values)
                known[name] = contents.copy(order="K") if argument.entry["access"] != "in" else contents
        return known

    def _contents(self, argument: BufferArgument, values: Values) -> NDArray[Any]:
        if argument.array is not None:
            whole = argument.array.read()
            if not self._files.is_cut(values):
                return whole
            shape = shape_at(whole.shape, self._sizes, {name: values[name] for name in self._sizes})
            cut = whole[np.ix_(*(np.arange(new) % old for new, old in zip(shape, whole.shape, strict=True)))]
            return np.asarray(cut, order="F" if argument.array.is_fortran else "C")
        assert argument.function is not None
        key = (argument.name, *(values[name] for name in self.depends_on(argument.function)))
        if key not in self._made:
            made = call_for(argument.place, argument.function, self.arguments_for(argument.function.names, values))
            self._made[key] = array_of(made, argument.place, argument.element).read()
        return self._made[key]
