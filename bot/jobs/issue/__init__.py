"""Triages one issue: reads its state, decides, and writes the difference."""
