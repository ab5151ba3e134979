"""Reading tables and sources as plants really keep them, into daily records under the glossary's names.

``fetch`` does the reading and ``ingest`` all the rest, in these steps: ``formats`` (bytes to cells), ``readings``
(cells to numbers in time), ``daily`` (to days), ``history`` (what is kept), ``mapping`` (to variables) and ``merging``.
"""

from sk_dss.intake.history.ingestion import Intake, ingest, read_records
from sk_dss.intake.history.matching import ColumnReading
from sk_dss.intake.history.revising import continues, joined_states, undo_delivery
from sk_dss.intake.sources.fetching import Fetched, fetch, source_keys
from sk_dss.intake.sources.sharing import SharedSources
from sk_dss.intake.tables.plant_table import read_plants
from sk_dss.intake.tables.table import Table, read_table

__all__ = [
    "ColumnReading",
    "Fetched",
    "Intake",
    "SharedSources",
    "Table",
    "continues",
    "fetch",
    "ingest",
    "joined_states",
    "read_plants",
    "read_records",
    "read_table",
    "source_keys",
    "undo_delivery",
]
