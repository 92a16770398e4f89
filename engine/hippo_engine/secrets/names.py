"""What a name such as `DB_PASSWORD` or `apiKey` says about the value beside it."""

from enum import Enum
from functools import lru_cache

from hippo_engine.secrets.patterns import compiled, either, word_set
from hippo_engine.secrets.values import words


class Role(Enum):
    PASSWORD = "password"  # chosen by a person, so it can be any word
    SECRET = "secret"  # usually generated, and the name has no other meaning
    TOKEN = "token"  # the name has other meanings too
    KEY = "key"  # the name usually means something else


STEMS = ("pass", "pw", "psk", "secret", "token", "key", "auth", "cred", "sess", "salt", "_pat")
OTHER_PASSWORDS = (
    "PIN",
    "Kennwort",
    "mot de passe",
    "contraseña",
    "senha",
    "wachtwoord",
    "пароль",
    "Пароль",
    "密码",
    "パスワード",
    "비밀번호",
)
NAME = either(
    rf"(?<![\w.-])(?=[\w.-]{{0,80}}?(?i:{either(*STEMS)}))[\w.-]*\w",
    rf"(?<![\w.-]){either(*OTHER_PASSWORDS)}(?!\w)",
)

# Words that may trail a name without changing what it holds. With any other, as in `password_file`, it is no secret.
SUFFIXES = word_set("prod production staging dev test live old new value base data hex b v plain raw string str")
PASSWORD_ENDINGS = (
    "password",
    "passwort",
    "passwd",
    "passphrase",
    "passcode",
    "sshpass",
    "storepass",
    "keypass",
    "dbpass",
    "rootpw",
    "bindpw",
)
SECRET_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "authtoken", "accesstoken", "apitoken", "privatekey")
KEY_ENDINGS = ("key", "keys", "tokens", "secrets", "salt", "session", "sessionid", "sessid")
TOKEN_WORDS = word_set("auth authorization credential credentials creds pat pass")
# The word before the last, which makes an ambiguous `pass`, `key` or `token` a sure one.
QUALIFIERS = {
    "pass": word_set("db database mysql pg redis smtp mail ftp ssh admin root user auth proxy ldap wifi become"),
    "token": word_set("api access auth refresh bearer bot secret private session security admin personal"),
    "key": word_set(
        "api secret access private signing encryption master account license licence app application auth "
        "subscription service admin client shared preshared hmac jwt aes consumer functions"
    ),
}
HARMLESS_QUALIFIERS = word_set(
    "public pub publishable site cache primary foreign partition sort idempotency object row dedup lock host gpg "
    "page next continuation pagination cancellation eos bos pad existing hashed"
)


def may_hold_name(text: str) -> bool:
    lowered = text.lower()
    return any(stem in lowered for stem in STEMS) or any(word in text for word in OTHER_PASSWORDS)


@lru_cache(maxsize=1024)
def role_of(name: str, previous_word: str) -> Role | None:
    """Say what kind of secret a name announces, if any.

    In a sentence, the word before the name counts too: "API key".
    """
    if name in OTHER_PASSWORDS:
        return Role.PASSWORD
    parts = words(name)
    while parts and parts[-1] in SUFFIXES:
        parts.pop()
    if not parts or compiled(r"[A-Z]+-\d+").fullmatch(name):  # AUTH-123 is a ticket
        return None
    last, is_compound = parts[-1], len(parts) > 1
    qualifier = parts[-2] if is_compound else previous_word.lower()
    is_qualified = qualifier in QUALIFIERS.get(last, ())
    is_variable = is_compound and name.isupper()
    is_sure_pass = last == "pass" and (is_qualified or is_variable or name == "--pass")

    if (
        last.endswith("pubkey")
        or "public" in parts[-3:]
        or (qualifier in HARMLESS_QUALIFIERS and (is_compound or last == "key"))
    ):
        return None
    if last.endswith(PASSWORD_ENDINGS) or last in ("pwd", "pw", "psk") or is_sure_pass:
        return Role.PASSWORD
    if last.endswith(SECRET_ENDINGS) or is_qualified:
        return Role.SECRET
    if last.endswith("token") or last in TOKEN_WORDS or (last == "key" and is_variable):
        return Role.TOKEN
    return Role.KEY if "".join(parts[-2:]).endswith(KEY_ENDINGS) else None
