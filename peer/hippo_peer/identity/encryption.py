"""Encrypting a sequence of messages to several machines, by their Ed25519 keys.

A random key is wrapped for each recipient with HPKE (RFC 9180). It encrypts the messages with ChaCha20-Poly1305 in the
STREAM construction, as age does.
"""

from hashlib import sha512

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from hippo_peer.identity.keys import SigningKey

TAG_BYTES = 16
WRAPPED_BYTES = 32 + 32 + TAG_BYTES  # HPKE's ephemeral key, and the encrypted key

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_PRIME = 2**255 - 19


class DecryptionError(Exception):
    """The bytes were altered, or were encrypted with another key."""


def new_stream_key() -> bytes:
    return ChaCha20Poly1305.generate_key()


def wrap(stream_key: bytes, recipient: bytes, context: bytes) -> bytes:
    """Encrypt a key to an Ed25519 public key.

    A Grant can name bytes that are no usable key. They get zeros, so that they stop no one else's bundle.
    """
    try:
        return _SUITE.encrypt(stream_key, exchange_public_key(recipient), context)
    except ValueError:
        return bytes(WRAPPED_BYTES)


def unwrap(wrapped: bytes, key: SigningKey, context: bytes) -> bytes:
    try:
        return _SUITE.decrypt(wrapped, exchange_private_key(key), context)
    except (InvalidTag, ValueError):
        raise DecryptionError from None


def exchange_public_key(public: bytes) -> X25519PublicKey:
    """Convert an Ed25519 public key to X25519, by the map of RFC 7748, section 4.1."""
    y = int.from_bytes(public, "little") % 2**255
    u = (1 + y) * pow(1 - y, -1, _PRIME) % _PRIME
    return X25519PublicKey.from_public_bytes(u.to_bytes(32, "little"))


def exchange_private_key(key: SigningKey) -> X25519PrivateKey:
    """Convert an Ed25519 private key to X25519. The scalar is that of RFC 8032, section 5.1.5."""
    return X25519PrivateKey.from_private_bytes(sha512(key.secret).digest()[:32])


class Stream:
    """Encrypts or decrypts messages in order. An empty one is the last, so none can be moved or cut off unnoticed."""

    def __init__(self, key: bytes, associated: bytes) -> None:
        self._cipher = ChaCha20Poly1305(key)
        self._associated = associated
        self._count = 0

    def encrypt(self, message: bytes) -> bytes:
        return self._cipher.encrypt(self._next_nonce(is_last=not message), message, self._associated)

    def decrypt(self, data: bytes) -> bytes:
        try:
            return self._cipher.decrypt(self._next_nonce(is_last=len(data) == TAG_BYTES), data, self._associated)
        except InvalidTag:
            raise DecryptionError from None

    def _next_nonce(self, *, is_last: bool) -> bytes:
        self._count += 1
        return (self._count - 1).to_bytes(11) + bytes([is_last])
