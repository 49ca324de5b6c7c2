"""What the inbox's address asks for."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from bot.reports.gpus import short_gpu_name
from bot.store.dashboard import search
from bot.store.dashboard.cards import series
from bot.store.dashboard.listings import signature_tag
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.terms import Match, SortOrder, tag, words_sought
from bot.store.database import Session
from bot.web.formats import address


class View(NamedTuple):
    title: str
    tag: tuple[str, str] | None
    when_empty: str


VIEWS = {
    "all": View("All", None, "Nothing is open."),
    "mine": View(
        "Mine", None, "Nothing is assigned to you. The unassigned view has reports that want an owner."
    ),
    "unassigned": View("Unassigned", ("is", "unassigned"), "Everything has an owner."),
    "reproduced": View("Reproduced", ("verdict", "reproduced"), "No open report has been reproduced."),
    "regressions": View(
        "Regressions", ("is", "regression"), "No open report fails where an older release passed."
    ),
    "unjudged": View(
        "Not judged", ("is", "unjudged"), "No open report is held up by a script that could not be judged."
    ),
    "decidable": View("One line decides", ("is", "decidable"), "No open report lacks only a statement."),
    "duplicates": View("Likely duplicates", ("is", "duplicate"), "No open report looks like an earlier one."),
    "security": View("Security", ("is", "security"), "There is no open security report that you may see."),
    "approval": View("To approve", ("is", "approval"), "No run is waiting for approval."),
    "reporter": View("Awaiting reporter", ("is", "reporter"), "No question to a reporter is unanswered."),
}
FILTERS = {
    "route": "Route",
    "symptom": "Symptom",
    "verdict": "Verdict",
    "version": "Version",
    "cuda": "CUDA",
    "gpu": "GPU",
    "owner": "Owner",
}
# The export has these after the columns of release 0.1.0.
FINER_FILTERS = {"result": "Verdict", "reason": "Why not judged", "regressed": "Regressed in"}
SORTS: dict[str, tuple[str, SortOrder]] = {
    "attention": ("Most urgent", "by_attention"),
    "newest": ("Newest", "by_created"),
    "oldest": ("Oldest", "by_created"),
    "updated": ("Last updated", "by_updated"),
}
_REFERENCE = re.compile(  # `#3`, `owner/name#3`, or an issue's address
    r"(?<!\S)(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|(?<=[\w.-])/(?:issues|pull)/)0*(\d+)(?:#\S*)?"
)

Text = Annotated[str, Field(max_length=500)]
Cursor = Annotated[int, Field(ge=0, lt=2**63)]


class InboxQuery(BaseModel, str_strip_whitespace=True):
    view: Literal[
        "all",
        "mine",
        "unassigned",
        "reproduced",
        "regressions",
        "unjudged",
        "decidable",
        "duplicates",
        "security",
        "approval",
        "reporter",
    ] = "all"
    q: Text = ""  # words, all of which must occur; or one issue, as #123, owner/name#123 or its address
    repo: Text = ""  # as owner/name
    state: Literal["open", "closed", "any"] = "open"
    kind: Literal["", "issue", "pull"] = ""
    route: Text = ""
    symptom: Text = ""
    verdict: Text = ""  # one of reproduced, fixed, not-reproduced or cannot-run
    result: Text = ""  # as `verdict`, or fixed-in-nightly, fixed-in-own-build, output-changed, not-judged
    reason: Text = ""  # why it was not judged
    regressed: Text = ""  # the series that brought a regression, as `2.17`, `2.17 or earlier` or `nightly`
    version: Text = ""  # the reported release series, or nightly
    cuda: Text = ""
    gpu: Text = ""
    owner: Text = ""  # an assignee, or a reviewer whom Reprobot asked
    signature: Text = ""
    sort: Literal["attention", "newest", "oldest", "updated"] = "attention"
    after: Cursor | None = None  # the `next` of the page before
    before: Cursor | None = None

    @property
    def is_narrowed(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True, exclude={"view", "sort"}))

    def link(self, path: str = "/", **changes: object) -> str:
        """To the first page, unless `changes` has a cursor."""
        changed = self.model_copy(update={"after": None, "before": None} | changes)
        return address(path, **changed.model_dump(exclude_defaults=True))

    def page(self, session: Session, match: Match, size: int) -> search.Page:
        order, rises = SORTS[self.sort][1], self.sort == "oldest"
        return search.page(session, match, order, size, ascending=rises, after=self.after, before=self.before)

    def match(self, scope: Scope, login: str | None, view: str) -> Match:
        values = {name: getattr(self, name) for name in (*FILTERS, *FINER_FILTERS)}
        values |= {
            "version": series(self.version),
            "owner": self.owner.removeprefix("@"),
            "gpu": short_gpu_name(self.gpu),
        }
        references = _REFERENCE.findall(self.q)
        for name in (name.lower() for name, _ in references if name):
            scope = scope.within(scope.names[name]) if name in scope.names else Scope()
        # Whoever names an issue wants it, closed or not.
        any_state = self.state == "any" or (references and self.state == "open")
        facts = [
            *values.items(),
            *(("number", number) for _, number in references),
            ("is", self.kind),
            ("is", "" if any_state else self.state),
            ("owner", login or "@") if view == "mine" else VIEWS[view].tag or ("", ""),
        ]
        words = words_sought(_REFERENCE.sub("", self.q))
        tags = [tag(name, value) for name, value in facts if value]
        return Match(tags + [signature_tag(self.signature)] * bool(self.signature), words, scope.audiences)
