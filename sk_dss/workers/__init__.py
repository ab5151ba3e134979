"""Pools of processes, on this machine or on a cluster."""
