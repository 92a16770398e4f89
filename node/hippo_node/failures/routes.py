"""Which use case serves each RPC of the Failures service."""

from collections.abc import Callable

from hippo_node.failures.following import watch
from hippo_proto.v1 import failures_pb2

SERVICE = failures_pb2.DESCRIPTOR.services_by_name["Failures"]
ROUTES: dict[str, Callable[..., object]] = {"Watch": watch}
