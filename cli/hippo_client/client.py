"""The typed client."""

import logging
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from hippo_client.connection import Connection, whole
from hippo_client.values import Find, Hit, Memory, SleepReport, build
from hippo_engine.local.project import find_home, find_project
from hippo_proto.limits import check_encoding, check_size
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1.capture_pb2 import CaptureRequest
from hippo_proto.v1.capture_pb2_grpc import CapturingStub
from hippo_proto.wire import plain

log = logging.getLogger("hippo_client")


class Client:
    """One project's memory. It starts the node if need be, and is safe across threads.

    Every failure is a `HippoError`. Warnings go to the `hippo_client` logger.
    """

    def __init__(self, project_dir: str | os.PathLike[str] = ".") -> None:
        self._connection = Connection(find_project(Path(project_dir)), find_home(), log.warning, cwd=Path(project_dir))
        self._node = self._connection.node

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """The node runs on, until it has been idle for a while."""
        self._connection.close()

    def remember(
        self,
        text: str,
        tags: Iterable[str] = (),
        error: bool = False,
        *,
        pin: bool = False,
        user_wide: bool = False,
        reach: Literal["universal", "local"] | None = None,
        scope: str | None = None,
        owner: str | None = None,
        artifact_ref: str | None = None,
        repo: bool = False,
        before: Iterable[str] = (),
        unless: Iterable[str] = (),
        after: Iterable[str] = (),
        path: Iterable[str] = (),
        cite: Iterable[str] = (),
    ) -> Memory:
        """Store a memory, and return once it is on disk. `reach` says whether it would hold in other projects."""
        check_size("memory", text)
        request = pb.RememberRequest(
            content=text,
            tags=_listed(tags),
            error=error,
            pinned=pin,
            user_wide=user_wide,
            declared=reach,
            source="client",
            scope=scope,
            owner=owner,
            artifact_ref=artifact_ref,
            for_repo=repo,
            before=_listed(before),
            unless=_listed(unless),
            after=_listed(after),
            paths=_listed(path),
            cites=_listed(cite),
        )
        return build(Memory, plain(self._node.Remember(request)))

    def recall(
        self,
        query: str,
        limit: int = 10,
        budget: int = 4000,
        reinforce: bool = True,
        *,
        archived: bool = False,
        scope: str | None = None,
        layer: str | None = None,
        as_of: datetime | None = None,
    ) -> list[Hit]:
        """The best matches in the project, the user's notes and the global store."""
        check_size("query", query)
        request = pb.RecallRequest(
            query=query, limit=limit, budget=budget, reinforce=reinforce, archived=archived, scope=scope, layer=layer
        )
        if as_of:
            request.as_of.FromDatetime(as_of)
        return [build(Hit, plain(hit)) for hit in self._node.Recall(request).results]

    def context(self, query: str = "", *, auto: bool = False, budget: int = 1500, framing: str = "observe") -> str:
        """Return markdown for an agent's prompt, or "" when nothing is relevant.

        `auto` adds what git says of the work.
        """
        check_size("query", query)
        return self._node.Context(pb.ContextRequest(query=query, auto=auto, budget=budget, framing=framing)).text

    def capture(self, text: str, role: str = "user", dry_run: bool = False, *, user_wide: bool = False) -> list[Find]:
        """Keep what should last: the rules in a user's turn, or the notes in an assistant's summary."""
        check_encoding("text", text)
        request = CaptureRequest(text=text, role=role, dry_run=dry_run, user_wide=user_wide)
        return [build(Find, plain(find)) for find in CapturingStub(self._connection.channel).Capture(request).finds]

    def inspect(self, id: str) -> Memory:
        return build(Memory, plain(self._node.Inspect(pb.MemoryId(id=id)).memory))

    def memories(self) -> Iterator[Memory]:
        """Yield every memory of the project, in any state."""
        for page in self._node.Export(pb.Empty()):
            yield from (build(Memory, plain(memory)) for memory in page.memories)

    def outcome(self, good: bool, ids: Iterable[str] = ()) -> list[str]:
        """Say whether memories helped: those named, or else those of the last retrieval."""
        return list(self._node.Outcome(pb.OutcomeRequest(good=good, ids=_listed(ids))).ids)

    def forget(self, id: str) -> list[str]:
        """Erase a memory and all that was made from it, and return the ids erased."""
        return list(whole(self._node.Forget(pb.ForgetRequest(id=id)), pb.ForgetReport).forgotten)

    def sleep(self, *, dry_run: bool = False, learn: bool = True, share: bool = True) -> SleepReport:
        report = whole(self._node.Sleep(pb.SleepRequest(dry_run=dry_run, learn=learn, share=share)), pb.SleepReport)
        return SleepReport(
            learned=list(report.learned),
            archived=list(report.archived),
            duplicates=[(pair.first, pair.second) for pair in report.duplicates],
            conflicts=[(pair.first, pair.second) for pair in report.conflicts],
            merged=[pattern.id for pattern in report.merged],
            shared=list(report.shared),
            failures={failure.step: failure.error for failure in report.failures},
        )


def _listed(given: Iterable[str]) -> Iterable[str]:
    return [given] if isinstance(given, str) else given
