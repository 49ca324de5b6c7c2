"""Health checks, which are open, and metrics, which need the API token."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.jobs.context import Context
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


class _StoredFigures(Collector):
    """Figures of the whole deployment. Every `serve` process gives the same."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        deliveries = GaugeMetricFamily("reprobot_deliveries", "Unfinished deliveries.", labels=["state"])
        waiting = GaugeMetricFamily(
            "reprobot_runs", "Unfinished and failed runs.", labels=["device", "state"]
        )
        retrying = GaugeMetricFamily(
            "reprobot_runs_retrying", "Runs that the index or a worker's machine holds up.", labels=["device"]
        )
        serving = GaugeMetricFamily("reprobot_workers", "Live workers for each queue.", labels=["queue"])
        quota = GaugeMetricFamily(
            "reprobot_github_quota_remaining", "Requests left this hour.", labels=["account"]
        )
        with self._context.database.reading() as session:
            for state, count in inbox.backlog(session).items():
                deliveries.add_metric([state], count)
            for labels, count in runs.backlog(session).items():
                waiting.add_metric(labels, count)
            held_up = runs.retrying(session)
            for device in DEVICES:
                retrying.add_metric([device], held_up.get(device, 0))
            alive = workers.alive(session, self._context.limits.worker_timeout)
            for queue in QUEUES:
                serving.add_metric([queue], sum(queue in worker.queues for worker in alive))
            for row in budget.quotas(session):
                if row.remaining is not None:
                    quota.add_metric([row.account], row.remaining)
        yield from (deliveries, waiting, retrying, serving, quota)


@router.get("/metrics", dependencies=[Depends(require_api_token)])
def prometheus_metrics(context: AppContext) -> Response:
    stored = CollectorRegistry()
    stored.register(_StoredFigures(context))
    return Response(generate_latest(REGISTRY) + generate_latest(stored), media_type=CONTENT_TYPE_LATEST)
