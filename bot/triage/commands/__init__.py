"""Slash commands: finding them, who may give them, and what each does."""
