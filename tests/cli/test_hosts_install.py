"""`hippo hook install | uninstall | list` against settings as people keep them."""

import json
import shlex
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pyjson5
import pytest

from hippo_cli.agent_tools import TOOLS
from hippo_hosts.editing.draft import MAX_FILE_MIB, Draft, Ledger
from hippo_hosts.editing.programs import Programs
from hippo_proto.errors import UnavailableError
from tests.cli.agent_home import home, put, snapshot

__all__ = ["home"]

HOSTS = ["claude-code", "codex", "copilot", "cursor", "gemini", "opencode", "openclaw", "pi"]
HOOK = str(Path(sys.executable).with_name("hippo-hook"))
OWN_HOOKS = {"theme": "düster", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}]}}
SETTINGS = {
    ".claude/settings.json": json.dumps(OWN_HOOKS, indent="\t", ensure_ascii=False),
    ".claude.json": '{"numStartups": 1e3, "mcpServers": {}, "projects": {"/a": {"mcpServers": {}}}}',
    ".codex/hooks.json": '{\n    "hooks": {\n        "PreCompact": []\n    }\n}\n',
    ".codex/config.toml": '# mine\nmodel = "o9"\n\n[mcp_servers.docs]\ncommand = "docs" # keep\n\n[tui]\ntheme = "x"\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {}\n}\n',
    ".cursor/mcp.json": "",
    ".copilot/permissions-config.json": '{"locations": {"/a": {"tool_approvals": [{"kind": "write"}]}}}',
    ".config/Code/User/mcp.json": '{\n\t// mine\n\t"servers": {}\n}',
    ".gemini/settings.json": '// mine\n{\n  "ui": {"theme": "https://x/*"} // after\n  /* last */\n}\n',
    ".config/opencode/plugins/other.js": "export const Other = async () => ({})\n",
    ".openclaw/openclaw.json": "{\n  plugins: {\n    allow: ['voice',], // mine\n  },\n}\n",
    ".pi/agent/settings.json": "{}",
}


def states(project, scope="user"):
    return {row["name"]: row[scope] for row in project.json("hook", "list")["hosts"]}


def line(arguments):
    return f"{HOOK} {arguments} 2>/dev/null || hippo-hook {arguments} 2>/dev/null || true"


def commands(path):
    groups = [group for groups in json.loads(path.read_bytes())["hooks"].values() for group in groups]
    return [hook["command"] for group in groups for hook in group.get("hooks", [group])]


@pytest.mark.parametrize("files", [{}, SETTINGS], ids=["new home", "used home"])
@pytest.mark.parametrize("host", HOSTS)
def test_an_install_is_repeatable_and_an_uninstall_restores_every_byte(home, project, host, files):
    for path, text in files.items():
        put(home / path, text).chmod(0o640)
    before = snapshot(home)

    planned = project.json("hook", "install", host, "--dry-run")["changes"]
    assert snapshot(home) == before
    assert project.json("hook", "install", host)["changes"] == planned
    once = snapshot(home)
    differing = {str(home / path) for path in once if once[path] != before.get(path) and (home / path).is_file()}
    assert {change["path"] for change in planned} == differing
    assert states(project) == dict.fromkeys(HOSTS, "absent") | {host: "installed"}

    assert project.json("hook", "install", host)["changes"] == [] and snapshot(home) == once
    project.hippo("hook", "uninstall", host)
    assert snapshot(home) == before


@pytest.mark.parametrize("host", [host for host in HOSTS if host != "openclaw"])
def test_a_project_install_stays_in_the_project(home, project, host):
    before = snapshot(home)
    report = project.json("hook", "install", host, "--project")
    assert all(path.startswith("app/") for path in snapshot(home).keys() - before.keys())
    assert any("keep them out of git" in line for line in report["advice"])
    assert (states(project)[host], states(project, "project")[host]) == ("absent", "installed")
    project.hippo("hook", "uninstall", host, "--project")
    assert snapshot(home) == before


def test_what_cannot_be_installed_says_what_can(home, project):
    assert "Leave out --project" in project.hippo("hook", "install", "openclaw", "--project", code=1).stderr
    assert "claude-code, codex" in project.hippo("hook", "install", "claude", code=1).stderr


def test_each_host_gets_its_own_format(home, project):
    for path, text in SETTINGS.items():
        put(home / path, text)
    report = project.json("setup", "--no-schedule")
    server = {"command": str(Path(HOOK).with_name("hippo")), "args": ["mcp"]}

    assert json.loads((home / ".claude/settings.json").read_bytes())["hooks"]["PostToolUseFailure"] == [
        {
            "matcher": "Bash|PowerShell",
            "hooks": [{"type": "command", "command": line("claude-code PostToolUseFailure"), "timeout": 10}],
        }
    ]
    assert json.loads((home / ".claude.json").read_bytes())["mcpServers"] == {
        "hippo-mesh": server | {"alwaysLoad": True}
    }
    assert json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["hippo-mesh"] == server
    assert json.loads((home / ".cursor/hooks.json").read_bytes())["hooks"]["sessionStart"] == [
        {"command": line("cursor sessionStart"), "timeout": 10}
    ]
    gemini = pyjson5.loads((home / ".gemini/settings.json").read_text())
    assert gemini["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    assert pyjson5.loads((home / ".openclaw/openclaw.json").read_text())["plugins"] == {
        "allow": ["voice", "hippo-mesh"],
        "entries": {"hippo-mesh": {"enabled": True, "hooks": {"allowConversationAccess": True}}},
    }
    assert any(line.startswith("Codex") and "/hooks" in line for line in report["advice"])


@pytest.mark.parametrize(
    ("variable", "host", "file"),
    [
        ("CLAUDE_CONFIG_DIR", "claude-code", ".claude.json"),
        ("COPILOT_HOME", "copilot", "hooks/hippo-mesh.json"),
        ("CODEX_HOME", "codex", "hooks.json"),
        ("GEMINI_CLI_HOME", "gemini", ".gemini/settings.json"),
        ("XDG_CONFIG_HOME", "opencode", "opencode/plugins/hippo-mesh.js"),
        ("OPENCLAW_STATE_DIR", "openclaw", "openclaw.json"),
        ("PI_CODING_AGENT_DIR", "pi", "extensions/hippo-mesh/index.js"),
    ],
)
def test_a_host_that_was_moved_is_followed_even_once_the_variable_is_gone(
    home, project, tmp_path, monkeypatch, variable, host, file
):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    before = snapshot(home)
    project.hippo("hook", "install", host)
    assert (tmp_path / "moved" / file).is_file() and snapshot(home) == before
    monkeypatch.delenv(variable)
    project.hippo("uninstall")
    assert not (tmp_path / "moved").exists()


def test_each_openclaw_profile_is_installed_and_all_are_uninstalled(home, project, monkeypatch):
    before = snapshot(home)
    for profile, folder in {"work": ".openclaw-work", "default": ".openclaw", "x": ".openclaw-x"}.items():
        monkeypatch.setenv("OPENCLAW_PROFILE", profile)
        project.hippo("hook", "install", "openclaw")
        assert "hippo-mesh" in (home / folder / "openclaw.json").read_text()
    project.hippo("uninstall")
    assert snapshot(home) == before


@pytest.mark.parametrize(("folder", "files"), [("profiles/work", []), (".claude-work", ["CLAUDE.md"])])
def test_a_profile_that_the_first_release_did_not_record_is_uninstalled(home, project, monkeypatch, folder, files):
    (home / folder).mkdir(parents=True)
    for name in files:
        put(home / folder / name, "Be brief")
    before = snapshot(home)
    with monkeypatch.context() as patched:
        patched.setenv("CLAUDE_CONFIG_DIR", str(home / folder))
        project.hippo("hook", "install", "claude-code")
    replace(Ledger.load(project.home), profiles={}).save(project.home)
    project.hippo("uninstall")
    assert snapshot(home) == before


def test_only_the_tools_that_read_or_add_are_allowed_and_the_users_own_rules_stay(home, project):
    own = {"allow": ["Bash(ls *)"], "deny": ["mcp__hippo-mesh__hippo_learn"]}
    path = put(home / ".claude/settings.json", json.dumps({"permissions": own}))
    project.hippo("hook", "install", "claude-code")
    found = json.loads(path.read_bytes())["permissions"]
    harmless = {f"mcp__hippo-mesh__{name}" for name, tool in TOOLS.items() if tool.effect in ("reads", "adds")}
    assert set(found["allow"]) == {"Bash(ls *)", *harmless} and found["deny"] == own["deny"]
    project.hippo("uninstall")
    assert json.loads(path.read_bytes()) == {"permissions": own}


@pytest.mark.parametrize(
    ("on_path", "printed"), [(None, ""), ("cat; echo $2", "{}Event\n"), ("echo x >&2; exit 2", "")]
)
def test_where_the_path_is_not_there_the_hook_on_path_runs_or_nothing_is_said(home, tmp_path, on_path, printed):
    if on_path:
        put(tmp_path / "bin/hippo-hook", f"#!/bin/sh\n{on_path}\n").chmod(0o755)
    command = Programs("hippo", "/elsewhere/hippo-hook", {"HIPPO_HOME": "/elsewhere"}).hook_line("copilot", "Event")
    done = subprocess.run(["/bin/sh", "-c", command], input="{}", capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (printed, "")


def test_a_command_survives_a_shell_whatever_its_path(tmp_path):
    odd = tmp_path / "it's $HOME `id` é; x"
    hook = put(odd / "hippo-hook", '#!/bin/sh\necho "$HIPPO_HOME|$1|$2"\n')
    hook.chmod(0o755)
    line = Programs("hippo", str(hook), {"HIPPO_HOME": str(odd)}).hook_line("codex", "SessionStart")
    printed = subprocess.run(["/bin/sh", "-c", line], env={}, capture_output=True, encoding="utf-8", check=True).stdout
    assert printed == f"{odd}|codex|SessionStart\n" and Programs.is_hook_line(line)


def test_a_moved_hippo_home_goes_into_the_commands(home, project):
    project.home = home / "data" / "mesh"
    project.hippo("hook", "install", "codex")
    assert shlex.split(commands(home / ".codex/hooks.json")[0])[:3] == ["/usr/bin/env", f"HIPPO_HOME={home}/data", HOOK]
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["hippo-mesh"]
    assert server["env"] == {"HIPPO_HOME": f"{home}/data"}


def test_an_older_installation_is_renewed_and_the_users_wrapper_is_not(home, project):
    wrapper = "hippo-hook claude-code SessionStart | tee ~/log"
    lines = ["'/old env/bin/hippo-hook' claude-code SessionStart", wrapper]
    hooks = {
        "SessionStart": [{"hooks": [{"type": "command", "command": line} for line in lines]}],
        "Stop": [{"hooks": [{"type": "command", "command": "/old/hippo-hook claude-code Stop"}]}],
    }
    path = put(home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    assert states(project)["claude-code"] == "outdated"
    project.hippo("hook", "install", "claude-code")
    assert [line for line in commands(path) if not line.startswith(HOOK)] == [
        wrapper
    ] and "Stop" not in path.read_text()
    project.hippo("hook", "uninstall", "claude-code")
    assert commands(path) == [wrapper]


def test_what_the_user_adds_after_an_install_stays(home, project):
    project.hippo("hook", "install", "codex")
    path = home / ".codex/hooks.json"
    settings = json.loads(path.read_bytes())
    settings["hooks"]["SessionStart"].append(OWN_HOOKS["hooks"]["SessionStart"][0])
    path.write_text(json.dumps(settings))
    config = put(home / ".codex/config.toml", (home / ".codex/config.toml").read_text() + "enabled = false\n\n[tui]\n")

    assert project.json("hook", "install", "codex")["changes"] == []
    project.hippo("hook", "uninstall", "codex")
    assert json.loads(path.read_bytes()) == {"hooks": OWN_HOOKS["hooks"]}
    assert tomllib.loads(config.read_text()) == {"tui": {}}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_a_file_keeps_its_encoding_and_line_ends(home, project, bom, encoding, newline):
    texts = {
        "hooks.json": json.dumps(OWN_HOOKS, indent=2, ensure_ascii=False),
        "config.toml": '# düster\nmodel = "o9"\n',
    }
    for name, text in texts.items():
        put(home / ".codex" / name, (bom + text.replace("\n", newline)).encode(encoding))
    before = snapshot(home)
    project.hippo("hook", "install", "codex")
    for name in texts:
        text = (home / ".codex" / name).read_bytes().decode(encoding)
        assert text.startswith(bom + texts[name][0]) and "düster" in text and "hippo" in text
        assert not {"\r", "\n"} & set(text.replace(newline, ""))
    project.hippo("hook", "uninstall", "codex")
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("host", "path", "content", "why"),
    [
        ("claude-code", ".claude/settings.json", '{"theme": "dark",\n"hooks": }', "line 2"),
        ("claude-code", ".claude/settings.json", '// mine\n{"theme": "dark"}', "line 1"),
        ("claude-code", ".claude/settings.json", "[]", "one object"),
        ("claude-code", ".claude/settings.json", '{"hooks": ["x"]}', '"hooks" should be an object'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"PreCompact": "x"}}', '"PreCompact" should be a list'),
        pytest.param("claude-code", ".claude/settings.json", "[" * 100_000, "not valid JSON", id="deep"),
        ("claude-code", ".claude/settings.json", b"\x81\x8d\xff", "UTF-8"),
        ("claude-code", ".claude.json", '{"mcpServers": {', "not valid JSON"),
        ("codex", ".codex/config.toml", "model = o9\n", "not valid TOML"),
        ("gemini", ".gemini/settings.json", '/* a\n b */ {"a": 1 "b": 2}', "line 2"),
        ("openclaw", ".openclaw/openclaw.json", "{token: 'hunter2', plugins: {", "not valid JSON5"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named_and_nothing_changes(home, project, host, path, content, why):
    put(home / path, content)
    before = snapshot(home)
    message = project.hippo("hook", "install", host, code=1).stderr
    assert str(home / path) in message and why in message and "hunter2" not in message
    assert snapshot(home) == before and states(project)[host] in ("unreadable", "absent")


def test_a_file_that_is_read_only_too_large_or_in_the_way_is_left(home, project):
    put(home / ".codex/hooks.json", "{}").chmod(0o444)
    put(home / ".cursor/hooks.json", " " * (MAX_FILE_MIB * 1024**2 + 1))
    assert "read-only" in project.hippo("hook", "install", "codex", code=1).stderr
    (home / ".gemini").mkdir(mode=0o555)
    assert "read-only" in project.hippo("hook", "install", "gemini", code=1).stderr
    put(home / ".pi", "a file")
    assert "should be a folder" in project.hippo("hook", "install", "pi", code=1).stderr
    assert f"{MAX_FILE_MIB} MiB" in project.hippo("hook", "install", "cursor", code=1).stderr


def test_a_link_to_dotfiles_stays_a_link_but_a_projects_link_may_not_lead_out(home, project):
    target = put(home / "dotfiles/claude.json", json.dumps(OWN_HOOKS))
    for link in (home / ".claude/settings.json", project.folder / ".claude/settings.local.json"):
        link.parent.mkdir()
        link.symlink_to(target)
    assert "out of the project" in project.hippo("hook", "install", "claude-code", "--project", code=1).stderr
    assert "hippo" not in target.read_text()
    project.hippo("hook", "install", "claude-code")
    assert (home / ".claude/settings.json").is_symlink() and HOOK in target.read_text()


def test_a_file_that_the_host_rewrites_meanwhile_is_not_written_over(tmp_path):
    first, second = put(tmp_path / "first", "old"), put(tmp_path / "second", "old")
    draft = Draft(Ledger())
    for path in (first, second):
        draft.write(path, "ours", "hooks")
    second.write_text("the host's")
    with pytest.raises(UnavailableError, match="changed just now"):
        draft.apply()
    assert (first.read_text(), second.read_text()) == ("old", "the host's")


@pytest.fixture
def hippo_memory(home):
    lines = ["hippo session-end --log-file /x/sleep.log", "notify-send done"]
    hooks = {"SessionEnd": [{"hooks": [{"type": "command", "command": line} for line in lines]}]}
    put(home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    put(home / ".cursor/mcp.json", json.dumps({"mcpServers": {"memory": {"command": "hippo", "args": ["mcp"]}}}))
    put(home / ".config/opencode/plugins/hippo.ts", "// HIPPO_OPENCODE_PLUGIN_V1\n")
    put(home / ".openclaw/openclaw.json", "{plugins: {entries: {'hippo-memory': {enabled: true}}}}")
    put(home / ".pi/agent/extensions/hippo-memory/index.ts", "export default () => {}\n")
    put(home / "crontab", "15 6 * * * hippo daily-runner # hippo:hippo-daily-runner\n")


def test_hippo_memory_stays_until_the_user_says_so(home, project, hippo_memory):
    advice = project.json("setup")["advice"]
    assert sum("--replace-hippo-memory" in line for line in advice) == 6
    assert "hippo session-end" in (home / ".claude/settings.json").read_text()

    assert not project.json("setup", "--replace-hippo-memory")["advice"]
    assert [line for line in commands(home / ".claude/settings.json") if HOOK not in line] == ["notify-send done"]
    assert list(json.loads((home / ".cursor/mcp.json").read_bytes())["mcpServers"]) == ["hippo-mesh"]
    assert not (home / ".config/opencode/plugins/hippo.ts").exists()
    assert "'hippo-memory': {enabled: false}" in (home / ".openclaw/openclaw.json").read_text()
    assert "-extensions/hippo-memory/index.ts" in (home / ".pi/agent/settings.json").read_text()
    assert "hippo:hippo-daily-runner" not in (home / "crontab").read_text()
    assert project.json("setup") == {"dry_run": False, "changes": [], "advice": [], "problems": []}


@pytest.mark.parametrize(("answer", "stays"), [("y", False), ("n", True)])
def test_a_terminal_is_asked_about_hippo_memory(home, project, hippo_memory, monkeypatch, answer, stays):
    monkeypatch.setattr("hippo_cli.commands.install.is_interactive", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda prompt: answer)
    project.hippo("hook", "install", "claude-code")
    assert ("hippo session-end" in (home / ".claude/settings.json").read_text()) == stays
