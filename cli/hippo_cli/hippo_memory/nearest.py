"""The commands, flags and MCP tools of hippo-memory that are not here, each with what comes nearest."""

from collections.abc import Sequence

_ERASE = "`hippo forget ID`, which also keeps the text from being learned or imported again"
_RANKING = "`hippo explain QUERY`, which shows each factor of the one ranking"
_TRAIL = "`hippo session resume`"
_PARENTS = "`hippo inspect ID`, which lists what a pattern was made from"

# A command, with its subcommand if only that is missing.
COMMANDS = {
    "reject": _ERASE,
    "rejections": "`hippo audit list`, which shows the ids that were forgotten",
    "unreject": "`hippo remember TEXT`, which lets a forgotten text return",
    "serve": "the Python client `hippo_client` or `hippo mcp`, and `hippo peer serve` for other machines",
    "auth": "`hippo peer credential` and `hippo peer revoke`",
    "goal": "`hippo snapshot save`",
    "predict": "`hippo remember TEXT --tag prediction`",
    "incident": "`hippo remember TEXT --error --tag incident`",
    "process": "`hippo remember TEXT --tag process`",
    "policy": "`hippo remember TEXT --pin`",
    "skill": "`hippo remember TEXT --tag skill`",
    "brief": "`hippo context`",
    "project-brief": "`hippo context`",
    "note": "`hippo remember TEXT --scope private`",
    "customer-note": "`hippo remember TEXT --scope private`",
    "graph": _PARENTS,
    "dag": _PARENTS,
    "drill": _PARENTS,
    "assemble": _TRAIL,
    "refine": "`hippo sleep`, which words the patterns",
    "eval": _RANKING,
    "provenance": "`hippo inspect ID`",
    "correction-latency": "`hippo audit list`, which dates each correction",
    "slack": "`hippo import --slack PATH`",
    "github": "`hippo learn --git`",
    "codex-run": "`hippo hook install codex`, after which `codex` needs no wrapper",
    "audit prune": "`hippo audit list --limit N`; the log holds no text, and is not pruned",
    "session complete": "`hippo session log --type session_complete --content TEXT`",
    "trace record": "`hippo remember TEXT --tag trace`",
}

_SEARCH_FLAGS = dict.fromkeys(
    "--hops --max-neighbors --graph- --reranker --rerank-utility --goal --session-id --no-mmr --mmr-lambda --physics "  # noqa: SIM905
    "--classic --multihop --equal-sources --local-bump --evc-adaptive --filter-conflicts --value-aware "
    "--salience-threshold --outcome".split(),
    _RANKING,
)
# By command. A flag matches by its start, so that one entry covers a family.
FLAGS = {
    "recall": _SEARCH_FLAGS,
    "explain": _SEARCH_FLAGS,
    "remember": {
        "--extract": "`hippo capture --stdin`, which takes the facts out of a text",
        "--force": "`hippo remember TEXT` alone, which drops nothing as unimportant",
    },
    "forget": dict.fromkeys(("--archive", "--reason"), f"{_ERASE}, or `hippo invalidate --id ID --reason TEXT`"),
    "resolve": dict.fromkeys(("--reject-loser", "--reason"), "`--forget`, which also keeps the text from returning"),
    "import": dict.fromkeys(("--vault", "--name"), "`hippo import --markdown FOLDER --tag NAME`"),
    "embed": dict.fromkeys(("--global", "--reset-physics"), "`hippo embed`, which covers your own notes too"),
}

TOOLS = {
    "hippo_assemble": "hippo_recall with include_continuity",
    "hippo_drill": "hippo_recall, since a pattern's episodes stay searchable",
    "hippo_predict_baserate": "hippo_recall",
}


def advice(words: Sequence[str], unknown_flag: str = "") -> str | None:
    """Say what to run instead, for a command line that could not be run, if hippo-memory would have run it."""
    for name in (" ".join(words[:2]), *words[:1]):
        if name in COMMANDS:
            return missing(f"`{name}`", COMMANDS[name])
    for start, nearest in FLAGS.get(words[0] if words else "", {}).items():
        if unknown_flag.startswith(start):
            return missing(f"`{words[0]} {unknown_flag}`", nearest)
    return None


def missing(name: str, nearest: str) -> str:
    return f"hippo-memory's {name} is not part of Hippo Mesh. The nearest is {nearest}."
