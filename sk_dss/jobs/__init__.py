"""The two readers that the manual of 0.2.0 shows under this name. They are part of ``sk_dss.lab``."""
