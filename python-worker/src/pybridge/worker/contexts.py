"""The contexts that a worker's functions are opened with, and the metrics that they register there."""

from __future__ import annotations

from pybridge.context import FunctionContext
from pybridge.worker.protocol import MetricReport, Scope, TaskContext


class Contexts:
    """All calls of one function share its metrics. Other functions have their own."""

    def __init__(self) -> None:
        self.task: TaskContext | None = None
        self._contexts: dict[str, FunctionContext] = {}
        self._owners: dict[object, str] = {}

    def of(self, function: str) -> FunctionContext:
        assert self.task is not None
        return self._contexts.setdefault(function, FunctionContext(**self.task._asdict()))

    def metrics(self) -> list[MetricReport]:
        """A name belongs to the first function that has it. Those of later ones go into a group of their own."""
        reports = []
        for function, context in self._contexts.copy().items():
            for key, reading in context.metric_group.report().items():
                own_group = [] if self._owners.setdefault(key, function) == function else [Scope("function", function)]
                reports.append(MetricReport([*own_group, *(Scope(*level) for level in key[0])], key[1], reading))
        return reports
