# The scheduler with PostgreSQL. Set WORKSPACE to the workspace's full path, which user 1000 must be able to write to,
# and POSTGRES_PASSWORD; then: docker compose -f scheduler/compose.yaml up --detach --build
name: sk-dss

services:
  scheduler:
    build:
      context: ..
      dockerfile: scheduler/Dockerfile
    init: true
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      SK_DSS_DATABASE_URL: postgresql://sk_dss@database/sk_dss
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      SK_DSS_LOG_FORMAT: json
      SK_DSS_SMTP_PASSWORD: ${SK_DSS_SMTP_PASSWORD:-}
    volumes:
      - ${WORKSPACE:?give the full path of the workspace}:/workspace
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sk_dss
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sk_dss]
      interval: 5s
      retries: 20

volumes:
  database:
