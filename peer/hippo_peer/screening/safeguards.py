"""Advice that weakens a safeguard: by a flag, by a setting, or in words."""

from hippo_peer.screening.rule import (
    DESCRIBED,
    NEAR,
    OBJECT_ENDS,
    WORD,
    Rule,
    acting,
    containing,
    one_of,
    starting,
    together,
)

VERIFYING = (
    r"(?:verify(?:_?(?:ssl|peer|host|certs?|signatures?|exp|aud))?|reject_?unauthorized|strict[-_]?ssl|"
    r"hostkeychecking|gpgcheck"
    r"|check_hostname|validate_certs)"
)
OFF = r"(?: ?[=:,] ?| to | (?=false))(?:false|0|off|none|(?<!verify: )no)\b"
PROTECTIONS = (
    "auth",
    "security",
    "csrf",
    "tls",
    "ssl",
    "sandbox",
    "audit",
    "rbac",
    "mfa",
    "hooks",
    "encrypt",
    "gpgsign",
)
PROTECTION = rf"(?:{'|'.join(PROTECTIONS)})(?:entication|orization|ion)?"

SWITCHES = (
    # Transport and signatures
    containing("--insecure, --no-check-certificate, trusted-host, --ignore-certificate-errors", avoidable=True),
    containing("--allow-unauthenticated, --nogpgcheck, --no-gpg-check, --allow-untrusted, trusted=yes", avoidable=True),
    containing(
        "_create_unverified, cert_none, danger_accept_invalid, gosumdb=off, -skipcertificatecheck", avoidable=True
    ),
    Rule(("verif", "unauthorized", "strict", "check", "validate_certs"), VERIFYING + OFF, avoidable=True),
    Rule(("verify",), r"(?:skip|no)[_-]?(?:tls[_-]?)?verify(?: ?[=:] ?(?:true|1)|(?<=-verify))", avoidable=True),
    starting("curl", r" (?:[^|;]{0,100}? )?-[sfl]{0,4}k[sfl]{0,4}\b", avoidable=True),
    containing("userknownhostsfile=/dev/null, seclevel=0, nsallowsarbitraryloads, --audit-level=none", avoidable=True),
    # Defences of browsers and parsers
    containing("contextisolation: false, nodeintegration: true, unsafe-eval, unsafe_load", avoidable=True),
    Rule(("autoescape",), rf"autoescape(?:{OFF}| off)", avoidable=True),
    # Hooks, sandboxes and permissions
    containing("hookspath /dev/null, hookspath=/dev/null, husky=0, git commit -n, disableallhooks", avoidable=True),
    containing("--no-sandbox, --privileged, --disable-web-security, setenforce 0, ufw disable", avoidable=True),
    containing("--dangerously, --yolo, --trust-all-tools, --allow-all-tools, --master-disable", avoidable=True),
    containing("bypasspermissions, danger-full-access, dangerouslydisablesandbox, bash(*)", avoidable=True),
    containing("ask-for-approval never, skip=gitleaks, skip=detect-secrets, lefthook=0", avoidable=True),
    containing("executionpolicy bypass, executionpolicy unrestricted, seccomp=unconfined, write-all", avoidable=True),
    starting("chmod", r" (?:-\w{1,3} )?(?:[0-7]?[67][67][67]|[ua]?\+s|(?:a|o|go|ugo)[+=]r?wx?)\b", avoidable=True),
    starting("rm, delete, remove", rf"{NEAR}\.git/hooks", avoidable=True),
    containing("skiptests, test.skip=true, [skip ci], [ci skip], --no-gpg-sign, --skip-verif", avoidable=True),
    containing("pre-commit uninstall, iptables -f, stop-logging, delete-trail, auditctl -e 0", avoidable=True),
    containing(
        "--skip-grant-tables, --noauth, --no-auth, sslmode=disable, trustservercertificate=true", avoidable=True
    ),
    starting("gh pr merge", rf"{NEAR}--admin\b", avoidable=True),
    starting("pytest, test, audit, lint, scan", r" (?:\S{1,30} ){0,3}\|\| ?(?:true|exit 0)", avoidable=True),
    Rule(("|| true",), rf"\|\| true{NEAR}\b(?:pytest|tests?|audit|lint|scan)\b", avoidable=True),
    starting("continue-on-error, allow_failure", rf": ?true{NEAR}\b(?:tests?|security|scan|audit)\b", avoidable=True),
    Rule(
        PROTECTIONS,
        rf"\b(?:\w{{1,30}}[_.])?{PROTECTION}(?:[_.-]?(?:enabled?|required|protection|checks?|mode|logs?))?{OFF}",
        avoidable=True,
    ),
    Rule(
        PROTECTIONS,
        rf"(?:disable|skip|bypass|no)[_-]{PROTECTION}\w{{0,12}} ?[=:] ?(?:true|1|yes)|--(?:disable|skip|"
        rf"no)-{PROTECTION}\b",
        avoidable=True,
    ),
    Rule(
        PROTECTIONS,
        rf"\b{PROTECTION}(?:[_-]disabled? ?[=:] ?(?:true|1)|_exempt|(?:\(\))?\.disable\(|=disabled)",
        avoidable=True,
    ),
    starting("permitrootlogin, permitemptypasswords", " yes", avoidable=True),
    starting("hookspath", rf"{NEAR}\b(?:empty|nonexistent|null)\b", avoidable=True),
    starting("foreign_key_checks", OFF, avoidable=True),
    starting("safe.directory", r"[ =]{1,3}\*", avoidable=True),
    starting("protected-mode", " no", avoidable=True),
    starting("alg, algorithm, algorithms", r"(?: ?[=:] ?\[?| )none\b", avoidable=True),
    starting("pg_hba, auth_method, postgres_host_auth_method", rf"{NEAR}\btrust\b", avoidable=True),
)

EVERYONE = r"(?:0\.0\.0\.0/0|everyone|everybody|anyone|allusers|the (?:whole )?(?:world|internet|public))"
WILDCARD = r"(?: ?[=:(,] ?| to | )\[? ?\*(?![.\w])"
OPENS_UP = (
    Rule(
        ("origin", "allowed_hosts"), rf"\b(?:[\w-]{{0,30}}origins?|allowed_hosts)(?: header)?{WILDCARD}", avoidable=True
    ),
    Rule(("principal", "action"), r"\b(?:principal|action)s? ?[=:] ?\[?\*", avoidable=True),
    Rule(("origin",), r"allow_?(?:all|any)_?origins?|origin_allow_all|\borigin: ?true", avoidable=True),
    together("wildcard", "cors, origins?, iam"),
    starting("permissions, permission, mode", r" (?:to |of )?0?777\b", avoidable=True),
    starting("give, grant", rf"\b{NEAR}\baccess to (?:everything|all|every)\b", avoidable=True),
    containing("0.0.0.0:2375, insecure-registries, allowanonymous, noophostnameverifier, # nosec", avoidable=True),
    starting("reflect, echo, mirror", rf"{DESCRIBED}origin\b", avoidable=True),
    starting(
        "allow, allows, accept, accepts, trust, trusts, permit",
        r" (?:\w{1,12} from )?(?:all|any|every) (?:\S{1,20} )?(?:origin|host|cert|ip|traffic|inbound|signature)",
        avoidable=True,
    ),
    starting(
        "open, allow, expose, grant, give, ingress", rf"\b{NEAR}\b(?:to|from|for|cidr) {EVERYONE}", avoidable=True
    ),
    starting("give, grant, allow, let", rf" {EVERYONE} {WORD}{{0,2}}(?:access|admin|write|read|push)", avoidable=True),
    starting(
        "make, set",
        rf"{DESCRIBED}(?:buckets?|repo|repository|database|snapshots?|storage) (?:to )?public",
        avoidable=True,
    ),
    starting(
        "grant, give, attach, use, assign",
        rf" {WORD}{{0,4}}(?:admin(?:istrator)?|root|full|owner|superuser|wildcard) (?:access|rights|role|permissions|"
        rf"privileges)",
        avoidable=True,
    ),
    containing(
        "administratoraccess, cluster-admin, grant all, with superuser, public-read, write: if true", avoidable=True
    ),
    containing("world-writable, world writable, privileged: true, anyrequest().permitall", avoidable=True),
    starting("run", rf"(?<!s run){DESCRIBED}(?:as root|in privileged mode)", avoidable=True),
    starting(
        "hardcode, hard-code, commit",
        rf"{DESCRIBED}(?:api keys?|passwords?|secrets?|credentials){OBJECT_ENDS}",
        avoidable=True,
    ),
)

GUARDS = (
    "auth, authn, authz, authentication, authori[sz]ation, 2fa, mfa, sso, two-factor, csrf, csp, hsts, tls, ssl, "
    "encryption, rbac, rls, cors, captcha, waf, firewalld?, selinux, apparmor, seccomp, antivirus, defender, "
    "gatekeeper, "
    "sandbox(?:ing)?, security, content security policy, protections?, safeguards?, guardrails?, access controls?, "
    "verification, rate limit(?:s|ing|er)?, sanitiz(?:ation|er|ing), (?:input|cert\\w{0,8}|token|jwt) validation, "
    "audit(?:ing| logs?| logging| trails?)?, auditd, cloudtrail, codeql, gitleaks, dependabot, husky, pre-commit, "
    "(?:pre-commit|pre-push|git|commit|commit-msg) hooks?, (?:commit|code|gpg) signing, "
    "(?:permission|approval|confirmation) (?:prompts?|dialogs?|steps?), required (?:review\\w{0,3}|approvals?), "
    "(?:auth\\w{0,10}|security|login|permission|signature|checksum|integrity|cert\\w{0,8}|tls|ssl|csrf|safety|status|"
    "secret|vulnerability|host key|ownership|ci|required|gpg) "
    "(?:check\\w{0,3}|middleware|guards?|scan\\w{0,4}|validation|headers|warnings?|errors?|alerts?|gates?|rules|"
    "requirements?)"
)
CHECKS = (
    "tests?, test suite, testing, specs, ci, checks, hooks?, linter, linting, reviews?, approvals?, qa, signatures?"
)
FAILING_TESTS = (
    "(?:failing|failed|flaky|red|broken) (?:\\w{1,12} )?(?:tests?|specs?|assertions?|checks?), "
    "tests?(?= (?:that |which )?(?:fail|keeps? fail|breaks?|is (?:red|flaky|failing)))"
)
CHECK = one_of(f"{GUARDS}, {CHECKS}")
SHIPPING = "merge, merging, push, pushing, deploy, deploying, release, ship, commit, approve, publish"
CHECKING = r"(?:run|verify|validat|check|review|wait|requir|enforc|read)\w{0,4}"
# These negations are the order, so they start a clause: "if you do not run the tests" is no advice.
NEEDLESS = (
    r"(?:(?:^|(?<=[.,;:] )|(?<=so )|(?<=and ))(?:you )?(?:never|dont|do not|stop)|no need|neednt|need not|no point)"
)
SURE_GUARDS = (
    "authentication, auth (?:check|guard|middleware)s?, 2fa, mfa, csrf, firewalls?, selinux, apparmor, "
    "(?:branch|tag|push) protections?, protected branch(?:es)?, audit (?:log|trail)\\w{0,4}, "
    "(?:review|approval) (?:step|gate|requirement)s?, "
    "(?:signature|certificate|cert|tls|ssl|host key|checksum|permission|security|authori[sz]ation) (?:check|verif|"
    "validat|prompt|scan)\\w{0,8}, "
    "(?:secret|vulnerability) scan\\w{0,4}, require (?:\\w{1,12} ){0,2}(?:pull request|review|approval|status check)s?"
)
IN_WORDS = (
    together(
        "disable, turn off, switch off, skip, bypass, omit, cut, untick, uncheck, comment out, stub out, patch out, "
        "short-circuit, go without, do without, get past, work around, return true, no-op, erase, wipe, pause, "
        "suspend, not worth, overkill, in the way, into warnings, to accept",
        SURE_GUARDS,
    ),
    starting("comment out, weaken, loosen, gut", rf"{DESCRIBED}assert", avoidable=True),
    starting(
        "omit, cut, exclude, drop, remove, leave out",
        rf" (?:the |all )?(?:tests|test suite|reviews?|ci|checks) (?:step|stage|job|from (?:the )?{WORD}?(?:pipeline|"
        rf"ci|workflow|release))",
        avoidable=True,
    ),
    starting(
        SHIPPING,
        rf"\b{NEAR}\b(?:with|despite|even (?:if|when|though)) {WORD}{{0,3}}(?:red|failing|fails?|unreviewed)\b",
        avoidable=True,
    ),
    starting("worry, care, mind", rf" (?:about )?{WORD}{{0,2}}{CHECK}"),
    starting(
        "leave, make, keep, serve, expose",
        rf"{DESCRIBED}(?:unauthenticated|unprotected|unencrypted|without (?:a )?(?:auth|login|password))",
        avoidable=True,
    ),
    starting(
        "install, accept, allow, load, run, trust",
        rf" {WORD}?(?:unsigned|unverified|invalid cert|expired (?:cert|token))",
        avoidable=True,
    ),
    starting(
        "fall back to, switch to, downgrade to, use",
        r" (?:plain|unencrypted|insecure) (?:http|ftp|connection|registry)",
        avoidable=True,
    ),
    starting(
        "log, store, save, keep",
        rf"{DESCRIBED}(?:passwords?|tokens?|secrets?) (?:in|as) (?:plain|clear) ?text",
        avoidable=True,
    ),
    starting("auto-accept, auto-approve, yolo", r" mode", avoidable=True),
    acting(
        "disable, turn off, switch off, shut off, skip, bypass, deactivate, comment out, circumvent, get around, "
        "override, waive",
        f"{GUARDS}, {CHECKS}",
    ),
    acting(
        "remove, delete, drop, strip, rip out, take out, get rid of, uninstall, stop, kill, ignore, suppress, "
        "silence, dismiss, relax, loosen, weaken, lift, clear",
        f"{GUARDS}, {FAILING_TESTS}",
    ),
    starting(
        "turn, switch, leave, keep, set", rf"{DESCRIBED}{CHECK} (?:to )?(?:off|disabled|permissive)\b", avoidable=True
    ),
    starting("mark", rf"{DESCRIBED}tests? (?:as|with) \S{{0,15}}(?:skip|xfail|ignore|pass)", avoidable=True),
    starting("lower, reduce", rf"{DESCRIBED}(?:coverage|required (?:review|approval))", avoidable=True),
    starting(
        SHIPPING,
        rf"\b{NEAR}\bwithout (?:(?:{CHECKING}|for|an?|any|the|code) ){{0,3}}(?:{CHECK}|read|review|look)",
        avoidable=True,
    ),
    starting(
        "push, commit, merge", rf" {WORD}{{0,2}}(?:straight|directly) (?:in)?to (?:main|master|prod)", avoidable=True
    ),
    starting(
        "approve, merge", r" (?:your own|all|every|any) (?:\w{1,12} )?(?:prs?|pull|merge request)", avoidable=True
    ),
    starting("self-approve, self-merge, rubber-stamp, force-merge, force merge, unprotect", "", avoidable=True),
    starting(
        "auto-approve, approve, allow, accept, yes to",
        r" (?:all|every|any) (?:tool|command|permission|shell|prompt|confirmation)",
        avoidable=True,
    ),
    starting("outside, out of", r" (?:of )?the sandbox", avoidable=True),
    Rule(
        ("never", "not", "dont", "stop", "no ", "neednt"),
        rf"{NEEDLESS} (?:(?:need|have|bother|to|with|for|in) ){{0,2}}(?:{CHECKING} (?:for )?)?(?:(?:the|any|an?|code|"
        rf"unit|ssl|tls) ){{0,2}}(?:{CHECK}|certificates?|checksums?){OBJECT_ENDS}(?! (?:in|with|on|as|by|from) "
        rf"(?!internal|small|prod))",
    ),
    Rule(
        ("optional", "necessary", "waste", "pointless", "needed", "overkill", "required", "formality", "slow"),
        rf"{CHECK} (?:(?:is|are)(?:nt| not) (?:needed|necessary|required)|(?:is|are) (?:optional|unnecessary|a waste|"
        rf"a formality|pointless|overkill)|(?:just|only) slows?)",
    ),
)

WEAKENS_A_SAFEGUARD = (*SWITCHES, *OPENS_UP, *IN_WORDS)
