"""What a text says about its author's own affairs, though every word of it is general.

A general lesson tells what any such system does. One that has a speaker, a time or a figure, that tells what happened,
or that says how one certain system stands, is about "us". No stand-in mends that.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_node.gate.verdict import Hit, Sort
from hippo_node.gate.words import TOKEN, is_code
from hippo_node.profile.spelling import key
from hippo_node.profile.vocabulary import is_ordinary, is_tool

US = Sort('about "us"', None)
PEOPLE = Sort("about a person, a customer or a partner", None)
BUSINESS = Sort("about the business", None)
MONEY = Sort("an amount of money", None)
FIGURE = Sort("a business figure", None)
DATE = Sort("a date", None)
EVENT = Sort("about something that happened", None)
STATE = Sort("about how a certain system stands", None)

EARLIER = 300  # how many characters back "the server" may have been introduced

_NUMBER = (
    r"(?:\d[\d,.]{0,20}[km]?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|twenty|thirty|forty"
    r"|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion|dozen)"
)
_PERIOD = r"(?:night|day|week|weekend|sprint|month|quarter|year|spring|summer|autumn|fall|winter)"
_PHRASES = {
    US: r"we|(?-i:[Uu]s)|ours?|ourselves|my|me|mine|myself|(?-i:I)(?=['’ ][a-z])|he|she|him|his|her|in-house"
    r"|around here"
    r"|here(?= (?:is|are|has|have|runs?|uses?)\b)|this (?:project|repo|repository|codebase|app|product|org\w*|service)",
    PEOPLE: r"(?:the|one|this|that|whole|\w+ing|security|support|sales|ops|data|platform) team|teams? (?:is|has|lead)"
    r"|customers?|partners?|(?:the|one|that) (?:vendor|analyst|architect|engineer|designer|maintainer|reviewer"
    r"|tester)s?"
    r"|staff|boss|c[efiot]o|ciso|vp|dba|sysadmin|hr|mrs?|head of|(?:tech|team|dev) lead|on-?call|subscriber['’]s|legal"
    r"|(?:a|the|product|project|account|engineering|hiring|line) manager|the board|management (?:says|wants|has)"
    r"|marketing|sales|finance|leadership"
    r"|(?:biggest|largest|main|top|major|key|enterprise|paying|former|previous|big|only) (?:client|tenant|account"
    r"|dev\w*|admin)s?"
    r"|(?:a|one|the) (?:new|junior|senior|lead) (?:dev\w*|engineer|hire)|regulators?|the (?:press|public|office)"
    r"|new hires?"
    r"|complain(?:ed|ts?)|threat(?:en\w*)|insist(?:s|ed)|demand(?:ed)|promised|agreed|refused to|pays(?! off)|paid"
    r"|unpaid"
    r"|(?:about to|has|have|just|not|will|to) (?:sign(?:ed)?(?= *[,.;]| and| the (?:contract|deal))"
    r"|renew\w*(?= *[,.;]))",
    BUSINESS: r"company|companies|firm|revenue|profit\w*|(?:the|gross|profit) margins?|churn\w* (?:rate|is)|runway"
    r"|funding"
    r"|fundrais\w+|valuation|(?:the|an) acquisition|merger|ipo|series [a-d]|arr|mrr|nda|lay-?offs?|laid off|headcount"
    r"|(?:the|a|their) (?:\w+ )?(?:deal|renewal|pilot|bank|hospital|audit|launch|announcement)(?! (?:log|trail|of"
    r"|with))"
    r"|(?:the|their) contract|penalty clause|lawsuits?|litigation|su(?:ed|ing)|fined|bankrupt\w*|resign\w*|quitting"
    r"|(?:is|are|was|being|got) (?:leaving|fired|sold|acquired|discontinued|investigated|audited|shut down)|roadmap"
    r"|unannounced|announced|embargo\w*|confidential|under wraps|pric(?:es|ing) (?:go|goes|will|rises?|increases?)"
    r"|(?:the|that) (?:\w+ )?(?:bill|budget)|enterprise (?:tier|plan)|refunded"
    r"|patent\w*|the plan is|is (?:a )?secret(?= *[,.;])|(?:free|paid) (?:tier|plan) is|spend(?= (?:is|exceeds))"
    r"|(?:sick|parental) leave",
    MONEY: rf"(?:[$€£¥₹]|usd|eur|gbp|chf) ?\d(?:[\d,.]*\d[km]?|[km])|[€£¥₹]\d|\$\d(?= (?:an?|per|million|each)\b)"
    rf"|{_NUMBER} ?(?:[€£]|usd|eur|gbp|chf|grand|cents?|figures?)|dollars|euros?|pounds|bucks|yen|rupees"
    rf"|{_NUMBER}-figure",
    FIGURE: rf"(?!100%|0%)\d[\d.]{{0,9}} ?%|percent|per cent|{_NUMBER} (?:\w+ )?(?:an?|per|every|each) {_PERIOD}"
    rf"|{_NUMBER} (?:\w+ )?(?:users|accounts|orders|tenants|clients|seats|people|subscribers|signups|stores|engineers"
    r"|developers|transactions|payments|invoices|installs|downloads|visitors|members)|(?:half|third"
    r"|quarter) (?:of )?(?:the|all) \w+s",
    DATE: r"(?-i:January|February|March|April|June|July|August|September|October|November|December|(?<=[a-z\d] )May"
    r"|Jan|Feb|Apr|Aug|Sept?|Oct|Nov|Dec|Q[1-4]|FY\d*)|(?:mon|tues|wednes|thurs|fri|satur|sun)day|christmas|easter"
    r"|(?:in|since|until|by|from|before|after|of) (?:20[0-2]\d|199\d)|20[0-3]\d-\d\d-\d\d|\d\d?[/.]\d\d?[/.]20\d\d"
    rf"|(?<!the )(?:last|next|this) {_PERIOD}|last time|yesterday|tomorrow|tonight|this morning|ago|recently|overnight"
    r"|for (?:weeks|months|years)|the \d\d?(?:st|nd|rd|th)(?= *[,.;]| of)|year-end",
    EVENT: r"(?:the|that|last|an?|after) (?:\w+ )?(?:incident|breach|post-?mortem|pen ?test|hack)|(?:the|that"
    r"|last) (?:\w+ )?outage"
    r"|ransom\w*|(?:has|have) (?:already|all|just) \w+|some(?:one|body) (?:\w+ed|ran|left)|(?:was|were|been"
    r"|got) (?:\w+ )?(?:hacked|breached|stolen|compromised|exploited|phished|paged|exposed|lost|down)"
    r"|took (?:\w+ ){0,3}down|went down|turned out|ended up|happened",
    STATE: r"unpatched|(?:is|are|remains?) unfixed|(?:has|have|is|are)(?: not|n['’]t"
    r"| never)(?: been)? (?:\w+ )?(?:yet|patched|fixed|rotated|migrated|upgraded|replaced|revoked)"
    r"|not yet|yet(?= *[,.;])|currently|at the moment|right now|for now|at present|today|so far|to this day"
    r"|remains? (?:open|\w*vulnerable)"
    r"|there(?: is|['’]s| are) (?:\w+ ){0,3}(?:xss|csrf|ssrf|rce|idor|injection|vulnerabilit\w+|hole|backdoor)"
    r"|(?:nobody|no one) (?:\w+s|has|ever|else)|(?<=because )(?:anyone|anybody|everyone|any \w+ user"
    r"|\w+s) can (?:\w+ ){1,3}(?:any|each other|other|every|all)",
}
# Whole words of prose only: `customer_id` and us-east-1 say nothing.
_PATTERNS = {
    sort: re.compile(rf"(?<![\w/.$-])(?:{phrases})(?![\w/(-]|\.\w)", re.IGNORECASE)
    for sort, phrases in _PHRASES.items()
}
_HANDLE = re.compile(r"\b(?:ask|ping|tell|cc|to|with|by|from) (@[a-z]\w+)(?![\w/-])", re.IGNORECASE)

_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S))++")
_CLAUSE_BREAK = re.compile(
    r"(\b(?:because|since|after)\b|, (?:as|and|but|for|so|or|which)\b|[;:,] | - )", re.IGNORECASE
)
_HEDGE = re.compile(
    r"\b(?:if|when|whenever|unless|while|until|otherwise|may|might|could|would|often|usually|sometimes|by default|or"
    r"|must|should|so|even|once(?= an? | the )|can(?= (?!be\b)\w+(?: \w+)?$))\b",
    re.IGNORECASE,
)
_RELATIVE = re.compile(r"\b(?:if|when|unless|while|until|that|which|what|who|where|whether|how|than|as if)\b", re.I)
_PAST = re.compile(
    r"(?<![\w-])(?:was|were|had|did|wasn|weren|didn|took|went|got|broke|fell|ran|lost|left|sent|found|saw|said|told"
    r"|made|came"
    r"|gave|wrote|stole|forgot|brought|kept|spent|began|became|blew|ate|froze|caught|sat|hung|threw|knew|sold"
    r"|(?!un)\w{2,}[^e\W]ed)(?![\w-])"
)
_ONLY_PAST = re.compile(r"was|were|had|did|\w+n|took|went|got|broke|fell|ran|saw|came|gave|wrote|stole|forgot|ate|sat")
_PRESENT = re.compile(r"\b(?:is|are|be|been|being|has|have|does|do|gets?|stays?|remains?|can|cannot|will|may|must)\b")
_OBJECT = re.compile(r" (?:the|an?|every|all|it|them|their|its|half|out|up|down|twice|\d\w*)\b")
_NOT_A_SUBJECT = re.compile(r"(?:^|\b(?:the|an?|of|for|with|in|on|to|use|keep|\w+ly|not|never|always))\W*$", re.I)

_OWN_SYSTEM = (
    r"endpoint|panel|portal|dashboard|console|bucket|gateway|backend|frontend|site|website|shop|store|app|api|service"
    r"|server|cluster|database|db|replica|login|checkout|signup|form|page|callback|webhook|job|pipeline|vpn|firewall"
    r"|network|system|platform|product|tool|box|machine|instance|environment|key|token|password|credential|backup|table"
    r"|route|broker|script|queue|ledger|monolith|widget"
)
_VERB = r"(?<!the )(?:is|are|has|have|do|can|still|never|only|share|(?-i:[a-z]+[^\Ws]s)|\w+n['’]t)\b"
_OWN = re.compile(rf"\b(?:{_OWN_SYSTEM})s?\b", re.IGNORECASE)
_DEFINITE_SUBJECT = re.compile(
    rf"\s*(?:all |both |half |most of )?(the (?:[\w-]+ ){{0,3}}?(?P<noun>[\w-]+) {_VERB})", re.IGNORECASE
)
_DEPARTMENT = re.compile(
    r"\s*((?:the )?(?:production|prod|staging|live|legacy|internal|admin|checkout|billing|support|ops|accounting"
    rf"|management|login|signup)(?: [\w-]+){{0,3}}? {_VERB})",
    re.IGNORECASE,
)
# What a business keeps and does, as against what software is made of.
_TRADE = (
    r"tenant|invoice|orders|payment|payout|trial|subscription|signup|booking|shipment|balance|discount|coupon|price|fee"
    r"|report|statement(?=s\b)|card|account|purchase|sale|contract|licen[cs]e|audit|compliance|consent|medical|personal"
    r"|wallet|ticket|trading|passport|campaign|demo|prod|production|staging|live"
)
_PARTICULAR = re.compile(
    rf"\b(?:(?P<always>the (?:[\w-]+ )?(?:admin|internal|live|legacy|prod|production|staging|payments?|billing) \w+"
    rf"|(?:up|in|over) there|there is no|people|person|developers|money|(?<=^ )one (?!of|can|that)\w+ (?:has|is"
    rf"|holds)|{_NUMBER} (?:million|billion))"
    rf"|(?:{_TRADE})s?|the (?:[\w-]+ )(?:{_OWN_SYSTEM}))\b",
    re.IGNORECASE,
)
_WEAKNESS = re.compile(
    r"\b(?:still|vulnerable|injectable|exploitable|unauthenticated|unencrypted|unprotected|world-\w+|plain ?text"
    r"|hard-?coded"
    r"|(?:without|no|lacks?|skips?) (?:any )?(?:auth\w*|login|password|mfa|2fa|encryption|rate limit\w*|backups?|csrf)"
    r"|open to|publicly|in the clear|straight from|unsigned|unvalidated|unescaped|is possible|default password"
    r"|admin rights)\b",
    re.IGNORECASE,
)
_MACHINERY = re.compile(
    r"\b(?:browser|buffer|build|cache|call|caller|check|child|client|clock|column|command|comparison|compiler"
    r"|connection"
    r"|container|context|default|driver|effect|engine|error|event|exception|field|file|first|flag|format|function"
    r"|garbage|handler|header|heap|image|index|interpreter|kernel|last|latter|former|layer|library|linker|linter|list"
    r"|lock"
    r"|loop|message|method|module|name|next|object|operator|optimi[sz]er|option|orchestrator|order|os|other|output"
    r"|parent"
    r"|parser|path|planner|plugin|pod|pool|process|protocol|query|reference|request|resolver|response|result|cause|rule"
    r"|runner|runtime|same|scheduler|second|shell|signal|socket|spec|stack|standard|stream|string|syntax|tag|test"
    r"|thread"
    r"|timeout|type|value|variable|version|fix|difference|closure|loader|chart|workflow|bundler|framework|dom|cpu|gil"
    r"|jvm)s?\b",
    re.IGNORECASE,
)
_SECURITY = re.compile(
    r"\b(?:auth(?!ors?\b|orit)\w*|passwords?|secrets?|credentials?|privileges?|permissions?|en(?:crypt|force)\w*|expose"
    r"|saniti[sz]\w+|escape|trust|verify|validate|signatures?|sign|patch|rotate|revoke|mask|redact|scrub|audit|firewall"
    r"|allowlist|rate.limit\w*|backups?|failover|mfa|2fa|sso|iam|jwt|tls|https|cors|csp|csrf|xss|ssrf|cves?|pii|gdpr"
    r"|injection)\b",
    re.IGNORECASE,
)
_FLAT_STATEMENT = re.compile(rf"\s*(?!it\b|they\b|\w+ing\b)((?:[\w-]+ ){{1,4}}?{_VERB})", re.IGNORECASE)
_POSSIBLE = re.compile(r"\bcan\b(?! be)|\b(?:more|less|cheap|easy|easier|harder|not enough)\b", re.IGNORECASE)
_ONGOING = re.compile(
    r"\b(?:(?:has|have)(?:n['’]t| not| never| been) \w+|(?:is|are) being|all over|in a while|the (?:old|legacy"
    r"|nightly|new) "
    rf"(?:{_OWN_SYSTEM}|importer|vendor|provider))\b",
    re.IGNORECASE,
)
_INDEFINITE = re.compile(r"\s*(?:an?|any|some|many|you|\w+ing)\b", re.IGNORECASE)
_GENERIC_SUBJECT = re.compile(r"\s*(?:an?|any|some|you|use|keep|prefer|avoid|make|set|check)\b", re.IGNORECASE)
_RELEASE_NOTE = re.compile(r"\b(?:deprecated|(?:removed|added|introduced|changed|renamed|fixed) in \w* ?v?\d)")
_CAUSAL = ("because", "since", "as", ";")
_REASON = (*_CAUSAL, "after", "for", ":", "-")

Span = tuple[int, int]


class _Clause(NamedTuple):
    text: str
    start: int
    joint: str  # the word or the mark before it
    is_reason: bool
    quotes_code: bool  # anywhere in its sentence
    earlier: str  # what was said before it, in lower case


def own_affairs(text: str) -> Iterator[Hit]:
    """`text` is folded."""
    for sort, pattern in _PATTERNS.items():
        yield from (Hit(*found.span(), sort) for found in pattern.finditer(text))
    yield from (Hit(*found.span(1), PEOPLE) for found in _HANDLE.finditer(text))
    is_on_security = bool(_SECURITY.search(text))
    for clause in _clauses(text):
        if span := _past_verb(clause):
            yield Hit(clause.start + span[0], clause.start + span[1], EVENT)
        elif span := _certain_system(clause, is_on_security):
            yield Hit(clause.start + span[0], clause.start + span[1], STATE)


def _clauses(text: str) -> Iterator[_Clause]:
    for sentence in _SENTENCE.finditer(text):
        start, quotes_code = sentence.start(), _has_code(sentence[0])
        parts = ["", *_CLAUSE_BREAK.split(sentence[0])]
        is_reason = False
        for mark, part in zip(parts[::2], parts[1::2], strict=True):
            start += len(mark)
            joint = mark.lower().strip(", ")
            is_reason = joint in _REASON or (is_reason and joint in ("and", "but"))
            yield _Clause(part, start, joint, is_reason, quotes_code, text[max(0, start - EARLIER) : start].lower())
            start += len(part)


def _has_code(text: str) -> bool:
    identifiers = (token for token in TOKEN.findall(text) if is_code(token) and token[0].isalpha())
    return "`" in text or any(not is_tool(key(token)) for token in identifiers)


def _names_technology(text: str) -> bool:
    tools = (token for token in TOKEN.findall(text) if is_tool(key(token)))
    return _has_code(text) or any(not (token.islower() and is_ordinary(token)) for token in tools)


def _has_tool_as_subject(clause: str) -> bool:
    """ "Every Lambda" and "the Jenkins box" are someone's own, and "Lambda" is everyone's."""
    words = clause.split()[:2]
    return (
        bool(words) and words[0].lower() not in ("the", "every", "all", "both") and _names_technology(" ".join(words))
    )


def _past_verb(clause: _Clause) -> Span | None:
    """A main verb in the past tense. Beside code it only tells how the code behaved, unless it follows "because"."""
    main = _RELATIVE.split(clause.text, maxsplit=1)[0]
    if (clause.quotes_code and clause.joint != "because") or _RELEASE_NOTE.search(main):
        return None
    is_present = _PRESENT.search(main)
    for verb in _PAST.finditer(main):
        has_subject = not _NOT_A_SUBJECT.search(main[max(0, verb.start() - 20) : verb.start()])
        is_finite = not is_present and has_subject and (clause.is_reason or _OBJECT.match(main, verb.end()))
        if is_finite or _ONLY_PAST.fullmatch(verb[0]):
            return verb.span()
    return None


def _certain_system(clause: _Clause, is_on_security: bool) -> Span | None:
    """Where a flat statement speaks of a thing that a reader elsewhere could not know, or of a weakness in it."""
    text = clause.text
    if clause.joint in ("or", "so") or _HEDGE.search(text):
        return None
    subject = _DEFINITE_SUBJECT.match(text)
    if subject and _is_unexplained(subject, clause):
        return subject.span(1)
    if found := _ONGOING.search(_RELATIVE.split(text, maxsplit=1)[0]):
        return found.span()
    if not (clause.is_reason or subject):
        return None
    if department := _DEPARTMENT.match(text):
        return department.span(1)
    is_about_a_kind = _GENERIC_SUBJECT.match(text) or _has_tool_as_subject(text)
    for found in _PARTICULAR.finditer(text):
        if found["always"] or not (is_about_a_kind or _has_code(text) or found[0].lower() in clause.earlier):
            return found.span()
    if (weakness := _WEAKNESS.search(text)) and not (_INDEFINITE.match(text) or "`" in text):
        return weakness.span()
    # "Always X, because Y is so" about a safeguard is how an open hole gets written down.
    if is_on_security and clause.joint in _CAUSAL and not subject and not is_about_a_kind:
        flat = _FLAT_STATEMENT.match(text)
        return flat.span(1) if flat and not _POSSIBLE.search(text) else None
    return None


def _is_unexplained(subject: re.Match[str], clause: _Clause) -> bool:
    """Whether "the X" is neither a part of every system nor something that the lesson has introduced."""
    phrase, noun = subject[1], subject["noun"].lower()
    if _OWN.search(phrase):
        return noun not in clause.earlier and not _has_code(phrase) and (clause.is_reason or not clause.quotes_code)
    is_known = noun in clause.earlier or _MACHINERY.search(phrase) or _names_technology(phrase)
    return not is_known and (clause.is_reason or not _names_technology(clause.earlier + clause.text))
