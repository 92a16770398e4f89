"""Model-written texts with made-up secrets, and texts that only look as if they had one.

A line is one text. ⟦ ⟧ marks what must be redacted and ⏎ is a line break. ‹A32› becomes 32 random letters of alphabet
A, so that no token stands in this file.
"""

import random
import re
import string

from hippo_engine.secrets import REDACTED, redact

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "A": ALPHANUMERIC,
    "B": ALPHANUMERIC + "+/",
    "D": string.digits,
    "H": "0123456789abcdef",
    "L": string.ascii_lowercase + string.digits,
    "S": ALPHANUMERIC + "-_",
    "U": string.ascii_uppercase + "234567",
}

WITH_SECRETS = r"""
Deploys fail unless you export GITHUB_TOKEN=⟦ghp_‹A36›⟧ first.
aws configure set aws_secret_access_key ⟦‹B40›⟧
Use ⟦AKIA‹U16›⟧ / ⟦‹B40›⟧ for the backup bucket.
redis://:⟦s3cr3tPass⟧@cache.example.com:6379/0
amqp://worker:⟦p@ss/w0rd#1⟧@mq.example.com/vhost
Server=db.example.com;Database=app;User Id=sa;Password=⟦Tr0ub4dor&3⟧;Encrypt=true
DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=⟦‹B86›==⟧;EndpointSuffix=example.net
jdbc:mysql://db.example.com/app?user=app&password=⟦sunshine⟧&useSSL=true
curl -H "Authorization: Bearer ⟦‹H40›⟧" https://api.example.com
curl -H 'X-Api-Key: ⟦‹H8›-‹H4›-‹H4›-‹H4›-‹H12›⟧' https://api.example.com
Authorization: Basic ⟦YWRtaW46aHVudGVyMg==⟧
Cookie: theme=dark; sessionid=⟦‹L32›⟧; lang=en
Set-Cookie: connect.sid=⟦s%3A‹A32›.‹A20›⟧; Path=/; HttpOnly
mysql -h db.example.com -u root -p⟦Winter2024!⟧ shop
mysqldump --user=backup --password=⟦marmalade⟧ shop > shop.sql
PGPASSWORD=⟦letmein⟧ psql -h localhost
sshpass -p '⟦blue whale 42⟧' ssh deploy@host.example.com
docker login -u ci -p ⟦‹A18›⟧ registry.example.com
curl -u deploy:⟦k9Lm2xQz⟧ https://ci.example.com/job
redis-cli -h cache -a ⟦foobared99⟧ ping
database:⏎  user: app⏎  password: ⟦tangerine⟧⏎  port: 5432
- name: DB_PASSWORD⏎  value: "⟦Xk29!plq⟧"
[smtp]⏎password = "⟦abcd efgh ijkl mnop⟧"
<server><username>ci</username><password>⟦Zx81-kq0v⟧</password></server>
<add key="StripeSecret" value="⟦‹A24›⟧" />
const apiKey = '⟦‹A32›⟧';
private static final String DB_PASSWORD = "⟦orcl#2019⟧";
let client_secret: &str = "⟦‹S34›⟧";
{"client_id": "web", "client_secret": "⟦‹H32›⟧", "scope": "read"}
body was "{\"password\":\"⟦n0tS0Secret⟧\",\"user\":\"kim\"}"
define('DB_PASSWORD', '⟦wp!9s8d7f⟧');
SECRET_KEY = '⟦django-insecure-x7!k@2(m#p9$q&w^e*r)t_y+u=i-o0a1s2d3f4g5h6⟧'
secret_key_base: ⟦‹H128›⟧
Post alerts to https://hooks.slack.com/services/⟦T‹U8›/B‹U8›/‹A24›⟧ on failure.
https://discord.com/api/webhooks/123456789012345678/⟦‹S68›⟧
https://acme.example.net/c/f.zip?sv=2022-11-02&sp=r&sig=⟦‹A43›%3D⟧
https://api.example.com/v1/items?api_key=⟦‹L24›⟧&page=2
machine api.example.com login kim password ⟦rosebud⟧
//registry.example.com/:_authToken=⟦‹H8›-‹H4›-‹H4›-‹H4›-‹H12›⟧
The staging password is ⟦hunter2x9⟧, rotate it monthly.
The password for the admin account on staging is ⟦Qw3rty!99⟧.
I changed the wifi password to ⟦Lemon-Tree-77⟧ yesterday
Our Datadog API key is ⟦‹H32›⟧ and it needs the EU site.
Log in with admin / ⟦Sup3rS3cret!⟧ on the dashboard.
use token ⟦‹A30›⟧ when calling the billing service
-----BEGIN RSA PRIVATE KEY-----⏎⟦‹B64›⏎‹B64›⏎‹B10›==⟧⏎-----END RSA PRIVATE KEY-----
"private_key": "-----BEGIN PRIVATE KEY-----\n⟦‹B64›\n‹B64›\n‹B22›=⟧\n-----END PRIVATE KEY-----\n"
-----BEGIN OPENSSH PRIVATE KEY-----⏎⟦‹B70›⏎‹B13›⟧
jwt ⟦eyJ‹S30›.eyJ‹S60›.‹S43›⟧ expired at noon
CREATE USER app WITH PASSWORD '⟦pelican⟧';
ALTER USER 'root'@'%' IDENTIFIED BY '⟦R00t!pw⟧';
kubectl create secret generic db --from-literal=password=⟦S3cure-pw⟧
ENV API_TOKEN ⟦‹A20›⟧
requests.get(url, auth=("kim", "⟦opensesame⟧"))
os.environ.get("DB_PASSWORD", "⟦fallback-Pw1⟧")
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-⟦pgS3cret⟧}
{"auths": {"registry.example.com": {"auth": "⟦‹A38›==⟧"}}}
**Password:** `⟦Maple#Syrup8⟧`
数据库密码是⟦Abc12345x⟧，不要外传
https://api.telegram.org/⟦bot‹D10›:AA‹S33›⟧/sendMessage
git clone https://oauth2:⟦glpat-‹S20›⟧@git.example.com/a/b.git
SENTRY_DSN=https://⟦‹H32›⟧@o1.ingest.example.io/42
keytool -list -keystore app.jks -storepass ⟦andr01d!⟧
$env:OPENAI_API_KEY = "⟦sk-proj-‹S80›⟧"
factory.setPassword("⟦rabbitfoot⟧");
JWT_SECRET=⟦my-super-secret-jwt-key-2024⟧
DB_PASS=⟦correct-horse-battery-staple⟧
X-Vault-Token: ⟦s.‹A24›⟧
ngrok config add-authtoken ⟦‹A27›_‹A21›⟧
spring.datasource.password=⟦Harbor!Light7⟧
app.jwt.secret: ⟦‹B43›=⟧
export TF_VAR_db_password='⟦p4$$w0rd(x)⟧'
$db_pass = '⟦mango season⟧';
'password' => '⟦Laravel#88⟧',
:api_key => "⟦‹H32›⟧"
Password := "⟦gopher-2-gopher⟧"
#define WIFI_PASSWORD "⟦homenet4455⟧"
wpa_passphrase=⟦purplemonkeydishwasher⟧
PrivateKey = ⟦‹B43›=⟧
client-key-data: ⟦‹B120›⟧
data:⏎  password: ⟦cGFzc3dvcmQxMjM=⟧
helm install db --set auth.rootPassword=⟦r00tR00t⟧,auth.database=app
docker run -e MYSQL_ROOT_PASSWORD=⟦my-secret-pw1⟧ -d mysql
terraform apply -var="db_password=⟦Gr33nT3a⟧"
java -Djavax.net.ssl.keyStorePassword=⟦st0rePw!⟧ -jar app.jar
az login --service-principal -u app -p ⟦‹A3›8Q~‹S34›⟧ --tenant t
mongosh "mongodb+srv://svc:⟦M0ng0%40Pass⟧@c0.example.net/app"
wget --user=kim --password ⟦pineapple⟧ https://example.com/f
twine upload -u __token__ -p ⟦pypi-AgEI‹S80›⟧
net use Z: \\files\share /user:kim ⟦Summer2025!⟧
rabbitmqctl add_user app ⟦R4bb1tMQ⟧
echo "⟦‹A24›⟧" | docker login -u ci --password-stdin
npm config set //registry.example.com/:_authToken ⟦‹A36›⟧
gpg --batch --passphrase "⟦we love long walks⟧" -d f.gpg
headers = {"Authorization": "Token ⟦‹H40›⟧"}
req.Header.Set("X-Auth-Token", "⟦‹A28›⟧")
PRIVATE-TOKEN: ⟦‹S20›⟧
Ocp-Apim-Subscription-Key: ⟦‹H32›⟧
Proxy-Authorization: Basic ⟦dXNlcjpwYXNzdzByZA==⟧
authorization: ⟦‹A40›⟧
https://bucket.example.com/a?X-Amz-Expires=300&X-Amz-Signature=⟦‹H64›⟧
https://app.example.com/cb#access_token=⟦‹S40›⟧&token_type=bearer
otpauth://totp/Acme:kim?secret=⟦‹U32›⟧&issuer=Acme
https://example.webhook.office.com/webhookb2/⟦‹H8›-‹H4›@‹H8›/IncomingWebhook/‹H32›/‹H8›⟧
my password's ⟦Fluffy2019⟧ btw
The root pw on the build box is ⟦t0ps3cret⟧
We use ⟦Gx7!pq22Lm⟧ as the admin password.
Password for the vault: ⟦violet-anchor-muffin-92⟧
The passphrase is "⟦correct horse battery staple⟧".
user kim, password ⟦Kx9#mP2v⟧, port 22
here's the key: ⟦‹A32›⟧
The webhook secret was rotated to ⟦‹H40›⟧ on Monday.
The PIN for the signing token is ⟦482913⟧.
Das Passwort lautet ⟦Sommer2024!⟧
| staging | password | ⟦St4ging!x⟧ |
<property name="hibernate.connection.password">⟦h1bern8!⟧</property>
<Resource name="jdbc/x" username="app" password="⟦tomcatpw9⟧"/>
<ApiKey>⟦‹H32›⟧</ApiKey>
{"accessToken":"⟦‹S64›⟧","refreshToken":"⟦‹S64›⟧","expiresIn":3600}
{ "SecretAccessKey": "⟦‹B40›⟧", "SessionToken": "⟦‹B200›⟧" }
{'db': {'passwd': '⟦qwerty⟧'}}
password:⏎  ⟦N3xtLine!⟧
variable "db_password" {⏎  default = "⟦Terra4m!x⟧"⏎}
APP_KEY=⟦base64:‹B43›=⟧
ENCRYPTION_KEY=⟦‹H64›⟧
OPENAI_KEY=⟦‹A20›⟧
PRIVATE_KEY=⟦0x‹H64›⟧
MNEMONIC="⟦abandon ability able about above absent absorb abstract absurd abuse access accident⟧"
new Stripe('⟦sk_live_‹A24›⟧')
SLACK=⟦xoxb-‹D12›-‹D13›-‹A24›⟧
⟦SG.‹S22›.‹S43›⟧ is the mail one
(⟦AIza‹S35›⟧)
⟦github_pat_‹A22›_‹A59›⟧
jwt.sign(payload, "⟦sh4red-s1gning-k3y⟧")
DriverManager.getConnection(url, "scott", "⟦t1ger!⟧")
-----BEGIN EC PRIVATE KEY----- ⟦‹B64› ‹B64› ‹B12›⟧ -----END EC PRIVATE KEY-----
ODBC: Driver={SQL};UID=app;PWD=⟦{a;b9Xz!}⟧;
DB_PASSWORD=⟦$uperS3cret⟧
cache:6380,password=⟦‹B43›=⟧,ssl=True
The CI job broke because NPM_TOKEN (⟦npm_‹A36›⟧) had expired.
Worked after setting `HF_TOKEN=⟦hf_‹A34›⟧` in the shell.
Staging login: qa@example.com / ⟦Testing#2025⟧
Username: admin⏎Password: ⟦Gr@fana2024⟧
user=svc_etl pass=⟦Etl!2023x⟧ host=db.example.com
host=db port=5432 user=app password=⟦elephant⟧ dbname=shop
psycopg2.connect(host="db", user="app", password="⟦blueberry⟧")
mysql://root:⟦r00t⟧@127.0.0.1/test
ftp://anon:⟦Pa55-word⟧@ftp.example.com
HTTPS_PROXY=http://kim:⟦Pr0xy%21⟧@proxy.example.com:8080
pip install --index-url https://ci:⟦‹A24›⟧@pypi.example.com/simple pkg
sqlserver://db:1433;user=sa;password=⟦yourStrong(!)Pw9⟧
sasl.jaas.config=PlainLoginModule required username="K" password="⟦‹B64›⟧";
Endpoint=sb://a.example.net/;SharedAccessKeyName=Root;SharedAccessKey=⟦‹B43›=⟧
curl --header "apikey: ⟦‹L32›⟧" example.com
curl -d 'grant_type=password&username=kim&password=⟦Hunter22⟧' example.com
curl --user api:⟦key-‹H32›⟧ example.com
curl -u ⟦‹A32›⟧: https://api.example.com/charges
curl -H "Authorization: Bearer ⟦abc123def456ghi789⟧"
x-goog-api-key: ⟦‹S39›⟧
X-CSRF-Token: ⟦‹A32›⟧
Cookie: JSESSIONID=⟦‹H32›⟧
session_id=⟦‹A32›⟧
mysql -uroot -p'⟦my p@ss⟧' -e 'select 1'
mongodump --username root --password ⟦M0ng0Adm1n⟧ --out /b
psql "password=⟦Zebra_Stripes⟧ user=x"
plink -pw ⟦Putty#1x⟧ kim@host
gh auth login --with-token <<< ⟦‹H40›⟧
kubectl config set-credentials ci --token=⟦‹L6›.‹L16›⟧
kubeadm join 10.0.0.1:6443 --token ⟦‹L6›.‹L16›⟧ --discovery-token-ca-cert-hash sha256:‹H64›
git config github.token ⟦‹H40›⟧
heroku config:set SESSION_SECRET=⟦keyboardcatonthemoon⟧
set PASSWORD=⟦Batch99x⟧
setx API_KEY "⟦‹A30›⟧"
set -gx OPENAI_API_KEY ⟦‹A40›⟧
ansible_become_pass: ⟦Ans1ble⟧
ansible_ssh_pass=⟦vagrant123⟧
smtp_password: '⟦it''s-a-Secr3t⟧'
auth: { user: 'bot', pass: '⟦mailpass1⟧' }
secrets:⏎  stripe: ⟦‹A32›⟧
api_keys = ["⟦‹A24›⟧", "⟦‹A24›⟧"]
token = "⟦‹H8›-‹H4›-‹H4›-‹H4›-‹H12›⟧"
val apiSecret: String = "⟦‹A22›⟧"
NSString *apiKey = @"⟦‹H32›⟧";
var password = []byte("⟦g0lang-pw⟧")
SecretStr password = SecretStr("⟦pyd4ntic!⟧")
os.environ["ANTHROPIC_API_KEY"] = "⟦‹A40›⟧"
props.put("password", "⟦kafka-s3cret⟧");
AWS_SECRET_ACCESS_KEY: ⟦wJalr/‹B34›⟧
aws_secret_access_key = ⟦/‹B39›⟧
_auth=⟦‹B30›==⟧
npmAuthToken: "⟦‹A36›⟧"
signing.password=⟦gradle#pw⟧
I reset it; new password: ⟦Tiger.Lily.44⟧
pw: ⟦hunter2⟧
the passcode is ⟦739201⟧
Set the admin password to '⟦orange juice 9⟧' and restart.
The secret for signing cookies is ⟦‹A32›⟧
The API token for staging (⟦‹H32›⟧) only has read scope.
Remember the Redis password — ⟦r3d1sR0cks⟧ — differs in prod.
The password I used was ⟦Monday$123⟧
Our license key is ⟦‹U5›-‹U5›-‹U5›-‹U5›⟧
la contraseña es ⟦Verano2024⟧
le mot de passe est ⟦Soleil!23⟧
-----BEGIN PGP PRIVATE KEY BLOCK-----⏎⏎⟦‹B64›⏎‹B30›⏎=‹B4›⟧⏎-----END PGP PRIVATE KEY BLOCK-----
key: |⏎  -----BEGIN PRIVATE KEY-----⏎  ⟦‹B64›⏎  ‹B64›⟧⏎  -----END PRIVATE KEY-----
⟦‹B64›⏎‹B40›==⟧⏎-----END RSA PRIVATE KEY-----
{"kty":"oct","k":"⟦‹S43›⟧"}
⟦sk-ant-api03-‹S93›AA⟧
⟦dop_v1_‹H64›⟧, ⟦shpat_‹H32›⟧ and ⟦dapi‹H32›⟧
https://maps.example.com/api?key=⟦‹A30›⟧
Terraform needs CLOUDFLARE_API_TOKEN=⟦‹S40›⟧ in the environment or plan hangs.
The nightly job uses mongodb://report:⟦N1ghtly-Rep0rt⟧@m1.example.com,m2.example.com/app?replicaSet=rs0
CELERY_BROKER_URL="rediss://default:⟦‹A32›⟧@redis.example.com:6380"
smtp+tls://apikey:⟦‹A28›⟧@mail.example.com:587
Data Source=ora1;User ID=hr;Pwd=⟦Hr_2024x⟧;
dsn := "app:⟦g0pher!⟧@tcp(db:3306)/shop"
git remote set-url origin https://⟦‹H40›⟧@git.example.com/a/b
wget --header="Authorization: Bearer ⟦‹S48›⟧" https://example.com/a
axios.defaults.headers.common['Authorization'] = 'Bearer ⟦‹A36›⟧';
> DD-API-KEY: ⟦‹H32›⟧
X-Hasura-Admin-Secret: ⟦hasura-Adm1n-77⟧
cookie: _app_session=⟦‹A60›--‹H20›⟧
mariadb-dump -u wp -p⟦W0rdPr3ss⟧ wp
sshpass -p⟦raspberry⟧ scp a pi@host:
influx setup --username kim --password '⟦Infl8x Pass⟧' --force
vercel deploy --token ⟦‹A24›⟧ --prod
dotnet nuget push a.nupkg --api-key ⟦‹L46›⟧
sqlcmd -S db -U sa -P "⟦Sql$erver19⟧"
openssl pkcs12 -export -passout pass:⟦exp0rtMe⟧ -out a.p12
snowsql -a acme -u kim -o password=⟦Sn0wfl@ke⟧
smbclient //nas/share -U kim%⟦N4sPass⟧
docker build --build-arg NPM_TOKEN=⟦‹A36›⟧ .
environment:⏎  - RABBITMQ_DEFAULT_PASS=⟦bunnyhop⟧⏎  - TZ=UTC
grafana:⏎  adminPassword: ⟦prom-0perator⟧
stringData:⏎  api-token: ⟦‹L32›⟧
[pypi]⏎username = kim⏎password = ⟦sunflowerseed⟧
[client]⏎password=⟦My.Cnf.9⟧
oauth_token: ⟦‹H40›⟧
<connectionStrings><add connectionString="Server=a;Password=⟦W3b.Config⟧;" /></connectionStrings>
<wsse:Password Type="text">⟦S0apy!⟧</wsse:Password>
{"db":{"user":"app","pass":"⟦j50n-Pass⟧"}}
{"name":"WEBHOOK_SECRET","value":"⟦‹H48›⟧"}
{\n  \"api_key\": \"⟦‹A26›⟧\"\n}
app.config["SECRET_KEY"] = "⟦‹H48›⟧"
const JWT_SECRET = process.env.JWT_SECRET || '⟦shhh-d0nt-tell⟧';
config.secret_token = '⟦‹H64›⟧'
static let clientSecret = "⟦‹A40›⟧"
Credentials.basic("kim", "⟦0kHttp!pw⟧")
storePassword '⟦andr0idStore⟧'
FLASK_SECRET=⟦‹B32›⟧ flask run
MAPS_KEY: ⟦‹A28›⟧
ERROR auth failed for key ⟦‹A32›⟧ (401)
Incorrect API key provided: ⟦sk-‹A48›⟧.
The shared test account's password is ⟦Blue$ky2025⟧ (don't change it).
FYI the new sudo password on the runners is ⟦ch4ngeM3now⟧
Kim said the keystore passphrase was "⟦open the pod bay⟧"
To unlock the PDF use the password ⟦Inv0ice-2025⟧.
Admin panel: user root, pwd ⟦Zx!9cvbn⟧
The bot token is ⟦‹D10›:AA‹S33›⟧
My OpenWeather key is ⟦‹H32›⟧
The client secret we got from Okta is ⟦‹S40›⟧
Password -> ⟦Arr0w!pass⟧
Use ⟦Temp#4821x⟧ to log in to the VPN.
⟦glpat-‹S20›⟧ works for the registry too
set ⟦hvs.‹S90›⟧ as the root one
⟦xapp-1-A‹U10›-‹D13›-‹H64›⟧
⟦whsec_‹A32›⟧ signs the events
⟦ya29.a0‹S120›⟧
⟦gsk_‹A52›⟧;⟦pplx-‹A48›⟧
⟦ATATT3xFfGF0‹S150›=‹H8›⟧
id_token=⟦eyJhbGciOiJSUzI1NiJ9.eyJ‹S80›.‹S86›⟧&state=a
https://fn.example.net/api/run?code=⟦‹S54›==⟧
https://storage.example.com/o?X-Goog-Signature=⟦‹H128›⟧
https://ci.example.com/job/x/build?token=⟦buildMe2024⟧
machine git.example.com⏎  login ci⏎  password ⟦‹A20›⟧
//npm.example.com/:_password="⟦‹B22›==⟧"
PEM="-----BEGIN RSA PRIVATE KEY-----\\n⟦‹B64›\\n‹B40›⟧
admin:⟦$apr1$‹A8›$‹A22›⟧
The importer only works with AIRTABLE_PAT=⟦pat‹A14›.‹H64›⟧ set.
Put `MAILGUN_SMTP_PASSWORD=⟦‹H32›-‹H8›-‹H8›⟧` in the secrets file.
export AZURE_STORAGE_KEY="⟦‹B86›==⟧"
LDAP_BIND_PASSWORD: ⟦Dir3ctory!⟧
neo4j+s://neo4j:⟦‹S43›⟧@graph.example.io
clickhouse://default:⟦cl1ckH0use⟧@ch.example.com:9440/logs?secure=1
Cloning https://x-access-token:⟦ghs_‹A36›⟧@github.com/acme/app.git timed out
rtsp://admin:⟦Cam12345⟧@192.0.2.10:554/stream
Host=pg;Username=api;Password=⟦npgsqlrocks⟧;Pooling=true
jdbc:postgresql://pg/app?ssl=true&password=⟦Jdbc%21pw7⟧
curl -s -H "Authorization: token ⟦‹H40›⟧" example.com
curl -H "Api-Token: ⟦‹A25›⟧" example.com
curl -sSu 'elastic:⟦‹A20›⟧' localhost:9200
Authorization: ApiKey ⟦‹B58›==⟧
"Cookie": "auth=⟦‹A44›⟧; tz=UTC"
mysqladmin -u root -p⟦Adm1n_db⟧ status
redis-cli --pass ⟦R3disPass⟧ info
argocd login cd.example.com --username admin --password ⟦‹A16›⟧
docker login --username=kim --password=⟦whalesong⟧ hub.example.com
aws rds create-db-instance --master-user-password ⟦Rds-Mast3r⟧ --engine postgres
sonar-scanner -Dsonar.token=⟦‹H40›⟧
ldapsearch -D cn=admin -w ⟦ld4pAdmin⟧ -b dc=example
zip -P ⟦Z1pIt!up⟧ out.zip a.txt
ssh-keygen -t ed25519 -N '⟦long walk home 3⟧' -f k
echo 'deploy:⟦D3pl0y#⟧' | sudo chpasswd
mc alias set s3 https://s3.example.com minio ⟦M1nioSecret99⟧
production:⏎  secret_key: ⟦‹A50›⟧⏎  debug: false
basic_auth:⏎  username: prom⏎  password: ⟦scrapeme⟧
[default]⏎aws_session_token = ⟦‹B180›⟧
[registry]⏎token = "⟦‹A32›⟧"
<entry key="db.password">⟦Entry#77⟧</entry>
<meta-data android:name="com.example.API_KEY" android:value="⟦‹A39›⟧"/>
{"username":"ops","password":"⟦p@ssW0rd\"x⟧"}
{"credentials": {"secretKey": "⟦‹B40›⟧"}}
openai.api_key = "⟦‹A48›⟧"
$apiToken = "⟦‹L40›⟧";
std::string password = "⟦cppS3cret⟧";
Redis.new(host: "r", password: "⟦rubyred⟧")
builder.password("⟦Bu1lder!⟧").build()
smtp.login("bot@example.com", "⟦mail pass 2x⟧")
hmac.new(b"⟦‹A32›⟧", body, sha256)
WEBHOOK=https://hooks.slack.com/services/⟦T‹U10›/B‹U10›/‹A24›⟧
https://chat.example.com/hooks/⟦‹L26›⟧
https://cdn.example.com/v.mp4?Expires=1700000000&Signature=⟦‹S80›⟧&Key-Pair-Id=K1
GET /v2/data?apikey=⟦‹U16›⟧ 200
The Jenkins admin password is now ⟦J3nk1ns!2025⟧.
Their sandbox password was ⟦Welcome1⟧ until Friday.
password for db2 = ⟦Ibm#Db2x⟧
I think the passphrase might be ⟦Gl4cier-Moss⟧
Try the token ⟦‹A40›⟧ against staging.
The Algolia admin key is ⟦‹H32›⟧; the search one is public.
Test user: ana@example.com, password "⟦Ana12345⟧"
Wi-Fi password: ⟦Guest-Net-2025⟧
Root login is root:⟦T00r!box⟧
secret=⟦‹A16›⟧
⟦sk-svcacct-‹S100›⟧
⟦rk_live_‹A40›⟧ is the restricted one
⟦ASIA‹U16›⟧ expired
⟦lin_api_‹A40›⟧ and ⟦ntn_‹D11›‹A35›⟧
⟦tskey-auth-‹A12›-‹A32›⟧
⟦AGE-SECRET-KEY-1‹U58›⟧
⟦dckr_pat_‹S27›⟧
⟦M‹A25›.‹A6›.‹S38›⟧ runs the bot
anon=⟦eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJ‹S120›.‹S43›⟧
-----BEGIN ENCRYPTED PRIVATE KEY-----⏎⟦‹B64›⏎‹B64›⟧⏎...
"-----BEGIN PRIVATE KEY-----\n" +⏎"⟦‹B64›\n" +⏎"‹B64›⟧\n" +⏎"-----END PRIVATE KEY-----"
.dockerconfigjson: ⟦eyJhdXRocyI6‹B80›⟧
TOTP seed is ⟦‹U32›⟧
CREATE ROLE ro LOGIN PASSWORD '⟦readonly7⟧';
NEXTAUTH_SECRET=⟦‹B43›=⟧ # openssl rand
"""

HARMLESS = r"""
Fixed in commit ‹H40›, see also ‹H7›.
The request id is ‹H8›-‹H4›-‹H4›-‹H4›-‹H12›.
image: app@sha256:‹H64›
"integrity": "sha512-‹B86›=="
export GITHUB_TOKEN=$(gh auth token)
token: ${{ secrets.GITHUB_TOKEN }}
api_key = os.environ["OPENAI_API_KEY"]
password = getpass.getpass()
const token = req.headers.authorization?.split(' ')[1];
connect(user=user, password=password, host=host)
connect(password=cfg.db_password)
Set max_tokens=4096 or the reply is cut; token_count: 1234567
the token is expired and the password is incorrect
Authorization: Bearer <your-token>
Authorization: Bearer YOUR_ACCESS_TOKEN
postgres://user:password@localhost:5432/db
postgres://app:${DB_PASSWORD}@db/app
mysql -u root -p shop
docker run -p 8080:80 -u 1000:1000 mysql
docker run --name mysql -p3306:3306 mysql:8
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
ANTHROPIC_API_KEY=sk-ant-...
password: str = Field(min_length=8)
{"password": "Password must be at least 8 characters"}
secretName: wildcard-tls-2024
existingSecret: postgres-creds
secret: grafana-admin-v2
cache key: v2-deps-linux-amd64-node20
key: ${{ runner.os }}-pip-${{ hashFiles('**/requirements.txt') }}
PWD=/home/dev/app
The password is hashed with argon2id; the key is AES-256-GCM.
The password is base64-encoded in the manifest.
The API key is `X-Api-Key`, not a query parameter.
Pass --password-stdin to docker login instead of -p.
Use --token to authenticate and --password when asked.
Keys start with -----BEGIN PRIVATE KEY----- and end with the matching line.
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI‹B43› is the public key
eos_token="<|endoftext|>", pad_token="[PAD]"
fetch(url, {credentials: "same-origin"})
auth: oauth2-proxy
the first pass: O(n2) scan
Primary key is user_id2 and the sort key is created_at
Use sk-learn-compatible-estimator-wrappers for pipelines.
git@github.com:acme/app.git and ssh://git@host.example.com:2222/app
http://localhost:3000/@vite/client
The token was added in ‹H40›.
Idempotency-Key: ‹H8›-‹H4›-‹H4›-‹H4›-‹H12›
password_hash = bcrypt.hashpw(pw, salt)
Password: must contain a digit
GPG_KEY=‹H16› is the id of the signing key
token = lexer.next_token()
tokens: 128000, token_limit=200000
password = request.form["password"]
self.api_key = api_key or settings.API_KEY
password: z.string().min(8)
password: !vault |
secret: ${{ secrets.WEBHOOK }}
private val token: String? = null
apiKey: process.env.API_KEY!,
password = password1
Pass the token via the GH_TOKEN variable, e.g. GH_TOKEN=$MY_PAT gh pr list
The password field is type="password" and autocomplete="current-password".
Passwords are hashed with PBKDF2-SHA256 at 600000 rounds.
The access token is valid for 3600s.
The refresh token is single-use; the secret is 256-bit.
The key is user:123:profile in Redis.
S3 key: uploads/2024/01/‹H8›.png
cache_key = "‹A24›"
key = "‹H40›"
nextPageToken: "‹A30›"
ssh -p 2222 deploy@host and scp -P 2222 file host:
mkdir -p build/mysql && cp -p a b
mysql --protocol=tcp -P3306 -uroot
curl -u "$USER:$PASS" https://example.com
persist-credentials: false
id-token: write
secrets: inherit
password_min_length: 12
PASSWORD_RESET_TIMEOUT=259200
The test passes: test_login_v2 is green. 12 passed, pass=12 fail=0
Token: TokenKind::Ident2
Invalid token: line12:col4
tokenizer = "cl100k_base"
The secret is stored in 1Password under Engineering.
The password is in Bitwarden.
The password is rotated.
author: kim2024, authority: login.example.com
Auth is Auth0 now, not Cognito.
keyboard key: ArrowUp, hotkey=Ctrl+Shift+F5
See commit ‹H40› for the API key rotation fix.
The API key bug was fixed in ‹H40›.
STRIPE_PUBLISHABLE_KEY=pk_live_‹A24›
-----BEGIN CERTIFICATE-----⏎‹B64›⏎-----END CERTIFICATE-----
SORT_KEY=created2024
bypass=cloudflare2 compass: north2east
git log --author=kim --pass-through v1.2.3
"js-tokens": "^4.0.0", "jsonwebtoken": "9.0.2", "next-auth": "5.0.0-beta.25"
google-auth==2.29.0 tiktoken>=0.7 jsonwebtoken@9.0.2
src/auth/token.ts:42:13 error in password.py:118
Rotate the token every 90 days; token TTL is 15min.
The token bucket refills at 100req/s.
The password must be 12+ characters with 1 symbol.
Reset password e2e-tests are flaky on Node18.
The password reset link uses a UUIDv4.
The password is passed to psycopg2 as a keyword.
Upgrade the password library to bcrypt5 first.
The secret is mounted at /run/secrets/db.
Password is `None` when the keyring is locked.
The default password is `postgres`.
Bearer tokens expire; Basic authentication/authorization is off.
password: ********
password=<PASSWORD>
api_key: "{{ vault_api_key }}"
api_key = "your_api_key_here"
API_KEY=REPLACE_WITH_REAL_KEY
token="ghp_your_token_here"
token: ghp_XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX
password=%s
password = f"{prefix}-{suffix}"
secret = base64.b64decode(raw)
const secret = await getSecret("prod/db2");
password: Optional[str] = None
Password string `json:"password"`
def login(user: str, password: str) -> Token:
if password == confirm: save()
PASSWORD_FILE=/run/secrets/pw
TOKEN_URL=https://auth.example.com/oauth2/token
SECRET_NAME=prod-db-2024
secretKeyRef:⏎  name: db⏎  key: password
private_key = ed25519.Ed25519PrivateKey.generate()
private_key: ~/.ssh/id_ed25519
signing_key = key2
AUTH_TOKEN=
DB_PASSWORD=⏎DB_HOST=db01.example.com
password:⏎  type: string
max_token=8192 num_tokens=1000000 input_token: 123456
Use the key F12 or Ctrl+K; the map key is Int64.
Checkpoint key: ckpt_2024_06_01_step12000
The session id ‹H8›-‹H4›-‹H4›-‹H4›-‹H12› is in the log.
KMS key arn:aws:kms:us-east-1:123456789012:key/‹H8›-‹H4›-‹H4›-‹H4›-‹H12›
Host key fingerprint is SHA256:‹B43›
The key class is OAuth2AuthorizationCodeGrantRequestEntityConverter
mysql -p prompts for the password; mysql -pPASSWORD does not.
mysqldump -port is not an option
The test should pass with python3.12 now.
Tests pass on x86_64 but not arm64.
https://example.com:8443/path?email=kim@example.com
ERROR 1045: Access denied for user 'root'@'localhost' (using password: YES)
FATAL: password authentication failed for user "app2"
Revert ‹H40› because the token cache broke.
ETag: "‹H32›"
uses: actions/checkout@‹H40› # v4
pkg==1.2 --hash=sha256:‹H64›
trace_id=‹H32› span_id=‹H16›
client_id=‹H8›-‹H4›-‹H4›-‹H4›-‹H12›
The secret id is ‹H8›-‹H4›-‹H4›-‹H4›-‹H12› in the vault.
password: ${DB_PASSWORD}
password: "<%= ENV['DB_PASSWORD'] %>"
token: !secret github_token
--password "$PGPASSWORD"
--token=<token>
Authorization: Bearer {token}
Authorization: Bearer $ACCESS_TOKEN
headers["Authorization"] = "Bearer " + token
redis://:<password>@host:6379
apiKey = config.get("apiKey")
token = jwt.encode(claims, key, algorithm="HS256")
secret := os.Getenv("SECRET")
let password = std::env::var("PASSWORD")?;
password = data.aws_ssm_parameter.db.value
password = random_password.db1.result
api_key=api_key, timeout=30
accessToken: tokens.access_token,
token: string;
password: ""
tokenizer_config: {"unk_token": "<unk>", "mask_token": "[MASK]"}
The context is 200k tokens; one token is ~4 chars.
The GitHub token is read-only on forks.
A password is required for sudo on macOS14.
The password prompt hangs under tmux3.4.
The API key is rate-limited to 60rpm.
The signing key is RSA-4096, stored in KMS.
Secret scanning flagged test_fixtures2.py wrongly.
Passwordless login needs WebAuthn2.
Use password_hash() with PASSWORD_ARGON2ID.
The foreign key fk_orders_user_id_2024 is deferred.
React key={item.id} must be stable.
cache-key: build-‹H16›
AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set.
ssh-keygen -t ed25519 -N "" -f key
docker login -u kim ghcr.io then paste it
psql -p 5433 -U postgres
npm_config_registry and hf_hub_download are ordinary names
token_type: Bearer, expires_in: 3600
auth=None, verify=True
The lexer emits token T_STRING2 for names.
Second pass: 1200ms, down from 4s.
password: see the team vault
SECRET_KEY=changeme
Bisect points to ‹H12›, which changed token parsing.
The lock file has checksum = "‹H64›".
golang.org/x/oauth2 v0.21.0 h1:‹B43›=
Container ‹H64› exited with 137.
The tenant is ‹H8›-‹H4›-‹H4›-‹H4›-‹H12› and the secret lives in Key Vault.
data:image/png;base64,iVBORw0KGgo‹B200›
password = args.password or prompt()
self._token = token
token = await refresh(token)
secret: process.env.SESSION_SECRET ?? throwMissing()
password: Joi.string().required()
api_key: Annotated[str, Header()]
const [password, setPassword] = useState("");
passwordEncoder = new BCryptPasswordEncoder(12);
GITHUB_TOKEN: ${{ github.token }}
PASSWORD=$(cat /run/secrets/pw)
API_KEY=<paste key here>
TOKEN=...
password: '{{ .Values.auth.password }}'
Authorization: Bearer xxx
https://USER:TOKEN@git.example.com/repo
amqp://guest:guest@localhost:5672/
mysql -u app -p"$MYSQL_PWD"
--api-key YOUR_KEY
max_output_tokens: 16384
token_endpoint_auth_method: client_secret_basic
password_encryption = scram-sha-256
PasswordAuthentication no
The password is never logged.
The password is URL-encoded, so @ becomes %40.
The password is limited to 72 bytes by bcrypt.
The token is a base64url string.
The secret is per-environment.
The API key is case-sensitive.
Each token is 15-minute scoped.
Store the password in Keychain on iOS17.
Send the password to /api/v2/login over TLS.
The key is to call flush() before close().
Sort key is createdAt#orderId in DynamoDB.
key: app.kubernetes.io/name
secretName: api-tls
KEY_ID=2024-06-primary
The session is stored in IndexedDB2024Store.
SyntaxError: Unexpected token '<', "<!DOCTYPE" is not valid JSON
Invalid password for user2 after 3 attempts
jwt.decode(token, options={"verify_exp": False})
passthrough: true, bypass_cache=1
The pin is numpy==1.26.4
Rename secret_v1 to secret_v2 in the schema.
Login with OAuth2/OIDC is supported.
"""


def filled(line):
    generator = random.Random(line)
    text = re.sub(r"‹(\w)(\d+)›", lambda slot: "".join(generator.choices(ALPHABETS[slot[1]], k=int(slot[2]))), line)
    return text.replace("⏎", "\n")


def test_only_the_value_is_redacted():
    for marked in map(filled, WITH_SECRETS.strip().splitlines()):
        assert redact(re.sub("[⟦⟧]", "", marked)).text == re.sub(r"(?s)⟦.*?⟧", REDACTED, marked)


def test_harmless_text_is_left_alone():
    for text in map(filled, HARMLESS.strip().splitlines()):
        assert redact(text) == (text, ())
