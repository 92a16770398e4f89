from hypothesis import example, given
from hypothesis import strategies as st

from hippo_engine.local.text import decode

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff\ufffe"))


@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
@example("Run `a|b` with {x: [1]} é→", "utf-8")
def test_valid_unicode_is_never_garbled(text, encoding):
    assert decode(text.encode(encoding)).text == text


@given(st.binary())
def test_any_bytes_can_be_decoded_without_losing_an_ascii_name(data):
    assert "secret_host" in decode(b"secret_host " + data).text


def test_a_windows_code_page_is_read():
    assert decode("Größe – “really”".encode("cp1252")) == ("Größe – “really”", "cp1252")
    assert decode(b'{"plain": [1]}').encoding == "utf-8"
