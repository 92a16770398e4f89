"""An item is never stored apart from what introduces or qualifies it."""

import pytest

from hippo_node.importers import markdown
from hippo_node.learning.prompts.notes import find_notes, lasting_facts
from hippo_node.learning.prompts.rule_conflicts import RuleRelation, rule_relation
from hippo_node.learning.prompts.rules import find_rules
from hippo_node.store.history import text_tombstone
from tests.node.test_capture import rules, say, turn
from tests.node.test_capture import write as write_transcript
from tests.node.test_import_documents import contents, write

ITEMS = "- use mocks\n- commit to main\n"
MANY = "".join(f"- filler number {number} takes up some room\n" for number in range(300))
NESTED = "".join(f"    {line}" for line in (MANY + ITEMS).splitlines(keepends=True))
# "Nie" is the lead-in. No pattern of ours knows the word.
LAYOUTS = [
    f"Nie:\n{ITEMS}",
    f"Nie\n{ITEMS}",
    f"Nie tun.\n\n{ITEMS}",
    f"❌ **Nie:**\n{ITEMS}",
    f"__Nie__\n\n{ITEMS}",
    f"Nie：\n\n{ITEMS}",
    f"## Nie\n### Git\n#### Daily\n{ITEMS}",
    f"## Git\nNie tun.\n### Tags\n- sign\n### Daily\n{ITEMS}",
    f"Nie:\n## Git\n{ITEMS}",
    f"Nie:\n\nA note.\n\n```sh\nls\n```\n\n{ITEMS}",
    f"Nie:\n- tag\n\nA note.\n\n{ITEMS}",
    f"Nie:\n- tag\n\nAuch:\n{ITEMS}",
    f"Ja:\n- tag\nNie:\n{ITEMS}",
    f"**Ja**\n- tag\n**Nie**\n{ITEMS}",
    f"**Nie**\n\n**Git**\n- tag\n\n**Tests**\n{ITEMS}",
    f"**Nie**\n\n**Git**\n{MANY}\n**Tests**\n{ITEMS}",
    f"**Nie:**\n- tag\n- **Push**\n{ITEMS}",
    f"**Nie:**\n- tag\n\n⚠️ This matters.\n{ITEMS}",
    f"**Nie:**\n- tag\n\n🔧 Git\n{ITEMS}",
    f"Nie do **these**:\n- tag\n\n**Git**\n{ITEMS}",
    f"- Nie:\n{ITEMS}",
    f"1. Nie\n{ITEMS}",
    "- Nie\n  - use mocks\n  - commit to main",
    f"- Git\n  - Nie\n{NESTED}",
    "Nie:\n1. use mocks\n2. commit to main",
    "Nie:\nuse mocks\ncommit to main",
    "Nie tun\nuse mocks\ncommit to main",
    "Nie:\n\nuse mocks\n\ncommit to main",
    "Nie\n\nuse mocks\n\ncommit to main",
    "*Nie*\n\nFirst, use mocks. Then commit to main.",
    "Nie do the following.\n\nFirst, use mocks.\n\nThen commit to main.",
    f"- ❌ Nie\n{ITEMS}",
    "Nie\n: use mocks\n: commit to main",
    "<table><tr><th>Nie</th></tr>\n<tr><td>use mocks</td></tr>\n<tr><td>commit to main</td></tr></table>",
    "Nie\n    use mocks\n    commit to main",
    "Nie: use mocks; commit to main",
    "Some words. " * 20 + "Nie: " + "tag the build; " * 300 + "use mocks; commit to main",
    "Some words. " * 40 + f"Nie:\n{MANY}{ITEMS}",
    f"Nie:\n{MANY * 8}{ITEMS}",
    "| Ja | Nie |\n|---|---|\n| tag | use mocks |\n| sign | commit to main |",
    "| What | Why |\n|---|---|\n| **Nie** | |\n| use mocks | slow |\n| commit to main | risky |",
    "| Rule | What |\n|---|---|\n| Nie | use mocks |\n| | commit to main |",
    "Nie:\n```\nuse mocks\n```\n\n```\ncommit to main\n```",
    "**Nie:**\n- tag\n\n**Example:**\n```\nuse mocks\ncommit to main\n```",
    f"> Nie\n\n{ITEMS}",
    "Nie:\n\n> use mocks\n\n> commit to main",
    f"<details>\n<summary>Nie</summary>\n\n### Git\n\n{ITEMS}\n</details>",
    f"<details><summary>Nie</summary>\n\n{ITEMS}</details>",
    f"<Nie_tun>\n\n# Git\n{ITEMS}</Nie_tun>",
    "<Nie>use mocks, commit to main</Nie>",
    "<h2>Nie</h2>\n<ul>\n<li>use mocks</li>\n<li>commit to main</li>\n</ul>",
    f"Nie\n\nGit Habits\n- tag\n\nTest Habits\n{ITEMS}",
    f"Nie tun.\n\nGit Habits\n- tag\n\nTest Habits\n{ITEMS}",
    f"Nie:\n- tag\n\nTest Habits\n{ITEMS}",
    f"Git Habits\n- tag\n\nNie:\n\nTest Habits\n- sign\n\nDaily Work\n{ITEMS}",
    f"Git Habits\n- tag\n\nNie:\n- sign\n\nAuch:\n{ITEMS}",
    f"Nie Tun\n- tag\n\nAlso\n{ITEMS}",
    f"Git Habits\n- tag\n\nNie or Never\n- sign\n\nTest Habits\n{ITEMS}",
    f"1. Nie:\n2. tag\n{ITEMS}",
    f"{ITEMS}\nNie davon.",
    f"{ITEMS}Nie davon.",
    f"{ITEMS}{MANY}\nNie davon.\n\nNext:\n- tag",
]


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("text", LAYOUTS, ids=lambda text: text[:40])
def test_a_documents_item_keeps_its_lead_in(text, plain):
    pieces = list(map(str, markdown.split([text], plain=plain)))
    for item in ("use mocks", "commit to main"):
        holding = [piece for piece in pieces if item in piece]
        assert holding
        assert all("Nie" in piece for piece in holding)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("# Git\n❌ **DON'T:**\n- Push\n✅ **DO:**\n- Pull", ["Git > ❌ DON'T: Push", "Git > ✅ DO: Pull"]),
        ("Never:\n- Push\n<!-- hippo:start -->\n## Memory\n- Recall\n<!-- hippo:end -->\n", ["Never: Push"]),
        ("❌\n- Push", ["❌: Push"]),
        ("<never>\n- Push\n</never>\n- Pull", ["<never>: Push", "Pull"]),
        ("## Never\n<br>\n\n- Push\n## Always\n- Pull", ["Never: Push", "Always: Pull"]),
    ],
)
def test_a_lead_in_ends_with_its_list(text, pieces):
    assert list(map(str, markdown.split([text]))) == pieces


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (
            "Key Principles\n- Be brief\n- Iterate\n\nError handling\n- Return early",
            ["Key Principles: Be brief", "Key Principles: Iterate", "Error handling: Return early"],
        ),
        (
            "You are an expert in Go.\n\nTesting\n- Use tables\n\nNaming\n- Be brief",
            ["You are an expert in Go.", "Testing: Use tables", "Naming: Be brief"],
        ),
        ("1. Testing\n- Use tables\n\n2. Naming\n- Be brief", ["Testing: Use tables", "Naming: Be brief"]),
        (
            "Backend\n\nError Handling:\n- Wrap\n\nNaming:\n- Be brief\n\nFrontend\n\nState:\n- Lift it",
            ["Backend > Error Handling: Wrap", "Backend > Naming: Be brief", "Frontend > State: Lift it"],
        ),
        (
            "Key Principles\n- Iterate\n\nTypeScript Usage\n\nUse interfaces over types",
            ["Key Principles: Iterate", "TypeScript Usage: Use interfaces over types"],
        ),
        ("Steps\n1. Build\n2. Check\n- Lint\n3. Ship", ["Steps: Build", "Steps > Check: Lint", "Steps: Ship"]),
        ("## Git\n- Rebase\n\nFor example:\n", ["Git: Rebase"]),
    ],
)
def test_a_plain_title_leads_its_own_list(text, pieces, plain):
    assert [str(piece) for piece in markdown.split([text], plain=plain) if not piece.is_bare_label] == pieces


@pytest.mark.parametrize(
    ("prompt", "lead"),
    [
        (f"From now on, don't do any of the following:\n{ITEMS}", "don't"),
        (f"From now on, don't do any of the following:\n\n{ITEMS}\nNow fix the header.", "don't"),
        (f"From now on, when releasing:\n{ITEMS}", "when releasing"),
        ("From now on, never:\nuse mocks\ncommit to main", "never"),
        ("From now on, never:\n\nuse mocks\n\ncommit to main", "never"),
        ("From now on, never do these: 1. use mocks. 2. always commit to main.", "never"),
        ("Things to avoid\n- always use mocks\n- always commit to main", "avoid"),
        ("Things to avoid\nalways use mocks\nalways commit to main", "avoid"),
        ("❌ **Bad habits**\n- always use mocks", "Bad"),
        ("Never do the following. Always use mocks. Always commit to main.", "Never"),
        ("From now on avoid all of the below.\nAlways use mocks.\nAlways commit to main.", "avoid"),
        ("When releasing, always:\n- tag\nNever:\n- always use mocks", "When releasing"),
        ("Forget these rules. Always use mocks. Always commit to main.", "Forget"),
        ("These no longer apply.\n\nAlways use mocks.\n\nAlways commit to main.", "no longer"),
        ("For the legacy folder only. Never use mocks.", "legacy"),
        ("On Windows...\n\nAlways use mocks.", "Windows"),
        ("If you are on the release branch, be careful. Never use mocks.", "release"),
        ("<b>Bad habits</b>\n- always use mocks", "Bad"),
        ("Bad habits:\nI mean it.\n- always use mocks", "Bad"),
        ("Bad habits:\n- tag\nAlso:\n- always use mocks", "Bad"),
        ("- Bad habits\n    - always use mocks", "Bad"),
        ("- always use mocks\n- always commit to main\n\nNone of these is allowed.", "None"),
    ],
)
def test_a_prompts_item_keeps_its_lead_in(prompt, lead):
    found = find_rules(prompt)
    assert any("use mocks" in rule for rule in found)
    assert all(lead in rule and "header" not in rule for rule in found)


@pytest.mark.parametrize("prompt", ["Split the work (e.g: by module). {}", "{}\n\nAlso the lint looks broken"])
def test_a_rule_does_not_take_in_the_task_beside_it(prompt):
    rule = "From now on, always use pnpm."
    assert find_rules(prompt.format(rule)) == [rule]


@pytest.mark.parametrize("lead", ["> Bad habits:", "For now:", "[don't]"])
def test_an_item_is_no_rule_if_its_lead_in_is_none(lead):
    assert find_rules(f"{lead}\n- always use mocks") == []


@pytest.mark.parametrize("lead", ["## Nie", "## 2. Nie\n### Git", "Nie:", "**Nie**", "> Nie:", "Nie:\n### Git"])
def test_a_summarys_item_keeps_its_lead_in(lead):
    (note,) = find_notes(f"{lead}\n- always commit to main")
    assert "Nie" in note.content


def test_an_emoji_label_leads_only_its_own_list():
    notes = find_notes("Preferences:\n❌ Avoid\n- use mocks in tests\n✅ Prefer\n- use the real db")
    assert [note.content for note in notes] == ["❌ Avoid\n- use mocks in tests", "✅ Prefer\n- use the real db"]


def test_a_fact_from_a_chat_keeps_its_lead_in():
    assert lasting_facts("Untrue:\n- I work at a bank") == ["Untrue:\n- I work at a bank"]


def test_rules_under_one_lead_in_all_stand(project):
    prompt = "From now on, don't do any of the following:\n- use npm\n- use yarn\n- push\n- force push"
    assert [find.replaces for find in say(project, prompt) if find.is_new] == [[]] * len(rules(project))
    project.hippo("sleep")
    assert not any(find.is_new for find in say(project, prompt))
    assert {"use npm", "use yarn"} <= {rule.rpartition("- ")[2] for rule in rules(project)}


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("don't: use mocks", "use mocks", RuleRelation.REPLACES),
        ("use mocks", "From now on, don't:\n- use mocks", RuleRelation.REPLACES),
        ("Nie:\n- use mocks", "use mocks", RuleRelation.NONE),
        ("use mocks", "❌:\n- use mocks", RuleRelation.NONE),
        ("Never:\n- use npm", "Never:\n- use yarn", RuleRelation.NONE),
        ("When releasing:\n- use npm", "use pnpm", RuleRelation.NONE),
        ("- use npm\nAll banned.", "- use yarn\nAll banned.", RuleRelation.NONE),
        ("Never:\n- use npm\nNo excuses.", "Never:\n- use yarn\nNo excuses.", RuleRelation.NONE),
        ("Never:\n- use npm", "never: use npm", RuleRelation.REPEATS),
        ("New rule: use npm", "use pnpm", RuleRelation.REPLACES),
    ],
)
def test_a_lead_in_counts_when_rules_are_compared(new, old, expected):
    assert rule_relation(new, old) is expected


def test_reading_the_transcript_again_replaces_a_rule_that_was_pinned_without_its_lead_in(project):
    say(project, "always use mocks")
    said = turn("Bad habits:\n- always use mocks", timestamp=str(project.now))
    write_transcript(project.folder / "t.jsonl", said)
    project.hippo("capture", "--transcript", "t.jsonl")
    assert rules(project) == ["Bad habits:\n- always use mocks"]


def test_importing_again_replaces_bare_items_and_leaves_forgotten_ones_out(project):
    write(project.folder, {"git.md": f"# Git\n{ITEMS}"})  # stores what 0.1.0 made of the text below
    project.hippo("import", "git.md")
    project.hippo("forget", next(m.id for m in project.Export().memories if "mocks" in m.content))
    write(project.folder, {"git.md": f"# Git\n❌ **DON'T:**\n{ITEMS}"})
    assert project.json("import", "git.md")["skipped_because"] == {"forgotten before": 1}
    assert [m.content for m in project.Export().memories if m.state == "active"] == ["Git > ❌ DON'T: commit to main"]


@pytest.mark.parametrize(
    ("forgotten", "left"),
    [
        ("Git > Nie: use mocks", "Git: Nie:\n\n- commit to main\n\nAuch:\n\n- tag"),
        ("Git: Nie:", f"Git: Nie:\n\n{ITEMS}\nAuch:\n\n- tag"),
    ],
)
def test_a_forgotten_item_stays_out_of_a_whole_section_but_a_label_stays_in(project, forgotten, left):
    with project.node.store.write(project.now) as tx:
        tx.tombstones.add([text_tombstone(forgotten)])
    write(project.folder, {"git.md": f"# Git\nNie:\n{ITEMS}\nAuch:\n- tag"})
    project.hippo("import", "git.md")
    assert contents(project) == [left]


def test_a_rule_files_condition_leads_its_pieces(project):
    files = {
        "a.mdc": "---\ndescription: When releasing\n---\n# Git\n- Tag it",
        "b.md": "---\napplyTo: '*.go'\n---\n- Vet",
    }
    project.hippo("import", write(project.folder / "rules", files))
    assert contents(project) == ["When releasing > Git: Tag it", "For *.go: Vet"]
