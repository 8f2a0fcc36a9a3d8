"""What a chat message is doing: proposing, deciding, agreeing, objecting. These rules know English only."""

import re

from bot.chat import tags


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w:])(?:{'|'.join(phrases)})(?!\w)")


def _opening(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"^{_LEAD_IN}(?:{'|'.join(phrases)})(?!\w)")


_LEAD_IN = (
    r"(?:(?:ok(?:ay)?|alright|all right|right|so|well|oh|ah|hm+|fine|cool|great|good|and|then|yeah|yes|god|ugh"
    r"|team|fyi|imo)\b[ ,.!:-]*){0,3}"
)
_WE = r"(?:we|the team|everyone|everybody)"
_SWITCHING = (
    r"(?:going|sticking|staying|moving|switching|migrating|dropping|keeping|standardi[sz]ing|adopting|killing"
    r"|retiring|sunsetting|choosing|picking|postponing|cancel+ing|pushing|cutting|renewing|freezing|not (?:doing"
    r"|going to|renewing|\w+ing))"
)
_CHOOSE = (
    r"(?:go (?:with|for|ahead)|use|stick (?:with|to)|stay (?:with|on)|keep|switch|move|drop|adopt|pick"
    r"|standardi[sz]e|ship|launch|buy|build|pin|lock|hold|freeze|cap|kill|retire|sunset|skip|cancel|require"
    r"|settle on|call it|name it|make it|sign with|do (?:it|that|option|plan))"
)

MARKED = re.compile(r"^[ \t*_•-]*(?:decision|decided)[*_]*[ ]?[:：][*_]*\s*(?=\S)", re.IGNORECASE | re.MULTILINE)
DECLARES = _any(
    r"(?:final|my|the|official) (?:call|decision|answer|verdict|word)(?: is| here)?\s*[:,-]",
    r"(?:final|the) (?:call|decision|verdict) is",
    r"^(?:decision(?: made)?|decided|verdict|resolved|outcome|conclusion|agreed|consensus|it's official"
    r"|making the call)\s*[:—-]",
    r"(?:that's|it's|so|then|ok|okay|^) ?(?:settled|decided)(?: then)?\s*[:,.—-]",
    r"that settles it|(?:that|this)(?:'s| is) (?:the|our|my) (?:final )?(?:decision|call)",
    rf"{_WE}(?:'ve| have| has)?(?: all| just| finally)? (?:decided|agreed|settled|landed|voted|chose|chosen|picked"
    rf"|opted)",
    r"(?:i've|i have) decided (?:that )?we",
    rf"we(?:'re| are)(?: now| officially| all)? {_SWITCHING}(?! (?:to (?:need|have|be|see|get|lose|miss|run out)"
    rf"|(?<=going )on|(?<=moving )on|slowly|fast|an eye|through|over|back and))",
    rf"we(?:'ll| will| shall| won't)(?: just| now)? {_CHOOSE}(?! (?:on|you|an eye))",
    rf"^{_LEAD_IN}(?:going|sticking) with",
    r"let's (?:just )?(?:go with|stick with|settle on|lock in|standardi[sz]e)",
    r"(?<=\w )it is(?: then)?(?=[.!,]|$)",
    r"^(?:approved|signed off|confirmed|locked)\s*[:—-]",
    r"locking (?:it |that |this )?in",
    r"change of plans?",
    r"the answer is (?:yes|no)",
    rf"^{_LEAD_IN}(?:as )?(?:agreed|decided|conclusion|outcome|decision) (?:\w+ ){{1,5}}\w+:",
    r"(?:from (?:now|here|today) on|henceforth|going forward|effective (?:immediately|today|\w+day))\b.*\b(?:we"
    r"|all|every\w*|no|must|only)",
    r"(?:we|all|every\w*)\b.*\b(?:from now on|going forward)",
    r"(?:wins|won) (?:the (?:vote|poll)|it)|wins(?=[.!,]|$)",
)
# A conclusion only where something was being chosen.
CONCLUDES = _any(
    r"^then (?:we|the|it's|let's)",
    r"then(?=[.!,]|$)",
    r"^(?:ok(?:ay)?|alright|fine|right|so)\b[ ,.:]+(?:so )?(?:we|let's)",
    r"^(?:scratch that|actually|new plan|on second thoughts?)",
    r"instead(?=[.!,]|$)",
    r"forget \w+",
    r"(?:that's|this is) final|end of discussion",
    r"stays",
    r"^(?:ok(?:ay)?|alright|so)[ ,]+then",
    rf"^{_LEAD_IN}(?:agreed|approved|settled|sold|done deal)[,:]? \w+",
    rf"^{_LEAD_IN}{_SWITCHING}",
    rf"^{_LEAD_IN}we(?:'ll| will)? (?!(?:are|were|have|had|need|can|could|should|might|may|do|don't|did|also|only"
    rf"|already|still"
    r"|never|know|think|want|see|get|got|be|used|\w+ed)\b)\w+",
)
# An outcome, but only as the last word on something that was being chosen.
CLOSES = _any(
    r"(?:goes|go) to|gets (?:an?|the)|becomes|lives? in|will be|is (?:out|off|in)(?=[.,!]|$)|remains",
    r"no \w+ (?:this|next|until|for now)",
)
PROPOSES = _any(
    r"(?:how|what) about",
    r"what if",
    r"(?:thoughts|objections|ok(?:ay)?|agreed?|wdyt|sound good|ok with \w+)(?=\?)",
    r"^(?:i'd )?rather(?! not)",
    r"(?:should|shall|could|can|why don't) we|(?:should|shall) i",
    r"(?:thoughts|opinions) on \w+ing|recommend we|i (?:say|reckon|think) we(?! (?:are|were|have|had))",
    r"why not",
    r"i(?:'d| would)? (?:propose|suggest|vote|recommend)",
    r"i'd (?:say|go with|rather|like to|prefer)",
    r"my (?:vote|proposal|suggestion|pick)",
    r"(?:proposal|suggestion|idea|option|rfc)\s*:.*",
    r"propos(?:e|ing)",
    r"we (?:should|could|ought to|might as well)",
    r"let's(?! go+\b(?! (?:with|for|ahead)))",
    r"any objections?|(?:if|assuming) no objections?|anyone (?:object|mind|against|opposed)",
    r"(?:ok|okay|alright|fine) (?:to|if (?:we|i))",
    r"thinking (?:we|of|about)",
    r"maybe we",
)
_CHANGING = (
    rf"{_CHOOSE}(?! an eye)|put|make|set|add|remove|delete|rename|raise|lower|increase|reduce|limit|cut|close|open"
    rf"|include"
    r"|enable|disable|turn|allow|ban|stop|start|migrate|upgrade|downgrade|merge|split|replace|redirect|shut"
    r"|extend|charge|hire"
    r"|bump|deprecate|archive|rotate|default|run|offer|give|send|postpone|delay|revert|roll|renew|sign|store|host"
    r"|outsource"
)
# Without one of these, a proposal changes nothing, and a bare "yes" to it is only manners.
CHANGES = _any(rf"(?:{_CHANGING})(?:s|d|ed|\w?ing)?")
ORDERS = _opening(rf"(?:just |maybe )?(?:{_CHANGING})")
# Talk about the talk, or about the next few minutes, settles nothing.
PROCEDURAL = _any(
    r"(?:let's|we(?:'ll| should| could| can)?|(?:should|shall|can|could) (?:we|i))(?: just| all| quickly)? "
    r"(?:see|look|take a look|check|discuss|talk|chat|sync|meet|hop|jump|ask|think|wait|hope|try|investigate"
    r"|revisit|find out|figure|dig|get (?:a|some|together)|grab|catch up|say|not get|move on|take (?:this"
    r"|it) offline|have a look|decide|vote|be|help|hear|pair|celebrate|thank|remind)",
    r"lunch|dinner|coffee|pizza|sushi|noodles|tacos?|burgers?|beers?|sandwich|burritos?|ramen|thai",
)
ENDORSES = _any(
    r"approved?|go ahead|go for it|do it|do that|make it so|ship it|green ?light|signed off|let's do (?:it|that"
    r"|this)|doing it|will do",
    r"sgtm|lgtm|wfm|works for (?:me|us)|sounds (?:good|great|right|fine|like a plan)|(?:fine|good|ok) (?:by|with) me",
    r"live with (?:it|that)|in favou?r|sold|i like (?:it|that)|all for it|no complaints|none from me",
    r"i'm in|on board|no objections?|love (?:it|that|this)|good (?:idea|call|plan)|great idea|makes sense"
    r"|yes please|deal",
)
AGREES = _opening(
    r"\+1\d*|yes|yep|yup|yeah|sure|agreed?|i agree|ok(?:ay)?(?=[.!,]|$)|absolutely|definitely|seconded|perfect|done",
    r":(?:\+1|thumbsup|100|white_check_mark|ok_hand|shipit):|👍|✅|💯",
)
OBJECTS = _any(
    rf"^{_LEAD_IN}(?:no(?! (?:objections?|problem|worries|brainer|concerns|issues?))|nope|nah|whoa|wait|hold on"
    rf"|hang on|but|-1|please no|not so fast)",
    r"(?:i )?disagree|not (?:sold|sure|convinced|a fan|yet|now|so sure|going to (?:work|fly))|bad idea"
    r"|won't (?:work|fly)|veto|rather not|i'm against|too (?:risky|expensive|early)",
    r"scratch that|take (?:it|that) back|withdrawn?|never ?mind|nvm|just a thought|on second thought|hold off"
    r"|can't do that",
)
DEFERS = _any(
    r"(?:haven't|have not|not|nothing's|nothing is|hasn't been|no) (?:yet |been |really )?(?:decided|settled"
    r"|final|agreed|decision|consensus)",
    r"(?:park|table|shelve|defer|postpone|revisit|pick) (?:it|this|that)|let's (?:revisit|wait|park|table)"
    r"|circle back|sleep on it",
    r"(?:decide|discuss|talk) (?:\w+ ){0,3}(?:later|tomorrow|next|after|on \w+day|\w+day|at the|once|when)|agenda"
    r"|tbd|undecided",
    r"not (?:something )?(?:we|ours?|my) (?:can|call|to decide)|needs? (?:an? |more "
    r"|some )?(?:\w+ ){0,2}(?:sign-?off|approval|design doc|data|numbers|thought)",
    r"(?:check with|ask|run it (?:by|past)|up to) (?:\w+ ){0,2}(?:first|legal|leadership|finance|security"
    r"|management)|pending",
)
HEDGES = _any(
    r"if|unless|probably|maybe|might|could be|perhaps|possibly|leaning|tempted|hypothetically|assuming|suppose"
    r"|i (?:guess"
    r"|wish|thought)|whether|almost|sooner or later|someday|one day"
)
JOKES = re.compile(
    r"\b(?:lol|lmao|rofl|haha+|jk|kidding|sarcasm)\b|(?<!\w)/s\b|:(?:joy|rofl|upside_down\w*|laughing|clown\w*"
    r"|troll\w*|stuck_out\w*|wink):|[😂🤣🙃😜🤡]"
)
REPORTS = _any(
    r"heard|apparently|they(?:'re|'ve| are| have)?|at my (?:last|old|previous)|back (?:in|then)|years? ago"
    r"|last year|telling people|rumou?r|according to|used to"
)

TRIED = _any(
    r"tried|attempted|experimented with|gave \w+ a (?:go|try|shot)|(?:had to )?(?:rolled|roll) (?:it |that "
    r"|this )?back|reverted|backfired"
)
FAILED = _any(
    r"fail(?:ed|s|ing|ure)|broke|crash(?:ed|es)|didn't (?:work|help|scale|fix)|did not (?:work|help)"
    r"|doesn't (?:work|scale)|no luck",
    r"blew|timed out|hangs|hung|deadlock\w*|exhausted|corrupted|banned|lost|took (?:\w+ ){1,3}down|(?:made|was"
    r"|got) (?:\w+ ){0,2}worse",
    r"backfired|rolled (?:it |that )?back|reverted|oom\w*|outage|too slow|dead end|disaster|fell over|blocked",
)
LESSON = re.compile(
    r"^\W*(?:lessons? learn(?:ed|t)|lesson|(?:key )?takeaway|(?:note )?for next time"
    r"|moral of the story)\s*[:,—-]\s*(?=\S)",
    re.IGNORECASE,
)
SUCCEEDED = _any(
    r"works|worked|working (?:now|again)|fixed|passe[sd]|passing|green|succeeded|successful(?:ly)?|merged"
    r"|deployed|shipped|is (?:done|live|up)|finished|completed|that did it"
)
WANTED = _any(r"needs?|wants?|must|should|(?:has|have) to|to (?:be|get)|will be|let's")
NEGATED = _any(r"not|never|no longer|\w+n't|nothing|cannot|until|once|when|if|hope")
COMMITS = _opening(
    r"i(?:'ll| will| can| am going to|'m going to|'m gonna) (?!be\b|see\b|go with\b|have\b|think\b|try\b|say\b"
    r"|never\b|not\b|confirm\b)\w+",
    r"todo:.*|next steps?:.*|action(?: item)?:.*",
)

_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_ASKS = re.compile(
    r"\?[^\w?]*$"
    r"|^(?:did|do|does|have|has|are|is|was|were|why|who|which) (?:we|you|they|anyone|it|this|that|did|is|are)\b"
)
_SPELLINGS = {
    "lets": "let's",
    "dont": "don't",
    "didnt": "didn't",
    "doesnt": "doesn't",
    "havent": "haven't",
    "wont": "won't",
}
_SPELLINGS |= {"thats": "that's", "im": "i'm", "cant": "can't", "isnt": "isn't", "weve": "we've", "let us": "let's"}
_MISSPELT = re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})\b")


def normal(text: str) -> str:
    """Lower case, without code and quotes, and with the apostrophes that people leave out."""
    spoken = re.sub("\x00+", " … ", tags.without_quotes(text[:2000])).lower().replace("’", "'").replace("*", "")
    return _MISSPELT.sub(lambda found: _SPELLINGS[found[0]], spoken).strip()


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(normal(text)) if sentence]


def asks(sentence: str) -> bool:
    return _ASKS.search(sentence) is not None
