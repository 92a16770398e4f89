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
        "bash <<'EOF'\ncd app\nmake test\nEOF",
        "sh <<< 'make test'",
        "check() { make test; }; check",
        "GOAL=test; make V=1 $GOAL",
        "mise exec -- rtk make test",
        "(export APP_ENV=test); make test",
        "export APP_ENV=test; APP_ENV=dev make test",
        "export APP_ENV=test; unset APP_ENV; make test",
        "make fmt --help; git commit",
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
        "git commit --help",
        "make -C test lint",
        "git --no-pager log commit",
        "APP_ENV=test; export APP_ENV; make test",
        "env APP_ENV=test sh -c 'make test'",
        "python - <<EOF\nmake test\nEOF",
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


@pytest.mark.parametrize(
    ("line", "folder"),
    [("cd a; cd -", "."), ("pushd a; popd", "."), ('D=a/b; cd "$D"', "a/b"), ("cd a; cd ~/b", "~/b"), ("cd", "~")],
)
def test_a_folder_is_followed_however_it_is_named(line, folder):
    assert commands_in(f"{line}; make")[-1].folder == folder


def test_variables_that_double_do_not_fill_the_memory():
    assert len(commands_in("a=x;" + "a=$a$a;" * 100 + "echo $a")[-1].words[1]) < 2000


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
        ("git push --force", "git push -uf origin main", True),
        ("rm -rf data", "rm -f -R build ./data/", True),
        ("rm -rf data", "rm -f data", False),
        ("go test -race", "go test -run Care -cover", False),
        ("pnpm test", "pnpm --filter web run test", True),
        ("pnpm run build", "pnpm build", True),
        ("pip install", "python3.12 -m pip install rich", True),
        ("python manage.py flush", "python3 api/manage.py flush", True),
        ("prisma migrate reset", "pnpm prisma migrate reset", True),
        ("prisma migrate reset", "pnpm --filter db exec prisma migrate reset", True),
        ("prisma migrate reset", "npx -y prisma@5 migrate reset", True),
    ],
)
def test_options_and_paths(before, line, is_stopped):
    assert bool(Trigger([before], [], []).broken_by(commands_in(line))) == is_stopped


@pytest.mark.parametrize(
    ("before", "lesson", "complies", "offends"),
    [
        ("npm install", "npm install needs --legacy-peer-deps here", "npm i --legacy-peer-deps", "npm install -D x"),
        ("make test", "Run it as `APP_ENV=test make test`.", "APP_ENV=test make test", "APP_ENV=dev make test"),
        ("git push", "Never use --force; use --force-with-lease", "git push --force-with-lease", "git push --force"),
        ("git push", "Never run git push without --dry-run", "git push --dry-run", "git push"),
        ("git push", "git push --force wiped main", "git pull", "git push --force"),
        ("git push", "Run pytest -q before git push", "pytest -q", "git push -q"),
        ("pnpm deploy", "Use pnpm run deploy, not pnpm deploy", "pnpm run deploy", "pnpm deploy"),
        ("pytest", "Never run pytest or python -m pytest; use uv run", "uv run pytest", "python -m pytest"),
        ("pytest", "Don't run pytest outside uv run, it takes a long time", "uv run pytest", "time pytest"),
        ("pytest", "Don't call pytest directly — use uv run pytest", "uv run pytest", "pytest"),
        ("pytest", "Instead of pytest use uv run pytest", "uv run pytest", "pytest"),
        ("rspec", "Never run rspec on its own as it needs bundle exec", "bundle exec rspec", "rspec"),
        ("vitest", "vitest watches for ever. Use vitest run", "npx vitest run", "npx vitest src"),
        ("pip install", "Use pip3, since pip is Python 2's", "pip3 install x", "pip install x"),
    ],
)
def test_what_a_lesson_asks_for_passes_and_what_it_warns_of_is_stopped(before, lesson, complies, offends):
    trigger = Trigger([before], [], [], lesson)
    assert not trigger.broken_by(commands_in(complies)) and trigger.broken_by(commands_in(offends))


@pytest.mark.parametrize(
    ("options", "is_stopped"),
    [("-as", False), ("--signoff", False), ("--cleanup strip", False), ("-m 'a non-standard path'", True)],
)
def test_an_option_excuses_in_any_spelling_and_only_as_an_option(options, is_stopped):
    trigger = Trigger(["git commit"], ["-s", "--cleanup=strip"], [])
    assert bool(trigger.broken_by(commands_in(f"git commit {options}"))) == is_stopped
