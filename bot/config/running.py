"""The part of a runtime's profile that says how to install and run it."""

from bot.config.base import Section


class Running(Section):
    pass
