"""Prometheus metrics. No label holds a person, a place or any text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from memory.admin import health
from memory.errors import UnavailableError
from memory.store import Store

REGISTRY = CollectorRegistry()
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 30, 60, 300)
ProcessCollector(registry=REGISTRY)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"teamlore_{name}", meaning, labels, registry=REGISTRY)


def _seconds(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(f"teamlore_{name}_seconds", meaning, labels, registry=REGISTRY, buckets=_SECONDS)


def _gauge(name: str, meaning: str) -> Gauge:
    return Gauge(f"teamlore_{name}", meaning, registry=REGISTRY)


REQUESTS = _seconds("request", "HTTP requests, acknowledgements included.", "route", "status")
JOBS = _counter("jobs", "Jobs that were done, put off to be retried, or parked.", "type", "outcome")
JOB_SECONDS = _seconds("job", "How long a job ran.", "type")
REPLIES = _counter("replies", "Replies that were sent, withheld or refused.", "outcome")
REPLY_SECONDS = _seconds("reply", "From starting on a reply until it was posted.")
MODEL_CALLS = _counter("model_calls", "Calls to the language model: ok, failed, or limited by Teamlore.", "outcome")
MODEL_SECONDS = _seconds("model", "How long the language model took.")
MODEL_TOKENS = _counter("model_tokens", "Tokens used, as the model's server counts them.")
RATINGS = _counter("ratings", "Answers that were rated helpful or unhelpful.", "verdict")
_DATABASE_UP = _gauge("database_up", "Whether the database answered this scrape. If not, the rest are stale.")
_BACKLOG = {
    "waiting": _gauge("queue_jobs", "Jobs that are due or running, for all replicas."),
    "oldest_seconds": _gauge("queue_age_seconds", "How long the oldest of those has waited."),
    "parked": _gauge("parked_jobs", "Jobs set aside until `teamlore retry`."),
    "unclear": _gauge("unclear_replies", "Replies that may not have arrived, and were not sent again."),
    "unembedded": _gauge("unembedded_passages", "Passages that are found by their words alone for now."),
}


async def refresh(store: Store) -> None:
    try:
        async with store.reading() as session:
            backlog = await health.backlog(session)
    except UnavailableError:
        _DATABASE_UP.set(0)
        return
    _DATABASE_UP.set(1)
    for name, gauge in _BACKLOG.items():
        gauge.set(getattr(backlog, name))
