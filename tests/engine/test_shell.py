import pytest

from hippo_engine.shell import Trigger, commands_in

TRIGGER = Trigger(["make test", "git commit", "./deploy.sh"], ["APP_ENV="], ["make fmt"])


@pytest.mark.parametrize(
    "line",
    [
        "make test",
        "cd app && make test -j4 2>&1 | tail",
        "(true; make  'test')",
        'echo "$(make test)"',
        "CI=1 timeout 60 sudo -u app /usr/bin/make test",
        "bash -lc 'cd app; make test'",
        "for n in 1 2; do make \\\n test; done",
        "git -C app commit -m x",
        "git --no-pager -c a=b commit",
        "make -j4 -C app test",
        "deploy.sh now",
        "APP_ENV=test ls; make test",
        "make test && make fmt",
        "if true; then make test; fi )) unbalanced",
    ],
)
def test_a_command_is_found_wherever_it_runs(line):
    assert TRIGGER.broken_by(commands_in(line))


@pytest.mark.parametrize(
    "line",
    [
        "make testdata",
        "make -C test",
        "git --version",
        "echo 'make test' \"make test\" make test",
        "ls # make test",
        "cat <<EOF\nmake test\nEOF",
        "check() { make test; }",
        "command -v make test",
        "APP_ENV=test make test",
        "export APP_ENV=test && make test",
        "APP_ENV=test bash -c 'make test'",
        "make fmt && git commit -m x",
        "sudo",
        "",
    ],
)
def test_text_that_runs_nothing_and_a_command_that_complies_pass(line):
    assert not TRIGGER.broken_by(commands_in(line))


def test_a_folder_is_followed_into_a_subshell_and_out_of_it():
    found = commands_in("cd a && (cd b; x) && y; cd ../c; z")
    assert [command.folder for command in found if command.words[0] != "cd"] == ["a/b", "a", "c"]


def test_deep_nesting_is_read_without_recursion():
    assert TRIGGER.broken_by(commands_in("( " * 5000 + "make test" + " )" * 5000))
