"""Models behind an API, through their vendors' SDKs. Whatever goes wrong becomes a ServiceError."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Literal, NamedTuple

from hippo_node.providers.choice import Choice, ServiceError

PATIENT_SECONDS = 120
HURRIED_SECONDS = 10  # someone waits for the answer
MAX_RETRY_WAIT_SECONDS = 10
_OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
_THINKING = re.compile(r"(?s)\A\s*<think>.*?(?:</think>|\Z)")  # some local servers leave it in the answer
_ADVICE = {
    401: "Check the key",
    402: "Check the account's billing",
    403: "Check what the key may do",
    404: "Check the model's name and the URL",
    429: "Check the account's rate limit and quota",
}


class Completion(NamedTuple):
    text: str
    ending: Literal["whole", "cut off", "refused"]
    tokens: int | None  # in and out, if the server says


def complete(choice: Choice, instructions: str, text: str, max_tokens: int) -> Completion:
    with _client(choice, patient=True) as client:
        if choice.provider == "anthropic":
            messages = [{"role": "user", "content": text}]
            reply = client.messages.create(
                model=choice.model, max_tokens=max_tokens, system=instructions, messages=messages
            )
            said = "".join(block.text for block in reply.content if block.type == "text")
            tokens = reply.usage.input_tokens + reply.usage.output_tokens
            return _completion(said, reply.stop_reason, int(tokens))
        # OpenAI's newer models refuse the old name of the limit, and some compatible servers know no other.
        limit = "max_completion_tokens" if client.base_url.host.endswith(_OPENAI_HOSTS) else "max_tokens"
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        reply = client.chat.completions.create(model=choice.model, messages=messages, **{limit: max_tokens})
        first = reply.choices[0]
        said = _THINKING.sub("", str(first.message.content or ""))
        reason = "refusal" if first.message.refusal else first.finish_reason
        return _completion(said, reason, reply.usage and int(reply.usage.total_tokens))


def _completion(text: str, reason: object, tokens: int | None) -> Completion:
    if reason in ("max_tokens", "model_context_window_exceeded", "length"):
        return Completion(text, "cut off", tokens)
    return Completion(text, "refused" if reason in ("refusal", "content_filter") else "whole", tokens)


def embed(choice: Choice, texts: Sequence[str], *, patient: bool) -> list[list[float]]:
    with _client(choice, patient=patient) as client:
        reply = client.embeddings.create(model=choice.model, input=texts, encoding_format="float")
        vectors = {row.index: list(map(float, row.embedding)) for row in reply.data}
        return [vectors[index] for index in range(len(texts))]


def rerank(choice: Choice, query: str, texts: Sequence[str]) -> list[float]:
    """Score texts with cohere's form of the call, which other servers copy.

    OpenAI's client can post it to any of them.
    """
    with _client(choice, patient=False) as client:
        body = {"model": choice.model, "query": query, "documents": texts}
        reply = client.post("/rerank", body=body, cast_to=object, options={"security": {"bearer_auth": True}})
        scores = {row["index"]: float(row["relevance_score"]) for row in reply["results"]}
        return [scores[index] for index in range(len(texts))]


@contextmanager
def _client(choice: Choice, *, patient: bool) -> Iterator[Any]:
    if not choice.url:
        raise ServiceError(f"Run `hippo config set {choice.job}_url URL --global`.")
    # Always given, like the URL, or the SDK would take whatever key and server the environment offers.
    key = os.environ.get(choice.key_variable) if choice.key_variable else "none"
    if not key:
        raise ServiceError(f"{choice.key_variable} was not set when the node started. Set it, and `hippo node stop`.")
    package = "anthropic" if choice.provider == "anthropic" else "openai"
    try:
        sdk = import_module(package)
    except ImportError:
        raise ServiceError(f"Its SDK is missing. In a clone of Hippo Mesh, run `pip install '.[{package}]'`.") from None
    try:
        with (sdk.Anthropic if package == "anthropic" else sdk.OpenAI)(
            api_key=key,
            base_url=choice.url,
            timeout=PATIENT_SECONDS if patient else HURRIED_SECONDS,
            max_retries=1 if patient else 0,
            http_client=sdk.DefaultHttpxClient(
                follow_redirects=False, trust_env=not choice.local, event_hooks={"response": [_refuse_long_waits]}
            ),
            **({"open_telemetry": False} if package == "anthropic" else {}),
        ) as client:
            yield client
    except sdk.APIStatusError as error:
        advice = _ADVICE.get(error.status_code, "Check the server and the settings")
        raise ServiceError(f"It answered with HTTP {error.status_code}. {advice}.") from None
    except sdk.APIConnectionError:
        raise ServiceError("It did not answer. Check the URL and the network.") from None
    except Exception as error:  # the SDKs do not validate replies, so one of another shape can raise anything
        raise ServiceError(f"The exchange made no sense ({type(error).__name__}). Check the URL.") from None


def _refuse_long_waits(response: Any) -> None:
    """The SDKs wait as long as a server asks, Anthropic's even for days, and a sleep holds a lock meanwhile."""
    wait = response.headers.get("retry-after", "0")
    if not wait.isdecimal() or int(wait) > MAX_RETRY_WAIT_SECONDS:
        response.headers["x-should-retry"] = "false"
    response.headers.pop("retry-after-ms", None)
