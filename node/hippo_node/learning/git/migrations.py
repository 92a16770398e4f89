"""A commit that replaces or removes a tool, and the memories that this outdates."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hippo_engine.git import git
from hippo_engine.words.technologies import WORDLIKE_TOOLS
from hippo_node.learning.git.commits import Commit
from hippo_node.learning.git.names import CODE, is_plain_word
from hippo_node.learning.git.replacements import replacements_in
from hippo_node.project.commit_message import parse_message

SOURCE_FOLDERS = ("src", "lib")

CONTEXT = 40  # characters looked at on each side of a name
FILES_IN_USE = 3  # fewer than this may be leftovers
NOT_SOURCE = ("*.md", "*.rst", "*.txt", "*.lock", "*-lock.*", "*.sum", "*change*log*", "docs", "vendor")

# What stands before a name in a memory that already knows it is gone, and what stands after.
GONE_BEFORE = re.compile(
    r"(?:\b(?:no longer|stopped|never|not|avoid)|n't) (?:use[sd]?|using|need|add|install|depend on)(?: the)? \W?$"
    r"|\b(?:removed|dropped|replaced|renamed|instead of)(?: the)? \W?$"
    r"|\b(?:migrated|moved|switched)(?: away)? (?:from|off) \W?$",
    re.IGNORECASE,
)
GONE_AFTER = re.compile(
    r"\W{0,3} (?:is|are|was|were|has been) (?:now )?(?:removed|dropped|replaced|renamed|gone|no longer used)\b",
    re.IGNORECASE,
)

# What shows that an ordinary word is meant as a name.
CODE_BEFORE = re.compile(
    r"(?:`|\w\.|::|\b(?:import|install|uninstall|pin|npx) |require\(['\"]|from ['\"])$", re.IGNORECASE
)
CODE_AFTER = re.compile(
    r"`|\(|\.[A-Za-z_]|::|/\w|(?:[=<>~]=|@| v?)\d+\.\d| --?[a-z]"
    r"| (?:library|package|module|crate|gem|plugin|dependency|function|method|class|option|flag|folder|directory)\b"
)
TOOL_BEFORE = re.compile(r"\b(?:us(?:e[sd]?|ing)|with|via|run|prefer|upgrad(?:e|ing)) $", re.IGNORECASE)
SINGULAR_VERB = re.compile(r"'s | (?:(?:always|never|only|silently) )?(?:is|has|doesn't|[a-z]+[^\Wsu]s)\b")
SENTENCE_START = re.compile(r"(?:^\W*|[.!?:;\n]\s*)$")


@dataclass(frozen=True)
class Migration:
    old: str
    new: str  # "" when the old thing was only removed

    @property
    def search_terms(self) -> tuple[str, ...]:
        """A memory that this migration outdates holds at least one of these, as a phrase."""
        kept = spellings(self.new)
        return tuple(name for name in spellings(self.old) if name == self.old or name not in kept)


def migrations_of(commit: Commit) -> list[Migration]:
    """Return a migration for each old name: what the message says, and then what the changed files show."""
    removed = [(name, "") for name in commit.removed_dependencies]
    found: dict[str, Migration] = {}
    for old, new in (*replacements_in(parse_message(commit.message)), *commit.moved_paths, *removed):
        found.setdefault(old.lower().rstrip("/"), Migration(old, new))
    return list(found.values())


def spellings(name: str) -> tuple[str, ...]:
    """The name, and the other ways in which notes refer to a package or a module."""
    path = PurePosixPath(name)
    others = []
    if re.fullmatch(r"\w+(-\w+)+", name):
        others.append(name.replace("-", "_"))  # as Python and Rust import it
    elif len(path.parts) > 1 and not name.startswith("@"):
        parts = path.parts[1:] if path.parts[0] in SOURCE_FOLDERS else path.parts
        if len(parts) > 1 and path.suffix in ("", ".py"):
            others.append(".".join(parts).removesuffix(".py"))
        if path.suffix:
            others.append("/".join(path.parts[-2:]))
    return tuple(dict.fromkeys([name, *others]))


def outdates(migration: Migration, text: str) -> bool:
    """Whether a text names the old thing, and neither names the new one nor says that the old one is gone."""
    mentions = [mention for name in migration.search_terms for mention in _mentions(name, text)]
    if not mentions or any(GONE_BEFORE.search(before) or GONE_AFTER.match(after) for before, after in mentions):
        return False
    successors = set(spellings(migration.new)) - {"", *spellings(migration.old)}
    # The new name may lie inside the old one, as "auth" does in "legacy/auth".
    rest = re.sub(_whole(migration.old), " ", text, flags=re.IGNORECASE) if migration.new in migration.old else text
    return not any(_mentions(name, rest) for name in successors)


def still_in_use(checkout: Path, migration: Migration) -> bool:
    """Whether the committed code goes on using the old name: "use Y instead of X" often speaks of one call.

    It searches the whole tree, so ask only about a migration that would outdate a memory.
    """
    if _is_word(migration.old) or re.search(rf"(?<!\w){re.escape(migration.old.rstrip('/'))}(?!\w)", migration.new):
        return False  # every comment with the word, or every use of the new name, would count
    excluded = [f":(exclude,icase){pattern}" for pattern in NOT_SOURCE]
    search = ("grep", "--no-textconv", "--no-color", "-I", "-l", "-w", "-F", "-e", migration.old)
    return len((git(checkout, *search, "HEAD", "--", ".", *excluded) or "").splitlines()) >= FILES_IN_USE


def _mentions(name: str, text: str) -> list[tuple[str, str]]:
    """What stands before and after each place where the text uses the whole name as a name."""
    found = []
    for match in re.finditer(_whole(name), text, re.IGNORECASE):
        before, after = text[max(0, match.start() - CONTEXT) : match.start()], text[match.end() : match.end() + CONTEXT]
        if not _is_word(name) or _is_meant_as_name(match[0], before, after):
            found.append((before, after))
    return found


def _whole(name: str) -> str:
    """A pattern for the name that does not match inside a longer one. Scripts without spaces may touch it."""
    start = r"(?<![A-Za-z0-9_@-])"
    if "/" in name or "." not in name:  # only a bare file name is the same thing at the end of any path
        start += r"(?:(?<![A-Za-z0-9_]/)|(?<=\.com/)|(?<=\.org/))"  # a Go module may come with its host
    end = "" if name.endswith("/") else r"(?![A-Za-z0-9_]|-[A-Za-z0-9])"
    return start + re.escape(name) + end


def _is_word(name: str) -> bool:
    return name.isalpha() and not CODE.search(name) and is_plain_word(name)


def _is_meant_as_name(word: str, before: str, after: str) -> bool:
    if CODE_BEFORE.search(before) or CODE_AFTER.match(after):
        return True
    if word.lower() not in WORDLIKE_TOOLS:
        return False
    if SENTENCE_START.search(before):
        return bool(SINGULAR_VERB.match(after))  # "requests has no timeout", but not "Requests are slow"
    return word[0].isupper() or bool(TOOL_BEFORE.search(before))
