"""The pages' read model: listings, search and counts, all derived from issues and their runs."""
