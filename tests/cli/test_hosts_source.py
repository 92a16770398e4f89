"""Editing JSON and TOML in place."""

import json
import tomllib
from copy import deepcopy

import pyjson5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippo_hosts.editing import toml_source
from hippo_hosts.editing.json_source import loads_with_comments, patched

TEXTS = st.text("ab\"\\/*,:{}[] \n'é", max_size=4)
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc") | TEXTS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(st.sampled_from("abc"), VALUES, max_size=3)
GAPS = ["", " ", "\n", "\n\t", " // it's, {a \n", '/* "] // */']


def scrawled(value, random):
    """JSON5 with a gap or a comment at random between any two tokens, and some trailing commas."""
    if not isinstance(value, dict | list):
        return json.dumps(value)

    def spaced(text):
        return random.choice(GAPS) + text + random.choice(GAPS)

    if isinstance(value, list):
        entries = [spaced(scrawled(item, random)) for item in value]
    else:
        entries = [f"{spaced(json.dumps(key))}:{spaced(scrawled(item, random))}" for key, item in value.items()]
    body = ",".join(entries) + (random.choice(["", ","]) if entries else "") + random.choice(GAPS)
    return f"[{body}]" if isinstance(value, list) else f"{{{body}}}"


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from containers(inner)


@settings(max_examples=100)
@given(DOCUMENTS, DOCUMENTS, st.randoms(use_true_random=False))
def test_any_document_becomes_any_other(old, new, random):
    assert pyjson5.loads(patched(scrawled(old, random), old, new, pyjson5.loads)) == new
    assert json.loads(patched(json.dumps(old, indent=2), old, new, json.loads)) == new


@settings(max_examples=100)
@given(DOCUMENTS, st.sampled_from([None, 2, 4, "\t"]), st.randoms(use_true_random=False))
def test_adding_and_removing_an_entry_restores_the_text_and_loses_no_comment(old, indent, random):
    new = deepcopy(old)
    place = random.choice(list(containers(new)))
    place.append({"ours": [1]}) if isinstance(place, list) else place.update(ours={"x": [1]})

    text = json.dumps(old, indent=indent)
    assert patched(patched(text, old, new, json.loads), new, old, json.loads) == text
    text = scrawled(old, random)
    back = patched(patched(text, old, new, pyjson5.loads), new, old, pyjson5.loads)
    assert "".join(back.split()) == "".join(text.split()) and pyjson5.loads(back) == old


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}\n", '{\n  "new": [\n    1\n  ]\n}\n'),
        ('{"a": 1.50}', '{"a": 1.50, "new": [1]}'),
        ('{\n\t"a": 1 // why\n}', '{\n\t"a": 1, // why\n\t"new": [\n\t\t1\n\t]\n}'),
        ("{\n a: NaN,\n}", '{\n a: NaN,\n "new": [\n  1\n ],\n}'),
    ],
)
def test_a_new_entry_follows_the_files_style(before, after):
    old = pyjson5.loads(before)
    assert patched(before, old, pyjson5.loads(before) | {"new": [1]}, pyjson5.loads) == after


def test_of_a_repeated_key_the_one_that_counts_is_changed_and_all_are_removed():
    text = '{"a": [1], "b": 0, "a": [2]}'
    assert patched(text, json.loads(text), {"a": [2, 3], "b": 0}, json.loads) == '{"a": [1], "b": 0, "a": [2, 3]}'
    assert json.loads(patched(text, json.loads(text), {"b": 0}, json.loads)) == {"b": 0}


def test_an_entry_that_comes_to_equal_its_neighbour_is_changed_where_it_stands():
    text = '{"a": [[1] /* first */, []]}'
    assert patched(text, {"a": [[1], []]}, {"a": [[], []]}, pyjson5.loads) == '{"a": [[] /* first */, []]}'


def test_a_comment_mark_in_a_string_is_text():
    assert loads_with_comments('{"url": "https://a/*b*/" /* c */} // d') == {"url": "https://a/*b*/"}


@pytest.mark.parametrize(
    "text",
    [
        '[servers.a]\nrun = "a"\n\n# about the terminal\n[tui]\nrows = 1\n',
        "[servers.a]\nx = 1\n[tui]\n[servers.b]\nx = 2",
        'servers.a.run = "a"\nmodel = "m"\n\n\n',
        'servers = { a = { run = "a" } }\n',
        "[servers]\n# none yet\n",
    ],
)
def test_a_toml_table_comes_and_goes_without_a_trace(text):
    old, new = tomllib.loads(text), tomllib.loads(text)
    new["servers"]["ours"] = {"args": ["mcp"], "env": {"HOME": "/it's"}}
    changed = toml_source.patched(text, old, new)
    assert tomllib.loads(changed) == new and toml_source.patched(changed, new, old) == text


def test_a_comment_after_a_removed_toml_table_belongs_to_the_next():
    text = 'model = "m"\n\n[servers.ours]\n# why\nargs = [\n  "mcp",\n]\n\n# about the terminal\n[tui]\n'
    left = toml_source.patched(text, tomllib.loads(text), {"model": "m", "tui": {}})
    assert left == 'model = "m"\n\n# about the terminal\n[tui]\n'
