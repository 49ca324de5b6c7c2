"""The only importer of PyGithub: reads facts, and applies a Plan."""
