"""Tags, flags, settings and text as people type and paste them."""

from dataclasses import replace

import pytest

from hippo_engine.local.settings import load_settings
from hippo_proto.errors import InvalidInputError

TEXT = "Staging needs the VPN"


def test_commas_part_tags_and_letter_case_does_not_matter(project):
    saved = project.json("remember", TEXT, "--tag", "CI, docker,", "--tag", "ci，Überwachung", "--tag", "c++")
    assert saved["tags"] == ["CI", "docker", "Überwachung", "c++"]
    for tag in ("ci", "DOCKER", "überwachung", "C++", "docker,ci"):
        assert len(project.List(tags=[tag]).memories) == 1
    for tag in ("c", "dock", "ci,deploy", ",", "c.."):
        assert not project.List(tags=[tag]).memories


@pytest.mark.parametrize(
    "typed",
    [["ci; docker"], ["#ci #docker"], ['["ci","docker"]'], ["[ci, docker]"], ["ci,", "docker"], ["“ci,docker”"]],
)
def test_a_list_of_tags_is_read_however_it_is_written(project, typed):
    saved = project.json("remember", TEXT, "--tag", *typed)
    assert (saved["content"], saved["tags"]) == (TEXT, ["ci", "docker"])
    assert len(project.List(tags=["#docker"]).memories) == 1


def test_a_tag_among_others_earns_its_half_life_and_a_private_one_stays_out(project):
    memory = project.Remember(content=TEXT, tags=["ci,Error", "<private>acme,globex</private>"])
    assert (memory.tags, memory.half_life_days) == (["ci", "Error"], 14)


def test_a_tag_that_was_stored_with_its_comma_is_found_by_each_part(project):
    id = project.remember(TEXT)
    with project.node.store.write(project.now) as tx:
        tx.memories.save(replace(tx.memories.with_id(id), tags=("ci, Docker",)))
    assert [len(project.List(tags=[tag]).memories) for tag in ("ci", "docker", "ci, Docker")] == [1, 1, 1]


@pytest.mark.parametrize("dash", ["–", "—", "−", "––", "-–"])
def test_a_word_processors_dash_starts_an_option(project, dash):
    saved = project.json("remember", TEXT, f"{dash}pin", f"{dash}tag", "ci", f"{dash}scope=ops")
    assert (saved["content"], saved["pinned"], saved["tags"], saved["scope"]) == (TEXT, True, ["ci"], "ops")
    assert TEXT in project.hippo("list", f"{dash}tag", "ci").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["remember", TEXT, "-t", "ci"], "'--tag'"),
        (["remember", *TEXT.split(), "-t", "ci"], "'--tag'"),
        (["remember", TEXT, "-pin"], "'--pin'"),
        (["remember", TEXT, "–pinn"], "'--pin'"),
        (["remember", TEXT, "–Pin"], "'--pin'"),
        (["remember", TEXT, "–", "pin"], "'--pin'"),
        (["remember", TEXT, "--", "pin"], "'--pin'"),
        (["remember", *TEXT.split(), "–", "pin"], "'--pin'"),
        (["remember", TEXT, "--tag ci"], "'--tag'"),
        (["remember", TEXT, "--tag=ci", "docker"], "'docker' follows '--tag ci'"),
        (["remember", TEXT, "--pin", "false"], "takes no value"),
        (["remember", TEXT, "--tag", "--pin"], "needs a value"),
        (["remember", TEXT, "--path", "–repo"], "needs a value"),
        (["remember", TEXT, "-x"], "in quotes"),
        (["remember", TEXT, "--before", "make", "test"], "'test' follows '--before make'"),
        (["remember", *TEXT.split(), "--before", "make", "test"], "'test' follows '--before make'"),
        (["recall", "the vpn", "-n", "5"], "'-n'"),
        (["recall", "vpn", "--limt", "5"], "'--limit'"),
        (["context", "--bogus"], "'--bogus'"),
    ],
)
def test_a_stray_flag_is_refused_and_named(project, words, said):
    assert said in project.hippo(*words, code=2).stderr
    assert not project.active()


@pytest.mark.parametrize("text", ["never run rm -rf here", "keep it at -5 degrees", "ship — pin it", "a - b is c"])
def test_unquoted_prose_keeps_its_dashes(project, text):
    assert project.json("remember", *text.split())["content"] == text


def test_a_flags_name_can_be_searched_for(project):
    project.remember("Never commit with --no-verify")
    assert "Never commit" in project.hippo("recall", "--no-verify", "--limit", "3").stdout
    for words in ("git commit --no-verify", "--no-verify commit", "--no-verify --no-gpg-sign"):
        done = project.hippo("recall", *words.split())
        assert "Never commit" in done.stdout and "searched for" in done.stderr


def test_a_flags_name_can_be_what_lifts_a_trigger(project):
    assert project.json("remember", TEXT, "--before", "git config", "--unless", "--global")["unless"] == ["--global"]


def test_unquoted_text_that_goes_on_after_an_option_is_pointed_out(project):
    assert "read as part of the text" in project.hippo("remember", *TEXT.split(), "--tag", "ci", "docker").stderr


def test_a_text_may_start_with_an_options_name(project):
    assert project.json("supersede", project.remember(TEXT), "--pin is for people")["content"] == "--pin is for people"


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Use\0pnpm\0\0here\0", "Use pnpm here"),
        ("Use \0pnpm", "Use pnpm"),
        ("Use pnpm".encode("utf-16-le").decode(), "Use pnpm"),
    ],
)
def test_a_nul_parts_two_words(project, typed, kept):
    assert project.Remember(content=typed).content == kept


@pytest.mark.parametrize("typed", ["use ghp_a1B2c3D4\0e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "use\0ghp_" + "o5P6q7R8x" * 4])
def test_a_nul_hides_no_secret(project, typed):
    assert "o5P6q7R8" not in project.Remember(content=typed).content


def test_a_quoted_setting_is_read_as_its_value_and_a_mistyped_one_is_named(tmp_path):
    (tmp_path / "config.toml").write_text('share = "false"\nlearn = "0"\nidle_minutes = "5"\nllm = "openai:GPT"\n')
    settings = load_settings(tmp_path, None)
    assert (settings.share, settings.learn, settings.idle_minutes, settings.llm) == (False, False, 5, "openai:GPT")
    for line, said in [('share = "never"', "true or false"), ("shares = false", "Did you mean 'share'")]:
        (tmp_path / "config.toml").write_text(line)
        with pytest.raises(InvalidInputError, match=said):
            load_settings(tmp_path, None)


def test_the_home_folder_reaches_the_users_own_notes(machine):
    laptop = machine(HIPPO_IN_PROCESS="1")
    assert laptop.json("status")["memories"] == 0
    assert "your own notes" in laptop.run("remember", TEXT).stderr
    assert TEXT in laptop.run("recall", "vpn", "--budget", "1500", "--framing", "observe").stdout
    assert TEXT in laptop.run("context", "--auto").stdout
    assert TEXT in laptop.run("export").stdout
    assert TEXT in laptop.project("app").run("list", "--global").stdout
    laptop.folder = laptop.home / "elsewhere"
    laptop.folder.mkdir()
    assert "No hippo store" in laptop.run("remember", TEXT, code=1).stderr
