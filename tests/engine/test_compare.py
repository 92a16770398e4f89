import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hippo_engine.compare import CANDIDATE_COSINE, Relation, compare, fuller, same_lesson
from hippo_proto.limits import MAX_TEXT_BYTES

TIMEOUTS = "The requests library has no default timeout, so a stalled server blocks a call forever. Pass timeout=."


@pytest.fixture
def cosine(model):
    return lambda a, b: float(model.embed(a) @ model.embed(b))


def relations(a, b):
    """Every verdict that the pair gets, from no model to vectors that cannot tell the two apart."""
    return {compare(a, b, cosine).relation for cosine in (None, 0.6, 0.8, 1.0)}


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ("Always vacuum before a restore", "Never vacuum before a restore", "one is negated"),
        ("Tracing is on in the gateway", "Tracing is off in the gateway", "one is negated"),
        ("The token is signed", "The token is unsigned", "one is negated"),
        ("Use pnpm, not npm", "Use npm, not pnpm", "one is negated"),
        ("Кэш работает ночью", "Кэш не работает ночью", "one is negated"),
        ("The proxy uses port 7000", "The proxy uses port 7100", "different values: 7000 and 7100"),
        ("The lease lasts 1 hour", "The lease lasts 90 minutes", "different values: 1 hour and 90 minutes"),
        ("MAX_RETRIES = 3", "MAX_RETRIES = 5", "different values: 3 and 5"),
        ("Indent with tabs", "Indent with spaces", "different choices: spaces and tabs"),
        (
            "We decided to keep jobs in MySQL",
            "We decided to keep jobs in SQLite",
            "different choices: MySQL and SQLite",
        ),
        ("The dump runs at 01:00 UTC", "The dump runs at 03:00 UTC", "different values: 01:00 and 03:00"),
        ("The flag was added in 4.1", "The flag was added in 4.2", "different values: 4.1 and 4.2"),
        ("Seed the data before indexing", "Seed the data after indexing", "the order is reversed"),
        ("Flags override the profile", "The profile overrides flags", "the order is reversed"),
    ],
)
def test_plain_conflicts_need_no_model(a, b, reason):
    assert relations(a, b) == {Relation.CONFLICT}
    assert compare(a, b, None).reason == reason


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Use uv.", "Use  uv"),
        ("Don't commit secrets", "Never commit secrets"),
        ("Tracing is not enabled", "Tracing is disabled"),
        ("The lease lasts one hour", "The lease lasts 60 minutes"),
        ("Vacuum the index daily", "Vacuum the index once a day"),
        ("Seed the data before indexing", "Index after you seed the data"),
        ("In production, tracing is disabled", "Tracing is disabled in prod"),
        ("The gateway signs each token.", "Each token is signed by the gateway."),
        ("部署前必须运行迁移", "部署前必须运行迁移"),
    ],
)
def test_plain_duplicates_need_no_model(a, b):
    assert relations(a, b) == {Relation.DUPLICATE}


@pytest.mark.parametrize(
    ("a", "b", "relation"),
    [
        (
            "The audit log is kept for 400 days.",
            "Audit log entries are retained for a period of 400 days.",
            Relation.DUPLICATE,
        ),
        ("The gateway does not need a password.", "No password is required to reach the gateway.", Relation.DUPLICATE),
        ("Avatars are stored in the database.", "Avatars are stored on the CDN.", Relation.CONFLICT),
        ("The audit log is kept for 400 days.", "The access log is kept for 30 days.", Relation.DISTINCT),
        ("The API returns 200 on success", "The API returns 500 on failure", Relation.DISTINCT),
        ("Run ruff before committing", "Run mypy before committing", Relation.DISTINCT),
    ],
)
def test_the_model_decides_close_calls(cosine, a, b, relation):
    assert cosine(a, b) >= CANDIDATE_COSINE
    assert compare(a, b, cosine(a, b)).relation is relation
    assert compare(a, b, None).relation is Relation.DISTINCT


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Replica 1 listens on port 7001", "Replica 2 listens on port 7002"),
        ("Use Postgres 14 in staging", "Use Postgres 15 in production"),
        ("Standup note number 2", "Standup note number 3"),
        ("See ticket 88 for the plan", "See ticket 91 for the plan"),
        ("The pool holds at least 2 sockets", "The pool holds at most 9 sockets"),
        ("Bump ruff to 0.5", "Bump ruff to 0.6"),
        ("Never log passwords", "Never log tokens"),
        ("Prevent a hang in the solver", "Make sure the solver does not get stuck in a hang on empty input files"),
        ("Is tracing enabled?", "Tracing is disabled"),
        ("Do not deploy before the tests", "Deploy after the tests"),
        ("Never deploy without running the tests", "Always run the tests before you deploy"),
        ("Page the owner if the probe passes", "Page the owner if the probe fails"),
        ("[09:00 bot] Thanks!", "[09:00 bot] Nothing to report"),
    ],
)
def test_statements_that_can_both_hold_are_left_alone(a, b):
    assert relations(a, b) == {Relation.DISTINCT}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Pass -v for the version", "Pass -V for the version"),
        ("Import from src/Utils.ts", "Import from src/utils.ts"),
        ("Use Python 3.10", "Use Python 3.1"),
        ("The offset is -5", "The offset is 5"),
        ("Check the list with any()", "Check the list with all()"),
        ("Abort if x > 5", "Abort if x < 5"),
        ("Keep latency under 200 ms", "Keep latency over 200 ms"),
        ("Copy the dump to the bastion", "Copy the dump from the bastion"),
        ("You must sign commits", "You may sign commits"),
        ("Tests fail", "Tests rarely fail"),
        ("Run tests with coverage", "Run tests without coverage"),
        ("Set retries to 3 and workers to 30", "Set retries to 30 and workers to 3"),
        ("Staging uses MySQL; production uses Postgres.", "Production runs on MySQL; staging is on Postgres."),
        ("The web app mirrors the api server", "The api server mirrors the web app"),
        ("Edge nodes shadow the origin", "The origin shadows edge nodes"),
        ("Accounts lock after five failed logins", "Accounts lock after ten failed logins"),
        ("Staging uses MySQL; production is a mystery.", "Production runs on MySQL; staging is a mystery."),
        ("Slugs are chosen by the editor.", "The importer chooses slugs."),
        ("The index is shared by all shards.", "Each shard has its own index."),
        ("Sign the manifest before it is uploaded.", "The manifest is signed once it is uploaded."),
        (
            "When the linker runs out of memory in CI, raise the number of parallel jobs.",
            "Lower the number of parallel jobs when the linker runs out of memory in CI.",
        ),
        (
            "Fake the clock in lease tests, because real sleeps make the suite slow and flaky.",
            "Use real sleeps in lease tests, because a fake clock makes the suite flaky.",
        ),
        (
            "Nuxt caches the build output between runs, so clear the cache after changing a variable.",
            "Astro caches the build output between runs. After changing a variable, clear the cache.",
        ),
        ("Use the cache flag.", "Use the cache flag. That is wrong."),
        ("部署前必须运行迁移", "部署前不要运行迁移"),
        ("猫追狗", "狗追猫"),
        ("Всегда запускай миграции", "Никогда не запускай миграции"),
        ("Запускай миграции", "データベースを移行する"),
        ("Wir verwenden Docker", "Wir verwenden Docker nicht"),
        ("Ejecuta las migraciones antes de desplegar", "Ejecuta siempre las migraciones luego de desplegar"),
        ("!!!", "???"),
    ],
)
def test_a_small_difference_that_matters_is_never_merged(a, b):
    assert relations(a, b) <= {Relation.DISTINCT, Relation.CONFLICT}
    assert not same_lesson(a, b, 1.0)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The cart tests failed because the broker was down", "The login tests failed because the broker was down"),
        ("The export crashed on a large file on Monday", "The export crashed on a large file on Friday"),
        ("The worker ran out of memory during an export", "The worker ran out of memory while resizing a scan"),
        ("Build 17 hung while linking the server", "Build 23 hung while linking the server"),
        ("Error: ECONNRESET when the cart job reads the queue", "Error: ECONNRESET when the mail job reads the queue"),
    ],
)
def test_one_thing_happening_twice_is_a_recurrence(a, b):
    assert relations(a, b) == {Relation.RECURRENCE}


def test_one_symptom_with_two_causes_is_no_recurrence():
    a, b = (f"The nightly cart tests failed in CI because {cause}" for cause in ("DNS was down", "a disk was full"))
    assert relations(a, b) == {Relation.DISTINCT}


def test_the_fuller_duplicate_has_the_extra_fact():
    short, wordy = "Pin the image by digest in ci.yml.", "You should really always be sure to pin the image by digest."
    assert fuller(short, wordy) and not fuller(wordy, short)
    longer = short + " Tags can move."
    assert compare(short, longer, None).relation is Relation.DUPLICATE
    assert fuller(longer, short)


def test_a_specific_word_outweighs_any_number_of_general_ones():
    assert fuller("Backups are encrypted offsite.", "The system makes and keeps encrypted backup files.")


def test_long_texts_are_judged_by_the_passage_that_differs():
    line = "Shard {:04} holds one slice of the index.\n"
    lines = [line.format(number) for number in range(MAX_TEXT_BYTES // len(line) - 2)]

    def runbook(sentence):
        return "".join([*lines[:900], sentence, "\n", *lines[900:]])

    text = runbook("The proxy uses port 7000.")
    assert relations(text, runbook("The proxy uses port 7100.")) == {Relation.CONFLICT}
    assert relations(text, runbook("Our proxy uses port 7000.")) == {Relation.DUPLICATE}
    assert relations(text, runbook("The proxy restarts weekly.")) == {Relation.DISTINCT}
    assert relations(text, "".join(reversed(lines))) == {Relation.DISTINCT}


@pytest.mark.parametrize(
    ("other", "joined"),
    [
        ("Pass timeout= to requests: it has no default timeout, so a call can block forever on a dead peer.", True),
        ("Always pass timeout= to the requests library. It has no default timeout, so a call may block forever.", True),
        ("Pass timeout= to httpx: it has no default timeout, so a stalled server can block a call forever.", False),
        ("Never pass timeout= to requests: it has a default timeout, so a call cannot block forever.", False),
        (TIMEOUTS.replace("Pass", "Never pass"), False),
        ("The requests library has no default retries, so one dropped packet fails the call. Mount an adapter.", False),
    ],
)
def test_lessons_join_across_wording_but_not_across_tools_or_advice(cosine, other, joined):
    assert same_lesson(TIMEOUTS, other, cosine(TIMEOUTS, other)) is joined


def test_lessons_about_different_versions_stay_apart():
    a, b = "In Django 4, USE_TZ is implicit, so set it yourself.", "Set USE_TZ yourself, as it is implicit in Django 5."
    assert not same_lesson(a, b, 1.0)
    assert same_lesson(a, b.replace("5", "4"), 1.0)


WORDS = (
    "the cache is not on before after use tabs spaces failed because 3 5 min , . : ? if to by without invalid valid 不"
)
texts = st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)


@given(shared=texts, a=texts, b=texts, cosine=st.none() | st.floats(-1, 1))
@example(shared="", a="", b=" ", cosine=None)
@example(shared="9" * 400 + " min", a="²³ s", b="1.2.3 h", cosine=1.0)
def test_any_two_texts_get_one_verdict_whichever_comes_first(shared, a, b, cosine):
    a, b = f"{shared} {a}", f"{shared} {b}"
    comparison = compare(a, b, cosine)
    assert comparison == compare(b, a, cosine)
    assert 0 <= comparison.score <= 1 and comparison.reason
    assert same_lesson(a, b, cosine or 0) == same_lesson(b, a, cosine or 0)
    assert a == b or fuller(a, b) != fuller(b, a)
