import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hippo_peer.circles import credentials, joining, members, rekeying, settings
from hippo_peer.circles.invites import Invite, new_circle
from hippo_peer.circles.paste import from_paste, to_paste
from hippo_peer.identity.projects import project_id
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.opening import open_machine
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError
from tests.machines import files_holding
from tests.peer.mesh.rig import BILLING, CRAWLER, TEAM, cleared


def sync(*peers):
    for one in peers:
        assert all(result.ok for result in one.sync().peers)


def test_racing_first_uses_make_one_private_key_and_one_circle(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        machines = list(pool.map(open_machine, [tmp_path / "home"] * 6))
    assert len({(machine.key.public, *machine.store.circles()) for machine in machines}) == 1
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "home" / "keys").iterdir()} == {0o600}


def test_lessons_and_votes_follow_a_machine_into_its_new_personal_circle(peer):
    desktop, laptop = peer("desktop").serve(), peer("laptop")
    lesson_id = laptop.share("earlier", "personal")
    laptop.vote(laptop.key, lesson_id, CRAWLER, helped=True, circle="personal")
    invite = members.invite(desktop.machine, [laptop.card], None).invite
    with pytest.raises(RefusedError, match="--yes"):
        joining.join(laptop.machine, invite)
    joined = joining.join(laptop.machine, invite, move_lessons=True)
    assert joined == joining.Joined("personal", desktop.id("personal").hex(), "admin", 1, ["desktop"])
    sync(laptop)
    (lesson,) = desktop.lessons("personal")
    assert (lesson.lesson_id, lesson.project_name) == (lesson_id, "billing")
    assert [lesson.project_id, *lesson.helped] == [project_id(lesson.circle_id, p) for p in (BILLING, CRAWLER)]


def test_a_shared_personal_circle_must_be_left_before_joining_another(peer):
    desktop, laptop, third = peer("desktop"), peer("laptop"), peer("third")
    desktop.enrol(laptop, circle="personal")
    laptop.share("mine", "personal")
    with pytest.raises(RefusedError, match="circle leave"):
        third.enrol(laptop, circle="personal")
    joining.leave(laptop.machine, "personal")
    third.enrol(laptop, circle="personal")
    assert (laptop.id("personal"), laptop.shown("personal")) == (third.id("personal"), ["mine"])


def test_an_invite_serves_only_its_own_machine_and_only_as_it_was_made(peer):
    owner, guest, stranger = peer("owner").found(), peer("guest"), peer("stranger")
    text = members.invite(owner.machine, [guest.card], TEAM).invite
    with pytest.raises(RefusedError, match="another machine"):
        joining.join(stranger.machine, text)
    invite = Invite.parse(from_paste("invite", text))
    as_personal = replace(invite, circle=new_circle(invite.circle.owner, None)).serialise()
    noise, bomb = to_paste("invite", b"\xff"), to_paste("invite", bytes(2**21))
    for bad in ("", guest.card, text[:-9], text + text, text[:40] + "é", to_paste("invite", as_personal), noise, bomb):
        with pytest.raises(InvalidInputError, match="hippo peer invite"):
            joining.join(guest.machine, bad)
    assert len(settings.all_circles(guest.machine)) == 1
    assert joining.join(guest.machine, f" {text[:50]}\n{text[50:]}\n").circle == TEAM


def test_two_circles_of_one_name_need_an_alias(peer):
    owner, guest = peer("owner").found(), peer("guest").found()
    invite = members.invite(owner.machine, [guest.card], TEAM).invite
    with pytest.raises(InvalidInputError, match="--as"):
        joining.join(guest.machine, invite)
    joining.join(guest.machine, invite, alias="theirs")
    assert guest.id("theirs") == owner.id()


def test_nothing_crosses_between_circles(team):
    owner, member, hub = team
    owner.found("other").enrol(hub, circle="other")
    for circle in ("personal", "other", TEAM):
        owner.share(f"for {circle}", circle, kind="rule")
    sync(owner, member)
    assert (member.shown(), hub.shown("other")) == ([f"for {TEAM}"], ["for other"])
    assert not files_holding(member.home, "for other") + files_holding(hub.home, "for personal")
    assert not files_holding(hub.home, "billing")
    assert [owner.lessons(circle)[0].kind for circle in ("personal", TEAM)] == ["rule", "lesson"]
    assert member.lessons()[0].project_id != hub.lessons("other")[0].project_id


def test_an_inviter_enrols_someone_whom_the_hub_has_not_heard_of(team, peer):
    owner, member, hub = team
    guest = peer("guest")
    with pytest.raises(RefusedError, match="an inviter"):
        member.enrol(guest)
    owner.enrol(member, role="inviter")
    member.enrol(guest)
    guest.share("hello")
    sync(guest)
    assert hub.shown() == ["hello"]


def test_a_colleague_who_leaves_keeps_lessons_and_invitees_but_adds_nothing(team, peer):
    owner, member, _ = team
    guest = peer("guest")
    owner.enrol(member, role="inviter")
    member.enrol(guest)
    member.share("before")
    sync(member, owner)
    done = members.revoke(owner.machine, "member", None, keep_lessons=True)
    member.share("after")
    sync(member, owner, guest)
    assert (done.hidden, done.also_out, guest.shown()) == (0, [], ["before"])
    assert "revoked" in member.sync().peers[0].error
    with pytest.raises(RefusedError, match="new key"):
        owner.enrol(member)


def test_a_hub_drops_what_a_revoked_key_signs_though_a_member_relays_it(team, peer):
    owner, member, hub = team
    owner.enrol(thief := peer("thief"))
    members.revoke(owner.machine, thief.key, TEAM)
    sync(owner)
    thief.share("sluggish")
    member.take(*thief.records())
    member.share("honest")
    sync(member, member, owner)
    assert owner.shown() == ["honest"]
    assert not files_holding(hub.home, "sluggish") + files_holding(owner.home, "sluggish")


@pytest.mark.parametrize("remedy", ["vouch", "undo"])
def test_dropped_records_are_fetched_again_once_they_count(team, peer, remedy):
    owner, member, _ = team
    owner.enrol(admin := peer("admin"), role="admin")
    member.share("precious")
    sync(member, owner)
    admin.take(*(record for record in owner.records() if record.type == "grant"))
    members.revoke(admin.machine, member.key, TEAM)
    sync(admin, owner)
    assert admin.lessons() == []
    members.revoke(owner.machine, (member if remedy == "vouch" else admin).key, TEAM, keep_lessons=remedy == "vouch")
    late = admin
    if remedy == "undo":
        owner.enrol(late := peer("late"))
        late.take(*admin.records())
        sync(late)
        assert late.lessons() == []
    sync(owner, late)
    assert late.shown() == ["precious"]


def test_a_team_recovers_from_a_stolen_admin_key_that_revoked_the_hub(team, peer):
    owner, member, hub = team
    thief = peer("thief")
    owner.enrol(thief, role="admin")
    member.share("precious")
    sync(member, thief)
    assert members.take_down(thief.machine, "member", TEAM, []) == (1, False)
    sync(thief)
    members.revoke(thief.machine, hub.key, TEAM)
    hub.take(*thief.records())
    for one in (member, owner):
        assert "revoked" in one.sync().peers[0].error
    done = members.revoke(owner.machine, "thief", TEAM)
    assert (done.back_in, done.lapsed) == (["hub"], 3)
    sync(owner, member)
    assert member.shown() == ["precious"]


def test_an_owner_who_revokes_its_own_machine_is_heard_and_comes_back_by_a_new_key(team):
    owner, member, _ = team
    owner.share("before")
    owner.sync()
    with pytest.raises(RefusedError, match="peer rotate"):
        members.revoke(owner.machine, owner.key, TEAM, keep_lessons=True)
    members.revoke(owner.machine, owner.key, TEAM)
    assert not owner.sync().peers[0].ok
    member.sync()
    assert member.shown() == []
    rekeying.rotate(owner.machine)
    owner.share("after")
    owner.sync(), member.sync()
    assert member.shown() == ["after"]


def test_the_owner_erases_a_member_and_its_name(team):
    owner, member, hub = team
    member.share("sluggish")
    sync(member, owner)
    with pytest.raises(NotFoundError):
        members.take_down(owner.machine, member.key[:8], TEAM, ["0" * 32])
    assert members.take_down(owner.machine, member.key[:8], TEAM, []) == (1, True)
    sync(owner)
    finish_erasure(hub.machine)
    assert not [
        file for word in ("sluggish", "member") for one in (owner, hub) for file in files_holding(one.home, word)
    ]


def test_a_rotated_key_keeps_its_lessons_and_can_erase_them(team):
    owner, member, _ = team
    kept, dropped = member.share("kept"), member.share("dropped")
    sync(member, owner)
    rotated = rekeying.rotate(member.machine)
    assert (rotated.done, rotated.waiting, rotated.key) == (["personal"], [TEAM], member.key)
    joining.join(member.machine, members.invite(owner.machine, [rotated.card], TEAM, replaces=rotated.old_key).invite)
    assert member.publish(cleared("kept", kept)) == {kept}
    assert member.retract([dropped]) == [TEAM]
    sync(owner, member, owner)
    assert [lesson.text for lesson in owner.lessons()] == owner.shown() == ["kept"]


def test_a_server_that_rotates_is_found_under_its_new_key(peer):
    desktop, laptop = peer("desktop").serve(), peer("laptop")
    desktop.enrol(laptop, circle="personal")
    rekeying.rotate(desktop.machine)
    laptop.share("text", "personal")
    laptop.sync()
    sync(laptop)
    assert desktop.shown("personal") == ["text"]


def test_a_credential_makes_an_unpaired_home_a_member(team, peer):
    owner, member, _ = team
    secret = credentials.issue_credential(owner.machine, TEAM, "reader", "ci").text()
    lesson_id = owner.share("for ci")
    sync(owner)
    peer("baked into an image")
    for name in ("empty", "baked into an image"):
        runner = peer(name, credential=secret)
        sync(runner)
        assert (runner.shown(), settings.all_circles(runner.machine)[1].can_publish) == (["for ci"], False)
    version = runner.store.version()
    runner.vote(owner.key, lesson_id, CRAWLER, helped=False)
    assert runner.store.version() == version
    with pytest.raises(RefusedError, match="may not publish"):
        runner.share("from ci")
    with pytest.raises(RefusedError, match="not paired"):
        open_machine(member.home, credential=secret)


def test_keys_alone_bring_a_lost_store_back_and_a_forgotten_lesson_stays_gone(team, peer, tmp_path):
    _, member, hub = team
    forgotten = member.share("forgotten")
    member.share("kept")
    sync(member)
    shutil.copytree(member.home / "keys", tmp_path / "again" / "keys")
    again = peer("again")
    assert again.retract([forgotten]) == []
    sync(again)
    assert again.shown() == hub.shown() == ["kept"]
