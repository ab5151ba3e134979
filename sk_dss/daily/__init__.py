"""The daily run, and the changes that need one."""
