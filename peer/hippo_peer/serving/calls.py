"""What surrounds every call: its arrival, the rate limit, its turn, the status, the log line and the count."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from google.protobuf.message import Message

from hippo_peer.serving.arrivals import Arrivals
from hippo_peer.serving.limits import REFUSALS_A_MINUTE, RateLimiter
from hippo_peer.serving.service import QuotaError
from hippo_peer.serving.telemetry import Metrics, describe
from hippo_proto.errors import HippoError, LimitError, StoreError, UnavailableError
from hippo_proto.wire import code_of

WORKERS = 8
_OVER_LIMIT = f"This address is over the peer's limit of {REFUSALS_A_MINUTE} refused calls a minute. Retry later."

logger = logging.getLogger(__name__)


class Calls(grpc.ServerInterceptor):
    def __init__(self, strangers: RateLimiter, arrivals: Arrivals, metrics: Metrics | None) -> None:
        self._arrivals = arrivals
        self._strangers = strangers
        self._metrics = metrics
        self._working = threading.Semaphore(WORKERS)

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or handler.unary_unary is None:
            return None  # a stream, such as a health Watch, would have no end
        method = handler_call_details.method.rpartition("/")[2]
        # On the wire the two kinds are alike. Given a unary handler, gRPC would itself wait for ever for the request.
        return grpc.stream_unary_rpc_method_handler(
            lambda requests, context: self._answer(method, handler.unary_unary, self._read(requests, context), context),
            handler.request_deserializer,
            handler.response_serializer,
        )

    def _read(self, requests: Iterator[Message], context: grpc.ServicerContext) -> Message:
        try:
            with self._arrivals.awaiting(context, context.peer()):
                return next(requests)
        except (grpc.RpcError, StopIteration):
            if self._metrics:
                self._metrics.unfinished.inc()
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The request did not arrive.")

    def _answer(self, method: str, call: Callable[..., Any], request: Message, context: grpc.ServicerContext) -> Any:
        """Serve one call, and count a stranger's failure against its address.

        An address over its limit is not shut out, since members can share one with a stranger. It only gets none of
        what is costly: the signatures of a login's proof are not checked, and its failures are not logged.
        """
        started, code, caller = time.monotonic(), grpc.StatusCode.OK, context.peer()
        is_limited = self._strangers.is_over_limit(caller)
        if is_limited and method == "Login":
            request.ClearField("proof")
        try:
            with self._working:
                return call(request, context)
        except Exception as error:
            told = _for_the_caller(error)
            if not isinstance(told, UnavailableError):  # an outage or a quota says nothing against the caller
                self._strangers.count_refusal(caller)
                told = LimitError(_OVER_LIMIT) if is_limited else told
            code = code_of(told)
            if not is_limited:
                failure = {"method": method, "code": code.name, "caller": caller, "reason": describe(error)}
                logger.warning("call failed", extra=failure)
            context.abort(code, str(told))
        finally:
            if self._metrics:
                self._metrics.calls.labels(method, code.name).inc()
                self._metrics.seconds.labels(method).observe(time.monotonic() - started)


def _for_the_caller(error: Exception) -> HippoError:
    """Return an error as the caller may see it. The server's paths and database host are the operator's business."""
    if isinstance(error, UnavailableError | StoreError) and not isinstance(error, QuotaError):
        return UnavailableError("The peer's database is not available. Retry later.")
    return error if isinstance(error, HippoError) else HippoError("The peer failed. Its log says where.")
