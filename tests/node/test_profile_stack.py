import pytest

from hippo_engine.words.technologies import technologies
from hippo_node.project.profile import Profiler
from hippo_node.project.stack import lesson_stack, stack_applies


@pytest.mark.parametrize(
    ("text", "stack"),
    [
        ("git rebase --autosquash needs fixup! subjects; check with curl and bash.", ()),
        ("Go through the logs before you react, and express doubt about context windows.", ()),
        ("Python's requests library has no default timeout.", ("python",)),
        ("pip's externally-managed-environment error: make a virtualenv.", ("python",)),
        ("Fixtures in conftest.py need no import.", ("python",)),
        ("Use select_related to avoid a query for each row.", ("django", "python")),
        ("Go maps are not safe for concurrent writes.", ("go",)),
        ("Next.js caches fetch by default.", ("javascript", "nextjs", "react")),
        ("Windows cannot delete an open file.", ("windows",)),
        ("GitHub Actions hides a job's output if it holds a masked value.", ("github-actions",)),
    ],
)
def test_a_lesson_needs_what_it_speaks_of(text, stack):
    assert lesson_stack(text) == stack


def test_tags_count_only_if_they_name_a_public_technology():
    assert lesson_stack("Close the body.", ("go", "zorb-client"), None) == ("go",)


def test_a_dependency_stands_for_its_language_and_never_for_itself(tmp_path):
    (tmp_path / "requirements.txt").write_text("requests\nzorb-client\n")
    profile = Profiler(tmp_path, tmp_path / ".hippo").current()
    assert lesson_stack("zorb-client never retries.", (), profile.ecosystems) == ("python",)
    assert lesson_stack("requests.get() never times out.", (), profile.ecosystems) == ("python",)
    assert lesson_stack("Retry only idempotent requests.", (), profile.ecosystems) == ()


@pytest.mark.parametrize(
    ("lesson", "applies"),
    [
        ((), True),
        (("python",), True),
        (("rust",), False),
        (("python", "rust"), True),
        (("django", "python"), False),
        (("javascript", "nextjs", "react"), False),
        (("python", "windows"), False),
        (("linux", "windows"), True),
        (("from-a-newer-version",), False),
    ],
)
def test_a_lesson_applies_where_its_stack_is_in_use(lesson, applies):
    assert stack_applies(lesson, frozenset({"python", "javascript", "react", "linux"})) is applies


def test_each_technology_runs_on_one_that_the_table_has():
    assert {technology.base for technology in technologies().values()} - {None} <= technologies().keys()
