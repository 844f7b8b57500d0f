"""Gives a kernel the macros that Kernel Tuner would write before its source."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._errors import InputError
from ._parameters import WORD, Call, Values, evaluated, listed, substituted

_UNROLLING = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+unroll[ \t(]+(loop_unroll_factor\w*).*", re.MULTILINE)


class Macros:
    """A macro that is a parameter of single words, or a formula of the launch, is an option. Any other is a #define."""

    def __init__(self, call: Call, text: str, is_generated: bool, names: Mapping[str, str], launch: Values) -> None:
        """`names` has each parameter's name in the space, and `launch` the formulas of grid_size_x and the like."""
        if not isinstance(call.defines, Mapping | None):
            raise InputError("defines: give a dict")
        self._keeps_booleans = re.search(r"\b(True|False)\b", text) is not None
        self._lines, self._own = dict(call.defines or {}), set(re.findall(r"#\s*define\s+(\w+)", text))
        self.options: dict[str, Any] = {}
        if call.defines is None:
            # Configurations that differ only in macros that nothing uses share a build.
            words = set(WORD.findall(f"{text} {listed(call.compiler_options)} {list(call.lists.values())}"))
            may_use_any = is_generated or re.search(r"##|#\s*include", text)
            used = [name for name in (*launch, *names) if name in words or (may_use_any and name.isidentifier())]
            self._lines = {name: name if name in names else launch[name] for name in used}
        for name, value in list(self._lines.items()):
            if call.defines is None and name not in names and isinstance(value, str):
                self.options[name] = self._lines.pop(name)
            elif isinstance(value, str) and value in names and self._are_options(name, call.lists[value], names):
                self.options[name] = names[self._lines.pop(name)]
        self._is_default = call.defines is None
        values = [*self._lines.values(), *(one for each in call.lists.values() for one in each if isinstance(one, str))]
        read = set(WORD.findall(" ".join(map(str, values)))) if self._lines else set()
        may_read_any = is_generated or any(map(callable, self._lines.values()))
        #: The parameters on which the text depends.
        self.varying = [name for name in names if may_read_any or (name in read and len(call.lists[name]) > 1)]

    def _are_options(self, name: str, values: list[Any], names: Mapping[str, str]) -> bool:
        """The engine refuses a source that overrides an option, which is right only if the macro is tuned."""
        kinds = {type(value) for value in values}
        are_words = kinds == {str} and all(WORD.fullmatch(value) and value not in names for value in values)
        are_plain = are_words or kinds == {int} or (kinds == {bool} and not self._keeps_booleans)
        return are_plain and (len(values) > 1 or name not in self._own)

    def _spell(self, value: Any) -> str:
        return str(int(value) if isinstance(value, bool) and not self._keeps_booleans else value)

    def added_to(self, text: str, values: Values) -> str:
        head = ""
        for name, value in self._lines.items():
            value = values.get(name, value) if self._is_default else value
            value = substituted(value, values, self._spell) if isinstance(value, str) else evaluated(value, values)
            head += f"#define {name} " + self._spell(value).replace("\n", "\\\n") + "\n"
        # A factor of 0 leaves the unrolling to the compiler.
        return f"{head}#line 1\n" + _UNROLLING.sub(lambda line: f"#if {line[1]} != 0\n{line[0]}\n#endif", text) + "\n"
