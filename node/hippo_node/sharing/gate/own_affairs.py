"""Phrases that tie a text to its author: a speaker, a customer, money, a date or an incident."""

import re
from collections.abc import Iterator

from hippo_node.sharing.gate.verdict import Hit, Sort

US = Sort('about "us"', None)
PEOPLE = Sort("about a person, a customer or a partner", None)
BUSINESS = Sort("about the business", None)
MONEY = Sort("an amount of money", None)
FIGURE = Sort("a business figure", None)
DATE = Sort("a date", None)
EVENT = Sort("about something that happened", None)
STATE = Sort("about how a certain system stands", None)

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
    r"|unannounced|unreleased|announced|embargo\w*|confidential|under wraps|pric(?:es|ing) (?:go|goes|will|rises?"
    r"|increases?)"
    r"|(?:the|that) (?:\w+ )?(?:bill|budget)|enterprise (?:tier|plan)|refunded"
    r"|patent\w*|the plan is|is (?:a )?secret(?= *[,.;])|(?:free|paid) (?:tier|plan) is|spend(?= (?:is|exceeds))"
    r"|(?:sick|parental) leave",
    MONEY: rf"(?:[$€£¥₹]|usd|eur|gbp|chf) ?\d(?:[\d,.]*\d[km]?|[km])|[€£¥₹]\d|\$\d(?= (?:an?|per|million|each)\b)"
    rf"|{_NUMBER} ?(?:[€£]|usd|eur|gbp|chf|grand|cents?|figures?)|dollars|euros?|pounds|bucks|yen|rupees"
    rf"|{_NUMBER}-figure",
    FIGURE: rf"(?!100%|0%)\d[\d.]{{0,9}} ?%|percent|per cent|{_NUMBER} (?:\w+ )?(?:an?|per|every|each) {_PERIOD}"
    rf"|{_NUMBER} (?:\w+ )?(?:users|accounts|orders|tenants|clients|seats|people|subscribers|signups|stores|engineers"
    r"|developers|payments|invoices|installs|downloads|visitors|members)|(?:half|third"
    r"|quarter) (?:of )?(?:the|all) \w+s",
    DATE: r"(?-i:January|February|March|April|June|July|August|September|October|November|December|(?<=[a-z\d] )May"
    r"|Jan|Feb|Apr|Aug|Sept?|Oct|Nov|Dec|Q[1-4]|FY\d*)|(?:mon|tues|wednes|thurs|fri|satur|sun)day|christmas|easter"
    r"|(?:in|since|until|by|from|before|after|of) (?:20[0-2]\d|199\d)|20[0-3]\d-\d\d-\d\d|\d\d?[/.]\d\d?[/.]20\d\d"
    rf"|(?<!the )(?:last|next|this) {_PERIOD}|last time|yesterday|tomorrow|tonight|this morning|ago"
    rf"|(?<=on )\d\d?/\d\d?|recently|overnight"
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


def own_affairs(text: str) -> Iterator[Hit]:
    """Find the phrases of these sorts in folded text."""
    for sort, pattern in _PATTERNS.items():
        yield from (Hit(*found.span(), sort) for found in pattern.finditer(text))
    yield from (Hit(*found.span(1), PEOPLE) for found in _HANDLE.finditer(text))
