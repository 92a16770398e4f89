"""Writing a memory."""

from typing import Any

import click

from hippo_cli.arguments import ID, TextCommand
from hippo_cli.output import example, json_option, report
from hippo_cli.session import active_scope, global_option, node, paths_from_top, text_of
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import node_pb2 as pb

MIN_BYTES = 3  # not characters, since two make a word in Chinese


@click.command(
    cls=TextCommand,
    epilog=example(
        'hippo remember "requests has no default timeout; always pass timeout=" --error --universal',
        'hippo remember "Bare make test wipes the dev database" --before "make test" --unless APP_ENV=',
        "git log -1 --format=%B | hippo remember - --tag release",
    ),
)
@click.argument("text", nargs=-1, required=True)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat for more tags.")
@click.option("--error", is_flag=True, help="It records a mistake, and fades half as fast.")
@click.option("--pin", "--rule", "pinned", is_flag=True, help="It is a rule, and never fades.")
@global_option
@click.option("--repo", "for_repo", is_flag=True, help="It is for everyone who works in this repository.")
@click.option("--before", multiple=True, metavar="WORDS", help="Tell it before a command that starts with these words.")
@click.option("--unless", multiple=True, metavar="TEXT", help="But not if that command has this text.")
@click.option("--after", multiple=True, metavar="WORDS", help="Nor if this command has run since the last edit.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="It holds for these files, as in .gitignore.")
@click.option("--cite", "cites", multiple=True, metavar="PATH[:SYMBOL]", help="The code that it depends on.")
@click.option("--quote", help="For an agent: the user's own words, which make it a rule.")
@click.option("--replaces", type=ID, help="The memory that it supersedes.")
@click.option("--universal", is_flag=True, help="It would hold in any project, so sleep should share it.")
@click.option("--local", is_flag=True, help="It holds only here, and is never shared automatically.")
@click.option(
    "--verified",
    "confidence",
    flag_value="verified",
    help="You checked it. Only then is it shown to agents as verified.",
)
@click.option("--observed", "confidence", flag_value="observed", help="You saw it happen.")
@click.option("--inferred", "confidence", flag_value="inferred", help="You worked it out.")
@click.option(
    "--scope",
    help="A label to filter by. `private` is hidden unless asked for, and never leaves. Default: HIPPO_SCOPE.",
)
@click.option("--owner", help="Whose it is, for `forget --owner`.")
@click.option("--source", help="Where it came from, for `forget --source`.")
@click.option("--kind", help="What sort of record it is, such as raw or distilled.")
@click.option("--artifact-ref", help="The file, commit or ticket that it is about.")
@json_option
def remember(
    text: tuple[str, ...],
    tags: tuple[str, ...],
    error: bool,
    pinned: bool,
    user_wide: bool,
    universal: bool,
    local: bool,
    scope: str | None,
    as_json: bool,
    paths: tuple[str, ...],
    **labels: Any,
) -> None:
    """Store a lesson or a fact. With - as TEXT, read it from stdin."""
    if universal and local:
        raise click.UsageError("Give --universal or --local, not both.")
    content = text_of(text)
    if 0 < len(content.strip().encode()) < MIN_BYTES:
        raise InvalidInputError(f"The memory is under {MIN_BYTES} characters. Say more, and quote it.")
    request = pb.RememberRequest(
        content=content,
        scope=active_scope(scope),
        tags=tags,
        error=error,
        pinned=pinned,
        user_wide=user_wide,
        declared="universal" if universal else "local" if local else None,
        paths=paths_from_top(paths),
        **labels,
    )
    memory = node(anywhere=user_wide).Remember(request)
    report(as_json, memory, f"{'[global] ' if user_wide else ''}Remembered [{memory.id}] ({_standing(memory)})")


def _standing(memory: pb.Memory) -> str:
    moments = [*(f"before `{words}`" for words in memory.before), *(f"at {glob}" for glob in memory.paths)]
    facts = [memory.lesson_file or "pinned" * memory.pinned, f"told {', '.join(moments)}" * bool(moments)]
    return "; ".join(filter(None, facts)) or f"half-life {memory.half_life_days:g} days"
