"""Searches a script's space on a device, and puts each result into the cache."""

from __future__ import annotations

import contextlib
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._arguments import check
from .._errors import InputError, warn
from .._functions import Function
from .._result import Interrupted, NoWinner, Result
from ._cache import Cache
from ._observation import Observation
from ._parameters import WORD, Call, Values, condition_of, listed
from ._rows import Objective, failure_of, has_failed, measurements_of
from ._strategies import Search
from ._translation import Translation
from .util import get_config_string

_ALLCLOSE_RTOL = 1e-5
# Finals take up to eight configurations, so among so few they would only repeat the search. `iterations` does that.
_OPTIONS = {"force": True, "trials_are_incidental": True, "whole_launches": True, "most_results_without_finals": 8}
_SHARED_DURATIONS = {"verification_time": "verifying", "strategy_time": "searching", "framework_time": "planning"}


class Measuring:
    def __init__(self, call: Call, cache: Cache, search: Search, objective: Objective, show: Callable[..., None]):
        self._call, self._cache, self._search, self._objective, self._show = call, cache, search, objective, show
        self._translation, self._fresh = Translation(call), set[str]()
        self.environment = self._translation.device["env"] | {"iterations": call.iterations}
        self.environment["compiler_options"] = call.compiler_options
        self._observation = Observation(call, self._translation, self.environment)
        cache.require_device(self.environment["device_name"])
        options = {"expected": self._expected(), **self._ranking()}
        try:
            self._translation.load([self._condition(one, True) for one in listed(call.restrictions)], **options)
        except InputError:  # A string may be Python that is beyond cltune's expressions.
            self._translation.load([self._condition(one, False) for one in listed(call.restrictions)], **options)

    def _condition(self, restriction: Any, may_be_expression: bool) -> Any:
        translation, names = self._translation, self._translation.names
        changed = {name for name in names if names[name] != name or name in translation.by_text}
        if may_be_expression and isinstance(restriction, str) and changed.isdisjoint(WORD.findall(restriction)):
            return restriction
        return translation.formulas(condition_of(restriction, list(names)), "restrictions", is_condition=True)[0]

    def _expected(self) -> dict[str, Any]:
        answer, verify, atol, names = self._call.answer, self._call.verify, self._call.atol, self._translation.arguments
        if answer is not None and len(answer) != len(names):
            raise InputError("answer: give a list as long as the arguments, with None for each that is not checked")
        wanted = dict(zip(names, answer or (), strict=False))
        checked = [name for name in self._translation.arrays if wanted.get(name) is not None or (verify and not answer)]
        if not verify:
            checked = [] if self._observation.judges_outputs else checked
            return {name: check(wanted[name], rtol=_ALLCLOSE_RTOL, atol=atol) for name in checked}
        if not checked:
            raise InputError("verify: give answer= something other than None for each array to verify")
        takes_atol = "atol" in inspect.signature(verify).parameters or inspect.getfullargspec(verify).varkw

        def judge(outputs: Values) -> bool:
            given = [outputs[name] if name in checked else None for name in names]
            return bool(np.all(verify(answer, given, **({"atol": atol} if takes_atol else {}))))

        return {checked[0]: check(verify=Function(judge, checked, takes_mapping=True))}

    def _ranking(self) -> dict[str, str]:
        """The option that makes the search and the finals follow the objective, if that is not the least time."""
        objective, is_adaptive = self._objective, self._search.strategy is None
        if objective.name == "time" and not objective.is_higher_better:
            return {}
        if objective.name not in ("time", *objective.metrics, *self._call.lists) and not self._observation:
            raise InputError(f"objective: give 'time' or the name of one of the metrics, not {objective.name!r}")

        def cost(values: Values, time_ms: Any, energy_mj: Any) -> Any:
            readings = self._observation.readings_of_energy(energy_mj, time_ms) if is_adaptive else {}
            return objective.cost({**values, "time": time_ms, **readings})

        with contextlib.suppress(InputError):
            (expression,) = self._translation.formulas(cost, "objective", "time_ms", "energy_mj")
            if {"time_ms", "energy_mj"} & {*WORD.findall(expression)}:
                return {"objective": expression}
        if is_adaptive:
            warn(f"objective: {objective.name!r} is no formula of time or energy, so the search follows the time")
        return {}

    def _take(self, progress: Mapping[str, Any]) -> None:
        row = self._translation.as_given(progress["parameters"]) | measurements_of(progress, self._call.iterations)
        self._fresh.add(key := self._cache.key_of(row))
        self._cache.add(key, self._observation.marked(row))
        if has_failed(row) or not self._observation:
            self._show(row, progress["status"])

    def _settle(self, result: Result) -> None:
        """Takes over what the finals found: better times, and configurations that were not always right."""
        rows, seconds, count = self._cache.rows, result.summary["seconds"], max(result.measured, 1)
        shares = {name: 1000 * seconds.get(part, 0) / count for name, part in _SHARED_DURATIONS.items()}
        least_ms = 0.0
        for timing in result.timings:
            if (key := self._cache.key_of(self._translation.as_given(timing.parameters))) in self._fresh:
                rows[key] |= {"time": max(timing.time_ms, least_ms)} | shares
            if not least_ms and timing.objective is None:  # Scripts take the least time, so a tie stays behind.
                least_ms = math.nextafter(timing.time_ms, math.inf)
        for failure in result.failures:
            given = self._translation.as_given(failure.parameters)
            rows.setdefault(self._cache.key_of(given), given).update(failure_of(failure.status))

    def _tune(self, budget: int | None, seconds: float | None) -> Result:
        options = {**_OPTIONS, "strategy": self._search.strategy, "seed": self._call.seed, "budget": budget}
        options["leave_out"] = [self._translation.as_held(row) for row in self._cache.rows.values()]
        try:
            result = self._translation.tune(self._take, least_samples=self._call.iterations, time=seconds, **options)
            self._settle(result)
        except Interrupted as interruption:
            if interruption.result:
                self._settle(interruption.result)
            raise
        finally:
            self._cache.write()
        return result

    def _search_beyond(self, cached: list[str]) -> tuple[Result, list[str]]:
        """Returns the result, and the cached configurations that the search visited. Those count towards its limit."""
        search, visited, budget = self._search, cached, self._search.budget
        if cached and (search.budget or search.fraction):
            first = self._tune(1, search.seconds)  # Only a run counts the configurations that the device allows.
            visited, budget = search.visited_among(cached, first.summary["valid"]), search.limit(first.summary["valid"])
            if budget is not None:
                visited = visited[: budget - first.measured]
                budget -= first.measured + len(visited)
            if budget == 0 or first.summary["search_end"] == "complete":
                return first, visited
        if search.fraction and budget is None:
            self._translation.space.limit_search(search.fraction, search.seconds)
            return self._tune(None, None), visited
        return self._tune(budget, search.seconds), visited

    def run(self) -> list[str]:
        """Returns the keys of the configurations that the search visited, of which at least one is correct."""
        translation, rows = self._translation, self._cache.rows
        # A cache may hold configurations that the lists or the restrictions now rule out.
        admitted = translation.space.admits([translation.as_held(row) for row in rows.values()])
        cached = [key for key, is_admitted in zip(rows, admitted, strict=True) if is_admitted]
        self._observation.complete(self._cache, cached, self._show)
        result, visited = self._search_beyond(self._objective.best_first(rows, cached))
        keys = list(filter({*visited, *self._fresh}.__contains__, rows))
        self._observation.complete(self._cache, keys, self._show)
        self._report_failures(result, keys)
        return keys

    def _report_failures(self, result: Result, keys: list[str]) -> None:
        """Warns of each cause, or raises NoWinner if every configuration has failed."""
        translation, rows, messages, start = self._translation, self._cache.rows, [], ""
        for cause in (cause for cause in result.summary["failures"] if cause["status"] != "unfit"):
            example, detail = get_config_string(translation.as_given(cause["parameters"])), cause["detail"]
            text = f"{cause['count']} x {cause['status']} left out, such as {example}: {detail.splitlines()[0]}"
            if cause["status"] == "wrong_result":  # Scripts look for Kernel Tuner's words.
                start = f"Kernel result verification failed for: {example}. "
                text = start + text
            messages.append(text)
        if all(has_failed(rows[key]) for key in keys):
            error = NoWinner(f"{result.name}: no configuration is correct among the {len(keys)} that were tried")
            try:
                _ = result.best
            except NoWinner as with_causes:
                error = NoWinner(start + str(with_causes))
            error.result = result
            raise error
        for message in messages:
            warn(message)
