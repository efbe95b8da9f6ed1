"""What a Registry tells about its plugins. Times are in seconds."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar, overload

from . import _native

_Record = TypeVar("_Record")
_CallRow = tuple[str, int, int, int]  # function, calls, and self and total time in nanoseconds


@dataclasses.dataclass(frozen=True)
class Manifest:
    """What a plugin's manifest says. `config` holds the defaults."""

    name: str
    version: str
    description: str
    file: str
    functions: tuple[str, ...]
    config: dict[str, Any]
    metadata: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class PluginStatus:
    """`error` says why a plugin is failed, unusable or disabled."""

    state: Literal["unloaded", "loading", "loaded", "failed", "unusable", "disabled", "stopped"]
    error: Exception | None


@dataclasses.dataclass(frozen=True)
class Problem:
    """Something wrong with the manifests or the options. Line 0 means the file as a whole."""

    severity: Literal["error", "warning"]
    code: str
    plugin: str
    file: str
    line: int
    column: int
    message: str
    cause: str = ""
    remedy: str = ""
    chain: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.message


@dataclasses.dataclass(frozen=True)
class Changes:
    """What a rescan found, as sorted names. `problems` are the changes that it did not take."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    problems: list[Problem]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


@dataclasses.dataclass(frozen=True)
class LoadRecord:
    """One attempt to load a plugin. `chain` holds the plugins that led to it, the direct cause last."""

    plugin: str
    library: str
    reason: str
    chain: tuple[str, ...]
    ok: bool
    start_time: float
    mapping_time: float
    init_time: float
    cumulative_time: float


@dataclasses.dataclass(frozen=True)
class CallRecord:
    """The calls to one "plugin.function". Self time leaves out nested calls and loads."""

    function: str
    calls: int
    self_time: float
    total_time: float


class _Report(Sequence[_Record]):
    _records: tuple[_Record, ...]

    @overload
    def __getitem__(self, index: int) -> _Record: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_Record]: ...
    def __getitem__(self, index: int | slice) -> _Record | Sequence[_Record]:
        return self._records[index]

    def __len__(self) -> int:
        return len(self._records)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self._records)})"


class LoadReport(_Report[LoadRecord]):
    """LoadRecords, in the order in which the attempts ended. Prints as a tree."""

    def __init__(self, rows: Iterable[tuple[Any, ...]], tree: str, trace: str) -> None:
        self._records = tuple(LoadRecord(*row) for row in rows)
        self._tree = tree
        self._trace = trace

    def trace(self) -> str:
        """JSON in Chrome's trace event format, which Perfetto opens."""
        return self._trace

    def __str__(self) -> str:
        return self._tree.rstrip("\n")


class CallReport(_Report[CallRecord]):
    """CallRecords, by name. Prints as a table by self time."""

    def __init__(self, rows: list[_CallRow]) -> None:
        self._fill(rows)

    def _fill(self, rows: list[_CallRow]) -> None:
        self._rows = rows
        self._records = tuple(CallRecord(name, n, own / 1e9, total / 1e9) for name, n, own, total in rows)

    def counts(self) -> dict[str, int]:
        """The number of calls to each "plugin.function"."""
        return {record.function: record.calls for record in self._records}

    def summary(self) -> str:
        """The counts on one line: "STATS: a.f:3 | b.g:1"."""
        return _native.format_calls(self._rows)[0].rstrip("\n")

    def __str__(self) -> str:
        return _native.format_calls(self._rows)[1].rstrip("\n")


@contextlib.contextmanager
def profile(registry: _native.Registry) -> Iterator[CallReport]:
    report = CallReport([])
    before = {row[0]: row for row in registry.calls()}
    registry.begin_profile()
    try:
        yield report
    finally:
        registry.end_profile()
        rows = []
        for name, calls, own, total in registry.calls():
            _, earlier_calls, earlier_own, earlier_total = before.get(name, (name, 0, 0, 0))
            if calls > earlier_calls:
                rows.append((name, calls - earlier_calls, own - earlier_own, total - earlier_total))
        report._fill(rows)
