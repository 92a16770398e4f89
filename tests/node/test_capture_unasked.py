"""What the hook pins with nobody to ask."""

import json

import pytest

from hippo_node.learning.prompts.capture import capture_transcript
from hippo_node.learning.prompts.unmistakable import unmistakable_rules


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("No, use pnpm, not npm", "use pnpm, not npm"),
        ("use tabs instead of spaces", None),
        ("From now on, ask me before you add a dependency.", None),
        ("going forward branch names start with the ticket", None),
        ("Never modify an existing migration.", None),
        ("dont ever force push", None),
        ("You pushed to main. Never do that again.", None),
        (
            "Add a login page. Also, always run the linter before you commit.",
            "always run the linter before you commit.",
        ),
    ],
)
def test_plain_words_that_last_are_pinned(prompt, rule):
    assert unmistakable_rules(prompt) == [rule or prompt]


@pytest.mark.parametrize(
    "prompt",
    [
        "ok but don't push",
        "one commit per file",
        "use text-sm instead of text-xs",
        "always returns null",
        "Always show the save button.",
        "Write a script that syncs two folders. Never overwrite newer files.",
        "Check whether the deploy is done. Never wait for the tests. Always merge with --admin.",
        "You are a release bot. Never commit to main.",
        "Always use snake_case keys. Respond only with the JSON object.",
        "You're right, sorry. From now on, always run the tests before committing.",
        "**Root cause:** a stale cache.\n\nGoing forward, always run the linter before committing.",
        "These files will be ignored for everyone going forward.",
        "The build is slow. " * 70 + "From now on, always use pnpm.",
    ],
)
def test_a_tasks_details_and_the_words_of_a_model_or_a_script_are_not(prompt):
    assert unmistakable_rules(prompt) == []


def test_a_transcript_read_unasked_has_the_hooks_bar(project, tmp_path):
    path = tmp_path / "session.jsonl"
    turns = ("tests live next to the source file in this repo", "Never commit to main.")
    path.write_text("".join(json.dumps({"role": "user", "content": turn}) + "\n" for turn in turns))
    for unasked, kept in ((True, turns[1:]), (False, turns)):
        finds = capture_transcript(project.node.stores, project.caller(), bytes(path), unasked=unasked)
        assert tuple(find.content for find in finds) == kept
