import json
import plistlib
import re
import shlex
import sys
from contextlib import closing
from dataclasses import replace

import click
import pytest
from click.testing import CliRunner

from hippo_cli.commands.peering import first_steps
from hippo_cli.commands.peering.circle import circle
from hippo_cli.commands.peering.peer import peer
from hippo_cli.commands.peering.peers import peers
from hippo_cli.commands.peering.sync import sync
from hippo_engine.local.project import create_project
from hippo_peer.circles.joining import read_invite
from hippo_peer.circles.paste import to_paste
from hippo_peer.circles.publishing import publish
from hippo_peer.opening import open_machine
from hippo_peer.serving import autostart
from hippo_proto.errors import HippoError
from tests.machines import files_holding, free_port
from tests.peer.mesh.rig import BILLING, cleared

hippo = click.Group(commands=[peer, peers, circle, sync])


class Home:
    """Runs the commands in this process, which is many times quicker than starting `hippo` for each."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *args, **options):
        env = {"HIPPO_HOME": str(self.folder)}
        return CliRunner().invoke(hippo, list(map(str, args)), env=env, catch_exceptions=False, **options)

    def json(self, *args):
        return json.loads(self.run(*args, "--json").stdout)

    def share(self, text, circle_name):
        with closing(open_machine(self.folder / "mesh")) as machine:
            return publish(machine, machine.circle(circle_name).id.hex(), [cleared(text)], BILLING).pop()


@pytest.fixture
def team(tmp_path):
    owner, member = Home(tmp_path / "owner"), Home(tmp_path / "member")
    owner.run("circle", "create", "acme")
    card = member.run("peer", "card", "--name", "laptop", "--person", "Kim").stdout
    member.run("peer", "join", "-", input=owner.run("peer", "invite", card, "--circle", "acme").stdout)
    return owner, member


@pytest.fixture
def service_manager(tmp_path, monkeypatch):
    """The only programs on the PATH are stand-ins, which write down how they were called."""
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(tmp_path / "calls"))}\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "calls"


def test_every_command_has_an_example_and_json():
    for command in (sync, peers, *peer.commands.values(), *circle.commands.values()):
        assert "hippo " in command.epilog
        assert any("--json" in option.opts for option in command.params)


def test_two_real_machines_pair_and_sync(machine):
    desktop, laptop, port = machine("desktop"), machine("laptop"), free_port()
    host, guest = Home(desktop.home / ".hippo"), Home(laptop.home / ".hippo")
    host.run("peer", "card", "--name", "desktop", "--address", f"127.0.0.1:{port}")
    guest.run("peer", "join", host.json("peer", "invite", guest.json("peer", "card")["card"])["invite"])
    unanswered = laptop.run("sync", "--json", code=1)
    assert json.loads(unanswered.stdout)["peers"][0]["ok"] is False
    assert "hippo peer serve" in unanswered.stderr
    desktop.serve(port)
    assert host.json("peer", "health") == {"serving": True}
    guest.share("text", "personal")
    report = laptop.json("sync")
    assert report == {
        "sent": 2,
        "received": 0,
        "rejected": 0,
        "peers": [{"name": "desktop", "ok": True, "error": None}],
    }
    assert "1 lesson (billing 1)" in host.run("peers").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take the short form")
def test_a_peer_s_name_is_looked_up_by_the_system(machine):
    desktop, laptop, port = machine("desktop"), machine("laptop"), free_port()
    host, guest = Home(desktop.home / ".hippo"), Home(laptop.home / ".hippo")
    host.run("peer", "card", "--address", f"127.1:{port}")  # only the system's resolver knows this name of loopback
    invite = host.json("peer", "invite", guest.json("peer", "card")["card"])["invite"]
    laptop.run("peer", "join", invite, no_proxy="127.1")
    desktop.serve(port)
    assert laptop.json("sync", no_proxy="127.1")["peers"][0]["ok"]


def test_a_circle_of_three_takes_six_commands_with_a_folder(tmp_path, monkeypatch):
    ana, ben, cy = (Home(tmp_path / name) for name in ("ana", "ben", "cy"))
    (tmp_path / "synced").mkdir()

    def sit_at(home):
        monkeypatch.setenv("HOME", str(home.folder))
        return home

    for home in (ana, ben, cy):
        home.folder.mkdir()
        (home.folder / ("Elsewhere" if home is cy else "Drive")).symlink_to(tmp_path / "synced")
    options = ("--person", "Ana", "--remote", "git@github.com:Acme/*", "--folder", ana.folder / "Drive")
    sit_at(ana).run("circle", "create", "acme", *options)
    ana.share("text", "acme")
    cards = [home.run("peer", "card", "--person", home.folder.name).stdout for home in (ben, cy)]
    invite = ana.run("peer", "invite", *cards, "--circle", "acme").stdout
    assert sit_at(ben).json("peer", "join", invite)["folders"] == [str(ben.folder / "Drive")]
    assert "hippo sync --folder DIR --circle acme" in sit_at(cy).run("peer", "join", invite).stdout
    cy.run("peer", "join", invite, "--folder", cy.folder / "Elsewhere")
    for home in (ben, cy):
        assert re.search(r"Ana \(.+\): 1 lesson", home.run("peers").stdout)
        assert home.json("circle", "list")["circles"][1]["remotes"] == ["github.com/acme/*"]


def test_joining_syncs_with_the_server_that_the_invite_names(machine, tmp_path):
    desktop, guest, port = machine("desktop"), Home(tmp_path / "guest"), free_port()
    host = Home(desktop.home / ".hippo")
    host.run("circle", "create", "acme", "--address", f"127.0.0.1:{port}", "--remote", "github.com/acme/*")
    host.share("text", "acme")
    desktop.serve(port)
    invite = host.run("peer", "invite", guest.run("peer", "card").stdout, "--circle", "acme").stdout
    bare = guest.json("peer", "join", invite, "--no-setup")
    assert (bare["remotes"], bare["sync"]["peers"]) == ([], [])
    assert guest.json("peer", "join", invite)["sync"]["received"] == 1


def test_an_invite_cannot_claim_a_newcomer_s_own_projects_or_folders(team, tmp_path):
    owner, member = team
    text = owner.run("peer", "invite", member.run("peer", "card").stdout, "--circle", "acme").stdout
    remotes = ("*", "github.com/*", "*/acme/*", "github.com/[a-z]/x", "a/b\n", "github.com/acme/api-*")
    (private := tmp_path / "private").mkdir()
    greedy = replace(read_invite(text), remotes=remotes, folders=(str(private), "~nobody/x", "\0", "x" * 5000))
    joined = member.json("peer", "join", to_paste("invite", greedy.serialise()))
    assert (joined["remotes"], joined["folders"], list(private.iterdir())) == (["github.com/acme/api-*"], [], [])


def test_a_person_at_a_terminal_is_asked_for_a_name_the_remotes_and_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(first_steps, "is_interactive", lambda: True)
    owner, member = Home(tmp_path / "owner"), Home(tmp_path / "member")
    (tmp_path / "drive").mkdir()
    options = ("--remote", "github.com/acme/*", "--folder", tmp_path / "drive")
    assert "know you as Ana (" in owner.run("circle", "create", "acme", *options, input="Ana\n").stdout
    invite = owner.run("peer", "invite", member.run("peer", "card").stdout, "--circle", "acme").stdout
    moved = (tmp_path / "drive").rename(tmp_path / "my drive")
    member.run("peer", "join", invite, input=f"Ben\nn\n{tmp_path / 'typo'}\n'{moved}'\n")
    assert member.json("peer", "card")["name"].startswith("Ben (")
    assert member.json("circle", "list")["circles"][1]["remotes"] == []
    assert len(list(moved.iterdir())) == 2


def test_without_a_terminal_the_owner_takes_git_s_name(tmp_path, monkeypatch):
    for name, value in (("COUNT", "1"), ("KEY_0", "user.name"), ("VALUE_0", "Ana Lima")):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert "know you as Ana Lima (" in Home(tmp_path / "owner").run("circle", "create", "acme").stdout


def test_a_member_is_found_by_whole_words_of_a_name_that_no_other_has(team, tmp_path):
    owner, _ = team
    for person, name in (("Ben Okafor", "laptop"), ("Benjamin", "tower"), ("", "Kim")):
        card = Home(tmp_path / name).run("peer", "card", "--person", person, "--name", name).stdout
        owner.run("peer", "invite", card, "--circle", "acme")
    for who, advice in (
        ("Kim", "Several.*Kim, .*Kim .laptop"),
        ("Benj", "Did you mean .* Benjamin"),
        ("()", "No member"),
    ):
        with pytest.raises(HippoError, match=advice):
            owner.run("peer", "revoke", who)
    assert owner.json("peer", "revoke", "ben")["name"] == "Ben Okafor (laptop)"
    assert owner.json("peer", "revoke", "Kim (laptop)")["name"] == "Kim (laptop)"


def test_an_admin_finds_takes_down_mutes_and_revokes(team, tmp_path):
    owner, member = team
    bad, _ = member.share("sluggish", "acme"), member.share("fine", "acme")
    member.run("sync", "--export", tmp_path / "bundle", "--circle", "acme")
    assert owner.json("sync", "--import", tmp_path / "bundle")["received"] == 3
    assert f"{bad}  sluggish" in owner.run("peers", "laptop").stdout
    assert owner.json("peer", "retract", "laptop", bad) == {"retracted": 1, "erased": True}
    assert not files_holding(owner.folder, "sluggish")
    owner.run("peer", "mute", "laptop")
    assert "member, muted" in owner.run("peer", "list").stdout
    assert "hides 1 lesson" in owner.run("peer", "revoke", "laptop").stdout
    assert [state["role"] for state in owner.json("peer", "list")["peers"]] == [""]


def test_a_revoke_says_who_was_exposed_and_an_erasure_needs_no_node(make_project, tmp_path):
    project = make_project("crawler")
    owner, member = Home(project.home.parent), Home(tmp_path / "member")
    owner.run("circle", "create", "acme")
    project.hippo("circle", "use", "acme")
    card = member.run("peer", "card", "--name", "laptop").stdout
    member.run("peer", "join", owner.run("peer", "invite", card, "--circle", "acme").stdout)
    member.share("A sluggish server blocks the call.", "acme")
    member.run("sync", "--export", tmp_path / "bundle", "--circle", "acme")
    owner.run("sync", "--import", tmp_path / "bundle")
    (hit,) = project.json("recall", "server blocks")["results"]

    assert f"{hit['id']}  crawler" in owner.run("peer", "revoke", "laptop").stdout
    assert "mesh/lessons.db" in " ".join(files_holding(owner.folder, "luggish"))
    owner.run("peer", "retract", "laptop", "--all")
    assert not files_holding(tmp_path / "laptop", "luggish")


def test_a_project_uses_a_circle_until_it_stops_or_leaves(team, tmp_path, monkeypatch):
    _, member = team
    create_project(tmp_path / "billing", member.folder / "mesh")
    monkeypatch.chdir(tmp_path / "billing")

    def used():
        return [one["name"] for one in member.json("circle", "list")["circles"] if one["used_here"]]

    member.run("circle", "use", "acme", "--only")
    member.run("circle", "hold", "acme")
    assert used() == ["acme"]
    assert "holds everything" in member.run("circle", "list").stdout
    member.run("circle", "unuse", "acme")
    assert used() == ["personal"]
    member.run("circle", "leave", "acme")
    assert member.run("circle", "list").stdout.split() == ["personal", "admin,", "used", "here"]


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("peer card --address nowhere", "HOST:PORT"),
        ("peer card --name 'a\x1b[2J'", "printable"),
        ("peer invite hippo-card-AAAA --circle acme", "Copy the whole"),
        ("peer revoke nobody", "peer list"),
        ("peer credential --circle other --role reader", "personal, acme"),
        ("peer serve --listen unix:x", "HOST:PORT"),
        ("circle create acme", "another name"),
        ("circle create personal", "personal"),
        ("circle create 'a b'", "letters"),
        ("circle create other --folder missing", "mount"),
        ("circle create other --remote ''", "glob"),
        ("circle create other --address nowhere", "HOST:PORT"),
        ("circle use acme", "hippo init"),
        ("sync --folder missing", "mount"),
        ("sync --export .", "not a file"),
    ],
)
def test_bad_input_gets_advice(team, tmp_path, monkeypatch, command, advice):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HippoError, match=advice):
        team[0].run(*shlex.split(command))


def test_both_ends_of_a_pairing_print_what_people_can_compare(team):
    owner, member = team
    card = member.run("peer", "card")
    invite = owner.run("peer", "invite", card.stdout, "--circle", "acme")
    key, circle_id = member.json("peer", "card")["key"][:12], owner.json("circle", "list")["circles"][1]["id"][:12]
    assert key in card.stderr and key in invite.stderr
    assert circle_id in invite.stderr and circle_id in member.run("peer", "join", invite.stdout).stdout


def test_an_invite_must_name_its_circle_once_there_is_a_team(team):
    owner, member = team
    with pytest.raises(HippoError, match="--circle"):
        owner.run("peer", "invite", member.json("peer", "card")["card"])


def test_serving_at_login_writes_a_systemd_unit_in_which_paths_stay_text(own_home, service_manager):
    unit = autostart.install(['/my "bin"/$hippo', "peer", "serve"], {"HIPPO_HOME": "/100% mine"}, own_home, "linux")
    assert unit.is_relative_to(own_home)
    assert (
        'ExecStart="/my \\"bin\\"/$$hippo" "peer" "serve"\nEnvironment="HIPPO_HOME=/100%% mine"\n' in unit.read_text()
    )
    assert not autostart.uninstall("linux").exists()
    actions = [line.split()[1] for line in service_manager.read_text().splitlines()]
    assert actions == ["daemon-reload", "enable", "restart", "disable"]


def test_serving_at_login_writes_a_launchd_agent(own_home, service_manager):
    agent = autostart.install(["/a b/hippo", "peer", "serve"], {"HIPPO_HOME": "/<home>"}, own_home, "darwin")
    assert plistlib.loads(agent.read_bytes())["ProgramArguments"] == ["/a b/hippo", "peer", "serve"]
    assert service_manager.read_text().splitlines()[-1].startswith("bootstrap gui/")


def test_the_installed_service_listens_on_loopback_unless_told(team, own_home, service_manager):
    with pytest.raises(HippoError, match="HOST:PORT"):
        team[0].run("peer", "serve", "--install", "--metrics", "9447")
    path = own_home / team[0].json("peer", "serve", "--install")["service"]
    assert "127.0.0.1:7447" in path.read_text()
    assert team[0].json("peer", "serve", "--uninstall")["installed"] is False
