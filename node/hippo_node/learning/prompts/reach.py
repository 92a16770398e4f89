"""Where a rule holds and which command it forbids, as far as its own words leave no doubt."""

import glob
import re

from hippo_node.caller import Caller
from hippo_node.project.manifests import package_of

_HERE = re.compile(r"(?i)\bthis (?:package|folder|directory|workspace|crate)\b")
_IN_FOLDER = re.compile(r"(?i)(?:^|[,.] )in `?(?:\./)?([\w@][\w@.-]*(?:/[\w@][\w@.-]*)++)/?`?[ ,]")
_FURTHER = re.compile(
    r"(?i)\b(?:(?:mono)?repo\w*|projects?|code ?base|everywhere|(?:all|every) (?:\w+ )?packages?"
    r"|git|commit\w*|push\w*|branch\w*|pull requests?|PRs?)\b"  # all packages share one history
)
_INSTALLERS = "npm|npx|yarn|pnpm|bun|pip3?|pipenv|poetry|conda|uv"
_FORBIDS = re.compile(
    rf"""(?ix) (?:(?:from\ now\ on|(?:in|for)\ this\ \w+),?\ )? (?:please\ )?
    (?: (?:never|don['’]?t(?:\ ever)?|do\ not)\ (?:use|run) | (?:always\ |we\ )?use\ \S+,?\ (?:not|never|instead\ of) )
    \ (?: `(?P<command>[a-z][\w-]*\ [\w -]+)` | `?(?P<tool>{_INSTALLERS})`? )
    (?:\ (?:here|again|from\ now\ on|in\ this\ \w+))* (?:[.!]*$|:)"""
)


def place_of(text: str, caller: Caller, *, is_rule: bool) -> tuple[str, ...]:
    """Return the paths of a lesson that was given none. A rule given in a package holds there, unless it says more."""
    if (named := _IN_FOLDER.search(text)) and (caller.checkout / named[1]).is_dir():
        place = named[1]
    elif _HERE.search(text):
        place = package_of(caller.checkout, caller.folder) or caller.folder
    else:
        place = package_of(caller.checkout, caller.folder) if is_rule and not _FURTHER.search(text) else ""
    return (f"/{glob.escape(place)}/",) if place else ()


def forbidden_command(rule: str) -> tuple[str, ...]:
    """Return the trigger of a rule that says no more than "Never use npm here" or "Use pnpm, not npm"."""
    found = _FORBIDS.match(rule)
    return (found["command"] or found["tool"].lower(),) if found else ()
