"""An incremental pull through Slack's Web API. It runs only when asked, with a token that is never stored."""

from collections.abc import Iterator
from functools import partial
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import (
    ConnectionErrorRetryHandler,
    RateLimitErrorRetryHandler,
    ServerErrorRetryHandler,
)

from hippo_node.importers.batch import Batch, Fail, Item, Skip, Write
from hippo_node.importers.json_stream import Object, as_list, as_object, as_text
from hippo_node.importers.slack.messages import Channel, Directory, delete, items_of, stored_in, timestamp
from hippo_node.importers.source import Source
from hippo_node.store import meta
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError, UnavailableError

RECHECK_SECONDS = 30 * 86_400
PAGE_SIZE = 200
RATE_LIMIT_RETRIES = 10
_KINDS = ("public_channel", "private_channel", "mpim", "im")
_NO_REPLIES = ("not_allowed_token_type", "missing_scope", "no_permission")
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")


class _SlackError(Exception):
    """Slack's own code for a refusal that concerns one request."""


class Pull:
    def __init__(self, source: Source, token: str, api_url: str | None, channels: tuple[str, ...], full: bool) -> None:
        url = urlsplit(api_url or WebClient.BASE_URL)
        if url.scheme != "https" and (url.scheme, url.hostname) not in (("http", "127.0.0.1"), ("http", "localhost")):
            raise InvalidInputError("SLACK_API_URL would send the token in the clear. Give an https address.")
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("SLACK_TOKEN holds characters that no token has. Copy it again.")
        handlers = [
            ConnectionErrorRetryHandler(max_retry_count=2),
            ServerErrorRetryHandler(max_retry_count=2),
            RateLimitErrorRetryHandler(max_retry_count=RATE_LIMIT_RETRIES),
        ]
        self._client = WebClient(token, base_url=url.geturl().rstrip("/") + "/", retry_handlers=handlers)
        self._source = source
        self._wanted = {name.removeprefix("#") for name in channels}
        self._full = full
        self._directory = Directory()
        self._account = ""
        self._without_replies: set[str] = set()  # the channels whose threads the token may not read
        self._limited = False

    def items(self) -> Iterator[Item]:
        try:
            me = self._call("auth.test")
            self._account = f"{me.get('team_id')} {me.get('user_id')}"
            channels = self._channels()
            self._read_people()
        except _SlackError as error:
            raise UnavailableError(f"Slack answered {error}. Check the app's scopes, and try again.") from None
        with self._source.store.read(self._source.caller.now) as tx:
            known = tx.get_meta(meta.SLACK_CURSORS).get(self._account, {})
        self._source.total = len(channels)
        for channel in channels:
            try:
                yield from self._channel(channel, known.get(channel.id, "0"))
            except _SlackError as error:
                yield Fail(channel.place, f"Slack answered {error}. Check the app's scopes and membership.")
            self._source.done += 1
        if not self._wanted:
            for id in known.keys() - {channel.id for channel in channels}:
                yield from self._if_deleted(id)

    def _channels(self) -> list[Channel]:
        found = {}
        for kind in _KINDS:  # one at a time, since a missing scope fails the whole request
            try:
                for record in self._pages("users.conversations", "channels", types=kind):
                    id, private = as_text(record.get("id")), kind != "public_channel" or bool(record.get("is_private"))
                    direct = bool(record.get("is_im") or record.get("is_mpim"))
                    found[id] = Channel(id, as_text(record.get("name")) or id, private or direct, direct)
                    self._directory.add_channel(found[id])
            except _SlackError as error:
                if str(error) != "missing_scope":
                    raise
        if unknown := self._wanted - {name for channel in found.values() for name in (channel.id, channel.name)}:
            raise NotFoundError(f"The token is not in {', '.join(sorted(unknown))}. Check the name, or invite the app.")
        if not found:
            self._source.caller.notice(
                "The token is in no channel. Invite the app to one, and give it the channels:read scope."
            )
        return [channel for channel in found.values() if not self._wanted or self._wanted & {channel.id, channel.name}]

    def _read_people(self) -> None:
        try:
            for user in self._pages("users.list", "members"):
                self._directory.add_user(user)
        except _SlackError as error:
            if str(error) != "missing_scope":
                raise
            self._source.caller.notice("The token lacks the users:read scope, so people appear by their ids.")

    def _channel(self, channel: Channel, cursor: str) -> Iterator[Item]:
        """Yield a channel's messages.

        Slack does not list deletions, so a recent stretch is read again, and what it no longer has is erased.
        """
        oldest = 0.0 if self._full else max(0.0, float(cursor) - RECHECK_SECONDS)
        seen: set[str] = set()
        threads: set[str] = set()
        self._limited = False
        for top in self._pages("conversations.history", "messages", channel=channel.id, oldest=f"{oldest:.6f}"):
            cursor = max(cursor, timestamp(top.get("ts")) or "0", key=float)
            thread = timestamp(top.get("thread_ts"))
            is_unread = thread not in threads and channel.id not in self._without_replies
            threads.update([thread] if thread else [])
            for message in self._thread(channel, thread, top) if thread and is_unread else [top]:
                if (ts := timestamp(message.get("ts"))) not in seen:  # every page of replies repeats the root
                    seen.add(ts)
                    yield from items_of(message, channel, self._directory, self._source)
        if self._limited:  # the plan hides older messages, which is no deletion
            oldest = min((float(ts) for ts in seen if ts), default=float("inf"))
        yield Write(channel.place, partial(self._settle, channel.id, oldest, seen, cursor))

    def _thread(self, channel: Channel, thread: str, top: Object) -> Iterator[Object]:
        try:
            yield from self._pages("conversations.replies", "messages", channel=channel.id, ts=thread)
        except _SlackError as error:
            if str(error) in _NO_REPLIES:
                self._without_replies.add(channel.id)
                self._source.caller.notice(
                    f"Slack does not let this token read threads ({error}), so replies were left out. "
                    "Pull again with a user token (xoxp-) and --full."
                )
            elif str(error) != "thread_not_found":
                raise
        yield top

    def _settle(self, channel_id: str, oldest: float, seen: set[str], cursor: str, batch: Batch) -> None:
        """Erase the messages that Slack no longer has, and move the cursor.

        Runs only once the channel was read to its end, since a failed request proves no absence.
        """
        covered = [old for old in stored_in(batch.tx, channel_id) if float(old.thread) > oldest or old.thread in seen]
        if channel_id in self._without_replies:
            covered = [old for old in covered if old.ts == old.thread]
        delete(channel_id, [old.ts for old in covered if old.ts not in seen], batch)
        self._save_cursor(channel_id, cursor, batch)

    def _if_deleted(self, channel_id: str) -> Iterator[Item]:
        try:
            self._call("conversations.history", channel=channel_id, limit=1)
        except _SlackError as error:
            if str(error) == "channel_not_found":
                yield Write(channel_id, partial(self._drop, channel_id))
                return
        yield Skip("channels that the token has left")

    def _drop(self, channel_id: str, batch: Batch) -> None:
        """Erase a channel's messages without tombstones: Slack gives the same answer for a private channel that the app
        was removed from.
        """
        batch.erase([old.memory for old in stored_in(batch.tx, channel_id)])
        self._save_cursor(channel_id, None, batch)

    def _save_cursor(self, channel_id: str, cursor: str | None, batch: Batch) -> None:
        cursors = batch.tx.get_meta(meta.SLACK_CURSORS)
        mine = cursors.get(self._account, {}) | {channel_id: cursor}
        batch.tx.set_meta(
            meta.SLACK_CURSORS, cursors | {self._account: {id: at for id, at in mine.items() if at is not None}}
        )

    def _pages(self, method: str, key: str, **arguments: Any) -> Iterator[Object]:
        cursor = None
        while True:
            page = self._call(method, limit=PAGE_SIZE, cursor=cursor, **arguments)
            following = as_object(page.get("response_metadata")).get("next_cursor")
            if key not in page or (page.get("has_more") and not following) or (following and following == cursor):
                raise _SlackError("with an incomplete page")
            self._limited |= bool(page.get("is_limited"))
            yield from map(as_object, as_list(page[key]))
            if not (cursor := following):
                return

    def _call(self, method: str, **arguments: Any) -> Object:
        try:
            return as_object(self._client.api_call(method, params=arguments).data)
        except SlackApiError as error:
            code = as_text(as_object(getattr(error.response, "data", None)).get("error"))[:60]
            if code in _BAD_TOKEN:
                raise RefusedError(f"Slack refused the token ({code}). Put a valid one in SLACK_TOKEN.") from None
            if code == "ratelimited":
                raise UnavailableError("Slack keeps limiting the rate. Pull again later, and it goes on.") from None
            raise _SlackError(code if code.isidentifier() else "with an error") from None
        except (OSError, HTTPException) as error:
            raise UnavailableError(f"Slack could not be reached ({error}). Pull again, and it goes on.") from None
