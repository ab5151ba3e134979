"""Reading a laboratory's file of water samples."""

from sk_dss.lab.wqi import read_samples

__all__ = ["read_samples"]
