"""The size limits that users can rely on."""

from hippo_proto.errors import InvalidInputError, LimitError

KIB = 1024
MAX_TEXT_BYTES = 64 * KIB
MAX_LESSON_BYTES = 4 * KIB
MAX_MESSAGE_BYTES = 4 * KIB**2
MAX_IMPORT_BYTES = 4 * KIB**3
MAX_TAGS = 64
MAX_LABEL_BYTES = KIB


def check_encoding(what: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInputError(f"The {what} is not valid Unicode. Save or type it as UTF-8.") from None


def check_size(what: str, text: str, limit: int = MAX_TEXT_BYTES) -> None:
    if len(check_encoding(what, text)) > limit:
        raise LimitError(f"The {what} is over the limit of {limit // KIB} KiB. Shorten it or split it.")


def check_message_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise LimitError(
            f"The request is over the limit of {MAX_MESSAGE_BYTES // KIB**2} MiB, "
            f"and a memory or query over that of {MAX_TEXT_BYTES // KIB} KiB. Shorten it or split it."
        )
