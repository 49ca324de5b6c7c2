"""One strict, stateful fake of GitHub, served over HTTP on loopback, with faults on request."""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot import clock
from tests.support import github_spec
from tests.support.github_routes import ROUTES, Answer, found
from tests.support.github_state import APP_ID, APP_LOGIN, WORKFLOWS, App, Repo


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def app_key_pem():
    pem = (
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return app_key().private_bytes(*pem).decode()


@dataclass
class Request:
    github: "FakeGitHub"
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    login: str | None = None


@dataclass
class Fault:
    pattern: str  # searched for in "METHOD /path"
    status: int = 502
    message: str = "Server Error"
    headers: dict | None = None
    times: int = 1
    after_write: bool = False  # the request is carried out all the same
    hang: float = 0  # seconds before the answer
    lands_after: float = 0  # seconds until it is carried out, though the answer comes at once
    drip: float = 0  # seconds over which the answer is sent, a byte at a time


class FakeGitHub:
    def __init__(self, checked=False):
        """If `checked`, leaving the `with` block fails on traffic that GitHub's description does not allow."""
        self.checked = checked
        self.repos, self.outbox, self.undelivered, self.faults, self.bugs = [], [], [], [], []
        self.redeliveries, self.delivered = [], []
        self.app = App()
        self.installation_id = 5
        self.installations = {self.installation_id}
        self.tokens = {}  # to logins
        self.gists, self.attachments = {}, {}  # files by a gist's id; bytes or an Answer by path
        self.requests, self.writes = [], []  # each "METHOD /path"
        self.counted = []  # the requests that count against a token's quota
        self.anonymous_requests = 0  # this hour, from our address
        self.random_fault = lambda request: None
        self.lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.bugs, "\n".join(dict.fromkeys(self.bugs))

    def app_settings(self):
        return {"github_url": self.url, "app_id": APP_ID, "private_key": app_key_pem()}

    def token_settings(self, login):
        """For a login that ends in `[bot]`, an installation's token, as a workflow has."""
        token = f"ghs_{login.removesuffix('[bot]')}" if login.endswith("[bot]") else f"ghp_{login}"
        self.tokens[token] = login
        return {"github_url": self.url, "github_token": token}

    def add_repo(self, full_name="acme/tensors", **details):
        self.repos.append(Repo(self, full_name, **details))
        return self.repos[-1]

    def fail(self, pattern, **how):
        self.faults.append(Fault(pattern, **how))

    def deliver(self, delivery):
        if self.checked:
            self.bugs += github_spec.faults_of_delivery(delivery.event, delivery.payload)
        self.outbox.append(delivery)

    def take_outbox(self):
        with self.lock:
            taken, self.outbox = self.outbox, []
        return taken

    def visible(self, repo, login):
        if login == APP_LOGIN:
            return found(repo if repo.installation_id in self.installations else None)
        return found(None if login and repo.role(login) == "none" else repo)

    def answer(self, request):
        line = f"{request.method} {request.path}"
        with self.lock:
            self.requests.append(line)
            fault = next(
                (fault for fault in self.faults if fault.times and re.search(fault.pattern, line)), None
            )
            fault = fault or self.random_fault(request)
            if fault is None:
                return self._carry_out(request, line)
            fault.times -= 1
            if fault.after_write:
                self._carry_out(request, line)
            elif fault.lands_after:
                threading.Timer(fault.lands_after, self._carry_out_late, (request, line)).start()
        time.sleep(fault.hang)
        return Answer(fault.status, fault.message, fault.headers, fault.drip)

    def _carry_out_late(self, request, line):
        with self.lock:
            self._carry_out(request, line)

    def _carry_out(self, request, line):
        for method, pattern, auth, handler in ROUTES:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                try:
                    self._authenticate(request, auth)
                    arguments = self._resolve(request, {k: unquote(v) for k, v in match.groupdict().items()})
                    if method != "GET" and "repo" in arguments:
                        self.writes.append(line)
                    result = handler(request, **arguments)
                except Answer as answer:
                    result = answer
                answer = result if isinstance(result, Answer) else Answer(200, result)
                if not isinstance(answer.body, bytes):
                    answer = _conditional(request, answer)
                if self.checked:
                    sent = (request.method, request.path, request.query, request.body)
                    self.bugs += github_spec.faults_of_exchange(*sent, answer.status, answer.body)
                if request.login and answer.status != 304:
                    self.counted.append(line)
                return answer
        raise AssertionError(f"the fake has no route for {line}")

    def _authenticate(self, request, auth):
        credential = request.headers.get("Authorization", "").partition(" ")[2]
        if auth == "app":
            try:
                claims = jwt.decode(credential, app_key().public_key(), ["RS256"], {"verify_iss": False})
            except jwt.PyJWTError:
                raise Answer(401, "A JSON web token could not be decoded") from None
            assert str(claims["iss"]) == str(APP_ID) and claims["exp"] <= time.time() + 600
        elif auth:
            if credential not in self.tokens:
                raise Answer(401, "Bad credentials")
            request.login = self.tokens[credential]

    def _resolve(self, request, arguments):
        if name := arguments.get("repo"):
            repo = next((repo for repo in self.repos if repo.full_name.lower() == name.lower()), None)
            if repo is None:
                repo = found(next((repo for repo in self.repos if name in repo.old_names), None))
                moved = {"Location": self.url + request.path.replace(name, repo.full_name, 1)}
                raise Answer(301 if request.method == "GET" else 307, "Moved Permanently", moved)
            arguments["repo"] = self.visible(repo, request.login)
            if request.login == APP_LOGIN and not self.app.may(request.method, request.path):
                raise Answer(403, "Resource not accessible by integration")
            if repo.archived and request.method != "GET":
                raise Answer(403, "Repository was archived so is read-only.")
        if number := arguments.get("issue"):
            issue = arguments["issue"] = found(arguments["repo"].issues.get(int(number)))
            if issue.deleted:
                raise Answer(410, "This issue was deleted")
            if issue.moved_to:
                moved = {"Location": self.url + request.path.replace(issue.path, issue.moved_to.path, 1)}
                raise Answer(301, "Moved Permanently", moved)
        return arguments


def _conditional(request, answer):
    """A copy of the answer, or a 304. As on GitHub, an ETag holds for one token, and does not cover `Link`."""
    text = json.dumps(answer.body)
    if (request.method, answer.status) != ("GET", 200):
        return Answer(answer.status, json.loads(text), answer.headers)
    digest = hashlib.sha256(f"{request.headers.get('Authorization')} {text}".encode()).hexdigest()
    if request.headers.get("If-None-Match") == (etag := f'W/"{digest}"'):
        return Answer(304, None, {"ETag": etag})
    return Answer(200, json.loads(text), answer.headers | {"ETag": etag})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the tests kill its clients
            super().handle()

    def do_GET(self):
        github, url = self.server.github, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length).decode()
        if len(raw.encode()) < length:
            return
        body = (
            json.loads(raw)
            if raw and "json" in self.headers.get("Content-Type", "")
            else dict(parse_qsl(raw))
        )
        try:
            answer = github.answer(
                Request(github, self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
            )
        except Exception as error:
            github.bugs.append(repr(error))
            answer = Answer(500, repr(error))
        content = b"" if answer.body is None else answer.body
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        is_a_workflow = (
            github.tokens.get(self.headers.get("Authorization", "").partition(" ")[2]) == WORKFLOWS
        )
        quota = {
            "X-RateLimit-Limit": 1000 if is_a_workflow else 5000,
            "X-RateLimit-Remaining": 864 if is_a_workflow else 4321,
            "X-RateLimit-Reset": int(time.time()) + 600,
        }
        self.send_response(answer.status)
        for name, value in (quota | answer.headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        for part in [bytes([byte]) for byte in content] if answer.drip else [content]:
            self.wfile.write(part)
            time.sleep(answer.drip and answer.drip / len(content))

    do_POST = do_PATCH = do_DELETE = do_GET

    def date_time_string(self, timestamp=None):
        return super().date_time_string(clock.now().timestamp())

    def log_message(self, *_):
        pass
