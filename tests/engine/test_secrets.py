import random
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hippo_engine.secrets import REDACTED, Secret, find_secrets, has_redaction, redact, vendors

TOKEN = "ghp_" + "aB3dE5fG7" * 4
PIECES = [
    *("<private>", "</private>", "<pri", "vate>", REDACTED, TOKEN, "AKIA", "Q7" * 8, "hunter2x9", "word"),
    *("password", "token", "api_key", " is ", "mysql -p", "Cookie: a=", "Bearer ", "://", "user:", "@host"),
    *"=:\"'\\ \n,;&[]<>",
]


def test_a_finding_is_the_span_of_the_value():
    text = f"İ use {TOKEN}."
    assert find_secrets(text) == [Secret("GitHub token", 6, 6 + len(TOKEN))]


def test_findings_that_overlap_become_one_of_the_most_exact_kind():
    assert redact(f"GITHUB_TOKEN={TOKEN} and {TOKEN}") == (f"GITHUB_TOKEN={REDACTED} and {REDACTED}", ("GitHub token",))


@pytest.mark.parametrize(("issuer", "prefixes", "alphabet", "length"), vendors.PREFIXED)
def test_every_listed_prefix_is_found_without_context(issuer, prefixes, alphabet, length):
    letters = {vendors.HEX: string.hexdigits, "[A-Z0-9]": string.ascii_uppercase}.get(alphabet, string.ascii_letters)
    generator = random.Random(issuer)
    for prefix in prefixes.split():
        token = prefix + "".join(generator.choices(letters + string.digits, k=length))
        assert redact(f"Try ({token}).").text == f"Try ({REDACTED})."
        assert find_secrets(prefix + "x" * length) == []


@pytest.mark.parametrize("before", ["令牌", "\\n", "%20", "_", "/"])
def test_a_token_needs_no_space_before_it(before):
    assert redact(before + TOKEN).text == before + REDACTED


def test_a_long_value_is_redacted_to_its_end():
    assert redact("password=" + "aB3" * 20000 + " next").text == f"password={REDACTED} next"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\nb</Private > c <private>d</private>", "a  c "),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>b <private>c</private> d", "a "),
        ("a </private> b <private>c", "a </private> b "),
        ("a <pri<private>b</private>vate> c", "a "),
    ],
)
def test_private_spans_are_dropped(text, kept):
    assert redact(text) == (kept, ("private span",))


def test_a_placeholder_is_not_a_private_tag():
    assert redact("Paste <private key> here").kinds == ()


def test_a_secret_split_by_a_private_span_is_found():
    assert redact(f"{TOKEN[:9]}<private>x</private>{TOKEN[9:]}") == (REDACTED, ("private span", "GitHub token"))


def test_a_text_that_never_settles_is_redacted_whole():
    text = "<pri" * 100 + "<private></private>" + "vate></private>" * 100
    assert redact(text) == (REDACTED, ("private span",))


def test_has_redaction_tells_a_redacted_text():
    assert has_redaction(redact(TOKEN).text)
    assert not has_redaction(TOKEN)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=16).map("".join))
def test_redacting_leaves_nothing_to_redact(text):
    once = redact(text)
    assert find_secrets(once.text) == []
    assert redact(once.text) == (once.text, ())
    assert bool(once.kinds) == (once.text != text)


def test_the_scan_needs_only_the_standard_library_and_compiles_nothing_at_import():
    program = """
import sys
before = set(sys.modules)
from hippo_engine.secrets import patterns
print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
print(patterns.compiled.cache_info().currsize)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["{'hippo_engine'}", "0"]
