"""Front matter, as YAML and as people type it."""

import pytest

from hippo_node.front_matter import split_front_matter
from hippo_proto.errors import InvalidInputError


@pytest.mark.parametrize(
    ("typed", "fields"),
    [
        ("paths: ['*.py', src/]  # code", {"paths": ["*.py", "src/"]}),
        ("paths:\n  - *.py\n  - src/", {"paths": ["*.py", "src/"]}),
        ("Globs: *.ts,*.tsx\nabout: Style: strict", {"globs": "*.ts,*.tsx", "about": "Style: strict"}),
        ("about: >-\n  Two\n  lines\nglobs: **/*", {"about": "Two lines", "globs": "**/*"}),
        ("unless: 1.10\nafter: no\nrule: true\nempty:", {"unless": "1.10", "after": "no", "rule": "true", "empty": ""}),
        ("# a comment\nmetadata:\n  type: user", {"metadata": {"type": "user"}}),
        ("before:npm install", {"before": "npm install"}),
        ("before: !!python/name:os.system ls", {"before": "!!python/name:os.system ls"}),
        ("paths: *.ts # typescript\nglobs: [*.ts, '*.{a,b}']", {"paths": "*.ts", "globs": ["*.ts", "*.{a,b}"]}),
        ("paths:\n- src/\n- !src/gen/\nglobs: [a/, !a/b/]", {"paths": ["src/", "!src/gen/"], "globs": ["a/", "!a/b/"]}),
        ("before: make a\nBefore: [make b]", {"before": ["make a", "make b"]}),
    ],
)
def test_values_are_read_as_typed(typed, fields):
    assert split_front_matter(f"---\n{typed}\n---\nText\n").fields == fields


def test_the_body_keeps_its_line_numbers():
    assert split_front_matter("\ufeff---\r\nrule: true\r\n---\r\nText\r\n") == ({"rule": "true"}, "\n\n\nText\n")
    assert split_front_matter("---\n---\nText") == ({}, "\n\nText")


@pytest.mark.parametrize("text", ["Text", "---\nUse pnpm.\n---\nAnd ruff.\n", "---\nNote: no closing line\n"])
def test_ruled_lines_are_no_front_matter(text):
    assert split_front_matter(text) == ({}, text)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("befor: npm", "'befor'. Did you mean 'before'"),
        ("colour: red", "The keys are before, paths"),
        ("before: npm\n paths: a\nb", "not valid YAML at line 3"),
        ("before: " + "[" * 5000, "not valid YAML"),
        ("before: " + "x" * 40_000, "over the limit"),
    ],
    ids=["mistyped", "unknown", "broken", "deep", "long"],
)
def test_what_cannot_be_read_is_named(typed, said):
    with pytest.raises(InvalidInputError, match=said):
        split_front_matter(f"---\n{typed}\n---\nText\n", ("before", "paths"))
