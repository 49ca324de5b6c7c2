"""Issue forms' definitions."""

from bot.config.yaml_text import load_yaml


def parse_form(text: str, name: str) -> object:
    return load_yaml(text, name)
