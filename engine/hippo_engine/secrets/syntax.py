"""Secrets that are known by their place in some syntax: key files, URLs, headers and command lines."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hippo_engine.secrets import values
from hippo_engine.secrets.patterns import Secret, compiled, either, read_value, word_set


class Rule(NamedTuple):
    """One pattern for a secret.

    Runs if the lower-case text holds a cue. The secret is the group `value`, or else the value after the match.
    """

    kind: str
    cues: tuple[str, ...]
    pattern: str
    accepts: Callable[[str], bool] = values.is_literal


# A command is often named in a sentence, where the word after `-p` is just the next word.
NEXT_WORDS = word_set(
    "and for with without was then flag option prompts instead when but will takes means sets puts leaks shows "
    "exposes does only from because since which that works needs"
)


def _is_argument(value: str) -> bool:
    is_option_or_ports = compiled(r"--?[A-Za-z-]+(?:=|$)|[\d.]+:\d+").match(value)
    return values.is_literal(value) and not is_option_or_ports and value not in NEXT_WORDS


def _is_token(value: str) -> bool:
    return len(value) >= 8 and values.is_literal(value) and values.is_password_like(value) and not values.is_code(value)


def _is_random(value: str) -> bool:
    return values.is_generated(value, 16) and not values.is_stand_in(value)


def _is_hook_path(path: str) -> bool:
    return any(map(_is_random, path.split("/")))


def is_header_value(value: str) -> bool:
    return _is_token(value) or (
        len(value) >= 12 and " " not in value and values.is_literal(value) and not values.is_code(value)
    )


def _is_surely_password(value: str) -> bool:
    return values.is_literal(value) and values.is_password_like(value) and not values.is_location(value)


def _is_key_material(value: str) -> bool:
    runs = compiled(r"[A-Za-z0-9+/]{12,}+").findall(value)
    return any(not values.is_wordy(run) and not values.is_stand_in(run) for run in runs)


LINE_BREAK = r"""(?:[\s"',>#]|\+(?=[\s"'])|\\{1,2}[nr]){1,40}+"""  # also inside a string or a comment
KEY_BEGIN = r"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{0,5}"
KEY_HEADERS = rf"(?:{LINE_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}+){{0,4}}"
KEY_LETTER = r"(?:[A-Za-z0-9+/=]|\\/)"
# Long lines, then short ones: the last before the END line, or one that was cut off.
KEY_BODY = rf"{KEY_LETTER}{{12,}}+(?:{LINE_BREAK}{KEY_LETTER}{{20,}}+)*+" + either(
    rf"(?:{LINE_BREAK}{KEY_LETTER}++){{1,8}}(?=(?:{LINE_BREAK})?-{{4,5}} ?END)",
    rf"(?:\r?\n|\\n)(?![A-Z]?[a-z]++(?![\w+/])){KEY_LETTER}++",
    "",
)
KEY_TAIL = r"(?:[A-Za-z0-9+/=]{1,76}+\r?\n){0,50}[A-Za-z0-9+/=]{1,76}+(?=\r?\n-----END [A-Z ]{0,24}PRIVATE)"
KEY_FILES = (
    Rule(
        "private key",
        ("private key", "private-lines"),
        rf"(?:{KEY_BEGIN}{KEY_HEADERS}|Private-Lines: \d++)(?:{LINE_BREAK})?(?P<value>{KEY_BODY})",
        _is_key_material,
    ),
    Rule("private key", ("-end ",), rf"(?m)^(?=\S{{40}})(?P<value>{KEY_TAIL})", _is_key_material),  # no first line
    Rule("private key", ('"kty"',), r'"(?:[dkpq]|d[pq]|qi)": ?(?=")', _is_random),  # JSON Web Keys
    Rule(  # .netrc
        "password",
        ("machine", "login"),
        r"\b(?:machine|login)\s++\S{1,100}+\s++password[ \t]++(?=\S{1,200}+[ \t]*+(?:$|[\r\n`]|machine|login))",
        _is_argument,
    ),
    Rule("password", (":5432:",), r"(?<!\S)[\w.*-]{1,100}+:5432:[\w*-]{1,64}+:[\w*-]{1,64}+:"),  # .pgpass
    Rule(
        "password", ("requirepass", "masterauth"), r"(?m)(?:^|--|(?i:set) )(?:requirepass|masterauth) ++", _is_argument
    ),
)

# The password runs to the last @ before the host, since people leave @, # and / in it unescaped.
URL_USER = r"""://[^\s:/"'`<>\[?#]{0,100}+:(?!\d{1,5}[/?#,])"""
URL_PASSWORD = r"""(?:(?!://)[^\s"'`@])*+(?:@(?:[^\s"'`@/?,.]{0,40}/)?[^\s"'`@/?,]{0,100}+(?=@))*+"""
WEBHOOK = either(
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d{1,24}/",
    r"office\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/\d{1,24}/",
    r"maker\.ifttt\.com/trigger/[\w/-]{1,80}/key/",
    r"/(?:web)?hooks?/(?=[\w-]{24})",
)
SIGNATURE = r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-|oauth_)?signature|code|hmac|key|appid)="
URLS = (
    Rule("password", ("://",), rf"{URL_USER}(?P<value>{URL_PASSWORD})@"),
    Rule("token", ("://",), r"://(?P<value>[\w.~%-]{20,}+)(?::(?:x-oauth-basic)?)?@", _is_random),
    Rule("password", ("@tcp(", "@unix("), r"""\b\w{1,64}+:(?P<value>[^\s"'`:]{1,100}?)@(?:tcp|unix)\("""),
    Rule("password", ("oracle:", "sqlplus"), r"(?:oracle:\w{1,8}:|sqlplus )\w{1,64}+/(?P<value>[^\s@]{1,100}+)"),
    Rule("webhook", ("hook", "ifttt"), rf"{WEBHOOK}(?P<value>[\w@/-]++)", _is_hook_path),
    Rule(
        "signed URL",
        ("sig=", "ture=", "code=", "hmac=", "key=", "appid="),
        rf"{SIGNATURE}(?P<value>[\w%+/=~-]++)",
        _is_random,
    ),
)

AUTHORIZATION = r"""authorization[\\"'\]]{0,3}[ \t]{0,4}(?:=>|[:=,])[ \t]{0,4}[\\"'`]{0,2}"""
SCHEME = r"(?:bearer|basic|token|negotiate|ntlm|api-?key|key|bot|oauth|ssws|splunk)"
HEADERS = (
    Rule(
        "authorization header",
        ("authorization",),
        rf"(?i){AUTHORIZATION}{SCHEME} (?!\w{{1,40}}=[^=\s\"'])",
        is_header_value,
    ),
    Rule("token", ("bearer ",), r"(?i)\bbearer (?P<value>[\w.+/=~|-]{15,}[\w=])", _is_random),
    Rule("password", ("basic ",), r"\bBasic (?P<value>[A-Za-z0-9+/]{14,}+={0,2})", _is_random),
)
COOKIE_HEADER = r"""(?i)(?:\bcookie(?:["']?: ?|\s{1,4}+)|--cookie |\s-b )["']?([\w.-]{1,100}+=[^\n"'`]*+)"""
COOKIE = r"(?:^|; ?)([\w.-]++)=([^\s;]++)"

SQL_PASSWORD = either(r"(?i:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password)", "PASSWORD")
LOGIN_CALL = r"(?:auth ?= ?|basic_?auth|credentials?(?:\.basic)?|\.login)\(|getconnection\([^,\n]{1,200}+, ?"
SEED_PHRASE = r"(?i:mnemonic|(?:seed|recovery)[ _]phrase)(?: is)?[\"':= ]{1,6}+"
LOGIN_PHRASE = r"(?i)\b(?:(?:log|sign)(?:ged)? ?in|cred(?:ential)?s)\b[^\n.]{0,40}?(?: with| as| are| is|:)"
CODE_AND_PROSE = (
    Rule("password", ("identified ", "password '"), rf"{SQL_PASSWORD} (?=')"),
    Rule("password", ("securestring",), r"""(?i)ConvertTo-SecureString (?:-String )?(?=["'])"""),
    Rule(
        "password",
        ("auth", "credential", "login(", "getconn"),
        rf"""(?i:{LOGIN_CALL})["'][^"'\n]{{1,100}}+["'], ?(?=["'])""",
    ),
    Rule("secret", ("jwt.",), r"""\bjwt\.(?:sign|verify|encode|decode)\((?:\w{1,40}+|\{[^{}]{0,200}+\}), ?(?=["'])"""),
    Rule(
        "seed phrase",
        ("mnemonic", "phrase"),
        rf"{SEED_PHRASE}(?P<value>(?:(?!the |and )[a-z]{{3,8}} ){{11,23}}[a-z]{{3,8}})\b",
    ),
    Rule("secret", ("hmac",), r"""(?:hmac\.new\(|createHmac\(["']\w{1,12}["'], ?)(?=b?["'])""", _is_token),
    Rule("secret", ("otp", "2fa", "mfa"), r"(?i:otp|2fa|mfa)[ _](?i:seed)(?: is|:| ?=) ?", _is_random),
    Rule(
        "password",
        ("to log", "to sign"),
        r"(?i)\b(?:use|enter|type) (?=\S{1,100}+ to (?:log|sign) ?in)",
        _is_surely_password,
    ),
    Rule(  # "log in with admin / X"
        "password",
        ("log in", "login", "logged in", "sign in", "cred"),
        rf"{LOGIN_PHRASE} `?[\w.@-]{{1,60}}+`?(?: / |/(?=[^\s/]{{0,30}}?[A-Z!@#])|:(?!//))",
        _is_surely_password,
    ),
)


def _option(programs: str, option: str) -> Rule:
    """The value of an option that is a password only for these programs."""
    same_command = r"(?:[^\n|;&`]|\\\r?\n){0,200}?"
    return Rule(
        "password", tuple(programs.split("|")), rf"\b(?:{programs}){same_command}(?<=\s)(?:{option})", _is_argument
    )


USER = r"""["']?[^\s:"'/]{0,100}+:(?!//)"""
READS_INPUT = r"\|[^\n|]{0,100}?(?:--password-stdin|sudo -S|--with-token)"
COMMANDS = (
    _option("mysql|mariadb|7z|unrar", r"-p(?=\S)(?!ort\b)"),
    _option("mongo|docker login|podman login|registry login|oc login|az login|cf login|acr login|twine", r"-p[ =]"),
    _option("sshpass", r"(?<=sshpass )-p ?"),
    _option("redis-cli|valkey-cli", r"-a +"),
    _option("sqlcmd|bcp |mosquitto_|ipmitool|zip |unzip ", r"-P +"),
    _option("ldapsearch|ldapadd|ldapmodify|ldapwhoami|ldapdelete", r"-w +"),
    _option("ssh-keygen", r"-[NP] +"),
    _option("openssl", r"""-pass(?:in|out|word)? +["']?pass:|-k +"""),
    _option("htpasswd", r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} (?:[\w./-]{0,100}[./]\w{1,40} )?\w{1,64} "),
    _option("smbclient", r"-U +[^\s%]{1,64}%"),
    _option("mc alias set", r"https?://\S{1,200}+ \S{1,100}+ "),
    _option("net use", r"/user:\S{1,64}+ (?![/*])"),
    _option("rabbitmqctl", r"(?:add_user|change_password) \S{1,64}+ "),
    _option("secret set", r"(?:-b|--body|--value)[ =]"),
    _option("create secret", r"--from-literal[ =][\w.-]{1,100}+=(?=[^\s\d]{0,100}+\d)"),
    _option("curl|http |https ", rf"(?:-[a-zA-Z]{{0,4}}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =]){USER}"),
    Rule("token", ("curl",), r"""\s(?:-u|--user) ["']?(?P<value>[\w-]{16,}+):(?![^\s"'])""", _is_random),
    Rule("token", ("vault ",), r"\bvault (?:login|operator unseal) ", _is_random),
    Rule("password", ("-stdin", "sudo -s", "-token"), rf"\b(?:echo|printf) (?:-n )?(?=[^\n|]{{1,200}}+{READS_INPUT})"),
    Rule("password", ("chpasswd",), rf"""\becho {USER}(?P<value>[^\s"'|]{{1,200}}+)["']? ?\| ?(?:sudo )?chpasswd"""),
)

_CUES = [(cue, rule) for rule in (*KEY_FILES, *URLS, *HEADERS, *CODE_AND_PROSE, *COMMANDS) for cue in rule.cues]


def placed_secrets(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for rule in dict.fromkeys([rule for cue, rule in _CUES if cue in lowered]):
        yield from _apply(rule, text)
    if "cookie" in lowered or "curl" in lowered:
        for header in compiled(COOKIE_HEADER).finditer(text):
            yield from cookies_in(header[1], header.start(1))


def _apply(rule: Rule, text: str) -> Iterator[Secret]:
    pattern, position = compiled(rule.pattern), 0
    while match := pattern.search(text, position):
        position = match.end()
        if "value" in pattern.groupindex:
            start, end = match.span("value")
        elif value := read_value(text, position):
            start, end = value.start, value.end
            position = end
        else:
            continue
        if rule.accepts(text[start:end]):
            yield Secret(rule.kind, start, end)


def cookies_in(header: str, offset: int) -> Iterator[Secret]:
    """The credentials in the value of a `Cookie` or `Set-Cookie` header that starts at this offset."""
    for cookie in compiled(COOKIE).finditer(header):
        if cookie[1].lower() not in ("path", "domain", "expires") and _is_token(cookie[2]):
            yield Secret("cookie", offset + cookie.start(2), offset + cookie.end(2))
