"""The one error tree. Each message is a plain sentence for the user, and says what to do next."""


class HippoError(Exception):
    """A failure that the user can act on."""


class InvalidInputError(HippoError):
    """The request itself is wrong, and sending it again will not help."""


class LimitError(HippoError):
    """Input is past a stated limit. Nothing was changed."""


class NotFoundError(HippoError):
    """No such store, memory, peer or circle."""


class RefusedError(HippoError):
    """Understood and not allowed: by the gate, by a role, or for lack of membership."""


class VersionError(HippoError):
    """A store or a peer belongs to a version that this one cannot work with."""


class UnavailableError(HippoError):
    """A node, peer, database or model cannot be reached now. Trying later may work."""


class StoreError(HippoError):
    """A store is damaged, full or not writable."""
