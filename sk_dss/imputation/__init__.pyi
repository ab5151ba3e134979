# The public names, which __init__.py loads on first use.

from .chained import miss_forest as miss_forest
from .chained import miss_ranger as miss_ranger
from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .filling import Filled as Filled
from .filling import fill as fill
from .interpolation import fill_short_gaps as fill_short_gaps
from .kohonen import KohonenMap as KohonenMap
from .kohonen import permutation_importance as permutation_importance
from .pooling import pool as pool
from .pooling import regress as regress
from .registry import METHODS as METHODS
from .transformer import GapFiller as GapFiller
