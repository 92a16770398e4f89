import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_engine.secrets import redact
from hippo_node.model import new_memory
from hippo_node.project.profile import Profiler
from hippo_node.sharing.gate.clauses import PARTICULAR
from hippo_node.sharing.gate.examine import clear, examine
from hippo_node.sharing.gate.generalise import generalise
from hippo_proto.errors import RefusedError
from tests.machines import git, make_repository

LESSON = "Python's requests library has no default timeout, so a slow server blocks the call forever."
SECRET = "postgres://admin:" + "hx7Kq92v" + "Lm4w@db.example.com/app"
FILES = {
    "README.md": "See https://docs.python.org/3/ and https://wiki.plinthworks.com/start.",
    "package.json": '{"name": "app", "dependencies": {"frobjs": "1", "next": "15"}}',
    "pyproject.toml": '[project]\nname = "app"\ndependencies = ["requests", "pytest"]',
    "src/main.py": "class ZorbLedger:\n    def timeout(self): ...\n    def settle_overdue_invoices(self): ...\n",
    "src/pages/index.tsx": "export function getServerSideProps() {}\nexport const frobjsOptions = {}",
    "server/refunds/nightly_export.py": "class InvoiceReconciler: ...\nclass 账单核对器: ...",
    "tests/conftest.py": "def pytest_configure(): ...",
    ".github/workflows/ci.yml": "",
    "internal/queue/manager.go": "",
    "src/main/resources/application.yml": "",
}
PRIVATE_NAMES = [
    ("zorb", "ledger"),
    ("invoice", "reconciler"),
    ("settle", "overdue", "invoices"),
    ("nightly", "export"),
    ("quibco",),
    ("marta", "quillfeather"),
    ("quillfeather",),
    ("plinthworks", "com"),
]


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Marta Quillfeather")
            patch.setenv(f"GIT_{role}_EMAIL", "mq77@example.com")
        root = make_repository(folder / "billing", FILES)
        git(root, "commit", "--allow-empty", "-m", "More", "--author", "Will Long <will@example.com>")
        git(root, "remote", "add", "origin", "git@github.com:quibco/billing.git")
        return [Profiler(root, folder / "cache").current()]


def draft(text=LESSON, **fields):
    return replace(
        new_memory(text, datetime(2026, 1, 1, tzinfo=UTC), written_by="person", id="mem_1", lesson_id="0" * 32),
        **fields,
    )


def in_each_field(value):
    return [draft(value), draft(tags=("http", value)), draft(error_signature=value)]


def spelled(words, rng):
    case = rng.choice([str.lower, str.upper, str.title, lambda w: "".join(rng.choice([c, c.upper()]) for c in w)])
    name = rng.choice(["", "_", "-", ".", "/", "__"]).join(map(case, words))
    at = rng.randrange(1, len(name))
    disguises = [
        name,
        "".join(chr(ord(c) + 0xFEE0) for c in name),
        name[:at] + rng.choice("\u200b\u200d\u00ad\u2060\ufeff\u0301") + name[at:],
        name[:at] + f"%{ord(name[at]):02X}" + name[at + 1 :],
        name.replace("o", "о", 1),  # Cyrillic
    ]
    settings = ["{}", "`{}`", "my{}impl", "get_{}_v2", "Old{}Factory", "https://example.com/{}?a=1", "用{}时", "({})."]
    return rng.choice(settings).format(rng.choice(disguises))


@pytest.mark.parametrize("seed", range(5))
def test_a_private_name_is_held_in_any_field_and_spelling_and_generalised_away(profiles, seed):
    rng = random.Random(seed)
    for words in PRIVATE_NAMES * 10:
        planted = f"Always flush {spelled(words, rng)} before the process exits or the last batch is lost"
        for lesson in in_each_field(planted):
            verdict = examine(lesson, profiles)
            assert verdict.outcome == "held", lesson
            with pytest.raises(RefusedError):
                clear(lesson, profiles)
            offer = clear(generalise(lesson, verdict), profiles)
            assert not any(word in repr(offer).lower() for word in words)


@pytest.mark.parametrize(
    "text",
    [
        "Flush the zorb ledger first.",
        "The Invoice Reconciler is slow.",
        "调用账单核对器之前要刷新",
        "Look in server/refunds first.",
        "Look in internal/queue/manager.go first.",
        "Ask Will Long, or Marta.",
        "That was a request from Will.",
        "It is on other.plinthworks.com now.",
        "The billing repo pins it.",
        "In billing, we pin it.",
        "Restart billing before a release.",
        "We pin it for Billing.",
        "See billing/README.md.",
        "billing-db is slow.",
        "It is in /home/alice/work.",
        "It is in file:///Users/alice/work.",
        r"It is in C:\\Users\\Alice\\work.",
        "It is in /mnt/c/Users/alice.",
        "It is in ~alice/work.",
        "Write to alice@gmail.com.",
        "Connect to 10.2.3.4:5432.",
        "Connect to 192.168.001.020.",
        "Connect to 192.168.7.0/24.",
        "Connect to [fd12:3456::1].",
        "Connect to ip-172-31-4-9.",
        "Connect to db1.corp.internal.",
        "Connect to vault.internal.frobco.com.",
        "Connect to PRINTER.LOCAL.",
        "Connect to ledger.prod.svc.cluster.local.",
        "Connect to http://buildbox7:8080.",
        "See frobco.atlassian.net.",
        "Pull from 481516234200.dkr.ecr.us-east-1.amazonaws.com.",
        "Fixed in PAY-1423.",
        "文件在/home/alice里",
        "先连接db1.corp.internal再试",
    ],
)
def test_private_names_and_shapes_are_held(profiles, text):
    assert examine(draft(text), profiles).outcome == "held"


@pytest.mark.parametrize(
    "text",
    [
        LESSON,
        "Pin pytest in package.json, README.md, src/main.py, tests/conftest.py and .github/workflows/ci.yml.",
        "Spring reads src/main/resources/application.yml.",
        "An app on a server needs a `timeout`: pass timeout= in the app's src folder.",
        "GitHub rounds billing up to the minute, so a billing period ends sooner than you think.",
        "A nightly export will take long. Will it settle overdue invoices?",
        "frobjs calls getServerSideProps and pytest_configure twice.",
        "Use localhost, 127.0.0.1, 0.0.0.0, 169.254.169.254 or example.com, and allow 10.0.0.0/8.",
        "Use http://localhost:3000, http://db:5432 or host.docker.internal from a container.",
        "Edit ~/.bashrc, $HOME/.profile, /home/runner/work, /home/<user>/x or GET /users/me.",
        "Clone from git@github.com, write as user@example.com, and install left-pad@1.3.0 with icon@2x.png.",
        "Keep .env.local and settings.local.json out of git, and avoid threading.local().",
        "UTF-16, SHA-256, ISO-8601, PEP-668, CVE-2024-3094 and ORA-00942 on Windows 10.0.19045.1.",
        "See https://docs.python.org/3/library/os.html.",
    ],
)
def test_public_names_and_ordinary_words_pass(profiles, text):
    """Lists of names are no sentences, so what their clauses score does not count."""
    verdict = examine(draft(text), profiles)
    assert verdict.outcome != "blocked"
    assert [finding.text for finding in verdict.findings if finding.sort != PARTICULAR] == []


@pytest.mark.parametrize(
    "files",
    [
        {"compose.yaml": "image: zorbledger:1", "zorbledger/README.md": ""},
        {"requirements.txt": "zorbledger", "a.py": "class ZorbLedger: ..."},
        {"go.mod": "module github.com/quibco/app\nrequire github.com/quibco/zorbledger v1.0.0"},
    ],
)
def test_listing_an_own_name_as_a_dependency_does_not_make_it_public(tmp_path, files):
    profile = Profiler(make_repository(tmp_path / "app", files), tmp_path / "cache").current()
    assert examine(draft("Flush zorbledger first."), [profile]).outcome == "held"


def test_the_names_of_every_given_project_count(profiles, tmp_path):
    other = Profiler(make_repository(tmp_path / "walrus"), tmp_path / "cache").current()
    assert examine(draft("Feed walrus first."), profiles).outcome == "clear"
    assert examine(draft("Feed walrus first."), [*profiles, other]).outcome == "held"


@pytest.mark.parametrize(
    "lesson",
    [
        *in_each_field(SECRET),
        draft(SECRET.replace("://", ":\u200b//")),
        *(draft(scope=scope) for scope in ("private", "slack:private:C01", "slack:acme:private:C01", "unknown:legacy")),
        draft(tags=("scope:private",)),
        draft("é" * 2049),
        draft(error_signature="x " * 2049),
        draft("half a character: \ud83d"),
    ],
)
def test_no_approval_lifts_a_block(profiles, lesson):
    verdict = examine(lesson, profiles)
    assert verdict.outcome == "blocked"
    assert "hx7Kq92v" not in repr(verdict)
    assert generalise(lesson, verdict) is None
    with pytest.raises(RefusedError, match="cannot leave"):
        clear(lesson, profiles, approved=True)


def test_the_kind_that_a_user_gives_stays_home(profiles):
    assert "zorb" not in repr(clear(draft(kind="ZorbLedger"), profiles)).lower()


def test_a_public_scope_and_a_lesson_at_the_limit_pass(profiles):
    assert examine(draft(LESSON.ljust(4096), scope="slack:public:C01"), profiles).outcome == "clear"


def test_nothing_leaves_while_a_profile_is_incomplete(profiles, tmp_path):
    verdict = examine(draft(), [*profiles, Profiler(tmp_path / "gone", tmp_path / "cache").current()])
    assert verdict.outcome == "blocked"
    assert "Cannot read the folder" in verdict.reasons[0]


def test_a_redacted_secret_waits_for_approval(profiles):
    lesson = draft(redact(f"psql needs sslmode: {SECRET}").text)
    assert examine(lesson, profiles).outcome == "held"
    assert clear(lesson, profiles, approved=True).text == lesson.content


def test_a_cleared_lesson_has_its_stack_and_no_bookkeeping(profiles):
    cleared = clear(draft(tags=("http", "path:billing", "scope:zorb", "git-learned")), profiles)
    assert (cleared.text, cleared.tags, cleared.stack) == (LESSON, ("http",), ("python",))


def test_reasons_quote_what_was_written(profiles):
    verdict = examine(draft("Flush Ｚorb\u200bLedger.", tags=("billing",)), profiles)
    assert verdict.reasons == (
        '"ＺorbLedger" in its text is defined in the project.',
        '"billing" in its tag is the name of a project or its owner.',
    )


def test_a_generalised_wording_keeps_the_rest_as_it_was(profiles):
    text = "Café rule: close {} in {} before you call {}(), or {} keeps the socket open for a whole hour."
    private = ("ZorbLedger", "server/refunds/nightly_export.py", "settle_overdue_invoices", "db1.corp.internal")
    lesson = draft(text.format(*private), tags=("zorb", "sockets"), error_signature="ZorbLedger is closed")
    offer = generalise(lesson, examine(lesson, profiles))
    assert offer == draft(text.format("<class>", "<file>", "<function>", "<internal host>"), tags=("sockets",))


@pytest.mark.parametrize(
    ("name", "stand_in"),
    [("NightlyExport", "<name>"), ("QuibcoApiError", "<class>"), ("server/refunds", "<path>")],
)
def test_a_stand_in_suits_how_the_name_was_written(profiles, name, stand_in):
    lesson = draft(f"Never log {name} twice, or each failure is counted double.")
    assert generalise(lesson, examine(lesson, profiles)).content == lesson.content.replace(name, stand_in)


def test_no_wording_is_offered_when_little_would_be_left(profiles):
    lesson = draft("Flush ZorbLedger before InvoiceReconciler.")
    assert generalise(lesson, examine(lesson, profiles)) is None


@given(before=st.text(max_size=60), after=st.text(max_size=60))
def test_no_surrounding_text_hides_a_name(profiles, before, after):
    lesson = draft(f"{before} ZorbLedger {after}")
    verdict = examine(lesson, profiles)
    assert verdict.outcome == "blocked" or any("ZorbLedger" in finding.text for finding in verdict.findings)
