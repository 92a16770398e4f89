"""Running the steps of a sleep so that one failure stops no other, and remembering which keep failing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hippo_engine.local.text import printable
from hippo_node.caller import Caller, ask_for_report, log_failure
from hippo_node.store import meta
from hippo_node.store.meta import StepFailure
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import HippoError, StoreError, UnavailableError, VersionError

LEARNING = "learning from git"
KEEPS_FAILING = 2  # sleeps running; a single failure may be a busy store


class FailureLog:
    """The failures of one sleep."""

    def __init__(self, caller: Caller, log_file: Path) -> None:
        self._caller = caller
        self._log_file = log_file
        self._errors: dict[str, str] = {}

    @property
    def failures(self) -> list[StepFailure]:
        return [StepFailure(step, error) for step, error in self._errors.items()]

    @contextmanager
    def attempt(self, step: str) -> Iterator[None]:
        """Note a failure of the block, and go on after it."""
        try:
            yield
        except Exception as error:
            self._errors.setdefault(step, self._explain(step, error))

    def save(self, tx: Transaction, left_out: Collection[str]) -> None:
        """Replace the last sleep's failures with these. A step that was `left_out` keeps its record."""
        before = {failure.step: failure for failure in tx.get_meta(meta.SLEEP_FAILURES)}
        failures = {step: failure for step, failure in before.items() if step in left_out}
        for failure in self.failures:
            earlier = before.get(failure.step)
            failures[failure.step] = replace(failure, sleeps=earlier.sleeps + 1 if earlier else 1)
        tx.set_meta(meta.SLEEP_FAILURES, list(failures.values()))

    def _explain(self, step: str, error: Exception) -> str:
        """Log a failure, and return a sentence for the user that is safe to store.

        Raises if the caller has gone, which ends the work and is no failure of the step.
        """
        self._caller.progress(f"Failed at {step}", 0, 0)
        log_failure(step.capitalize(), error)
        if isinstance(error, StoreError | UnavailableError | VersionError):
            return printable(str(error))
        if isinstance(error, OSError):
            return printable(f"{error.filename or 'A file'}: {error.strerror}. Check its permissions and the disk.")
        if isinstance(error, HippoError):  # its words may quote a memory
            self._caller.notice(str(error))
            return "Run `hippo sleep` to see why."
        return f"Hippo Mesh hit a bug ({type(error).__name__}). {ask_for_report(self._log_file)}"


def describe(failures: Iterable[StepFailure]) -> list[str]:
    """Return one message for each cause, since a full disk or a damaged store fails many steps."""
    by_cause = defaultdict(list)
    for failure in failures:
        by_cause[failure.error, failure.sleeps].append(failure.step)
    return [
        f"{f'The last {sleeps:,} sleeps' if sleeps > 1 else 'Sleep'} failed at {', '.join(steps)}. {error}"
        for (error, sleeps), steps in by_cause.items()
    ]


def failing_sleep(tx: Transaction, sleeps: int = KEEPS_FAILING) -> str | None:
    """Which steps have failed in that many sleeps running, why, and what to do. None if none has."""
    lines = describe(failure for failure in tx.get_meta(meta.SLEEP_FAILURES) if failure.sleeps >= sleeps)
    return " ".join([*lines, "Once that is mended, `hippo sleep` clears this."]) if lines else None


def clear_failure(tx: Transaction, step: str) -> None:
    """Forget the failures of a step that has worked outside a sleep."""
    tx.set_meta(meta.SLEEP_FAILURES, [each for each in tx.get_meta(meta.SLEEP_FAILURES) if each.step != step])
