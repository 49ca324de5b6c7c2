"""Finds a report's script, and mends what pasting did to it."""
