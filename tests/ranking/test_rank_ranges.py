import runpy
from pathlib import Path

import pandas as pd


def test_the_true_rank_lies_inside_its_range_about_nine_times_in_ten():
    trial = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/rank_ranges.py"))["trial"]
    ranks = pd.concat(trial(seed, 40) for seed in range(8))  # on fewer plants, chance moves the share by several points
    assert 0.85 <= ranks["inside"].mean() <= 0.97
    assert ranks["span"].mean() < 1 / 3
