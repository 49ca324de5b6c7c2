"""`?repo=`, which the pages that span repositories share."""

from fastapi import HTTPException

from bot.store.dashboard.scope import Scope
from bot.web.viewer import Viewer


def scope_of(viewer: Viewer, repo: str) -> Scope:
    if not repo:
        return viewer.scope
    repository_id = viewer.scope.names.get(repo.strip().lower())
    if repository_id is None:
        raise HTTPException(404, "There is no such repository, or your role does not let you see it.")
    return viewer.scope.within(repository_id)
