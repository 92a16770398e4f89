from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_node.learning.git.commits import Commit
from hippo_node.learning.git.leads import lesson_of
from hippo_node.learning.git.migrations import Migration, migrations_of, outdates


def commit(message):
    return Commit("0" * 40, datetime(2025, 1, 1, tzinfo=UTC), "testauthor", message)


def test_a_lesson_is_the_cause_and_the_remedy_and_nothing_else():
    message = """fix(upload): stream large files (#482)

## Summary
<!-- Say what this changes. -->
The proxy buffers whole request bodies, so uploads over 2 GB
crashed the worker (see https://example.com/issues/7). Send them in chunks.

```
MemoryError: out of memory
```

Added a regression test.
Fixes #480

## Checklist
- [x] The change does not break anything, because
  the tests must pass.

Signed-off-by: testauthor <testauthor@example.invalid>
"""
    assert lesson_of(commit(message)) == (
        "Fix in upload: stream large files. "
        "The proxy buffers whole request bodies, so uploads over 2 GB crashed the worker. Send them in chunks."
    )


def test_a_revert_teaches_only_when_it_says_why():
    revert = f'Revert "Compress the responses"\n\nThis reverts commit {"1a" * 20}.\n'
    assert lesson_of(commit(revert)) is None
    assert lesson_of(commit(revert + "\nThe gateway cannot stream gzip, which broke live updates.")) == (
        'Revert "Compress the responses". The gateway cannot stream gzip, which broke live updates.'
    )


def test_a_sentence_that_leans_on_a_reference_still_reads_as_one():
    lesson = lesson_of(
        commit("fix: reopen the log\n\nSince #91 the handle is closed on fork, so writes fail silently.")
    )
    assert lesson == (
        "Fix: reopen the log. Since an earlier change the handle is closed on fork, so writes fail silently."
    )


def test_a_reference_stays_as_a_noun_where_the_sentence_goes_on():
    lesson = lesson_of(
        commit("fix: flush on exit\n\nThis fixes #12 where writes were lost because the buffer is lazy.")
    )
    assert lesson == "Fix: flush on exit. This fixes a known issue where writes were lost because the buffer is lazy."


def test_a_backport_gives_the_same_text_as_its_original():
    message = (
        "Reset the timer on each read\n\nIt counted across reads, so long downloads failed when the link was slow."
    )
    assert lesson_of(commit(f"[PR #7/1a2b3c4d backport][3.9] {message}")) == lesson_of(commit(message)) is not None


def test_a_long_message_is_cut_to_the_sentences_that_explain():
    filler = " ".join(f"Step {number} walks the tree." for number in range(4))
    cause = "The walk never ends when a link points at its parent, because links are followed by default."
    lesson = lesson_of(commit(f"fix: hang in the scanner\n\n{filler} {cause} {filler.replace('Step', 'Pass')}"))
    assert cause in lesson
    assert lesson.count("walks the tree") <= 3


@pytest.mark.parametrize(
    "message",
    [
        "",
        "fix: typo",
        "Fix the tests again",
        "fixup! fix: crash because the cache is stale",
        "Merge branch 'fix-crash' into main\n\nIt crashed because the cache was stale.",
        "Bump zod from 3.1.0 to 3.2.0\n\nFixes a crash that happens when a schema is empty, because it has no keys.",
        "dependency: bump zod from 3.1.0 to 3.2.0\n\nIt crashed when a schema was empty, because that has no keys.",
        "feat: add a profile page\n\nShows the avatar and the name.",
    ],
)
def test_noise_teaches_nothing(message):
    assert lesson_of(commit(message)) is None


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("feat: migrate from webpack to vite", [("webpack", "vite")]),
        ("Switch to Caddy from nginx (#4)", [("nginx", "Caddy")]),
        ("net: replace the old `recv_all()` helper with `read_exact()` in the client", [("recv_all", "read_exact")]),
        ("Use biome instead of eslint and prettier", [("eslint", "biome"), ("prettier", "biome")]),
        ("Drop the arrow package in favour of pendulum", [("arrow", "pendulum")]),
        ("ci: Jenkins -> Buildkite", [("Jenkins", "Buildkite")]),
        ("Rename --out to --output", [("--out", "--output")]),
        ("Move conf/dev.toml to etc/dev.toml", [("conf/dev.toml", "etc/dev.toml")]),
        ("Adopt pnpm\n\nThis replaces yarn with pnpm. It also renames a_b to c_d.", [("yarn", "pnpm")]),
        ('Revert "build: switch from gulp to esbuild"', [("esbuild", "gulp")]),
        ('Revert "Revert "Switch from gulp to esbuild""', [("gulp", "esbuild")]),
        ("Replace sort.Ints with faster slices.Sort within the merger", [("sort.Ints", "slices.Sort")]),
        ("Use http.NoBody instead of nil", []),
        ("Migrate from Vue 2 to Vue 3", []),
        ("Bump vite from 5.0.1 to 5.0.2", []),
        ("Migrate the price column from float8 to numeric", []),
        ("Switch the report from daily to weekly", []),
        ("Replace the banner with a progress bar", []),
        ("Move load_user from views.py to users.py", []),
        ("Do not replace os.rename with shutil.move", []),
        ("Fix a typo: adress -> address", []),
    ],
)
def test_migrations_are_read_from_the_message(message, expected):
    assert [(found.old, found.new) for found in migrations_of(commit(message))] == expected


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("webpack", "vite", "Raise the Webpack cache size when builds are slow."),
        ("webpack", "vite", "Aliases live in webpack.config.js"),
        ("webpack", "vite", "构建慢时请增大webpack缓存"),
        ("requests", "httpx", "requests has no default timeout"),
        ("requests", "httpx", "Pass a timeout to requests.get"),
        ("requests", "httpx", "Always set a timeout when using requests"),
        ("moment", "", "Dates are parsed by Moment in strict mode"),
        ("moment", "date-fns", "Use moment for date formatting"),
        ("close", "aclose", "Call `close` on the client at exit"),
        ("pkg/errors", "", "Wrap errors with example.com/pkg/errors to keep the stack"),
        ("pytest-cov", "", "pytest_cov slows the debugger down"),
        ("--out", "--output", "The --out flag needs an absolute path"),
        ("src/pay", "src/billing", "Rounding happens in ./src/pay/card.py"),
        ("app/pay/card.py", "app/billing/card.py", "Import the client from app.pay.card"),
        ("pay/", "src/pay", "Rounding happens in pay/card.py"),
        ("legacy/auth", "auth/", "Sessions are checked in legacy/auth/session.py"),
    ],
)
def test_a_memory_about_the_old_thing_is_outdated(old, new, text):
    assert outdates(Migration(old, new), text)


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("webpack", "vite", "Builds run on every pull request"),
        ("webpack", "vite", "We moved from webpack to Vite in March"),
        ("webpack", "", "We no longer use webpack"),
        ("lodash", "", "lodash was removed to save 70 kB"),
        ("react", "preact", "react-dom and @types/react must match"),
        ("requests", "httpx", "Requests to the API are rate limited"),
        ("requests", "httpx", "Batch the requests, and squash pull requests"),
        ("moment", "date-fns", "The cache is empty for a moment after a deploy"),
        ("close", "aclose", "Close the ticket after the release"),
        ("--out", "--target", "The --output flag needs an absolute path"),
        ("src/pay", "src/billing", "See src/payments and site/src/pay"),
        ("pay/", "src/pay", "Rounding happens in src/pay/card.py"),
        ("get_user", "load_user", "get_user_id returns a string"),
    ],
)
def test_other_memories_are_left_alone(old, new, text):
    assert not outdates(Migration(old, new), text)


PIECES = ("fix: ", "Revert ", '"', "\n", "\n\n", "replace ", " with ", " -> ", "#12", "(", "`", "...", ":", ". ", "a_b")
MESSAGES = st.lists(st.sampled_from([*PIECES, " because it fails"]) | st.text(max_size=5)).map("".join)


@given(MESSAGES, st.integers(1, 200))
def test_any_message_gives_a_short_line_or_nothing_and_whole_names(text, repeats):
    found = commit(text * repeats)
    lesson = lesson_of(found)
    assert lesson is None or (lesson.isprintable() and 0 < len(lesson) <= 700)
    assert all(migration.old.strip() and migration.search_terms for migration in migrations_of(found))
