"""Reprobot: triage for machine-learning frameworks, with crashes reproduced on real releases."""
