"""The fake GitHub's REST API. It refuses what GitHub refuses. Other modules may add routes with `route`."""

import base64
import re
import secrets
from urllib.parse import urlencode

from bot import clock
from tests.support.github_state import APP_ID, APP_LOGIN, CAN_BE_ASSIGNED, WORKFLOWS, user

ROUTES = []
REPO = r"/repos/(?P<repo>[^/]+/[^/]+)"
ISSUE = REPO + r"/issues/(?P<issue>\d+)"
PULL = REPO + r"/pulls/(?P<issue>\d+)"


class Answer(Exception):
    def __init__(self, status, body=None, headers=None, drip=0):
        self.status, self.headers, self.drip = status, headers or {}, drip
        self.body = {"message": body} if isinstance(body, str) else body


def route(method, pattern, auth="token"):
    """`auth` is "token", "app" for the App's JWT, or None."""

    def register(handler):
        ROUTES.append((method, re.compile(pattern), auth, handler))
        return handler

    return register


def paged(request, items):
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    last = -(-len(items) // size)
    links = ", ".join(
        f'<{request.github.url}{request.path}?{urlencode(request.query | {"page": number})}>; rel="{name}"'
        for name, number in (("next", page + 1), ("last", last))
    )
    return Answer(200, items[(page - 1) * size : page * size], {"Link": links} if page < last else {})


def paged_by_cursor(request, items, cursor):
    """Such a list names only its next page, so it does not tell its length."""
    start = int(request.query.get(cursor, "at-0").removeprefix("at-"))
    end = start + min(int(request.query.get("per_page", 30)), 100)
    link = (
        f'<{request.github.url}{request.path}?{urlencode(request.query | {cursor: f"at-{end}"})}>; rel="next"'
    )
    return Answer(200, items[start:end], {"Link": link} if end < len(items) else {})


def found(value):
    if value is None:
        raise Answer(404, "Not Found")
    return value


@route("GET", "/app", auth="app")
def app(request):
    app, slug = request.github.app, APP_LOGIN.removesuffix("[bot]")
    named = {"id": APP_ID, "slug": slug, "html_url": f"https://github.com/apps/{slug}", "owner": app.owner}
    return named | {"permissions": app.permissions, "events": app.events}


@route("GET", "/app/hook/config", auth="app")
def hook_config(request):
    return {key: "********" if key == "secret" else value for key, value in request.github.app.hook.items()}


@route("PATCH", "/app/hook/config", auth="app")
def change_hook_config(request):
    request.github.app.hook.update(request.body)
    return hook_config(request)


def _installation(github, number):
    names = (repo.full_name for repo in github.repos if repo.installation_id == number)
    return {
        "id": number,
        "account": {"login": next(names, "acme").split("/")[0], "type": github.app.owner["type"]},
        "html_url": f"https://github.com/settings/installations/{number}",
        "permissions": github.app.granted,
        "events": github.app.events,
        "suspended_at": github.app.suspended_at,
    }


@route("GET", "/app/installations", auth="app")
def installations(request):
    return paged(request, [_installation(request.github, number) for number in request.github.installations])


@route("POST", r"/app/installations/(?P<number>\d+)/access_tokens", auth="app")
def mint_token(request, number):
    if int(number) not in request.github.installations:
        return Answer(404, "Not Found")
    if request.github.app.suspended_at:
        return Answer(403, "This installation has been suspended")
    token = f"ghs_{APP_ID}_{secrets.token_hex(60)}"
    request.github.tokens[token] = APP_LOGIN
    return Answer(201, {"token": token, "expires_at": clock.after(3600).isoformat()})


@route("GET", REPO + "/installation", auth="app")
def installation(request, repo):
    return _installation(request.github, request.github.visible(repo, APP_LOGIN).installation_id)


@route("GET", "/app/hook/deliveries", auth="app")
def deliveries(request):
    attempts = [
        {"id": number, "guid": delivery.guid, "delivered_at": clock.now().isoformat(), "status_code": 502}
        | {"redelivery": False, "status": "Invalid HTTP Response: 502", "repository_id": None}
        for number, delivery in enumerate(request.github.undelivered)
    ]
    listed = [*attempts, *request.github.redeliveries, *request.github.delivered]
    if request.query.get("status") == "failure":
        listed = [attempt for attempt in listed if attempt["status_code"] >= 400]
    return paged_by_cursor(request, listed[::-1], "cursor")


@route("POST", r"/app/hook/deliveries/(?P<number>\d+)/attempts", auth="app")
def redeliver(request, number):
    """The new attempt is listed as failed, since nothing has taken it from the outbox yet."""
    delivery = request.github.undelivered[int(number)]
    request.github.outbox.append(delivery)
    request.github.redeliveries.append(
        {
            "id": int(number),
            "guid": delivery.guid,
            "delivered_at": clock.now().isoformat(),
            "status_code": 502,
        }
        | {"redelivery": True, "status": "Invalid HTTP Response: 502", "repository_id": None}
    )
    return Answer(202, {})


@route("GET", "/user")
def signed_in_user(request):
    if request.login.endswith("[bot]"):
        return Answer(403, "Resource not accessible by integration")
    return user(request.login)


@route("GET", REPO)
def repository(request, repo):
    return repo.json() | {"permissions": repo.permissions(request.login)}


@route("GET", REPO + "/hooks")
def hooks(request, repo):
    return paged(request, found(repo.hooks if repo.role(request.login) == "admin" else None))


@route("GET", REPO + r"/hooks/\d+/deliveries")
def hook_deliveries(request, repo):
    return deliveries(request)


@route("GET", r"/repositories/(?P<number>\d+)")
def repository_by_id(request, number):
    repo = found(next((repo for repo in request.github.repos if repo.id == int(number)), None))
    return request.github.visible(repo, request.login).json()


@route("GET", REPO + "/labels")
def labels(request, repo):
    return paged(request, [{"name": name} for name in repo.labels])


@route("GET", REPO + "/private-vulnerability-reporting")
def private_reporting(request, repo):
    return {"enabled": repo.private_reporting}


@route("GET", REPO + "/contents/(?P<path>.*)")
def contents(request, repo, path):
    files = found(repo.branches.get(request.query.get("ref", "main")))
    if path in files:
        content = files[path].encode()
        return {"type": "file", "size": len(content), "content": base64.encodebytes(content).decode()}
    names = {name[len(path) + 1 :].split("/")[0] for name in files if name.startswith(f"{path}/")}
    return found([{"name": name, "path": f"{path}/{name}"} for name in sorted(names)] or None)


@route("GET", REPO + "/collaborators/(?P<login>[^/]+)/permission")
def permission(request, repo, login):
    if not (request.login.endswith("[bot]") or repo.permissions(request.login)["push"]):
        return Answer(403, "Must have push access to view collaborator permission.")
    role = repo.role(login)
    return {
        "role_name": repo.roles.get(login, role),
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "user": user(login) | {"permissions": repo.permissions(login)},
    }


@route("GET", REPO + "/assignees")
def assignees(request, repo):
    return paged(request, [user(login) for login, role in repo.roles.items() if role in CAN_BE_ASSIGNED])


@route("GET", REPO + "/assignees/(?P<login>[^/]+)")
def is_assignable(request, repo, login):
    return Answer(204) if repo.role(login) in CAN_BE_ASSIGNED else Answer(404, "Not Found")


@route("GET", REPO + "/commits")
def commits(request, repo):
    return paged(
        request,
        [{"author": login and user(login)} for login in repo.authors.get(request.query.get("path"), ())],
    )


@route("GET", REPO + "/issues")
def list_issues(request, repo):
    query = request.query
    listed = [
        issue.json()
        for issue in repo.issues.values()
        if not (issue.deleted or issue.moved_to)
        and query.get("state", "open") in {"all", issue.state}
        and query.get("assignee") in {None, *issue.assignees}
        and set(filter(None, query.get("labels", "").split(","))) <= set(issue.labels)
        and issue.updated_at >= query.get("since", "")
    ]
    order = f"{query.get('sort', 'created')}_at"
    listed.sort(key=lambda issue: (issue[order], issue["number"]), reverse=query.get("direction") != "asc")
    return paged_by_cursor(request, listed, "after")


@route("GET", ISSUE)
def get_issue(request, repo, issue):
    return issue.json()


@route("GET", ISSUE + "/comments")
def comments(request, repo, issue):
    return paged(
        request, [one for one in issue.comments if one["updated_at"] >= request.query.get("since", "")]
    )


@route("GET", ISSUE + "/events")
def events(request, repo, issue):
    return paged(request, issue.events)


@route("GET", PULL)
def pull(request, repo, issue):
    return issue.pull_json()


@route("GET", PULL + "/files")
def pull_files(request, repo, issue):
    files = [
        {"filename": file} if isinstance(file, str) else {"previous_filename": file[0], "filename": file[1]}
        for file in issue.files
    ]
    return paged(request, files[:3000])


@route("GET", PULL + "/commits")
def pull_commits(request, repo, issue):
    return paged(request, [{"commit": {"message": text}} for text in issue.commits])


@route("PATCH", ISSUE)
def change_state(request, repo, issue):
    """As on GitHub, the reason counts only if the state changes, and the original is named by its id."""
    state, reason = request.body.get("state"), request.body.get("state_reason")
    original_id = request.body.get("duplicate_issue_id")
    original = next((one for one in repo.issues.values() if one.json()["id"] == original_id), None)
    reasons = {None, "completed", "not_planned", "duplicate", "reopened"}
    if state not in {"open", "closed"} or reason not in reasons or (original_id and not original):
        return Answer(422, "Validation Failed")
    if state == "open":
        issue.reopen(request.login)
    elif issue.state == "open":
        issue.duplicate_of = original if reason == "duplicate" else None
        issue.close(request.login, reason or "completed")
    return issue.json()


@route("POST", ISSUE + "/labels")
def add_labels(request, repo, issue):
    names = request.body["labels"]
    if not names or any(len(name) > 50 for name in names) or len(issue.labels) + len(names) > 100:
        return Answer(422, "Validation Failed")
    for name in names:
        issue.label(name, request.login)
    return [{"name": name} for name in issue.labels]


@route("DELETE", ISSUE + "/labels/(?P<name>[^/]+)")
def remove_label(request, repo, issue, name):
    issue.unlabel(found(name if name in issue.labels else None), request.login)
    return []


@route("POST", ISSUE + "/assignees")
def assign(request, repo, issue):
    for login in request.body["assignees"]:
        if issue.can_be_assigned(login) and login not in repo.silently_dropped and len(issue.assignees) < 10:
            issue.assign(login, request.login)
    return Answer(201, issue.json())


@route("DELETE", ISSUE + "/assignees")
def unassign(request, repo, issue):
    for login in set(request.body["assignees"]) & set(issue.assignees):
        issue.unassign(login, request.login)
    return issue.json()


@route("POST", PULL + "/requested_reviewers")
def request_reviews(request, repo, issue):
    people = request.body.get("reviewers", [])
    if request.body.get("team_reviewers") and (
        request.login == WORKFLOWS or "members" not in request.github.app.granted
    ):
        return Answer(422, "Validation Failed")  # it cannot see that the team exists
    if any(login == issue.author or login not in repo.roles for login in people):
        return Answer(422, "Reviews may only be requested from collaborators.")
    owner = repo.full_name.split("/")[0]
    for name in [*people, *(f"{owner}/{slug}" for slug in request.body.get("team_reviewers", []))]:
        issue.request_review(name, request.login)
    return Answer(201, issue.short_pull_json())


def _comment_body(request):
    if not 0 < len(request.body["body"]) <= 65_536:
        raise Answer(422, "Body is too long (maximum is 65536 characters)")
    return request.body["body"]


@route("POST", ISSUE + "/comments")
def post_comment(request, repo, issue):
    if issue.locked:
        return Answer(403, "Unable to create comment because issue is locked.")
    return Answer(201, issue.comment(_comment_body(request), request.login))


def _own_comment(request, repo, number):
    for issue in repo.issues.values():
        for comment in issue.comments:
            if comment["id"] == int(number):
                assert comment["user"]["login"] == request.login, "changed someone else's comment"
                return issue, comment
    raise Answer(404, "Not Found")


@route("PATCH", REPO + r"/issues/comments/(?P<number>\d+)")
def edit_comment(request, repo, number):
    issue, comment = _own_comment(request, repo, number)
    issue.edit_comment(comment, _comment_body(request), request.login)
    return comment


@route("DELETE", REPO + r"/issues/comments/(?P<number>\d+)")
def delete_comment(request, repo, number):
    issue, comment = _own_comment(request, repo, number)
    issue.delete_comment(comment, request.login)
    return Answer(204)


@route("GET", r"/gists/(?P<gist_id>\w+)", auth=None)
def gist(request, gist_id):
    if request.headers.get("Authorization", "").startswith("Bearer ghs_"):
        return Answer(403, "Resource not accessible by integration")
    request.github.anonymous_requests += "Authorization" not in request.headers
    if request.github.anonymous_requests > 60:
        return Answer(403, "API rate limit exceeded for 127.0.0.1.", {"X-RateLimit-Remaining": 0})
    files = found(request.github.gists.get(gist_id))
    most = 1_000_000
    return {
        "files": {
            name: {"content": text[:most], "truncated": len(text) > most} for name, text in files.items()
        }
    }


@route("GET", r"(?P<path>/(?:user-attachments|[^/]+/[^/]+)/files/\d+/[^/]+)", auth=None)
def attachment(request, path):
    assert "Authorization" not in request.headers
    return found(request.github.attachments.get(path))


@route("POST", "/graphql")
def graphql(request):
    if "viewer" in request.body["query"]:
        return {"data": {"viewer": {"login": request.login}}}
    asked, repos = request.body["variables"], request.github.repos
    if "closingIssuesReferences" in request.body["query"]:
        [repo] = [one for one in repos if one.full_name == f"{asked['owner']}/{asked['name']}"]
        nodes = [
            {"number": one.number, "repository": {"nameWithOwner": one.repo.full_name}}
            for one in repo.issues[asked["number"]].sidebar
        ]
        linked = {"closingIssuesReferences": {"totalCount": len(nodes), "nodes": nodes[:100]}}
        return {"data": {"repository": {"pullRequest": linked}}}
    assert "transferIssue" in request.body["query"]
    if request.login == APP_LOGIN and request.github.app.granted["contents"] != "write":
        refusal = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
        return {"data": {"transferIssue": None}, "errors": [refusal]}
    [target] = [repo for repo in repos if repo.json()["node_id"] == asked["repository"]]
    [issue] = [
        one for repo in repos for one in repo.issues.values() if one.json()["node_id"] == asked["issue"]
    ]
    if target.archived:
        return {"data": {"transferIssue": None}, "errors": [{"type": "UNPROCESSABLE", "message": "Archived"}]}
    return {"data": {"transferIssue": {"issue": {"number": issue.transfer(target, request.login).number}}}}
