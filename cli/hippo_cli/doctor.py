"""The checks of `hippo doctor`: the node's own, and the two that only a client can make."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hippo_cli.install.installer import Installer
from hippo_cli.output import progress
from hippo_client import launcher
from hippo_engine.local.address import address_of
from hippo_engine.local.project import Project, find_home
from hippo_node.server.doctor import Check, Finding, checks
from hippo_proto.errors import HippoError


@dataclass(frozen=True)
class Result:
    name: str
    status: str
    detail: str
    fixed: bool


def examine(project: Project | None, *, fix: bool) -> list[Result]:
    # The node comes first, since a hung one may hold the store.
    named: dict[str, Check] = {"node": partial(_node, project)} if project else {}
    named.update(checks(project, find_home()), hooks=partial(_hooks, project))
    results: list[Result] = []
    with progress() as show:
        for name, check in named.items():
            show("Checking", len(results), len(named))
            results.append(_result(name, check, fix))
    return results


def _result(name: str, check: Check, fix: bool) -> Result:
    found = _finding(check)
    if found.repair and fix:
        after = _finding(check, found.repair)
        return Result(name, after.status, after.detail, fixed=after.status == "ok")
    hint = " `hippo doctor --fix` repairs it." if found.repair else ""
    return Result(name, found.status, found.detail + hint, fixed=False)


def _finding(check: Check, repair: Callable[[], object] | None = None) -> Finding:
    try:
        if repair:
            repair()
        return check()
    except (HippoError, OSError) as error:
        return Finding("problem", str(error))


def _node(project: Project) -> Finding:
    address = address_of(project, find_home())
    try:
        info = launcher.describe(address)
    except HippoError:
        return Finding("problem", "It does not answer.", partial(launcher.stop, address))
    return Finding("ok", f"running as process {info.pid}" if info else "not running; any command starts it")


def _hooks(project: Project | None) -> Finding:
    installer = Installer(find_home(), dry_run=True)
    present, advice = installer.present_hosts(), []
    for host in present:
        states = {"": installer.state(host)}  # by the flag that installs them
        if project and (here := installer.state(host, project.checkout)) != "absent":
            states[" --project"] = here
        for flag, state in states.items():
            if state in ("outdated", "unreadable") or (state == "absent" and len(states) == 1):
                advice.append(f"In {host.name} they are {state}: run `hippo hook install {host.name}{flag}`.")
    if advice:
        return Finding("warning", " ".join(advice))
    return Finding("ok", ", ".join(host.name for host in present) or "no coding agent found")
