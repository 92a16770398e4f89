"""What both ends of a connection share: messages, errors, limits and addresses. Internal."""

__version__ = "0.2.0"
