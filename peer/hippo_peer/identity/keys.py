"""Ed25519 signing."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

SECRET_BYTES = 32


class SigningKey:
    def __init__(self, secret: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(secret)
        self.secret = secret
        self.public = self._key.public_key().public_bytes_raw()

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message)


def signed_by(public: bytes, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


def framed(purpose: bytes, *parts: bytes) -> bytes:
    """Bytes to sign or hash. Each part has its length in front, so what is signed for one purpose fits no other."""
    return b"".join([len(part).to_bytes(4) + part for part in (purpose, *parts)])


def short(key: bytes) -> str:
    """Enough of a key to recognise it by."""
    return key.hex()[:12]
