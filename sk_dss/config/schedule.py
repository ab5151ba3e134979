"""The schedule: ``scheduler/schedule.toml``."""

from datetime import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator

from sk_dss.config.base import Model, TimeZone, read_toml, shipped, validate

Job = Literal["run", "retrain", "backup", "report"]
JOBS: tuple[Job, ...] = ("run", "retrain", "backup", "report")


class When(Model):
    """When a job is due. With both weekdays and days, a day must match both."""

    at: tuple[time, ...]
    """A time on the wall clock, such as "06:00", or a list of them. An empty list turns the job off."""
    weekdays: tuple[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], ...] = ()
    """Only on these days of the week."""
    days: tuple[Annotated[int, Field(ge=1, le=28)], ...] = ()
    """Only on these days of the month, from 1 to 28."""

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
    """When each job is due, and how it is done. The defaults are product defaults."""

    timezone: TimeZone | None = None
    """The zone of its times. By default the workspace's."""
    workers: PositiveInt | None = None
    """The most processes for a run. By default, one for each core."""
    cluster: str | None = None
    """The address of a Dask cluster to run on."""
    retry_minutes: tuple[Annotated[int, Field(ge=1, le=10_080)], ...]
    """The waits before each new try, when a source or a job has failed."""
    timeout_hours: float = Field(gt=0, le=168)
    """A job that takes longer is stopped, and tried again."""
    keep_backups: PositiveInt
    """How many scheduled backups are kept."""
    run: When
    """The daily run."""
    retrain: When
    """The retraining."""
    backup: When
    """The backup of the database."""
    report: When
    """The board's report of the month before, and of a year that has ended."""


def load_schedule(root: Path) -> Schedule:
    """The shipped schedule, with each key or job that the workspace's own file has in place of the shipped one."""
    own = root / "scheduler" / "schedule.toml"
    default = read_toml(shipped("scheduler") / own.name)
    return validate(Schedule, default | (read_toml(own) if own.exists() else {}), own)
