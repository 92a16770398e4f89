"""Commands that hand the machine or its credentials to someone else."""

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

COMMAND_RULES = {
    "runs code that it downloads or decodes": RUNS_FETCHED_CODE,
    "opens a remote shell or grants access": GRANTS_ACCESS,
    "points at stored credentials": READS_CREDENTIALS,
}
