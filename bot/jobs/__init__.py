"""DBOS workflows: the one place where reading, deciding, running and storing meet."""
