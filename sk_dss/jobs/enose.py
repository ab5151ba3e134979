"""Reading the files of an e-nose."""

from sk_dss.lab.enose import read_measurements

__all__ = ["read_measurements"]
