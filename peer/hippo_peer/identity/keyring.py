"""The `keys` folder: all that makes a machine itself. With this folder alone, an empty store can be refilled."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from hippo_engine.local.files import atomic_file, private_folder
from hippo_peer.identity.keys import SECRET_BYTES, SigningKey, new_tls_identity
from hippo_proto.errors import StoreError


class Keyring:
    """This machine's keys on disk.

    Reads the files each time, so that a long-running process follows what a command changes.
    """

    def __init__(self, folder: Path, random: Callable[[int], bytes]) -> None:
        self.folder = private_folder(folder)
        self._random = random
        self._parsed: dict[bytes, SigningKey] = {}

    def lock(self) -> FileLock:
        return FileLock(self.folder.with_name("keys.lock"))

    def new_key(self) -> SigningKey:
        return SigningKey(self._random(SECRET_BYTES))

    def machine_key(self) -> SigningKey | None:
        return self._read_key("machine.key")

    def save_machine_key(self, key: SigningKey) -> None:
        self._write("machine.key", key.secret.hex().encode())

    def owner_file(self, circle_id: bytes) -> Path:
        return self.folder / f"owner-{circle_id.hex()}.key"

    def owner_key(self, circle_id: bytes) -> SigningKey | None:
        """Return a circle's owner key. None unless this machine made the circle and the key is not put away."""
        return self._read_key(self.owner_file(circle_id).name)

    def save_owner_key(self, circle_id: bytes, key: SigningKey) -> None:
        self._write(self.owner_file(circle_id).name, key.secret.hex().encode())

    def tls_identity(self) -> bytes:
        if not (self.folder / "tls.pem").exists():
            self._write("tls.pem", new_tls_identity(), keep_existing=True)
        return (self.folder / "tls.pem").read_bytes()

    def card(self) -> bytes | None:
        return self._read("card")

    def save_card(self, envelope: bytes) -> None:
        self._write("card", envelope)

    def invites(self) -> dict[str, bytes]:
        """How this machine came into each of its circles, by the circle's id in hex."""
        found = {path.stem: self._read(path.name) for path in sorted(self.folder.glob("*.invite"))}
        return {circle: invite for circle, invite in found.items() if invite}

    def save_invite(self, circle_id: bytes, invite: bytes) -> None:
        self._write(f"{circle_id.hex()}.invite", invite)

    def discard_invite(self, circle_id: bytes) -> None:
        (self.folder / f"{circle_id.hex()}.invite").unlink(missing_ok=True)

    def _read_key(self, name: str) -> SigningKey | None:
        text = self._read(name)
        if text is None:
            return None
        if text not in self._parsed:
            try:
                self._parsed[text] = SigningKey(bytes.fromhex(text.decode()))
            except ValueError:
                raise StoreError(f"{self.folder / name} is not a key. Restore it from a backup.") from None
        return self._parsed[text]

    def _read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def _write(self, name: str, content: bytes, *, keep_existing: bool = False) -> None:
        with atomic_file(self.folder / name, keep_existing=keep_existing) as file:
            file.write(content)
