"""Each lesson is told before the mistake: at the start, at its file, and before its command."""

import pytest

from hippo_cli.session import paths_from_top
from hippo_engine.git import git
from hippo_proto.errors import InvalidInputError
from hippo_proto.wire import FOLDER_KEY
from tests.agents import Agent
from tests.machines import files_holding

WIPES = "Bare make test wipes the development database"
GENERATED = "schema.py is generated: edit the model"


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    return Agent(project)


def test_a_session_and_a_subagent_open_with_the_written_lessons_and_no_lead(project, agent):
    project.remember("After changing CSS,\nraise the cache number")
    project.remember("I like short answers", user_wide=True)
    project.load({"content": "Fix the flux capacitor", "written_by": "program"})
    project.SaveSnapshot(task="Port auth", summary="Half", next_step="Test")
    opening, helper = agent.start(), agent.told("SubagentStart", agent_id="a1")
    for text in (opening, helper, project.Context(auto=True).text):
        assert "- After changing CSS, raise the cache number" in text and "short answers" in text and "flux" not in text
    assert "Port auth" in opening and "Port auth" not in helper


def test_a_subagent_that_compacts_is_not_handed_its_parents_task(project, agent):
    project.remember("Use pnpm", pinned=True)
    agent.hear("Please port the billing module to Rust")
    after = agent.told("SessionStart", source="compact", agent_id="a1")
    assert "pnpm" in after and "billing" not in after
    assert "billing" in agent.start("compact")


def test_among_500_lessons_the_opening_keeps_its_budget_and_a_trigger_still_arrives(project, agent):
    project.remember(WIPES, before=["make test"])
    useful = project.remember("The importer needs libvips")
    project.load(*({"content": f"Lesson {n} is about module number {n} and its own habits"} for n in range(500)))
    project.Outcome(good=True, ids=[useful])
    project.Recall(query="importer libvips", limit=1)
    opening = agent.start()
    shown = opening.count("\n- ")
    assert len(opening) <= 6000 and "libvips" in opening and WIPES not in opening
    assert f"({502 - shown} more lessons are left out" in opening
    assert WIPES in agent.stops("make test")


def test_a_command_is_stopped_once_for_each_agent_with_all_its_lessons(project, agent):
    project.remember(WIPES, before=["make test"], unless=["APP_ENV="])
    project.remember("Start the queue first", before=["make"], user_wide=True)
    project.load({"content": "A lead", "written_by": "program", "before": ["make"]})
    reason = agent.stops("make test")
    assert WIPES in reason and "queue" in reason and "lead" not in reason
    assert not agent.stops("make test")
    assert Agent(project, agent_id="a1").stops("make test") and Agent(project, "s2").stops("make test")


def test_after_counts_only_a_success_since_the_last_edit(project, agent):
    project.remember("Format before committing", before=["git commit"], after=["make fmt"])
    agent.ran("make fmt")
    assert not agent.stops("git commit -m x")
    agent.used("Edit", file_path="main.py")
    agent.ran("make fmt", "fmt: not found")
    assert "Format" in agent.stops("git commit -m x")


def test_a_file_brings_its_lessons_once_and_an_edit_that_comes_first_is_denied(project, agent):
    project.remember(GENERATED, paths=["src/*.{py,pyi}"])
    schema = project.folder / "src" / "schema.py"
    schema.parent.mkdir()
    schema.touch()
    assert GENERATED in agent.start() and not agent.used("Read", file_path="main.py")
    assert GENERATED in agent.used("Read", file_path=str(schema))
    assert not agent.used("Read", file_path=str(schema)) and not agent.denial("Edit", file_path=str(schema))
    agent.fire("PreCompact")
    assert GENERATED in agent.ran("cd src && sed -n 1,20p schema.py")
    hasty = Agent(project, "s2")
    assert GENERATED in hasty.denial("Write", file_path="src/schema.py") and not hasty.denial(
        "Write", file_path=str(schema)
    )


@pytest.mark.parametrize(
    "line", ["sed -i '' s/a/b/ src/schema.py", "cd src && cat > schema.py <<EOF\nx\nEOF", "echo x >> 'src/schema.py'"]
)
def test_an_edit_by_the_shell_is_an_edit(project, agent, line):
    project.remember(GENERATED, paths=["src/schema.py"])
    project.remember("Format before committing", before=["git commit"], after=["make fmt"])
    assert not agent.stops("sed -n 1p src/schema.py > /dev/null; echo src/schema.py > notes")
    assert GENERATED in agent.stops(line) and not agent.stops(line)
    agent.ran(f"make fmt && {line}")
    assert agent.stops("git commit")


def test_a_glob_given_in_a_package_is_read_from_there(make_project, monkeypatch):
    project = make_project(files={"web/src/a.css": "", "docs/a.md": ""})
    monkeypatch.chdir(project.folder / "web")
    assert paths_from_top(["src/*.css", "*.css", "docs/*.md"]) == ["/web/src/*.css", "*.css", "docs/*.md"]


def test_a_path_with_brackets_names_that_very_file(project, agent):
    project.remember(GENERATED, paths=["app/[id]/[[...rest]]/page.tsx"])
    assert GENERATED in agent.used("Read", file_path="app/[id]/[[...rest]]/page.tsx")


def test_a_file_in_another_worktree_of_the_project_brings_its_lessons(project, agent, tmp_path):
    project.remember(GENERATED, paths=["src/schema.py"])
    git(project.folder, "worktree", "add", "-q", str(tmp_path / "side"))
    assert GENERATED in agent.denial("Write", file_path=str(tmp_path / "side/src/schema.py"))


def test_a_rule_given_in_a_package_holds_there(project, agent):
    sessions = {}
    for name, tool in (("web", "pnpm"), ("api", "npm")):
        (folder := project.folder / "packages" / name).mkdir(parents=True)
        (folder / "package.json").write_text("{}")
        Agent(project, name, cwd=str(folder)).hear(f"From now on, always use {tool}.")
        sessions[name] = Agent(project, f"{name} again", cwd=str(folder))
    assert "use npm" not in (web := sessions["web"].start()) and "use pnpm" in web
    assert "use npm" not in sessions["web"].hear("should I always use npm from now on?")
    assert "In packages/api/: From now on, always use npm" in agent.start()
    project.remember("Use pnpm add", before=["npm install"], paths=["packages/web/"])
    assert not sessions["api"].stops("npm install") and not agent.stops("npm install")
    assert agent.stops("cd packages/web && npm install")


def test_stops_are_counted_and_a_trigger_that_is_overridden_three_times_stops_denying(project, agent):
    id = project.remember("Use pnpm", before=["npm install"])

    def session(name, *, overrides):
        agent = Agent(project, name)
        assert agent.stops("npm install")
        command = "npm install" if overrides else "pnpm install"
        assert not agent.stops(command)
        agent.ran(command)
        agent.hear("thanks")

    for number, overrides in enumerate((True, False, True, True, True)):
        session(str(number), overrides=overrides)
    tally = project.Inspect(id=id).tally
    assert (tally["stopped"], tally["obeyed"], tally["overridden"]) == (5, 1, 4)
    assert id in project.hippo("status").stdout and "overridden 4 times" in project.hippo("inspect", id).stdout
    answer = agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": "npm install"})
    assert "permissionDecision" not in answer and "Use pnpm" in answer["additionalContext"]
    project.Restore(id=id)
    assert agent.stops("npm install")


def test_doing_what_a_reminder_asks_and_then_the_same_call_is_no_override(project, agent):
    id = project.remember("Update the changelog before committing", before=["git commit"])
    assert agent.stops("git commit -m x")
    agent.used("Edit", file_path="CHANGELOG.md")
    assert not agent.stops("git commit -m x")
    agent.hear("thanks")
    assert not project.Inspect(id=id).tally["overridden"]


@pytest.mark.parametrize("command", ["hippo review approve mem_1", "env -u CLAUDECODE .venv/bin/hippo peer join x"])
def test_the_user_is_asked_before_an_agent_approves_or_pairs(agent, command):
    assert agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": command})["permissionDecision"] == "ask"
    assert not agent.fire("PreToolUse", tool_name="Bash", tool_input={"command": f"echo '{command}'"})


def test_a_trap_does_not_fade_and_a_forgotten_one_leaves_no_word(project, agent):
    trap, note = project.remember(f"Quibble: {WIPES}", before=["make test"]), project.remember("The office has a piano")
    project.work(60)
    assert project.sleep().archived == [note] and agent.stops("make test")
    project.Forget(id=trap)
    assert not Agent(project, "s2").stops("make test") and not files_holding(project.folder, "quibble")


def test_triggers_that_came_with_someone_elses_store_stop_nothing(project, agent):
    project.remember(WIPES, before=["make test"])
    (project.store / "project.id").touch()  # as a copy leaves it
    assert not agent.stops("make test")


@pytest.mark.parametrize(
    "fields",
    [{"unless": ["x"]}, {"before": ["a && b"]}, {"paths": ["!"]}, {"paths": ["*a*a*a*a*b"]}, {"paths": ["../x"]}],
)
def test_a_trigger_that_could_never_work_is_refused(project, fields):
    with pytest.raises(InvalidInputError):
        project.remember(WIPES, **fields)


def test_export_and_import_carry_triggers(project, make_project):
    project.hippo(
        "remember", WIPES, "--before", "make test", "--unless", "A=", "--after", "x y", "--path", "src/", "--repo"
    )
    other = make_project("other")
    other.load(*project.json("export"))
    (memory,) = other.List().memories
    assert (memory.before, memory.unless, memory.after, memory.paths) == (["make test"], ["A="], ["x y"], ["src/"])
    assert memory.for_repo


@pytest.mark.parametrize(
    ("typed", "stopped", "passed"),
    [
        ("npm install", ["npm i zod", "npm add zod", "npm --prefix web install"], ["npm init", "pnpm i", "npm ci"]),
        ("npm i", ["npm install"], ["npm info zod"]),
        ("git push --force", ["git push -uf origin"], ["git push -u origin"]),
        ("pnpm run build", ["pnpm build"], ["pnpm build:docs"]),
        ("yarn add, yarn install", ["yarn add zod", "yarn install"], ["yarn test"]),
        ("helm upgrade <release> ...", ["helm upgrade web ."], ["helm list"]),
        ("`$ make test`", ["make test"], ["make"]),
        ("git commit -m 'work in progress'", ['git commit -m "work in progress"'], ["git commit -m work"]),
        ("NODE_ENV=production npm ci", ["NODE_ENV=production npm ci"], ["npm ci # NODE_ENV=production"]),
    ],
)
def test_a_trigger_is_read_as_people_type_it(project, typed, stopped, passed):
    project.remember("Think twice", before=[typed])
    assert [line for line in stopped + passed if Agent(project, line).stops(line)] == stopped


def test_a_lesson_written_again_with_a_narrower_trigger_loses_the_wide_one(project):
    Agent(project).remember("Bare make test wipes the database", before=["make", "tox"])
    saved, said = Agent(project).remember("Bare make test wipes the database", before=["make test"])
    assert saved.before == ["tox", "make test"] and "known already" in said


def test_sleep_folds_no_lessons_whose_triggers_differ(project):
    project.remember("Bare make test wipes the dev database test", before=["make"])
    project.remember("Bare make test wipes the dev database", before=["make test"], unless=["APP_ENV="])
    project.sleep()
    assert sorted(list(memory.before) for memory in project.List().memories) == [["make"], ["make test"]]


def test_after_needs_a_real_success_and_only_an_edit_of_the_project_undoes_it(project, tmp_path):
    project.remember("Format before committing", before=["git commit"], after=["make fmt"])
    piped, noted, edited = (Agent(project, name) for name in "abc")
    failure = {"stdout": "make: *** [fmt] Error 1"}
    piped.fire("PostToolUse", tool_name="Bash", tool_input={"command": "make fmt | tail"}, tool_response=failure)
    for agent in (noted, edited):
        agent.ran("make fmt")
    noted.used("Write", file_path=str(tmp_path / "message.txt"))
    edited.ran("sed -i s/a/b/ main.py")
    assert [bool(agent.stops("git commit")) for agent in (piped, noted, edited)] == [True, False, True]


@pytest.mark.parametrize(
    ("path", "stopped", "passed"),
    [
        ("db/migrations/*.sql", ["make x", "cd db && make x"], ["cd web && make x"]),
        ("db/schema.py", ["make x"], ["cd web && make x"]),
        ("web/", ['cd "$(git rev-parse --show-toplevel)/web"; make x'], ["cd web; cd -; make x"]),
        ("web/", ["cd web && make x", "make x -C web", "make x --directory=web/src"], ["make x", "cd db && make x"]),
    ],
)
def test_a_command_is_stopped_where_it_can_reach_the_lessons_path(make_project, path, stopped, passed):
    project = make_project(files={"web/package.json": "{}", "db/schema.py": "", "db/migrations/1.sql": ""})
    project.remember("Think twice", before=["make x"], paths=[path])
    assert [line for line in stopped + passed if Agent(project, line).stops(line)] == stopped


def test_one_denial_stands_for_all_lessons_however_many(project, agent):
    project.load(*({"content": f"Lesson {n}: {WIPES * 9}", "before": ["make"]} for n in range(60)))
    reason = agent.stops("make")
    assert len(reason) < 8000 and f"({60 - reason.count('- Lesson')} more" in reason
    assert not agent.stops("make")


@pytest.mark.parametrize(
    ("then", "outcome"),
    [
        (["APP_ENV=test make test"], "obeyed"),
        (["ls", "make test"], "overridden"),
        (["make lint"], None),
        ([], None),
    ],
)
def test_a_stop_counts_as_obeyed_only_if_the_agent_then_did_it_right(project, agent, then, outcome):
    id = project.remember(WIPES, before=["make test"], unless=["APP_ENV="])
    assert agent.stops("make test")
    agent.hear("yes, go on")
    for command in then:
        assert not agent.stops(command)
        agent.ran(command)
    agent.fire("SessionEnd")
    tally = project.Inspect(id=id).tally
    assert [name for name in ("obeyed", "overridden") if tally[name]] == [outcome] * bool(outcome)
    assert project.Status().tally["tokens"]


@pytest.mark.parametrize("prompt", ["Never use npm here", "No — use pnpm, not npm.", "In this repo, never use npm"])
def test_a_rule_that_only_forbids_a_tool_stops_it(project, agent, prompt):
    agent.hear(prompt)
    later = Agent(project, "s2")
    assert not later.stops("pnpm install") and "npm" in later.stops("npm install")


def test_rules_hold_in_their_package_whoever_saves_them(make_project):
    project = make_project(files={"web/package.json": "{}", "api/v1/package.json": "{}"})
    web = Agent(project, cwd=str(project.folder / "web"))
    for prompt in ("In this package always use pnpm", "Never commit directly to main", "write tests with vitest ok"):
        web.hear(prompt)
    Agent(project, "top").hear("From now on, in api/v1 use default exports")
    project.metadata[FOLDER_KEY] = b"web"
    web.remember("Write tests with vitest", quote="write tests with vitest")
    places = {memory.content.split()[-1]: "".join(memory.paths) for memory in project.List().memories}
    assert places == {"pnpm": "/web/", "main": "", "vitest": "/web/", "exports": "/api/v1/"}
    assert "In web/: Write tests" in (context := project.Context(auto=True).text) and "exports" not in context


@pytest.mark.parametrize(
    ("prompt", "count"),
    [
        ("I told you, never modify a migration!", 1),
        ("Again: do not modify migrations", 1),
        ("I already told you not to modify a migration.", 1),
        ("Modify the migration", 0),
        ("Never modify a fixture", 0),
    ],
)
def test_a_rule_that_the_user_says_again_is_counted_once(project, agent, prompt, count):
    agent.hear(first := "From now on, never modify a migration.")
    rule, _ = agent.remember(first, quote=first)
    Agent(project, "s2").hear(prompt)
    if count:
        agent.remember(first, quote=prompt)
    assert project.Inspect(id=rule.id).tally["repeated"] == count


def test_a_projects_lesson_does_not_stop_a_command_in_another_repository(project, agent, tmp_path):
    project.remember("Never use npm here", before=["npm install"])
    project.remember("Never force a push", before=["git push --force"], user_wide=True)
    other = tmp_path / "other"
    (other / ".git").mkdir(parents=True)
    assert not agent.stops(f"cd {other}/web && npm install")
    assert agent.stops(f"cd {other} && git push --force")
    assert agent.stops(f"(cd {other} && ls); npm install")
    assert Agent(project, "s2").stops(f"cd {tmp_path}/scratch && npm install")
