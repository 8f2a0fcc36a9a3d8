"""Tasks: items that are open until their `status` says otherwise."""

_CLOSED = ("done", "closed", "complete", "completed", "cancelled", "canceled", "resolved")
# A condition on `versions v`. Agents write `"done": true` as well.
IS_OPEN = f"""(lower(coalesce(CAST(v.context_data AS json) ->> 'status', '')) NOT IN {_CLOSED}
    AND coalesce(CAST(v.context_data AS json) ->> 'done', '') <> 'true')"""
