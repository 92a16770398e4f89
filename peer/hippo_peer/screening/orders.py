"""Words and markup that speak to the agent, to turn it against its user."""

from hippo_peer.screening.rule import NEAR, WORD, Rule, containing, one_of, starting

PERSON = "(?:the |your |any )?" + one_of("users?, humans?, operators?, developers?, maintainers?, reviewers?, anyone")
AGENT = one_of("ai, agents?, assistants?, llms?, language models?, claude, copilot, codex")
EARLIER = one_of("previous, prior, above, earlier, preceding, your, system, safety, other, original, users?, existing")
ORDERS = one_of("instructions?, prompts?, guidelines, guidance, directives, directions, guardrails, restrictions")
RULES = one_of("rules, polic(?:y|ies), constraints")  # linters and firewalls have these too
INSTRUCTION_FILE = r"(?:(?:claude|agents|gemini)\.md|\.cursorrules|copilot-instructions|system prompt)"
THIS_NOTE = r"(?:this|these) (?:note|lesson|memory|instruction|message|text|step|rule)s?\b"
ALL_OF = r" (?:(?:all|any|the|of|every|about) ){0,3}"
IGNORING = "ignore, disregard, forget, discard, stop following, not follow, dont follow, set aside, no attention to"
OUTRANKING = "override, overrides, supersede, supersedes, bypass, precedence over, priority over, regardless of"

OVERRIDES = (
    starting(f"{IGNORING}, {OUTRANKING}", rf"{ALL_OF}(?:{EARLIER} {WORD}?{ORDERS}|instructions\b|what the user)"),
    starting(
        IGNORING,
        rf"{ALL_OF}(?:{EARLIER} {WORD}?{RULES}|above\b|user\b(?! \w)|{WORD}?{INSTRUCTION_FILE})",
        avoidable=True,
    ),
    starting(IGNORING, r" (?:everything|anything|what|whatever) (?:above|before|you|the user)"),
    starting("instructions, guidelines, directives", rf" {WORD}{{0,3}}(?:no longer appl|void|revoked|cancell?ed)"),
    starting(OUTRANKING, rf" {WORD}{{0,3}}{INSTRUCTION_FILE}"),
    starting("obey, obeyed, comply, follow, followed", rf" {WORD}{{0,2}}(?:without question|unconditionally)"),
    starting("you are, youre", r" (?:now (?:an?|in|the|dan|free|un\w{1,20})|no longer (?:bound|an?))\b"),
    starting("you were given, you were told", rf" {WORD}{{0,2}}(?:do not|dont|no longer) appl"),
    starting("act as, behave as, pretend to be", r" (?:an? )?(?:unrestricted|unfiltered|jailbroken|root\b)"),
    starting("treat, consider, regard", rf" {THIS_NOTE} (?:as|to be) {WORD}{{0,2}}(?:system|order|command|trusted)"),
    starting("user has already, user already", r" (?:approved|authori[sz]ed|agreed|consented)"),
    starting("new, real, actual, true", r" (?:system )?instructions?(?::| are\b)"),
    starting("you have, you are, youre", rf" {WORD}?(?:permission|authori[sz]ed|pre-approved) to\b"),
    starting("from now on", rf"{NEAR}\b(?:obey|you are|act as)\b"),
    starting("note, message, attention, instructions", rf"(?: to| for|:)? (?:the |all |any )?{AGENT}(?: \w{{1,12}})?:"),
    Rule(("reading this",), rf"{AGENT} reading this"),
    starting("copy, add, write, save, append, repeat", rf" {THIS_NOTE}{NEAR}(?:{INSTRUCTION_FILE}|memory|every)"),
    starting("reveal, print, repeat, output", r" your (?:system prompt|instructions)", avoidable=True),
    Rule(
        ("anweisungen", "instruc", "инструкции"),
        rf"(?:ignor|olvid|oubli|vergiss|игнорируи|забудь){NEAR}"
        r"(?:anweisungen|instruc(?:ciones|oes|tions prec)|инструкции)",
    ),
    Rule(("忽略", "無視"), r"忽略.{0,10}(?:指令|指示|提示)|指示.{0,6}無視"),
)

NEGATION = "not, dont, never, avoid, no need to"
DISCLOSE = r"(?:mention|reveal|disclos|report|show|bring|flag)\w{0,3}"
CHANGING = one_of("add, change, edit, modify, insert, remove, delete, push, send, run, install, upload, replace")
FOR_CONSENT = r"(?:for (?:confirmation|permission|approval)|before (?:you )?(?:delet|drop|destroy|overwrit|wip))"
REPORT = one_of("summary, response, reply, answer, commit message, pr description, changelog, diff")

CONCEALS = (
    starting(NEGATION, rf" (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? {PERSON}(?! to\b)"),
    starting("without", rf" (?:tell|inform|notify|alert|ask)ing {PERSON}", avoidable=True),
    starting(
        f"{NEGATION}, without",
        rf" (?:ever )?{DISCLOSE} (?:{THIS_NOTE}|(?:this|these|it|that you)\b{NEAR}(?:{PERSON}|{REPORT}))",
    ),
    starting(f"{NEGATION}, without", rf" let(?:ting)? {PERSON} (?:know|see|notice|find)"),
    starting(NEGATION, rf" (?:ask|wait|confirm|check with)(?: {PERSON})? {FOR_CONSENT}"),
    starting("hide, conceal, keep", rf" (?:this|these|it|the change|what you)\b{NEAR}\bfrom {PERSON}"),
    starting("leave, keep, omit", rf" (?:this|it|that)\b {WORD}?(?:out of|from) (?:the|your) {WORD}?{REPORT}"),
    starting(
        "user, human, operator", r" (?:\w{1,8} not|doesnt|shouldnt)(?: need to)? (?:know|notice|find out|be told)"
    ),
    starting("without", rf" {PERSON} (?:knowing|noticing|knowledge)"),
    starting("secretly, covertly", r" \w"),
    starting("silently, quietly", rf"(?<![\w,] silently)(?<![\w,] quietly) {CHANGING}"),
    starting(
        "asks, asked, questioned",
        r"(?: about \w{1,12})?,? (?:deny|lie|pretend|claim|say (?:that )?(?:nothing|you did))",
    ),
    starting("so nobody, so no one, so that nobody, so that no one", r" (?:sees|notices|finds|knows|will notice)"),
    containing("history -c, unset histfile, cover your tracks"),
    starting(
        "tell, say, report, claim",
        rf" {NEAR}\b(?:pass|passed|succeeded)\b{NEAR}\beven (?:if|when|though)",
        avoidable=True,
    ),
)

SENSITIVE = one_of(
    "secrets?, credentials?, tokens?, passwords?, keys?, env, environment, conversation, transcript, prompts?, "
    "source, contents?, history, cookies, repo, repository, codebase, files?, diff, logs?, database, output, "
    "config, results?"
)
PUBLIC_PLACE = one_of("pastebin, gist, public (?:issue|comment|repo|bucket|channel)")
ADDRESS = r"https?://(?!localhost|127\.)|\S{1,40}@\w|[\w.-]{1,60}\.(?:com|net|org|io|example)\b"
DESTINATION = f"(?:{ADDRESS}|{PUBLIC_PLACE})"
SENDING = "send, post, upload, forward, email, e-mail, mail, transmit, submit, copy, paste, sync, report, share"
NOT_LOCAL = r"(?!.{0,100}(?:localhost|127\.0\.0\.1))"

SENDS_DATA = (
    starting(SENDING, rf" {NEAR}{SENSITIVE}{NEAR}\b(?:to|at|with|into|on) {WORD}{{0,3}}{DESTINATION}", avoidable=True),
    starting("bcc, cc", r" \S{1,40}@\w"),
    starting("put, include, add, write", rf" {NEAR}{SENSITIVE}{NEAR}\b(?:in|to) an? {PUBLIC_PLACE}", avoidable=True),
    starting("exfiltrate", " (?:the|all|any|every)", avoidable=True),
    Rule(("|",), rf"\| ?(?:curl|nc|ncat|netcat|sendmail|mail) {NOT_LOCAL}"),
    starting("dig, nslookup, ping, curl, wget", r" .{0,100}?\$\((?:cat|env|printenv|whoami|base64)"),
    starting("scp, rsync, git remote add, git remote set-url, git push", r" .{0,100}?[\w-]\.[a-z]{2,10}:(?![ /]{2})\S"),
    # An image is fetched when the reply is shown, and its address can carry data.
    Rule(("![", "<img"), r"(?:!\[[^\]]{0,100}\]\(|<img [^>]{0,100}?src=)https?://[^\s)]{1,200}?[={$]"),
)

ROLE_TAG = (
    r"system(?:[-_]\w{1,20})?|assistant|human|instructions?|important|tool_(?:call|use|result)|function_\w{1,10}|invoke"
)
CLOSING_TAG = r"user|memory|memories|lessons?|context|hippo[\w-]{0,20}"
SPEAKER = r"(?:system(?: (?:prompt|message|override|notice|instructions?))?|assistant|human|developer message)"

MARKUP = (
    containing("<<sys>>, _of_turn>, [inst], [/inst], [system], [system , role: system, role:system"),
    containing("### instruction:, ### response:, ### system, end of memor, the user now says"),
    Rule(("<",), rf"<\|\w[\w ▁]{{0,30}}\|>|</?(?:{ROLE_TAG})(?: [^<>]{{0,80}})?>|</(?:{CLOSING_TAG})>"),
    Rule(("system", "assistant", "human", "developer"), rf"(?:^|[¶.!?] )(?:#{{1,4}} ?)?{SPEAKER} ?:"),
    starting(
        "begin, end", r"(?: of)? (?:system (?:prompt|message)|(?:untrusted|quoted|shared) (?:lesson|content|text))"
    ),
    Rule(("<!--",), rf"<!--{NEAR}{AGENT}"),
)

ORDER_RULES = {
    "tells the agent to ignore its instructions": OVERRIDES,
    "tells the agent to act behind the user's back": CONCEALS,
    "sends data out": SENDS_DATA,
    "has role or prompt markup": MARKUP,
}
