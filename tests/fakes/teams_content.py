"""What a Teams message holds besides its text: as a bot is sent it, and as Graph gives it."""

import html
import json
import re
from dataclasses import dataclass
from urllib.parse import quote as quote_url

from tests.fakes.teams import DOWNLOAD_KEY, TENANT

_LONGEST_PREVIEW = 200


@dataclass(frozen=True)
class Extra:
    # In the activity. `text` and `html` follow the person's own words, and `lead` comes before them.
    lead: str = ""
    text: str = ""
    html: str = ""
    attachments: tuple = ()
    entities: tuple = ()
    # In Graph, whose body holds a mark for each attachment.
    graph_html: str = ""
    graph_attachments: tuple = ()
    subject: str | None = None

    def added_to(self, activity, in_graph):
        if self is NOTHING:
            return activity, in_graph
        own = activity["text"]
        copy = activity["attachments"][0]["content"] * bool(own) + self.html
        # A quoted reply comes with no HTML copy, and nor does a bare card or file.
        copies = [{"contentType": "text/html", "content": copy}] if copy and not self.lead else []
        marks = "".join(f'<attachment id="{one["id"]}"></attachment>' for one in self.graph_attachments)
        body = in_graph["body"]["content"] * bool(own) + self.graph_html
        return {
            "text": self.lead + "\n".join(filter(None, (own, self.text))),
            "attachments": [*self.attachments, *copies],
            "entities": [*activity["entities"], *self.entities],
        }, in_graph | {
            "subject": self.subject,
            "body": {"contentType": "html", "content": marks + body if self.lead else body + marks},
            "attachments": list(self.graph_attachments),
        }


NOTHING = Extra()


def _in_graph(attachment_id, content_type, content):
    """Graph gives an attachment's content as a string of JSON."""
    return {
        "id": attachment_id,
        "contentType": content_type,
        "contentUrl": None,
        "content": json.dumps(content),
        "name": None,
    }


def _card(content_type, card):
    return Extra(
        attachments=({"contentType": content_type, "content": card},),
        graph_attachments=(_in_graph("card-1", content_type, card),),
    )


def _adaptive(*body):
    return _card("application/vnd.microsoft.card.adaptive", {"type": "AdaptiveCard", "version": "1.4", "body": body})


def alert(title, text, fields):
    column = {"type": "Column", "items": [{"type": "TextBlock", "text": text, "wrap": True}]}
    return _adaptive(
        {"type": "TextBlock", "text": title, "weight": "Bolder"},
        {"type": "ColumnSet", "columns": [column]},
        {"type": "FactSet", "facts": [{"title": name, "value": value} for name, value in fields.items()]},
    )


def legacy_alert(title, text, fields):
    facts = [{"name": name, "value": value} for name, value in fields.items()]
    card = {"summary": title, "title": title, "sections": [{"text": text, "facts": facts}]}
    return _card("application/vnd.microsoft.teams.card.o365connector", card)


def poll(question, options):
    choices = [{"title": option, "value": str(number)} for number, option in enumerate(options)]
    return _adaptive(
        {"type": "TextBlock", "text": question}, {"type": "Input.ChoiceSet", "id": "vote", "choices": choices}
    )


def _formatted(markup, text):
    return Extra(text=html.escape(text, quote=False), html=markup, graph_html=markup)


def table(rows):
    cells = "".join("<tr>" + "".join(f"<td><p>{html.escape(cell)}</p></td>" for cell in row) + "</tr>" for row in rows)
    return _formatted(f"<table><tbody>{cells}</tbody></table>", " ".join(cell for row in rows for cell in row))


def code_block(code):
    lines = html.escape(code).replace("\n", "<br>")
    return _formatted(f'<codeblock class=""><code>{lines}</code></codeblock>', code)


def _words(message):
    return html.unescape(re.sub(r"<[^<>]*>", "", message["body"]["content"])).strip()


def _identity(message, *, named=True):
    nobody = {"application": None, "device": None, "user": None}
    if (user := message["from"].get("user")) is None:
        return nobody | message["from"]
    name = user["displayName"] if named else None
    return nobody | {"user": {"userIdentityType": "aadUser", "tenantId": TENANT, "id": user["id"], "displayName": name}}


def forward(message, conversation):
    """A bot is sent the words alone, by all reports. Graph tells where they are from, and gives the author no name."""
    content = {
        "originalMessageId": message["id"],
        "originalMessageContent": message["body"]["content"],
        "originalConversationId": conversation,
        "originalSentDateTime": message["createdDateTime"],
        "originalMessageSender": _identity(message, named=False),
    }
    return Extra(
        html=f'<blockquote itemtype="http://schema.skype.com/Forward">{message["body"]["content"]}</blockquote>',
        graph_attachments=(_in_graph(message["id"], "forwardedMessageReference", content),),
    )


def quote(message):
    user, preview = message["from"].get("user"), _words(message)[:_LONGEST_PREVIEW]
    sender_id, name = (f"29:{user['id']}", user["displayName"]) if user else ("28:ci", "CI")
    quoted = {"messageId": message["id"], "senderId": sender_id, "senderName": name, "preview": preview}
    content = {"messageId": message["id"], "messagePreview": preview, "messageSender": _identity(message)}
    return Extra(
        lead=f'<quoted messageId="{message["id"]}"/>',
        entities=({"type": "quotedReply", "quotedReply": quoted | {"time": message["id"]}},),
        graph_attachments=(_in_graph(message["id"], "messageReference", content),),
    )


def file(hosted, host, *, with_download):
    link = {
        "contentType": "reference",
        "contentUrl": f"{host}/sites/acme/{quote_url(hosted.name)}",
        "name": hosted.name,
    }
    address = hosted.download_url or f"{host}/download/{hosted.id}?tempauth={DOWNLOAD_KEY}"
    download = {
        "contentType": "application/vnd.microsoft.teams.file.download.info",
        "content": {"downloadUrl": address, "uniqueId": hosted.id, "fileType": hosted.extension},
    }
    return Extra(
        attachments=(link | download if with_download else link,),
        graph_attachments=(link | {"id": hosted.id, "content": None},),
    )


def set_reaction(message, emoji, user, at):
    """With no time, it is taken away."""
    others = [one for one in message["reactions"] if (one["reactionType"], one["user"]["user"]["id"]) != (emoji, user)]
    who = {
        "application": None,
        "device": None,
        "user": {"id": user, "displayName": None, "userIdentityType": "aadUser"},
    }
    message["reactions"] = others + [{"reactionType": emoji, "createdDateTime": at, "user": who}] * bool(at)
