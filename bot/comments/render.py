"""Renders comment templates. A value from a report or a run must pass through `code` or `fence`."""

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from bot import resources
from bot.comments.inert import code, fence

_TEMPLATES = SandboxedEnvironment(
    loader=FileSystemLoader(resources.TEMPLATES / "comments"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(code=code, fence=fence)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values).strip()
