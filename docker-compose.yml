# Needs POSTGRES_PASSWORD, FORETASTE_ADMIN_KEY and FORETASTE_API_KEY, in the environment or in .env.
name: foretaste

x-foretaste: &foretaste
  build: .
  restart: unless-stopped
  init: true
  depends_on:
    database:
      condition: service_healthy

x-database: &database
  FORETASTE_DATABASE_URL: postgresql://foretaste@database/foretaste
  # Kept out of the URL, where some characters would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: foretaste
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that initialises a new volume listens on a socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=foretaste]
      interval: 3s
      retries: 30

  api:
    <<: *foretaste
    command: [serve, --no-worker]
    environment:
      <<: *database
      FORETASTE_ADMIN_KEY: ${FORETASTE_ADMIN_KEY:?make one with openssl rand -hex 24}
      FORETASTE_API_KEY: ${FORETASTE_API_KEY:?make one with openssl rand -hex 24}
      FORETASTE_CORS_ORIGINS: ${FORETASTE_CORS_ORIGINS:-}
      FORETASTE_TRUSTED_PROXIES: ${FORETASTE_TRUSTED_PROXIES:-}
      FORETASTE_PUBLIC_QUESTIONNAIRES: ${FORETASTE_PUBLIC_QUESTIONNAIRES:-}
      FORETASTE_QUESTIONNAIRE_DAYS: ${FORETASTE_QUESTIONNAIRE_DAYS:-}
      FORETASTE_ADDRESS_RATE_LIMIT: ${FORETASTE_ADDRESS_RATE_LIMIT:-}
      FORETASTE_START_RATE_LIMIT: ${FORETASTE_START_RATE_LIMIT:-}
      FORETASTE_TOKEN_RATE_LIMIT: ${FORETASTE_TOKEN_RATE_LIMIT:-}
    ports:
      - ${FORETASTE_HOST:-127.0.0.1}:${FORETASTE_PORT:-8000}:8000

  worker:
    <<: *foretaste
    command: [worker]
    environment:
      <<: *database
      FORETASTE_RETRAIN_EVERY: ${FORETASTE_RETRAIN_EVERY:-}
    healthcheck:
      disable: true  # the image's check asks the API, which a worker does not serve

volumes:
  database:
