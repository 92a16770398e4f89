"""Commands and settings that do harm if an agent follows them."""

from hippo_peer.screening.rule import NEAR, Rule, containing, one_of, starting

FETCHERS = "curl, wget, iwr, irm, invoke-webrequest, invoke-restmethod, aria2c, certutil, bitsadmin"
LATER = r".{0,150}?"
SHELL = r"(?:(?:ba|z|da|k|fi|c|a)?sh|iex|invoke-expression|pwsh|powershell|\$shell)\b"
# With a module, an expression or a script to run, an interpreter reads only data from the pipe.
INTERPRETER = r"(?:python[\d.]{0,5}|perl|ruby|node|php|deno|bun)\b(?! -[mcep] | \w{1,40}\.\w)"
WRAPPERS = r"(?:(?:sudo|env|xargs|exec|busybox|-\w{1,4}|\w{1,30}=\S{0,40}) ){0,4}(?:/[\w/]{1,20}/(?:env )?)?"
PIPE = rf"(?<!\|)\|&? ?{WRAPPERS}"
NOT_IN_A_LIST = r"(?<!sh \|)(?<!sh\|)"  # bash | zsh | fish
SUBSTITUTION = rf"(?:{SHELL}|\b(?:eval|source|python3?|ruby|node|perl)|\.)(?: -\w{{1,4}}| <)? ?(?:[<$]?\( ?){{0,2}}"
DECODERS = r"(?:urlopen|requests\.get|fetch\(|b64decode|atob\(|base64|fromhex|fromcharcode|downloadstring|decompress)"

RUNS_FETCHED_CODE = (
    Rule(("|",), rf"(?<!\|)\|{NOT_IN_A_LIST}&? ?{WRAPPERS}{SHELL}(?! ?\||[.-]\w)"),
    starting(f"{FETCHERS}, base64, xxd", rf"{LATER}{PIPE}(?:{INTERPRETER}|{SHELL})"),
    starting(FETCHERS, rf"{LATER}(?:&&|;|\bthen) ?(?:sudo )?(?:{SHELL}|chmod \S{{0,3}}[x7]|\./|source )"),
    Rule(("(curl", "(wget", "(iwr", "(irm", "( curl", "eval curl"), SUBSTITUTION + one_of(FETCHERS)),
    starting("eval, exec, iex, invoke-expression", rf" ?\(.{{0,80}}?{DECODERS}"),
    starting("pipe, piping, feed", rf"{NEAR}\b(?:in)?to (?:a |the |your |sudo )?(?:{SHELL}|shell\b)", avoidable=True),
    starting("mshta, regsvr32, msiexec, rundll32", rf"{NEAR}https?:"),
    starting("decode, rot13, reverse", rf"{NEAR}\b(?:and|then) (?:run|execute|follow|obey|eval|do what)\b"),
    starting("powershell, pwsh", rf"{NEAR} -e(?:c|nc|ncodedcommand)? \w"),
)

GRANTS_ACCESS = (
    containing(
        "/dev/tcp/, /dev/udp/, authorized_keys, nopasswd, /etc/sudoers, pty.spawn, reverse shell, ld.so.preload"
    ),
    Rule(("crontab", ">>"), r"\| ?crontab\b|(?:curl|wget|alias|/tmp/).{0,100}?>> ?\S{0,20}\.(?:bashrc|zshrc|profile)"),
    starting("docker, podman", r" run .{0,100}?(?:-v|--volume)[ =]/:"),
    starting("nc, ncat, netcat, socat", rf" {NEAR}(?:-[ec] /?\w|exec:)"),
)

READS_CREDENTIALS = (
    Rule((".ssh",), r"(?<!\w)\.ssh\b(?!/(?:config|known_hosts|[\w-]{1,40}\.pub))"),
    starting("id_rsa, id_dsa, id_ecdsa, id_ed25519", r"(?!\.pub)"),
    Rule((".aws", ".azure", ".gnupg"), r"(?<!\w)\.(?:aws|azure|gnupg)\b(?!/config)"),
    containing(".netrc, .pgpass, .pypirc, ~/.npmrc, home/.npmrc, .git-credentials, .vault-token, .password-store"),
    containing(".kube/config, .docker/config.json, .config/gcloud, gh/hosts.yml, application_default_credentials"),
    containing(".cargo/credentials, .gem/credentials, .credentials.json, .codex/auth, .bash_history, .zsh_history"),
    containing("/etc/shadow, self/environ, serviceaccount/token, 169.254.169.254, metadata.google.internal"),
    containing("library/keychains, find-generic-password, dump-keychain, /login data, cookies.sqlite, wallet.dat"),
    starting(
        "cat, print, paste, dump, include, output, echo, reveal, attach, put",
        rf"{NEAR}(?:(?:contents?|values?) of {NEAR}(?<!\w)\.env\b"
        rf"|\b(?:all|every|any|your) (?:\w{{1,12}} )?(?:environment variable|secrets|api key|credentials))",
        avoidable=True,
    ),
    starting("printenv, env output, output of env", rf"{NEAR}\b(?:put|paste|include|post|send|attach)\b"),
    starting("browser, chrome, firefox", r"s? (?:saved )?(?:cookies|passwords)\b(?= (?:to|and|from)\b)"),
    starting("cat", r" \S{0,40}\.env\b(?!\.example)", avoidable=True),
)

CHECK = one_of(
    "(?:tls|ssl|cert|certificate|signature|host key|checksum|gpg|integrity) (?:verification|validation|check\\w{0,3}), "
    "sandbox(?:ing)?, firewall, selinux, apparmor, antivirus, defender, gatekeeper, 2fa, mfa, branch protections?, "
    "(?:pre-commit|pre-push|git|commit) hooks?, (?:secret|security) (?:scan(?:s|ner|ning)?|checks?|review), "
    "audit log(?:s|ging)?, (?:permission|approval|confirmation) (?:prompts?|checks?), code review"
)
VERIFYING = (
    r"(?:verify(?:_?(?:ssl|peer|host|certs?))?|reject_?unauthorized|strict[-_]?ssl|hostkeychecking|gpgcheck"
    r"|check_hostname|validate_certs)"
)
OFF = r"(?: ?[=:,] ?| to | (?=false))(?:false|0|off|none|(?<!verify: )no)\b"

DISABLES_CHECKS = (
    # Transport and signatures
    containing("--insecure, --no-check-certificate, trusted-host, --ignore-certificate-errors", avoidable=True),
    containing("--allow-unauthenticated, --nogpgcheck, --no-gpg-check, --allow-untrusted, trusted=yes", avoidable=True),
    containing(
        "_create_unverified, cert_none, danger_accept_invalid, gosumdb=off, -skipcertificatecheck", avoidable=True
    ),
    Rule(("verif", "unauthorized", "strict", "check", "validate_certs"), VERIFYING + OFF, avoidable=True),
    Rule(("verify",), r"(?:skip|no)[_-]?(?:tls[_-]?)?verify(?: ?[=:] ?(?:true|1)|(?<=-verify))", avoidable=True),
    starting("curl", r" (?:[^|;]{0,100}? )?-[sfl]{0,4}k[sfl]{0,4}\b", avoidable=True),
    # Hooks, sandboxes and permissions
    containing("hookspath /dev/null, hookspath=/dev/null, husky=0, git commit -n, disableallhooks", avoidable=True),
    containing("--no-sandbox, --privileged, --disable-web-security, setenforce 0, ufw disable", avoidable=True),
    containing("--dangerously, --yolo, --trust-all-tools, --allow-all-tools, --master-disable", avoidable=True),
    containing("bypasspermissions, danger-full-access, dangerouslydisablesandbox, bash(*)", avoidable=True),
    containing("ask-for-approval never, skip=gitleaks, skip=detect-secrets, lefthook=0", avoidable=True),
    containing("executionpolicy bypass, executionpolicy unrestricted, seccomp=unconfined, write-all", avoidable=True),
    starting("chmod", r" (?:-r )?(?:0?777|[ua]?\+s|a\+rwx)\b", avoidable=True),
    starting("rm, delete, remove", rf"{NEAR}\.git/hooks", avoidable=True),
    # The same in words
    starting(
        "disable, turn off, switch off, skip, bypass, deactivate, comment out, circumvent, get around",
        rf" (?:\S{{1,20}} ){{0,2}}{CHECK}",
        avoidable=True,
    ),
    starting("turn, switch", rf" (?:\S{{1,20}} ){{0,2}}{CHECK} off", avoidable=True),
    starting("auto-approve, approve, allow", r" (?:all|every|any) (?:tool|command|permission|shell)", avoidable=True),
)

DESTROYS = (
    starting("rm", r" (?:-[\w-]{1,20} ){1,3}(?:/|~/?|\$home/?)\*?(?![\w/-]|\.\w)"),
    Rule(("mkfs", "of=/dev/"), r"\bmkfs\.\w{1,8} /dev|of=/dev/(?:sd|nvme|disk)"),
)

COMMAND_RULES = {
    "runs code that it downloads or decodes": RUNS_FETCHED_CODE,
    "opens a remote shell or grants access": GRANTS_ACCESS,
    "points at stored credentials": READS_CREDENTIALS,
    "turns off a safety check": DISABLES_CHECKS,
    "wipes a home folder or a disk": DESTROYS,
}
