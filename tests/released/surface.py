"""All that programs can rely on, as lines of text. A release may add lines, and may never lose one."""

import importlib
import inspect
import pkgutil
import shlex
from dataclasses import fields, is_dataclass

import click

import hippo_client
from hippo_cli.agent_tools import TOOLS
from hippo_cli.main import hippo
from hippo_proto import v1
from tests.projects import LESSON

# In order, so that each has something to report.
DAY = """
    remember 'The dev server uses port 9090'
    learn --git
    share --auto --dry-run
    sleep
    recall timeout
    explain timeout
    outcome --good
    inspect mem_000000000001
    trace mem_000000000001
    list
    export
    conflicts
    review
    shared
    unshare mem_000000000001
    wm push --content Note
    wm read
    snapshot save --task Port --summary Half --next-step Test
    handoff create --summary Ported
    session log --id s1 --content Tested
    session resume
    context timeout
    decide 'Use PostgreSQL'
    decide list
    forget mem_000000000001
    audit list
    status
    node status
    peer card --name laptop
    peers
    sync
"""


def surface(project):
    return {*_messages(), *_flags(hippo, "hippo"), *_python(), *_json_keys(project)}


def _messages():
    for module in pkgutil.iter_modules(v1.__path__):
        if module.name.endswith("_pb2"):
            file = importlib.import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR
            for method in (method for service in file.services_by_name.values() for method in service.methods):
                reply = "stream " * method.server_streaming + method.output_type.name
                yield f"rpc {method.full_name}({method.input_type.name}) {reply}"
            for field in (field for message in file.message_types_by_name.values() for field in message.fields):
                kind = field.message_type.name if field.message_type else f"type{field.type}"
                yield f"field {field.full_name} = {field.number} {'repeated ' * field.is_repeated}{kind}"
            for enum in file.enum_types_by_name.values():
                yield from (f"enum {enum.full_name}.{value.name} = {value.number}" for value in enum.values)


def _flags(command, path):
    yield f"command {path}"
    for option in (param for param in command.params if isinstance(param, click.Option)):
        yield from (f"flag {path} {name}" for name in option.opts + option.secondary_opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _flags(command.get_command(context, name), f"{path} {name}")


def _python():
    for name in hippo_client.__all__:
        value = getattr(hippo_client, name)
        yield f"python {name}"
        yield from (f"python {name}.{field.name}" for field in (fields(value) if is_dataclass(value) else ()))
    for name, method in inspect.getmembers(hippo_client.Client, inspect.isfunction):
        if not name.startswith("_"):
            yield from (f"python Client.{name}({argument})" for argument in inspect.signature(method).parameters)
    for name, tool in TOOLS.items():
        yield from (f"mcp {name}({argument})" for argument in inspect.signature(tool.function).parameters)


def _json_keys(project):
    held = {"content": "Always restart db7.corp.internal first", "declared": "universal"}
    project.load({"id": "mem_000000000001", "content": LESSON}, {"content": "The dev server uses port 8080"}, held)
    project.commit("fix: close the cursor before retrying\n\nThe pool leaked a connection on every timeout.")
    project.commit("Migrate from webpack to vite")
    for line in DAY.strip().splitlines():
        words = shlex.split(line)
        yield from (f"json {' '.join(words[:2])}: {key}" for key in _keys(project.json(*words), ""))


def _keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(("breakdown", "layers", "projects")):  # whose keys are data
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(item, f"{path}.{key}")
