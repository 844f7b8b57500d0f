"""The progress bar, in a terminal or a notebook."""

from __future__ import annotations

import html
import shutil
import sys
import time
from collections.abc import Mapping
from typing import Any

_BAR_WIDTH = 20
_SECONDS_BETWEEN_DRAWINGS = 0.2


def format_time(ms: float) -> str:
    return f"{ms * 1000:.4g} us" if ms < 1 else f"{ms:.4g} ms" if ms < 1000 else f"{ms / 1000:.4g} s"


def format_values(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value!r}" for name, value in values.items())


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class ProgressBar:
    def __init__(self, name: str, shown: bool | None) -> None:
        """By default, it is shown in a notebook and on a terminal."""
        self._name = name
        self._in_notebook = _in_notebook()
        self._shown = (self._in_notebook or bool(sys.stderr and sys.stderr.isatty())) if shown is None else shown
        self._began = time.monotonic()
        self._drawn_at: float | None = None
        self._display: Any = None
        self.latest: Mapping[str, Any] | None = None

    def _text(self) -> str:
        latest = self.latest
        text = f"{time.monotonic() - self._began:.0f} s  "
        if latest is None:
            return text + "preparing the device, the data and the first builds"
        text += f"{latest['measured']}" + (f"/{latest['planned']}" if latest["planned"] else "")
        if latest["measured"] == latest["planned"]:
            text += "  finals"
        elif latest["seconds_left"] is not None:
            text += f"  {latest['seconds_left']:.0f} s left"
        if latest["best"] is not None:
            text += f"  best {format_time(latest['best_ms'])}  {format_values(latest['best'])}"
        return text

    def draw(self) -> None:
        now = time.monotonic()
        if not self._shown or (self._drawn_at is not None and now - self._drawn_at < _SECONDS_BETWEEN_DRAWINGS):
            return
        self._drawn_at = now
        share = self.latest["measured"] / self.latest["planned"] if self.latest and self.latest["planned"] else 0
        if self._in_notebook:
            self._show(f'<progress value="{share:.3f}"></progress> {html.escape(f"{self._name}  {self._text()}")}')
            return
        line = f"{self._name} [{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {self._text()}"
        printable = "".join(letter if letter.isprintable() else "?" for letter in line)
        print(f"\r{printable[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    def _show(self, markup: str) -> None:
        from IPython.display import display

        if self._display is None:
            self._display = display({"text/html": markup}, raw=True, display_id=True)
        else:
            self._display.update({"text/html": markup}, raw=True)

    def clear(self) -> None:
        if self._drawn_at is not None and self._in_notebook:
            self._show("")
        elif self._drawn_at is not None:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._drawn_at = None
