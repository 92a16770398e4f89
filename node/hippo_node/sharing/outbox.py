"""One store's way out: gathers the facts of each case, and has the gate clear and the machine sign what may go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from hippo_engine.embedding import Vector
from hippo_node.caller import Caller
from hippo_node.model import GIT_TAG, Memory, new_lesson_id
from hippo_node.project.checkouts import Checkouts
from hippo_node.project.profile import Profile
from hippo_node.sharing.decision import Case, Decision, decide_sharing
from hippo_node.sharing.gate.examine import LessonKind, clear, examine, stack_of
from hippo_node.sharing.gate.verdict import as_it_travels, travelling_texts
from hippo_node.sharing.mesh import Mesh
from hippo_node.sharing.transfer.features import Surroundings
from hippo_node.sharing.transfer.score import Evidence, transfer_score
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_peer.library.reading import Reader, Similarity
from hippo_peer.screening import hold_reasons
from hippo_peer.views import Circle, ProjectRef
from hippo_proto.limits import MAX_LESSON_BYTES


@dataclass(frozen=True)
class Candidate:
    """A memory, and what is to become of it."""

    case: Case
    decision: Decision
    stack: tuple[str, ...]

    @property
    def memory(self) -> Memory:
        return self.case.memory


@dataclass
class Outbox:
    _store: Store
    _caller: Caller
    _mesh: Mesh
    _checkouts: Checkouts
    _ref: ProjectRef
    reader: Reader
    _threshold: float

    @property
    def enabled(self) -> bool:
        return self._settings_allow and self._store.adopted

    @cached_property
    def circles(self) -> tuple[Circle, ...]:
        """The circles that the store may publish to."""
        return tuple(circle for circle in self.reader.circles.values() if circle.can_publish)

    @cached_property
    def is_alone(self) -> bool:
        """Whether this machine has no team, and no other machine of the user's."""
        return all(circle.personal for circle in self.circles) and not self._mesh.peers(everyone=True)

    @cached_property
    def profiles(self) -> list[Profile]:
        """The projects whose names must not leave. The user's own notes may speak of any."""
        if self._store.is_user_wide:
            profiles = self._checkouts.profiles_of_all_projects(self._caller.progress)
        else:
            profiles = self._checkouts.profiles(self._caller)
        for warning in (warning for profile in profiles for warning in profile.warnings):
            self._caller.notice(warning)
        return profiles

    def judge_stored(self, docs: Sequence[int]) -> list[Candidate]:
        with self._store.read(self._caller.now) as tx:
            batch = tx.memories.find(where.one_of("doc", docs), where.ACTIVE)
        return self.judge(batch)

    def judge(self, batch: Sequence[Memory], *, asked: bool = False) -> list[Candidate]:
        """Decide on each memory, and change nothing. With `asked`, the caller has named them to be shared."""
        docs = [memory.doc for memory in batch]
        with self._store.read(self._caller.now) as tx:
            vectors = tx.memories.vectors(docs)
            in_dispute = tx.conflicts.disputed(docs)
            waiting = set(tx.memories.docs(where.WAITING_FOR_REVIEW, where.one_of("doc", docs)))
            parents = {parent.id: parent for parent in tx.memories.by_id(id for m in batch for id in m.parents)}
        holding = self._mesh.circles_holding(memory.lesson_id for memory in batch)
        return [
            self._judge(
                memory,
                vectors.get(memory.doc),
                memory.id in in_dispute,
                holding.get(memory.lesson_id, []),
                [parents[id] for id in memory.parents if id in parents],
                asked,
                memory.doc in waiting,
            )
            for memory in batch
        ]

    def dispatch(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Carry out the decisions, and return those that were: a memory may have changed since it was judged."""
        with self._store.write(self._caller.now) as tx:
            stored = tx.memories.by_doc(each.memory.doc for each in candidates)
            current = [each for each in candidates if _is_unchanged(each.memory, stored.get(each.memory.doc))]
            dead = set()
            for circle in self.circles:
                # Signed by a run that was killed before it could say so.
                tx.share_log.add(circle.name, (as_it_travels(c.memory) for c in current if circle in c.case.reached))
                if going := [each.memory for each in current if circle in each.decision.send]:
                    dead |= self.publish(tx, circle, going)
            docs = [each.memory.doc for each in current]
            waiting = [each for each in current if each.decision.ask]
            tx.share_log.stop_waiting(docs)
            tx.share_log.start_waiting(each.memory.doc for each in waiting)
            tx.memories.update(docs, share_due=False)
            # A name leaves the profile with its file or branch, and is no less private for that.
            held = (c for c in current if c.case.verdict.outcome == "held" and c.decision.is_doubted)
            tx.memories.update((each.memory.doc for each in held), consent="held")
        return [each for each in current if each.memory.id not in dead]

    def publish(self, tx: Transaction, circle: Circle, going: Sequence[Memory], *, approved: bool = False) -> set[str]:
        """Clear and sign memories, under the store's write lock so that no `forget` can slip in between.

        Returns the ids that could not go because they were once retracted, which a restored store cannot know.
        """
        stored = tx.memories.by_doc(memory.doc for memory in going)  # a rewording may lack the tags that give the kind
        cleared = [clear(each, self.profiles, kind=self._kind(stored[each.doc]), approved=approved) for each in going]
        standing = self._mesh.publish(circle, cleared, self._ref)
        sent = [memory for memory in going if memory.lesson_id in standing]
        tx.share_log.add(circle.name, map(as_it_travels, sent))
        tx.audit.add("share", [memory.id for memory in sent], "approved" if approved else "")
        dead = [stored[memory.doc] for memory in going if memory.lesson_id not in standing]
        tx.memories.save(*(replace(memory, consent="withheld", lesson_id=new_lesson_id()) for memory in dead))
        return {memory.id for memory in dead}

    @cached_property
    def _settings_allow(self) -> bool:
        return self._store.settings.share

    def _judge(
        self,
        memory: Memory,
        vector: Vector | None,
        disputed: bool,
        holding: list[str],
        parents: list[Memory],
        asked: bool,
        waiting: bool,
    ) -> Candidate:
        fits = len(memory.content) <= MAX_LESSON_BYTES
        similar = self.reader.similarity(memory.lesson_id, memory.content, vector) if fits else Similarity()
        evidence = Evidence(
            declared=memory.declared or ("universal" if self._kind(memory) == "rule" else None),
            error=memory.is_error,
            from_commit=GIT_TAG in memory.tags,
            found_elsewhere=similar.learners,
            helped=memory.outcome_positive,
            harmed=memory.outcome_negative,
        )
        surroundings = Surroundings() if self._store.is_user_wide else _surroundings_of(self.profiles[0])
        case = Case(
            memory=memory,
            verdict=examine(memory, self.profiles),
            transfer=transfer_score(memory.content, vector, surroundings, evidence),
            threshold=self._threshold,
            enabled=self.enabled,
            user_wide=self._store.is_user_wide,
            reached=tuple(circle for circle in self.circles if circle.id in holding),
            open=tuple(circle for circle in self.circles if circle.id not in holding),
            risks=hold_reasons(text for _, text in travelling_texts(memory)),
            disputed=disputed,
            echo=similar.echo,
            was_held=any(each.consent == "held" for each in (memory, *parents)),
            parent_stays=any(parent.stays_home for parent in parents),
            alone=self.is_alone,
            waiting=waiting,
            asked=asked,
            by_agent=self._caller.by_agent,
        )
        return Candidate(case, decide_sharing(case), stack_of(memory, self.profiles))

    def _kind(self, memory: Memory) -> LessonKind:
        """Return a memory's kind on the wire. Only what is pinned for every project travels as a rule."""
        if memory.pinned and self._store.is_user_wide:
            return "rule"
        if memory.is_error:
            return "error"
        return "decision" if "decision" in memory.tags else "lesson"


def _is_unchanged(judged: Memory, stored: Memory | None) -> bool:
    facts = ("state", "lesson_id", "tags", "declared", "consent", "pinned", "invalidated_by")
    return stored is not None and all(getattr(judged, name) == getattr(stored, name) for name in facts)


@lru_cache(maxsize=2)
def _surroundings_of(profile: Profile) -> Surroundings:
    return Surroundings.of(profile.name, profile.paths, profile.ecosystems)
