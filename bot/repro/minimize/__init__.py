"""Shrinks a failing script, keeping its failure."""
