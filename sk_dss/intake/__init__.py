"""Reading tables and sources as plants really keep them, into daily records under the glossary's names.

``fetch`` does a run's reading, and ``ingest`` all the rest. Other packages use only the names that are exported here,
and those of ``tables.exchange``, which a run has no need to import.
Each of the three parts imports only those below it:

- ``history``: readings become days, are added to what a source gave before, and are mapped to variables.
- ``sources``: a file, a web address or a query gives bytes or rows.
- ``tables``: bytes become cells, and cells become dates, numbers and units.
"""

from sk_dss.intake.history.fetching import Fetched, fetch
from sk_dss.intake.history.ingestion import Intake, ingest, read_records
from sk_dss.intake.history.joining import continues, joined_states
from sk_dss.intake.history.revising import Change, undo_delivery
from sk_dss.intake.sources.readers import source_keys
from sk_dss.intake.sources.sharing import SharedSources
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import NOTHING_FOUND, SOMETHING_FOUND, Cells, is_loggers_code, is_missing, read_numbers
from sk_dss.intake.tables.dates import read_stamps
from sk_dss.intake.tables.formats import about, read_file
from sk_dss.intake.tables.guesses import guessed_variable
from sk_dss.intake.tables.headers import meaning, roles, squeezed
from sk_dss.intake.tables.matching import ColumnReading
from sk_dss.intake.tables.mentions import columns_in
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.plant_table import read_plants
from sk_dss.intake.tables.plants import PlantRows, plants_in
from sk_dss.intake.tables.selection import name_key
from sk_dss.intake.tables.table import Table, read_table
from sk_dss.intake.tables.tariffs import TARIFF
from sk_dss.intake.tables.units import conversion

__all__ = [
    "NOTHING_FOUND",
    "SOMETHING_FOUND",
    "TARIFF",
    "Cells",
    "Change",
    "ColumnReading",
    "Fetched",
    "Intake",
    "PlantRows",
    "SharedSources",
    "Table",
    "about",
    "columns_in",
    "continues",
    "conversion",
    "fetch",
    "guessed_variable",
    "ingest",
    "is_loggers_code",
    "is_missing",
    "joined_states",
    "limits",
    "meaning",
    "name_key",
    "parse_number",
    "plants_in",
    "read_file",
    "read_numbers",
    "read_plants",
    "read_records",
    "read_stamps",
    "read_table",
    "roles",
    "source_keys",
    "squeezed",
    "undo_delivery",
]
