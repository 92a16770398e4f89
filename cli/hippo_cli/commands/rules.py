"""Seeing and dropping the rules that open each session."""

import click

from hippo_cli.arguments import ID
from hippo_cli.output import example, json_option, report, say, say_json
from hippo_cli.session import connect
from hippo_engine.local.text import excerpt
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.capture_pb2_grpc import CapturingStub

_REACH = {"user-global": " (all your projects)", "global": " (from another of your machines)"}


@click.group(invoke_without_command=True, epilog=example("hippo rules", "hippo rules drop mem_1a2b3c4d5e6f"))
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List or drop the rules that open each session."""
    if context.invoked_subcommand is None:
        context.invoke(list_rules, as_json=as_json)


@rules.command("list", epilog=example("hippo rules list --json"))
@json_option
def list_rules(as_json: bool) -> None:
    """List the project's rules and your own, the newest first."""
    standing = _node().ListRules(pb.Empty()).rules
    lines = [f"[{rule.id}] {excerpt(rule.content, 400)}{_REACH.get(rule.origin, '')}" for rule in standing]
    none = 'No rules yet. Correct your agent, or run `hippo remember --pin "Use pnpm, not npm"`.'
    report(as_json, {"rules": list(standing)}, "\n".join(lines) or none)


@rules.command(epilog=example("hippo rules drop mem_1a2b3c4d5e6f"))
@click.argument("id", type=ID)
@json_option
def drop(id: str, as_json: bool) -> None:
    """Stop telling agents a rule."""
    rule = _node().DropRule(pb.MemoryId(id=id))
    report(as_json, rule, f"Dropped [{rule.id}] {excerpt(rule.content)}\n`hippo restore {rule.id}` brings it back.")


@click.command("session-rules", epilog=example("hippo session-rules"))
@json_option
def session_rules(as_json: bool) -> None:
    """Print the project's rules and your own, as an agent is told them."""
    listed = _node().ListRules(pb.Empty())
    if as_json:
        say_json(listed)
    elif listed.text:
        say(listed.text.rstrip())


def _node() -> CapturingStub:
    return CapturingStub(connect(anywhere=True).channel)
