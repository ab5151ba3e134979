"""A plant whose figures can be worked out by hand, and the chain with default settings."""

import numpy as np
import pandas as pd
from fleets import END

import sk_dss
from sk_dss import chain

SETTINGS, RULES = sk_dss.Settings(), sk_dss.load_rulebook()


def steady(days=400, kwh=1200.0):
    """1,000 m³ at about 600 mg/L of COD is 600 kg a day, or 5,000 PE. A ripple keeps the meters from looking stuck."""
    ripple = np.resize([0.99, 1.01], days)
    columns = {"flow_m3": 1000 * ripple, "cod_in_mg_l": 600 / ripple, "energy_kwh": kwh * ripple}
    return pd.DataFrame(columns, pd.date_range(end=END, periods=days, name="date"))


def assessed(days, name="a", plant=None, **options):
    definition = sk_dss.Plant(id=name, name=name, **plant or {})
    return chain.run_plant(chain.Records(days), definition, SETTINGS, RULES, **options)


def standing_of(days, window=30, **options):
    return chain.run_fleet([assessed(days, **options)], SETTINGS, RULES, [window], END).standings(window)[0]
