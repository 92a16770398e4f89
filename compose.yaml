# A team hub on PostgreSQL. docs/team.md says how to enrol it.
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up -d
# The demo adds two project nodes that exchange a lesson. It renames the hub, so give it a project of its own:
#   docker compose --project-name hippo-demo --profile demo up

x-hippo: &hippo
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-hub-environment: &hub-environment
  HIPPO_DATABASE_URL: postgresql://hippo@postgres/hippo
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: hippo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["records:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hippo]
      interval: 5s
      retries: 12

  hub:
    <<: *hippo
    restart: unless-stopped
    command: [hippo, peer, serve, --listen, "0.0.0.0:7447", --metrics, "0.0.0.0:9447"]
    environment: *hub-environment
    ports: ["${HIPPO_BIND:-127.0.0.1}:7447:7447"]
    volumes: ["keys:/data"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, hippo, peer, health, "127.0.0.1:7447"]
      interval: 10s
      timeout: 10s
      start_period: 20s

  # Acts as the hub: makes a circle, and leaves a credential for each node.
  demo-setup:
    <<: *hippo
    profiles: [demo]
    command:
      - sh
      - -ec
      - |
        test -s /exchange/crawler && exit
        hippo peer card --name hub --address hub:7447 > /dev/null
        hippo circle create demo
        for node in billing crawler; do
          hippo peer credential --circle demo --role member --name "$$node" > "/exchange/$$node"
        done
    environment: *hub-environment
    volumes: ["keys:/data", "exchange:/exchange"]
    depends_on:
      hub: { condition: service_healthy }

  demo-billing:
    <<: *hippo
    profiles: [demo]
    command:
      - sh
      - -ec
      - |
        export HIPPO_CREDENTIAL="$$(cat /exchange/billing)"
        mkdir -p billing && cd billing
        hippo init --no-hooks --no-schedule --no-learn
        hippo circle use demo
        hippo remember --error --universal "Python's requests library has no default timeout. Always pass timeout=."
        hippo sleep --no-learn
    volumes: ["exchange:/exchange:ro"]
    depends_on:
      demo-setup: { condition: service_completed_successfully }

  demo-crawler:
    <<: *hippo
    profiles: [demo]
    command:
      - sh
      - -ec
      - |
        export HIPPO_CREDENTIAL="$$(cat /exchange/crawler)"
        mkdir -p crawler && cd crawler
        hippo init --no-hooks --no-schedule --no-learn
        hippo circle use demo
        hippo sync
        hippo recall "requests call hangs"
    volumes: ["exchange:/exchange:ro"]
    depends_on:
      demo-billing: { condition: service_completed_successfully }

volumes:
  records:
  keys:
  exchange:
