"""Things that are private by their form, in any project."""

import ipaddress
import re
from collections.abc import Callable, Iterator

from hippo_engine.words.spelling import key
from hippo_engine.words.vocabulary import is_ordinary, is_public
from hippo_node.project.names import is_reserved_host
from hippo_node.sharing.gate.verdict import Hit, Sort

HOME = Sort("a path in someone's home folder", "<path>")
EMAIL = Sort("an e-mail address", "<e-mail address>")
ADDRESS = Sort("a private IP address", "<IP address>")
INTERNAL_HOST = Sort("an internal host name", "<internal host>")
ACCOUNT = Sort("an account with a hosted service", "<account>")
TICKET = Sort("a ticket id", "<ticket>")

_ANY_CASE = re.IGNORECASE | re.ASCII  # ASCII, so that a shape also ends where Chinese or Japanese text begins

_HOME = re.compile(
    r"(?:(?:(?<![\w.-])|/mnt/\w|/var|/usr|/export|\$\\\w{1,30})[/\\]++(?:home|users|documents and settings)[/\\]++"
    r"|(?<![\w~])~(?=[a-z][\w.-]*+/))(?P<user>(?u:\w[\w.-]*+))",
    _ANY_CASE,
)
_SHARED_ACCOUNTS = re.compile(
    r"user(?:name)?|name|you|your.*|me|foo|example|runner(?:admin)?|node|app(?:user)?|ubuntu|ec2-user|vscode|vagrant"
    r"|jovyan|linuxbrew|circleci|jenkins|nonroot|git|public|default|shared|\d+",
    re.IGNORECASE,
)

_EMAIL = re.compile(r"(?<![\w.+-])(?P<account>[\w.+-]++)@(?P<host>[\w-]++(?:\.[\w-]++)*\.[^\W\d_]{2,})")
_SERVICE_ACCOUNTS = ("git", "hg", "noreply", "no-reply")
_NOT_A_DOMAIN = re.compile(r"\.(?:png|jpe?g|webp|svg|gif|service|socket|timer|patch)$")  # icon@2x.png, a@b.service

_IP_ADDRESS = re.compile(
    r"(?<![\d.])(?P<four>\d{1,3}(?:\.\d{1,3}){3})(?!\.?\d)(?P<prefix>/\d\d?\b)?"
    r"|(?<![\w:])(?P<six>f[cde][0-9a-f]{2}:[0-9a-f:]{2,34})"
    r"|\bip-(?P<dashed>\d{1,3}(?:-\d{1,3}){3})\b",
    _ANY_CASE,
)
_PRIVATE_NETWORKS = [
    ipaddress.ip_network(network)
    for network in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "fe80::/10")
]
# The same everywhere: Docker's bridge, the Android emulator's host and Kubernetes' own services.
_WELL_KNOWN_ADDRESSES = ("172.17.0.1", "10.0.2.2", "10.96.0.1", "10.96.0.10", "fe80::", "fc00::", "fd00::")

_DOTTED_NAME = re.compile(r"(?<![\w-])\.?[\w-]++(?:\.[\w-]++)+", re.ASCII)
_INTERNAL_ENDING = re.compile(r"\.(?:internal|intranet|intra|corp|lan|local|localdomain|home\.arpa|svc|consul|priv)$")
_INTERNAL_MIDDLE = re.compile(
    r"\.(?:internal|intranet|intra|corp|int)\.(?:[\w-]+\.)*(?:com|net|org|io|dev|co|[a-z]{2})$"
)
_WELL_KNOWN_HOSTS = re.compile(
    r"(?:host|gateway)\.(?:docker|containers|minikube|lima)\.internal|metadata\.google\.internal|localhost\.localdomain"
    r"|(?:kubernetes\.default\.)?(?:svc\.)?cluster\.local|kubernetes\.default\.svc"
    # files and code that merely end like a host
    r"|(?:env(?:\.\w+)?|envrc|rc|jail|threading|asgiref|werkzeug|config|claude)\.local|(?:jdk|kotlin)\.internal"
    r"|(?:\w+\.)?(?:settings|storage)\.local"
)
_BARE_URL_HOST = re.compile(r"\b(?:https?|ssh|grpc)://(?:[\w.-]++@)?(?P<host>[a-z][\w-]*+)(?!\.\w|@)", _ANY_CASE)
_TENANT = re.compile(
    r"(?P<tenant>[\w-]+)\.(?:atlassian\.net|slack\.com|sharepoint\.com|okta\.com|ts\.net|zendesk\.com)$"
)
_AWS_ACCOUNT = re.compile(
    r"\barn:aws[\w-]*:[\w-]+:[\w-]*:(?P<arn>\d{12})\b|\b(?P<registry>\d{12})\.dkr\.ecr\b", re.ASCII
)
_EXAMPLE_AWS_ACCOUNTS = ("123456789012", "111122223333", "000000000000")

_TICKET = re.compile(r"(?<![\w-])(?P<board>[A-Z][A-Z0-9]{1,9})-(?P<number>\d{2,6})(?![-.]?\d|\w)", re.ASCII)
_STANDARDS = re.compile(
    "AES|ANSI|BCP|BIP|BM|BSD|CP|CRC|CVE|CWE|DIN|DP|ECMA|EIP|EN|ERC|ES|FIPS|GB|GH|GPT|HMAC|HTTP|IBM|IEC|IEEE|INT|ISO"
    "|JDK|JEP|JSR|KEP|KIP|KT|MD|MISRA|NIST|ORA|PEP|PKCS|PSR|RFC|RSA|RS|SE|SEP|SHA[23]?|SP|SQL|SSE|TLS|TOP|TS|UCS|UTC"
    "|GMT|UTF|WCAG|WINDOWS|X86|BLAKE2B|CURVE"
)


def private_shapes(text: str) -> Iterator[Hit]:
    for sort, pattern, is_private in _SHAPES:
        yield from (Hit(*found.span(), sort) for found in pattern.finditer(text) if is_private(found))


def _is_personal_home(found: re.Match[str]) -> bool:
    user = found["user"].rstrip(".")
    is_route = found[0].startswith("/users/") and is_ordinary(user)  # macOS writes /Users
    return not is_route and not _SHARED_ACCOUNTS.fullmatch(user)


def _is_mailbox(found: re.Match[str]) -> bool:
    host = found["host"].lower()
    is_service = found["account"].lower() in _SERVICE_ACCOUNTS and is_public(key(host))
    return not (is_service or is_reserved_host(host) or _NOT_A_DOMAIN.search(host))


def _is_private_address(found: re.Match[str]) -> bool:
    numbers = re.split("[.-]", found["four"] or found["dashed"] or "0")
    written = found["six"] or ".".join(str(int(number)) for number in numbers)
    try:
        address = ipaddress.ip_address(written if written.endswith("::") else written.rstrip(":"))
    except ValueError:
        return False
    is_whole_range = found["prefix"] and written.endswith(".0.0")
    is_well_known = is_whole_range or written.lower() in _WELL_KNOWN_ADDRESSES
    return not is_well_known and any(address in network for network in _PRIVATE_NETWORKS)


def _is_internal_host(found: re.Match[str]) -> bool:
    host = found[0].lower().strip("._-")
    if _WELL_KNOWN_HOSTS.fullmatch(host):
        return False
    is_call = found.string.startswith("(", found.end())
    return not is_call and bool(_INTERNAL_ENDING.search(host) or _INTERNAL_MIDDLE.search(host))


def _is_bare_internal_host(found: re.Match[str]) -> bool:
    return not is_public(key(found["host"]))


def _is_tenant(found: re.Match[str]) -> bool:
    site = _TENANT.search(found[0].lower()[-100:])
    return site is not None and site["tenant"] not in ("api", "app", "hooks", "www", "example", "your-domain")


def _is_real_account(found: re.Match[str]) -> bool:
    return (found["arn"] or found["registry"]) not in _EXAMPLE_AWS_ACCOUNTS


def _is_ticket(found: re.Match[str]) -> bool:
    return not _STANDARDS.fullmatch(found["board"]) and not is_public(key(found[0]))


_SHAPES: tuple[tuple[Sort, re.Pattern[str], Callable[[re.Match[str]], bool]], ...] = (
    (HOME, _HOME, _is_personal_home),
    (EMAIL, _EMAIL, _is_mailbox),
    (ADDRESS, _IP_ADDRESS, _is_private_address),
    (INTERNAL_HOST, _DOTTED_NAME, _is_internal_host),
    (INTERNAL_HOST, _BARE_URL_HOST, _is_bare_internal_host),
    (ACCOUNT, _DOTTED_NAME, _is_tenant),
    (ACCOUNT, _AWS_ACCOUNT, _is_real_account),
    (TICKET, _TICKET, _is_ticket),
)
