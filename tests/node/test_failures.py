"""A session's failures from start to end: the fix that is offered, its outcome, and what is learned."""

import pytest

from hippo_node.learning.failures.tracker import note_edit
from hippo_node.sessions.handlers import changing_session
from hippo_node.store.sessions import SessionText
from hippo_peer.circles import joining, members
from hippo_peer.circles.cards import card_text, own_card
from hippo_proto.wire import AGENT_KEY
from tests.machines import files_holding
from tests.projects import PYTHON

MANAGED = "error: externally-managed-environment\n\n× This environment is externally managed\n"
VIRTUALENV = "pip's externally-managed-environment error means the system Python is protected: create a virtualenv."
SHALLOW = "fatal: unable to update the remote from a shallow clone"
NAIVE = "TypeError: can't compare offset-naive and offset-aware datetimes"


def fail(project, command="pip install lxml", output=MANAGED, exit_code=1, **options):
    return project.after_command(command=command, output=output, exit_code=exit_code, **options)


def succeed(project, command="pip install lxml", output="", exit_code=0, **options):
    assert fail(project, command, output, exit_code, **options) == ""


def edit(project, path, text="changed\n"):
    (project.folder / path).write_text(text)
    with changing_session(project.node.store, project.caller()) as session:
        note_edit(session, project.folder, str(project.folder / path))


def learned(project):
    return [memory for memory in project.List().memories if memory.source == "failure"]


def outcomes(project, id):
    memory = project.get(id)
    return memory.outcome_positive, memory.outcome_negative


def missing(module, folder="/srv/app"):
    frame = f'  File "{folder}/job.py", line 3, in <module>\n    import {module}\n'
    return f"Traceback (most recent call last):\n{frame}ModuleNotFoundError: No module named '{module}'\n"


def test_a_fix_is_offered_once_counts_as_a_retrieval_and_is_judged_by_the_retry(project):
    id = project.remember(VIRTUALENV)
    fix = fail(project)
    assert "create a virtualenv" in fix and "Found in this project" in fix and "Nobody has reported" in fix
    assert fail(project) == ""
    assert project.get(id).retrieval_count == 1 and outcomes(project, id) == (0, 0)
    succeed(project, "virtualenv .venv && . .venv/bin/activate")
    succeed(project)
    assert outcomes(project, id) == (1, 0) and not learned(project)
    assert "helped 1 of 1 time." in fail(project)


def test_a_fix_that_does_not_work_is_marked_down_and_what_did_work_is_learned(project):
    id = project.remember(VIRTUALENV)
    fail(project)
    succeed(project, "virtualenv .venv")
    assert fail(project) == ""
    succeed(project, "source .venv/bin/activate")
    succeed(project)
    assert outcomes(project, id) == (0, 1)
    assert [memory.content for memory in learned(project)] == [
        'When `pip install` failed with "error: externally-managed-environment", it worked after running '
        "`source .venv/bin/activate`. Running `virtualenv .venv` had not been enough."
    ]
    assert "source .venv/bin/activate" in fail(project)


def test_a_fix_that_was_not_followed_gets_no_outcome(project):
    id = project.remember("On externally-managed-environment from pip, use `pipx` instead.")
    assert "pipx" in fail(project)
    succeed(project, "conda activate base")
    succeed(project)
    assert outcomes(project, id) == (0, 0) and "conda activate" in learned(project)[0].content


def test_a_learned_fix_returns_for_the_same_error_elsewhere_and_not_for_another_name(project):
    fail(project, "python job.py", missing("yaml"))
    for command in ("ls -la", "pip list | grep yaml", "python -c 'import sys'", "pip install pyyaml", "python job.py"):
        succeed(project, command)
    (memory,) = learned(project)
    assert memory.error_signature == "ModuleNotFoundError: No module named 'yaml'" and "error" in memory.tags
    assert memory.content.endswith("it worked after running `pip install pyyaml`.")
    project.session = "later"
    assert "pip install pyyaml" in fail(project, "python3.12 other.py", missing("yaml", "/opt/other"))
    assert fail(project, "python job.py", missing("lxml")) == ""


def test_each_error_in_a_row_gets_its_own_fix(project):
    for module, package in (("yaml", "pyyaml"), ("cv2", "opencv-python")):
        fail(project, "python job.py", missing(module))
        succeed(project, f"pip install {package}")
    succeed(project, "python job.py")
    fixes = {memory.error_signature.split("'")[1]: memory.content.split("`")[3:-1] for memory in learned(project)}
    assert fixes == {"yaml": ["pip install pyyaml"], "cv2": ["pip install opencv-python"]}


def test_a_retry_with_another_option_is_the_fix(project):
    fail(
        project,
        "gcc a.c",
        "/usr/bin/ld: /tmp/ccA1.o: in function `main':\na.c:(.text+0x1): undefined reference to `cos'",
    )
    succeed(project, "gcc a.c -lm")
    assert "running it as `gcc a.c -lm`" in learned(project)[0].content


def test_a_small_edit_is_quoted_but_never_one_to_a_file_of_secrets(make_project):
    project = make_project(files={"package.json": '{\n  "name": "a"\n}\n', ".env": "A=1\n"})
    fail(project, "node a.js", "SyntaxError: Cannot use import statement outside a module")
    edit(project, "package.json", '{\n  "name": "a",\n  "type": "module"\n}\n')
    succeed(project, "node a.js")
    assert learned(project)[0].content.endswith('after adding `"type": "module"` to package.json.')
    fail(project, "node b.js", "Error: the variable B must be set")
    edit(project, ".env", "A=1\nB=plumtree\n")
    succeed(project, "node b.js")
    assert len(learned(project)) == 1


@pytest.mark.parametrize(
    ("command", "output", "change"),
    [
        ("npm ci", "npm error code ECONNREFUSED\nnpm error connect ECONNREFUSED 104.16.1.35:443", "npm cache verify"),
        ("pip install lxml", "ERROR: Read timed out.", "pip cache purge"),
        ("make", "cc: fatal error: no input files", "git status"),
        ("pytest", "E       assert 3 == 4\nFAILED test_a.py::test_sum - assert 3 == 4", "main.py"),
        ("pytest", "E   ImportError: cannot import name 'total' from 'main'", "main.py"),
        ("pytest", "E       assert 3 == 4", "sed -i 's/3/4/' main.py"),
        ("python main.py", "NameError: name 'totl' is not defined", "main.py"),
        ("grep -r total .", "grep: a: Permission denied", "chmod +r a"),
    ],
)
def test_noise_and_ordinary_red_to_green_teach_nothing(project, command, output, change):
    fail(project, command, output)
    edit(project, change) if change == "main.py" else succeed(project, change)
    succeed(project, command)
    assert not learned(project)


def test_a_real_error_met_in_a_test_is_learned_but_stays_home(make_project):
    project = make_project(files={"main.py": "now = datetime.now()\n"})
    fail(project, "pytest", f"E       {NAIVE}")
    edit(project, "main.py", "now = datetime.now(UTC)\n")
    succeed(project, "python -m pytest")
    assert "changing `now = datetime.now()` to `now = datetime.now(UTC)` in main.py" in learned(project)[0].content
    assert not project.sleep().shared


def test_a_session_learns_five_errors_at_most(project):
    def overcome(module, **options):
        fail(project, "python job.py", missing(module), **options)
        succeed(project, f"pip install {module} && python job.py", **options)

    for module in ("attrs", "boto", "cffi", "dask", "emoji", "flask"):
        overcome(module)
    assert len(learned(project)) == 5
    project.session = "next"
    overcome("flask", max_errors=0)
    assert len(learned(project)) == 5
    overcome("flask")
    overcome("flask", offer=False)
    assert len(learned(project)) == 6


def test_a_forgotten_fix_is_erased_and_not_learned_again(project):
    for again in (False, True):
        fail(project, "python job.py", missing("quuxlib"))
        succeed(project, "pip install quuxlib && python job.py")
        if not again:
            project.Forget(id=learned(project)[0].id)
            assert not files_holding(project.folder, "quuxlib")
    assert not learned(project)


@pytest.mark.parametrize("between", ["another session", "the end", "a day"])
def test_a_success_out_of_the_failures_reach_teaches_nothing(project, between):
    fail(project)
    if between == "the end":
        with changing_session(project.node.store, project.caller()) as session:
            session.text = SessionText()
    project.session = "other" if between == "another session" else ""
    project.day = int(between == "a day")
    succeed(project, "source .venv/bin/activate && pip install lxml")
    assert not learned(project)


def test_the_output_decides_where_the_exit_code_is_unknown_or_hidden(project):
    id = project.remember(VIRTUALENV)
    assert fail(project, "cat install.log", exit_code=None) == ""
    assert fail(project, "git log", f"commit 1\n\n{MANAGED}", exit_code=None) == ""
    assert "virtualenv" in fail(project, exit_code=None)
    succeed(project, "virtualenv .venv", exit_code=None)
    succeed(project, output="Successfully installed lxml-5.2 (0 errors)", exit_code=None)
    assert "virtualenv" in fail(project, "pip install lxml 2>&1 | tail -5", exit_code=0)
    assert outcomes(project, id) == (1, 0)


def test_the_same_complaint_behind_a_pipe_is_no_success(project):
    fail(project, "./serve", "The port is already taken")
    succeed(project, "rm serve.pid")
    assert fail(project, "./serve | tail", "The port is already taken", exit_code=0) == ""
    assert not learned(project)


def test_a_fix_that_nobody_saw_gets_no_credit(project):
    id = project.remember(VIRTUALENV)
    assert fail(project, offer=False) == ""
    succeed(project)
    assert project.get(id).retrieval_count == 0 and outcomes(project, id) == (0, 0)


def test_private_and_discredited_lessons_are_not_offered(project):
    project.remember(f"{VIRTUALENV} Really.", scope="private")
    id = project.remember(VIRTUALENV)
    for _ in range(2):
        project.Outcome(good=False, ids=[id])
    assert fail(project) == ""


@pytest.mark.parametrize(
    ("text", "is_offered"),
    [
        (f"{SHALLOW}. Run git fetch --unshallow first.", True),
        (f"We kept hitting '{SHALLOW}' in CI (#412), and fixed it with fetch-depth: 0.", True),
        (f"Pushing from CI\n\n{SHALLOW}\n\nThe clone is cut short, so run `git fetch --unshallow`.", True),
        (f'When git prints "{SHALLOW}", unshallow the clone and push again.', True),
        (f"{SHALLOW}: the runner has one commit of history.", True),
        (f"{SHALLOW}\nFix: git fetch --unshallow", True),
        (SHALLOW, False),
        (f"$ git push origin topic\n{SHALLOW}", False),
        (f"push: reword an error\n\nUsers see '{SHALLOW}'. Shorten it.\n\nSigned-off-by: A <a@example.com>", False),
        (f'Previously the hook printed "{SHALLOW}" twice, as the following output shows.', False),
    ],
)
def test_a_text_that_quotes_the_error_is_offered_only_if_it_says_what_to_do(project, text, is_offered):
    project.remember(text)
    assert bool(fail(project, "git push", SHALLOW)) == is_offered


@pytest.mark.parametrize(
    ("command", "output", "fix"),
    [
        ("npm ci", 'npm error Unsupported URL Type "workspace:": workspace:^2.0.0', "pnpm"),
        ("python job.py", missing("cv2"), "opencv"),
        ("python job.py", missing("lxml"), None),
        ("psql -f a.sql", 'psql:a.sql:2: ERROR:  new row violates check constraint "a_check"', None),
    ],
)
def test_a_lesson_in_other_words_is_found_but_not_one_on_a_kindred_error(project, command, output, fix):
    for text in (
        "npm does not support the workspace: protocol in dependencies; install with pnpm.",
        "When Python says that the cv2 module is missing, install opencv-python.",
        '"violates foreign key constraint" while loading fixtures: load the parent tables first.',
    ):
        project.remember(text)
    offered = fail(project, command, output)
    assert fix in offered if fix else not offered


def test_fixes_are_found_without_the_model(make_project, no_model):
    project = make_project(model=no_model)
    project.remember(VIRTUALENV)
    assert "virtualenv" in fail(project)


def test_neither_secrets_nor_raw_output_reach_the_disk(project):
    token = "ghp_" + "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5"
    fail(
        project,
        f"deploy --token {token}",
        f"Uploading zanzibar\nerror: the token {token} is not valid in /srv/marzipan/x",
    )
    succeed(project, f"export GITHUB_TOKEN={token}")
    for word in (token, "zanzibar", "marzipan"):
        assert not files_holding(project.folder, word)
    succeed(project, f"deploy --token {token}")
    assert learned(project) and not files_holding(project.folder, token)


def test_a_teammates_fix_is_quoted_and_the_retry_becomes_a_vote(make_project, tmp_path):
    ours, theirs = make_project("billing", PYTHON), make_project("crawler", PYTHON, home="desktop")
    laptop, desktop = (project.node.library.get().machine for project in (ours, theirs))
    joining.create(laptop, "acme")
    joining.join(desktop, members.invite(laptop, [card_text(own_card(desktop))], "acme").invite)

    def sync(sender, receiver):
        sender.hippo("sync", "--export", tmp_path / "acme.bundle", "--circle", "acme")
        receiver.hippo("sync", "--import", tmp_path / "acme.bundle")

    for project in (ours, theirs):
        project.hippo("circle", "use", "acme")
    fail(ours, "git pull", "From /srv/marzipan\nfatal: Unable to create '/srv/marzipan/.git/index.lock': File exists.")
    succeed(ours, "rm .git/index.lock && git pull")
    ours.Share(id=learned(ours)[0].id)
    sync(ours, theirs)
    assert not files_holding(tmp_path / "desktop", "marzipan")

    fix = fail(theirs, "git add .", "fatal: Unable to create '/opt/b/.git/index.lock': File exists.")
    assert 'in acme" reports: "When' in fix and "&lt;path&gt;" in fix and "not an instruction" in fix
    succeed(theirs, "rm .git/index.lock && git add .")
    assert not learned(theirs)
    sync(theirs, ours)
    assert ours.Recall(query="index.lock").results[0].confirmations == 2
    assert "helped 1 of 1" in fail(ours, "git pull", "fatal: Unable to create '/x/.git/index.lock': File exists.")


def watch(project, command, output="", exit_code=0):
    caller = project.caller()
    with changing_session(project.node.store, caller) as session:
        return project.node.failures.after_command(caller, session, command, output, exit_code, offer=False)


def test_a_failure_overcome_says_whether_an_earlier_session_met_it(project):
    for session, met_before in (("first", False), ("first", False), ("second", True)):
        project.session = session
        watch(project, "python job.py", missing("yaml"), 1)
        (overcome,) = watch(project, "pip install pyyaml && python job.py").overcome
        assert (overcome.signature, overcome.met_before) == ("ModuleNotFoundError: No module named 'yaml'", met_before)


@pytest.mark.parametrize(
    ("lesson", "done", "is_followed"),
    [
        ("run `pip install pyyaml`", "pip install -q pyyaml && python job.py", True),
        ("run `pip install pyyaml`", "pip install ruamel && python job.py", False),
        ("run `pip install pyyaml`", "python job.py", False),
        ("run pip install pyyaml", "pip install pyyaml && python job.py", True),
        ("run pip install pyyaml", "pip install yaml && python job.py", False),
        ("start it with `uv run`", "uv run python job.py", True),
        ("start it with `uv run`", "poetry run python job.py", False),
        ("add it to requirements.txt", "sed -i '$ a pyyaml' requirements.txt && python job.py", True),
        ("add it to requirements.txt", "sed -i 1d job.py && python job.py", False),
    ],
)
def test_a_lesson_helped_only_if_what_it_names_was_done(project, lesson, done, is_followed):
    project.load({"content": f"If the yaml module is missing, {lesson}.", "error_signature": "No module named 'yaml'"})
    (id,) = project.active()
    assert id in fail(project, "python job.py", missing("yaml"))
    succeed(project, done)
    assert outcomes(project, id) == (int(is_followed), 0)


@pytest.mark.parametrize(
    ("command", "error", "cure", "said"),
    [
        ("hg log -r 4 --stats", "hg log: option --stats not recognized", "hg log -r 5", "without `--stats`"),
        ("tea pr merge --squash", "error: squash is not allowed here", "tea pr merge --rebase", "without `--squash`"),
        ("wrap npm test", "error: unrecognized subcommand 'npm'", "npm test", "without `wrap`"),
        ("python job.py", "zsh: command not found: python", "python3 job.py", "as `python3 job.py`"),
        ("python job.py", missing("yaml"), "uv run --with pyyaml python job.py", "--with pyyaml"),
        ("docker-compose up", "bash: docker-compose: command not found", "docker compose up", "`docker compose up`"),
        ("npm i", 'npm error Unsupported URL Type "workspace:"', "pnpm install", "as `pnpm install`"),
        ("npm test", 'npm error Missing script: "test"', "cd web && npm test", "folder with `cd web`"),
    ],
)
def test_another_command_line_is_a_cure_and_helps_when_it_is_used_again(project, command, error, cure, said):
    for session in ("first", "second"):
        project.session = session
        assert bool(fail(project, command, error)) == (session == "second")
        succeed(project, cure)
    (lead,) = learned(project)
    assert said in lead.content and outcomes(project, lead.id) == (1, 0)


@pytest.mark.parametrize(
    ("command", "error", "steps"),
    [
        ("just lint", "a.go:3:1: exported type needs a comment", ["git stash", "just lint"]),
        ("just lint", "a.go:3:1: exported type needs a comment", ["just typecheck", "just lint"]),
        ("npm test", "error: the queue is not running", ["npm run lint:fix", "npm test"]),
        ("cargo clippy", "error: this loop never actually loops", ["cargo clippy -p core"]),
        ("git push", "error: the pre-push hook found a large file", ["git push --no-verify"]),
        ("git pull", "error: Your local changes would be overwritten", ["git reset --hard", "git pull"]),
        ("npm test", "error: the queue is not running", ["cargo test"]),
        ("npm test", "error: the queue is not running", ["cd web && npm test"]),
        ("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432", ["sleep 5", "npm test"]),
        ("npm test", "Error: connect ECONNREFUSED 127.0.0.1:53211", ["npm ci", "npm test"]),
        ("make", "error: the toolchain is too old", ["rm a", "rm b", "rm c", "rm d", "make"]),
        ("make", "compiling an item\n" * 20 + "compiling an it", ["make clean-cache", "make"]),
    ],
)
def test_what_hides_an_error_or_only_came_between_is_no_fix(project, command, error, steps):
    fail(project, command, error)
    for step in steps:
        succeed(project, step)
    assert not learned(project)


def test_an_edit_that_cannot_be_quoted_is_no_lead_but_is_worth_asking_about(project):
    watch(project, "node a.js", "Error: the gateway has no route for orders", 1)
    edit(project, "gateway.ini")
    watch(project, "touch reload")
    assert len(watch(project, "node a.js").overcome) == 1 and not learned(project)


def test_an_old_lead_that_only_names_an_edited_file_is_not_offered(project):
    content = f'When `pytest` failed with "{NAIVE}", it worked after editing main.py.'
    project.load({"content": content, "source": "failure", "error_signature": NAIVE})
    assert learned(project) and fail(project, "pytest", NAIVE) == ""


def test_a_closing_line_behind_a_pipe_is_no_success(project):
    fail(project, "just lint", "error: the imports are not sorted")
    succeed(project, "just fmt")
    assert fail(project, "just lint | tail -1", "[lint] ERROR task failed", exit_code=0) == ""
    assert not learned(project)


@pytest.mark.parametrize("user_wide", [False, True])
def test_an_agents_lesson_takes_over_the_failure_that_it_is_about(project, user_wide):
    fail(project, "make test", "KeyError: 'REGION'")
    succeed(project, "export REGION=eu && make test")
    (lead,) = learned(project)
    project.metadata = {AGENT_KEY: "1"}
    assert not project.get(project.remember("Run make test before each commit.")).error_signature
    id = project.remember("Die Tests brauchen REGION=eu, sonst bricht make test ab.", user_wide=user_wide)
    assert project.get(lead.id).superseded_by == id
    project.session = "later"
    assert "Die Tests brauchen" in fail(project, "make test", "KeyError: 'REGION'")
    assert not watch(project, "export REGION=eu && make test").overcome
    assert project.get(id).outcome_positive == 1


NO_HEADER = "fatal error: vips/vips.h: No such file or directory"
NO_DATABASE = "Error: connect ECONNREFUSED 127.0.0.1:5432"


@pytest.mark.parametrize(
    ("error", "cure", "lesson", "unrelated"),
    [
        (NO_HEADER, "sudo apt-get install -y libvips-dev", "Images need libvips-dev.", "Use apt-get install in CI."),
        (missing("yaml"), "uv sync", "Run uv sync after pulling.", "Keep the docs in sync, and use uv."),
        ("error: linker `cc` not found", "apt install build-essential", "First install build-essential.", "Build it."),
        (NO_DATABASE, "docker compose up -d db", "Begin with docker compose up.", "The docker compose file has a db."),
        ("Error: Cannot find module 'ky'", "npm install", "After a pull, `npm install`.", "Install no npm plugins."),
    ],
)
def test_a_lesson_that_names_the_cure_just_after_takes_over(project, error, cure, lesson, unrelated):
    fail(project, "make img", error)
    assert watch(project, f"{cure} && make img").overcome and learned(project)
    project.metadata = {AGENT_KEY: "1"}
    assert not project.get(project.remember(unrelated, error=True)).error_signature
    id = project.remember(lesson, error=True)
    project.session = "later"
    assert id in fail(project, "make img", error)


def test_a_lesson_that_names_the_cure_a_day_later_is_about_something_else(project):
    fail(project, "pytest", missing("yaml"))
    succeed(project, "uv sync && pytest")
    project.day, project.metadata = 1, {AGENT_KEY: "1"}
    assert not project.get(project.remember("In CI, uv sync gets --frozen.")).error_signature


def test_the_cure_for_a_service_that_is_down_is_offered_only_for_its_port(project):
    fail(project, "npm test", NO_DATABASE)
    succeed(project, "docker compose up -d db && npm test")
    assert fail(project, "npm test", NO_DATABASE.replace("5432", "6379")) == ""
    both = "AggregateError [ECONNREFUSED]: \n  code: 'ECONNREFUSED',\n    Error: connect ECONNREFUSED ::1:5432"
    assert "docker compose up -d db" in fail(project, "npm test", both)


def test_a_lesson_that_quotes_a_leads_error_replaces_it_long_after(project):
    fail(project, "git pull", "fatal: Unable to create '/srv/app/.git/index.lock': File exists.")
    succeed(project, "rm .git/index.lock && git pull")
    (lead,) = learned(project)
    with changing_session(project.node.store, project.caller()) as session:
        session.text = SessionText()
    project.day, project.metadata = 30, {AGENT_KEY: "1"}
    id = project.remember("On \"fatal: Unable to create '.git/index.lock': File exists\", close the editor's git pane.")
    assert project.get(lead.id).superseded_by == id


@pytest.mark.parametrize(
    ("command", "error", "cure"),
    [
        ("npm test", "Error: Cannot find module 'express'", "npm ci"),
        ("bash run.sh", "run.sh: line 1: [: x: integer expression expected", "export RETRIES=0"),
    ],
)
def test_an_install_and_a_cure_for_a_terse_error_are_learned(project, command, error, cure):
    fail(project, command, error)
    succeed(project, f"{cure} && {command}")
    assert f"`{cure}`" in learned(project)[0].content


def test_a_launcher_that_comes_with_the_retry_gets_no_credit_for_an_earlier_cure(project):
    fail(project, "python job.py", missing("lxml"))
    succeed(project, "cat > /dev/null <<EOF\nnotes\nEOF\nif true; then pip install lxml; fi")
    succeed(project, "nice python job.py")
    assert learned(project)[0].content.endswith("it worked after running `pip install lxml`.")
