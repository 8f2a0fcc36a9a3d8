"""Topics, and each one's brief."""

from aiohttp import web

from adapters import briefs, markdown_files
from adapters.web.drawing import as_file, redirect
from adapters.web.visit import Visit
from bot.brief.page import TopicBrief
from memory.agents import shapes
from memory.values.filters import Filters
from memory.views import browsing

_PAGE = 48


async def listing(visit: Visit) -> web.Response:
    async with visit.bot.store.reading() as session:
        topics = await browsing.topics(session, visit.audience, Filters())
        channels = await browsing.channels(session, visit.audience)
    quiet = dict.fromkeys(sorted({name.lower() for name in channels.values() if name} - {*topics}), 0)
    paging = visit.paging(_PAGE).of(len(topics | quiet))
    return visit.page("topics.html", topics=[*(topics | quiet).items()][paging.span], paging=paging)


async def _written(visit: Visit) -> TopicBrief:
    # The brief itself says what is wrong with a topic.
    topic = shapes.Topic.model_construct(feature_name=visit.asked("topic"))
    return await briefs.BotKnowledge(visit.bot, visit.actor, visit.actor_now).brief(topic)


async def brief(visit: Visit) -> web.Response:
    if not visit.asked("topic"):
        return redirect("/topics")
    return visit.page("brief.html", brief=await _written(visit))


async def download(visit: Visit) -> web.Response:
    written = await _written(visit)
    return as_file(markdown_files.of_brief(written), f"brief {written.topic} {visit.now.date()}")
