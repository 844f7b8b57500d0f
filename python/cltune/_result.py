"""What a tuning found."""

from __future__ import annotations

import dataclasses
import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._description import Description
from ._errors import Error, InputError
from ._launch import driver_choices
from ._native import report_page
from ._progress import format_time, format_values
from ._saving import save_space

_SHOWN_CAUSES = 3
_SHOWN_LOG_LINES = 20


def as_given(definition: Mapping[str, Any]) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """What puts a configuration in its space's order, with None for the driver's choice of a local size."""
    order = list(definition.get("parameters", {}))
    chosen = driver_choices(definition.get("launch", []), order)

    def convert(values: Mapping[str, Any]) -> dict[str, Any]:
        names = [name for name in order if name in values] or values
        return {name: None if name in chosen and values[name] == 0 else values[name] for name in names}

    return convert


@dataclass(frozen=True)
class Timing:
    """A correct configuration."""

    parameters: dict[str, Any]
    time_ms: float
    interval_ms: tuple[float, float] | None = None  #: Where another run's time is likely to lie. Finalists have one.
    error: float | None = None  #: The largest absolute difference between an output and its reference.
    energy_mj: float | None = None
    objective: float | None = None
    gb_per_s: float | None = None
    gflop_per_s: float | None = None
    #: As far as the driver tells: registers, spill_bytes, local_bytes, private_bytes, occupancy and occupancy_limit.
    resources: dict[str, Any] = dataclasses.field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Advice:
    """One thing to do next, with its evidence."""

    kind: str  #: Such as "list_end", "no_effect" or "at_ceiling".
    parameter: str | None
    text: str


@dataclass(frozen=True)
class Failure:
    """A configuration that cannot win."""

    parameters: dict[str, Any]
    status: str  #: Such as "wrong_result", "build_failed" or "crashed".
    detail: str
    log: str  #: What the compiler or the dying worker printed.


class Result:
    """The results of one problem, those that earlier runs stored included. A notebook shows it as the report."""

    def __init__(
        self,
        summary: dict[str, Any],
        definition: Mapping[str, Any],
        description: Description | None,
    ) -> None:
        self._definition, self._description = definition, description
        self._stored: dict[str, Any] = summary.pop("stored") or {"results": []}
        for row in [*self._stored["results"], *summary["failures"]]:
            cause, end, rest = row["detail"].partition("\n")
            row["detail"] = cause + (description.advice_on_failure(row["status"]) if description else "") + end + rest
        given = as_given(definition)
        #: All that `cltune run --json` prints. For a range of sizes, the key "range" has that of the whole range.
        self.summary = summary
        self.name: str = summary["space"]
        self.device: str = summary["device"]
        self.platform: str = self._stored.get("platform", "")
        self.driver: str = self._stored.get("driver", "")
        self.problem: dict[str, int] = summary["problem"]
        self.verified: bool = summary["verified"]
        self.measured: int = summary["measured"]
        self.reused: int = summary["reused"]
        best = summary["best"] or {}
        #: The default's time over the winner's. None without default=.
        self.speed_up: float | None = best.get("speed_up")
        self.default = self._timing(summary["default"]) if summary["default"] else None
        #: The finalists that the samples cannot tell from the winner.
        self.ties = [self._timing(tie) for tie in best.get("ties", [])]
        rows = self._stored["results"]
        #: The configurations that are correct at the tuned size, best first.
        self.timings = [self._timing(row) for row in rows if row["status"] == "ok"]
        self.failures = [
            Failure(given(row["parameters"]), row["status"], row["detail"], row["log"])
            for row in rows
            if row["status"] not in ("ok", "too_slow")
        ]
        self.advice = [Advice(**one) for one in summary["advice"]]
        #: For a range of sizes, the configurations that serve it.
        self.portfolio = [given(one) for one in summary.get("range", {}).get("portfolio", [])]

    def _timing(self, row: Mapping[str, Any]) -> Timing:
        known = {field.name: row[field.name] for field in dataclasses.fields(Timing) if field.name in row}
        if "interval_ms" in known:
            known["interval_ms"] = tuple(known["interval_ms"])
        return Timing(**{**known, "parameters": as_given(self._definition)(row["parameters"])})

    @property
    def best(self) -> Timing:
        """The winner. Raises NoWinner if no configuration is correct."""
        if self.summary["best"]:
            return self._timing(self.summary["best"])
        tried, valid = len(self.failures), self.summary["valid"]
        if valid == 0:
            lines = [f"{self.name}: constraints: no configuration meets them all"]
        elif tried == valid:
            lines = [f"{self.name}: no configuration is correct"]
        else:
            lines = [f"{self.name}: no configuration is correct among the {tried} of {valid or 'many'} that were tried"]
        for cause in self.summary["failures"][:_SHOWN_CAUSES]:
            lines.append(f"  {cause['count']} x {cause['status']}: {cause['detail'].splitlines()[0]}")
            lines.append(f"      with {format_values(as_given(self._definition)(cause['parameters']))}")
            lines += [f"      | {line}" for line in cause["log"].splitlines()[:_SHOWN_LOG_LINES]]
        if self.reused:
            lines.append(
                f"Earlier runs stored {self.reused} of these; if their data was at fault, use `cltune delete`."
            )
        error = NoWinner("\n".join(lines))
        error.result = self
        raise error

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each configuration, best first, and a column for each parameter."""
        import pandas

        columns = ["status", "time_ms", "place", "error", "energy_mj", "objective", "detail"]
        names = list(self._definition.get("parameters", {}))
        rows = [row | row["resources"] for row in self._stored["results"]]
        columns += dict.fromkeys(name for row in rows for name in row["resources"])
        values = [as_given(self._definition)(row["parameters"]) for row in rows]
        frame = pandas.DataFrame(
            {name: pandas.array([one[name] for one in values]) for name in names}, index=range(len(rows))
        )
        for column in columns:
            if column in ("status", "time_ms") or any(row.get(column) not in (None, "") for row in rows):
                frame[column + "_" if column in names else column] = [row.get(column) for row in rows]
        return frame

    def to_html(self) -> str:
        """The report, as `cltune report` writes it."""
        if "tuning" not in self._stored:
            raise InputError(f"{self.name}: nothing was measured, so there is no report")
        return report_page(self.summary["database"], self.name, self._stored["fingerprint"], self._stored["tuning"])

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Writes the space to a JSON file for the `cltune` command, with its source and its data beside it.

        Without `force`, it replaces only the files that an earlier save wrote, and that nobody has edited since.
        """
        if self._description is None:
            raise InputError(f"{self.name}: only the process that called tune() can save its space")
        return save_space(self._description, Path(path), force)

    def _revisions(self) -> list[str]:
        return [f"{self.name}@{self._stored.get('fingerprint')}"]

    def _database(self) -> str:
        return str(self.summary["database"])

    def __getstate__(self) -> dict[str, Any]:
        """A pickled result leaves the caller's arrays and functions behind."""
        return {**vars(self), "_description": None}

    def _repr_html_(self) -> str:
        if not self._stored["results"]:
            return f"<pre>{html.escape(repr(self))}</pre>"
        return (
            f'<iframe title="The report" srcdoc="{html.escape(self.to_html())}" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.summary["counts"].items())
        lines = [f"{self.name} on {self.device} {format_values(self.problem)}".rstrip()]
        lines.append(f"{self.measured} measured, {self.reused} reused" + (f": {counts}" if counts else ""))
        if self.summary["best"]:
            title = "Best so far" if self.summary["interrupted"] else "Winner"
            lines.append(f"{title}: {format_values(self.best.parameters)}, {format_time(self.best.time_ms)}")
        if self.speed_up:
            lines[-1] += f", {self.speed_up:.2f}x over the default"
        if self.portfolio:
            lines.append(f"{len(self.portfolio)} configurations serve the range {self.summary['range']['ranges']}")
        if not self.verified:
            lines.append("UNVERIFIED: nothing checks the output, so the kernel's results may be wrong")
        return "\n".join(lines + [one.text for one in self.advice])


class NoWinner(Error, RuntimeError):
    """No configuration is correct. `result.failures` says why."""

    result: Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a tuning. The results so far are stored, and `result` has them if there are any."""

    result: Result | None = None
