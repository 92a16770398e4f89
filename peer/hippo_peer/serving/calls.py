"""What surrounds every call to the server: the rate limit, the status code, the log line and the count."""

import logging
import time
from collections.abc import Callable
from typing import Any

import grpc

from hippo_peer.serving.service import QuotaError
from hippo_peer.serving.strangers import OVER_LIMIT, Strangers
from hippo_peer.serving.telemetry import Metrics, describe
from hippo_proto.errors import HippoError, LimitError, StoreError, UnavailableError
from hippo_proto.status import code_of

BEFORE_LOGIN = ("Greet", "Login")

logger = logging.getLogger(__name__)


class Calls(grpc.ServerInterceptor):
    def __init__(self, strangers: Strangers, metrics: Metrics | None) -> None:
        self._strangers = strangers
        self._metrics = metrics

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or handler.unary_unary is None:
            return handler
        method = handler_call_details.method.rpartition("/")[2]
        return grpc.unary_unary_rpc_method_handler(
            lambda request, context: self._answer(method, handler.unary_unary, request, context),
            handler.request_deserializer,
            handler.response_serializer,
        )

    def _answer(self, method: str, call: Callable[..., Any], request: object, context: grpc.ServicerContext) -> Any:
        started, code, caller = time.monotonic(), grpc.StatusCode.OK, context.peer()
        try:
            if method in BEFORE_LOGIN and self._strangers.is_over_limit(caller):
                raise LimitError(OVER_LIMIT)
            reply = call(request, context)
            if method == "Greet":
                self._strangers.greeted(caller)
            elif method == "Login":
                self._strangers.logged_in(caller)
            return reply
        except Exception as error:
            told = _for_the_caller(error)
            code = code_of(told)
            self._note_failure(method, code, caller, error)
            context.abort(code, str(told))
        finally:
            if self._metrics:
                self._metrics.calls.labels(method, code.name).inc()
                self._metrics.seconds.labels(method).observe(time.monotonic() - started)

    def _note_failure(self, method: str, code: grpc.StatusCode, caller: str, error: Exception) -> None:
        """An address that is over its limit is not logged, so it cannot fill the disk either."""
        if not self._strangers.is_over_limit(caller):
            failure = {"method": method, "code": code.name, "caller": caller, "reason": describe(error)}
            logger.warning("call failed", extra=failure)
        if code is not grpc.StatusCode.UNAVAILABLE:  # an outage or a quota says nothing against the caller
            self._strangers.refused(caller)


def _for_the_caller(error: Exception) -> HippoError:
    """The server's paths and database host are the operator's business."""
    if isinstance(error, UnavailableError | StoreError) and not isinstance(error, QuotaError):
        return UnavailableError("The peer's database is not available. Retry later.")
    return error if isinstance(error, HippoError) else HippoError("The peer failed. Its log says where.")
