"""What a function learns about its job."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pybridge.metrics import MetricGroup

T = TypeVar("T")


@dataclass(frozen=True)
class FunctionContext:
    """Handed to ``open``. In a test, build one with the parameters that the function needs."""

    job_parameters: Mapping[str, str] = field(default_factory=dict)
    metric_group: MetricGroup = field(default_factory=MetricGroup)
    task_name: str = "local"
    task_name_with_subtasks: str = "local (1/1)"
    parallelism: int = 1
    max_parallelism: int = 1
    subtask: int = 0
    attempt: int = 0

    def get_job_parameter(self, key: str, default_value: T) -> str | T:
        return self.job_parameters.get(key, default_value)

    def get_metric_group(self) -> MetricGroup:
        return self.metric_group

    def get_task_name(self) -> str:
        return self.task_name

    def get_task_name_with_subtasks(self) -> str:
        return self.task_name_with_subtasks

    def get_number_of_parallel_subtasks(self) -> int:
        return self.parallelism

    def get_max_number_of_parallel_subtasks(self) -> int:
        return self.max_parallelism

    def get_index_of_this_subtask(self) -> int:
        return self.subtask

    def get_attempt_number(self) -> int:
        return self.attempt
