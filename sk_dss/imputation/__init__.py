"""Gap filling for any table: the published methods, a fair comparison of them, and a default that blends several.

``fill`` and ``compare`` take DataFrames. Names load on first use, so that ``fill_short_gaps`` needs only NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sk_dss.imputation.interpolation import fill_short_gaps

if TYPE_CHECKING:
    from sk_dss.imputation.chained import miss_forest, miss_ranger
    from sk_dss.imputation.comparison import Comparison, compare
    from sk_dss.imputation.filling import Filled, fill
    from sk_dss.imputation.kohonen import KohonenMap, permutation_importance
    from sk_dss.imputation.pooling import pool, regress
    from sk_dss.imputation.registry import METHODS
    from sk_dss.imputation.transformer import GapFiller

__all__ = [
    "METHODS",
    "Comparison",
    "Filled",
    "GapFiller",
    "KohonenMap",
    "compare",
    "fill",
    "fill_short_gaps",
    "miss_forest",
    "miss_ranger",
    "permutation_importance",
    "pool",
    "regress",
]

_MODULES = ("registry", "filling", "comparison", "chained", "kohonen", "pooling", "transformer")


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
