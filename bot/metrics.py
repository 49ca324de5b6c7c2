"""What this process has done, for Prometheus."""

from prometheus_client import Counter, Histogram

WEBHOOKS = Counter("reprobot_webhooks", "Webhook requests, by the status of the answer.", ["status"])
ISSUE_JOBS = Counter("reprobot_issue_jobs", "Looks at an issue, by how they ended.", ["result"])
DELIVERY_SECONDS = Histogram(
    "reprobot_delivery_seconds",
    "From a delivery's arrival until its work is done.",
    buckets=(0.25, 0.5, 1, 2, 5, 15, 60, 300, 3600),
)
