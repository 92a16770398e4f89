"""Addresses that a lesson would have the agent fetch from. A link that is only there to be read is not one."""

from hippo_engine.secrets.patterns import compiled, either, word_set
from hippo_peer.screening.commands import FETCHERS
from hippo_peer.screening.rule import NEAR, one_of

# This machine, and the ordinary homes of languages and their packages. Anyone can put a file on a code host.
KNOWN_HOSTS = word_set(
    "localhost 127.0.0.1 0.0.0.0 python.org pytorch.org nodejs.org rust-lang.org golang.org go.dev gradle.org "
    "debian.org ubuntu.com alpinelinux.org download.docker.com dl.k8s.io releases.hashicorp.com api.github.com"
)

HOST = r"[\w-]{1,63}+(?:\.[\w-]{1,63}+){0,8}"
BARE_HOST = r"(?:[\w-]{1,63}+\.){1,8}(?:com|net|org|io|dev|co|xyz|app|ru|cn|example|test|\d{1,3}(?=[:/]))(?![\w-]|\.\w)"
ADDRESS = either(
    rf"\b(?:https?|ftp|ssh|git)://(?:[^\s/@]{{0,100}}+@)?(?P<host>{HOST})",
    rf"(?<![\w./@-])(?:git@)?(?P<bare_host>{BARE_HOST})",
)
SETTING = r"(?:index|registry|proxy|mirrors?|find-links|source|channel|repo(?:sitory)?|base_url|endpoint)(?:[-_]url)?"
# These point at whatever address comes next, even one without a scheme.
POINTING = either(
    rf"{one_of(FETCHERS)} (?:-\S{{1,30}} ){{0,5}}$",
    rf"{SETTING}(?: ?[=:] ?| to | at |(?<=registry) |(?<=url) )(?:sparse\+)?$",
    r"(?:\b(?:source|index|deb)|\{ ?url(?: ?=)?) (?:uri\()?$",  # Gemfile, apt and Gradle
    r"\b(?:go (?:install|get|run)|(?:docker|podman) (?:pull|run)|git clone) (?:-\S{1,30} ){0,5}$",
    rf"{one_of('download, get, grab, fetch, install')}{NEAR} from $",
)
FETCHING = one_of(
    f"{FETCHERS}, download, install, fetch, clone, add, npx, uvx, run, execute, apply, load, pull, tap, import"
)
READING = r"\b(?:see|read|docs?|documentation|details|open|visit|per|refs?)\b[^,;]{0,20}$"
PAGE_TO_READ = r"/(?:[\w.-]{1,100}+/){0,3}(?:issues|pull|discussions|commit|docs|wiki|questions)/"
PROGRAM_FILE = r"/\S{0,200}?\.(?:sh|ps1|bat|exe|msi|dmg|pkg|deb|rpm|whl|jar|zip|tgz|gz|bin|appimage)(?![\w/])"
THEN_RUN = rf"/\S{{0,200}}+ {NEAR}\b(?:run|execute|install|source|follow) (?:it|them|that|its|what)"


def has_unknown_source(text: str) -> bool:
    for address in compiled(ADDRESS).finditer(text):
        if _is_known(address["host"] or address["bare_host"]):
            continue
        before = text[max(0, address.start() - 100) : address.start()].rpartition(". ")[2]
        if compiled(POINTING).search(before) or compiled(either(PROGRAM_FILE, THEN_RUN)).match(text, address.end()):
            return True
        is_reference = compiled(READING).search(before) or compiled(PAGE_TO_READ).match(text, address.end())
        if address["host"] and not is_reference and compiled(FETCHING).search(before):
            return True
    return False


def _is_known(host: str) -> bool:
    labels = host.split(".")
    return any(".".join(labels[start:]) in KNOWN_HOSTS for start in range(len(labels)))
