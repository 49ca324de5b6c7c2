"""Judges a report on a small library. Then starts the service with no GitHub account, and sends it signed reports."""

import argparse
import hmac
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from bot.cli._output import out, printable, progress
from bot.errors import ReprobotError
from bot.sandbox.process import check_sandbox

HERE = Path(__file__).resolve().parent
REPOSITORY = "demo/tensorflow"
REPROBOT = [sys.executable, "-m", "bot"]


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[bytes]
    http: httpx.Client
    variables: dict[str, str]
    home: Path

    def check(self) -> None:
        if self.process.poll() is not None:
            raise ReprobotError(f"The service stopped:\n{(self.home / 'log').read_text()[-2000:]}")


def variables_for(home: Path) -> dict[str, str]:
    """The user's own credentials and database stay out of it, and so does their .env: it runs in `home`."""
    shared = {"REPROBOT_CACHE", "REPROBOT_INDEX_URL"}
    kept = {name: value for name, value in os.environ.items() if name in shared or "REPROBOT_" not in name}
    return kept | {"REPROBOT_HOME": str(home)}


def show_small_library(home: Path) -> None:
    report = HERE / "first_report.md"
    out.print(f"{report.read_text()}\n$ reprobot repro {report.name} --runtime humanize", style="bold")
    command = [*REPROBOT, "repro", str(report), "--runtime", "humanize", "--exit-code"]
    if subprocess.run(command, env=variables_for(home), cwd=home).returncode:
        raise ReprobotError("The fix was not seen here. `reprobot doctor` may say why.")


@contextmanager
def running_service(home: Path) -> Iterator[Service]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
    variables = variables_for(home) | {
        "REPROBOT_WEBHOOK_SECRET": secrets.token_hex(16),
        "REPROBOT_API_TOKEN": token,
        "REPROBOT_DRAIN_SECONDS": "1",
    }
    command = [*REPROBOT, "serve", "--port", str(port), "--config", str(HERE / "bot_config.yml")]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(
            command, env=variables, cwd=home, stdout=log, stderr=log, start_new_session=True
        ) as process,
        httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        ) as http,
    ):
        try:
            service = Service(process, http, variables, home)
            while not _answers(http):
                service.check()
                time.sleep(0.2)
            yield service
        finally:
            process.terminate()


def _answers(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/healthz").is_success
    return False


def open_issue(service: Service, number: int, report: Path) -> str:
    """Sends the webhook that GitHub would, and returns the title."""
    heading, _, text = report.read_text().partition("\n")
    issue = {
        "number": number,
        "title": heading.removeprefix("# "),
        "body": text,
        "user": {"login": "reporter"},
    }
    repository = {"id": 1, "full_name": REPOSITORY}
    body = json.dumps(
        {"action": "opened", "issue": issue, "repository": repository, "sender": issue["user"]}
    ).encode()
    signature = hmac.new(service.variables["REPROBOT_WEBHOOK_SECRET"].encode(), body, "sha256").hexdigest()
    headers = {
        "X-GitHub-Event": "issues",
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    service.http.post("/webhook", content=body, headers=headers).raise_for_status()
    return str(issue["title"])


def follow(service: Service, number: int, *, show_progress: bool) -> dict[str, Any]:
    said: set[str] = set()
    while True:
        service.check()
        answer = service.http.get(f"/api/issues/{REPOSITORY}/{number}")
        result: dict[str, Any] = answer.json()
        if answer.is_success:
            for step in {job["progress"] for job in result["jobs"] if job["progress"]} - said:
                said.add(step)
                if show_progress:
                    progress(f"  {step}")
            if failure := next((job["error"] for job in result["jobs"] if job["state"] == "failed"), None):
                raise ReprobotError(f"The run failed: {failure}")
            if result["settled"]:
                return result
        time.sleep(0.2)


def show_first(service: Service, report: Path) -> None:
    out.print(f"\nSent a signed webhook. Issue #1: {open_issue(service, 1, report)}", style="bold")
    result = follow(service, 1, show_progress=True)
    out.print(f"\nLabels:   {', '.join(result['labels'])}\nAssignee: {', '.join(result['assignees'])}")
    out.print(f"Comment:\n\n{printable(result['comment'] or '')}\n")
    if not any(run["failed"] for run in result["repro"]["runs"]):
        raise ReprobotError("The crash was not reproduced here. `reprobot doctor` may say why.")


def show_others(service: Service, reports: list[Path]) -> None:
    out.print(f"Sending {len(reports)} more reports.", style="bold")
    titles = {number: open_issue(service, number, report) for number, report in enumerate(reports, 2)}
    for number, title in titles.items():
        result = follow(service, number, show_progress=False)
        repro = result["repro"] or {}
        finding = repro.get("reason") or repro.get("verdict") or result["diagnosis"]
        out.print(f"  #{number:<2} {finding:<16} {title}")
        if repro.get("switch"):
            out.print(f"{'':<23}It goes away without {repro['switch_title']}.", style="dim")


def show_correction(service: Service, number: int, statement: str) -> None:
    out.print(
        f"\nIssue #{number} does not say what it expects. A maintainer does: /expect {statement}",
        style="bold",
    )
    correction = {"name": "expect", "value": statement}
    service.http.post(f"/api/issues/{REPOSITORY}/{number}/corrections", json=correction).raise_for_status()
    result = follow(service, number, show_progress=False)
    if result["repro"]["verdict"] != "fixed":
        raise ReprobotError(f"The statement did not show the fix: {result['repro']['evidence']}")
    out.print(f"Comment:\n\n{printable(result['comment'] or '')}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="script/demo", description=__doc__)
    parser.add_argument(
        "--exit", action="store_true", help="exit at the end, instead of serving the dashboard"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    first, *others = sorted(HERE.glob("reports/*.md"), key=lambda path: int(path.name.partition("-")[0]))
    check_sandbox()
    with tempfile.TemporaryDirectory(prefix="reprobot-demo-") as home:
        show_small_library(Path(home))
        progress("\nNow the service, on TensorFlow. The first run installs two releases, 1 to 2.5 GB each.")
        with running_service(Path(home)) as service:
            show_first(service, first)
            show_others(service, others)
            show_correction(service, 1 + len(others), "prints True")
            if not options.exit:
                out.print("\nThe dashboard is running. Ctrl-C stops it.", style="bold")
                sign_in = [*REPROBOT, "sign-in", "--url", str(service.http.base_url)]
                subprocess.run(sign_in, env=service.variables, cwd=home, check=True)
                with suppress(KeyboardInterrupt):
                    service.process.wait()


if __name__ == "__main__":
    try:
        main()
    except ReprobotError as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
