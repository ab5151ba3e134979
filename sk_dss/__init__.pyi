# The lazy names of __init__.py, for editors and type checkers.

from sk_dss import advice as advice
from sk_dss import enose as enose
from sk_dss import estimation as estimation
from sk_dss import imputation as imputation
from sk_dss import water_quality as water_quality
from sk_dss.config.plant import Plant as Plant
from sk_dss.config.settings import Settings as Settings
from sk_dss.findings import ConfigError as ConfigError
from sk_dss.findings import DataError as DataError
from sk_dss.findings import Finding as Finding
from sk_dss.findings import SkDssError as SkDssError
from sk_dss.jobs.adding import add_plant as add_plant
from sk_dss.jobs.daily import run as run
from sk_dss.jobs.explain import explain as explain
from sk_dss.jobs.exports import export as export
from sk_dss.jobs.knowledge import add_solution as add_solution
from sk_dss.jobs.knowledge import apply_solution as apply_solution
from sk_dss.jobs.knowledge import solution_table as solution_table
from sk_dss.jobs.league import rank as rank
from sk_dss.jobs.league import reported_ranking as reported_ranking
from sk_dss.jobs.models import activate_model as activate_model
from sk_dss.jobs.models import backtest as backtest
from sk_dss.jobs.models import list_models as list_models
from sk_dss.jobs.models import load_model as load_model
from sk_dss.jobs.standalone import assess as assess
from sk_dss.jobs.starting import check as check
from sk_dss.jobs.starting import demo as demo
from sk_dss.jobs.starting import init as init
from sk_dss.jobs.workspace import Workspace as Workspace
from sk_dss.jobs.yearly import benchmark as benchmark

__version__: str
