"""Reads facts from GitHub, and applies a Plan."""
