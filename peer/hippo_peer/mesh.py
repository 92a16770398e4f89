"""This machine's part in the mesh."""

from hippo_peer.identity.projects import project_ref
from hippo_peer.views import Changes, Circle, Lesson, PeerResult, PeerState, ProjectRef, SyncReport

__all__ = ["Changes", "Circle", "Lesson", "PeerResult", "PeerState", "ProjectRef", "SyncReport", "project_ref"]
