"""The cltune program that the package holds, which is also its worker."""

from __future__ import annotations

import functools
import json
import subprocess
from pathlib import Path
from typing import Any

from ._cuda import CudaDevice
from ._errors import DeviceError, Error, InputError, NoMatch, warn
from ._native import selector_of

PROGRAM = str(Path(__file__).parent / "bin" / "cltune")
SHIPPED_SPACES = Path(__file__).parent / "share" / "cltune" / "search_spaces"

_ERRORS_BY_EXIT_CODE: dict[int, type[Error]] = {1: NoMatch, 2: InputError, 3: DeviceError}


def _message_of(line: str) -> tuple[str, str]:
    """The level and the text of a line of standard error. The level is empty if the program's log did not write it."""
    try:
        message = json.loads(line)
        return message["level"], message["text"]
    except (ValueError, TypeError, KeyError):
        return "", line


def ask(command: str, *words: str, passes_warnings: bool = True) -> Any:
    """Runs one of the program's commands, and returns its JSON."""
    line = [PROGRAM, "--for-python", command, "--json", *words]
    ended = subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL)
    messages = [_message_of(line) for line in ended.stderr.split("\n") if line]
    if ended.returncode != 0:
        cause = "\n".join(text for level, text in messages if level == "error")
        raise _ERRORS_BY_EXIT_CODE.get(ended.returncode, Error)(cause or ended.stderr.strip())
    for level, text in messages:
        if passes_warnings and level == "warning":
            warn(text)
    return json.loads(ended.stdout)


def device_selector(device: Any) -> str:
    """What the program's --device takes, from that text, an index, or a PyOpenCL device, queue or context."""
    if isinstance(device, (str, int)):
        return str(device)
    if isinstance(device, CudaDevice):
        return device.name
    if getattr(device, "type", None) == "cuda":  # One of PyTorch's.
        return f"cuda:{device.index or 0}"
    if hasattr(device, "devices"):
        device = device.devices[0]
    device = getattr(device, "device", device)
    if not hasattr(device, "platform"):
        raise InputError(f"device: give a name, an index or a PyOpenCL device, not {type(device).__name__}")
    return _selector_of(device)


@functools.lru_cache(64)
def _selector_of(device: Any) -> str:
    import pyopencl

    # A name is enough to find stored results without starting a driver.
    name = str(device.name).strip()
    is_unique = sum(name in other.name for each in pyopencl.get_platforms() for other in each.get_devices()) == 1
    return name if is_unique else selector_of(device.int_ptr)
