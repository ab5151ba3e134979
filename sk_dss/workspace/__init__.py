"""Use cases on a workspace: starting it, connecting and describing plants, and asking for results."""
