"""A kernel's source, and the signatures that it shows."""

from __future__ import annotations

import importlib.util
import itertools
import json
import keyword
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._elements import SCALARS, Element, element_of
from ._errors import InputError, raised, unknown
from ._functions import Function, function_of
from ._native import outline

_TRIED_CONFIGURATIONS = 1000


def space_name(name: str) -> str:
    """An argument's name in a space and in functions. `in` becomes `in_`, since expressions cannot spell it."""
    return name + "_" if keyword.iskeyword(name) or name in ("i", "device") else name


def is_swapped(source: Any, kernel: Any) -> bool:
    """Whether the source is a kernel's name, and the kernel's name a source."""

    def is_name(value: Any) -> bool:
        return isinstance(value, str) and value.isidentifier()

    return is_name(source) and not os.path.isfile(source) and kernel is not None and not is_name(kernel)


@dataclass(frozen=True)
class Declaration:
    """One argument of a kernel, as far as its text shows."""

    name: str
    kind: str = "unknown"
    element: Element | None = None
    spelling: str = ""
    written: bool = False
    is_certain: bool = False  #: The type is the same in every configuration.

    @property
    def is_buffer(self) -> bool:
        return self.kind == "buffer" or self.spelling.startswith("image")


class Source:
    """Text, files, or a function that returns the text for a configuration."""

    def __init__(
        self,
        given: Any,
        stem: str,
        options: Sequence[str],
        parameters: Mapping[str, Sequence[Any]],
        language: str | None = None,
    ) -> None:
        if language not in (None, "opencl", "cuda"):
            raise unknown("language", "language", language, ("opencl", "cuda"))
        self.language: str = language or ""
        self.texts: dict[str, str] = {}
        self.files: list[str] = []
        self.generator: Function | None = None
        if callable(given):
            self.generator = function_of(given, parameters, "source")
            given = self._example(self.generator, parameters)
        for part in given if isinstance(given, (list, tuple)) else [given]:
            if not isinstance(part, (str, os.PathLike)):
                raise InputError(f"source: give text, a path, a list of those or a function, not {type(part).__name__}")
            if isinstance(part, str) and (self.generator or re.search(r"[\n{;]", part)):
                self.files.append(f"{stem}{len(self.files) or ''}.cl")
                self.texts[self.files[-1]] = part.removeprefix("\ufeff").replace("\r\n", "\n")
            else:
                self.files.append(os.path.abspath(part))
        #: The options, with each -I and its folder as items of their own.
        self.options = [word for option in options for word in re.split(r"^(-I)\s*", option.strip()) if word]
        self.added_options: list[str] = []  #: PyOpenCL gives every build its own headers.
        self._read()
        if self.is_cuda and self.texts:  # The compiler's messages name these.
            self.files = [name[:-1] + "u" if name in self.texts else name for name in self.files]
            self.texts = {name[:-1] + "u": text for name, text in self.texts.items()}
            self._read()
        if re.search(r'#\s*include\s*[<"]pyopencl-', self.text) and (found := importlib.util.find_spec("pyopencl")):
            self.added_options = ["-I", os.path.join(os.path.dirname(found.origin or ""), "cl")]
            self.options += self.added_options
            self._read()

    def _read(self) -> None:
        folders = [folder for flag, folder in itertools.pairwise(self.options) if flag == "-I"]
        found = json.loads(outline(self.files, self.texts, [*folders, ""], self.language))
        self.language = found["language"]
        self.text: str = found["text"]  #: With its includes written out.
        self._kernels: dict[str, list[dict[str, Any]] | None] = found["kernels"]

    @staticmethod
    def _example(generator: Function, parameters: Mapping[str, Sequence[Any]]) -> str:
        failure: Exception | None = None
        lists = [parameters[name] for name in generator.names]
        for values in itertools.islice(itertools.product(*lists), _TRIED_CONFIGURATIONS):
            try:
                text = generator(dict(zip(generator.names, values, strict=True)))
            except Exception as error:
                failure = failure or error  # A constraint may rule these values out.
                continue
            if not isinstance(text, str):
                raise InputError(f"source: the function must return text, not {type(text).__name__}")
            return text
        raise raised("source", failure, generator.keys) from failure

    @property
    def is_cuda(self) -> bool:
        return self.language == "cuda"

    @property
    def kernels(self) -> list[str]:
        return list(self._kernels)

    def signature(self, kernel: str) -> list[Declaration] | None:
        """None if the text does not show it without a compiler, as where a macro or an #if is in the way."""
        plain, _, rest = kernel.partition("<")
        arguments = self._kernels.get(plain.strip().rpartition(":")[2])
        if arguments is None or any(not argument["name"] for argument in arguments):
            return None
        of_template = [word.strip() for word in rest.removesuffix(">").split(",")] if "<" not in rest else []

        def declaration(argument: dict[str, Any]) -> Declaration:
            kind, is_certain, position = argument["type"], argument["is_certain"], argument["template_position"]
            if position is not None and position < len(of_template) and of_template[position] in SCALARS:
                kind, is_certain = of_template[position], True
            element = element_of(kind, "source") if kind else None
            return Declaration(
                argument["name"], argument["kind"], element, argument["spelling"], argument["written"], is_certain
            )

        return [declaration(argument) for argument in arguments]
