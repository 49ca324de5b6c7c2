"""Carries out the runs that triage asks for."""
