"""Model-written records with made-up secrets, marked as in `test_secrets_examples`. ⇥ is a tab."""
# ruff: noqa: E501

import json
import re
import time

import pytest

from hippo_engine.secrets import REDACTED, find_secrets, redact
from tests.engine.test_secrets_examples import filled

WITH_SECRETS = r"""
use [⏎ {⏎  "domain": ".example.com",⏎  "hostOnly": false,⏎  "name": "auth_token",⏎  "path": "/",⏎  "session": false,⏎  "storeId": null,⏎  "value": "⟦‹H40›⟧"⏎ },⏎ {⏎  "domain": ".example.com",⏎  "name": "lang",⏎  "value": "en"⏎ }⏎]⏎for the site
[{"domain":".example.com","name":"ct0","path":"/","value":"⟦‹H160›⟧"},{"domain":".example.com","name":"tz","value":"Europe/Berlin"}]
[{"value":"⟦u%3D‹D19›⟧","secure":true,"httpOnly":false,"name":"twid"}]
{"cookies":[{"name":"_x","value":"⟦‹S43›⟧","domain":"example.com","expires":-1}],"origins":[{"localStorage":[{"name":"theme","value":"dark"}]}]}
[{"name":"a","partitionKey":{"topLevelSite":"https://example.com"},"sameSite":"lax","value":"⟦‹A24›⟧"}]
[["name","domain","value"],["auth_token",".example.com","⟦‹A32›⟧"],["lang",".example.com","en"]]
<table><tr><th>Name</th><th>Scope</th><th>Value</th></tr>⏎<tr>⏎ <td>API_KEY</td>⏎ <td>prod</td>⏎ <td class="v">⟦‹A32›⟧</td></tr></table>
Name: li_at⏎Domain: .example.com⏎Path: /⏎Content: ⟦‹A40›⟧
<meta name="csrf-token" id="t" content="⟦‹A40›⟧"><meta name="viewport" content="width=device-width">
aws ssm put-parameter --name /app/db_password --type SecureString --value "⟦Winter2024!⟧" && x --name region --value eu-west-1
INSERT INTO settings (name, at, value) VALUES ('theme', now(), 'dark'), ('smtp_password', now(), '⟦Winter2024!⟧');
[{"hostOnly":false,"sameSite":null,"value":"⟦‹H40›⟧"}]
[{"domain":"example.com","name":"cut","path":"/","value":"⟦‹A30›⟧
# Netscape HTTP Cookie File⏎.example.com⇥TRUE⇥/⇥TRUE⇥1893456000⇥kdt⇥⟦‹A40›⟧⏎#HttpOnly_.example.com⇥FALSE⇥/⇥FALSE⇥0⇥lang⇥en
.example.com TRUE / FALSE 0 li_at ⟦‹S60›⟧
_gh⇥⟦‹L32›⟧⇥.example.com⇥/⇥Session⇥36⇥✓⏎theme⇥dark⇥.example.com⇥/⇥Session⇥9
Name⇥Value⇥Domain⇥Path⇥Size⏎xs⇥⟦‹D2›%3A‹A14›%3A2⟧⇥.example.com⇥/⇥40
"headers": [{"name": "Authorization", "comment": "", "value": "Bearer ⟦‹H32›⟧"}, {"name": "Accept", "value": "text/html"}]
{"value": "theme=dark; sid=⟦‹A26›⟧", "name": "cookie"}
{"value": "⟦‹H32›⟧", "name": "x-api-key"}
{"values":[{"key":"base","value":"https://example.com","type":"default"},{"key":"stripe","enabled":true,"value":"⟦‹A24›⟧","type":"secret"}]}
{"key": "clientSecret", "type": "default", "enabled": true, "value": "⟦‹A28›⟧"}
env:⏎- value: ⟦marmalade⟧⏎  name: DB_PASSWORD⏎- value: production⏎  name: MODE
env:⏎  - name: DB_PASSWORD⏎    # set by ops⏎    description: for the shop⏎    value: "⟦Winter2024!⟧"⏎  - name: BUILD⏎    value: ‹A20›
- name: API_TOKEN⏎  scopes:⏎    - read⏎  value: >-⏎    ⟦‹A32›⟧
variables:⏎  DEPLOY_PASSWORD:⏎    description: "Used at release"⏎    value: "⟦sunshine⟧"⏎  REGION:⏎    value: "eu-west-1"
[{"variable_type":"env_var","key":"SIGNER","protected":false,"value":"⟦‹A20›⟧","masked":true}]
{"Name": "/shop/db", "Type": "SecureString", "Value": "⟦Tr0ub4dor&3⟧", "Version": 1}
[{"ParameterValue": "⟦hunter2x9⟧", "ParameterKey": "DBPassword"}]
variable "db_password" {⏎  type = string⏎  validation {⏎    condition = length(var.db_password) > 8⏎  }⏎  default = "⟦marmalade⟧"⏎}
{"db_password": {"sensitive": true, "type": "string", "value": "⟦‹A16›⟧"}, "region": {"value": "eu-west-1"}}
<add value="⟦hunter2x9⟧" lock="true" key="SmtpPassword"/><add key="Port" value="58700123"/>
<property>⏎<name>db.password</name>⏎<description>For the shop</description>⏎<value>⟦marmalade⟧</value>⏎</property>
<input type="password" class="wide" value="⟦hunter2x9⟧">
name,environment,value⏎DB_PASSWORD,"prod, eu",⟦marmalade⟧⏎REGION,prod,eu-west-1
url,username,password,note⏎https://example.com,kim,⟦Winter2024!⟧,old
| Variable | Used by | Value |⏎|---|---|---|⏎| `API_TOKEN` | the worker | `⟦‹A32›⟧` |⏎| `PORT` | all | `8080` |
NAME          SCOPE   VALUE⏎DB_PASSWORD   prod    ⟦hunter2x9⟧
[{'name': 'sid', 'path': '/', 'httpOnly': True, 'value': '⟦‹L26›⟧'}]
Cookie(version=0, name='x', value='⟦‹A22›⟧', port=None, domain='.example.com')
[EnvVar(value='⟦marmalade⟧', source=None, name='DB_PASSWORD'), EnvVar(value='eu-west-1', name='REGION')]
INSERT INTO users (email, password, role) VALUES ('kim@example.com', '⟦Winter2024!⟧', 'admin');
COPY public.users (id, email, password) FROM stdin;⏎1⇥kim@example.com⇥⟦Winter2024!⟧
kind: Secret⏎metadata:⏎  name: shop-v2⏎data:⏎  stripe: ⟦‹A32›⟧⏎  mode: live
cookies = {⏎  "lang": "en",⏎  "li_at": "⟦‹A32›⟧",⏎}
resource "actions_secret" "x" {⏎  secret_name = "DEPLOY"⏎  plaintext_value = "⟦‹A24›⟧"⏎}
<String><Key>Password</Key><Value ProtectInMemory="True">⟦Winter2024!⟧</Value></String>
await page.getByLabel('Password').fill('⟦Winter2024!⟧')
SetEnvironmentVariable('DB_PASSWORD', '⟦Winter2024!⟧', 'User')
define( 'DB_PASSWORD', '⟦marmalade⟧' );
"""

HARMLESS = r"""
env:⏎- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:⏎      name: db⏎      key: password⏎- name: MODE⏎  value: production
[{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:x"}, {"value": "‹H40›", "name": "BUILD"}]
- name: API_TOKEN⏎  required: true⏎  value: ${{ secrets.API_TOKEN }}
{"key": "token", "type": "secret", "value": "{{token}}"}
{"name": "sid", "domain": "example.com", "value": "<your session id>"}
{"name": "seen", "domain": "example.com", "value": "2026-01-31T10:00:00Z"}
cookies.set({name: "sid", httpOnly: true, value: sessionToken})
<Input name="password" type="password" value={password} />
Field(name="password", required=True, default=fallback)
variable "db_password" {⏎  sensitive = true⏎}⏎variable "region" {⏎  default = "eu-west-1"⏎}
| Variable | Meaning | Default |⏎|---|---|---|⏎| `API_TOKEN` | For the worker | none |⏎| `MAX_TOKENS` | A limit | 16384000 |
aws ssm put-parameter --name db_password --type SecureString --value "$DB_PASSWORD"
INSERT INTO settings (name, value) VALUES ('api_token', :token), ('password', ?)
fields = ["password", "address1", "token", "createdAt"]
kind: ConfigMap⏎data:⏎  build: ‹A20›
name,value⏎commit,‹H40›
"""


def examples(lines):
    return [filled(line).replace("⇥", "\t") for line in lines.strip().splitlines()]


def in_a_string(text):
    return json.dumps({"output": text}, ensure_ascii=False)


@pytest.mark.parametrize("marked", examples(WITH_SECRETS), ids=lambda text: text[:30])
def test_only_the_value_of_a_secret_record_is_redacted(marked):
    assert redact(re.sub("[⟦⟧]", "", marked)).text == re.sub("⟦.*?⟧", REDACTED, marked)


@pytest.mark.parametrize("marked", examples(WITH_SECRETS), ids=lambda text: text[:30])
def test_a_record_is_read_inside_a_json_string(marked):
    redacted = redact(in_a_string("Got:\n" + re.sub("[⟦⟧]", "", marked) + "\n")).text
    assert [secret for secret in re.findall("⟦(.*?)⟧", marked) if secret in redacted] == []


def test_a_record_is_read_inside_two_strings():
    marked = in_a_string(in_a_string(examples(WITH_SECRETS)[1]))
    assert redact(re.sub("[⟦⟧]", "", marked)).text == re.sub("⟦.*?⟧", REDACTED, marked)


@pytest.mark.parametrize("text", examples(HARMLESS), ids=lambda text: text[:30])
def test_a_record_without_a_secret_is_left_alone(text):
    assert redact(text) == (text, ())


@pytest.mark.parametrize(
    "piece", ["{", 'value="', "value=\\'", "a:\n", "- ", " ", "\t", "a\t", "<a>", "a,", '"', "\n", " TRUE /", "\\", "a"]
)
def test_a_long_text_of_one_piece_is_scanned_quickly(piece):
    started = time.process_time()
    redact("/ name,value\n" + piece * (100_000 // len(piece)))
    assert time.process_time() - started < 3


@pytest.mark.parametrize("start", ["-   ", "- \n", "- \t", "  -  "])
def test_a_list_item_with_extra_space_after_its_dash_is_scanned_to_its_end(start):
    assert not find_secrets(f"{start}scrypt is the default")
    assert find_secrets(f"{start}name: DB_PASSWORD\n      value: Xk29vmQ7rLp4")
