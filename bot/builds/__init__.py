"""Finds releases of a runtime, and installs them into a shared cache."""
