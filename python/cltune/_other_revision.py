"""Says how a Kernel's space differs from the one that a database holds under its name."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ._command import ask
from ._description import Description
from ._errors import Error

#: The keys of a definition that belong to its revision, in the caller's words.
_PARTS = {
    "check": "the checks (expected=, rtol=, atol=)",
    "check_at": "check_at=",
    "buffers": "the buffers (their types, lengths, or markers in args=)",
    "launch": "the launch",
    "variables": "the constant arguments or variables=",
    "defines": "defines=",
    "options": "options=",
    "stream": "stream=",
    "objective": "objective=",
}


def differences(description: Description, stored: Mapping[str, Any], database: str) -> list[str]:
    """The parts that keep the results of the `stored` definition from serving the description."""
    ours = json.loads(description.space(with_data=False).definition())
    parts = ["the source"] if _has_other_source(description, database) else []
    parts += [words for key, words in _PARTS.items() if ours.get(key) != stored.get(key)]
    if _share_no_configuration(ours.get("parameters", {}), stored.get("parameters", {})):
        parts.append("the parameters")
    if set(ours.get("problem", ())) != set(stored.get("problem", ())):
        parts.append("the sizes of the problem (key=, sizes=)")
    return parts


def _share_no_configuration(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    return set(ours) != set(theirs) or any(
        isinstance(values, list) and isinstance(theirs[name], list) and set(values).isdisjoint(theirs[name])
        for name, values in ours.items()
    )


def _has_other_source(description: Description, database: str) -> bool:
    program = description.program
    if program.source.generator:
        return False
    try:
        found = ask("best", *([f"--db={database}"] if database else []), "--", program.name, passes_warnings=False)
    except Error:
        return False
    return _without_file_names(found["source"]) != _without_file_names(program.source.text)


def _without_file_names(text: str) -> str:
    """A source is the same wherever it lies."""
    return re.sub(r"^#line .*", "", text, flags=re.MULTILINE)
