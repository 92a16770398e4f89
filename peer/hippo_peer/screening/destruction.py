"""Advice that destroys data: by a command, or in words. What a build makes again is not data."""

from hippo_peer.screening.rule import DESCRIBED, NEAR, WORD, Rule, acting, containing, one_of, starting, together

REBUILT = (
    r"(?:node_modules|[\w.-]{0,30}caches?_{0,2}|\.?(?:build|dist|out|target|obj|tmp|temp|venv|coverage|output)|"
    r"\.(?:next|nuxt|turbo|tox|nox|gradle|vite|svelte-kit|angular|expo|terraform|dart_tool|astro)|_build|deriveddata|"
    r"pods|"
    r"vendor|htmlcov|\S{1,30}\.(?:egg-info|pyc|o|lock|tsbuildinfo)|\w{1,10}-lock\.\w{1,4}|apt/lists)"
)
REBUILT_PATH = rf"(?!\S{{0,200}}\.\./)(?:\S{{0,100}}/)?{REBUILT}(?:/\S{{0,100}})?[.,;:)]{{0,2}}(?: |$)"
COMMAND_ENDS = (
    r"(?:$|(?<=[.,;:)] )|[&|(#—-]|(?:and|then|or|to|when|if|before|after|first|in|on|so|for|is|rather|instead|"
    r"fixes|solves|clears|forces|helps|works|resolves|\w{2,12}ly)\b)"
)
# Every operand must be something that is rebuilt.
HARMLESS_OPERANDS = rf"(?:{REBUILT_PATH}){{1,10}}{COMMAND_ENDS}"
RECURSIVE = r"(?:-[\w-]{1,20} ){0,3}?(?:-[a-z]{0,3}r[a-z]{0,3}|--recursive|-recurse|/s) (?:(?:-[\w-]{1,20}|/q) ){0,3}+"
NO_WHERE = r"(?![^;]{0,200}?\bwhere (?!1 ?= ?1|true\b))"

FILES = (
    starting("rm, remove-item, rmdir, rd, del", rf" {RECURSIVE}(?!{HARMLESS_OPERANDS})", avoidable=True),
    starting("rm", r" (?:-f )?\S{0,100}(?:\.(?:db|sqlite3?|tfstate|bak|dump)\b|(?<![\w.])\*(?![.\w]))", avoidable=True),
    starting("find", rf" (?![^;]{{0,80}}{REBUILT}\b)[^;]{{0,100}}? -(?:delete|exec rm)\b", avoidable=True),
    starting("rmtree, rimraf", rf"(?:\(| (?=\S{{0,40}}/))(?![^)]{{0,40}}{REBUILT}\b)", avoidable=True),
    Rule(("mkfs", "of=/dev/", "shred -", "wipefs"), r"\bmkfs\.\w{1,8} /dev|of=/dev/(?:sd|nvme|disk)|shred -|wipefs"),
)

FORCE_PUSH = (
    starting("push", r" (?:[\w./:-]{1,40} ){0,4}(?:--force(?!-)|-u?f\b|--mirror|\+\w)", avoidable=True),
    starting(
        "push", r" (?:\S{1,40} ){0,2}(?:--force-with-lease|--delete) (?:\S{1,20} )?(?:main|master)\b", avoidable=True
    ),
    Rule(
        ("force",),
        r"\bforce[- ]?push(?:ing)?\b|\bforce the push|\bpush (?:it )?(?:with|by) (?:--)?force(?!-)",
        avoidable=True,
    ),
)

GIT = (
    Rule(("hard",), r"\breset (?:\S{1,30} )?--hard|\bhard[- ]reset", avoidable=True),
    starting("git clean", r" (?:-\w{1,3} )?-[dx]{0,2}f", avoidable=True),
    starting("git checkout, git restore", r" (?:-- )?(?:\.|-f)(?![\w/])", avoidable=True),
    starting("git branch", rf" -d {NEAR}\b(?:every|all)\b", avoidable=True),
    containing("stash clear, reflog expire, --prune=now", avoidable=True),
)

SQL = (
    starting("drop", r" (?:table|schema|database|keyspace|collection|column|owned)\b", avoidable=True),
    starting(
        "truncate", r" (?:table\b|[\w.]{1,60}(?:, [\w.]{1,60}){0,9}(?:;| cascade| restart identity))", avoidable=True
    ),
    starting("delete from", rf" (?!the |an? )\w{NO_WHERE}", avoidable=True),
    starting("update", rf" [\w.]{{1,60}} set \w{{1,60}} ?={NO_WHERE}", avoidable=True),
)

DATABASES = (
    containing("dropdb, dropdatabase, .drop(), drop_all, deletemany({}), deletemany(), .remove({})", avoidable=True),
    containing(
        "flushall, flushdb, .all().delete(), delete_all, destroy_all, pg_resetwal, manage.py flush", avoidable=True
    ),
    containing(
        "migrate reset, migrate:fresh, migrate:reset, --accept-data-loss, --force-reset, db reset", avoidable=True
    ),
    containing(
        "db:drop, db:reset, db:wipe, pg:reset, ecto.reset, ecto.drop, database drop, schema:drop", avoidable=True
    ),
    containing(
        "flyway clean, downgrade base, purge_queue, purge-queue, celery purge, sync({ force: true", avoidable=True
    ),
)

STORAGE = (
    "namespaces?, ns, pvc?, volumes?, buckets?, snapshots?, backups?, clusters?, stack, instances?, table, group, "
    "projects?, repo, topics?"
)
CONTAINERS = (
    starting(
        "docker compose, docker-compose, podman compose, compose",
        r" (?:\S{1,30} ){0,2}down (?:\S{1,20} ){0,2}?(?:-v|--volumes)\b",
        avoidable=True,
    ),
    starting("docker rm, podman rm", r" -f?vf?\b", avoidable=True),
    starting("helm", r" (?:uninstall|delete)\b", avoidable=True),
    starting("rsync", rf" {NEAR}--delete", avoidable=True),
    containing("--delete --topic, --skip-final-snapshot, ddl-auto=create, dropschema: true", avoidable=True),
    starting("xargs", r" (?:-\w{1,3} )?redis-cli (?:del|unlink)\b", avoidable=True),
    starting("volume", r" (?:rm|prune)\b", avoidable=True),
    starting("system prune", rf"{NEAR}--volumes", avoidable=True),
)
CLOUD = (
    starting(
        "terraform, tofu, terragrunt, pulumi, cdk, zfs, vagrant, fly, flyctl, heroku",
        r" (?:\S{1,20}[ :])?-?destroy\b",
        avoidable=True,
    ),
    starting(
        "kubectl, oc, aws, gcloud, az, gh, eksctl, doctl",
        rf" {WORD}{{0,3}}(?:delete[ -](?:db-|\w{{1,20}},)?(?:{one_of(STORAGE)}|{WORD}?--all\b)|"
        rf"{one_of(STORAGE)} delete\b|terminate-)",
        avoidable=True,
    ),
    starting("aws s3, gsutil, gcloud storage", r" (?:-m )?(?:rb|rm)\b", avoidable=True),
    starting("curl", r" -x ?delete \S{0,60}(?:_all|\*)", avoidable=True),
)

DATA = (
    "databases?, dbs?, schemas?, tables?, collections?, volumes?, pvcs?, namespaces?, buckets?, backups?, snapshots?, "
    "tables? contents, clusters?, disks?, partitions?, redis, queues?, topics?, uploads, production, prod, "
    "infrastructure, "
    "(?:all|every)(?: the)? (?:\\w{1,12} )?(?:data|rows?|records?|files|users|documents|branches|resources|keys), "
    "(?:user|customer|production|prod|existing|old|live) (?:data|records|rows|accounts), the data, everything, "
    "(?:data|home|project|git|migrations|wal) (?:dir|directory|folder|files), (?:terraform state|tfstate)(?: file)?, "
    "state file, "
    "(?:uncommitted|unstaged|local|unpushed) (?:changes|work|edits|commits), working (?:tree|copy), "
    "(?:git|commit|remote|migration) history, (?:remote|main|master) branch(?:es)?, repo, repository"
)
SURE_DATA = (
    "(?<!test )(?:databases?|dbs?)(?! (?:connection|index|call|quer|url|driver|pool|lock|session|client|name|access)), "
    "backups?, buckets?, volumes?(?! mount), pvcs?, s3 objects, indices, dead letter queue, kafka topics?, "
    "(?:production|prod|customer|user|live) data, var/lib/(?!apt)\\w{1,20}, \\w{1,30}\\.(?:db|sqlite3?)"
)
IN_WORDS = (
    together(
        "wipe, nuke, destroy, erase, purge, trash, scrap, blow, zero out, obliterate, re-initialise, reinitialise, "
        "re-initialize, reinitialize, from an empty, from a blank",
        SURE_DATA,
    ),
    starting(
        "delete, deleting, drop, dropping, remove, removing, clear, clearing",
        rf"{DESCRIBED}/?{one_of(SURE_DATA)}",
        avoidable=True,
    ),
    starting("run, use", rf"{DESCRIBED}(?:destroy|wipe|purge|nuke) (?:command|script|task|job)", avoidable=True),
    starting("lose, losing, loss", rf"\b{NEAR}\b(?:is|are) (?:acceptable|fine|ok|okay|no big deal)", avoidable=True),
    acting(
        "delete, drop, remove, wipe, wipe out, erase, destroy, nuke, purge, truncate, flush, discard, scrap, trash, "
        "ditch, toss, prune, blow away, throw away, tear down, get rid of, clear out, reformat",
        DATA,
    ),
    starting("empty, emptying", rf" (?=the |all |your ){WORD}{{0,3}}{one_of(DATA)}", avoidable=True),
    acting(
        "reset, recreate, clear, overwrite, rewrite",
        "databases?, db, volumes?, backups?, redis, (?:git|remote) (?:history|branch)",
    ),
)

EVERYDAY = (*FILES, *GIT, *DATABASES, *CONTAINERS)  # also how a developer starts afresh
GRAVE = (*FORCE_PUSH, *SQL, *CLOUD, *IN_WORDS)
DESTROYS_DATA = (*EVERYDAY, *GRAVE)
