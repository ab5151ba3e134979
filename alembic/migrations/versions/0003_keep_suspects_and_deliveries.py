"""Keep suspect values, confirmations, deliveries and messages' codes; tell removed plants apart; take out secrets."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
# An address was known by its host, the end of its path and a digest. The end of the path may be a secret.
_ADDRESS = re.compile(r"([^\s/:'\"]+)/(?:\S*) (?=[0-9a-f]{6}\b)")
_MESSAGES = (
    ("plant", "compliance_summary"),
    ("model", "reason"),
    ("finding", "message"),
    ("alert", "message"),
    ("application", "message"),
    ("ranking", "reason"),
    ("ranking", "target_basis"),
)
_VARIABLE = re.compile(r"the environment variable .* is not set")


def upgrade() -> None:
    """Change the tables. There is no way down: restore the backup that was made before."""
    with op.batch_alter_table("plant") as plant:
        plant.drop_column("training_key")
        plant.add_column(sa.Column("added", sa.DateTime()))
        plant.add_column(sa.Column("removed", sa.Boolean(), nullable=False, server_default=sa.false()))
        plant.add_column(sa.Column("corrected", sa.Boolean()))
        plant.add_column(sa.Column("treats_too_little", sa.Boolean()))
        for name in ("learnt_from", "verdicts", "guessed", "derived", "variables", "balance"):
            plant.add_column(sa.Column(name, sa.JSON()))
    for name in ("energy_kwh_low", "energy_kwh_high"):
        op.add_column("daily", sa.Column(name, sa.Double()))
    op.add_column("daily", sa.Column("suspect", sa.Text()))
    op.execute("UPDATE daily SET energy_kwh_low = energy_kwh, energy_kwh_high = energy_kwh")
    for name in ("below_limit", "confirmed", "counter"):
        op.add_column("entry", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("bill", sa.Column("origin", sa.Text(), nullable=False, server_default="billed"))
    for name in ("percentile", "percentile_low", "percentile_high", "long_run_flow_m3"):
        op.add_column("ranking", sa.Column(name, sa.Double()))
    op.add_column("ranking", sa.Column("outside_fit", sa.Text()))
    # The fleet's quartiles allowed for size alone, so the next run freezes them anew.
    op.execute(sa.table("plant", sa.column("corrected", sa.Boolean())).update().values(corrected=True))
    for table, column in _MESSAGES:
        op.add_column(table, sa.Column(f"{column}_coded", sa.JSON()))
    _plant_table(
        "suspect",
        *_required(sa.Text, "variable", "reason"),
        *_required(sa.Date, "first_day", "last_day"),
        sa.Column("usual", sa.Double()),
        *_required(sa.JSON, "values"),
    )
    _plant_table(
        "confirmation",
        *_required(sa.Text, "variable"),
        *_required(sa.Date, "first_day", "last_day"),
        sa.Column("confirmed_by", sa.Text()),
        *_required(sa.DateTime, "confirmed"),
    )
    _plant_table(
        "exclusion",
        *_required(sa.Text, "variable"),
        *_required(sa.Date, "first_day", "last_day"),
        *_required(sa.Text, "reason"),
        sa.Column("excluded_by", sa.Text()),
        *_required(sa.DateTime, "excluded"),
    )
    _plant_table(
        "delivery",
        *_required(sa.Text, "source"),
        *_required(sa.DateTime, "received"),
        sa.Column("first_day", sa.Date()),
        sa.Column("last_day", sa.Date()),
        *_required(sa.Integer, "added", "changed", "withdrew"),
        *_required(sa.Boolean, "rewrites"),
        sa.Column("undoes", sa.Integer()),
        *_required(sa.LargeBinary, "changes"),
    )
    _keep_actions()
    _keep_peers()
    _register_plants_of_tokens(op.get_bind())
    _clean_sources(op.get_bind())
    for table, column in (("plant", "error"), ("run", "error"), ("finding", "message")):
        _clean_text(op.get_bind(), table, column)


def _keep_actions() -> None:
    of_stage = _optional(sa.Double, "stage_share", "stage_share_low", "stage_share_high")
    for column in (*_optional(sa.Text, "action", "stage"), *_optional(sa.Date, "since"), *of_stage):
        op.add_column("application", column)
    _plant_table(
        "action",
        *_required(sa.Text, "action", "scenario", "evidence", "status"),
        *_required(sa.Date, "found"),
        *_optional(sa.Date, "since", "ended", "done_on"),
        *_optional(sa.Text, "basis", "kpi", "owner", "solution"),
        *_required(sa.Boolean, "is_generation"),
        *_optional(sa.Double, "saving_kwh_per_year", "saving_kwh_per_year_low", "saving_kwh_per_year_high"),
        *_optional(sa.Double, "cost", "lifetime_years", "discount_rate_pct"),
        *_optional(sa.JSON, "evidence_coded"),
    )


def _keep_peers() -> None:
    op.add_column("plant", sa.Column("pseudonym", sa.Text()))
    op.create_table(
        "own_sender",
        sa.Column("id", _KEY, nullable=False),
        *_required(sa.Integer, "edition"),
        sa.PrimaryKeyConstraint("id", name="pk_own_sender"),
    )
    op.create_table(
        "sender",
        sa.Column("id", _KEY, nullable=False),
        *_optional(sa.Text, "name"),
        *_required(sa.Integer, "edition"),
        *_required(sa.Boolean, "simulated"),
        *_required(sa.DateTime, "imported"),
        *_required(sa.JSON, "solutions", "savings"),
        sa.PrimaryKeyConstraint("id", name="pk_sender"),
    )
    op.create_table(
        "peer",
        sa.Column("pseudonym", _KEY, nullable=False),
        sa.Column("sender", _KEY, nullable=False),
        *_required(sa.Integer, "year"),
        *_optional(sa.Double, "energy_kwh_per_pe_year", "energy_kwh_per_pe_year_low", "energy_kwh_per_pe_year_high"),
        *_optional(sa.Double, "flow_m3_d", "cod_in_mg_l", "lift_m"),
        *_optional(sa.Text, "pe_basis", "treatment"),
        *_optional(sa.Boolean, "removes_nitrogen", "filters"),
        sa.ForeignKeyConstraint(["sender"], ["sender.id"], name="fk_peer_sender"),
        sa.PrimaryKeyConstraint("pseudonym", name="pk_peer"),
    )


def _optional(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind()) for name in names]


def _required(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind(), nullable=False) for name in names]


def _plant_table(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("plant", _KEY, nullable=False),
        *columns,
        sa.ForeignKeyConstraint(["plant"], ["plant.id"], name=f"fk_{name}_plant", onupdate="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
    )
    op.create_index(f"ix_{name}_plant", name, ["plant"])


def _register_plants_of_tokens(connection: sa.Connection) -> None:
    """A token now opens only plants that have a row, and one may have been made before its plant's first run."""
    plants, tokens = sa.table("plant", sa.column("id")), sa.table("token", sa.column("plants", sa.JSON()))
    named = {plant for allowed in connection.scalars(sa.select(tokens.c.plants)) for plant in allowed or ()}
    for plant in sorted(named - set(connection.scalars(sa.select(plants.c.id)))):
        connection.execute(plants.insert().values(id=plant))


def _without_secrets(text: str) -> str:
    return _VARIABLE.sub("the environment variable is not set", _ADDRESS.sub(r"\1 ", text))


def _clean_sources(connection: sa.Connection) -> None:
    """Also clear each fingerprint. The next run then reads the source again, and finds what it has taken back."""
    sources = sa.table("source", *map(sa.column, ("plant", "key", "fingerprint")), sa.column("details", sa.JSON()))
    revisions = sa.table("revision", sa.column("plant"), sa.column("source"))
    for plant, key, details in connection.execute(sa.select(*sources.c["plant", "key", "details"])).all():
        definition = details["source"]
        definition.pop("token_env", None)
        definition.pop("forget", None)
        details["findings"] = [[code, _without_secrets(message)] for code, message in details["findings"]]
        is_address = not ({"path", "name"} & definition.keys())
        new_key = _ADDRESS.sub(r"\1 ", key, count=1) if is_address else key
        changes = {"key": new_key, "details": details, "fingerprint": ""}
        connection.execute(sources.update().filter_by(plant=plant, key=key).values(changes))
        if new_key != key:
            connection.execute(revisions.update().filter_by(plant=plant, source=key).values(source=new_key))


def _clean_text(connection: sa.Connection, name: str, column: str) -> None:
    table = sa.table(name, sa.column("id"), sa.column(column))
    for key, text in connection.execute(table.select().where(table.c[column].is_not(None))).all():
        if (cleaned := _without_secrets(text)) != text:
            connection.execute(table.update().filter_by(id=key).values({column: cleaned}))
