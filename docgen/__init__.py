"""Writes `docs/reference/` from the code. To change a description, change it where the thing is defined."""
