"""How Microsoft Graph lists the messages of a channel or a chat."""

import re
from datetime import datetime

from aiohttp import web

_CHANGED, _CREATED = "lastModifiedDateTime", "createdDateTime"


def failure(status, code):
    return status(text=f'{{"error": {{"code": "{code}"}}}}', content_type="application/json")


class Graph:
    def __init__(self):
        # Graph may give fewer than `$top` asks for, and expands at most 200 replies.
        self.page_size = 2
        self.expanded_replies = 3
        # Documented: a channel's threads come by their last change. Reported of a real tenant: by their first post.
        self.threads_by_creation = False

    def read(self, request, conversation):
        messages, root = conversation.messages, request.match_info.get("root")
        wanted = request.match_info.get("reply", root)
        found = next((message for message in messages if message["id"] == wanted), None)
        if root and (found is None or (conversation.team and found["replyToId"] != (None if wanted == root else root))):
            raise failure(web.HTTPNotFound, "NotFound")
        if request.path.endswith("/replies"):
            _allow(request, "$top")
            return self._page(request.url, _by(_CREATED, _replies(messages, root)))
        if root:
            return found
        return self._threads(request, messages) if conversation.team else self._chat(request, messages)

    def _threads(self, request, messages):
        _allow(request, "$top", "$expand")
        changed = {}
        for message in messages:
            root, at = message["replyToId"] or message["id"], _when(message, _CHANGED)
            changed[root] = max(changed.get(root, at), at)
        roots = _replies(messages, None)
        ranked = [((changed[root["id"]], int(root["id"])), root) for root in roots]
        page = self._page(request.url, _by(_CREATED, roots) if self.threads_by_creation else ranked)
        if request.query.get("$expand") == "replies":
            page["value"] = [self._expanded(request.url, messages, root) for root in page["value"]]
        return page

    def _expanded(self, url, messages, root):
        replies = _by(_CREATED, _replies(messages, root["id"]))
        page = self._page(url / root["id"] / "replies", replies, min(self.expanded_replies, 200))
        more = {"replies@odata.nextLink": page["@odata.nextLink"]} if "@odata.nextLink" in page else {}
        return root | {"replies@odata.count": len(page["value"]), "replies": page["value"], **more}

    def _chat(self, request, messages):
        _allow(request, "$top", "$orderby", "$filter")
        order = request.query.get("$orderby")
        if order not in (None, f"{_CHANGED} desc", f"{_CREATED} desc"):
            raise failure(web.HTTPBadRequest, "BadRequest")
        field = order.removesuffix(" desc") if order else _CHANGED
        # A filter is ignored unless the list is ordered by the same property.
        for name, operator, value in re.findall(r"(\w+) (\w+) (\d\S+)", request.query.get("$filter", "")):
            if (name, operator) not in ((_CHANGED, "gt"), (_CHANGED, "lt"), (_CREATED, "lt")):
                raise failure(web.HTTPBadRequest, "BadRequest")
            if order and name == field:
                bound, sign = datetime.fromisoformat(value).timestamp(), 1 if operator == "gt" else -1
                messages = [message for message in messages if sign * (_when(message, field) - bound) > 0]
        return self._page(request.url, _by(field, [message | {"replyToId": None} for message in messages]))

    def _page(self, url, ranked, size=None):
        """The latest first. A next link names a position, so nothing shifts when a message is added."""
        if not 1 <= (top := int(url.query.get("$top", 20))) <= 50:
            raise failure(web.HTTPBadRequest, "BadRequest")
        size, ranked = size or min(top, self.page_size), sorted(ranked, key=lambda pair: pair[0], reverse=True)
        if token := url.query.get("$skiptoken"):
            at, number = token.split("_")
            ranked = [pair for pair in ranked if pair[0] <= (float(at), int(number))]
        page = {"value": [message for _, message in ranked[:size]]}
        if len(ranked) > size:
            page["@odata.nextLink"] = str(url.update_query({"$skiptoken": "{}_{}".format(*ranked[size][0])}))
        return page


def _allow(request, *options):
    if request.query.keys() - {*options, "$skiptoken"}:
        raise failure(web.HTTPBadRequest, "BadRequest")


def _when(message, field):
    return datetime.fromisoformat(message[field]).timestamp()


def _by(field, messages):
    return [((_when(message, field), int(message["id"])), message) for message in messages]


def _replies(messages, root):
    return [message for message in messages if message["replyToId"] == root]
