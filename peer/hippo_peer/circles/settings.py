"""This machine's own choices about its circles: which projects use them, and whether arrivals wait for review."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from sqlalchemy import delete, select, update

from hippo_peer.identity.projects import normalise_origin
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Role
from hippo_peer.store.log import Log
from hippo_peer.store.schema import circles, folders, uses
from hippo_peer.store.tables import put, put_new
from hippo_peer.views import Circle, ProjectRef
from hippo_proto.errors import InvalidInputError, NotFoundError

_USES = select(uses)


def all_circles(machine: Machine) -> list[Circle]:
    with machine.store.read() as transaction:
        return [_view(machine, log) for log in transaction.logs()]


def circles_for(machine: Machine, project: ProjectRef) -> list[Circle]:
    """Return the circles that a project reads from and publishes to."""
    with machine.store.read() as transaction:
        chosen = [
            use
            for use in transaction.connection.execute(_USES)
            if use.project == project.id or (project.origin and fnmatchcase(project.origin, use.origin_glob))
        ]
        used = {use.circle for use in chosen}
        with_personal = not any(use.exclusive for use in chosen)
        wanted = [
            circle for circle in transaction.circles() if circle.id in used or (circle.personal and with_personal)
        ]
        return [_view(machine, transaction.log(circle.id)) for circle in wanted]


def use(machine: Machine, name: str, projects: ProjectRef | str, *, only: bool = False) -> None:
    """Have one project use the circle, or every project whose git origin matches a glob."""
    with machine.store.writing(machine.circle(name).id) as log:
        put(log.connection, uses, circle=log.circle.id, exclusive=only, **_selector(projects))
        log.note_local_change()


def use_remotes(machine: Machine, name: str, globs: Iterable[str]) -> None:
    """Have the projects from these origins use the circle. A choice that was made for one of the globs stays."""
    with machine.store.writing(machine.circle(name).id) as log:
        for glob in globs:
            put_new(log.connection, uses, circle=log.circle.id, exclusive=False, **_selector(glob))
        log.note_local_change()


def stop_using(machine: Machine, name: str, projects: ProjectRef | str) -> None:
    with machine.store.writing(machine.circle(name).id) as log:
        if not log.connection.execute(delete(uses).filter_by(circle=log.circle.id, **_selector(projects))).rowcount:
            raise NotFoundError(f"There is no such use of {name}. `hippo circle list` shows the globs in force.")
        log.note_local_change()


def origin_globs(machine: Machine, circle: Circle) -> list[str]:
    with machine.store.reading(bytes.fromhex(circle.id)) as log:
        return remotes_of(log)


def remotes_of(log: Log) -> list[str]:
    """Return the globs of the git origins whose projects use the circle."""
    return sorted(
        use.origin_glob for use in log.connection.execute(_USES.filter_by(circle=log.circle.id)) if use.origin_glob
    )


def folders_of(log: Log) -> list[str]:
    """Return the circle's shared folders, those in the home folder as `~/...`, which another machine may have too."""
    paths = map(Path, log.connection.scalars(select(folders.c.path).filter_by(circle=log.circle.id)))
    home = Path.home()
    return sorted(
        f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path) for path in paths
    )


def hold_all(machine: Machine, name: str, hold: bool) -> None:
    with machine.store.writing(machine.circle(name).id) as log:
        log.connection.execute(update(circles).where(circles.c.id == log.circle.id).values(hold_all=hold))
        log.note_local_change()


def checked_glob(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise InvalidInputError("The glob is empty or is not one line of text. Write one like 'github.com/acme/*'.")
    return normalise_origin(text) or text.strip().lower()


def _selector(projects: ProjectRef | str) -> dict[str, str]:
    if isinstance(projects, ProjectRef):
        return {"project": projects.id, "origin_glob": ""}
    return {"project": "", "origin_glob": checked_glob(projects)}


def _view(machine: Machine, log: Log) -> Circle:
    circle, role = log.circle, log.trust.role(machine.key.public)
    return Circle(circle.id.hex(), circle.name, circle.personal, role >= Role.MEMBER, circle.hold_all, role.label)
