"""The two readers that the manual shows under this name. They are part of ``sk_dss.lab``."""
