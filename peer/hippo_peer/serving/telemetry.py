"""What an operator sees: JSON logs and Prometheus metrics. Neither ever holds a lesson's text."""

import json
import logging
import traceback
from datetime import UTC, datetime

from hippo_engine.local.clock import format_time
from hippo_proto.errors import HippoError, UnavailableError

_STANDARD_FIELDS = set(vars(logging.makeLogRecord({})))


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
        self.unfinished = prometheus.Counter(
            "hippo_unfinished_calls", "Calls that ended before their request arrived.", registry=registry
        )
        self.rows = prometheus.Gauge("hippo_log_rows", "Rows in a circle's log.", ["circle"], registry=registry)
        self.database_up = prometheus.Gauge("hippo_database_up", "Whether the database answers.", registry=registry)
        self._server, _ = prometheus.start_http_server(port, host, registry)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


def describe(error: Exception) -> str:
    """Describe an error for the log.

    An unexpected error's message could quote a record, so only its type and place are given.
    """
    if isinstance(error, HippoError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}:{place.lineno}"
