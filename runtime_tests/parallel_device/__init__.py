"""A device that runs each op on several others."""
