"""The `hippo` entry point. It imports only the command that runs, and turns errors into messages."""

import atexit
import gc
import io
import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from hippo_engine.local.address import address_of, check_can_listen, spawn
from hippo_engine.local.project import find_home, find_project
from hippo_proto import __version__
from hippo_proto.errors import HippoError, NotFoundError
from hippo_proto.limits import check_encoding

# Help section -> command -> "module:attribute" under hippo_cli.commands.
COMMANDS = {
    "Every day": {
        "init": "init:init",
        "remember": "remember:remember",
        "recall": "recall:recall",
        "context": "recall:context",
        "outcome": "correct:outcome",
        "sleep": "sleep:sleep",
        "status": "status:status",
    },
    "Look closer": {
        "list": "browse:list_memories",
        "inspect": "browse:inspect",
        "trace": "browse:trace",
        "audit": "browse:audit",
        "explain": "recall:explain",
        "dashboard": "dashboard:dashboard",
    },
    "Correct": {
        "pin": "correct:pin",
        "unpin": "correct:unpin",
        "restore": "correct:restore",
        "supersede": "correct:supersede",
        "invalidate": "correct:invalidate",
        "conflicts": "correct:conflicts",
        "resolve": "correct:resolve",
        "dedup": "sleep:dedup",
        "forget": "correct:forget",
    },
    "Coding agents": {
        "setup": "install:setup",
        "hook": "install:hook",
        "mcp": "mcp:mcp",
        "watch": "watch:watch",
        "catch-up": "catch_up:catch_up",
        "capture": "capture:capture",
        "rules": "rules:rules",
        "session-rules": "rules:session_rules",
    },
    "Carry work on": {
        "wm": "work:wm",
        "snapshot": "work:snapshot",
        "handoff": "work:handoff",
        "session": "work:session",
        "current": "work:current",
        "decide": "decide:decide",
    },
    "Share": {
        "repo": "repo:repo",
        "share": "share:share",
        "unshare": "share:unshare",
        "shared": "share:shared",
        "promote": "share:promote",
        "review": "review:review",
    },
    "Machines and teams": {
        "sync": "peering.sync:sync",
        "peer": "peering.peer:peer",
        "peers": "peering.peers:peers",
        "circle": "peering.circle:circle",
    },
    "In and out": {
        "learn": "sleep:learn",
        "import": "imports:import_",
        "export": "export:export",
        "mirror": "export:mirror",
    },
    "Upkeep": {
        "doctor": "upkeep:doctor",
        "backup": "upkeep:backup",
        "adopt": "upkeep:adopt",
        "embed": "upkeep:embed",
        "config": "config:config",
        "completion": "config:completion",
        "node": "node:node",
        "daily-runner": "upkeep:daily_runner",
        "uninstall": "uninstall:uninstall",
    },
    "For hooks written for hippo-memory": {
        "session-end": "session_hooks:session_end",
        "last-sleep": "session_hooks:last_sleep",
        "pre-compact": "session_hooks:pre_compact",
        "compact-resume": "session_hooks:compact_resume",
    },
}
_TARGETS = {name: target for section in COMMANDS.values() for name, target in section.items()}
# What `hippo --help` shows, in the order in which a first week needs them.
FIRST_WEEK = {
    "init": "Give this project a memory, and connect your agents",
    "catch-up": "Have an agent draw lessons from your earlier sessions",
    "rules": "List or drop the rules that open each session",
    "remember": "Save a lesson yourself",
    "recall": "Search the lessons",
    "forget": "Erase a lesson for good",
    "status": "See what is stored, and whether it is working",
    "dashboard": "Browse and edit it all in a browser",
    "repo": "Share this repository's lessons through git",
    "circle": "Share general lessons with a team",
    "review": "Decide on lessons that wait for a person",
    "doctor": "Find out what is wrong",
}
_WORDS = "hippo.words"  # the command line, in the context's `meta`
_TYPESET_DASH = re.compile(r"^-?[‐-―−－]{1,2}-?(?=[a-zA-Z][\w-]*(?:=|$))")
_EVERYDAY = ("recall", "context", "remember")
# What other tools call it.
_SYNONYMS = {
    **dict.fromkeys(("search", "find", "query"), "recall"),
    **dict.fromkeys(("add", "save", "store"), "remember"),
    **dict.fromkeys(("rm", "remove", "delete"), "forget"),
    **dict.fromkeys(("show", "get"), "inspect"),
    **dict.fromkeys(("push", "pull"), "sync"),
    **dict.fromkeys(("edit", "update"), "supersede"),
    "ls": "list",
    "install": "init",
    "team": "circle",
    "pair": "peer",
    "join": "peer join",
    "invite": "peer invite",
    "ui": "dashboard",
    "stats": "status",
    "version": "--version",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_TARGETS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _TARGETS:
            return _load(cmd_name)
        if ctx.resilient_parsing:  # a shell is completing a word
            return None
        if cmd_name in _SYNONYMS:
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {_SYNONYMS[cmd_name]!r}?")
        raise click.NoSuchCommand(cmd_name, possibilities=_TARGETS, ctx=ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = _with_plain_dashes(args)
        ctx.meta[_WORDS] = tuple(args)
        if args in (["help", "--all"], ["--help", "--all"], ["help", "all"]):
            args = ["--help"]
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] in ([], ["help"]) else args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            from hippo_cli.hippo_memory.nearest import advice

            flag = error.option_name if isinstance(error, click.NoSuchOption) else ""
            if message := advice(ctx.meta[_WORDS], flag):
                raise NotFoundError(message) from None
            # A command that was called the wrong way shows the right one. Other usage errors say enough.
            if type(error) in (click.UsageError, click.MissingParameter) and error.ctx and error.ctx is not ctx:
                examples = (error.ctx.command.epilog or "").removeprefix("\b")
                raise click.UsageError(f"{error.format_message()}\n{examples}", error.ctx) from None
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if ctx.meta.get(_WORDS, ())[-1:] not in (("--all",), ("all",)):
            with formatter.section("Commands"):
                formatter.write_dl(list(FIRST_WEEK.items()))
            return
        for title, names in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(14), _load(name).get_short_help_str(80)) for name in names])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)  # without --help and --version, to save room


def _with_plain_dashes(words: list[str]) -> list[str]:
    """Give options back the two hyphens that a word processor made a dash of. What follows `--` is left as it is."""
    end = words.index("--") if "--" in words else len(words)
    return [*(_TYPESET_DASH.sub("--", word) for word in words[:end]), *words[end:]]


def _load(name: str) -> click.Command:
    module, attribute = _TARGETS[name].split(":")
    gc.disable()  # importing gRPC makes many objects and no garbage
    try:
        command: click.Command = getattr(import_module(f"hippo_cli.commands.{module}"), attribute)
    finally:
        gc.enable()
    return command


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`hippo help --all` lists every command, and `hippo help COMMAND` explains one.",
)
@click.version_option(__version__, "--version", "-v", message="%(version)s")
def hippo() -> None:
    """Memory for coding agents, so that a mistake is made only once."""


def run() -> None:
    atexit.register(gc.freeze)  # or Python would spend a tenth of a command on collecting, just before it exits
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_DNS_RESOLVER", "native")  # gRPC's own resolver knows no mDNS or VPN names
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # we only fork to exec, and gRPC's fork handlers can hang
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        for word in sys.argv[1:]:
            check_encoding("command line", word)
        _start_node_early(sys.argv[1:])
        hippo(prog_name="hippo")
    except HippoError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'hippo'}: {error.strerror or error}. Check the path, its permissions and the disk.")


def _start_node_early(words: list[str]) -> None:
    """Start a cold node before gRPC is imported here, so that the two processes load side by side."""
    if len(words) < 2 or words[0] not in _EVERYDAY or not {"-h", "--help", "--global"}.isdisjoint(words):
        return
    with suppress(HippoError, OSError):  # the command will meet the same trouble, and deal with it
        project = find_project(Path.cwd())
        address = address_of(project, find_home())
        if os.name == "posix" and not os.environ.get("HIPPO_IN_PROCESS") and not address.answers():
            check_can_listen(address)
            spawn(project, address)


def _fail(message: str) -> NoReturn:
    from hippo_cli.output import warn  # which imports gRPC

    warn(message)
    sys.exit(1)
