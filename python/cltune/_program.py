"""The part of a call that does not depend on its arguments: the source, the parameters and the kernels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import InputError, unknown
from ._launch import steps_in
from ._source import Declaration, Source, is_swapped, space_name


def mapping_at(options: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = options.get(key, {})
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise InputError(f"{key}: give a dict whose keys are names, not {type(value).__name__}")
    return value


def parameter_values(values: Any, place: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, (str, Mapping)):
        raise InputError(f"{place}: give a list of values, not {values!r}")
    listed = [value.item() if isinstance(value, np.generic) else value for value in values]
    for value in listed:
        if not (value is None or isinstance(value, (bool, int, float, str))):
            raise InputError(f"{place}: {value!r} is not a number, a boolean or a string")
    if not listed:
        raise InputError(f"{place}: the list of values is empty")
    return sorted(listed, key=repr) if isinstance(values, (set, frozenset)) else listed


class Program:
    def __init__(self, source: Any, kernel: str | None, options: Mapping[str, Any]) -> None:
        if is_swapped(source, kernel):
            raise InputError(
                f"source: {source!r} looks like a kernel's name; unlike in Kernel Tuner, the source comes first, "
                f"as in (source, {source!r})"
            )
        self.options = options
        given = mapping_at(options, "parameters")
        self.expressions = {name: values for name, values in given.items() if isinstance(values, str)}
        self.parameters = {
            name: parameter_values(values, f"parameters[{name!r}]")
            for name, values in given.items()
            if name not in self.expressions
        }
        flags = options.get("options", [])
        self.flags = re.split(r"\s+(?=-)", flags.strip()) if isinstance(flags, str) else [str(flag) for flag in flags]
        self.source = Source(source, "source", self.flags, self.parameters, options.get("language"))
        self.flags += self.source.added_options
        self.step = self._one_step(kernel) if "steps" not in options else None
        if self.step is None and (extra := {"global_size", "groups", "local_size"} & set(options)):
            raise InputError(f"{extra.pop()}: with steps=, each step has its own sizes")
        steps = list(steps_in(self.step or options["steps"], "steps"))
        kernels = [str(step["kernel"]) for step in steps if "kernel" in step]
        self.name = str(options.get("name") or kernel or "+".join(dict.fromkeys(kernels)))
        self.declared: dict[str, Declaration] = {}
        for step in steps:
            signature = self.source.signature(str(step.get("kernel"))) or []
            # A step that lists its arguments may pass a buffer under another name, or a value of its own.
            names = step.get("args", [one.name for one in signature])
            for name, one in zip(names, signature, strict=False):
                if isinstance(name, str) and name.isidentifier():
                    known = self.declared.setdefault(space_name(name), one)
                    if one.written and not known.written:
                        self.declared[space_name(name)] = one
        #: Whether a step works on whole buffers, so that a launch depends on their lengths.
        self.reads_lengths = any(step.keys() & {"swap", "copy", "fill", "until"} for step in steps)
        #: Whether the steps name arguments in any other way than through the kernels' signatures.
        self.names_arguments = self.reads_lengths or any("args" in step for step in steps)
        self.has_signatures = all(self.source.signature(kernel) is not None for kernel in kernels)
        #: Whether `declared` has every argument that the caller may give.
        self.is_declared = self.step is not None and self.has_signatures

    def declaration(self, name: str) -> Declaration:
        return self.declared.get(name, Declaration(name))

    def outputs_among(self, arguments: Mapping[str, Any]) -> list[str]:
        """The arguments that markers or references call outputs, and else those that the source may write."""
        expected = self.options.get("expected")
        access = {name: getattr(value, "access", None) for name, value in arguments.items()}
        marked = [name for name in access if access[name] in ("out", "inout")]
        written = [name for name in access if access[name] is None and self.declaration(name).written]
        if isinstance(expected, Mapping) and expected:
            return [
                *marked,
                *(name for name in map(space_name, mapping_at(self.options, "expected")) if name in access),
            ]
        return marked + written if expected is None or isinstance(expected, Mapping) else marked or written

    def _one_step(self, kernel: str | None) -> dict[str, Any]:
        kernels = self.source.kernels
        if kernel is None and len(kernels) != 1:
            raise InputError(f"kernel: name the kernel; the source has {', '.join(kernels) or 'none'}")
        if kernel is not None and not isinstance(kernel, str):
            raise InputError(f"kernel: give the kernel's name, not {type(kernel).__name__}")
        may_make_names = self.source.generator or re.search(r"##|#\s*include", self.source.text)
        if kernel and kernel.isidentifier() and kernel not in self.source.text and not may_make_names:
            raise unknown("kernel", "kernel", kernel, kernels)
        sizes = {key: self.options[key] for key in ("global_size", "groups", "local_size") if key in self.options}
        if ("global_size" in sizes) == ("groups" in sizes):
            raise InputError("global_size: give either it, or the number of workgroups as groups=")
        return {"kernel": kernel or kernels[0], **sizes}
