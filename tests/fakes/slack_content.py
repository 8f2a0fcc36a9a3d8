"""What a Slack message holds besides its text, in the shapes that Slack gives it."""

from urllib.parse import quote

from tests.fakes.slack import TEAM

SITE = "https://acme.slack.example"
BY_APP = {"bot_id": "BCI", "subtype": "bot_message", "username": "CI"}


def _mrkdwn(text):
    return {"type": "mrkdwn", "text": text, "verbatim": False}


def _plain(text):
    return {"type": "plain_text", "text": text, "emoji": True}


def rich_text(text):
    return {
        "type": "rich_text",
        "elements": [{"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}],
    }


def alert(title, text, fields):
    return {
        "blocks": [
            {"type": "header", "text": _plain(title)},
            {"type": "section", "text": _mrkdwn(text)},
            {"type": "divider"},
            {"type": "section", "fields": [_mrkdwn(f"*{name}*\n{value}") for name, value in fields.items()]},
        ]
    }


def legacy_alert(title, text, fields):
    listed = [{"title": name, "value": value, "short": True} for name, value in fields.items()]
    return {
        "attachments": [{"id": 1, "fallback": "[no preview available]", "title": title, "text": text, "fields": listed}]
    }


def poll(question, options):
    """Slack has no polls of its own. Apps draw them so."""
    vote = {"type": "button", "text": _plain("Vote"), "action_id": "vote"}
    choices = [{"type": "section", "text": _mrkdwn(option), "accessory": vote} for option in options]
    return {"blocks": [{"type": "section", "text": _mrkdwn(f"*{question}*")}, *choices]}


def table(rows):
    head, *body = rows
    cells = [list(map(rich_text, head)), *([{"type": "raw_text", "text": cell} for cell in row] for row in body)]
    return {"id": 1, "fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}


def permalink(channel, message):
    link = f"{SITE}/archives/{channel}/p{message['ts'].replace('.', '')}"
    return f"{link}?thread_ts={message['thread_ts']}&cid={channel}" if "thread_ts" in message else link


def repeated(message, channel, author):
    """The preview of a message's link. A forward is the same, with `is_share`."""
    name = author["real_name"] if author else message["username"]
    by = {"author_id": author["id"], "author_name": name} if author else {"author_subname": name}
    return by | {
        "id": 1,
        "is_msg_unfurl": True,
        "channel_id": channel,
        "channel_team": TEAM,
        "ts": message["ts"],
        "text": message["text"],
        "fallback": f"[January 1st, 2026 9:00 AM] {name}: {message['text']}",
        "from_url": permalink(channel, message),
        "original_url": permalink(channel, message),
        "footer": "Slack Conversation",
        "mrkdwn_in": ["text"],
    }


def web_page(url, title, summary):
    shown = {"title": title, "title_link": url, "text": summary, "fallback": f"Wiki: {title}", "service_name": "Wiki"}
    return {"id": 1, "from_url": url, "original_url": url, **shown}


def upload(file, user, host):
    address, name = f"{host}/files-pri/{TEAM}-{file.id}", quote(file.name)
    return {
        "id": file.id,
        "name": file.name,
        "title": file.name,
        "mimetype": file.media_type,
        "filetype": {"md": "markdown", "txt": "text", "bin": "binary"}.get(file.extension, file.extension),
        "user": user,
        "size": file.size,
        "mode": "hosted",
        "is_external": False,
        "file_access": "visible",
        "url_private": file.download_url or f"{address}/{name}",
        "url_private_download": file.download_url or f"{address}/download/{name}",
        "permalink": f"{SITE}/files/{user}/{file.id}/{name}",
    }


def snippet(file):
    lines = file.content.decode().split("\n")
    preview = {"preview": "\n".join(lines[:5]), "lines": len(lines), "preview_is_truncated": len(lines) > 5}
    return {"mode": "snippet", "mimetype": "text/plain", "editable": True, **preview}


def email(file):
    sender = {"address": "zed@vendor.example", "name": "Zed", "original": "Zed <zed@vendor.example>"}
    mail = {"subject": file.name, "from": [sender], "plain_text": file.content.decode()}
    return {"mode": "email", "filetype": "email", "mimetype": "text/html", **mail}


def canvas(file):
    kind = {"mode": "quip", "filetype": "quip", "pretty_type": "Canvas", "mimetype": "application/vnd.slack-docs"}
    return kind | {"name": file.name.replace(" ", "_"), "permalink": f"{SITE}/docs/{TEAM}/{file.id}"}


def external(file):
    """Another service's file. Its `download_url` is that service's."""
    return {"mode": "external", "is_external": True, "external_type": "gdrive", "external_url": file.download_url}


def stub(described):
    """All that an event tells of a file in a Slack Connect channel. History tells the rest."""
    return {"id": described["id"], "mode": "file_access", "file_access": "check_file_info", "created": 0, "user": ""}


def set_reaction(message, name, user, is_there):
    users = {one["name"]: one["users"] for one in message.pop("reactions", ())}
    users[name] = [one for one in users.get(name, ()) if one != user] + [user] * is_there
    if reactions := [{"name": name, "users": who, "count": len(who)} for name, who in users.items() if who]:
        message["reactions"] = reactions
