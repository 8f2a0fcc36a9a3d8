"""Topics, and each one's brief."""

import re

from aiohttp import web

from adapters import briefs, markdown_files
from adapters.web.visit import Visit, redirect, respond
from memory.views import browsing


async def listing(visit: Visit) -> web.Response:
    async with visit.bot.store.reading() as session:
        topics = await browsing.topics(session, visit.audience, None)
        channels = await browsing.channels(session, visit.audience)
    quiet = dict.fromkeys(sorted({name.casefold() for name in channels.values() if name} - {*topics}), 0)
    return visit.page("topics.html", topics=topics | quiet)


async def brief(visit: Visit) -> web.Response:
    if not (topic := visit.asked("topic")):
        return redirect("/topics")
    return visit.page("brief.html", brief=await briefs.write(visit.bot, visit.actor, topic))


async def download(visit: Visit) -> web.Response:
    written = await briefs.write(visit.bot, visit.actor, visit.asked("topic"))
    name = "-".join(["brief", *re.findall("[a-z0-9]+", written.topic)[:8]])
    saved_as = {"Content-Disposition": f'attachment; filename="{name}.md"'}
    return respond(markdown_files.of_brief(written), 200, "text/markdown", **saved_as)
