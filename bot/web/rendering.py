"""Templates, and what every one of them is given."""

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot import resources, words
from bot.comments import verdict
from bot.store.dashboard import cards
from bot.web import cookies, formats, markup, plots

FOLDER = resources.TEMPLATES / "dashboard"

_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_FILTERS = (
    *(formats.when, formats.size, formats.capped, formats.hue, formats.test_outcome),
    *(words.counted, words.duration, cards.result_of, cards.brought_by),
    *(markup.markdown, markup.highlighted, markup.without_colours),
    *(markup.web_address, markup.with_code, markup.marked_against),
)
_TEMPLATES.filters |= {function.__name__: function for function in _FILTERS}
_TEMPLATES.filters["pairs"] = lambda values, spaced=False: [
    (value, value.replace("-", " ") if spaced else value) for value in values
]
_TEMPLATES.globals |= {
    "address": formats.address,
    "issue_path": formats.issue_path,
    "heap_plot": plots.heap,
    "wording": verdict,
    "RESULTS": cards.RESULTS,
}


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    page = _TEMPLATES.get_template(template).render(
        viewer=getattr(request.state, "viewer", None),
        service=request.app.state.context,
        token=cookies.form_token(request),
        **values,
    )
    # A run's output can hold half a surrogate pair.
    return HTMLResponse(page.encode(errors="replace"), status)
