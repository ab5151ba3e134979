"""All that each source has delivered, and the records that follow from it."""
