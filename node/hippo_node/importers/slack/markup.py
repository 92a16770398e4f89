"""Slack's message markup as plain text. Pure."""

import re
from collections.abc import Mapping

from hippo_node.importers.loose import as_time
from hippo_node.text_files import tidied

_FORM = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE_OR_STYLE = re.compile(
    r"(```.*?```|`[^`\n]+`)|(?<![^\s(\"'])([*_~])([^\s*_~](?:[^\n*_~]{0,500}[^\s*_~])?)\2(?![^\s)\"'.,:;!?])", re.DOTALL
)


def plain_text(text: str, names: Mapping[str, str]) -> str:
    """`names` has those of users and channels, by id."""
    resolved = _FORM.sub(lambda form: _resolved(form[1], form[2], names), _CODE_OR_STYLE.sub(_unstyled, tidied(text)))
    return resolved.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _unstyled(found: re.Match[str]) -> str:
    # Struck text was taken back, and must not read as if it stood.
    return found[1] or (f"~~{found[3]}~~" if found[2] == "~" else found[3])


def _resolved(target: str, label: str | None, names: Mapping[str, str]) -> str:
    sigil, id = target[0], target[1:]
    if sigil in "@#":
        return sigil + (names.get(id) or label or id)
    if sigil == "!":
        kind, _, rest = id.partition("^")
        if kind == "date":
            moment = as_time(rest.partition("^")[0])
            return label or (f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "")
        return "@" + (label or rest or kind).lstrip("@")
    if label is None and ":" not in target:  # no link, so it stays, as `<private>` must
        return f"<{target}>"
    address = target.removeprefix("mailto:").removeprefix("tel:")
    if label and address.partition("//")[2].rstrip("/") != label.rstrip("/") and label != address:
        return f"{label} ({address})"
    return label or address
