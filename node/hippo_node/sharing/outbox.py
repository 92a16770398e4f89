"""One store's way out: gathers the facts of each case, and has the gate clear and the machine sign what may go."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hippo_engine.database import among
from hippo_engine.embedding import Vector
from hippo_node.gate import Draft, clear, examine, stack_of
from hippo_node.memory.conflicts import disputed
from hippo_node.memory.model import GIT_TAG, Memory, new_lesson_id
from hippo_node.profile import Profile
from hippo_node.profile.machine import profiles_of_all
from hippo_node.sharing.decision import Case, Ruling, rule
from hippo_node.store.schema import departures, is_active, memories, waiting
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_peer.circles import publishing
from hippo_peer.clearance import ClearedLesson
from hippo_peer.library.reading import Kinship, Reader
from hippo_peer.screening import hold_reasons
from hippo_peer.transfer import SHARE_THRESHOLD, Evidence, Surroundings, transfer_score
from hippo_peer.views import Circle
from hippo_proto.limits import MAX_LESSON_BYTES
from hippo_proto.text import excerpt


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    score: float
    decision: str
    reasons: tuple[str, ...]
    stack: tuple[str, ...]
    content: str
    circles: list[str]
    waiting: list[str]


@dataclass(frozen=True)
class Candidate:
    case: Case
    ruling: Ruling
    draft: Draft
    stack: tuple[str, ...]

    def summary(self) -> Summary:
        ruling, memory = self.ruling, self.case.memory
        going, asking = ([circle.name for circle in circles] for circles in (ruling.send, ruling.ask))
        score, words = self.case.transfer.score, excerpt(memory.content)
        return Summary(memory.id, score, ruling.decision, ruling.reasons, self.stack, words, going, asking)


class Outbox:
    def __init__(self, call: Call, store: Store, threshold: float = SHARE_THRESHOLD) -> None:
        self._call = call
        self._store = store
        self._threshold = threshold
        self._user_wide = call.workspace.is_user_wide(store)
        self._machine = call.workspace.library.machine
        self._ref = call.workspace.ref(store.project, fresh=True)
        self.enabled = store.settings.share and store.adopted
        self.reader = Reader(call.workspace.library, self._ref, call.now, store.settings.decay)
        self.circles = tuple(circle for circle in self.reader.circles.values() if circle.can_publish)

    @cached_property
    def profiles(self) -> list[Profile]:
        """The user's own notes may speak of any project, so they are checked against them all."""
        workspace, root, checkout = self._call.workspace, self._store.project.root, self._call.checkout
        progress = self._call.progress
        if self._user_wide:
            profiles = profiles_of_all(workspace.home, progress)
        else:
            is_bare = (root / "HEAD").is_file() and checkout != root
            trees = dict.fromkeys([checkout] if is_bare else [checkout, root])
            profiles = [workspace.profiler(tree).current(progress) for tree in trees]
        for warning in (warning for profile in profiles for warning in profile.warnings):
            self._call.notice(warning)
        return profiles

    def judge_stored(self, docs: Sequence[int]) -> list[Candidate]:
        with self._store.read(self._call.now) as tx:
            batch = tx.find(among(memories.c.doc, docs), is_active)
        return self.judge(batch)

    def judge(self, batch: Sequence[Memory], *, asked: bool = False) -> list[Candidate]:
        """With `asked`, the caller has named these memories to be shared."""
        docs = [memory.doc for memory in batch]
        with self._store.read(self._call.now) as tx:
            vectors = tx.index.vectors(tx.sql, docs)
            in_dispute = disputed(tx, docs)
            parents = {parent.id: parent for parent in tx.by_id(id for memory in batch for id in memory.parents)}
        standing = publishing.whereabouts(self._machine, [memory.lesson_id for memory in batch])
        return [
            self._judge(
                memory,
                vectors.get(memory.doc),
                memory.id in in_dispute,
                standing.get(memory.lesson_id, []),
                [parents[id] for id in memory.parents if id in parents],
                asked,
            )
            for memory in batch
        ]

    def dispatch(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Carry out the rulings, and return those that were: a memory may have changed since it was judged."""
        with self._store.write(self._call.now) as tx:
            now = tx.by_doc(candidate.case.memory.doc for candidate in candidates)
            current = [c for c in candidates if _unchanged(c.case.memory, now.get(c.case.memory.doc))]
            bound: dict[Circle, list[tuple[Memory, Draft]]] = defaultdict(list)
            for candidate in current:
                for circle in candidate.ruling.send:
                    bound[circle].append((candidate.case.memory, candidate.draft))
                for circle in candidate.case.reached:  # signed by a run that was killed before it could say so
                    tx.add_missing(departures, [_departure(tx, circle, candidate.case.memory, candidate.draft)])
            dead = {id for circle, drafts in bound.items() for id in self.publish(tx, circle, drafts)}
            docs = [candidate.case.memory.doc for candidate in current]
            tx.sql.execute(waiting.delete().where(among(waiting.c.doc, docs)))
            tx.add_missing(waiting, [{"doc": c.case.memory.doc} for c in current if c.ruling.ask])
            tx.mark(docs, share_due=False)
            # A name leaves the profile with its file or branch, and is no less private for that.
            held = [c.case.memory.doc for c in current if c.ruling.ask and c.case.verdict.outcome == "held"]
            tx.mark(held, consent="held")
        return [candidate for candidate in current if candidate.case.memory.id not in dead]

    def publish(
        self, tx: Transaction, circle: Circle, drafts: Iterable[tuple[Memory, Draft]], *, approved: bool = False
    ) -> list[str]:
        """Sign, under the store's write lock so that no `forget` can slip in between.

        Returns the ids that could not go because they were once retracted, which a restored store cannot know.
        """
        cleared = {memory: clear(draft, self.profiles, approved=approved) for memory, draft in drafts}
        stand = publishing.publish(self._machine, circle.id, list(cleared.values()), self._ref)
        sent = {memory: lesson for memory, lesson in cleared.items() if memory.lesson_id in stand}
        tx.add_missing(departures, [_departure(tx, circle, memory, lesson) for memory, lesson in sent.items()])
        tx.audit("share", [memory.id for memory in sent], "approved" if approved else "")
        dead = [memory for memory in cleared if memory not in sent]
        tx.save(*(replace(memory, consent="withheld", lesson_id=new_lesson_id()) for memory in dead))
        return [memory.id for memory in dead]

    def _judge(
        self,
        memory: Memory,
        vector: Vector | None,
        in_dispute: bool,
        standing: list[str],
        parents: list[Memory],
        asked: bool,
    ) -> Candidate:
        is_rule = memory.pinned and self._user_wide
        kind = "rule" if is_rule else _kind(memory)
        draft = Draft(
            memory.lesson_id, memory.content, memory.tags, kind, memory.error_signature, memory.created, memory.scope
        )
        fits = len(memory.content) <= MAX_LESSON_BYTES
        kinship = self.reader.kinship(memory.lesson_id, memory.content, vector) if fits else Kinship()
        evidence = Evidence(
            declared=memory.declared or ("universal" if is_rule else None),  # pinned for every project
            error=memory.is_error,
            from_commit=GIT_TAG in memory.tags,
            found_elsewhere=kinship.learners,
            helped=memory.outcome_positive,
            harmed=memory.outcome_negative,
        )
        surroundings = Surroundings() if self._user_wide else self.profiles[0].surroundings
        case = Case(
            memory=memory,
            verdict=examine(draft, self.profiles),
            transfer=transfer_score(memory.content, vector, surroundings, evidence),
            threshold=self._threshold,
            enabled=self.enabled,
            user_wide=self._user_wide,
            reached=tuple(circle for circle in self.circles if circle.id in standing),
            open=tuple(circle for circle in self.circles if circle.id not in standing),
            risks=hold_reasons(value for _, value in draft.fields()),
            disputed=in_dispute,
            echo=kinship.echo,
            was_held=any(each.consent == "held" for each in (memory, *parents)),
            parent_stays=any(parent.stays_home for parent in parents),
            asked=asked,
            by_agent=self._call.by_agent,
        )
        return Candidate(case, rule(case), draft, stack_of(draft, self.profiles))


def _kind(memory: Memory) -> str:
    if memory.is_error:
        return "error"
    return "decision" if "decision" in memory.tags else "lesson"


def _unchanged(judged: Memory, stored: Memory | None) -> bool:
    facts = ("state", "lesson_id", "tags", "declared", "consent", "pinned", "invalidated_by")
    return stored is not None and all(getattr(judged, name) == getattr(stored, name) for name in facts)


def _departure(tx: Transaction, circle: Circle, memory: Memory, lesson: Draft | ClearedLesson) -> dict[str, object]:
    where = {"lesson_id": memory.lesson_id, "circle": circle.name, "id": memory.id, "at": tx.now}
    return where | {"content": lesson.text, "tags": lesson.tags}
