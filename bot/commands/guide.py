"""What the bot says about itself."""

from bot.chat.replies import Reply
from bot.settings import BotSettings
from bot.turn.turn import Turn

HELP = """\
I am this team's memory. Mention me or send me a direct message, and I answer with sources.
Plain words work: "catch me up", "what are my tasks", "please note that…", "that's wrong, it's 10:00 now".

Save
  remember: the staging database is stg_eu2
  remember rule: …   (or decision, failure, task)
  remember: staging-db = stg_eu2   (the same key replaces; billing/owner = Ana sets a topic too)
  /remember [kind:] text [--everyone] [--importance 1-5]
  @Teamlore remember this   the message above or quoted; so does 🧠, or a pin

Find
  /recall words [kind:K] [topic:T] [from:@who] [in:#where] [since:WHEN] [until:WHEN] [importance:N]
  /recall kind:document   files that were shared
  /teamlore brief TOPIC   what is true now, what was decided and what is open
  /teamlore web   a private link to the web page

Carry on
  decision: …   saves a decision, as a tag does; I also read conversations once they rest
  @Teamlore capture   read this thread now
  /teamlore learn [WHEN]   read the past here for decisions and failures
  @Teamlore handoff [to @who]   this thread; /handoff [topic] [to @who] for a channel or topic
  @Teamlore handoff draft   see and edit it first
  remember task: @who …   opens a task; /teamlore done ID closes it, and reopen ID undoes that
  /teamlore status   open tasks, handoffs and today
  /teamlore catchup [#where] [WHEN]   what happened; by default here, over 7 days
  /teamlore journal [DAY]   the same, for today or another day
  /teamlore warnings off   no more warnings of known failures here

Keep time
  remember: Ana is on call until Friday   expires then; a task "by Tuesday" falls due
  @Teamlore remind me tomorrow to …   /teamlore reminders off stops yours
  /teamlore schedule digest weekdays 09:00   here, or in a direct message for all your channels
  /teamlore schedule handoff daily 17:00 [to @who]
  /teamlore schedule   lists them; unschedule ID ends one

Look after an item, by its number
  /teamlore history ID   every version
  /teamlore forget ID   hide it; restore ID brings it back
  /teamlore erase ID   remove its text for good
  /teamlore share ID   publish it to the whole organisation

Keep things out
  /teamlore pause   keep nothing said here, until resume
  /teamlore erase me   erase all that you wrote; an admin can name @who

For your coding agent
  /teamlore key   a personal API key; key revoke ends it

In a thread, mention me and leave out the slash: @Teamlore recall staging"""


async def show_help(turn: Turn, _: str) -> None:
    await turn.tell("command", Reply(text=HELP))


def introduction(settings: BotSettings, *, reads_back: int | None) -> Reply:
    """`reads_back` is how many days of history are about to be read, if any."""
    if settings.archive_days == 0:
        keeps = "I keep what you tag here, and no other messages."
    else:
        span = f" for {settings.archive_days} days" if settings.archive_days else ""
        past = f", starting with the last {reads_back} days" if reads_back else ""
        what = "messages and files" if settings.files else "messages"
        keeps = f"I keep the {what} here{span} so that they can be searched{past}."
    notes = "I note decisions too" if settings.openai_model else "I note “we decided to…” too"
    learns = "• /teamlore learn finds what was decided here before I came.\n" if reads_back else ""
    return Reply(
        text=f"Hello, I am Teamlore, this team's memory. {keeps} "
        "I use them only where everyone who sees my reply may see this place too. Delete a message and I erase it.\n\n"
        f"• Write “remember: …” to save a fact. {notes}, and warn of what failed before.\n"
        "• Mention me to ask a question, or search with /recall.\n"
        f"{learns}• /teamlore help shows the rest."
    )
