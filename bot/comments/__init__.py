"""Markdown for GitHub, rendered from `templates/comments/`."""
