"""Health checks, which are open, and metrics, which need the API token."""

from functools import partial

from fastapi import APIRouter, Depends, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, Gauge, generate_latest

from bot.jobs.service.queues import DEVICES, QUEUES
from bot.store import budget, inbox, runs, workers
from bot.store.database import DatabaseError
from bot.web.dependencies import AppContext, require_api_token

router = APIRouter()


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def ready(context: AppContext) -> dict[str, str]:
    """Ready means that a delivery could be stored, so the check writes."""
    try:
        context.database.check_writable()
    except DatabaseError:
        raise HTTPException(503, "The database cannot be written to.") from None
    return {"status": "ready"}


@router.get("/metrics", dependencies=[Depends(require_api_token)])
def prometheus_metrics(context: AppContext) -> Response:
    stored = CollectorRegistry()  # figures of the whole deployment, which every `serve` process gives alike
    gauge = partial(Gauge, namespace="reprobot", registry=stored)
    deliveries = gauge("deliveries", "Unfinished deliveries.", ["state"])
    waiting = gauge("runs", "Unfinished and failed runs.", ["device", "state"])
    retrying = gauge("runs_retrying", "Runs that the index or a worker's machine holds up.", ["device"])
    serving = gauge("workers", "Live workers for each queue.", ["queue"])
    quota = gauge("github_quota_remaining", "Requests left this hour.", ["account"])
    with context.database.reading() as session:
        for state, count in inbox.backlog(session).items():
            deliveries.labels(state).set(count)
        for labels, count in runs.backlog(session).items():
            waiting.labels(*labels).set(count)
        held_up = runs.retrying(session)
        for device in DEVICES:
            retrying.labels(device).set(held_up.get(device, 0))
        alive = workers.alive(session, context.limits.worker_timeout)
        for queue in QUEUES:
            serving.labels(queue).set(sum(queue in worker.queues for worker in alive))
        for row in budget.quotas(session):
            if row.remaining is not None:
                quota.labels(row.account).set(row.remaining)
    return Response(generate_latest(REGISTRY) + generate_latest(stored), media_type=CONTENT_TYPE_LATEST)
