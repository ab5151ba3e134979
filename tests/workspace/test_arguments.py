import numpy as np
import pytest

import sk_dss

CALLS = {
    "add_plant": ("x.csv",),
    "check": (),
    "run": (),
    "rank": (),
    "reported_ranking": (),
    "export": ("daily",),
    "explain": ("dunmere",),
    "list_models": (),
    "load_model": ("dunmere",),
    "activate_model": ("dunmere", 1),
    "backtest": ("dunmere",),
    "solution_table": (),
    "add_solution": ("Title", "Text", "energy_high"),
    "apply_solution": ("dunmere", "aeration_lower_oxygen", "2024-03-14"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_folder_in_place_of_a_workspace_is_explained(name, tmp_path):
    with pytest.raises(sk_dss.ConfigError, match=rf"{name} takes .* sk_dss\.Workspace\(folder\)"):
        getattr(sk_dss, name)(tmp_path, *CALLS[name])


@pytest.mark.parametrize("name", ["rank", "reported_ranking", "explain"])
def test_a_window_is_any_whole_number_but_no_text(name, assessed_demo):
    def call(window):
        found = getattr(sk_dss, name)(sk_dss.Workspace(assessed_demo), *CALLS[name], window=window)
        return found.kpis if name == "explain" else found

    assert call(np.int64(30)).equals(call(30))
    with pytest.raises(sk_dss.ConfigError, match="whole number of days"):
        call("30")
