"""Tables about load models: their versions, their scores, and how challengers did."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sk_dss import estimation
from sk_dss.chain.models import ModelVersion
from sk_dss.estimation.lifecycle import COMPARED
from sk_dss.estimation.validation import Validation

_FIRST = ["plant", "version", "active", "method", "pollutant", "status", "samples", "relative_mae", "coverage"]


def version_table(versions: Mapping[str, Sequence[ModelVersion]], active: Mapping[str, ModelVersion]) -> pd.DataFrame:
    """A row for each pollutant of each plant's versions."""
    rows = [
        {
            "plant": plant,
            "version": model.version,
            "method": model.method,
            "trained_through": model.trained_through,
            "reason": str(model.reason),
            "active": plant in active and model.version == active[plant].version,
            "pollutant": pollutant,
            **_scores(validation),
        }
        for plant, own in versions.items()
        for model in own
        for pollutant, validation in model.validation.items()
    ]
    table = pd.DataFrame(rows, columns=None if rows else _FIRST)
    return table[[*_FIRST, *table.columns.drop(_FIRST)]]


def model_table(model: estimation.LoadModel) -> pd.DataFrame:
    """A model's validation and its predictors' importance, with a column for each pollutant."""
    columns = {
        pollutant: _scores(validation) | {f"importance of {name}": x for name, x in model.importance[pollutant].items()}
        for pollutant, validation in model.validation.items()
    }
    return pd.DataFrame(columns).rename_axis("measure").reset_index()


def comparison_table(
    plants: Sequence[str], comparisons: Mapping[str, estimation.Comparison], new_versions: Mapping[str, int]
) -> pd.DataFrame:
    """How each plant's challenger did against the active model, and what became of it."""
    rows = []
    for plant in plants:
        comparison = comparisons.get(plant)
        if plant in new_versions:
            outcome = f"version {new_versions[plant]} is active"
        else:
            outcome = "kept" if comparison else "too few samples"
        verdict = {"plant": plant, "outcome": outcome, "reason": comparison and comparison.reason}
        scores = comparison.table.to_dict("records") if comparison else []
        rows += [verdict | each for each in scores] or [verdict]
    return pd.DataFrame(rows, columns=["plant", *COMPARED, "outcome", "reason"])


def _scores(validation: Validation) -> dict[str, str | float]:
    return validation.scores() | {"shortfall": validation.shortfall}
