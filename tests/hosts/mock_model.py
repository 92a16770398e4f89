"""A model on loopback that follows a script and keeps what it is sent, in the four protocols that the hosts speak."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

LAST_WORD = "That is all."


class ToolCall(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None


def responses_events(call, number):
    if call:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call.name}
        item |= {"arguments": json.dumps(call.arguments)} | ({"namespace": call.namespace} if call.namespace else {})
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORD}]}
    yield json.dumps({"type": "response.output_item.done", "item": item})
    yield json.dumps({"type": "response.completed", "response": {"id": f"response_{number}"}})


def completions_events(call, number):
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        use = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        choice = {"delta": {"tool_calls": [use]}, "finish_reason": "tool_calls"}
    else:
        choice = {"delta": {"content": LAST_WORD}, "finish_reason": "stop"}
    yield json.dumps({"choices": [{"index": 0} | choice]})
    yield "[DONE]"


def gemini_events(call, number):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": LAST_WORD}
    yield json.dumps({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})


def messages_events(call, number):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORD}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "m", "content": [], "usage": usage}
    for kind, fields in {
        "message_start": {"message": message},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        "message_stop": {},
    }.items():
        yield json.dumps({"type": kind} | fields) + f"\nevent: {kind}"


PROTOCOLS = {
    "/messages?": messages_events,
    "/responses": responses_events,
    "/chat/completions": completions_events,
    ":streamGenerateContent": gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    """Anything but a call to the model is refused, so it also serves as a proxy that leads nowhere."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        speak = next((events for ending, events in PROTOCOLS.items() if ending in self.path), None)
        if not speak:
            self.send_error(404)
            return
        request, model, call = json.loads(body), self.server, None
        if request.get("tools"):  # a request without tools is for a title or the like
            model.turns.append(request)
            call = model.script.pop(0) if model.script else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {event}\n\n" for event in speak(call, len(model.turns))).encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """Put ToolCalls in `script`, or None to end a turn, and read the requests from `turns`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as model:
        model.script, model.turns, model.url = [], [], f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
