"""The kinds of item: their names in chat and their `context_type`."""

FACT = "reference"
RULE = "rule"
DECISION = "technical_decision"
FAILURE = "failure"
TASK = "task"
LESSON = "lesson"
NOTE = "observation"
PLAN = "implementation_plan"
PATTERN = "code_pattern"
FEEDBACK = "user_feedback"
HANDOFF = "handoff"
QUESTION = "question"
MESSAGE = "message"
# Agents may give an item this type too.
DOCUMENT = "document"

# These stay open until someone says that they are done.
TO_DO = (TASK, QUESTION)
# What these say stays true, whatever date is in it.
TIMELESS = (FAILURE, LESSON, HANDOFF)
WRITABLE = {
    "fact": FACT,
    "rule": RULE,
    "decision": DECISION,
    "failure": FAILURE,
    "task": TASK,
    "lesson": LESSON,
    "note": NOTE,
    "plan": PLAN,
    "pattern": PATTERN,
    "feedback": FEEDBACK,
}
_NAMES = {context_type: name for name, context_type in WRITABLE.items()}


def name(context_type: str) -> str:
    return _NAMES.get(context_type, context_type)


def context_type(kind: str) -> str:
    """The type that a word stands for, singular or plural. Any other word is taken as a type itself."""
    word = kind.casefold()
    singular = word.removesuffix("s")
    if singular in (HANDOFF, QUESTION, MESSAGE, DOCUMENT):
        return singular
    return WRITABLE.get(singular, word if word in _NAMES else kind)


def known(kind: str) -> str | None:
    """The type that a word names, or None if that is not one that can be saved."""
    found = {"semantic": FACT, "episodic": NOTE}.get(kind.casefold()) or context_type(kind)
    return found if found in _NAMES else None


def default_importance(kind: str) -> int:
    return {FAILURE: 5, RULE: 4, DECISION: 4}.get(kind, 3)
