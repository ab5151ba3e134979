# The public names. Editors and type checkers read this file, and so does __init__.py.

from . import advice as advice
from . import enose as enose
from . import estimation as estimation
from . import imputation as imputation
from . import water_quality as water_quality
from .config.plant import Plant as Plant
from .config.settings import Settings as Settings
from .findings import ConfigError as ConfigError
from .findings import DataError as DataError
from .findings import Finding as Finding
from .findings import SkDssError as SkDssError
from .jobs.confirming import confirm as confirm
from .jobs.confirming import withdraw_confirmation as withdraw_confirmation
from .jobs.connect import add_plant as add_plant
from .jobs.daily import run as run
from .jobs.deliveries import list_deliveries as list_deliveries
from .jobs.deliveries import undo_delivery as undo_delivery
from .jobs.explain import explain as explain
from .jobs.exports import export as export
from .jobs.knowledge import add_solution as add_solution
from .jobs.knowledge import apply_solution as apply_solution
from .jobs.knowledge import solution_table as solution_table
from .jobs.league import rank as rank
from .jobs.league import reported_ranking as reported_ranking
from .jobs.models import activate_model as activate_model
from .jobs.models import backtest as backtest
from .jobs.models import list_models as list_models
from .jobs.models import load_model as load_model
from .jobs.standalone import assess as assess
from .jobs.starting import check as check
from .jobs.starting import demo as demo
from .jobs.starting import init as init
from .jobs.workspace import Workspace as Workspace
from .jobs.yearly import benchmark as benchmark

__version__: str
