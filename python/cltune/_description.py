"""Turns the arguments of a call into a space."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import Buffer, Check
from ._arrays import is_array, is_null
from ._buffers import Buffers
from ._checks import Checks
from ._errors import InputError, unknown
from ._files import Files
from ._formulas import Formulas
from ._functions import Function, call_for, function_of
from ._launch import Launch, driver_choices
from ._native import Space, space_in_memory
from ._options import size_range, whole_number
from ._program import Program, mapping_at
from ._source import space_name
from ._values import ValueType, value_element

_METRIC_EXAMPLES = {"time_ms": [0.003, 0.7, 250.0], "error": [1e-9, 0.5], "energy_mj": [0.2, 900.0]}
_LAUNCH_PLACES = {
    "launch": "steps",
    "launch.global": "global_size",
    "launch.local": "local_size",
    "launch.groups": "groups",
}


class Description:
    """A space for a program and its arguments.

    A Kernel's call gives its `queue`, and in `aliases` the output for each input that is the very same array.
    A caller whose arguments have other names gives its `formulas`, and in `places` the name for each path in the space.
    """

    def __init__(
        self,
        program: Program,
        args: Mapping[str, Any],
        queue: Any = None,
        aliases: Mapping[str, str] | None = None,
        places: Mapping[str, str] | None = None,
        formulas: Formulas | None = None,
    ) -> None:
        self.program, self._options, self._formulas = program, program.options, formulas or Formulas()
        self.stem = re.sub(r"\W", "_", program.name, flags=re.ASCII)[:60]
        self.files = Files(self.stem, program.parameters, self._formulas.called)
        self.sizes: dict[str, int] = {}
        self.size_functions: dict[str, Function] = {}
        self.ranges: dict[str, tuple[int, int]] = {}
        self.constants: dict[str, ValueType] = {}
        #: The pointers that get nothing, or another argument's buffer. Such a launch is another program.
        self.redirected: dict[str, str | None] = {}
        self.files.places = {**_LAUNCH_PLACES, **(places or {})}
        #: How to mark an output as one that the kernel only writes, if the caller has a way.
        self.out_marker: str | None = "cltune.out(array)" if queue is None else "cltune.out()"
        self._formulas.parameters = program.parameters
        self.buffers = Buffers(self._formulas, self.sizes, self.files, queue)
        self._passed: dict[str, Any] = {}
        self._launch = Launch(program.source, self._formulas, self.buffers.numbers, self._passed)

        arguments = {space_name(name): value for name, value in args.items()}
        for name in arguments:
            is_extra = isinstance(arguments[name], (Buffer, Mapping) if program.source.is_cuda else Buffer)
            if program.is_declared and name not in program.declared and not is_extra:
                raise unknown("args", "argument", name, program.declared)
        self._add_values(arguments)
        expected = self._expected_by_name(arguments)
        self._add_others(arguments, aliases or {}, expected)
        variant = ", ".join(f"{name}={self.redirected[name]}" for name in sorted(self.redirected))
        self.name = f"{program.name}[{variant}]" if variant else program.name
        self.definition = self._definition({name: expected[name] for name in expected if name not in self.redirected})
        if self.buffers.numbers.are_unexplained and self.sizes and queue is None:
            self._keep_to_this_problem()

    def _is_buffer(self, name: str, value: Any) -> bool:
        declared = self.program.declaration(name)
        if isinstance(value, Buffer) or declared.is_buffer:
            return True
        # A typedef may stand for a pointer or an image.
        may_be_pointer = declared.kind != "value" or (declared.element is None and getattr(value, "size", None) != 1)
        return (value is None or is_array(value)) and may_be_pointer and declared.kind != "local"

    def _add_size(self, name: str, value: Any, place: str) -> None:
        if isinstance(value, range):
            self.ranges[name] = first, last = size_range(value, place)
            self._formulas.unlisted[name] = [first, first + 1, (first + last) // 2, last - 1, last]
            value = last
        self.sizes[name] = self._formulas.fixed[name] = self.buffers.values[name] = whole_number(value, place)

    def _add_values(self, arguments: Mapping[str, Any]) -> None:
        """Takes the sizes and the constants, which every formula may use."""
        key = self._options.get("key")
        key = None if key is None else [space_name(name) for name in ([key] if isinstance(key, str) else key)]
        for name, value in arguments.items():
            self._passed[name], place = name, f"args[{name!r}]"
            if self._is_buffer(name, value) or isinstance(value, (str, Mapping)) or callable(value):
                continue
            if self.program.declaration(name).kind == "local" or type(value).__name__ == "LocalMemory":
                if not hasattr(value, "size") or isinstance(value, np.generic):
                    raise InputError(f"{place}: the kernel takes local memory here; give cltune.local(bytes)")
                self._passed[name] = {"local": int(value.size)}
                continue
            element = value_element(value, self.program.declaration(name), place)
            kind = ValueType(element, place, isinstance(value, (complex, np.complexfloating)))
            variable = kind.encode(value[-1] if isinstance(value, range) and value else value)[1]
            if isinstance(value, range) or (kind.is_integer and 0 <= variable < 2**63 and (key is None or name in key)):
                self._add_size(name, value if isinstance(value, range) else variable, place)
            else:
                self.constants[name], self._formulas.fixed[name] = kind, variable
                self.buffers.values[name] = kind.decode(variable)
                self._formulas.decoders |= {} if kind.is_scalar else {name: kind.decode}
            self._passed[name] = kind.as_argument(name)
        for name in key or ():
            if name not in self.sizes:
                raise InputError(f"key: '{name}' is not an integer argument with a value from 0 up")
        for name, value in mapping_at(self._options, "sizes").items():
            place = f"sizes[{name!r}]"
            if name in arguments:
                raise InputError(f"{place}: an argument has that name; give its value or its range in `args`")
            if callable(value):
                given = {one: data.contents if isinstance(data, Buffer) else data for one, data in arguments.items()}
                self.size_functions[name] = function_of(value, given, place)
                value = call_for(place, self.size_functions[name], given)
            self._add_size(name, value, place)

    def _expected_by_name(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        expected = self._options.get("expected")
        buffers = [name for name, value in arguments.items() if self._is_buffer(name, value)]
        if expected is None or isinstance(expected, Mapping):
            by_name = {space_name(name): value for name, value in mapping_at(self._options, "expected").items()}
            for name in by_name:
                if name not in buffers and "{" not in name:
                    raise unknown("expected", "buffer", name, buffers)
            return by_name
        outputs = self.program.outputs_among(arguments)
        if not outputs or (len(outputs) > 1 and not callable(expected)):
            raise InputError("expected: say which output it is for, as in expected={'y': ...}")
        return dict.fromkeys(outputs, expected)

    def _add_others(
        self, arguments: Mapping[str, Any], aliases: Mapping[str, str], expected: Mapping[str, Any]
    ) -> None:
        """Takes the buffers, and the values that are formulas."""
        outputs = self.program.outputs_among(arguments)
        for name, value in arguments.items():
            declared, place = self.program.declaration(name), f"args[{name!r}]"
            self.files.places[f"buffers.{name}"] = place
            given = value if isinstance(value, Buffer) else Buffer(value)
            if self._is_buffer(name, value) and (
                value is None or (is_null(given.contents) and given.contents is not None)
            ):
                self._passed[name] = self.redirected[name] = None
                self.buffers.values[name] = (
                    None if value is None else np.empty(given.contents.shape, given.contents.dtype)
                )
            elif self._is_buffer(name, value):
                if not isinstance(value, (Buffer, list)) and not is_array(value):
                    raise InputError(f"{place}: the kernel takes a buffer here; give an array, or cltune.buffer(...)")
                access = "inout" if name in aliases.values() else given.access or ("inout" if name in outputs else "in")
                check = expected.get(name)
                unordered = isinstance(check, Check) and bool(check.keys.get("unordered"))
                self.buffers.add(name, place, given, declared, access, unordered)
                if given.sampler and not self.program.source.is_cuda:
                    raise InputError(f"{place}: an OpenCL kernel takes its sampler as an argument of its own")
                self._launch.samplers |= {name: given.sampler} if given.sampler else {}
                self._launch.symbols |= {name} if given.is_symbol else set()
                if name in aliases:  # Its own buffer stays, for the references.
                    self._passed[name] = self.redirected[name] = aliases[name]
            elif isinstance(value, Mapping):
                self._passed[name] = self._launch.argument(value, place)
            elif isinstance(value, str) or callable(value):
                self._passed[name] = self._launch.argument({value_element(None, declared, place).name: value}, place)

    def _definition(self, expected: Mapping[str, Any]) -> dict[str, Any]:
        program, options, formulas = self.program, self._options, self._formulas
        source = program.source
        lists = {
            name: [0 if value is None else value for value in values] for name, values in program.parameters.items()
        }
        launch = self._launch.steps(program.step, "") if program.step else self._launch.steps(options["steps"], "steps")
        for name, values in program.parameters.items():
            if None in values and name not in driver_choices(launch, [name]):
                raise InputError(
                    f"parameters[{name!r}]: None stands for the driver's choice, so it must be a local size"
                )
        tolerances = {key: options[key] for key in ("rtol", "atol") if key in options}
        checks = Checks(
            self.buffers, formulas, self.files, tolerances, len(expected) > 1 and callable(options["expected"])
        )
        check_places = {name: self.files.places.get("check", f"expected[{name!r}]") for name in expected}
        self.files.places |= {f"check[{k}]": place for k, place in enumerate(check_places.values())}
        constraints = formulas.several(options.get("constraints", []), "constraints", is_condition=True)
        for k, _ in enumerate(self._launch.constraints, len(constraints)):
            self.files.places[f"constraints[{k}]"] = "local_size (None in all its parameters or in none)"
        definition: dict[str, Any] = {
            "name": self.name,
            "source": self.files.add_generator(source.generator) if source.generator else source.files,
            "language": source.language if source.is_cuda or any(one.endswith(".cu") for one in source.files) else None,
            "problem": self.sizes,
            "parameters": {
                name: lists.get(name) or program.expressions[name] for name in options.get("parameters", {})
            },
            "variables": self._formulas_of("variables"),
            "default": {name: 0 if value is None else value for name, value in mapping_at(options, "default").items()},
            "options": program.flags,
            "buffers": {name: argument.entry for name, argument in self.buffers.by_name.items()},
            "stream": {
                key: formulas.one(value, f"stream[{key!r}]") if callable(value) else value
                for key, value in mapping_at(options, "stream").items()
            },
            "launch": launch,
            "check": [
                checks.entry(name, given, check_places[name], self._launch.steps) for name, given in expected.items()
            ],
            "check_at": options.get("check_at"),
            "allow_races": bool(options.get("allow_races")),
            "constraints": [*constraints, *self._launch.constraints],
        }
        later = {"defines": self._formulas_of("defines")} if "defines" in options else {}
        later |= {key: formulas.one(options[key], key) for key in ("bytes", "flops") if key in options}
        if "objective" in options:
            formulas.unlisted |= _METRIC_EXAMPLES
            later["objective"] = formulas.one(options["objective"], "objective")
        from_call = {name: repr(formulas.fixed[name]) for name in self.constants} | formulas.variables
        definition["variables"] = from_call | definition["variables"]
        definition["from_call"] = [
            *from_call,
            *(name for name, one in self.buffers.by_name.items() if one.is_from_call),
        ]
        #: Whether a reference is a function or an array, or a function judges the outputs.
        self.has_python_check = bool(checks.follow_arrays)
        if self.has_python_check and all(checks.follow_arrays) and not self.ranges and not options.get("check_at"):
            self.files.cut_from = self.sizes
        # A reference is laid out in its array's order, so another order makes another check.
        self.files.reference_code += " ".join(self.arrays_by_columns)
        return {key: value for key, value in definition.items() if value} | later

    def _keep_to_this_problem(self) -> None:
        """Adds a constraint that a stored space cannot evaluate elsewhere, so each winner serves its own problem."""
        here = " and ".join(f"{name} == {size}" for name, size in self.sizes.items())
        if not self.ranges and "check_at" not in self.definition:
            constraint = self._formulas.call_of(lambda *_: False, list(self.sizes), "True", here)
            self.definition["constraints"] = [*self.definition.get("constraints", []), constraint]

    @property
    def arrays_by_columns(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.buffers.by_name.values() if one.array and one.array.is_fortran)

    def _formulas_of(self, key: str) -> dict[str, Any]:
        given = mapping_at(self._options, key)
        return {name: self._formulas.one(value, f"{key}[{name!r}]") for name, value in given.items()}

    def space(self) -> Space:
        """The space to tune, which needs this object."""
        return self._space(self.definition, self.files)

    def space_to_launch(self) -> tuple[Space, Files]:
        """The same program without the call's arrays and any needless guess at their lengths, and what it needs."""
        guessed = {} if self.program.reads_lengths else self.buffers.by_name
        buffers = {name: one.with_extents(one.needed) for name, one in guessed.items() if one.needed}
        # Nothing says that a kernel reads an output, so it may be write-only memory.
        for entry in (entry for entry in buffers.values() if entry["access"] == "inout"):
            entry["access"] = "out"
            del entry["fill"]
        files = self.files.sources_only()
        unchecked = {key: value for key, value in self.definition.items() if key not in ("check", "check_at")}
        return self._space(unchecked | {"buffers": self.definition.get("buffers", {}) | buffers}, files), files

    def _space(self, definition: Mapping[str, Any], files: Files) -> Space:
        def plain(value: Any) -> Any:
            if isinstance(value, (np.generic, np.ndarray)):
                return value.tolist()
            raise InputError(f"{value!r} stands where a space takes only a number, a string or a list")

        text = json.dumps(definition, indent=1, default=plain)
        return space_in_memory(self.stem, text, self.program.source.texts, files)

    def advice_on_warning(self, kind: str, buffer: str) -> str:
        """What only a caller from Python can do about a warning, to be added to its text."""
        if kind == "unchanged_output" and self.out_marker:
            return f"; or if the kernel writes all of it, give args={{{buffer!r}: {self.out_marker}}}"
        return ""

    def advice_on_failure(self, status: str) -> str:
        """The same for the first line of a failure's cause."""
        if status == "wrong_result" and (names := ", ".join(self.arrays_by_columns)):
            return f"; the kernel gets {names} in Fortran order, which np.ascontiguousarray would change"
        return " (mark it with cltune.inout)" if status == "input_modified" else ""
