"""A machine's Ed25519 key, and the TLS certificate that is made from it."""

from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

SECRET_BYTES = 32

TLS_NAME = "peer.hippo.invalid"  # the pin says who a peer is, so all share one name, whatever their address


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
    """Join parts into the bytes to sign or hash.

    Each part has its length in front, so what is signed for one purpose fits no other.
    """
    return b"".join([len(part).to_bytes(4) + part for part in (purpose, *parts)])


def short(key: bytes) -> str:
    """Return enough of a key to recognise it by."""
    return key.hex()[:12]


def new_tls_identity() -> bytes:
    """A private key and its certificate, as PEM. Valid at any date, so that a wrong clock cannot stop a sync."""
    from cryptography import x509  # slow to import, and a node seldom needs it
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, TLS_NAME)])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
        .sign(key, SHA256())
    )
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate.public_bytes(Encoding.PEM)


def certificate_of(tls_identity: bytes) -> bytes:
    """The public half, as DER."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    return x509.load_pem_x509_certificate(tls_identity).public_bytes(Encoding.DER)
