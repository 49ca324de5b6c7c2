"""The service's speed. Run `python -m benchmarks.service [PART...]`; it needs wrk and npm.

acks     durable acknowledgements, against Probot storing nothing
memory   resident memory over 100,000 deliveries
backlog  300 deliveries at once
labels   from a delivery to its label, while repro runs are busy
comment  from a delivery to its first comment on a warm worker, against a bare run of the script
idle     CPU use with nothing to do
"""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from bot.config.profile import load_profile
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from bot.trials.pool import SessionSpec
from tests.support import samples
from tests.support.github import FakeGitHub
from tests.support.github_state import Delivery
from tests.support.processes import SECRET, Service, free_port, signed, wait_for

PAYLOAD_BYTES = 11_700  # an ordinary `issues.opened`
ROUNDS, ROUND_SECONDS = 5, 4
IDLE_SECONDS = 60
# It aborts on the nightly too. Only `reproduced` is posted before the further steps.
LIVE_CRASH = """\
import tensorflow as tf

tf.raw_ops.Einsum(inputs=[tf.ones([2, 3, 4]), tf.ones([3, 4])], equation="abc,bc->abd")
"""
QUOTED_CHECK = "Check failed: in.dims() == perm.size() (2 vs. 3)"
NO_WRITE_LIMIT = {"writes_per_minute": 100_000, "writes_per_hour": 100_000}
PROBOT = """
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";
const probot = new Probot({ githubToken: "unused", secret: process.env.SECRET, logLevel: "warn" });
const app = (app) => app.on("issues.opened", async () => {});
createServer(await createNodeMiddleware(app, { probot, webhooksPath: "/webhook" }))
  .listen(process.env.PORT, "127.0.0.1", () => console.log("ready"));
"""


def full_size(delivery: Delivery) -> bytes:
    """Most of a real payload is URLs that nobody reads."""
    count = (PAYLOAD_BYTES - len(json.dumps(delivery.payload))) // 71
    urls = {
        f"link{number:03}_url": "https://api.github.com/repos/acme/tensors/some/path"
        for number in range(count)
    }
    return json.dumps(delivery.payload | {"organization": urls}).encode()


def opened_issues(count: int) -> list[bytes]:
    with FakeGitHub() as github:
        repo = samples.add_repo(github)
        for _ in range(count):
            repo.open_issue(*samples.install_report())
        return [full_size(delivery) for delivery in github.take_outbox()]


def wrk(folder: Path, url: str, bodies: list[bytes]) -> float:
    """Requests a second, each under a new delivery id."""
    entries = ",".join(
        f'{{[==[{body.decode()}]==], "{signed(body, "", "")["X-Hub-Signature-256"]}"}}' for body in bodies
    )
    (folder / "load.lua").write_text(f"""
        local bodies, sent = {{{entries}}}, 0
        function request()
          sent = sent + 1
          local body = bodies[sent % #bodies + 1]
          return wrk.format("POST", nil, {{["Content-Type"] = "application/json", ["X-GitHub-Event"] = "issues",
            ["X-GitHub-Delivery"] = "{time.time_ns()}-" .. sent, ["X-Hub-Signature-256"] = body[2]}}, body[1])
        end""")
    command = ["wrk", "-t1", "-c32", f"-d{ROUND_SECONDS}s", "--timeout=10s", "-s", folder / "load.lua"]
    report = subprocess.run([*command, f"{url}/webhook"], capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])


@contextmanager
def probot(folder: Path) -> Iterator[str]:
    subprocess.run(
        ["npm", "install", "--prefix", folder, "--loglevel=error", "probot@14"], check=True, stdout=2
    )
    (folder / "probot.mjs").write_text(PROBOT)
    port = free_port()
    variables = os.environ | {"SECRET": SECRET, "PORT": str(port), "NODE_ENV": "production"}
    with subprocess.Popen(["node", folder / "probot.mjs"], env=variables, stdout=subprocess.PIPE) as node:
        try:
            assert node.stdout and b"ready\n" in node.stdout
            yield f"http://127.0.0.1:{port}"
        finally:
            node.kill()


def acks(folder: Path) -> str:
    bodies = opened_issues(200)
    rates: dict[str, list[float]] = {"probot": [], "paused": [], "running": []}
    with (
        probot(folder) as baseline,
        Service(folder / "paused", "--queue", "none") as paused,
        Service(folder / "running", "--queue", "issues") as running,
    ):
        busy = psutil.Process(running.process.pid)
        for _ in range(ROUNDS):
            busy.suspend()  # its backlog would take a core from the other two
            rates["probot"].append(wrk(folder, baseline, bodies))
            rates["paused"].append(wrk(folder, paused.url, bodies))
            busy.resume()
            rates["running"].append(wrk(folder, running.url, bodies))
    theirs, alone, working = (statistics.median(values) for values in rates.values())
    return (
        f"Probot {theirs:.0f}/s; jobs paused {alone:.0f}/s, ratio {alone / theirs:.2f} (target 0.6); "
        f"jobs running {working:.0f}/s, ratio {working / theirs:.2f}"
    )


def is_idle(service: Service) -> bool:
    return not re.search(r"^reprobot_deliveries\{.*\} [1-9]", service.get("/metrics").text, re.MULTILINE)


def memory(folder: Path) -> str:
    bodies, sizes = opened_issues(200), []

    async def send(port: int, numbers: range) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in numbers:
            body = bodies[number % len(bodies)]
            headers = signed(body, "issues", str(number)) | {"Host": "reprobot", "Content-Length": len(body)}
            head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            writer.write(f"POST /webhook HTTP/1.1\r\n{head}\r\n".encode() + body)
            assert b" 202 " in await reader.readuntil(b"}")
        writer.close()

    async def send_20_000(port: int, first: int) -> None:
        await asyncio.gather(*(send(port, range(first + lane, first + 20_000, 32)) for lane in range(32)))

    with Service(folder, "--queue", "issues") as service:
        for first in range(0, 100_000, 20_000):
            asyncio.run(send_20_000(httpx.URL(service.url).port or 0, first))
            wait_for(lambda: time.sleep(1) or is_idle(service), 900)
            sizes.append(psutil.Process(service.process.pid).memory_info().rss / 2**20)
    steps = ", ".join(f"{size:.0f}" for size in sizes)
    return f"MB after each 20,000, all carried out: {steps}; last to first {sizes[-1] / sizes[0]:.2f}"


def backlog(folder: Path) -> str:
    with (
        FakeGitHub() as github,
        Service(folder, "--queue", "issues", **github.app_settings(), **NO_WRITE_LIMIT) as bot,
    ):
        repo = samples.add_repo(github)
        issues = [repo.open_issue(*samples.install_report()) for _ in range(300)]
        started = time.monotonic()
        bot.deliver(github.take_outbox())
        wait_for(lambda: all(issue.comments for issue in issues), 600)
        return f"300 issues labelled, assigned and answered in {time.monotonic() - started:.1f} s (target 60)"


def labels(folder: Path) -> str:
    with FakeGitHub() as github, Service(folder, **github.app_settings(), **NO_WRITE_LIMIT) as service:
        repo = samples.add_repo(github, config=samples.CONFIG + "repro: {nightly: false, bisect: false}\n")
        crashes = [repo.open_issue(*samples.crash_report()) for _ in range(20)]
        service.deliver(github.take_outbox())
        wait_for(lambda: any(crash.comments for crash in crashes), 600)
        waits = []
        for _ in range(100):
            issue, started = repo.open_issue(*samples.install_report()), time.monotonic()
            service.deliver(github.take_outbox())  # with the echoes of our writes, as from GitHub
            while not issue.labels:
                time.sleep(0.005)
            waits.append(time.monotonic() - started)
            time.sleep(max(0, 0.5 - waits[-1]))
        assert not all(crash.comments for crash in crashes), "the runs were not busy to the end"
    within = sum(wait <= 1 for wait in waits)
    return (
        f"{within} of 100 within a second (target 95), at two issues a second; "
        f"median {statistics.median(waits):.2f} s, 95th percentile {sorted(waits)[94]:.2f} s"
    )


def bare_seconds(script: str) -> float:
    """The script is the project's own, so it may run outside the sandbox."""
    profile, times = load_profile("tensorflow"), []
    with (
        Lab(load_settings(Settings).cache) as lab,
        lab.pool.install(SessionSpec(profile, lab.pool.find(profile, "cpu", "latest"))) as installed,
    ):
        for _ in range(3):
            command = ["prlimit", "--core=0", str(installed.interpreter.executable), "-c", script]
            started = time.monotonic()
            subprocess.run(command, capture_output=True, env=dict(profile.running.pinned), check=False)
            times.append(time.monotonic() - started)
    return statistics.median(times)


def comment(folder: Path) -> str:
    """On the default config, so further steps follow. A report that quotes its check needs no fresh process."""
    title, body = "Einsum aborts on an unknown output label", samples.crash_report(LIVE_CRASH)[1]
    bodies = {"quoted": body.replace("Aborted", f"{QUOTED_CHECK}\nAborted"), "not quoted": body}
    waits: dict[str, list[float]] = {name: [] for name in bodies}
    with FakeGitHub() as github, Service(folder, **github.app_settings(), **NO_WRITE_LIMIT) as service:
        repo = samples.add_repo(github)
        for turn, name in enumerate(["quoted", *list(bodies) * 3]):  # the first warms the worker
            issue, started = repo.open_issue(title, bodies[name], by=f"user{turn}"), time.monotonic()
            service.deliver(github.take_outbox())
            said = wait_for(lambda i=issue: [one for one in i.comments if "| Trials |" in one["body"]], 600)
            waits[name] += [time.monotonic() - started] if turn else []
            assert "Reproduced" in said[0]["body"], said[0]["body"]
            wait_for(lambda i=issue: service.result(repo.full_name, i.number)["settled"], 1800)
    bare = bare_seconds(LIVE_CRASH)
    ratios = ", ".join(f"{name} {statistics.median(times) / bare:.2f}" for name, times in waits.items())
    return f"a bare run takes {bare:.1f} s; the first comment, in bare runs: {ratios} (target 1)"


def idle(folder: Path) -> str:
    with FakeGitHub() as github, Service(folder, **github.app_settings()) as service:
        issue = samples.add_repo(github).open_issue(*samples.install_report())
        service.deliver(github.take_outbox())
        wait_for(lambda: issue.comments)
        time.sleep(60)  # DBOS polls faster in its first minute
        process = psutil.Process(service.process.pid)
        before = sum(process.cpu_times()[:4])
        time.sleep(IDLE_SECONDS)
        share = (sum(process.cpu_times()[:4]) - before) / IDLE_SECONDS
    return f"{share:.2%} of a core, serving every queue that this machine can (target 1%)"


def main() -> None:
    parts = {part.__name__: part for part in (acks, memory, backlog, labels, comment, idle)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {parts[name](Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
