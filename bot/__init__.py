"""Reprobot: triage for machine-learning frameworks, with crashes reproduced on real releases."""

from bot import moved

moved.install()
