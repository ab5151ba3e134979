"""The toolbox's commands: gap filling, water quality indices and the e-nose."""
