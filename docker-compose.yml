# echo "SERVICES_PASSWORD=$(openssl rand -hex 24)" > .env && docker compose up --build
# The password goes into URLs, so keep it to letters and digits.
# docs/operations.md lists the other variables that .env may set.
name: biomarker-portal

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment:
    DATABASE_URL: postgres://portal:${SERVICES_PASSWORD:?put it in .env}@postgres/portal
    REDIS_URL: redis://:${SERVICES_PASSWORD:?put it in .env}@redis/0
    PUBLIC_URL: ${PUBLIC_URL:-http://localhost:${PORT:-8000}}
    PROXY_COUNT:
    SECOND_FACTOR:
    IDLE_MINUTES:
    EMAIL_URL:
    EMAIL_FROM:
    WEB_PROCESSES:
    UPLOAD_WORKERS:
    ANALYSIS_WORKERS:
    MAX_FILE_BYTES:
    MAX_UPLOAD_BYTES:
    MAX_UPLOAD_FILES:
    MAX_ANALYSIS_HOURS:
    MAX_TABLE_ROWS:

x-check: &check
  interval: 30s
  timeout: 20s
  start_period: 2m

services:
  web:
    <<: *portal
    command: [serve, --only, web, --host, 0.0.0.0]
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    volumes: ["portal:/data"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]

  workers:
    <<: *portal
    command: [serve, --only, workers]
    healthcheck:
      <<: *check
      test: [CMD, python, -m, biomarker_portal.health, uploads, analyses]

  sweeper:
    <<: *portal
    command: [serve, --only, sweeper]
    healthcheck:
      <<: *check
      test: [CMD, python, -m, biomarker_portal.health, sweeper]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    command: [postgres, --max_connections=200, --log_min_error_statement=panic, --log_error_verbosity=terse]
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${SERVICES_PASSWORD:?put it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8 --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image's first-start server answers on its socket before it is ready.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=portal]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    # Nothing is saved: the sweeper sends again whatever an emptied Redis has lost.
    command: [redis-server, --save, "", --requirepass, "${SERVICES_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${SERVICES_PASSWORD:?put it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  portal:
  postgres:
