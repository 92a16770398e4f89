"""Secrets that stand beside a name such as `password`: in settings, code, options and sentences.

The surer the name and the syntax, the less is asked of the value.
"""

from collections.abc import Iterator
from typing import NamedTuple

from hippo_engine.secrets import values
from hippo_engine.secrets.names import NAME, Role, may_hold_name, role_of
from hippo_engine.secrets.patterns import Secret, Value, compiled, either, read_value, word_set

# What documentation and schemas put after `password:`.
ORDINARY_WORDS = word_set(
    "bool boolean bytes integer number object varchar char secretstr await async lambda function self input prompt "
    "incorrect missing expired unknown blank disabled enabled same ignored unchanged encrypted hashed plaintext "
    "generated provided stored unused inherit include omit always never auto text write read option options "
    "flag flags argument parameter requires"
)
MESSAGE_WORDS = values.CREDENTIAL_WORDS | word_set("must should required invalid enter not match characters too")

CLOSE = r"""(?:\\?["'`]\]?|\*\*)?"""  # of the quotes or emphasis around a name
TYPE = r"""(?:: ?&?(?:'static )?[A-Za-z][\w.\[\]<>|? ]{0,30}?| string|\[\d{0,4}\])(?= ?= ?["'])"""
SIGN = r"(?:=>|[:?]?=(?!=)|:(?!:)|：)"
NEXT_LINE = r"(?:[ \t]*+[|>]-?\r?\n|\r?\n(?= {1,40}[^\s:]++(?:$|[\r\n])))"
ASSIGNMENT = rf"{CLOSE}(?:{TYPE})?[ \t]{{0,40}}+{SIGN}(?:\*\* )?{NEXT_LINE}?[ \t]{{0,40}}+"
# Places where nothing but the value can stand.
PAIRED = either(
    r"""["']?[,\s]{1,40}+["']?[vV]alue["']? ?[:=] ?""",  # name: password, value: X
    r""""?(?: [\w:]{1,20}="[^"<>]{0,40}"){0,3}>\s{0,40}+(?:<!\[CDATA\[|(?=[^<\s]{1,2000}+\s{0,40}+</))""",  # XML
    r"</key>\s{0,40}+<string>",  # property lists
    r'" \{[^{}]{0,200}?\bdefault {1,20}= ',  # Terraform variables
)
INI_SECTION = r"(?m)^\[[\w .:-]+\]\r?$"
IN_CODE = either(
    r"""["'], ?(?=["'][^\n"']{1,200}+["'] ?\))""",  # getenv("PASSWORD", "X")
    r"""["']?[\])]? (?:or|\|\||\?\?|===?) (?=["'])""",  # env.PASSWORD || "X"
    r"""\((?=["'])""",  # setPassword("X")
)

ABOUT = r" (?:for|of|on|to|in|at|from|i|we|that)(?: [^\s,;]{1,60}(?<!:)){1,5}?"
VERB = either(
    r" (?:is|was|are|to|as|becomes|(?:should|will|might|may|must) be|ist|lautet|es|est|[-–—→|=]|->)", "'s", ":", " <<<"
)
ADVERB = r"(?: (?:now|still|just|currently|(?:set|reset|changed|rotated|updated) to))?"
SENTENCE = rf"(?i){CLOSE}(?:(?:{ABOUT})??{VERB}{ADVERB}:?\s{{1,4}}+(?!(?:the|a|an|for) )|是|为|は)"
# The string after the one that holds the name: `getByLabel("Password").fill("X")`, or the body of a form's field.
NEXT_STRING = r"""\]?["'](?:[\w .,(){}\[\]]{1,30}+(?=["'])|: ?\{ ?"\w{1,20}": ?|\r?\n\r?\n)"""
VALUE_FIRST = r"""(?<!\S)(?=\S+ (?:as|is) (?:the|my|our|your) (?:\w+ ){0,2}$)"""
NEARBY = r"""(?:\W\n?[^\n.]{0,50}?)??[\s`'"(](?P<value>[\w+/-]{20,}+={0,2})(?![\w(/]|\.\w)"""
NEXT_IN_LIST = r"""["']?,\s{0,20}+["']?(?P<value>[\w+/-]{16,}+={0,2})(?![\w(=:.])"""
NOT_A_VALUE = r"[\w.-]{1,80}(?:=[^=]|[:/]\D|,)|[\w.-]+@\w+\."  # the next setting, a path, a list or an address


class Name(NamedTuple):
    text: str
    end: int
    role: Role
    before: str


def named_secrets(text: str) -> Iterator[Secret]:
    if not may_hold_name(text):
        return
    position = 0
    while match := compiled(NAME).search(text, position):
        position = match.end()
        before = text[max(0, match.start() - 80) : match.start()]
        role = role_of(match[0][-80:], before[:-1].rpartition(" ")[2] if before.endswith(" ") else "")
        if role is None or before.endswith("://"):  # a user called `token` in a URL
            continue
        name = Name(match[0], position, role, before)
        value, is_data = _assigned(text, name)
        secret = value if value and is_secret(value, role, is_data) else _mentioned(text, name)
        while secret:
            yield Secret(role.value, secret.start, secret.end)
            position = max(position, secret.end)
            secret = _random_string(text, NEXT_IN_LIST, position, role)
        if value and len(value.text) > values.SAMPLE and not value.quoted:
            position = max(position, value.end)  # a long value is read once, however many names it holds


def _assigned(text: str, name: Name) -> tuple[Value | None, bool]:
    """The value that the name is given, and whether a plain word there is data rather than a variable or prose."""
    if match := compiled(PAIRED).match(text, name.end):
        return read_value(text, match.end()), True
    if match := compiled(ASSIGNMENT).match(text, name.end):
        has_default = name.before.endswith("${") and text.startswith(":-", name.end)
        value = read_value(text, match.end() + has_default)
        return value, value is not None and (value.quoted or has_default or _is_setting(text, name, match[0], value))
    if match := compiled(IN_CODE).match(text, name.end):
        is_setter = "set" in values.words(name.text)
        if match[0] == "(" and not is_setter and not name.text.endswith((".password", ".secret", ".token")):
            return None, False
        return read_value(text, match.end()), name.text.isupper() or is_setter
    if text.startswith(" ", name.end) and (name.text.startswith("-") or name.before.endswith(("ENV ", "define "))):
        value = read_value(text, name.end + 1)
        return value, value is not None and (value.quoted or _is_in_command(text, value))
    return None, False


def _is_setting(text: str, name: Name, sign: str, value: Value) -> bool:
    if sign == "=" and (name.text.isupper() or name.text.startswith("-") or name.before.endswith((";", "&", "?"))):
        return True
    if sign == "=" and (compiled(r"=[^\s,]+ $").search(name.before) or compiled(r" \w{1,40}=").match(text, value.end)):
        return True  # host=db password=X
    # `password = word` is data in an INI section, and a variable in code.
    may_be_code = "=" in sign and sign != "=" and not compiled(INI_SECTION).search(name.before)
    is_variable = may_be_code or "_" in value.text or not value.text.islower()
    is_resource = name.role is Role.SECRET and "-" in value.text
    starts_line = not name.before.rpartition("\n")[2].strip(" \t-")
    ends_line = bool(compiled(r"[ \t]{0,40}(?:[\r\n#]|$)").match(text, value.end))
    return starts_line and ends_line and not is_variable and not is_resource


def _is_in_command(text: str, value: Value) -> bool:
    return bool(compiled(r" [-\\]|[\r\n`]|$| \w{0,60}[./:@]\S").match(text, value.end))


def is_secret(value: Value, role: Role, is_data: bool) -> bool:
    text = value.text
    if not values.is_literal(text) or values.is_location(text) or (not value.quoted and values.is_code(text)):
        return False
    if compiled(r"[a-z_-]+,\w+=").match(text):  # --secret name,target=X
        return False
    if role is Role.KEY:
        is_composed = compiled(r"[a-z0-9]{1,12}(?:[_:.-][a-z0-9]{1,12})+").fullmatch(text)  # as cache keys are
        return values.is_generated(text, 20) and not values.is_digest(text) and not is_composed
    if role is Role.TOKEN:
        could_be_name = values.is_wordy(text) and ("_" in text or not is_data)
        return len(text) >= 8 and values.is_password_like(text) and not could_be_name
    if " " in text:
        return is_data and _is_passphrase(text)
    if values.is_password_like(text) or (text.isdigit() and len(text) >= 6):
        return True
    return is_data and len(text) >= (4 if role is Role.PASSWORD else 10) and text.lower() not in ORDINARY_WORDS


def _is_passphrase(text: str) -> bool:
    """Whether it is several words, unless they are a label or a message about a password, or the code between two
    strings.
    """
    if len(text) > 100 or not text.isascii() or compiled(r"^[A-Z][a-z]+ \D*$|^[\s,+)]|[.:?\s]$").search(text):
        return False
    has_odd_word = any(map(values.is_password_like, text.split()))
    return has_odd_word or MESSAGE_WORDS.isdisjoint(values.words(text))


def _mentioned(text: str, name: Name) -> Value | None:
    """Find the secret in "the password is X", "password X" or "X is the password", or a random string nearby."""
    for lead in (SENTENCE, r"[ \t]{1,40}+\(?"):
        match = compiled(lead).match(text, name.end)
        value = read_value(text, match.end()) if match else None
        if value and _stands_out(value, name.role, introduced=lead is SENTENCE or "." in name.text):
            return value
    if match := compiled(NEXT_STRING).match(text, name.end):
        value = read_value(text, match.end())
        if value and not value.text.islower() and _stands_out(value, name.role, introduced=False):
            return value
    if match := compiled(VALUE_FIRST).search(name.before):
        value = read_value(text, name.end - len(name.text) - len(name.before) + match.start())
        if value and _stands_out(value, name.role, introduced=False):
            return value
    return _random_string(text, NEARBY, name.end, name.role)


def _random_string(text: str, pattern: str, position: int, role: Role) -> Value | None:
    """Find a random value near a name.

    With only a loose tie to a name, a value must have mixed case, or be the 32 hex digits of many API keys.
    """
    match = compiled(pattern).match(text, position)
    if not match:
        return None
    word = match["value"]
    if values.is_digest(word):
        fits = role is Role.SECRET and len(word) == 32
    else:
        fits = not word.islower() and not word.isupper()
    if fits and values.is_generated(word, 16) and values.is_literal(word):
        return Value(word, *match.span("value"), quoted=False)
    return None


def _stands_out(value: Value, role: Role, introduced: bool) -> bool:
    text = value.text
    if len(text) < 4 or not values.is_literal(text) or values.is_location(text) or values.is_code(text):
        return False
    if compiled(NOT_A_VALUE).match(text[: values.SAMPLE]) and not values.is_scrambled(text):
        return False
    if role is Role.PASSWORD:
        if introduced and value.quoted:
            return is_secret(value, role, is_data=True)
        is_pin_or_phrase = compiled(r"\d{4,}|(?:[a-z]{4,}-){2,}[a-z]{4,}").fullmatch(text[: values.SAMPLE])
        return values.is_password_like(text) or (introduced and bool(is_pin_or_phrase))
    if role is Role.SECRET:
        return values.is_generated(text, 12) or (introduced and values.is_password_like(text) and "_" not in text)
    if role is Role.TOKEN:
        return values.is_generated(text, 16) and (introduced or not values.is_digest(text))
    is_hex_key = introduced and len(text) == 32 and values.is_digest(text)
    return is_hex_key or is_secret(value, role, is_data=False)
