"""Decision support for wastewater utilities.

``assess`` grades one plant's records, and ``benchmark`` ranks a table of yearly figures. A fleet has a workspace::

    workspace = sk_dss.init("utility")
    sk_dss.add_plant(workspace, "export.csv")
    sk_dss.run(workspace)
    sk_dss.rank(workspace)

The names are imported when first used, to keep start-up quick.
"""

from importlib import import_module

__version__ = "0.1.0"

_PACKAGES = ("advice", "enose", "estimation", "imputation", "water_quality")
_PUBLIC = {
    "config.plant": ("Plant",),
    "config.settings": ("Settings",),
    "findings": ("ConfigError", "DataError", "Finding", "SkDssError"),
    "jobs.adding": ("add_plant",),
    "jobs.daily": ("run",),
    "jobs.explain": ("explain",),
    "jobs.exports": ("export",),
    "jobs.knowledge": ("add_solution", "apply_solution", "solution_table"),
    "jobs.league": ("rank", "reported_ranking"),
    "jobs.models": ("activate_model", "backtest", "list_models", "load_model"),
    "jobs.standalone": ("assess",),
    "jobs.starting": ("check", "demo", "init"),
    "jobs.workspace": ("Workspace",),
    "jobs.yearly": ("benchmark",),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted([*_MODULES, *_PACKAGES])


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"sk_dss.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'sk_dss' has no attribute '{name}'")
    return getattr(import_module(f"sk_dss.{_MODULES[name]}"), name)
