"""This machine's own choices about its circles: which projects use them, and whether arrivals wait for review."""

from fnmatch import fnmatchcase

from sqlalchemy import delete, select, update

from hippo_peer.identity.projects import normalise_origin
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Role
from hippo_peer.store.log import Log
from hippo_peer.store.schema import circles, uses
from hippo_peer.store.tables import put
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


def stop_using(machine: Machine, name: str, projects: ProjectRef | str) -> None:
    with machine.store.writing(machine.circle(name).id) as log:
        if not log.connection.execute(delete(uses).filter_by(circle=log.circle.id, **_selector(projects))).rowcount:
            raise NotFoundError(f"There is no such use of {name}. `hippo circle list` shows the globs in force.")
        log.note_local_change()


def origin_globs(machine: Machine, circle: Circle) -> list[str]:
    with machine.store.read() as transaction:
        found = transaction.connection.execute(_USES)
        return sorted(use.origin_glob for use in found if use.origin_glob and use.circle.hex() == circle.id)


def hold_all(machine: Machine, name: str, hold: bool) -> None:
    with machine.store.writing(machine.circle(name).id) as log:
        log.connection.execute(update(circles).where(circles.c.id == log.circle.id).values(hold_all=hold))
        log.note_local_change()


def _selector(projects: ProjectRef | str) -> dict[str, str]:
    if isinstance(projects, ProjectRef):
        return {"project": projects.id, "origin_glob": ""}
    if not projects.strip():
        raise InvalidInputError("The glob is empty. Write one like 'github.com/acme/*'.")
    return {"project": "", "origin_glob": normalise_origin(projects) or projects.strip().lower()}


def _view(machine: Machine, log: Log) -> Circle:
    circle, role = log.circle, log.trust.role(machine.key.public)
    return Circle(circle.id.hex(), circle.name, circle.personal, role >= Role.MEMBER, circle.hold_all, role.label)
