"""From bytes to tables of numbers in time."""
