"""What users of hippo-memory 1.33 rely on: its commands, flags, keys, texts and variables."""

import json
import re
import shlex
import shutil
import subprocess
from io import BytesIO, TextIOWrapper

import click
import pytest

from hippo_cli.main import hippo
from tests.machines import HIPPO
from tests.projects import LESSON, RUST

FLAGS = {
    "init": "--global --no-hooks --no-schedule --no-learn --scan --days",
    "remember": "--tag --error --pin --verified --observed --inferred --global --scope --owner --artifact-ref --kind",
    "recall": "--budget --json --why --limit --min-results --layer --scope --continuity --include-superseded --as-of "
    "--framing",
    "context": "--auto --budget --framing --format --pinned-only --include-recent --limit --scope --cross-project",
    "outcome": "--good --bad --id",
    "sleep": "--dry-run --no-learn --no-share --log-file --json",
    "status": "--json",
    "inspect": "--json",
    "forget": "",
    "learn": "--git --days --repos",
    "share": "--auto --force --dry-run --min-score",
    "promote": "",
    "sync": "--cross-project",
    "peers": "--all-tenants --json",
    "conflicts": "--status --json",
    "resolve": "--keep --forget",
    "capture": "--stdin --file --last-session --transcript --log-file --dry-run --global",
    "hook list": "",
    "hook install": "",
    "hook uninstall": "",
    "mcp": "",
    "session-end": "--log-file",
    "last-sleep": "--path --keep",
    "pre-compact": "--log-file",
    "compact-resume": "",
    "import": "--chatgpt --claude --cursor --file --markdown --dry-run --global --tag",
    "export": "--format",
    "decide": "--context --supersedes --status --limit --json",
    "supersede": "--tag --pin --layer",
    "invalidate": "--id --reason --dry-run",
    "snapshot save": "--task --summary --next-step --source --session",
    "snapshot show": "--json",
    "snapshot clear": "--status",
    "handoff create": "--summary --next --session --task --artifact",
    "handoff latest": "--session --json",
    "handoff show": "--json",
    "session log": "--id --content --type --task --source",
    "session show": "--id --task --limit --json",
    "session latest": "--id --limit --json",
    "session resume": "--id",
    "current": "--json",
    "wm push": "--scope --content --importance --session --task",
    "wm read": "--scope --session --limit --json",
    "wm clear": "--scope --session",
    "wm flush": "--session",
    "watch": "",
    "explain": "--json",
    "trace": "--json",
    "dedup": "--threshold --dry-run",
    "audit": "--fix",
    "embed": "--status",
    "setup": "--all --dry-run --no-schedule",
    "daily-runner": "",
}

SNAPSHOT = "id task summary next_step status source session_id scope created_at updated_at"
HANDOFF = "version sessionId repoRoot summary nextAction artifacts scope updatedAt taskId"
EVENT = "id session_id task event_type content source scope metadata created_at"
WORK = {"activeSnapshot": SNAPSHOT, "sessionHandoff": HANDOFF, "recentSessionEvents.0": EVENT}
# Command line -> path into its document -> keys.
KEYS = {
    "recall timeout --json": {
        "": "query budget results total suppressionSummary",
        "results.0": "id score strength tokens tags content layer",
        "suppressionSummary": "totalCandidates droppedPreRank droppedByBudget summarySubstitutionsAdded freshTailAdded "
        "suppressedByInterference",
    },
    "recall --json timeout --why --continuity": {
        "": "continuityTokens",
        "results.0": "confidence source reason bm25 cosine",
        "results.0.envelope": "kind scope owner artifact_ref session_id confidence",
        **{f"continuity.{path}": keys for path, keys in WORK.items()},
    },
    "context --format json": {
        "": "query memories tokens",
        "memories.0": "id score strength tags confidence content global origin category",
        **WORK,
    },
    "context --format additional-context": {"hookSpecificOutput": "hookEventName additionalContext"},
    "conflicts --json": {"conflicts.0": "id memory_a_id memory_b_id reason score status detected_at updated_at"},
    "snapshot show --json": {"snapshot": SNAPSHOT},
    "handoff latest --json": {"handoff": HANDOFF},
    "session show --json": {"events.0": EVENT},
    "session latest --json": {"snapshot": SNAPSHOT, "events.0": EVENT},
    "current show --json": {"snapshot": SNAPSHOT, "events.0": EVENT},
    "wm read --json": {"items.0": "id scope sessionId taskId importance content metadata createdAt updatedAt"},
    "explain timeout --json": {
        "": "query mode candidates returned",
        "results.0": "rank id layer confidence score tokens tags content breakdown",
    },
    "trace {id} --json": {
        "": "id source layer confidence pinned starred tags content created age_days last_retrieved retrieval_count "
        "days_since_last_retrieval strength_now half_life_days reward_factor effective_half_life_days parents "
        "projected_strength_30d projected_strength_90d outcome_positive outcome_negative open_conflicts"
    },
    "export": {
        "0": "id created last_retrieved retrieval_count strength half_life_days layer tags emotional_valence "
        "schema_fit source outcome_score conflicts_with pinned confidence content outcome_positive outcome_negative "
        "parents starred trace_outcome source_session_id valid_from superseded_by extracted_from dag_level "
        "dag_parent_id kind scope owner artifact_ref tenantId origin_project descendant_count earliest_at latest_at "
        "summary_dirty last_rebuilt_at rebuild_count dag_level_3_built_at"
    },
}

# What its plugins, hooks and instruction blocks run, in order, with a pattern for standard output.
REMEMBERED = r"^Remembered \[mem_[0-9a-f]{12}\]"
INTEGRATIONS = {
    "status": "active",
    "context --auto --budget 1500 --framing observe": "^## Active Task Snapshot",
    "recall 'HTTP timeout' --budget 4000 --framing suggest": "sluggish",
    "outcome --good": "good outcome for [1-9]",
    "outcome --bad": "bad outcome for [1-9]",
    "remember 'Never force-push to main' --error --pin --tag git": REMEMBERED,
    "remember 'bash: jq is missing' --error --observed --tag pi-agent --tag bash": REMEMBERED,
    "remember 'The build needs Node 22' --error --tag auto-captured": REMEMBERED,
    "remember 'Answer briefly' --global": r"^\[global\] Remembered \[",
    "context --pinned-only --include-recent 5 --format additional-context": "(?s)force-push.*Node 22",
    "conflicts": "port 9090",
    "resolve 1 --keep {port} --forget": "Forgot",
    "share {id} --force": "personal",
    "share --auto": "local",
    "peers": "1 lesson",
    "wm push --scope repo --content 'See worker.py' --importance 0.5": "Pushed",
    "session log --id agent:main --type session_start --content 'Session started' --source openclaw": "Logged",
    "sleep": "",
    "last-sleep --path {log}": "^$",
}

EXITS = {
    "": (0, "Usage"),
    "help": (0, "Usage"),
    "--version": (0, "."),
    "sleep --help": (0, "Usage"),
    "recall zeppelin": (0, "No memories"),
    "outcome --good": (0, "nothing to judge"),
    "outcome --good --id mem_000000000000": (0, "No memory has"),
    "handoff show 99": (0, "no handoff 99"),
    "sync --cross-project": (0, "no peer"),
    "remember ok": (1, "under 3"),
    "import --markdown nowhere.md": (1, "nowhere.md"),
    "learn --git --repos nowhere": (1, "no folder nowhere"),
    **{f"{verb} mem_000000000000": (1, "No memory has") for verb in ("forget", "inspect", "share", "promote")},
    "supersede mem_000000000000 'A newer truth'": (1, "No memory has"),
    "resolve 9 --keep mem_000000000000": (1, "conflict 9"),
    "remember": (2, "Missing argument"),
    "remember 'Some text' --tag": (2, "requires an argument"),
    "recall timeout --no-such-flag": (2, "No such option"),
    "no-such-command": (2, "No such command"),
}

EXOTIC = (
    "reject x, rejections --json, unreject x, serve, auth create, goal push x, predict x, incident open x, process, "
    "policy, skill, brief, note, graph, dag, drill x, assemble, refine, eval, provenance, correction-latency, slack, "
    "github, codex-run, audit prune, session complete, remember text --extract, remember text --force, "
    "recall x --hops 2, recall x --graph-stream, recall x --reranker-top-k 5, recall x --goal y, recall x --no-mmr, "
    "recall x --mmr-lambda=1, recall x --physics, recall x --classic, forget x --archive, forget x --reason y, "
    "resolve 1 --keep x --reject-loser, resolve 1 --reason y, import --vault x, import --name x"
)


@pytest.fixture
def busy(project):
    """Fills the project, and gives what the tables' command lines name."""
    names = {"id": project.remember(LESSON, error=True), "port": project.remember("The dev server uses port 8080")}
    project.remember("The dev server uses port 9090")
    project.sleep(share=False)
    project.SaveSnapshot(task="Port auth", summary="Half done", next_step="Fix the tests", session_id="s1")
    project.CreateHandoff(summary="Auth is ported", session_id="s1")
    project.LogEvent(session_id="s1", content="Tests pass")
    project.PushBuffer(content="Look at the retries")
    return names | {"log": project.home.parent / "logs" / "claude-code-sleep.log"}


def run(project, line, code=0):
    return project.hippo(*shlex.split(line), code=code)


def contents(project, line, key="results"):
    return [hit["content"] for hit in project.json(*shlex.split(line))[key]]


@pytest.mark.parametrize(("name", "flags"), FLAGS.items())
def test_every_command_has_its_flags(name, flags):
    command = hippo
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    assert set(flags.split()) <= {flag for parameter in command.params for flag in parameter.opts}


def test_every_json_document_has_its_keys(project, busy):
    missing = {}
    for line, paths in KEYS.items():
        document = json.loads(run(project, line.format(**busy)).stdout)
        for path, keys in paths.items():
            part = document
            for step in filter(None, path.split(".")):
                part = part[int(step) if step.isdigit() else step]
            missing |= {(line, path, key): None for key in keys.split() if key not in part}
    assert list(missing) == []


def test_the_lines_that_its_integrations_run_print_what_they_match(project, busy):
    for line, pattern in INTEGRATIONS.items():
        assert re.search(pattern, run(project, line.format(**busy)).stdout), line


def test_exit_codes(project):
    for line, (code, says) in EXITS.items():
        done = run(project, line, code)
        assert says in done.stdout + done.stderr, line


@pytest.mark.parametrize("line", EXOTIC.split(", "))
def test_what_is_exotic_names_the_nearest_equivalent(line):
    with pytest.raises(Exception, match=r"^hippo-memory's `.+ The nearest is .*`") as refusal:
        hippo.main(line.split(), standalone_mode=False)
    for name in re.findall(r"`hippo ([\w-]+)", str(refusal.value)):
        assert name in hippo.list_commands(None)


def test_context_has_its_sections_and_framings_and_is_silent_with_nothing_to_say(project, make_project, busy):
    assert re.findall(r"^## ([A-Za-z ]+\w)", run(project, "context").stdout, re.MULTILINE) == [
        "Active Task Snapshot",
        "Session Handoff",
        "Recent Session Trail",
        "Project Memory",
    ]
    run(project, "remember Zeppelins need hangars --observed --tag air")
    for framing, lead in {"observe": r"Observed on [\d-]+: ", "suggest": "Consider checking: ", "assert": ""}.items():
        bullet = rf"- \*\*\[observed\]\*\* {lead}Zeppelins need hangars \[air\] \(100%"
        assert re.search(bullet, run(project, f"context zeppelins hangars --framing {framing}").stdout)
    empty = make_project("empty")
    assert [run(empty, f"context --format {form}").stdout for form in ("markdown", "json")] == ["", ""]


def test_without_a_store_only_the_users_rules_are_given(project):
    run(project, "remember 'Answer briefly' --global --pin")
    shutil.rmtree(project.store)
    assert "No hippo store" in run(project, "context --auto", 1).stderr
    assert "Answer briefly" in run(project, "context --pinned-only --include-recent 5").stdout


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("joined with --tag t spaces", "joined with spaces"),
        ("--error after a flag", "after a flag"),
        ("-- --pin is text here", "--pin is text here"),
        ("'-Werror hides the real failure' --error", "-Werror hides the real failure"),
        ("'--no-verify skips the hooks' --tag '--odd tag'", "--no-verify skips the hooks"),
        ("'--jobs=4 is enough' --tag=a", "--jobs=4 is enough"),
        ("同意", "同意"),
        ("-", "from stdin"),
    ],
)
def test_text_is_taken_as_it_is_typed(project, monkeypatch, words, text):
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(b"from stdin\n")))
    run(project, f"remember {words}")
    assert [memory.content for memory in project.List().memories] == [text]


def test_min_results_outranks_the_budget(project):
    notes = {f"The deploy of service {name} waits for its own health check" for name in "abc"}
    for note in notes:
        project.remember(note)
    assert contents(project, "recall deploy --budget 1") == []
    assert len(set(contents(project, "recall deploy --budget 1 --min-results 2")) & notes) == 2


def test_include_recent_adds_the_newest_and_strengthens_nothing(project):
    for text in ("The oldest note", "A middling note", "The newest note"):
        project.remember(text)
    project.remember("Never force-push", pinned=True)
    project.remember("Salaries went up", scope="private")
    shown = contents(project, "context --pinned-only --include-recent 2", "memories")
    assert set(shown) == {"Never force-push", "The newest note", "A middling note"}
    assert not any(memory.retrieval_count for memory in project.List().memories)


def test_cross_project_lifts_the_stack_filter(project, make_project):
    project.publish()
    rust = make_project("engine", RUST)
    line = "context 'requests library default timeout blocks forever'"
    assert (contents(rust, line, "memories"), contents(rust, f"{line} --cross-project", "memories")) == ([], [LESSON])


@pytest.mark.parametrize("variable", ["HIPPO_SCOPE", "GSTACK_SKILL", "OPENCLAW_SKILL"])
def test_a_scope_is_preferred_and_hides_nothing(project, monkeypatch, variable):
    plain, qa, review = (f"Check the migrations {when}" for when in ("daily", "weekly", "monthly"))
    project.remember(plain)
    project.remember(qa, scope="qa")
    monkeypatch.setenv(variable, "review")
    project.hippo("remember", review)
    assert contents(project, "recall migrations") == [review, plain, qa]
    assert contents(project, "recall migrations --scope qa") == [qa, plain, review]
    assert contents(project, "recall migrations --only-scope qa") == [qa]


def test_a_tenant_is_hidden_from_the_others(project, monkeypatch):
    monkeypatch.setenv("HIPPO_TENANT", "acme")
    project.hippo("remember", LESSON)
    assert "HIPPO_TENANT" in run(project, "remember 'Some text' --scope qa", 2).stderr
    for tenant, found in {"acme": [LESSON], "other": [], "default": []}.items():
        monkeypatch.setenv("HIPPO_TENANT", tenant)
        assert contents(project, "recall timeout") == found


def test_the_session_and_the_clock_come_from_the_environment_and_config_json_is_no_obstacle(project, monkeypatch):
    (project.folder / ".hippo").mkdir()
    (project.folder / ".hippo" / "config.json").write_text("{oops")
    monkeypatch.setenv("HIPPO_SESSION_ID", "s9")
    monkeypatch.setenv("HIPPO_SKIP_AUTO_INTEGRATIONS", "1")
    project.day = -400
    handoff = project.json("handoff", "create", "--summary", "Done")["handoff"]
    assert (handoff["sessionId"], handoff["updatedAt"][:4]) == ("s9", str(project.now.year))


def test_audit_archives_junk_and_spares_what_is_pinned(project):
    junk = [project.remember(text) for text in ("todo", "chore: bump to v1.2.3", "Merge branch 'main' into dev")]
    kept = {project.remember("Use uv", pinned=True), project.remember("Release 1.2 needs the new index first")}
    assert [found["id"] for found in project.json("audit")["junk"]] == junk
    assert project.active() == {*junk, *kept}
    run(project, "audit --fix")
    assert (project.active(), project.get(junk[0]).state) == (kept, "archived")


def test_learn_repos_teaches_each_project_its_own_history(project, make_project):
    other = make_project("other")
    commit = other.commit("fix: pass a timeout to requests, because it has no default and blocks forever")
    learned = project.json("learn", "--git", "--days", "7", "--repos", f".,{other.folder}")
    assert [lesson["commit"] for lesson in learned["lessons"]] == [commit]
    assert (len(project.active()), len(other.active())) == (0, 1)


def test_sleep_writes_its_log_and_embed_tells_its_status(project, busy):
    assert run(project, f"sleep --log-file {busy['log']}").stdout == busy["log"].read_text() != ""
    assert project.json("embed", "--status")["unembedded"] == 0


def test_the_hook_and_cron_lines_do_not_fail_where_there_is_no_store(machine):
    laptop = machine()
    lines = (
        "last-sleep --path sleep.log, compact-resume, pre-compact --log-file pre.log, "
        "session-end --log-file sleep.log, session-end, daily-runner"
    )
    payload = json.dumps({"source": "compact", "session_id": "s1", "transcript_path": "none.jsonl"})
    for line in lines.split(", "):
        done = subprocess.run(
            [HIPPO, *line.split()],
            cwd=laptop.home,
            env=laptop.env,
            input=payload,
            text=True,
            capture_output=True,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, ""), line
