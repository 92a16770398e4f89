"""RPCs that learn from a text, a transcript or a watched command."""

from collections.abc import Iterable

from hippo_node.caller import Caller
from hippo_node.learning.failures.tracker import note_edits_on_disk
from hippo_node.learning.prompts.capture import Find, capture, capture_transcript
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import memory_message, rpc
from hippo_node.sessions.handlers import changing_session
from hippo_proto.v1 import capture_pb2, failures_pb2


@rpc("Capture", "changes")
def capture_text(node: Node, caller: Caller, request: capture_pb2.CaptureRequest) -> capture_pb2.Captured:
    role = request.role if request.HasField("role") else "user"
    return _captured(
        capture(node.stores, caller, request.text, role=role, dry_run=request.dry_run, user_wide=request.user_wide)
    )


@rpc("CaptureTranscript", "changes")
def capture_file(node: Node, caller: Caller, request: capture_pb2.CaptureTranscriptRequest) -> capture_pb2.Captured:
    return _captured(
        capture_transcript(node.stores, caller, request.path, dry_run=request.dry_run, user_wide=request.user_wide)
    )


@rpc("Watch", "changes")
def watch(node: Node, caller: Caller, request: failures_pb2.WatchRequest) -> failures_pb2.Watched:
    with changing_session(node.store, caller) as session:
        note_edits_on_disk(session, caller.checkout, until=caller.now.timestamp() - request.seconds)
        watched = node.failures.after_command(
            caller, session, request.command, request.output, request.exit_code, for_terminal=True
        )
    return failures_pb2.Watched(fix=watched.fix, learned=map(memory_message, watched.learned))


def _captured(finds: Iterable[Find]) -> capture_pb2.Captured:
    return capture_pb2.Captured(
        finds=[
            capture_pb2.Find(kind=f.kind, content=f.content, id=f.id, replaces=f.replaces, is_new=f.is_new)
            for f in finds
        ]
    )
