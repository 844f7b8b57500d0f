"""Runs a script's observers.

They come after the search, in launches of their own, so that they cannot disturb its timing. Until then a row carries a
mark in the cache file, by which a later call finishes what an interrupted one left.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._errors import DeviceError, InputError, warn
from .._native import Trials
from ._cache import Cache
from ._parameters import Call
from ._rows import Row, failure_of, has_failed
from ._translation import Translation
from .observers import BenchmarkObserver, ContinuousObserver, OutputObserver, PrologueObserver
from .observers._sensor import SensorObserver
from .observers.register import RegisterObserver
from .util import get_config_string

_UNOBSERVED = "__unobserved__"
_MOMENTS = ("before_start", "after_start", "during", "after_finish")
_SETTINGS = re.compile(r"nvml_\w+|tegra_gr_clock|cuda_sm_percentage")
_MAKERS = {"NVIDIA": "NVIDIA", "AMD": "Advanced Micro Devices"}
_DESCRIPTIONS = {"NVIDIA": "an NVIDIA card", "AMD": "an AMD card", "CPU": "a CPU device"}


class _Unavailable(InputError, AttributeError):
    """As an AttributeError, it lets an observer ask with hasattr()."""


class _LaunchFailed(Exception):
    """A configuration that passed the tuning has failed in an observed launch."""


class _Device:
    """What an observer gets in place of Kernel Tuner's back end."""

    def __init__(self, environment: Mapping[str, Any]) -> None:
        self.name, self.env, self.iterations = environment["device_name"], environment, environment["iterations"]
        self.count_registers: Callable[[], int] | None = None

    def __getattr__(self, name: str) -> int:
        if name == "num_regs" and self.count_registers:
            return self.count_registers()
        raise _Unavailable(
            f"observers: dev.{name} does not exist, since the kernel runs in another process; there are name, env, "
            "iterations and, for a kernel on an NVIDIA card, num_regs"
        )


def _of_energy(energy_mj: Any, time_ms: Any) -> dict[str, Any]:
    return {"joules": energy_mj / 1000, "watts": energy_mj / time_ms}


def _checked(trial: dict[str, Any]) -> dict[str, Any]:
    if trial["failure"]:
        raise _LaunchFailed(trial["failure"].splitlines()[0])
    return trial


class Observation:
    def __init__(self, call: Call, translation: Translation, environment: Mapping[str, Any]) -> None:
        """Refuses whatever cannot be honoured, before anything is measured."""
        self._kernel, self._translation, self._device = call.kernel_name, translation, _Device(environment)
        given, self._answer = call.observers, call.answer
        for name in filter(_SETTINGS.fullmatch, translation.names):
            raise InputError(f"tune_params[{name!r}]: cltune never changes a device's clocks, power limit or units")
        if not isinstance(given, (list, tuple, type(None))):
            raise InputError("observers: give a list")
        facts = translation.device
        maker = next((name for name, words in _MAKERS.items() if words in facts["vendor"]), "")
        self._hardware = "CPU" if facts["type"] == "cpu" else maker
        where = {
            "device": call.device,
            "platform": call.platform,
            "compiler": None,
            "lang": "CUDA" if translation.is_cuda else "OPENCL",
        }
        self._observers = [
            one(where) if callable(one) and not isinstance(one, BenchmarkObserver) else one for one in given or ()
        ]
        for observer in self._observers:
            if refusal := self._refusal(observer):
                raise InputError(f"observers: {type(observer).__name__}: {refusal}")
            observer.register_device(self._device)
        self._sensors = [one for one in self._observers if isinstance(one, SensorObserver)]
        self._quantities = {key: reading.quantity for one in self._sensors for key, reading in one.readings.items()}
        self.judges_outputs = any(isinstance(one, OutputObserver) for one in self._observers)

    def _refusal(self, observer: Any) -> str:
        name = self._device.name
        if not isinstance(observer, BenchmarkObserver):
            return "derive it from cltune.kernel_tuner.observers.BenchmarkObserver"
        if isinstance(observer, ContinuousObserver) or hasattr(observer, "continuous_observer"):
            return "cltune runs no ContinuousObserver; NVMLObserver, AMDSMIObserver and PMTObserver give the power"
        if isinstance(observer, RegisterObserver) and self._hardware != "NVIDIA":
            return f"only NVIDIA's compiler tells a kernel's registers, and the device is {name}"
        if not isinstance(observer, SensorObserver):
            return ""
        if observer.changing_option:
            return f"{observer.changing_option} would change the card's clocks, which cltune never does"
        for key, (quantity, hardware) in observer.readings.items():
            if quantity is None:
                return f"cltune cannot read {key!r}"
            if hardware != self._hardware:
                return f"{key!r} is read only if the kernel runs on {_DESCRIPTIONS[hardware]}, and the device is {name}"
        return ""

    def __bool__(self) -> bool:
        return bool(self._observers)

    def marked(self, row: Row) -> Row:
        return row | {_UNOBSERVED: True} if self and not has_failed(row) else row

    def readings_of_energy(self, energy_mj: Any, time_ms: Any) -> Row:
        """The keys that follow from the energy and the time of one launch."""
        values = _of_energy(energy_mj, time_ms)
        return {key: values[quantity] for key, quantity in self._quantities.items() if quantity in values}

    def complete(self, cache: Cache, keys: Sequence[str], show: Callable[[Row], None]) -> None:
        """Adds the observers' results to each of these rows that lacks them."""
        known = {*self._quantities, *("num_regs" for one in self._observers if isinstance(one, RegisterObserver))}
        rows = {key: cache.rows[key] for key in keys if not has_failed(cache.rows[key])}
        lacking = [key for key, row in rows.items() if _UNOBSERVED in row or not known <= row.keys()]

        def work(trials: Trials) -> None:
            for key in lacking:
                row = {name: value for name, value in rows[key].items() if name != _UNOBSERVED}
                try:
                    row |= self._observe(trials, self._translation.as_held(row))
                except _LaunchFailed as failure:
                    warn(f"{get_config_string(row, self._translation.names)} failed when observed: {failure}")
                    row |= failure_of("launch_failed")
                cache.add(key, row)
                show(row)

        if self and lacking:
            may_count_registers = self._hardware == "NVIDIA" and len(self._sensors) < len(self._observers)
            try:
                self._translation.with_trials(work, driver_cache=not may_count_registers)
            finally:
                cache.write()

    def _observe(self, trials: Trials, held: Mapping[str, Any]) -> Row:
        parameters, observers, answer = self._translation.as_given(held), self._observers, self._answer

        @functools.cache
        def count_registers() -> int:
            # The option makes it a new build, of which neither cache knows.
            option = "" if self._translation.is_cuda else " -cl-nv-verbose"
            if (registers := _checked(trials.observe(held, 0, option, None))["registers"]) is None:
                raise InputError(f"observers: num_regs: the driver does not give the registers of {self._kernel!r}")
            return int(registers)

        self._device.count_registers = count_registers if self._hardware == "NVIDIA" else None
        if self.judges_outputs:
            left = zip(self._translation.arguments, self._translation.launch(trials, parameters)[0], strict=True)
            outputs = [
                array if name in self._translation.arrays and (not answer or answer[k] is not None) else None
                for k, (name, array) in enumerate(left)
            ]
            for reader in (one for one in observers if isinstance(one, OutputObserver)):
                reader.process_output(answer, outputs)
        for observer in observers:
            observer.register_configuration(parameters)
        for observer in (one for one in observers if isinstance(one, PrologueObserver)):
            tell = functools.partial(_tell, [observer], ("before_start", "after_finish"))
            _checked(trials.observe(held, 1, "", tell))
        samples = self._samples(trials, held)
        for sensor in self._sensors:
            sensor.samples = samples
        return {key: value for observer in observers for key, value in observer.get_results().items()}

    def _samples(self, trials: Trials, held: Mapping[str, Any]) -> dict[str, list[float]]:
        listeners = [one for one in self._observers if not isinstance(one, PrologueObserver) and _listens(one)]
        quantities, samples = set(self._quantities.values()), {}
        if listeners or quantities - {"joules", "watts"}:
            tell = functools.partial(_tell, listeners, _MOMENTS) if listeners else None
            samples = _checked(trials.observe(held, self._device.iterations, "", tell))["metrics"]
        if quantities & {"joules", "watts"}:
            seconds = max(one.continuous_duration for one in self._sensors)
            try:
                metrics = _checked(trials.energy(held, seconds))["metrics"]
            except DeviceError as error:
                raise InputError(f"observers: the energy and the power cannot be read: {error}") from error
            quantities_read = _of_energy(metrics["energy_mj"][0], metrics["time_ms"][0])
            samples |= {name: [value] for name, value in quantities_read.items()}
        return samples


def _listens(observer: BenchmarkObserver) -> bool:
    return any(
        getattr(getattr(observer, name), "__func__", None) is not getattr(BenchmarkObserver, name) for name in _MOMENTS
    )


def _tell(observers: Sequence[BenchmarkObserver], moments: Sequence[str], moment: str) -> None:
    for observer in observers if moment in moments else ():
        getattr(observer, moment)()
