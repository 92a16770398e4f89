"""One run of changes to hosts, instruction files and the schedule. A step that fails is reported; the rest go on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from filelock import FileLock

from hippo_cli.install import instructions, launchd, schedule
from hippo_engine.local.files import private_folder
from hippo_hosts import all_hosts
from hippo_hosts.editing.draft import Change, Draft, Ledger
from hippo_hosts.editing.programs import Programs
from hippo_hosts.host import Host
from hippo_proto.errors import HippoError, InvalidInputError

_REPLACE = "To take it out, run this again with --replace-hippo-memory."


@dataclass
class Installer:
    home: Path
    dry_run: bool = False
    may_replace: Callable[[str], bool] = lambda where: False  # asked on finding hippo-memory there
    changes: list[Change] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)  # what only the user can do
    problems: list[str] = field(default_factory=list)

    def connect(self, projects: Sequence[Path]) -> None:
        """Install into every host that is present, for all projects, unless the user has given it to these projects
        alone.
        """
        for host in self.present_hosts():
            alone = [project for project in projects if self._has_alone(host, project)]
            for project in alone:
                self.install(host, project, also_in=[project])
            if len(alone) < len(projects):
                self.install(host, also_in=projects)
        for project in projects:
            for path in instructions.files_in(project):
                with self._step(project) as draft:
                    instructions.add_block(draft, path)

    def disconnect(self, projects: Iterable[Path]) -> None:
        """Uninstall everywhere: in the user's settings, these projects, and any profile that we wrote in."""
        ledger = Ledger.load(self.home)
        folders = dict.fromkeys(projects)
        for host in all_hosts():
            for profile in ledger.profiles.get(host.name, []):
                if profile != host.profile():
                    self.uninstall(type(host)(profile))
            for place in (None, *folders):
                self.uninstall(host, place)
        for host in _unrecorded_profiles(ledger):
            if self.state(host) in ("installed", "outdated"):
                self.uninstall(host)
        for project in folders:
            for path in instructions.files_in(project):
                with self._step(project) as draft:
                    instructions.remove_block(draft, path)

    def present_hosts(self) -> list[Host]:
        hosts = [host for host in all_hosts() if host.is_present()]
        if not hosts:
            self.advice.append("No coding agent was found. Run `hippo setup` once you have one.")
        return hosts

    def install(self, host: Host, project: Path | None = None, *, also_in: Sequence[Path] = ()) -> None:
        """Install into a host for one project, or for all.

        `also_in` are projects where hippo-memory may have hooks as well.
        """
        if project and not host.project_folder:
            raise InvalidInputError(f"{host.title} has no settings per project. Leave out --project.")
        changes = len(self.changes)
        with self._step(project) as draft:
            host.install(draft, Programs.find(self.home))
            if not project:
                for folder in also_in:
                    host.allow_tools_in(draft, folder)
                if host.profile() not in (profiles := draft.ledger.profiles.setdefault(host.name, [])):
                    profiles.append(host.profile())
        is_changed = len(self.changes) > changes
        if not is_changed and self.state(host, project) != "installed":
            return  # the step failed, so hippo-memory is still needed
        if is_changed:
            self._advise(host, host.advice, host.project_advice if project else "")
            if project:
                self._advise(host, "These files hold this machine's paths, so keep them out of git.")
        if project and self.state(host) in ("installed", "outdated"):
            self._advise(host, f"It is installed for all projects too. `hippo hook uninstall {host.name}` ends that.")
        for place in (None, *(also_in if host.project_folder else ())):
            self._offer_to_replace(host, place)

    def uninstall(self, host: Host, project: Path | None = None) -> None:
        if host.project_folder or not project:
            with self._step(project) as draft:
                host.uninstall(draft)

    def state(self, host: Host, project: Path | None = None) -> str:
        """Return one of "installed", "outdated", "absent" and "unreadable"."""
        try:
            if (project and not host.project_folder) or not self._would_change(host.uninstall, project):
                return "absent"
            programs = Programs.find(self.home)
            return "outdated" if self._would_change(lambda d: host.install(d, programs), project) else "installed"
        except (HippoError, OSError):
            return "unreadable"

    def schedule(self) -> None:
        if launchd.IS_HERE:
            if self._set_launch_agent(wanted=True):
                self._leave_crontab()
        elif schedule.has_cron():
            self._edit_crontab(
                "daily run", lambda table: schedule.with_daily_run(table, Programs.find(self.home), self.home)
            )
        else:
            self.advice.append(
                "There is no crontab here. For a daily run, have a scheduler start `hippo daily-runner`."
            )
        if schedule.has_cron():
            self._edit_crontab("hippo-memory's daily run", self._without_their_run)

    def unschedule(self) -> None:
        if launchd.IS_HERE:
            self._set_launch_agent(wanted=False)
        self._leave_crontab()

    def _leave_crontab(self) -> None:
        if schedule.has_cron():
            self._edit_crontab("daily run", lambda table: schedule.without(table, schedule.tag_of(self.home)))

    def _set_launch_agent(self, *, wanted: bool) -> bool:
        """Write or remove the daily run's file, tell launchd, and say whether all went well."""
        path, changes, problems = launchd.agent_file(self.home), len(self.changes), len(self.problems)
        with self._step(None) as draft:
            draft.write(path, launchd.agent_text(Programs.find(self.home), self.home) if wanted else None, "daily run")
        if len(self.changes) > changes and not self.dry_run:
            with self._reporting():
                launchd.reload(path)
        return len(self.problems) == problems

    def _has_alone(self, host: Host, project: Path) -> bool:
        """Whether a host has hippo for this project alone.

        Outdated hooks in a project that we never wrote in came with the repository, and are someone else's.
        """
        state = self.state(host, project)
        if state == "outdated":
            return self.state(host) == "absent" and str(project) in Ledger.load(self.home).checkouts
        return state == "installed"

    def _offer_to_replace(self, host: Host, project: Path | None) -> None:
        with self._reporting():
            if found := self._would_change(host.retire_hippo_memory, project):
                where = " and ".join(change.path for change in found)
                if not self.may_replace(where):
                    self._advise(host, f"hippo-memory runs too, from {where}, so things fire twice. {_REPLACE}")
                    return
                with self._step(project) as draft:
                    host.retire_hippo_memory(draft)

    def _without_their_run(self, table: str) -> str:
        rest = schedule.without(table, schedule.HIPPO_MEMORY_TAG)
        if rest == table or self.may_replace("your crontab"):
            return rest
        self.advice.append(f"hippo-memory has a daily run in your crontab too. {_REPLACE}")
        return table

    def _edit_crontab(self, what: str, edit: Callable[[str], str]) -> None:
        with self._reporting():
            table = schedule.read()
            if (edited := edit(table)) != table:
                if not self.dry_run:
                    schedule.write(edited)
                self.changes.append(Change("edit", "crontab", what))

    def _would_change(self, edit: Callable[[Draft], None], project: Path | None) -> list[Change]:
        draft = Draft(Ledger.load(self.home), project)
        edit(draft)
        return draft.changes()

    def _advise(self, host: Host, *advice: str) -> None:
        lines = [f"{host.title}: {line}" for line in advice if line]
        self.advice += [line for line in lines if line not in self.advice]

    @contextmanager
    def _step(self, project: Path | None) -> Iterator[Draft]:
        """Yield a draft, and apply it. All of a step's edits are made, or none."""
        with nullcontext() if self.dry_run else FileLock(private_folder(self.home) / "installed.lock"):
            draft = Draft(Ledger.load(self.home), project)
            with self._reporting():
                yield draft
                if draft.changes() and not self.dry_run:
                    if project and str(project) not in draft.ledger.checkouts:
                        draft.ledger.checkouts.append(str(project))
                    draft.apply()
                    draft.ledger.save(self.home)
                self.changes += [change for change in draft.changes() if change not in self.changes]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (HippoError, OSError) as error:
            is_ours = isinstance(error, HippoError)
            problem = str(error) if is_ours else f"{error}. Check the path, its permissions and the disk."
            if problem not in self.problems:
                self.problems.append(problem)


def _unrecorded_profiles(ledger: Ledger) -> Iterator[Host]:
    """Yield the profiles that version 0.1.0 may have installed into, since it kept no list of them.

    Its ledger names only the places that were empty. Most other profiles are named after the usual one: ~/.claude-work.
    """
    places = [Path(place.partition("#")[0]) for place in ledger.was_empty]
    noted = [place if place.is_dir() else place.parent for place in places]
    for host in all_hosts():
        usual = type(host)({}).user_folder
        for variable, folder in product(host.variables, {*noted, *usual.parent.glob(f"{usual.name}?*")}):
            if folder.is_dir() and not any(map(folder.is_relative_to, ledger.checkouts)):
                yield type(host)({variable: str(folder)})
