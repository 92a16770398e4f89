"""Secrets in records, where one field names a thing and another holds its value: cookie exports, env lists, tables.

Each format is read loosely into the same `Record`, since a paste is often cut short or stands inside other text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hippo_engine.secrets import values
from hippo_engine.secrets.assignments import is_secret
from hippo_engine.secrets.names import Role, role_of
from hippo_engine.secrets.patterns import Secret, Value, compiled, either, word_set
from hippo_engine.secrets.syntax import SCHEME, cookies_in, is_header_value

# Labels are compared in lower case, with letters alone.
NAME_LABELS = word_set(
    "name key variable var header setting parameter property field option env envvar id label "
    "parameterkey parametername optionname variablename keyname secretname cookie cookiename nameraw"
)
VALUE_LABELS = word_set(
    "value values val default defaultvalue currentvalue initialvalue parametervalue secretvalue stringvalue "
    "cookievalue content contentraw plaintextvalue"
)
COOKIE_LABELS = word_set("domain httponly hostonly samesite expirationdate expires expiry hostkey hostraw")
SECRET_FLAGS = word_set("sensitive masked secret issecret secured noecho")
SECRET_TYPES = word_set("secret securestring password secrettext")
MAX_DEPTH = 50

QUOTE = r"""\\{0,7}+["']"""  # escaped once for each string that the record stands in
LABEL = r"(?<![\w.-])[A-Za-z_][\w.-]{0,80}+"
SIGN = r"[ \t]{0,40}+(?:=>|[:=](?![:=/]))[ \t]{0,40}+"
PART = either(
    r"(?P<line>\n[ \t]*+|^[ \t]*+(?=- ++\S))(?P<dash>- ++)?(?=\S)",
    rf"<(?P<element>[\w:-]{{1,40}}+)(?: \w{{1,40}}+={QUOTE}(?i:true|false){QUOTE})?>(?P<content>[^<]*+)</(?P=element)>",
    r"(?<=[\"'])>(?P<body>[^<\n]++)(?=</)",
    rf"(?:(?P<heading>{LABEL})(?:{QUOTE})?(?:{SIGN}| )?)?(?P<open>[{{(\[]|(?<![\w\"'])<(?=\w))",
    r"(?P<close>[})\]]|/>|</\w)",
    rf"(?P<label>{LABEL})(?:{QUOTE})?{SIGN}(?:(?P<nested>(?=\r?\n))|[|>]-?\r?\n[ \t]*+)?",
)
FIELD_VALUE = either(
    rf"[bu]?(?P<quote>{QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\++.|[^\n\\]))*+)(?P=quote)?",
    r"""(?P<bare>(?:\$\{\{?[^{}\n]{0,100}+\}|[^\s"'\\,(){}\[\]<>])++)""",
)

SEPARATORS = (r"\t", r"[|│]", ",", ";", " {2,}")
# What stands between the cells and rows of a table in HTML, and between the rows of one in nested lists.
TABLE_MARKUP = either(
    r"(?P<cell></t[dh]>\s{0,40}+<t[dh]\b[^<>]{0,200}+>)",
    r"(?:\s{0,40}+</?t(?:[dhr]|able|head|body)\b[^<>]{0,200}+>)++",
    r"\],\s{0,40}+\[|\[\s{0,40}+\[|\]\s{0,40}+\]",
)
FLAG = r"""(?<!\S)--(?P<label>[\w-]{1,40}+)[ =](?!-)(?P<value>"[^"\n]*+"|'[^'\n]*+'|[^\s;]++)|(?<!\\)\n|&&|;"""
INSERT = r"(?i)\((?P<columns>[^()]{1,1000}+)\)\s{0,40}+values\b"
INSERTED_ROW = r"[\s,]{0,40}+\((?P<cells>(?:'[^']{0,5000}+'|\(\)|[^'()]){1,1000}+)\)"
INSERTED_CELL = r"\s*+(?:(?P<literal>(?:'[^']*+')++)[^,]*+|[^,]++)"
KUBERNETES_SECRET = r"kind\W{1,8}Secret\b"
DUMP_HEADER = r"COPY \S{1,200}+ \((?P<columns>[^()]{1,1000}+)\) FROM stdin"
NETSCAPE_COOKIE = r"(?<=\s)(?:TRUE|FALSE)\s++/\S*+\s++(?:TRUE|FALSE)\s++\d++[ \t]++(\S++)[ \t]++(\S++)"
DEVTOOLS_COOKIE = r"(?<!\S)([^\s]++) ?(?:\t| {2})\s*+(\S++) ?(?:\t| {2})\s*+(?:localhost|[\w-]*+\.[\w.-]++)\s++/"


class Record(NamedTuple):
    heading: str  # the name that it stands under, as in `variable "db_password" {`
    fields: dict[str, Value]
    indent: int | None = None  # where indentation ends it, and not a bracket


def recorded_secrets(text: str) -> Iterator[Secret]:
    for view in _views(text):
        is_manifest = bool(compiled(KUBERNETES_SECRET).search(view))
        for read in (_labelled_records, _cookie_lines, _table_rows, _command_flags, _inserted_rows):
            for record in read(view):
                yield from _secrets_of(record)
                yield from _secrets_in_map(record, is_manifest)


def _views(text: str) -> set[str]:
    """The text, also with its escapes made real and its tables in plain rows. Every offset stays as it is."""
    plain = text.replace("\\r\\n", "   \n").replace("\\n", " \n").replace("\\t", " \t")
    return {text, plain, compiled(TABLE_MARKUP).sub(_as_separator, plain) if "</t" in text or "]," in text else text}


def _as_separator(markup: re.Match[str]) -> str:
    return ("\t" if markup["cell"] else "\n").ljust(len(markup[0]))


def _label(text: str) -> str:
    return "".join(filter(str.isalpha, text[:80])).lower()


def _labelled_records(text: str) -> Iterator[Record]:
    """Yield the labelled values in JSON, YAML, HCL, XML and the reprs of programs."""
    if not compiled(r"(?i)val|default|content|cookies|kind\W{1,8}secret").search(text):
        return
    stack = [Record("", {})]
    position = line_start = 0
    while part := compiled(PART).search(text, position):
        position = part.end()
        if part["line"] is not None:
            line_start = part.start() + part["line"].startswith("\n")
            indent = part.end("line") - line_start
            while (top := stack[-1].indent) is not None and top >= indent:
                yield stack.pop()
            if part["dash"]:
                stack.append(Record(stack[-1].heading, {}, indent))
        elif part["open"]:
            stack.append(Record(part["heading"] or "", {}))
        elif part["nested"] is not None:
            stack.append(Record(part["label"], {}, part.start() - line_start))
        elif part["close"]:
            while len(stack) > 1 and stack[-1].indent is not None:
                yield stack.pop()
            if len(stack) > 1:
                yield stack.pop()
        else:
            label, value, position = _field(text, part)
            if label in stack[-1].fields:  # the next record has begun
                yield stack[-1]
                stack[-1] = stack[-1]._replace(fields={})
            stack[-1].fields[label] = value
        if len(stack) > MAX_DEPTH:
            yield stack.pop(1)
    yield from stack


def _field(text: str, part: re.Match[str]) -> tuple[str, Value, int]:
    """A field's label and value, and where to read on."""
    if not part["label"]:
        group = "content" if part["element"] else "body"
        return _label(part["element"] or "value"), _trimmed(text, *part.span(group)), part.end()
    match = compiled(FIELD_VALUE).match(text, part.end())
    if not match:
        return _label(part["label"]), Value("", part.end(), part.end(), quoted=False), part.end()
    group = "quoted" if match["quote"] else "bare"
    value = Value(match[group], *match.span(group), quoted=group == "quoted")
    holds_records = value.quoted and compiled(r"(?i)value\W{0,8}[:=]").search(value.text)
    return _label(part["label"]), value, value.start if holds_records else match.end()


def _trimmed(text: str, start: int, end: int) -> Value:
    whole = text[start:end]
    inner = whole.strip().strip("\\\"'`")
    start += whole.find(inner)
    return Value(inner, start, start + len(inner), quoted=True)


def _cookie_lines(text: str) -> Iterator[Record]:
    """A cookies.txt, and rows copied from a browser's table without its header."""
    for cue, pattern in (("TRUE", NETSCAPE_COOKIE), ("FALSE", NETSCAPE_COOKIE), ("/", DEVTOOLS_COOKIE)):
        if cue in text and ("\t" in text or "  " in text or cue != "/"):
            for row in compiled(pattern).finditer(text):
                yield Record("cookie", {"name": _trimmed(text, *row.span(1)), "value": _trimmed(text, *row.span(2))})


def _command_flags(text: str) -> Iterator[Record]:
    """A command such as `put-parameter --name X --type SecureString --value Y`."""
    fields: dict[str, Value] = {}
    for flag in compiled(FLAG).finditer(text) if "--val" in text else ():
        if flag["label"]:
            fields[_label(flag["label"])] = _trimmed(text, *flag.span("value"))
        else:
            yield Record("", fields)
            fields = {}
    yield Record("", fields)


def _inserted_rows(text: str) -> Iterator[Record]:
    """The rows of an SQL INSERT that names its columns."""
    for insert in compiled(INSERT).finditer(text) if "VALUES" in text or "values" in text else ():
        titles, position = insert["columns"].split(","), insert.end()
        while row := compiled(INSERTED_ROW).match(text, position):
            cells = compiled(INSERTED_CELL).finditer(text, *row.span("cells"))
            literals = {title: cell for title, cell in zip(titles, cells, strict=False) if cell["literal"]}
            yield from _row({title.strip(): _trimmed(text, *cell.span("literal")) for title, cell in literals.items()})
            position = row.end()


def _table_rows(text: str) -> Iterator[Record]:
    """The rows under a header that has a column of values, or a column such as `password`."""
    header: list[str] = []
    separator, end = "", -1
    for line in text.split("\n") if "\n" in text else ():
        start, end = end + 1, end + 1 + len(line)
        cells = _cells(text, start, end, separator) if header else []
        if len(cells) > 1:
            yield from _row(dict(zip(header, cells, strict=False)), is_whole=len(cells) == len(header))
        elif not compiled(r"[-+=─┼├┤ ]{3,}\s*+").fullmatch(line):
            header, separator = _header(text, start, end)


def _row(cells: dict[str, Value], *, is_whole: bool = True) -> Iterator[Record]:
    """A row as one record, and each of its cells as a value that its column names."""
    yield Record("", {_label(title): cell for title, cell in cells.items()})
    if is_whole:
        yield from (Record(title, {"value": cell}) for title, cell in cells.items())


def _header(text: str, start: int, end: int) -> tuple[list[str], str]:
    if dump := compiled(DUMP_HEADER).match(text, start, end):
        return dump["columns"].split(", "), r"\t"
    if compiled(r"(?i)val|default|pass|secret|token|key").search(text, start, end):
        for separator in SEPARATORS:
            titles = [cell.text for cell in _cells(text, start, end, separator)]
            are_titles = all(compiled(r"[\w*/ ()?-]{0,40}").fullmatch(title) for title in titles)
            is_code = separator in ",;" and not titles[-1]  # a list of arguments that goes on
            if are_titles and sum(map(bool, titles)) > 1 and not is_code:
                return titles, separator
    return [], ""


def _cells(text: str, start: int, end: int, separator: str) -> list[Value]:
    cells = []
    for mark in compiled(rf'"[^"]{{0,5000}}+"|(?P<separator>{separator})').finditer(text, start, end):
        if mark["separator"]:
            cells.append(_trimmed(text, start, mark.start()))
            start = mark.end()
    return [*cells, _trimmed(text, start, end)]


def _secrets_of(record: Record) -> Iterator[Secret]:
    held = [value for label, value in record.fields.items() if label in VALUE_LABELS and value.text]
    if not held:
        return
    names = [value.text[-80:] for label, value in record.fields.items() if label in NAME_LABELS]
    cookie_signs = len(COOKIE_LABELS.intersection(record.fields)) + ("cookie" in record.heading.lower())
    is_cookie = cookie_signs >= (1 if names else 2)
    names = names or [record.heading]
    role = _role(record, names)
    headers = {name.lower().rpartition("-")[2] for name in names}
    for value in held:
        scheme = compiled(rf"(?i){SCHEME} ").match(value.text) if "authorization" in headers else None
        if scheme and is_header_value(value.text[scheme.end() :]):
            yield Secret("authorization header", value.start + scheme.end(), value.end)
        elif "cookie" in headers and "=" in value.text.rstrip("="):
            yield from cookies_in(value.text, value.start)
        elif is_cookie and _looks_like_credential(value.text):
            yield Secret("cookie", value.start, value.end)
        elif role and is_secret(value, role, is_data=_is_data(record, value)):
            yield Secret(role.value, value.start, value.end)


def _secrets_in_map(record: Record, is_manifest: bool) -> Iterator[Secret]:
    """The values in a map of cookies, or in a Kubernetes Secret, whose keys may be any word."""
    heading = record.heading.lower()
    if heading == "cookies" and "value" not in record.fields:
        held = [value for value in record.fields.values() if values.is_generated(value.text, 16)]
    elif heading in ("data", "stringdata") and is_manifest:
        held = [value for value in record.fields.values() if values.is_password_like(value.text)]
    else:
        return
    literals = (value for value in held if values.is_literal(value.text) and not values.is_location(value.text))
    yield from (Secret("cookie" if heading == "cookies" else "secret", value.start, value.end) for value in literals)


def _role(record: Record, names: list[str]) -> Role | None:
    """What its name says of its value, or else a mark such as `sensitive = true`."""
    roles = {role_of(name, "") for name in names if name.count(" ") < 3}
    for label, value in record.fields.items():
        word = value.text[:20].lower()
        is_flagged = label in SECRET_FLAGS and word == "true"
        if is_flagged or label == "secretname" or (label == "type" and _label(word) in SECRET_TYPES):
            roles.add(Role.SECRET)
    return next((role for role in Role if role in roles), None)


def _is_data(record: Record, value: Value) -> bool:
    """Whether a plain word is the value itself. Between brackets, one without quotes is a variable."""
    return value.quoted or record.indent is not None


def _looks_like_credential(text: str) -> bool:
    if " " in text or values.is_stand_in(text) or values.is_location(text) or values.is_code(text):
        return False
    is_time = compiled(r"\d{4}-\d\d-\d\d\S*+|[\d.]{0,15}").fullmatch(text)
    is_long = len(text) >= 16 and (not values.is_wordy(text) or (text.isalnum() and values.has_digit(text)))
    return not is_time and (is_long or values.is_generated(text, 10))
