"""`?repo=`, which the pages that span repositories share."""

from fastapi import HTTPException

from bot.store.dashboard.scope import Scope
from bot.web.viewer import Viewer


def scope_of(viewer: Viewer, repo: str) -> Scope:
    if not repo:
        return viewer.scope
    named = [one for one in viewer.repositories if one.full_name.lower() == repo.strip().lower()]
    if not named:
        raise HTTPException(404, "There is no such repository, or your role does not let you see it.")
    return viewer.scope.within(max(named, key=lambda one: (one.active, one.id)).id)
