import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest

from hippo_node.importers.slack.messages import plain_text
from tests.node.test_import_chats import contents, load, zipped

TOKEN = "xoxb-" + "for-the-mock"
DAY = 86_400
USERS = [{"id": "U1", "name": "a", "profile": {"display_name": "Zoë"}}, {"id": "U2", "name": "ci", "is_bot": True}]


def ts(day):
    return f"{1790000000 + day * DAY}.000100"


def message(day, text, **fields):
    return {"type": "message", "user": "U1", "ts": ts(day), "text": text} | fields


ROOT = message(0, "Why is the build red?", thread_ts=ts(0))
REPLY = message(1, "The cache is stale.", thread_ts=ts(0))
QUESTION = "Zoë in #ops: Why is the build red?"
ANSWER = "Zoë in #ops, replying to “Why is the build red?”: The cache is stale."


def export(messages, **more):
    files = {"users.json": USERS, "channels.json": [{"id": "C1", "name": "ops"}], "ops/2026-09-21.json": messages}
    return zipped(files | more)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<@U1> <@U9|bo> <#C1> <!here> <!subteam^S1|@dba>", "@Zoë @bo #ops @here @dba"),
        (
            "<https://a.example/?x=1&amp;y=2|docs> <mailto:a@b.example|a@b.example>",
            "docs (https://a.example/?x=1&y=2) a@b.example",
        ),
        ("&lt;@U1&gt; &amp;lt;", "<@U1> &lt;"),
        ("*do* _not_ ~drop~ my_var_name `*x*` 2*3*4", "do not ~~drop~~ my_var_name `*x*` 2*3*4"),
        ("<!date^1790000000^{date}>", "2026-09-21 14:13 UTC"),
    ],
)
def test_markup_becomes_plain_text(text, plain):
    assert plain_text(text, {"U1": "Zoë", "C1": "ops"}) == plain


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_export_gives_threads_and_names_without_the_noise(project, encoding):
    noise = [message(2, "Thanks! :tada:"), message(3, "Built", user="U2"), message(4, "x", subtype="channel_join"), 7]
    files = {"ops/2026-09-22.json": [REPLY, *noise], "users.json": USERS}
    saved = {name: json.dumps(rows, ensure_ascii=False).encode(encoding) for name, rows in files.items()}
    report = load(project, export([ROOT], **saved, **{"ops/2026-09-23.json": b"[{"}))
    assert contents(project) == {QUESTION, ANSWER}
    assert (report.format, report.skipped, report.failed) == ("slack", 3, 2)


def test_private_conversations_are_hidden_unless_asked_for(project):
    files = {"groups.json": [{"id": "G1", "name": "hr"}], "dms.json": [{"id": "D1"}]}
    files |= {f"{folder}/2026-09-21.json": [message(0, "Salaries rise")] for folder in ("hr", "D1", "unlisted")}
    load(project, export([], **files))
    scopes = {memory.scope for memory in project.Export().memories}
    assert scopes == {f"slack:private:{name}" for name in ("hr", "D1", "unlisted")}
    assert not project.recalled("salaries")
    assert project.recalled("salaries", scope="slack:private:hr")


def test_an_older_export_undoes_neither_an_edit_nor_a_deletion(project):
    load(project, export([ROOT, REPLY]))
    edit = REPLY | {"text": "The lock file is stale.", "edited": {"ts": ts(2)}}
    load(project, export([edit, {"subtype": "message_deleted", "ts": ts(3), "deleted_ts": ts(0)}]))
    assert load(project, export([ROOT, REPLY])).imported == 0
    assert contents(project) == {"Zoë in #ops: The lock file is stale."}
    project.UndoImport()
    assert not contents(project)


class Slack(BaseHTTPRequestHandler):
    """Pages of two, newest first, with errors in an HTTP 200 and throttling as 429."""

    def do_POST(self):
        state, method = self.server.state, self.path.rpartition("/")[2]
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        state.requests.append((method, form))
        throttled = method == "conversations.history" and state.throttle and state.throttle.pop()
        body = {"error": "ratelimited"} if throttled else self.answer(state, method, form)
        self.send_response(429 if throttled else 200)
        self.send_header("Retry-After", "30")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"ok": "error" not in body} | body).encode())

    def answer(self, state, method, form):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return {"error": "invalid_auth"}
        if method in state.errors:
            return {"error": state.errors[method]}
        if method == "auth.test":
            return {"team_id": "T1", "user_id": "U2"}
        if method == "users.list":
            return {"members": USERS}
        if method == "users.conversations":
            return {"channels": state.channels} if form["types"] == "public_channel" else {"error": "missing_scope"}
        if not state.channels:
            return {"error": "channel_not_found"}
        if method == "conversations.replies":
            rows = [row for row in state.messages if row.get("thread_ts") == form["ts"]]
        else:
            tops = [row for row in reversed(state.messages) if row.get("thread_ts", row["ts"]) == row["ts"]]
            rows = [row for row in tops if float(row["ts"]) > float(form["oldest"])]
        end = int(form.get("cursor", 0)) + 2
        cursor = {"next_cursor": str(end) if end < len(rows) else ""}
        return {"messages": rows[end - 2 : end], "response_metadata": cursor, "is_limited": state.limited}

    def log_message(self, *args):
        pass


@pytest.fixture
def slack(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Slack) as server:
        server.state = SimpleNamespace(channels=[{"id": "C1", "name": "ops"}], messages=[ROOT, REPLY], limited=False)
        vars(server.state).update(requests=[], throttle=[], errors={})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SLACK_TOKEN", TOKEN)
        monkeypatch.setenv("SLACK_API_URL", f"http://127.0.0.1:{server.server_port}/api")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.state
        server.shutdown()


def pull(project, *flags):
    report = project.json("import", "--slack-pull", *flags)
    return report["imported"], report["updated"], report["erased"]


def on_disk(project, text):
    return any(text.encode() in path.read_bytes() for path in project.store.rglob("*") if path.is_file())


def test_a_pull_waits_when_told_and_adds_nothing_that_an_export_gave(project, slack, monkeypatch):
    waits = []
    monkeypatch.setattr("slack_sdk.http_retry.builtin_handlers.time", SimpleNamespace(sleep=waits.append))
    load(project, export([ROOT, REPLY]))
    slack.messages += [message(day, f"Fact {day}") for day in (2, 3, 4)]
    slack.throttle = [True, True]
    assert pull(project, "--dry-run") == pull(project) == (3, 0, 0)
    assert [int(wait) for wait in waits] == [30, 30]
    assert pull(project) == (0, 0, 0)
    assert not on_disk(project, TOKEN)


def test_a_pull_follows_edits_and_erases_what_was_deleted(project, slack):
    slack.messages += [message(2, "The password is on the whiteboard"), message(3, "Deploy at five")]
    pull(project)
    assert on_disk(project, "whiteboard")
    slack.messages = [ROOT | {"subtype": "tombstone"}, REPLY, message(3, "Deploy at six", edited={"ts": ts(4)})]
    assert pull(project) == (0, 2, 2)
    assert contents(project) == {"Zoë in #ops: The cache is stale.", "Zoë in #ops: Deploy at six"}
    assert not any(on_disk(project, text) for text in ("whiteboard", "build red", "at five"))
    slack.channels = []
    assert pull(project) == (0, 0, 2)


def test_a_pull_reads_old_history_again_only_when_asked(project, slack):
    slack.messages.append(message(100, "A recent fact"))
    pull(project)
    del slack.messages[:2]
    assert pull(project) == (0, 0, 0)
    assert float(slack.requests[-1][1]["oldest"]) == float(ts(70))
    slack.limited = True
    assert pull(project, "--full") == (0, 0, 0)
    slack.limited = False
    assert pull(project, "--full") == (0, 0, 2)


def test_a_failed_request_erases_nothing(project, slack):
    pull(project)
    slack.errors["conversations.replies"] = "internal_error"
    assert "internal_error" in project.hippo("import", "--slack-pull", code=1).stderr
    assert contents(project) == {QUESTION, ANSWER}


@pytest.mark.parametrize("error", ["not_allowed_token_type", "missing_scope"])
def test_a_token_that_may_not_read_threads_gets_the_rest_and_erases_no_reply(project, slack, error):
    pull(project)
    slack.errors["conversations.replies"] = error
    slack.messages.append(message(3, "The canary runs for an hour"))
    assert "user token" in project.hippo("import", "--slack-pull").stderr
    assert len(contents(project) - {QUESTION, ANSWER}) == 1
    assert contents(project) > {QUESTION, ANSWER}


def test_an_undone_pull_can_be_made_again(project, slack):
    slack.messages.append(message(100, "A recent fact"))
    pull(project)
    project.UndoImport()
    assert pull(project) == (3, 0, 0)


def test_the_token_is_used_only_by_the_pull_and_must_be_good(project, slack, monkeypatch):
    load(project, export([ROOT]))
    project.hippo("import", "--slack", "export.zip")
    project.sleep()
    assert not slack.requests
    for token, says in (("wrong", "invalid_auth"), ("", "no SLACK_TOKEN")):
        monkeypatch.setenv("SLACK_TOKEN", token)
        assert says in project.hippo("import", "--slack-pull", code=1).stderr
