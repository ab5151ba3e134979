# The scheduler with PostgreSQL, for Docker Compose 2.24 or later. Write these lines in a file .env beside this one:
#   WORKSPACE=/srv/utility      the workspace's full path; user 1000 must be able to write to it
#   POSTGRES_PASSWORD='...'
#   SOURCES=/mnt/exports        if plants have files outside the workspace: the folder that holds them
# Add a line for each secret that the sources and the mail need. Single quotes keep a $ in a password as it is.
# Then: docker compose -f scheduler/compose.yaml up --detach --build
name: sk-dss

services:
  scheduler:
    build:
      context: ..
      dockerfile: scheduler/Dockerfile
    init: true
    restart: unless-stopped
    stop_grace_period: 1m
    env_file:
      - path: .env
        required: false
    environment:
      SK_DSS_DATABASE_URL: postgresql://sk_dss@database/sk_dss
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      SK_DSS_LOG_FORMAT: json
      SK_DSS_SMTP_PASSWORD: ${SK_DSS_SMTP_PASSWORD:-}
    volumes:
      - ${WORKSPACE:?give the full path of the workspace}:/workspace
      # A definition has the full path of a file outside the workspace, so that path must be the same in the container.
      # For a further folder, add a line such as: - /mnt/lab:/mnt/lab:ro
      - ${SOURCES:-${WORKSPACE}}:${SOURCES:-/mnt/no-sources}:ro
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
