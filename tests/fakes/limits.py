"""Why a service that is up turns a call away: a rate limit, or an outage of one method."""

import math
import time
from collections import Counter, defaultdict, deque
from typing import NamedTuple


class RateLimits:
    """So many calls to each method in a rolling window. A refused call doesn't count towards it."""

    def __init__(self, allowed=None, seconds=60):
        self.allowed = dict(allowed or {})
        self.seconds = seconds
        self.refused = Counter()
        self._accepted = defaultdict(deque)

    def retry_after(self, method):
        """The whole seconds to wait, or None for a call that is accepted."""
        if method not in self.allowed:
            return None
        accepted, now = self._accepted[method], time.monotonic()
        while accepted and accepted[0] <= now - self.seconds:
            accepted.popleft()
        if len(accepted) < self.allowed[method]:
            accepted.append(now)
            return None
        self.refused[method] += 1
        return math.ceil(accepted[0] + self.seconds - now)

    def exhaust(self):
        """As if every method's whole allowance had been spent just now."""
        for method, calls in self.allowed.items():
            self._accepted[method] = deque([time.monotonic()] * calls)


class _Outage(NamedTuple):
    fault: int | str
    ends: float
    spares_first_page: bool


class Outages:
    """Methods that meet the same fault on every call, for a time or until `end`."""

    def __init__(self):
        self.met = Counter()
        self._by_method = {}

    def start(self, method, fault=500, *, seconds=math.inf, spares_first_page=False):
        self._by_method[method] = _Outage(fault, time.monotonic() + seconds, spares_first_page)

    def end(self):
        self._by_method.clear()

    def fault(self, method, *, first_page=True):
        outage = self._by_method.get(method)
        if outage is None or outage.ends <= time.monotonic() or (first_page and outage.spares_first_page):
            return None
        self.met[method] += 1
        return outage.fault
