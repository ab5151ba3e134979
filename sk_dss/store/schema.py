"""The tables. A change here needs a migration in ``alembic/migrations/versions``."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Date, Double, Integer, LargeBinary, Table, Text

from sk_dss.findings import Message
from sk_dss.serial import packed, unpacked

CODED = "_coded"
"""Ends the name of the column that has a message's code and values, beside the one that has its English."""

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)


class Moment(sa.TypeDecorator[datetime]):
    """A point in time, stored in UTC because SQLite drops offsets."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Coded(sa.TypeDecorator[Message]):
    """A message, stored as a JSON object of its code and its values."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Message | None, dialect: sa.Dialect) -> object:
        return value and {"code": value.code, "values": packed(value.values)}

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Message | None:
        return Message(value["code"], unpacked(value["values"])) if value else None


_KEY = Text().with_variant(Text(collation="C"), "postgresql")  # sorts as in SQLite, whatever the server's locale


def frame_types(columns: Iterable[Column[Any]]) -> dict[str, Any]:
    """The pandas type in which users get each of these columns."""
    kinds = {Integer: "Int64", Text: "str", Double: float, Date: "datetime64[s]", Boolean: "boolean"}
    kinds[Moment] = "datetime64[us, UTC]"
    return {column.name: kinds[type(column.type)] for column in columns}


def shown_columns(table: Table) -> list[Column[Any]]:
    """A table's columns without those that serve the product alone."""
    return [c for c in table.c if c.name not in ("id", "extra", "strengths") and not c.name.endswith(("_sd", CODED))]


def _plant(*, key: bool = True) -> Column[str]:
    reference = sa.ForeignKey("plant.id", onupdate="CASCADE")
    return Column("plant", _KEY, reference, primary_key=key, nullable=False, index=not key)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _of(kind: Any, *names: str, nullable: bool = True) -> list[Column[Any]]:
    return [Column(name, kind, nullable=nullable) for name in names]


def _ranged(*names: str, kind: Any = Double) -> list[Column[Any]]:
    return _of(kind, *(name + end for name in names for end in ("", "_low", "_high")))


def _coded(*names: str) -> list[Column[Any]]:
    return _of(Coded, *(name + CODED for name in names))


def _kpis() -> list[Column[Any]]:
    return _ranged("cod_load_kg_d", "bod_load_kg_d", "pe", "energy_kwh_per_pe_year", "energy_kwh_per_m3", "score")


def _open_ended() -> list[Column[Any]]:
    """JSON objects: the variables, KPIs and scores that have no column, and the strength of each rule."""
    return _of(Text, "extra", "strengths")


run = Table(
    "run",
    metadata,
    _id(),
    Column("kind", Text, nullable=False),
    Column("day", Date, nullable=False),
    *_of(Moment, "started", "finished"),
    *_of(Text, "status", "host", "error"),
    Column("whole_fleet", Boolean),
    *_of(Integer, "plants_updated", "plants_failed"),
)

plant = Table(
    "plant",
    metadata,
    Column("id", _KEY, primary_key=True),
    *_of(Text, "name", "error"),
    *_of(Date, "first_day", "last_day", "last_energy_day"),
    Column("updated_run", Integer),
    Column("model", Integer),
    Column("model_status", Text),
    Column("model_pinned", Boolean, nullable=False, server_default=sa.false()),
    Column("model_checked", Date),
    *_of(Text, "compliance", "compliance_summary"),
    *_of(Double, "legal_pe", "detectable_step"),
    *_of(JSON, "basis", "digests"),
    *_of(Text, "settings_key", "entries_key"),
    Column("added", Moment),  # as its definition states it
    Column("removed", Boolean, nullable=False, server_default=sa.false()),
    Column("corrected", Boolean),  # since the fleet's quartiles were frozen
    *_of(JSON, "learnt_from", "verdicts", "guessed", "derived", "variables"),
    *_of(JSON, "daily_extra", "monthly_extra"),  # the names that the plant's rows may have in their column "extra"
    *_coded("compliance_summary"),
    Column("treats_too_little", Boolean),
    Column("balance", JSON),
    Column("pseudonym", Text),  # in the exchange with other utilities
)

source = Table(
    "source",
    metadata,
    _plant(),
    Column("key", _KEY, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

revision = Table(
    "revision",
    metadata,
    _id(),
    _plant(key=False),
    *_of(Text, "source", "variable", nullable=False),
    Column("day", Date, nullable=False),
    *_of(Double, "old", "new"),
    Column("revised", Moment, nullable=False),
)

delivery = Table(
    "delivery",
    metadata,
    _id(),
    _plant(key=False),
    Column("source", Text, nullable=False),
    Column("received", Moment, nullable=False),
    *_of(Date, "first_day", "last_day"),
    *_of(Integer, "added", "changed", "withdrew", nullable=False),
    Column("rewrites", Boolean, nullable=False),
    Column("undoes", Integer),
    Column("changes", LargeBinary, nullable=False),
)

suspect = Table(
    "suspect",
    metadata,
    _id(),
    _plant(key=False),
    *_of(Text, "variable", "reason", nullable=False),
    *_of(Date, "first_day", "last_day", nullable=False),
    Column("usual", Double),
    Column("values", JSON, nullable=False),
)

confirmation = Table(
    "confirmation",
    metadata,
    _id(),
    _plant(key=False),
    Column("variable", Text, nullable=False),
    *_of(Date, "first_day", "last_day", nullable=False),
    Column("confirmed_by", Text),
    Column("confirmed", Moment, nullable=False),
)

exclusion = Table(
    "exclusion",
    metadata,
    _id(),
    _plant(key=False),
    Column("variable", Text, nullable=False),
    *_of(Date, "first_day", "last_day", nullable=False),
    Column("reason", Text, nullable=False),
    Column("excluded_by", Text),
    Column("excluded", Moment, nullable=False),
)

entry = Table(
    "entry",
    metadata,
    _id(),
    _plant(key=False),
    Column("day", Date, nullable=False),
    Column("variable", Text, nullable=False),
    Column("value", Double, nullable=False),
    Column("entered_by", Text),
    Column("entered", Moment, nullable=False),
    Column("below_limit", Boolean, nullable=False, server_default=sa.false()),
    Column("confirmed", Boolean, nullable=False, server_default=sa.false()),
    Column("counter", Boolean, nullable=False, server_default=sa.false()),
)

model = Table(
    "model",
    metadata,
    _plant(),
    Column("version", Integer, primary_key=True, autoincrement=False),
    *_of(Text, "method", "status", "reason", nullable=False),
    Column("trained", Moment, nullable=False),
    Column("trained_through", Date, nullable=False),
    *_of(JSON, "validation", "importance", "basis", nullable=False),
    Column("data", LargeBinary, nullable=False),
    *_coded("reason"),
)

daily = Table(
    "daily",
    metadata,
    _plant(),
    Column("date", Date, primary_key=True),
    *_ranged("flow_m3"),
    Column("flow_origin", Text),
    *_ranged("energy_kwh"),
    Column("energy_basis", Text),
    *_ranged("cod_in_mg_l"),
    Column("cod_in_origin", Text),
    *_ranged("bod_in_mg_l"),
    Column("bod_in_origin", Text),
    *_kpis(),
    Column("not_graded", Text),
    Column("model", Integer),
    Column("model_status", Text),
    *_of(Double, "energy_bought_kwh", "energy_generated_kwh", "nh4_in_mg_l", "cod_out_mg_l", "bod_out_mg_l"),
    *_of(Double, "water_temp_c", "air_temp_c", "rain_mm", "ph_in", "conductivity_in_us_cm"),
    *_of(Text, "filled", "suspect"),
    *_of(Double, "cod_load_kg_d_sd", "bod_load_kg_d_sd"),
    *_open_ended(),
)

monthly = Table(
    "monthly",
    metadata,
    _plant(),
    Column("month", Text, primary_key=True),
    *_kpis(),
    *_of(Double, "flow_m3_d", "energy_kwh_d"),
    Column("energy_basis", Text),
    *_of(Integer, "flow_days", "withheld_days"),
    Column("coverage", Double),
    *_of(Text, "model_status", "compliance"),
    *_open_ended(),
)

bill = Table(
    "bill",
    metadata,
    _id(),
    _plant(key=False),
    Column("variable", Text, nullable=False),
    *_of(Date, "first_day", "last_day", nullable=False),
    Column("value", Double, nullable=False),
    Column("origin", Text, nullable=False, server_default="billed"),
)

finding = Table(
    "finding",
    metadata,
    _id(),
    _plant(key=False),
    *_of(Text, "code", "message", "severity", nullable=False),
    Column("variable", Text),
    *_of(Date, "first_day", "last_day"),
    *_coded("message"),
)

scenario = Table(
    "scenario",
    metadata,
    _plant(),
    Column("block", _KEY, primary_key=True),
    Column("scenario", _KEY, primary_key=True),
    *_of(Text, "subject", "name", nullable=False),
    Column("degree", Double, nullable=False),
)

alert = Table(
    "alert",
    metadata,
    _id(),
    _plant(key=False),
    *_of(Date, "start", "opened", nullable=False),
    Column("closed", Date),
    Column("rise", Double, nullable=False),
    Column("message", Text, nullable=False),
    Column("acknowledged", Moment),
    Column("acknowledged_by", Text),
    *_coded("message"),
    sqlite_autoincrement=True,
)

solution = Table(
    "solution",
    metadata,
    Column("id", _KEY, primary_key=True),
    *_of(Text, "title", "text", "source", nullable=False),
    Column("scenarios", JSON, nullable=False),
    Column("added", Moment, nullable=False),
)

application = Table(
    "application",
    metadata,
    _plant(),
    Column("solution", _KEY, primary_key=True),
    Column("applied", Date, primary_key=True),
    Column("message", Text),
    Column("claimed", Boolean),
    Column("days", Integer),
    *_ranged("share", "kwh_per_year"),
    *_coded("message"),
    Column("action", Text),
    Column("since", Date),
    Column("stage", Text),
    *_ranged("stage_share"),
)

action = Table(
    "action",
    metadata,
    _id(),
    _plant(key=False),
    *_of(Text, "action", "scenario", "evidence", "status", nullable=False),
    Column("found", Date, nullable=False),
    *_of(Date, "since", "ended", "done_on"),
    *_of(Text, "basis", "kpi", "owner", "solution"),
    Column("is_generation", Boolean, nullable=False),
    *_ranged("saving_kwh_per_year"),
    *_of(Double, "cost", "lifetime_years", "discount_rate_pct"),
    *_coded("evidence"),
)

ranking = Table(
    "ranking",
    metadata,
    Column("run", Integer, sa.ForeignKey("run.id"), primary_key=True),
    Column("window_days", Integer, primary_key=True),
    _plant(),
    *_ranged("rank", kind=Integer),
    *_ranged("score", "energy_kwh_per_pe_year"),
    *_of(Text, "grade", "reason", "name"),
    Column("as_of", Date),
    *_of(Double, "benchmark_good", "benchmark_poor"),
    *_ranged("percentile"),
    Column("outside_fit", Text),
    *_of(Double, "long_run_pe", "long_run_flow_m3"),
    *_ranged("pe", "energy_kwh_per_m3"),
    *_of(Double, "flow_m3_d", "self_sufficiency_pct", "coverage"),
    *_ranged("saving_kwh_per_year", "saving_money_per_year", "saving_kg_co2_per_year"),
    Column("target_kwh_per_pe_year", Double),
    *_of(Text, "target_basis", "compliance", "energy_basis", "pe_basis", "model_status"),
    *_of(Text, "region", "process", "treatment", "size_class"),
    Column("simulated", Boolean),
    Column("last_score", Double),
    Column("last_score_date", Date),
    *_coded("reason", "target_basis"),
)

fleet_benchmark = Table(
    "fleet_benchmark",
    metadata,
    Column("run", Integer, sa.ForeignKey("run.id"), primary_key=True),
    Column("benchmark", JSON, nullable=False),
)

own_sender = Table(
    "own_sender",
    metadata,
    Column("id", _KEY, primary_key=True),
    Column("edition", Integer, nullable=False),
)

sender = Table(
    "sender",
    metadata,
    Column("id", _KEY, primary_key=True),
    Column("name", Text),
    Column("edition", Integer, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("imported", Moment, nullable=False),
    *_of(JSON, "solutions", "savings", nullable=False),
)

peer = Table(
    "peer",
    metadata,
    Column("pseudonym", _KEY, primary_key=True),
    Column("sender", _KEY, sa.ForeignKey("sender.id"), nullable=False),
    Column("year", Integer, nullable=False),
    *_ranged("energy_kwh_per_pe_year"),
    *_of(Double, "flow_m3_d", "cod_in_mg_l", "lift_m"),
    *_of(Text, "pe_basis", "treatment"),
    *_of(Boolean, "removes_nitrogen", "filters"),
)

token = Table(
    "token",
    metadata,
    Column("name", _KEY, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("can_write", Boolean, nullable=False),
    Column("plants", JSON(none_as_null=True)),
    *_of(Moment, "created", "revoked"),
)

mail = Table(
    "mail",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("recipient", Text, primary_key=True),
    Column("sent", Moment, nullable=False),
)
