"""Where a memory goes, given what the gate and the transfer score say. Pure."""

from dataclasses import dataclass

from hippo_node.model import Memory
from hippo_node.sharing.gate.verdict import Verdict
from hippo_node.sharing.transfer.score import Transfer
from hippo_peer.views import Circle

_LEAD = "the program assembled it, so it leaves only if a person sends it"


@dataclass(frozen=True)
class Case:
    """The facts on which one memory's sharing is decided."""

    memory: Memory
    verdict: Verdict
    transfer: Transfer
    threshold: float
    enabled: bool
    user_wide: bool
    reached: tuple[Circle, ...]  # the circles that have it
    open: tuple[Circle, ...]  # those that the project publishes to and that lack it
    risks: tuple[str, ...]  # why a receiver would hold it
    disputed: bool
    echo: bool  # it repeats a shared lesson that this project was shown
    was_held: bool  # the gate has found something private in it, or in an episode behind it
    parent_stays: bool
    alone: bool  # no other machine is in any of this one's circles
    waiting: bool  # it is in the queue for review already
    asked: bool  # this very call asks to share it
    by_agent: bool


@dataclass(frozen=True)
class Decision:
    outcome: str  # share, review, local or blocked
    reasons: tuple[str, ...]
    send: tuple[Circle, ...] = ()
    ask: tuple[Circle, ...] = ()
    is_doubted: bool = False  # it would have gone, but for the gate, the screen or its writer


def decide_sharing(case: Case) -> Decision:
    """Say to which circles a memory goes now, for which it waits, and why."""
    if case.verdict.outcome == "blocked":
        return Decision("blocked", case.verdict.reasons)
    requested = case.memory.consent == "requested"
    reasons = ("you asked to share it",) if requested else case.transfer.reasons
    # A lesson that the gate has held keeps waiting, whatever its score becomes.
    is_wanted = case.asked or requested or (case.memory.consent == "held" and not case.memory.is_lead)
    staying = _obstacle(case) or (None if is_wanted else _reason_to_stay(case))
    so_far = (f"already shared with {_names(case.reached)}",) if case.reached else ()
    if staying and so_far:
        return Decision("share", so_far)
    if staying:
        return Decision("local", (staying,))
    # An agent can ask to share, so asking lifts the score and the screening, and never the gate.
    private = case.verdict.reasons or (("It named something private when it was judged.",) if case.was_held else ())
    unsent = (_LEAD,) if case.memory.is_lead and (case.by_agent or not case.asked) else ()
    risks = () if requested else tuple(f"its advice looks risky, as it {risk}" for risk in case.risks)
    if doubts := private + unsent + risks:
        # Someone who works alone is not asked about what nobody said should travel.
        if case.alone and not (case.asked or case.waiting or requested or case.memory.declared == "universal"):
            return Decision("local", doubts, is_doubted=True)
        return Decision("review", doubts + so_far, ask=case.open, is_doubted=True)
    send = tuple(circle for circle in case.open if circle.personal or requested or case.transfer.strong)
    ask = tuple(circle for circle in case.open if circle not in send)
    if ask:
        reasons = (f"nobody marked it universal, so it goes to {_names(ask)} only if you approve", *reasons)
    return Decision("share" if send else "review", reasons + so_far, send, ask)


def in_a_sentence(reasons: tuple[str, ...]) -> str:
    """Join reasons, whether or not they end in a full stop."""
    return "; ".join(reason.removesuffix(".") for reason in reasons) + "."


def _names(circles: tuple[Circle, ...]) -> str:
    return ", ".join(circle.name for circle in circles)


def _obstacle(case: Case) -> str | None:
    if not case.enabled:
        return "sharing is turned off here"
    return None if case.open else "this machine may not publish to any circle that the project uses"


def _reason_to_stay(case: Case) -> str | None:
    memory = case.memory
    is_project_rule = memory.pinned and not case.user_wide and memory.declared != "universal"
    reasons = {
        "you chose to keep it home": memory.consent == "withheld",
        _LEAD: memory.is_lead,
        "it is for this repository": memory.for_repo,
        "it was marked as local": memory.declared == "local",
        case.transfer.doubts[0]: case.transfer.score < case.threshold,
        "it holds the words of a memory that stays home": case.parent_stays,
        "a rule stays in its project until it is promoted": is_project_rule,
        "it is marked as outdated": memory.invalidated_by is not None,
        "another memory disagrees with it": case.disputed,
        "it repeats a shared lesson that this project was shown": case.echo,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
