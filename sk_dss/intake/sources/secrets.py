"""Tokens and passwords, which a definition names by their environment variable."""

import os

from sk_dss.findings import DataError


def read_secret(variable: str, key: str) -> str:
    """The value of the environment ``variable`` that the definition's ``key`` names.

    The error does not quote the variable's name, since the secret itself is often pasted in its place.
    """
    if not (value := os.environ.get(variable, "").strip()):
        raise DataError(f"the environment variable that {key} names is not set; {key} takes its name, not its value")
    return value
