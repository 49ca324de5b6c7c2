"""The fake GitHub's web flow. Whoever `at_browser` names is signed in there, and agrees at once."""

import base64
import hashlib
import secrets
from collections import defaultdict
from urllib.parse import urlencode

from tests.support.github_routes import Answer, route

CLIENT = {"client_id": "Iv1.reprobot", "client_secret": "the-client-secret-of-the-tests"}

at_browser = defaultdict(str)  # a login for each fake's address
_codes = {}


@route("GET", "/login/oauth/authorize", auth=None)
def authorize(request):
    asked = request.query
    assert (asked["client_id"], asked["code_challenge_method"]) == (CLIENT["client_id"], "S256")
    code = secrets.token_hex(10)
    _codes[code] = (at_browser[request.github.url], asked["code_challenge"], asked["redirect_uri"])
    back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
    return Answer(302, None, {"Location": back})


@route("POST", "/login/oauth/access_token", auth=None)
def access_token(request):
    sent = request.body
    login, *expected = _codes.pop(sent["code"], (None,))
    challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
    if expected != [challenge.decode().rstrip("="), sent["redirect_uri"]] or CLIENT.items() - sent.items():
        return {"error": "bad_verification_code"}
    token = f"ghu_{secrets.token_hex(18)}"
    request.github.tokens[token] = login
    return {"access_token": token, "token_type": "bearer"}
