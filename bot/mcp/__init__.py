"""Reprobot as a Model Context Protocol server, for coding agents."""
