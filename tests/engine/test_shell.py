import pytest

from hippo_engine.shell import commands_in
from hippo_engine.trigger import Trigger

TRIGGER = Trigger(["make test", "git commit", "./deploy.sh"], ["APP_ENV=test"], ["make fmt"])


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
        "bash -euo pipefail -c 'make test'",
        "bash --login -c 'make test'",
        "eval 'make test'",
        "sudo --user bob stdbuf -oL make test",
        "sh -e ./deploy.sh",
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
        "make lint test",
        "bash -n deploy.sh",
        'APP_ENV="test" make test',
        "make test > log APP_ENV=test",
        "make -s fmt && git commit",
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


@pytest.mark.parametrize(
    ("before", "line", "advice"),
    [
        ("pytest", "uv run --with rich pytest -x", "Use `uv run pytest`"),
        ("pytest", ".venv/bin/pytest", "Use the venv's pytest"),
        ("pip install", "python3 -m pip install rich", "Use python -m pip"),
        ("docker ps", "sudo docker ps", "Docker needs sudo here"),
        ("git log", "git --no-pager log", "Pass --no-pager"),
        ("make test", "make -C api test", "Run make -C api test"),
        ("docker compose down", "docker compose -f ci.yml down", "Give -f ci.yml"),
        ("scripts/deploy.sh", "bash scripts/deploy.sh", "Start it with bash"),
    ],
)
def test_another_form_of_a_command_is_stopped_unless_the_lesson_asks_for_it(before, line, advice):
    assert Trigger([before], [], [], f"{before} wipes the data").broken_by(commands_in(line))
    assert not Trigger([before], [], [], advice).broken_by(commands_in(line))
    assert Trigger([before], [], [], advice).broken_by(commands_in(before))


@pytest.mark.parametrize(
    ("before", "line", "is_stopped"),
    [
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("scripts/deploy.sh", "cd scripts && ./deploy.sh", True),
        ("scripts/deploy.sh", "./deploy.sh", False),
        ("pip install", "uv pip install rich", False),
        ("npm install", "pnpm install", False),
        ("npm install", "npm run install", False),
    ],
)
def test_options_and_paths(before, line, is_stopped):
    assert bool(Trigger([before], [], []).broken_by(commands_in(line))) == is_stopped
