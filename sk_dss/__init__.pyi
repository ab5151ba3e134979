# The public names. Editors and type checkers read this file, and so does __init__.py.

from . import advice as advice
from . import chain as chain
from . import enose as enose
from . import estimation as estimation
from . import imputation as imputation
from . import water_quality as water_quality
from .config.plant import Plant as Plant
from .config.settings import Settings as Settings
from .daily.deliveries import list_deliveries as list_deliveries
from .daily.deliveries import undo_delivery as undo_delivery
from .daily.job import run as run
from .daily.models import activate_model as activate_model
from .daily.models import backtest as backtest
from .daily.models import list_models as list_models
from .daily.models import load_model as load_model
from .findings import ConfigError as ConfigError
from .findings import DataError as DataError
from .findings import Finding as Finding
from .findings import SkDssError as SkDssError
from .workspace.attention import attention as attention
from .workspace.confirming import confirm as confirm
from .workspace.confirming import withdraw_confirmation as withdraw_confirmation
from .workspace.connect import add_plant as add_plant
from .workspace.explain import explain as explain
from .workspace.exports import export as export
from .workspace.folder import Workspace as Workspace
from .workspace.folder import load_rulebook as load_rulebook
from .workspace.league import rank as rank
from .workspace.league import reported_ranking as reported_ranking
from .workspace.solutions import add_solution as add_solution
from .workspace.solutions import apply_solution as apply_solution
from .workspace.solutions import solution_table as solution_table
from .workspace.standalone import assess as assess
from .workspace.starting import check as check
from .workspace.starting import demo as demo
from .workspace.starting import init as init
from .workspace.yearly import benchmark as benchmark

__version__: str
