"""Which use case serves each RPC of the Capturing service."""

from collections.abc import Callable

from hippo_node.capture.capturing import capture, capture_transcript
from hippo_node.capture.standing import drop_rule, list_rules
from hippo_proto.v1 import capture_pb2

SERVICE = capture_pb2.DESCRIPTOR.services_by_name["Capturing"]
ROUTES: dict[str, Callable[..., object]] = {
    "Capture": capture,
    "CaptureTranscript": capture_transcript,
    "ListRules": list_rules,
    "DropRule": drop_rule,
}
