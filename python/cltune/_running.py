"""Runs a tuning on a thread of its own, so that the caller's thread can show progress and take Ctrl-C."""

from __future__ import annotations

import functools
import json
import logging
import queue
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._description import Description
from ._errors import Error, InputError, warn
from ._options import native_options
from ._progress import ProgressBar

_log = logging.getLogger("cltune")
_SECONDS_BETWEEN_LOOKS = 0.2


class Ended(Exception):
    """A warning has ended a run."""


def _take_event(events: queue.SimpleQueue[tuple[str, Any]], ends_at: str | None, kind: str, text: str) -> bool:
    """Returns whether the run is to go on."""
    is_last = kind == "warning" and ends_at is not None and ends_at in text
    events.put(("last warning" if is_last else kind, json.loads(text)))
    return not is_last


class Running:
    """One call into the tuner. `description` is None for a space from a file."""

    def __init__(
        self, name: str, options: Mapping[str, Any], description: Description | None, ends_at: str | None = None
    ) -> None:
        """A warning that holds the text `ends_at` ends the run before it goes on, and is raised as Ended."""
        self.interrupted = False
        self.on_progress: Callable[[dict[str, Any]], None] = lambda progress: None
        self.on_warning: Callable[[str], None] = warn
        self._description = description
        self._last_warning: str | None = None
        self._events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._run = _native.Run(native_options(options), functools.partial(_take_event, self._events, ends_at))
        self._bar = ProgressBar(name, options.get("progress"))

    def reworded(self, message: str) -> str:
        """Names each option as a keyword."""
        message = re.sub(r"(?<!\S)options\.(?=[a-z_]+\b(?!\.\w))", "", message)
        message = re.sub(
            r"larger --(build-)?timeout", lambda flag: flag[0].replace("--", "").replace("-", "_"), message
        )
        message = message.replace("each with its own report; call tune_all", "so tune each in a call of its own")
        return self._description.in_callers_words(message) if self._description else message

    def call(self, work: Callable[[_native.Run], str]) -> Any:
        """Returns the work's JSON, which is None if it was interrupted before it began."""
        files = self._description.files if self._description else None
        if files:
            files.cancel = self._run.cancel
        outcome: list[Any] = []
        thread = threading.Thread(target=self._work, args=(work, outcome), name="cltune")
        try:
            thread.start()
            self._watch(outcome)
        except KeyboardInterrupt:
            self.interrupted = True
            self._run.cancel()
            self._watch(outcome)
        finally:
            self._run.cancel()
            self._bar.clear()
        thread.join()
        if self._last_warning:
            raise Ended(self.reworded(self._last_warning))
        failure = files.failure if files else None
        if failure and files and files.has_ended_the_run:
            failure.args = tuple(map(self.reworded, failure.args)) if isinstance(failure, InputError) else failure.args
            raise failure
        if isinstance(outcome[0], BaseException):
            if failure and isinstance(outcome[0], InputError) and str(failure) in str(outcome[0]):
                raise failure
            raise type(outcome[0])(self.reworded(str(outcome[0]))) if isinstance(outcome[0], Error) else outcome[0]
        return outcome[0]

    def _work(self, work: Callable[[_native.Run], str], outcome: list[Any]) -> None:
        try:
            outcome.append(json.loads(work(self._run)))
        except BaseException as error:
            outcome.append(error)
        self._events.put(("end", None))

    def _watch(self, outcome: list[Any]) -> None:
        while not outcome or not self._events.empty():
            self._bar.draw()
            try:
                kind, content = self._events.get(timeout=_SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            if kind == "progress":
                self._bar.latest = content
                self.on_progress(content)
            elif kind == "note":
                _log.info("%s", self.reworded(content))
            elif kind == "last warning":
                self._last_warning = content
            elif kind == "warning":
                self._bar.clear()
                self.on_warning(self.reworded(content))
