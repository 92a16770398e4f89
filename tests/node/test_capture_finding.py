"""What is found in a text, with no store."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippo_node.learning.prompts.notes import find_notes, lasting_facts
from hippo_node.learning.prompts.rule_conflicts import RuleRelation, rule_relation
from hippo_node.learning.prompts.rules import find_rules

RULE = "Never commit directly to main."


@pytest.mark.parametrize(
    ("turn", "rules"),
    [
        ("use pnpm, not npm", ["use pnpm, not npm"]),
        ("No, use pnpm, not npm.", ["use pnpm, not npm."]),
        ("use npm", ["use npm"]),
        ("no default exports in this repo", ["no default exports in this repo"]),
        (
            "Don\N{RIGHT SINGLE QUOTATION MARK}t ever rebase main",
            ["Don\N{RIGHT SINGLE QUOTATION MARK}t ever rebase main"],
        ),
        (
            "Add a login page. Also, always run the linter before you commit.",
            ["always run the linter before you commit."],
        ),
        ("Never force push, and now fix the header", ["Never force push"]),
        ("Never use `git add .` in this repo.", ["Never use `git add .` in this repo."]),
        ("Never use pip. Use uv instead.", ["Never use pip. Use uv instead."]),
        ("You pushed to main. Never do that again.", ["You pushed to main. Never do that again."]),
        ("Never use pip. Use uv, always.", ["Never use pip. Use uv, always."]),
        ("Never use `<b>x</b>` in our docs", ["Never use `<b>x</b>` in our docs"]),
        ("from now on name branches fix/<ticket>", ["from now on name branches fix/<ticket>"]),
        ("From now on:\n1. squash commits\n2. no emojis", ["squash commits", "no emojis"]),
        (f"<hippo-memory>\n- Always use tabs.\n</hippo-memory>\n{RULE}", [RULE]),
        (f"<user_query>\n{RULE}\n</user_query>", [RULE]),
        (f"```\nmake: *** [all] Error 1\n```\n{RULE}", [RULE]),
        (f"  {RULE}\r\n", [RULE]),
    ],
)
def test_a_rule_is_found_in_the_users_own_words(turn, rules):
    assert find_rules(turn) == rules


@pytest.mark.parametrize(
    "turn",
    [
        "",
        "add a login page",
        "never mind",
        "never do that again",
        "should we always use pnpm?",
        "do we always use pnpm",
        "don't use mocks for now",
        "los botones deben estar abajo, no arriba",
        "no data is shown in the chart",
        "Server starts, no errors.",
        "What does this line do? Don't write code.",
        "the upload always fails on big files",
        "the dialog should never close by itself",
        f"```\n{RULE}\n```",
        f"```\n{RULE}",
        f"> {RULE}",
        f"    {RULE}",
        f"# {RULE}",
        f'Put "Be kind. {RULE} Thanks." in the banner',
        f"The guide says {RULE}",
        f"Here is what the reviewer sent:\n\n{RULE}",
        f"## Contributing\n\n{RULE}",
        f"warning: {RULE}",
        f"I pasted this from the wiki. {RULE}",
        f"<hippo-memory>\n- {RULE}\n</hippo-memory>",
        f"<hippo-memory>\n- {RULE}",
        f"<hook_context>&lt;hippo-memory&gt;\n- {RULE}\n&lt;/hippo-memory&gt;</hook_context>",
        f"## Rules\nThe user's standing rules, saved from earlier sessions:\n- {RULE}",
        f"<private>{RULE}</private>",
        f"<file name='a'><file>x</file>\n{RULE}\n</file>",
        "The service reads a queue. " * 60 + RULE,
    ],
    ids=lambda turn: turn[:40],
)
def test_tasks_questions_and_other_peoples_words_are_no_rules(turn):
    assert find_rules(turn) == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"\n`\"'<>.:?, ", "never ", "use pnpm", "<a>", "</a>", "1. ", "Fix", "İ", "\0"])))
def test_any_text_can_be_read_and_no_word_is_invented(pieces):
    text = "".join(pieces)
    for found in (*lasting_facts(text), *(note.content for note in find_notes(text))):
        assert all(word in text for word in found.split())


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("use npm", "use pnpm", RuleRelation.REPLACES),
        ("use npm, not pnpm", "use pnpm, not npm", RuleRelation.REPLACES),
        ("from now on use yarn", "We use pnpm in this repo, because it is faster.", RuleRelation.REPLACES),
        ("actually we use npm now", "Use pnpm instead of npm.", RuleRelation.REPLACES),
        ("stop using lodash", "always use lodash", RuleRelation.REPLACES),
        ("stop using pnpm, go back to npm", "use pnpm", RuleRelation.REPLACES),
        ("spaces not tabs", "always use tabs", RuleRelation.REPLACES),
        ("use double quotes", "use single quotes", RuleRelation.REPLACES),
        ("keep lines under 120 characters", "keep lines under 80 characters", RuleRelation.REPLACES),
        ("always squash commits", "never squash commits", RuleRelation.REPLACES),
        ("use pnpm, not npm", "use pnpm", RuleRelation.REPLACES),
        ("Always use pnpm!", "use pnpm, not npm", RuleRelation.REPEATS),
        ("don't use npm", "use pnpm instead of npm", RuleRelation.REPEATS),
        ("do not ever force push", "Never force push.", RuleRelation.REPEATS),
        ("use spaces in YAML files", "use tabs", RuleRelation.NONE),
        ("use npm for the docs site", "use pnpm for the backend", RuleRelation.NONE),
        ("never use yarn", "never use npm", RuleRelation.NONE),
        ("never use yarn", "use pnpm", RuleRelation.NONE),
        ("never push", "never force push", RuleRelation.NONE),
        ("never push to main", "never push to release", RuleRelation.NONE),
        ("use pytest", "use pnpm", RuleRelation.NONE),
        ("always run the linter before committing", "always run the tests before committing", RuleRelation.NONE),
        ("always run the client tests", "always run the server tests", RuleRelation.NONE),
        ("use npm", "Use pnpm. Sign every commit. Never skip the hooks.", RuleRelation.NONE),
    ],
)
def test_how_a_new_rule_bears_on_an_old_one(new, old, expected):
    assert rule_relation(new, old) is expected


def test_a_summary_gives_decisions_errors_with_their_fixes_and_preferences():
    summary = """\
# Session
Looked through the billing code. We decided to keep SQLite, because it needs no server.
The build failed with ENOSPC. Fixed by pruning the Docker cache.
The user prefers small commits. We have not decided on a queue. Should we go with Kafka?

## Decisions
- Prices are stored in cents

## Done
- Renamed the failing job
- Fixed the typo
- Error: psycopg cannot find libpq
  - Fix: install libpq-dev
```
Error: this is only output
```
"""
    assert find_notes(summary) == [
        ("decision", "Session: We decided to keep SQLite, because it needs no server."),
        ("error", "Session: The build failed with ENOSPC. Fixed by pruning the Docker cache."),
        ("preference", "Session: The user prefers small commits."),
        ("decision", "Session: Prices are stored in cents"),
        ("error", "Session > Done: Error: psycopg cannot find libpq\n  - Fix: install libpq-dev"),
    ]


def test_lasting_facts_are_what_users_say_of_themselves_and_their_rules():
    turn = "I'm a data engineer at a bank. Our database is Postgres 16. My app is crashing. I'm a bit lost. Why?"
    assert lasting_facts(turn) == ["I'm a data engineer at a bank.", "Our database is Postgres 16."]
    assert lasting_facts("No, we always use pnpm.") == ["we always use pnpm."]
