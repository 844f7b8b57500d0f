"""Fails if two files define a type of one name in one namespace.

The linker would silently give both the same inline members. An optimised build often hides that, and another crashes.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEFINITION = re.compile(r"(?:struct|class|enum class) (?:CLTUNE_API )?(\w+)( final)?( :.*)? \{")


def types_in(path):
    """The qualified names of the types that a clang-formatted file defines outside anonymous namespaces."""
    namespaces = []
    for line in path.read_text().splitlines():
        if opened := re.match(r"namespace ?([\w:]*) ?\{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif all(namespaces) and (defined := DEFINITION.match(line)):
            yield "::".join([*namespaces, defined[1]])


files = defaultdict(set)
for folder in ("tuner", "db"):
    for path in (ROOT / folder).rglob("*.[ch]pp"):
        for name in types_in(path):
            files[name].add(str(path.relative_to(ROOT)))
assert "cltune::Space" in files, "the search for types finds nothing"
clashes = [f"{name} is defined in {' and '.join(sorted(paths))}" for name, paths in files.items() if len(paths) > 1]
sys.exit("\n".join(clashes) or 0)
