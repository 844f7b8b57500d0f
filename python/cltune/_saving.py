"""Writes a tuning's space and its files."""

from __future__ import annotations

import io
import json
import os
from pathlib import Path

import numpy as np

from ._description import Description
from ._errors import InputError
from ._files import MadeArray


def save_space(description: Description, path: Path) -> Path:
    files, source = description.files, description.program.source
    if path.suffix != ".json":
        raise InputError(f"path: a space's file ends in .json, unlike {path}")
    if files.has_judges:
        raise InputError("expected: a verify function cannot be saved; give verify= a command, or give expected values")
    folder = path.parent
    definition = dict(description.definition)
    contents: dict[str, bytes | memoryview] = {name: make().encode() for name, make in files.served_sources.items()}
    if not source.generator:
        names = {name: name.replace("source", path.stem, 1) for name in source.texts}
        contents |= {names[name]: text.encode() for name, text in source.texts.items()}
        definition["source"] = [names.get(name) or os.path.relpath(name, folder) for name in source.files]
        for name in names.values():
            if (folder / name).exists() and (folder / name).read_bytes() != contents[name] and not path.exists():
                raise InputError(f"path: the source would overwrite {folder / name}; choose another name")
    for name, (make_array, digest) in files.served_arrays.items():
        made = make_array()
        if MadeArray.of(made.array, made.scalar).digest != digest:
            raise InputError(f"{name}: this array has changed since the tuning, so the space would not be the same")
        contents[name] = _npy(made) if name.endswith(".npy") else made.array.reshape(-1).view(np.uint8).data
    # Folders were relative to the working folder, and from now on are relative to the space.
    flags = source.options
    words = [os.path.relpath(word, folder) if k > 0 and flags[k - 1] == "-I" else word for k, word in enumerate(flags)]
    if any("#include" in text for text in source.texts.values()):
        words += ["-I", os.path.relpath(".", folder)]
    if "-I" in words:
        definition["options"] = words
    for name in contents:
        if os.sep in name:
            raise InputError(f"parameters: a value with '{os.sep}' cannot be part of the file name {name!r}")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    members = (f"  {json.dumps(key)}: {_layout(value)}" for key, value in definition.items())
    path.write_text("{\n" + ",\n".join(members) + "\n}\n")
    return path


def _layout(value: object) -> str:
    """One line, or if that is long, a line for each member."""
    line = json.dumps(value, default=lambda item: item.tolist())
    if len(line) <= 100 or not isinstance(value, dict):
        return line
    return "{\n" + ",\n".join(f"    {json.dumps(key)}: {json.dumps(item)}" for key, item in value.items()) + "\n  }"


def _npy(made: MadeArray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, made.array)
    return stream.getvalue()
