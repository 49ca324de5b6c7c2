"""The service as real processes, with DBOS: backlogs, kills, drains and a database that goes away."""

import json
import os
import signal
import time

import psutil

from tests.repro import toy
from tests.support import samples
from tests.support.github_state import Delivery
from tests.support.processes import API_TOKEN, SECRET, Process, Service, running, wait_for
from tests.sweep.backlogs import TOY_CONFIG, toy_crash

QUICK = {"forked": True, "retry_seconds": 0.1, "github_timeout": 2, "worker_timeout": 6}


def sandboxes(process):
    children = set(psutil.Process(process.process.pid).children(recursive=True))
    # process_iter passes over a process that ends while it is read.
    return [
        one
        for one in psutil.process_iter(["name", "nice"])
        if one.info["name"] == "bwrap" and one in children
    ]


def repro_state(service, issue):
    result = service.result(issue.repo.full_name, issue.number) or {"jobs": []}
    return next((job["state"] for job in result["jobs"] if job["kind"] == "repro"), None)


def test_a_backlog_left_by_kill_9_is_carried_out_with_no_second_comment(tmp_path, github, repo):
    issues = [repo.open_issue(*samples.vague_report()) for _ in range(6)]
    github.fail("POST .*/comments", after_write=True, hang=1.5, times=4)
    with Service(tmp_path, "--queue", "issues", **github.app_settings(), **QUICK) as service:
        service.deliver(github.take_outbox())
        wait_for(lambda: any(issue.comments for issue in issues))
        service.kill()
        assert not all(issue.comments for issue in issues)
        service.start()
        wait_for(
            lambda: all(
                (service.result("acme/tensors", one.number) or {}).get("pending") is False for one in issues
            )
        )
        assert [(len(issue.comments), len(issue.assignees)) for issue in issues] == [(1, 1)] * 6

        entries = [json.loads(line) for line in service.log.splitlines() if line.startswith("{")]
        assert any(entry["message"] == "issue triaged" and entry["delivery"] for entry in entries)
        assert not [
            secret for secret in (SECRET, API_TOKEN, "PRIVATE KEY", *github.tokens) if secret in service.log
        ]


def test_a_slow_run_delays_no_label_and_a_dead_workers_run_is_taken_over(tmp_path, github, postgres):
    repo = samples.add_repo(github, config=TOY_CONFIG.replace("false}", "false, timeout: 300}"))
    toy.build_wheel(tmp_path, "toy", "1.4.0", toy.COMMON)
    toy.write_profile(tmp_path)
    shared = {"database_url": postgres.new_database(), **QUICK, "index_url": (tmp_path / "none").as_uri()}
    shared |= {"runtimes": tmp_path, "wheel_folder": tmp_path, "cache": tmp_path / "cache"}
    service = Service(tmp_path / "web", "--queue", "issues", **github.app_settings(), **shared)
    first, second = (
        Process(tmp_path / name, "worker", "--queue", "cpu", drain_seconds=1, **shared) for name in "ab"
    )
    with running(service, first, second):
        slow = repo.open_issue(*toy_crash("toy.hang()"))
        service.deliver(github.take_outbox())
        wait_for(lambda: "run started" in first.log + second.log)
        if "run started" in second.log:
            first, second = second, first
        wait_for(lambda: sandboxes(first))
        quick = repo.open_issue(*samples.vague_report())
        service.deliver(github.take_outbox())
        wait_for(lambda: quick.labels)
        assert repro_state(service, slow) == "running"

        left_behind = wait_for(lambda: sandboxes(first))
        wait_for(lambda: any(one.info["nice"] > os.nice(0) for one in sandboxes(first)))
        first.kill()
        wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in left_behind))
        wait_for(lambda: "run started" in second.log)
        assert second.terminate() == 0
        assert repro_state(service, slow) == "queued"


def test_sigterm_lets_the_job_at_hand_finish(tmp_path, github, repo):
    issue = repo.open_issue(*samples.vague_report())
    github.fail("POST .*/labels", status=200, after_write=True, hang=2)
    with Service(tmp_path, "--queue", "issues", **github.app_settings()) as service:
        service.deliver(github.take_outbox())
        wait_for(lambda: issue.labels)
        assert service.terminate() == 0
    assert len(issue.comments) == 1


def test_a_worker_stops_whichever_of_its_threads_the_kernel_gives_the_signal(tmp_path, github):
    with Process(tmp_path, "worker", "--queue", "issues", **github.app_settings(), **QUICK) as worker:
        time.sleep(1)  # until its main thread waits
        main, other, *_ = psutil.Process(worker.process.pid).threads()
        assert main.id == worker.process.pid
        os.kill(other.id, signal.SIGTERM)
        wait_for(lambda: worker.process.poll() == 0, 40)


def test_jobs_in_flight_when_the_disk_fills_are_finished_without_a_restart(tmp_path, github, repo):
    issues = [repo.open_issue(*samples.vague_report()) for _ in range(4)]
    github.fail("POST .*/labels", status=200, after_write=True, hang=1.5, times=4)
    with Service(tmp_path, "--queue", "issues", **github.app_settings(), **QUICK) as service:
        service.deliver(github.take_outbox())
        wait_for(lambda: all(issue.labels for issue in issues))
        with service.full_disk():
            assert service.http.get("/readyz").status_code == 503
            time.sleep(3)  # the jobs get their answers, and can record neither them nor their own end
        wait_for(lambda: all(issue.comments for issue in issues))
        assert "whose end was not recorded" in service.log
        assert service.http.get("/readyz").status_code == 200


def test_while_the_database_is_down_the_answer_is_503_and_no_restart_is_needed(
    tmp_path, github, repo, postgres
):
    settings = {"database_url": postgres.new_database(), **github.app_settings(), **QUICK}
    with Service(tmp_path, "--queue", "issues", **settings) as service:
        in_flight = repo.open_issue(*samples.vague_report())
        github.fail("POST .*/labels", status=200, after_write=True, hang=1)
        service.deliver(github.take_outbox())
        wait_for(lambda: in_flight.labels)
        with postgres.stopped():
            assert service.post(Delivery("ping", {})).status_code == 503
            assert [service.http.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
            wait_for(lambda: "task failed" in service.log)
        later = repo.open_issue(*samples.vague_report())
        service.deliver(github.take_outbox()[-1:])
        wait_for(lambda: in_flight.comments and later.comments)
        assert service.http.get("/readyz").status_code == 200
