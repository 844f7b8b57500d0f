"""What a Kernel knows of one program on one device, and what it does about a miss."""

from __future__ import annotations

import contextlib
import fcntl
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array
from ._bounds import Bounds, too_short
from ._call import Call
from ._description import Description
from ._errors import DatabaseError, DeviceError, Error, InputError, warn
from ._files import Files
from ._native import Form, Space, digest, make_launches, open_lock_file
from ._result import Result
from ._running import Running, VacuousCheck
from ._stored import StoredProgram, stored_program
from ._tuning import tune_description

_MOST_VACUOUS_TUNINGS = 8
_turns_held: set[str] = set()  # A reference may tune a Kernel of the same name, which must not wait for its caller.


@dataclass(frozen=True)
class Settings:
    on_miss: str
    database: str  #: Empty for the default.
    shipped: Sequence[str]
    run_options: Mapping[str, Any]


@contextlib.contextmanager
def _turn_to_tune(name: str, device: Any) -> Iterator[None]:
    """A process that misses while another tunes waits here, and then finds that one's winner."""
    turn = f"tuning {name} on {device.name}"
    file = open_lock_file(turn)
    with contextlib.ExitStack() as end:
        if file.fileno() >= 0 and turn not in _turns_held:
            fcntl.flock(file, fcntl.LOCK_EX)
            end.callback(fcntl.flock, file, fcntl.LOCK_UN)  # A forked child would keep the lock.
            _turns_held.add(turn)
            end.callback(_turns_held.discard, turn)
        yield


def _inputs(description: Description) -> list[Array]:
    return [one.array for one in description.buffers.by_name.values() if one.array and "fill" in one.entry]


def _digest_of(description: Description) -> str:
    arrays = (digest(array.read().ravel("K").view(np.uint8)) for array in _inputs(description))
    return repr([description.buffers.values, *arrays])


def _unshared_lists(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    """The parameters whose lists have no value in common, so that no stored configuration is one of ours."""
    pairs = {name: (values, theirs["parameters"][name]) for name, values in ours.get("parameters", {}).items()}
    lists = {name: pair for name, pair in pairs.items() if all(isinstance(values, list) for values in pair)}
    return [f"the values of {name}" for name, (first, second) in lists.items() if set(first).isdisjoint(second)]


class Serving:
    def __init__(
        self, settings: Settings, description: Description, space: Space, files: Files, call: Call, bounds: Bounds
    ) -> None:
        self.name, self.fingerprint, self._settings = space.name, space.fingerprint, settings
        self.tunes = settings.on_miss == "tune"
        self.result: Result | None = None
        cache, race = settings.run_options.get("cache"), settings.on_miss == "race"
        self.launches = make_launches(space, *call.handles, settings.database, settings.shipped, cache, race)
        self.launches.files = files
        own = None
        with contextlib.suppress(*([DatabaseError] if settings.shipped else [])):
            own = stored_program(settings.database, self.name, space)
        stored = [one for one in (own, *(stored_program(path, self.name, space) for path in settings.shipped)) if one]
        self._buffers: Mapping[str, Any] = next(
            (one.definition.get("buffers", {}) for one in stored if not one.differences), {}
        )
        self.bounds = bounds
        self.bounds.add_stored(self._buffers, description.sizes)
        differences = [one.differences or _unshared_lists(description.definition, one.definition) for one in stored]
        if stored and all(differences):
            warn(
                f"{self.name}: the results stored under this name differ from this Kernel in "
                f"{' and '.join(differences[0])}, so it "
                f"{'tunes afresh' if self.tunes else 'launches an unchecked default'}. To use them, give Kernel the "
                "source and the keywords of their tuning. To keep both, give another name="
            )
        #: The orders of arrays in which a winner has met the check. Shipped winners serve whatever the check is.
        self._confirmed = set() if self._may_have_changed(description, own) else {description.arrays_by_columns}
        self._tuned: set[tuple[int, ...]] = set()
        self._vacuous_data: set[str] = set()

    @staticmethod
    def _may_have_changed(description: Description, own: StoredProgram | None) -> bool:
        """Whether the check may differ from the one that the user's own results met. Only its results would show it."""
        if own is None or own.differences:
            return False
        return description.has_python_check or own.definition.get("check") != description.definition.get("check")

    def settle(self, form: Form, call: Call, description: Description) -> bool:
        """Tunes if that is needed. Returns False if the call's data cannot tell right from wrong, as zeros cannot."""
        if not self.tunes:
            return True
        winner = self._winner(form, call, description)
        if winner is not None and (
            description.arrays_by_columns in self._confirmed or "check" not in description.definition
        ):
            return True
        call.finish()
        options = {**self._settings.run_options, "device": call.device}
        if self._vacuous_data and _digest_of(description) in self._vacuous_data:
            return False
        # If the check proves nothing on several calls' data, or no data could change that, it never will.
        can_wait = len(self._vacuous_data) < _MOST_VACUOUS_TUNINGS and bool(
            description.constants or _inputs(description)
        )
        with self._blaming_short_arrays(call, description):
            if winner is not None:
                return self._confirm(winner, call, description, options, can_wait)
            with _turn_to_tune(self.name, call.device):
                return self._winner(form, call, description) is not None or self._tune(
                    call, description, options, can_wait
                )

    def _winner(self, form: Form, call: Call, description: Description) -> dict[str, Any] | None:
        try:
            return form.parameters(call.values, description.sizes, tuple(description.sizes.values()) in self._tuned)
        except (InputError, DeviceError):
            return None  # No guess can be built. The tuning finds a configuration that can, or says why none can.

    def _confirm(
        self, winner: Mapping[str, Any], call: Call, description: Description, options: dict[str, Any], can_wait: bool
    ) -> bool:
        running = Running(self.name, options | {"progress": False}, description)
        trial = running.with_trials(description.space(), True, lambda trials: trials.verify(winner))
        if not trial["failure"]:
            if trial["is_vacuous"] and can_wait:
                self._vacuous_data.add(_digest_of(description))
                return False
            self._confirmed.add(description.arrays_by_columns)
            return True
        cause = f"{self.name}: the stored winner fails the check on this call: {trial['failure'].splitlines()[0]}"
        if self._confirmed or self.bounds.short_arrays(call, description):
            names = ", ".join({name for one in self._confirmed for name in one} ^ {*description.arrays_by_columns})
            raise InputError(cause + (f"; earlier calls had {names} in another order, C or Fortran" if names else ""))
        warn(f"{cause}. So it tunes afresh")
        # If no configuration passes, the call's data is the likelier fault, and must not refute the stored results.
        with tempfile.TemporaryDirectory() as folder:
            tune_description(description, options | {"database": f"{folder}/trial.db"})
        return self._tune(call, description, options, can_wait)

    @contextlib.contextmanager
    def _blaming_short_arrays(self, call: Call, description: Description) -> Iterator[None]:
        try:
            yield
        except Error as error:
            if not isinstance(error, DatabaseError) and (short := self.bounds.short_arrays(call, description)):
                raise too_short(description, short, f"this follows: {error}") from error
            raise

    def _tune(self, call: Call, description: Description, options: dict[str, Any], can_wait: bool) -> bool:
        description.buffers.recall(self._buffers)
        try:
            self.result = tune_description(description, options, needs_sound_checks=can_wait)
        except VacuousCheck as reason:
            self._vacuous_data.add(_digest_of(description))
            warn(f"{reason}. This call launches an unchecked guess, and the next with other data tries to tune again")
            return False
        except DatabaseError as error:
            if not self._settings.shipped:
                raise
            warn(f"{error}. So {self.name} is not tuned here, and launches the nearest shipped winner")
            self.tunes = False
            return True
        self._tuned.add(tuple(description.sizes.values()))
        self._confirmed.add(description.arrays_by_columns)
        self._vacuous_data.clear()
        self._buffers = description.definition.get("buffers", {})
        self.bounds.learn(call, description)
        self.launches.forget(description.sizes)
        return True
