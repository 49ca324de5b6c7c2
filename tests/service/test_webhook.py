import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event, select

from bot.cli import main
from bot.store.tables import DeliveryRow
from bot.web.app import create_app
from tests.support import samples
from tests.support.processes import API_TOKEN, SECRET, Service, signed

BEARER = {"Authorization": f"Bearer {API_TOKEN}"}


@pytest.fixture
def bot(make_bot):
    return make_bot(api_token=API_TOKEN)


@pytest.fixture
def client(bot):
    with TestClient(create_app(bot.context, SECRET)) as client:
        yield client


def post(client, body, guid="guid-1", **headers):
    return client.post("/webhook", content=body, headers=signed(body, "issues", guid) | headers)


def stored(bot):
    with bot.database.reading() as session:
        return session.scalars(select(DeliveryRow.payload)).all()


def test_a_delivery_is_stored_before_the_answer_and_a_repeat_changes_nothing(bot, client):
    assert [post(client, body).status_code for body in (b'{"a": 1}', b'{"a": 2}')] == [202, 202]
    assert stored(bot) == [b'{"a": 1}']


def test_deliveries_that_arrive_together_are_all_stored(bot, client):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda number: post(client, b"{}", f"guid-{number % 50}"), range(100)))
    assert {answer.status_code for answer in answers} == {202}
    assert len(stored(bot)) == 50


def test_a_form_payload_is_signed_as_sent(bot, client):
    payload = json.dumps({"title": "größer & 1+1"}, ensure_ascii=False)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert post(client, urlencode({"payload": payload}).encode(), **form).status_code == 202
    assert stored(bot) == [payload.encode()]
    assert post(client, b"other=1", **form).status_code == 400


@pytest.mark.parametrize("signature", ["", "sha256=" + "0" * 64, "sha1=abc", "sha256=é".encode("latin-1")])
def test_a_bad_signature_is_refused(bot, client, signature):
    assert post(client, b"{}", **{"X-Hub-Signature-256": signature}).status_code == 401
    assert stored(bot) == []


def test_githubs_documented_signature_is_taken(client):
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    answer = post(client, b"Hello, World!", **{"X-Hub-Signature-256": f"sha256={digest}"})
    assert (answer.status_code, "Invalid JSON" in answer.text) == (400, True)


@pytest.mark.parametrize("body", [b"[]", b"\xff", b'{"a":' * 100_000], ids=["list", "binary", "deep"])
def test_a_signed_body_that_is_no_payload_is_refused(bot, client, body):
    assert post(client, body).status_code == 400
    assert stored(bot) == []


def test_a_full_disk_gives_503_and_passes_without_a_restart(bot, client):
    pages = [1]

    @event.listens_for(bot.database.engine, "checkout")
    def cap_the_file(connection, *_):
        connection.execute(f"PRAGMA max_page_count={pages[0]}")  # SQLite then says "database or disk is full"

    body = json.dumps({"text": "x" * 100_000}).encode()
    assert post(client, body).status_code == 503
    pages[0] = 1_000_000
    assert post(client, body).status_code == 202
    assert stored(bot) == [body]


def test_the_api_and_the_metrics_need_the_token(bot, client, repo):
    repo.open_issue(*samples.vague_report())
    bot.settle()
    for path in ("/api/issues/acme/tensors/1", "/metrics"):
        assert client.get(path).status_code == 401
        assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    result = client.get("/api/issues/ACME/tensors/1", headers=BEARER).json()
    assert (result["environment"]["version"], result["diagnosis"], result["repro"]) == (
        "2.17.0",
        "missing-info",
        None,
    )
    assert client.get(f"/api/issues/acme/tensors/{10**30}", headers=BEARER).status_code == 404
    assert 'reprobot_deliveries{state="waiting"} 0.0' in client.get("/metrics", headers=BEARER).text


def test_serve_will_not_start_without_a_secret(capsys):
    with pytest.raises(SystemExit) as exit:
        main(["serve"])
    assert exit.value.code == 2
    assert "REPROBOT_WEBHOOK_SECRET" in capsys.readouterr().err


def test_a_body_over_25_mb_is_refused_without_being_read_to_its_end(tmp_path):
    head = "POST /webhook HTTP/1.1\r\nHost: x\r\nX-Hub-Signature-256: sha256=" + "0" * 64 + "\r\n"
    megabyte = b"100000\r\n" + bytes(2**20) + b"\r\n"
    with Service(tmp_path, "--queue", "none") as service:
        address = ("127.0.0.1", service.http.base_url.port)
        with socket.create_connection(address, 30) as connection:
            connection.sendall(f"{head}Content-Length: {26 * 2**20}\r\n\r\n".encode())
            assert connection.recv(12) == b"HTTP/1.1 413"
        with socket.create_connection(address, 30) as connection, pytest.raises(ConnectionError):
            connection.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\n".encode())
            for _ in range(100):
                connection.sendall(megabyte)
        assert 'reprobot_webhooks_total{status="413"} 2.0' in service.get("/metrics").text
