"""The self-signed TLS certificate that peers pin. It is P-256, since gRPC cannot shake hands with Ed25519."""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

TLS_NAME = "peer.hippo.invalid"  # the pin says who a peer is, so all share one name, whatever their address


def new_tls_identity() -> bytes:
    """A private key and its certificate, as PEM. Valid at any date, so that a wrong clock cannot stop a sync."""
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
    return x509.load_pem_x509_certificate(tls_identity).public_bytes(Encoding.DER)
