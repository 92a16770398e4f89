"""Reading errors and command lines, and telling one error from its look-alikes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_engine.search import Match
from hippo_engine.search.fusion import WEIGHTS
from hippo_node.learning.failures.matching import BAR, BORROWED_FACTORS, Matcher
from hippo_node.learning.failures.shell import read_command_line
from hippo_node.learning.failures.signatures import normalise
from hippo_node.learning.failures.symptom import SIGNATURE_BYTES, read_symptom

CLOSE = Match(0, 1, relevance=0.8, keyword=0.8, cosine=0.9, confident=True, words=(), vector=None, factors={})
CHAINED = """Traceback (most recent call last):
  File "/srv/a.py", line 2, in load
    raise KeyError("error: x")
KeyError: 'port'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/a.py", line 4, in load
RuntimeError: the settings were never loaded
"""
CARGO = """warning: unused import, which cannot be used
\x1b[1m\x1b[91merror[E0382]\x1b[0m: borrow of moved value: `name`
 --> src/main.rs:4:20
4 |     failed(name);
error: could not compile `app` (bin "app") due to 1 previous error
"""


@pytest.mark.parametrize(
    ("line", "normalised"),
    [
        ("src/a.c:3:10: fatal error: openssl/ssl.h: No such file", "fatal error: openssl/ssl.h: No such file"),
        ("src/a.ts(3,7): error TS2307: no ‘x’", "error TS2307: no 'x'"),
        ("cannot write '/home/a b/out.txt'", "cannot write '<path>'"),
        (r"cannot write C:\Users\ana\out.txt.", "cannot write <path>."),
        (
            "[Errno 2] No such file or directory: '/srv/x/seeds.csv'",
            "[Errno 2] No such file or directory: '<path>/seeds.csv'",
        ),
        ("/opt/env/bin/python3.12: No module named pip", "python<version>: No module named pip"),
        ("needs node 18.2.0 or v20.1, got 3 of 512MB", "needs node <version> or <version>, got <n> of <n>"),
        ("at 0x7ffd5e8c on 10.0.0.7:5432 via https://a.example/x?y=1.", "at <address> on <address> via <url>."),
        ("ld: a.o:(.bss+0x10): multiple definition of `x'", "ld: multiple definition of 'x'"),
        ("run.sh: 3: Bad substitution", "Bad substitution"),
        (r"can't encode character '\xe9'", r"can't encode character '\xe9'"),
        ("dial tcp [::1]:5432: connection refused", "dial tcp localhost:5432: connection refused"),
        ("bad object 3f2a9c1d at 2026-01-02T03:04:05Z", "bad object <id> at <time>"),
    ],
)
def test_what_differs_between_machines_is_taken_out(line, normalised):
    assert normalise(line) == normalised == normalise(normalised)


@pytest.mark.parametrize(
    ("output", "signature"),
    [
        (CHAINED, "RuntimeError: the settings were never loaded"),
        (CARGO, "error[E0382]: borrow of moved value: 'name'"),
        (
            "npm ERR! code EBADENGINE\nnpm ERR! engine Unsupported engine\n",
            "code EBADENGINE\nengine Unsupported engine",
        ),
        ("10%\r90%\rbash: line 1: jq: command not found\r\n", "jq: command not found"),
        ("There is no branch to track.\nYou can set one with:\n  git branch -u x\n", "There is no branch to track."),
        ("Error: ambiguous column: id\n  select id\n         ^--- error here\n", "Error: ambiguous column: id"),
        ("Aborting commit due to empty commit message.\nAborting\n", "Aborting commit due to empty commit message."),
        ("ok\n" * 500_000 + "fatal: the very last line counts", "fatal: the very last line counts"),
    ],
    ids=["python", "cargo", "npm", "shell", "unlabelled", "pointer", "aborted", "long"],
)
def test_the_signature_is_the_line_that_says_what_went_wrong(output, signature):
    assert read_symptom(output).signature == signature


@pytest.mark.parametrize("output", ["", "Exit code 1\n", "make: *** [Makefile:3: all] Error 2"])
def test_ceremony_is_no_symptom(output):
    assert read_symptom(output) is None


@pytest.mark.parametrize(
    "output", ["summary: 12 passed, 0 failed", "a.c:1:2: warning: cannot inline", "lint: no errors"]
)
def test_a_good_run_declares_no_error(output):
    assert not (symptom := read_symptom(output)) or not symptom.declared


@given(st.lists(st.sampled_from(["error: ", "/", "'", '"', "\\", "\n", "\x1b[", "a", "1.", " ", "|", "é"]) | st.text()))
def test_any_text_can_be_read_and_matched(parts):
    text = "".join(parts)
    line = read_command_line(text)
    assert all(command.name is not None and command.retries(command) for command in line.commands)
    if symptom := read_symptom(text):
        assert len(symptom.signature.encode()) <= SIGNATURE_BYTES and "\x1b" not in symptom.signature
        matcher = Matcher(symptom, line if line.commands else read_command_line("make"))
        assert all(0 <= matcher.certainty(text, known, CLOSE) <= 1 for known in ("", text))


@pytest.mark.parametrize(
    ("failed", "then", "is_retry"),
    [
        ("pip install x", "cd app && sudo /usr/bin/python3.12 -m pip install x 2>&1 | tail", True),
        ("npm test", "bash -lc 'CI=1 npm test'", True),
        ("git push", "git push -u origin main", True),
        ("make", "make &", False),
        ("make", "cat > notes <<EOF\nit's done\nEOF\nif true; then make; fi", True),
        ("pytest", "pytest -k one", False),
        ("pytest", "pytest tests/one.py", False),
        ("cargo build", "cargo build --help", False),
        ("pip install x", "pip install y", False),
    ],
)
def test_a_retry_is_the_same_job(failed, then, is_retry):
    assert read_command_line(then).commands[-1].retries(read_command_line(failed).commands[-1]) == is_retry


@pytest.mark.parametrize(
    ("known", "error", "fits"),
    [
        (
            "fatal: The current branch wip has no upstream branch.",
            "fatal: The current branch main has no upstream branch.",
            True,
        ),
        ("ERROR: cannot drop table orders because of a view", "ERROR: cannot drop table users because of a view", True),
        (
            "Override for react@18.2.0 conflicts with yours",
            "npm error Override for next@14.1.0 conflicts with yours",
            True,
        ),
        ("ERESOLVE", "npm error code ERESOLVE", True),
        ("error: cannot lock /srv/a/b.txt in 3 tries", "error: cannot lock /opt/c.txt in 9 tries", True),
        ("undefined reference to 'sqrt'", "undefined reference to `deflate'", False),
        ("error[E0499]: cannot borrow 'a' as mutable", "error[E0596]: cannot borrow `a` as mutable", False),
        (
            "ERROR: the new row violates check constraint 'a'",
            "ERROR: the new row violates unique constraint 'a'",
            False,
        ),
        ("ERROR: function uuid_nil() does not exist", "ERROR: function crypt() does not exist", False),
        ("error: unexpected argument '-m' found", "error: unexpected argument '--base' found", False),
        ("KeyError: 'port'", "KeyError: 'host'", False),
        ("Permission denied", "cp: a: Permission denied", False),
    ],
)
def test_a_signature_fits_when_only_incidental_names_differ(known, error, fits):
    matcher = Matcher(read_symptom(error), read_command_line("cp a b"))
    assert (matcher.certainty(f"On {known}, do this.", known, CLOSE) >= BAR) == fits


def test_the_search_still_has_the_factors_that_matching_reads():
    assert {"meaning", *BORROWED_FACTORS} <= WEIGHTS.keys()


@pytest.mark.parametrize(
    "noise",
    [
        "[lint] ERROR task failed",
        'error: script "typecheck" exited with code 2',
        "error: Recipe `lint` failed on line 4 with exit code 1",
        "× Some errors were emitted while running checks.",
        " ELIFECYCLE  Command failed with exit code 1.",
        " ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  shop@1.0.0 test: `vitest run`",
        "husky - pre-commit script failed (code 1)",
        "FAILURE: Build failed with an exception.",
        "BUILD FAILED in 1m 3s",
        'task: Failed to run task "ci": exit status 1',
        " NX   Running target build for project web failed",
        "ERROR: Build did NOT complete successfully",
        "  py311: FAIL code 1 (1.20=setup[0.1]+cmd[0.5] seconds)",
        "Target //web:app failed to build",
        'Error: running "golangci-lint run" failed with exit code 1',
        "  evaluation failed :( (2.31 seconds)",
        "ninja: build stopped: subcommand failed.",
        "Script phpunit handling the test event returned with error code 1",
        "nox > Session lint failed.",
        "golangci.........Failed",
        "ERROR: usage: pytest [options] [file_or_dir] [...]",
        "✓ an empty menu: got the expected error",
    ],
)
def test_a_closing_line_a_usage_banner_and_a_passed_test_are_no_signature(noise):
    assert read_symptom(noise) is None
    assert read_symptom(f"{noise}\n[web] the schema is not valid here\n{noise}").lines == (
        "the schema is not valid here",
    )


@pytest.mark.parametrize(
    "error",
    [
        "Host key verification failed.",
        "AxiosError: Request failed with status code 404",
        "Error: FOREIGN KEY constraint failed",
        "ERROR: Failed building wheel for lxml",
        "error: the toolchain is missing, so the build failed",
        "Error: failed to open the queue: it is locked: exit status 1",
    ],
)
def test_a_line_that_says_why_or_names_no_piece_of_work_is_no_closing_line(error):
    assert read_symptom(error).signature == normalise(error)


@pytest.mark.parametrize(
    ("report", "signature"),
    [
        ("Unsupported class file major version 65", "error: Unsupported class file major version <n>"),
        ("Could not determine the dependencies.\n> SDK location not found.", "error: SDK location not found."),
        ("Execution failed for task ':app:test'.\n> There were failing tests. See the report at: file:///a/b", None),
        ("Execution failed for task ':app:lint'.", None),
    ],
)
def test_gradles_error_is_the_last_cause_of_what_went_wrong(report, signature):
    advice = "* Try:\n> Run with --scan to get full insights.\n\nBUILD FAILED in 3s"
    symptom = read_symptom(f"FAILURE: Build failed with an exception.\n\n* What went wrong:\n{report}\n\n{advice}")
    assert (symptom and symptom.signature) == signature
