"""Checks on a plant's daily records. The impossible and the suspect are set aside; the unusual is flagged and kept."""

from sk_dss.quality.cleaning import clean
from sk_dss.quality.disagreement import holding_both
from sk_dss.screening import modified_z_scores, z_scores

__all__ = ["clean", "holding_both", "modified_z_scores", "z_scores"]
