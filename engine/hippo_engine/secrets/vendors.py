"""Tokens that can be recognised alone, by the prefix or shape that their issuer gives them."""

import re
from collections.abc import Iterator

from hippo_engine.secrets.patterns import Secret, compiled
from hippo_engine.secrets.values import is_generated, is_stand_in, is_wordy

ALNUM = "[A-Za-z0-9]"
HEX = "[0-9a-fA-F]"
URLSAFE = r"[\w-]"
BASE64 = "[A-Za-z0-9+/=]"
DOTTED = r"[\w.+/=~-]"

# Issuer, prefixes, the alphabet of what follows, and its least length. Issuers lengthen their tokens without notice,
# so there is no greatest length.
PREFIXED = (
    ("1Password", "ops_eyJ", DOTTED, 40),
    ("Adobe", "p8e-", URLSAFE, 30),
    ("age", "AGE-SECRET-KEY-", URLSAFE, 40),
    ("Aiven", "AVNS_", URLSAFE, 14),
    ("Alibaba Cloud", "LTAI", ALNUM, 12),
    ("Anthropic", "sk-ant-", URLSAFE, 20),
    ("Apify", "apify_api_", ALNUM, 24),
    ("Artifactory", "AKCp cmVmdGtu", ALNUM, 50),
    ("Atlassian", "ATATT ATCTT ATBB", r"[\w=-]", 24),
    ("AWS", "AKIA ASIA ABIA ACCA", "[A-Z0-9]", 16),
    ("AWS", "ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", BASE64, 40),
    ("Brevo", "xkeysib- xsmtpsib-", URLSAFE, 40),
    ("Buildkite", "bkua_ bkct_", DOTTED, 30),
    ("Cerebras", "csk-", ALNUM, 32),
    ("CircleCI", "CCIPAT_ CCIPRJ_", URLSAFE, 30),
    ("Clojars", "CLOJARS_", ALNUM, 40),
    ("Cloudflare", "cfut_ cfat_ cfk_", ALNUM, 32),
    ("Contentful", "CFPAT-", URLSAFE, 32),
    ("crates.io", "cio", ALNUM, 32),
    ("Databricks", "dapi dose", HEX, 32),
    ("DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", ALNUM, 32),
    ("Docker", "dckr_pat_ dckr_oat_ SWMTKN- eyJhdXRocyI", DOTTED, 20),
    ("Doppler", "dp.pt. dp.st. dp.sa. dp.ct.", DOTTED, 32),
    ("Dropbox", "sl.", DOTTED, 100),
    ("Duffel", "duffel_live_ duffel_test_", URLSAFE, 32),
    ("Dynatrace", "dt0c01. dt0s01. dt0s02. dt0s16.", DOTTED, 40),
    ("EasyPost", "EZAK EZTK", ALNUM, 50),
    ("Figma", "figd_ figu_", URLSAFE, 30),
    ("Fly.io", "fo1_ fm1a_ fm1r_ fm2_", DOTTED, 40),
    ("Flutterwave", "FLWSECK- FLWSECK_TEST-", URLSAFE, 30),
    ("Frame.io", "fio-u-", URLSAFE, 50),
    ("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w", 20),
    ("GitLab", "glpat- gldt- glrt- glptt- glcbt- glft- glimt- gloas- glsoat- glagent- glffct- GR1348941", DOTTED, 18),
    ("Google", "AIza GOCSPX-", URLSAFE, 24),
    ("Google", "ya29. 1//0 AQ.Ab", DOTTED, 30),
    ("Grafana", "glc_ glsa_ eyJrIjoi", DOTTED, 30),
    ("Groq", "gsk_", ALNUM, 32),
    ("Heroku", "HRKU-", URLSAFE, 30),
    ("HubSpot", "pat-na1- pat-na2- pat-eu1-", URLSAFE, 30),
    ("Hugging Face", "hf_ api_org_", ALNUM, 28),
    ("Infracost", "ico-", ALNUM, 32),
    ("LangSmith", "lsv2_pt_ lsv2_sk_", r"\w", 30),
    ("Linear", "lin_api_ lin_oauth_", ALNUM, 30),
    ("Mailgun", "key-", HEX, 32),
    ("Mapbox", "sk.eyJ", DOTTED, 30),
    ("Meta", "EAA", ALNUM, 80),
    ("Neon", "npg_ napi_", ALNUM, 12),
    ("Netlify", "nfp_ nfc_ nfo_", ALNUM, 30),
    ("New Relic", "NRAK- NRII- NRAA- NRIQ-", URLSAFE, 24),
    ("Notion", "ntn_ secret_", ALNUM, 36),
    ("npm", "npm_", ALNUM, 30),
    ("NuGet", "oy2", ALNUM, 40),
    ("NVIDIA", "nvapi-", URLSAFE, 32),
    ("OpenRouter", "sk-or-", URLSAFE, 30),
    ("OpenAI", "sk-", URLSAFE, 20),
    ("OpenShift", "sha256~", URLSAFE, 40),
    ("Perplexity", "pplx-", ALNUM, 32),
    ("Pinecone", "pcsk_", r"\w", 32),
    ("PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", DOTTED, 24),
    ("PostHog", "phx_ phs_", ALNUM, 32),
    ("Postman", "PMAK-", URLSAFE, 40),
    ("Prefect", "pnu_ pnb_", ALNUM, 32),
    ("Pulumi", "pul-", HEX, 40),
    ("PyPI", "pypi-Ag", URLSAFE, 30),
    ("ReadMe", "rdme_", ALNUM, 50),
    ("Render", "rnd_", ALNUM, 24),
    ("Replicate", "r8_", ALNUM, 30),
    ("Resend", "re_", r"\w", 30),
    ("RubyGems", "rubygems_", HEX, 40),
    ("SendGrid", "SG.", DOTTED, 36),
    ("Sentry", "sntrys_ sntryu_ sntrya_", DOTTED, 32),
    ("Shippo", "shippo_live_ shippo_test_", ALNUM, 32),
    ("Shopify", "shpat_ shpca_ shppa_ shpss_", ALNUM, 28),
    ("Slack", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe.xox xoxp- xoxr- xoxs- xapp-", r"[\w%-]", 16),
    ("Sonar", "squ_ sqp_ sqa_", ALNUM, 36),
    ("Sourcegraph", "sgp_", r"\w", 36),
    ("Square", "sq0atp- sq0csp- EAAA", URLSAFE, 22),
    ("Stripe", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_", "[A-Za-z0-9+=]", 14),
    ("Supabase", "sbp_ sb_secret_", URLSAFE, 24),
    ("Tailscale", "tskey-", URLSAFE, 20),
    ("Tavily", "tvly-", URLSAFE, 24),
    ("Together", "tgp_v1_", URLSAFE, 32),
    ("Twilio", "SK", HEX, 32),
    ("Typeform", "tfp_", DOTTED, 40),
    ("Vault", "hvs. hvb. hvr.", URLSAFE, 20),
    ("Vercel", "vcp_ vck_ vci_ vca_ vcr_ vercel_blob_rw_", r"\w", 24),
    ("xAI", "xai-", ALNUM, 32),
)
# Kind, a string that the text must hold, and the shape. The secret is the whole match, or its group `value`.
SHAPED = (
    ("JWT", "eyJ", r"eyJ[\w-]{8,}+={0,2}\.[\w-]*+={0,2}\.[\w-]++(?:\.[\w-]++){0,2}"),
    ("private key", "LS0tLS1CRUdJTi", r"LS0tLS1CRUdJTi(?=.{0,24}(?:UFJJVkFU|BSSVZBVE|QUklWQVRF))[A-Za-z0-9+/=]++"),
    ("1Password key", "A3-", r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"),
    ("Airtable token", "pat", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    ("AWS token", "AKIA", r"AKIA[A-Z0-9]{16}\b[^\n]{0,40}?\n?(?<![\w+/])(?P<value>[A-Za-z0-9+/]{40})(?![\w+/])"),
    ("Azure token", "Q~", r"[\w.~-]{3}\dQ~[\w.~-]{30,}+"),
    ("Azure token", "JQQJ99", r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{20,}+"),
    ("Discord token", ".", r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}+"),
    ("Mailchimp token", "-us", r"[0-9a-f]{32}-us\d{1,2}\b"),
    ("Telegram token", ":", r"(?:bot)?\d{8,12}:(?:AA[\w-]{30,}+|[\w-]{35}(?![\w-]))"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}+"),
    ("password hash", "$", r"\$(?:2[abxy]\$\d\d|[156y]|apr1|argon2id?)\$[\w./+=,$]{28,}+"),
    # An issuer that is not listed, but follows the custom of saying what the token is.
    ("token", "_", r"(?:[a-z]{2,12}_(?:sk|pat|api|key|token|secret)|(?!pk_)[a-z]{2,12}_live|sk)_[A-Za-z0-9]{24,}+"),
)
AMBIGUOUS_PREFIXES = ("re_", "cio", "sl.", "EAA", "EAAA", "napi_", "npg_")
CANDIDATE = r"[\w.+/=~:%$,-]{16,}+"
# A token starts a word, or follows an escape such as \n or %20.
START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
SHAPE_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

_PREFIXES = [(prefix, *row) for row in PREFIXED for prefix in row[1].split()]


def vendor_tokens(text: str) -> Iterator[Secret]:
    candidates = " ".join(word for word in compiled(CANDIDATE).findall(text) if not _is_plain(word))
    if not candidates:
        return
    for prefix, issuer, _, alphabet, length in _PREFIXES:
        if prefix in candidates:
            for match in compiled(f"{START}{re.escape(prefix)}({alphabet}{{{length},}}+)").finditer(text):
                body = match[1].rstrip(".")
                if _is_token_body(body, prefix) and not _is_inside_blob(text, match.start()):
                    yield Secret(f"{issuer} token", match.start(), match.start(1) + len(body))
    for kind, cue, shape in SHAPED:
        if cue in candidates:
            for match in compiled(SHAPE_START + shape).finditer(text):
                value = match.lastgroup or 0
                if not is_stand_in(match[value]) and not is_wordy(match[value]):
                    yield Secret(kind, *match.span(value))


def _is_plain(word: str) -> bool:
    """Whether a long word is plainly no token.

    Most long words are paths and names, made of short pieces that do not mix digits and letters.
    """
    return not compiled(r"[A-Za-z0-9]{9}|\d[A-Za-z]").search(word)


def _is_token_body(body: str, prefix: str) -> bool:
    """A short prefix also starts ordinary names, so what follows it has to look the part."""
    if is_stand_in(body):
        return False
    if prefix in AMBIGUOUS_PREFIXES:
        return is_generated(body, 0) and not body.islower() and "AAAA" not in body
    return not is_wordy(body) or (
        len(prefix) > 3 and bool(compiled(r"[A-Za-z0-9]{16}").search(body)) and not body.isalpha()
    )


def _is_inside_blob(text: str, start: int) -> bool:
    """Whether a match lies inside encoded data.

    In a long run of Base64, such as an image, any short prefix turns up by chance after a `+` or a `/`.
    """
    before = text[max(0, start - 24) : start]
    return bool(compiled(r"[A-Za-z0-9+/]{23}[+/]").fullmatch(before)) and is_generated(before, 24)
