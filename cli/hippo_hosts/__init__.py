"""The coding agents that Hippo Mesh works in. Each is one file with one `Host`: its events, answers and settings.

`hippo-hook` imports a host's file on every event, so these files import neither pathlib, typing nor dataclasses.
"""

from hippo_hosts.host import Host

NAMES = ("claude-code", "codex", "copilot", "cursor", "gemini", "opencode", "openclaw", "pi")


def host_named(name: str) -> Host:
    """Return a host, or raise NotFoundError for a name that is not in `NAMES`."""
    if name not in NAMES:
        from hippo_proto.errors import NotFoundError

        raise NotFoundError(f"There is no host {name!r}. The hosts are {', '.join(NAMES)}.")
    host: Host = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["HOST"]).HOST
    return host


def all_hosts() -> list[Host]:
    return [host_named(name) for name in NAMES]
