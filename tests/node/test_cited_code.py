"""What a lesson's words cite in each language, and what becomes of it in a checkout. The lessons are model-written."""

from datetime import UTC, datetime

import pytest

from hippo_node.project.citations import check, named_in, parse_citation
from hippo_node.project.code import Code
from hippo_node.sharing.repo.check import check_lessons
from tests.machines import git, make_repository

CART = "import decimal\n\n\ndef total(items):\n    return sum(items)\n\n\ndef is_empty(items):\n    return not items\n"
POM = "<dependency>\n<artifactId>jackson-core</artifactId>\n<version>{}</version>\n</dependency>"
FILES = {
    "src/cart.py": CART,
    "src/clients.ts": "export function oldClient() {}\nexport function newClient() {}\n",
    "web/routes.js": "export const a = 1\n",
    "app/(shop)/[id]/page.tsx": "export default 1\n",
    "docs/übersicht.md": "Text\n",
    "package-lock.json": "{}",
    "out.json": "[]",
    "vendor/lib/parse.go": "package lib\n",
    "setup.py": "setup()\n",
    "requirements.txt": "numpy\nurllib3>=1.26\n",
    "Makefile": "test:\n\tpytest\n",
}


@pytest.fixture
def app(tmp_path):
    return make_repository(tmp_path / "app", FILES)


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    return make_repository(tmp_path_factory.mktemp("cited") / "app", FILES)


def cites(folder, text):
    return list(named_in(Code(folder), [text])[0])


def finding(folder, cite):
    return check(Code(folder), parse_citation(cite))


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work", "--allow-empty")


def report(folder):
    return check_lessons(folder, datetime.now(UTC))


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("Use pnpm, never npm install: it creates package-lock.json", []),
        ("npm would give us package-lock.json again", []),
        ("The tests leave out.json behind", []),
        ("Don't commit `out.json` or setup.py", []),
        ("out.json must not be committed", []),
        ("out.json is from my last run; never commit it", []),
        ("Delete the old out.json before you run src/cart.py", ["src/cart.py"]),
        ("Declare packages in requirements.txt, not in setup.py", ["requirements.txt"]),
        ("Use newClient() instead of oldClient()", ["src/clients.ts:newClient"]),
        ("Never use oldClient()", ["src/clients.ts:oldClient"]),
        ("Don't call oldClient; call newClient", ["src/clients.ts:newClient"]),
        ("Never call oldClient before newClient", ["src/clients.ts:oldClient", "src/clients.ts:newClient"]),
        ("Prefer newClient over oldClient", ["src/clients.ts:newClient"]),
        ("We are moving from oldClient to newClient", ["src/clients.ts:newClient"]),
        ("Never import src.cart", []),
        ("Never edit out.json by hand", ["out.json"]),
        ("Run src/cart.py before each commit", ["src/cart.py"]),
        ("Never upgrade to numpy>=2", []),
        ("Don't use numpy>=2", []),
        ("urllib3==2.0.0 breaks uploads, avoid it", []),
        ("Use numpy<2, since numpy>=2 breaks the wheels", ["requirements.txt:numpy<2"]),
        ("Use numpy<2 instead of numpy==2.1", ["requirements.txt:numpy<2"]),
        ("Pin numpy<2 to avoid the crash", ["requirements.txt:numpy<2"]),
        ("numpy<2 is required", ["requirements.txt:numpy<2"]),
    ],
)
def test_what_a_lesson_wants_gone_is_not_cited(unchanged, text, cited):
    assert cites(unchanged, text) == cited


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("Do not cache in app/(shop)/[id]/page.tsx.", ["app/(shop)/[id]/page.tsx"]),
        ("Edit docs/übersicht.md by hand (see [the cart](src/cart.py))", ["docs/übersicht.md", "src/cart.py"]),
        ("Run `python -m src.cart`, and import from @/clients or src/clients", ["src/cart.py", "src/clients.ts"]),
        (
            "See [this](../src/cart.py), [that](/web/routes.js) and @setup.py",
            ["src/cart.py", "web/routes.js", "setup.py"],
        ),
        ("GET /docs reads /etc/setup.py and ../other/out.json", []),
        ("We have patched vendor/lib/parse.go", ["vendor/lib/parse.go"]),
        ("修改src/cart.py之前先测试", ["src/cart.py"]),
        ("Mind docs/änderungen.md, app/[slug]/page.tsx and web/<name>.js, and make sure of it", []),
    ],
)
def test_a_path_is_cited_whole_or_not_at_all(unchanged, text, cited):
    assert cites(unchanged, text) == cited


def test_of_untracked_files_only_a_program_is_cited_and_the_check_asks_for_it(app):
    for name in ("report.xml", "src/tax.py", "tmp/a.txt", ".lessons/tax.md"):
        (app / name).parent.mkdir(exist_ok=True)
        (app / name).write_text("Look at report.xml and tmp/ if src/tax.py fails")
    assert cites(app, (app / name).read_text()) == ["src/tax.py"] and not report(app).warnings
    git(app, "add", ".lessons")
    assert "Git does not track src/tax.py" in report(app).warnings[name]


@pytest.mark.parametrize(
    ("text", "name", "was", "now"),
    [
        ("Keep cobra at 1.6.1", "go.mod", "require github.com/spf13/cobra v1.6.1\n", "require a.io/b/cobra v1.9.0\n"),
        ("Pin jackson-core to 2.13.4", "pom.xml", POM.format("2.13.4"), POM.format("2.17.0")),
        ("Pin jackson-core to 2.13", "pom.xml", *(f"<j.v>{v}</j.v>{POM.format('${j.v}')}" for v in ("2.13.4", "3.0"))),
        ("Pin okhttp to 4.9.3", "build.gradle", *(f"api 'com.sq:okhttp:{v}'" for v in ("4.9.3", "5.1.0"))),
        ("Pin okhttp to 4", "a.gradle.kts", *(f'val v = "{v}"\napi("com.sq:okhttp:$v")' for v in ("4.9.3", "5.1"))),
        (
            "Pin Serilog to 2.10",
            "a.csproj",
            *(f'<PackageReference Include="Serilog" Version="{v}" />' for v in ("2.10.0", "4.0.0")),
        ),
        ("Pin chalk to ^4.1.2", "package.json", '{"chalk": "^4.1.2"}', '{"chalk": "^5.1.0"}'),
        ("Stay on eslint 8, since 9 breaks", "package.json", '{"eslint": "^8.57.0"}', '{"eslint": "^9.1.0"}'),
        ("Run `npm run gen:types`", "package.json", '{"scripts": {"gen:types": "x"}}', '{"a": "npm run gen:types"}'),
        ("Run `make seed-db` first", "Makefile", "seed-db:\n\tx\n", "seed-db-all:\n\tx\n"),
        ("Run `make seed` first", "Makefile", "seed:\n\tx\n", ".PHONY: seed\nall:\n\techo seed\n"),
        (
            "`Ab.save` locks",
            "a.py",
            "class Ab:\n  def save(s): ...",
            "class Ab:\n  x = 1\nclass B:\n  def save(s): ...",
        ),
        ("`Invoice.finalize` is slow", "a.py", "class Invoice:\n    def finalize(self): ...\n", "class Invoice: ..."),
        ("Ledger.post_entry() locks", "a.py", *(f"class {c}:\n    def post_entry(self): ..." for c in ("Ledger", "B"))),
        ("fetchAll() caches", "a.ts", "class A {\n  async fetchAll(\n    id: string,\n  ): Promise<void> {\n", ""),
        ("loadPage() caches", "a.ts", "class A {\n  async loadPage<T>(id: string): Promise<T> {\n", ""),
        ("handleSubmit is debounced", "a.tsx", "class A {\n  handleSubmit = () => {\n", ""),
        ("Keep maxBatch under 500", "a.go", "const (\n\ta = iota\n\tmaxBatch = 100\n)\n", "const (\n\ta = iota\n)\n"),
        ("Never return RetryLater", "a.rs", "pub enum E {\n    A { b: u8 },\n    RetryLater,\n}\n", "pub enum E {}"),
        ("ring_push() blocks", "a.c", "static int\nring_push(struct r *r)\n{\n}\n", "int x;\n"),
        ("Check `billable?` first", "a.rb", "class U\n  def billable?\n  end\nend\n", "class U\nend\n"),
    ],
)
def test_code_that_went_is_noticed(tmp_path, text, name, was, now):
    (tmp_path / name).write_text(was)
    (cite,) = cites(tmp_path, text)
    assert finding(tmp_path, cite) == (parse_citation(cite), "")
    (tmp_path / name).write_text(now)
    assert not finding(tmp_path, cite).now


@pytest.mark.parametrize(
    ("cite", "changes", "home"),
    [
        ("src/cart.py:total", {"src/cart.py": "x = 1", "src/sums.py": CART}, "src/sums.py"),
        ("src/cart.py:total", {"src/cart.py": "x = 1", "src/sums.py": "def total(rows):\n    return 0"}, None),
        ("src/cart.py", {"src/cart.py": None, "src/cart/__init__.py": "x = 1"}, "src/cart/__init__.py"),
        ("Makefile:test", {"Makefile": "include a.mk", "a.mk": FILES["Makefile"]}, "a.mk"),
        (
            "requirements.txt:numpy<2",
            {"requirements.txt": "", "requirements-dev.txt": "numpy<2"},
            "requirements-dev.txt",
        ),
        ("requirements.txt:numpy<2", {"requirements.txt": "", "requirements-dev.txt": "numpy>=2"}, None),
    ],
)
def test_what_has_moved_is_followed_and_no_namesake(app, cite, changes, home):
    for name, text in changes.items():
        (app / name).parent.mkdir(exist_ok=True)
        (app / name).write_text(text) if text is not None else (app / name).unlink()
    commit(app)
    assert finding(app, cite).now == (home and parse_citation(cite)._replace(path=home))


def test_a_lesson_stays_stale_when_its_file_is_renamed(app):
    (app / ".lessons").mkdir()
    (app / ".lessons/a.md").write_text("is_empty() is slow")
    commit(app)
    git(app, "rm", "-q", "src/cart.py")
    for old, new in ("ab", "bc"):
        commit(app)
        git(app, "mv", f".lessons/{old}.md", f".lessons/{new}.md")
        assert list(report(app).errors) == [f".lessons/{new}.md"]


def test_the_check_leaves_a_submodules_lessons_to_it(app):
    make_repository(app / "lib", {".lessons/empty.md": ""})
    assert not report(app).errors


def test_a_call_over_several_lines_is_no_definition(tmp_path):
    (tmp_path / "a.ts").write_text("function f() {\n  fetchAll(\n    id,\n    () => {},\n  )\n}\n")
    assert not cites(tmp_path, "fetchAll() caches")


@pytest.mark.parametrize(("old", "new"), [("src/cart.py", "src/basket.py"), ("src", "lib")])
def test_a_plain_move_is_followed_before_it_is_staged(app, old, new):
    (app / old).rename(app / new)
    assert finding(app, old).now.path == new
    git(app, "commit", "-qam", "Leave the new name out")
    assert finding(app, old).now.path == new


def test_a_copy_is_followed_when_the_original_is_deleted_later(app):
    (app / "src/basket.py").write_text(CART)
    commit(app)
    (app / "src/cart.py").unlink()
    for _ in range(2):
        assert finding(app, "src/cart.py:total").now == ("src/basket.py", "total")
        commit(app)


def test_a_port_is_followed_but_no_unrelated_new_file(app):
    (app / "web/routes.ts").write_text("export const a: number = 1\n")
    (app / "src/tax.py").write_text("import decimal\n\nRATE = 1\n")
    git(app, "rm", "-q", "web/routes.js", "src/cart.py")
    for _ in range(2):
        assert finding(app, "web/routes.js").now.path == "web/routes.ts" and not finding(app, "src/cart.py").now
        commit(app)


def test_a_shallow_clone_fails_on_a_missing_file_and_follows_one_that_kept_its_name(app, tmp_path):
    (app / ".lessons").mkdir()
    (app / ".lessons/cart.md").write_text("---\ncites: src/cart.py\n---\nKeep the cart pure")
    git(app, "mv", "src/cart.py", "src/basket.py")
    commit(app)
    git(tmp_path, "clone", "-q", "--depth=1", app.as_uri(), str(clone := tmp_path / "clone"))
    assert "shallow" in report(clone).errors[".lessons/cart.md"]
    assert finding(clone, "lib/basket.py").now.path == "src/basket.py"
    (clone / "setup.py").unlink()
    assert not finding(clone, "setup.py").now and not finding(clone, "src/clients.ts:oldest").now


def test_what_is_not_checked_out_is_not_gone(app):
    (app / "ext/lib").mkdir(parents=True)
    git(app, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},ext/lib")
    git(app, "commit", "-qm", "Add a submodule")
    assert finding(app, "ext/lib/a.py:parse").now and finding(app, "ext/lib:parse").now
    git(app, "sparse-checkout", "set", "web")
    assert not (app / "src").exists() and finding(app, "src").now and finding(app, "src/cart.py:total").now
    assert not finding(app, "src/other.py").now
