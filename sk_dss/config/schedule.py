"""The schedule: ``scheduler/schedule.toml``."""

from datetime import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator

from sk_dss.config.base import Model, TimeZone, read_toml, shipped, validate

Job = Literal["run", "retrain", "backup", "report"]
JOBS: tuple[Job, ...] = ("run", "retrain", "backup", "report")


class When(Model):
    """Times on the wall clock, on the days that are among both the ``weekdays`` and the ``days``, where given."""

    at: tuple[time, ...]
    weekdays: tuple[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], ...] = ()
    days: tuple[Annotated[int, Field(ge=1, le=28)], ...] = ()

    @field_validator("at", "weekdays", "days", mode="before")
    @classmethod
    def _one_or_more(cls, value: object) -> object:
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("at", mode="before")
    @classmethod
    def _not_seconds(cls, value: object) -> object:
        if any(isinstance(each, int | float) for each in (value if isinstance(value, list | tuple) else [value])):
            raise ValueError('write a time as "06:00"')
        return value

    @field_validator("at")
    @classmethod
    def _local(cls, times: tuple[time, ...]) -> tuple[time, ...]:
        if any(each.tzinfo or each.second or each.microsecond for each in times):
            raise ValueError('write a time as "06:00"; the key timezone gives its zone')
        return times


class Schedule(Model):
    """When each job is due, and how it is done. Without a ``timezone``, the workspace's holds."""

    timezone: TimeZone | None = None
    workers: PositiveInt | None = None
    cluster: str | None = None
    retry_minutes: tuple[Annotated[int, Field(ge=1, le=10_080)], ...]
    timeout_hours: float = Field(gt=0, le=168)
    keep_backups: PositiveInt
    run: When
    retrain: When
    backup: When
    report: When


def load_schedule(root: Path) -> Schedule:
    """The shipped schedule, with each key or job that the workspace's own file has in place of the shipped one."""
    own = root / "scheduler" / "schedule.toml"
    default = read_toml(shipped("scheduler") / own.name)
    return validate(Schedule, default | (read_toml(own) if own.exists() else {}), own)
