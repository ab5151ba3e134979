"""Getting each source's content."""
