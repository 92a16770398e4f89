"""What an operator sees: JSON logs and Prometheus metrics. Neither ever holds a lesson's text."""

import json
import logging
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import grpc

from hippo_peer.serving.service import QuotaError
from hippo_proto.clock import format_time
from hippo_proto.errors import HippoError, StoreError, UnavailableError
from hippo_proto.status import code_of

_STANDARD_FIELDS = set(vars(logging.makeLogRecord({})))

logger = logging.getLogger(__name__)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        extra = {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        at = format_time(datetime.fromtimestamp(record.created, UTC))
        return json.dumps({"time": at, "level": record.levelname.lower(), "event": record.getMessage(), **extra})


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.getLogger("hippo_peer").addHandler(handler)
    logging.getLogger("hippo_peer").setLevel(logging.INFO)


class Metrics:
    def __init__(self, host: str, port: int) -> None:
        try:
            import prometheus_client as prometheus
        except ImportError:
            raise UnavailableError("Metrics need the `hub` extra. In a clone: pip install '.[hub]'") from None
        registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.calls = prometheus.Counter("hippo_calls", "Calls answered.", ["method", "code"], registry=registry)
        self.seconds = prometheus.Histogram("hippo_call_seconds", "Time to answer.", ["method"], registry=registry)
        self.rows = prometheus.Gauge("hippo_log_rows", "Rows in a circle's log.", ["circle"], registry=registry)
        self.database_up = prometheus.Gauge("hippo_database_up", "Whether the database answers.", registry=registry)
        self._server, _ = prometheus.start_http_server(port, host, registry)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class Outcomes(grpc.ServerInterceptor):
    """Turns errors into status codes, and logs and counts every call."""

    def __init__(self, metrics: Metrics | None) -> None:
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
        started, code = time.monotonic(), grpc.StatusCode.OK
        try:
            return call(request, context)
        except Exception as error:
            told = _for_the_caller(error)
            code = code_of(told)
            failure = {"method": method, "code": code.name, "caller": context.peer(), "reason": describe(error)}
            logger.warning("call failed", extra=failure)
            context.abort(code, str(told))
        finally:
            if self._metrics:
                self._metrics.calls.labels(method, code.name).inc()
                self._metrics.seconds.labels(method).observe(time.monotonic() - started)


def describe(error: Exception) -> str:
    """For the log. An unexpected error's message could quote a record, so only its type and place are given."""
    if isinstance(error, HippoError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}:{place.lineno}"


def _for_the_caller(error: Exception) -> HippoError:
    """The server's paths and database host are the operator's business."""
    if isinstance(error, UnavailableError | StoreError) and not isinstance(error, QuotaError):
        return UnavailableError("The peer's database is not available. Retry later.")
    return error if isinstance(error, HippoError) else HippoError("The peer failed. Its log says where.")
