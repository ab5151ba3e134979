"""Checking and plotting the rules: those shipped, with the additions of the workspace at ``root`` if it is one."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sk_dss.config.base import load_rules, unknown
from sk_dss.config.permits import Permit
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError
from sk_dss.reports.rules import write_rules
from sk_dss.workspace.folder import load_rulebook, load_settings
from sk_dss.workspace.solutions import require_scenarios


def check_rules(root: Path) -> pd.DataFrame:
    """A row for each block, or a ConfigError for the first fault in any file of ``kpi_rules/``."""
    rulebook = load_rulebook(root, load_settings(root).benchmarks)
    load_rules(Permit, "permits", root)
    for name, solution in load_rules(Solution, "solutions", root).items():
        try:
            require_scenarios(rulebook, solution.scenarios)
        except ConfigError as error:
            raise ConfigError(f"kpi_rules/solutions.toml: {name}: {error}") from None
    return pd.DataFrame(
        {
            "block": name,
            "inputs": " ".join(spec.kpi for spec in block.inputs.values()),
            "rules": len(block.rules),
            "operators": block.operators,
            "scenarios": " ".join(dict.fromkeys(rule.scenario for rule in block.rules if rule.scenario)),
        }
        for name, block in rulebook.blocks.items()
    )


def plot_rules(root: Path, blocks: Sequence[str] = (), output: Path | None = None) -> Path:
    """Write a page with the terms, rules and score of some blocks or all, and return its path."""
    rulebook = load_rulebook(root, load_settings(root).benchmarks)
    for name in blocks:
        if name not in rulebook.blocks:
            raise ConfigError(unknown("block", name, list(rulebook.blocks)))
    output = output or root / "reports" / "rules.html"
    write_rules(output, rulebook, blocks or list(rulebook.blocks))
    return output
