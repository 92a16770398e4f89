"""`init`, the daily run, and the `uninstall` that undoes them."""

import json
import plistlib
import shlex
import shutil

import pytest

from hippo_cli.install.installer import Installer
from hippo_cli.install.instructions import END, HEADING, START
from hippo_engine.local.project import register
from tests.cli.agent_home import home, put, snapshot
from tests.machines import git, make_repository

__all__ = ["home"]

QUICK = ("--no-schedule", "--no-learn")
FIX = (
    "fix: close the cursor before committing\n\n"
    "SQLite refuses to commit while a SELECT is still open, because the cursor holds a read lock. "
    "The export crashed with 'database is locked', so always close cursors first."
)


def test_init_lists_all_that_it_changes_and_uninstall_undoes_it(home, project):
    (home / ".codex").mkdir()
    put(home / ".pi/agent/settings.json", "{}")
    put(home / "crontab", "MAILTO=me\n0 1 * * * backup\n")
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".cursor/rules/style.mdc"):
        put(project.folder / name, "# Notes\n")
    project.remember("The cache key includes the region.")
    before = snapshot(home)

    planned = project.json("init", "--dry-run")
    assert snapshot(home) == before
    report = project.json("init")
    after = snapshot(home)
    differing = {path for path in after if after[path] != before.get(path) and (home / path).is_file()}
    assert {change["path"].removeprefix(f"{home}/") for change in report["changes"]} == differing
    assert report["changes"] == planned["changes"] and any("/hooks" in line for line in report["advice"])
    assert {".codex/hooks.json", "app/GEMINI.md", "app/.cursorrules", "app/.cursor/rules/hippo.mdc"} <= differing
    assert not (home / ".claude").exists() and "alwaysApply: true" in (home / "app/.cursor/rules/hippo.mdc").read_text()
    assert project.json("init")["changes"] == []

    project.hippo("hook", "install", "gemini", "--project")
    assert project.json("uninstall", "--dry-run")["changes"] == project.json("uninstall")["changes"]
    assert snapshot(home) == before and len(project.active()) == 1


def test_the_quick_init_touches_nothing_but_the_store(home, project):
    (home / ".claude").mkdir()
    put(project.folder / "CLAUDE.md", "# Notes\n")
    before = snapshot(home)
    assert project.json("init", "--no-hooks", *QUICK)["changes"] == []
    assert snapshot(home) == before


def test_one_broken_host_does_not_stop_the_others(home, project):
    broken = put(home / ".claude/settings.json", "{")
    (home / ".gemini").mkdir()
    assert str(broken) in project.hippo("init", *QUICK).stderr
    assert broken.read_text() == "{" and "hippo-hook" in (home / ".gemini/settings.json").read_text()


def test_init_respects_an_install_for_this_project_alone(home, project):
    (home / ".gemini").mkdir()
    project.hippo("hook", "install", "gemini", "--project")
    assert project.json("init", *QUICK)["changes"] == []
    settings = project.folder / ".gemini/settings.json"
    put(settings, settings.read_text().replace("/hippo-hook", "/old/hippo-hook"))
    assert "hippo hook install gemini --project" in project.hippo("doctor").stdout
    assert [change["path"] for change in project.json("init", *QUICK)["changes"]] == [str(settings)]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n",
        b"# Notes",
        b"# Notes\n\n\n",
        b"a\r\nb\nc\r\n",
        "# R\xe8gles\r\n".encode("cp1252"),
        "# Règles\r\n".encode("utf-16"),
        f"Our markers:\n```\n{START}\nan example\n{END}\n```\n".encode(),
    ],
)
def test_an_instruction_file_comes_back_byte_for_byte(home, content):
    path, installer = put(home / "app/AGENTS.md", content), Installer(home / ".hippo/mesh")
    installer.connect([path.parent])
    assert HEADING.encode() in path.read_bytes().replace(b"\0", b"")
    assert path.read_bytes().startswith(content.rstrip(b"\r\n\0"))
    installer.disconnect([path.parent])
    assert path.read_bytes() == content


def test_a_block_is_renewed_where_it_stands(home, project):
    path = put(project.folder / "CLAUDE.md", f"# Top\n\n{START}\nhippo-memory's words\n{END}\n\n# Bottom\n")
    project.hippo("uninstall")
    assert "hippo-memory's words" in path.read_text()
    project.hippo("init", *QUICK)
    text = path.read_text()
    assert text.startswith(f"# Top\n\n{START}\n{HEADING}") and text.endswith(f"{END}\n\n# Bottom\n")
    assert text.count(START) == 1 and str(home) not in text


def test_half_a_block_and_a_link_out_of_the_project_are_left(home, project):
    half = put(project.folder / "CLAUDE.md", f"{START}\nThe user's own words.\n")
    profile = put(home / ".profile", "export A=1\n")
    (project.folder / "AGENTS.md").symlink_to(profile)
    before = snapshot(home)
    message = project.hippo("init", *QUICK).stderr
    assert str(half) in message and "AGENTS.md is a link out" in message and snapshot(home) == before


def test_files_that_share_their_text_get_one_block(home, project):
    agents = put(project.folder / "AGENTS.md", "# Notes\n")
    claude = put(project.folder / "CLAUDE.md", "@AGENTS.md\n")
    (project.folder / "GEMINI.md").symlink_to("AGENTS.md")
    project.hippo("init", *QUICK)
    assert agents.read_text().count(START) == 1 and claude.read_text() == "@AGENTS.md\n"
    assert (project.folder / "GEMINI.md").is_symlink()


def test_scan_sets_up_each_repository_and_learns_from_it(home, project):
    code = home / "code"
    for name in ("shop", "clients/acme/site", "shop/nested", "node_modules/left-pad", ".cache/tool"):
        make_repository(code / name, {"export.py": "rows = []\n", "AGENTS.md": "# Notes\n"})
    put(code / "shop/export.py", "rows = []\ncursor.close()\n")
    git(code / "shop", "commit", "-q", "-m", FIX, "export.py")

    planned = project.json("init", "--scan", code, "--dry-run")["projects"]
    assert [row["project"] for row in planned] == ["site", "shop"] and not list(code.rglob("*hippo"))
    found = project.json("init", "--scan", code)["projects"]
    assert [(row["store"], row["created"]) for row in found] == [(row["store"], True) for row in planned]
    assert [row["learned"] for row in found] == [0, 1] and START in (code / "shop/AGENTS.md").read_text()
    assert "no git repository" in project.hippo("init", "--scan", home / "missing", code=1).stderr


def test_the_crontab_line_is_quoted_and_belongs_to_its_home(home, project):
    project.hippo("setup")
    first = (home / "crontab").read_text()
    project.home = home / "100% mine" / "mesh"
    project.hippo("setup")
    line = (home / "crontab").read_text().removeprefix(first)
    assert "%" not in line.replace(r"\%", "")
    words = shlex.split(line.replace(r"\%", "%"), comments=True)
    assert f"HIPPO_HOME={home}/100% mine" in words and words[-4:-2] == ["daily-runner", "--if-due"]
    project.hippo("uninstall")
    assert (home / "crontab").read_text() == first


def test_on_macos_launchd_takes_over_from_the_crontab(home, project, tmp_path, monkeypatch):
    put(tmp_path / "bin/launchctl", f'#!/bin/sh\necho $1 >> "{tmp_path}/calls"\n').chmod(0o755)
    table = put(home / "crontab", "0 1 * * * backup\n")
    before = snapshot(home)
    project.hippo("setup")
    monkeypatch.setattr("hippo_cli.install.launchd.IS_HERE", True)

    project.hippo("setup")
    (path,) = (home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["Label"] == path.stem and agent["ProgramArguments"][1:] == ["daily-runner", "--if-due"]
    assert "hippo" not in table.read_text() and project.json("setup")["changes"] == []
    project.hippo("uninstall")
    assert snapshot(home) == before and (tmp_path / "calls").read_text().split() == ["bootout", "bootstrap", "bootout"]


def test_a_crontab_that_cannot_be_read_is_not_written(home, project, tmp_path):
    table = put(home / "crontab", "0 1 * * * backup\n")
    put(home / "crontab-fails", "")
    assert "not allowed" in project.hippo("setup", code=1).stderr and table.read_text() == "0 1 * * * backup\n"
    (tmp_path / "bin" / "crontab").unlink()
    assert "hippo daily-runner" in project.hippo("setup").stdout


def test_the_daily_run_sleeps_everywhere_once_a_day_despite_a_damaged_store(home, make_project):
    shop, broken, gone = (make_project(name) for name in ("shop", "broken", "gone"))
    for project in (shop, broken, gone):
        register(project.node.store.project, project.home)
    put(shop.folder / "export.py", "cursor.close()\n")
    git(shop.folder, "add", "export.py")
    shop.commit(FIX)
    put(broken.store / "config.toml", "decay = \n")
    shutil.rmtree(gone.folder)

    done = shop.hippo("daily-runner", "--if-due", "--json", code=1)
    results = {row["root"]: row for row in json.loads(done.stdout)["projects"]}
    assert results.keys() == {str(shop.folder), str(broken.folder)}
    assert results[str(shop.folder)]["counts"]["learned"] == len(shop.active()) == 1
    assert "config.toml" in done.stderr and "config.toml" in (shop.home / "daily.log").read_text()
    assert shop.json("daily-runner", "--if-due") == {"due": False, "dry_run": False, "projects": []}
    shop.day = 1
    assert json.loads(shop.hippo("daily-runner", "--if-due", "--json", code=1).stdout)["due"]


def test_purge_needs_a_yes_and_spares_hippo_memorys_files(home, make_project):
    shop, blog = make_project("shop"), make_project("blog")
    for project in (shop, blog):
        register(project.node.store.project, project.home)
    theirs = put(blog.folder / ".hippo/hippo.db", "hippo-memory's store")
    put(shop.folder / ".hippo/.gitignore", "*\n")

    assert "--yes" in shop.hippo("uninstall", "--purge", code=1).stderr
    assert len(shop.json("uninstall", "--purge", "--dry-run")["changes"]) == 3 and shop.home.exists()
    shop.hippo("uninstall", "--purge", "--yes")
    assert not (shop.folder / ".hippo").exists() and not (home / ".hippo").exists()
    assert theirs.exists() and not (blog.folder / ".git/hippo").exists()


def test_the_daily_run_leaves_no_node_behind_and_uninstall_stops_the_rest(home, machine, model):
    desktop = machine("desktop")
    app = desktop.project("app")
    assert desktop.json("daily-runner")["projects"][0]["error"] is None and app.json("node", "status")["running"]
    desktop.run("uninstall")
    assert not app.json("node", "status")["running"]
    assert desktop.json("daily-runner")["projects"][0]["error"] is None and not app.json("node", "status")["running"]
