"""Judging a value by itself: is it a stand-in, code, words, or something generated?"""

from hippo_engine.secrets.patterns import compiled, either, word_set

REDACTED = "[REDACTED]"
# Enough of a value to judge it by, which also bounds the work for each pattern below.
SAMPLE = 200

CREDENTIAL_WORDS = word_set(
    "password passwd pass pwd pw passphrase secret secrets token tokens key keys apikey credential credentials creds "
    "auth jwt pat"
)
# A value made of these, such as `my-api-key`, only says what belongs in its place.
FILLER_WORDS = CREDENTIAL_WORDS | word_set(
    "a an the my our some new old own real actual valid invalid wrong bad api access private client app db database "
    "user username name value string str text id bearer basic session refresh personal strong secure random long "
    "foo bar baz abc xyz test testing dev local demo default admin root guest postgres mysql redis x oauth proxy "
    "true false yes no on off none null nil undefined empty unset required optional hidden masked not set "
    "change me this it in production to be sk something"
)
STAND_IN_WORDS = word_set(
    "your yours here example placeholder redacted changeme changeit replace replaceme insert dummy fake mock sample "
    "todo tbd fixme removed omitted filtered"
)

WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
RARE_LETTERS = "bfgjkqvwxyz"
RUN_TOGETHER = r"(?i)(?:my|your|some|the|user|new|old|proxy|fake|test)_?(?:password|passwd|pass|pwd|secret|token|key)"
STAND_IN = either(
    r"^\\?\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++\d?|[a-z]++(?:[A-Z][a-z]++)++|\d)(?![\w$@!#%&*^+])|^\$env:",  # $NAME
    r"\$\{[\w{ ]|^\$\(|\{\{[\w .$-]|[#%]\{\w|<%[= ]|^\{[\w.!]*\}|\{[a-z_.]{3,}\}",  # templates
    r"^%(?:\(\w+\))?[sqvr]$|^([%@^]|__)[A-Za-z_]+\1$",  # %s, %NAME%, __NAME__
    r"^<[^>]*>(?:$|:)|^<[A-Za-z_-]+$|^\[[A-Za-z _-]*\]?$|^\{[A-Za-z_.]+[(\[]",  # <your key>
    r"(?i:x{5}|(?<![a-z0-9])x{3,}(?:$|[_-]x))|\*{3}|\.{3}|…|•|^[\W_0]*$",  # masked or cut short
    r"^(?:op|vault|env|file|ssm|secretsmanager|arn|ref\+\w+|keyring|os\.environ)[:/]|^ENC[(\[]",  # kept elsewhere
)
LOCATION = either(
    r"(?:~|\.{1,2})?/[a-z_.-]{2,}(?:/[\w.@-]*)*$|[A-Z]:\\|[a-z+]{2,20}://",
    r"[\w./-]+\.(?:pem|key|p12|json|txt|ya?ml|toml|env|md|py|[jt]s)(?:$|#)|[\w.-]+/[\w./-]+\.[a-z]{2,4}$",
)
CODE = either(
    r"[&*!@:]{0,2}[A-Za-z_][\w.:>?!-]*+[(\[<](?:$|[)\]]|[A-Za-z_$&*][A-Za-z_.]*+\d{0,3}(?:$|[()\[\]<>,=])|\d+[\]),:])",
    r"[&*@]?[A-Za-z_]++\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,3}[A-Za-z_]*+)++!?$",  # config.password
    r"[A-Za-z_][\w.]*+(?:\[:\d|\(0x)",  # a slice, or a call on a number
    r"[&*!@:-]{1,2}[A-Za-z_-]++$|[({\[|=](?:[A-Za-z_]*+(?:$|[.,:()\[\]{}]))",  # references, options, expressions
)
TYPE_NAME = r"[\w.]*(?:Private|Public|Secret)Key(?:[A-Z][a-z]+)*\(?"
DIGEST = either(r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", r"[0-9a-f]+|[0-9A-F]+", r"(?:sha\d+|md5)[-:=/].+")
# Words with digits that turn up in talk about passwords and keys.
TECHNICAL_TERM = either(
    r"(?:[a-z]+-)*(?:sha|md|aes|rsa|utf|base|argon|pbkdf|pkcs|[hre]s|ed|x|v|oauth|rfc|iso|cve|u?int|http|tls|dns"
    r"|fido|python|win|ipv|log|[ikps]|ec|chacha|secp|psycopg|sqlite|boto|urllib|auth|node|java|arm|amd|e)[#-]?\d[\d.]*+(?:[a-z]{0,2}\d?|client)(?:[-_/][a-z0-9]+)*+",
    r"\d[\d.-]*+[a-z+-]*+|#\d+|0x[\da-f]{1,16}",  # 32-byte, 2024-01-31, #123
)


def words(text: str) -> list[str]:
    """The lower-case words of a name in any style: `dbPassword2` gives db and password."""
    return [word.lower() for word in compiled(WORD).findall(text[:SAMPLE])]


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value[:SAMPLE]))


def is_wordy(value: str) -> bool:
    """Whether most of it can be pronounced, as names can and generated strings cannot."""
    value = value[:SAMPLE]
    pieces = compiled(WORD).findall(value)
    if value.isalnum():  # with no separators to mark the words, chance imitates them more easily
        letters = "".join(pieces).lower()
        if len(letters) >= 16 and sum(map(letters.count, RARE_LETTERS)) > len(letters) / 3:
            return False
        pieces = [piece for piece in pieces if value.isupper() or not piece.isupper()]
    spoken = sum(len(piece) for piece in pieces if _is_pronounceable(piece.lower()))
    return spoken > 0.65 * sum(map(str.isalnum, value))


def _is_pronounceable(word: str) -> bool:
    vowels = sum(map(word.count, "aeiouy"))
    return 3 <= len(word) <= min(16, 5 * vowels) and not compiled(r"[^aeiouy]{5}|q[^ul]").search(word)


def is_generated(value: str, length: int) -> bool:
    """Whether it has at least this length, and changes between cases and digits as often as random output does."""
    value = value[:SAMPLE]
    if len(value) < length or not value.isascii() or " " in value or is_wordy(value):
        return False
    pieces = compiled(rf"{WORD}|\d+").findall(value)
    has_own_case_changes = sum(map(str.isupper, value)) > len(value) / 4 and not value.isupper()
    return len(pieces) >= max(4, len(value) // 6) and (has_digit(value) or has_own_case_changes)


def is_scrambled(value: str) -> bool:
    """Whether a value is so plainly random that its brackets, dots and equals signs are not syntax."""
    has_all_classes = has_digit(value) and not value.islower() and not value.isupper()
    has_long_words = sum(len(word) >= 6 and _is_pronounceable(word) for word in words(value)) >= 2
    return has_digit(value) and not has_long_words and is_generated(value, 10 if has_all_classes else 22)


def is_digest(value: str) -> bool:
    """Commit hashes, checksums and UUIDs, which are secret only where a name says so."""
    return bool(compiled(DIGEST).fullmatch(value[:SAMPLE]))


def is_stand_in(value: str) -> bool:
    """Whether a value is a placeholder, a variable, a template, a mask or a tutorial's default."""
    if REDACTED[:-1] in value or compiled(STAND_IN).search(value[:SAMPLE]) or compiled(RUN_TOGETHER).fullmatch(value):
        return True
    parts = words(value)
    if STAND_IN_WORDS.intersection(parts) and is_wordy(value):
        return True
    return bool(compiled(r"[A-Za-z_ :/-]+").fullmatch(value)) and FILLER_WORDS.issuperset(parts)


def is_name(value: str) -> bool:
    """The name of a secret rather than a secret: `DB_PASSWORD`, `tls-secret`, `userToken`."""
    if compiled(TYPE_NAME).fullmatch(value[:SAMPLE]):
        return True
    if not compiled(r"[A-Za-z_./:-]+|[a-z_]+\d|[A-Z0-9]+(?:_[A-Z0-9]+)+").fullmatch(value[:SAMPLE]):
        return False
    is_constant = value.isupper() and "_" in value and is_wordy(value)
    return is_constant or not CREDENTIAL_WORDS.isdisjoint(words(value)[-2:])


def is_location(value: str) -> bool:
    return bool(compiled(LOCATION).match(value[:SAMPLE]))


def is_code(value: str) -> bool:
    return bool(compiled(CODE).match(value[:SAMPLE])) and not is_scrambled(value)


def is_literal(value: str) -> bool:
    """Whether a value is spelled out. Enough where the position alone proves that a value is a password."""
    return len(value) >= 3 and not is_stand_in(value) and not is_name(value)


def is_password_like(value: str) -> bool:
    """Whether a value is unlike any word, number or technical term, so that it stands out even in a sentence."""
    value = value[:SAMPLE]
    if len(value) < 6 or not value.isascii() or not any(map(str.isalpha, value)) or " " in value:
        return False
    if len(value) < 30 and compiled(TECHNICAL_TERM).fullmatch(value.lower()):
        return False
    return has_digit(value) or bool(compiled(r"[A-Za-z][!@#$%^&]+[A-Za-z]").search(value)) or is_generated(value, 12)
