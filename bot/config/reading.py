"""The part of a runtime's profile that says how its users write reports."""

from bot.config.base import Section


class Reading(Section):
    pass
