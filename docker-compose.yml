# Needs POSTGRES_PASSWORD, in the environment or in .env. With no keys there, the first start prints its own.
# See docs/guides/production.md.
name: foretaste

x-foretaste: &foretaste
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  volumes:
    - /tmp  # on disk, since an import needs a few times the size of its file
    - text-models:/data/text-models  # one download, so that all containers embed with the same weights
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s  # a server takes up to 10 s
  logging: &logging
    driver: local  # rotates, unlike the default
  depends_on:
    database:
      condition: service_healthy

# Compose passes on only what is listed. Any command can be run in either service, so both get it all.
x-settings: &settings
  FORETASTE_DATABASE_URL: postgresql://foretaste@database/foretaste
  # Kept out of the URL, where some characters would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
  FORETASTE_KEEP_ALIVE_SECONDS: ${FORETASTE_KEEP_ALIVE_SECONDS:-}
  FORETASTE_LOG_REQUESTS: ${FORETASTE_LOG_REQUESTS:-}
  FORETASTE_CORS_ORIGINS: ${FORETASTE_CORS_ORIGINS:-}
  FORETASTE_TRUSTED_PROXIES: ${FORETASTE_TRUSTED_PROXIES:-}
  FORETASTE_PUBLIC_QUESTIONNAIRES: ${FORETASTE_PUBLIC_QUESTIONNAIRES:-}
  FORETASTE_PUBLIC_ATTRIBUTES: ${FORETASTE_PUBLIC_ATTRIBUTES:-}
  FORETASTE_TEXT_MODEL: ${FORETASTE_TEXT_MODEL:-}
  FORETASTE_SEARCH_LANGUAGE: ${FORETASTE_SEARCH_LANGUAGE:-}
  FORETASTE_QUESTIONNAIRE_DAYS: ${FORETASTE_QUESTIONNAIRE_DAYS:-}
  FORETASTE_EVENT_DAYS: ${FORETASTE_EVENT_DAYS:-}
  FORETASTE_NEW_ITEM_SHARE: ${FORETASTE_NEW_ITEM_SHARE:-}
  # Daily if empty; `off` turns it off.
  FORETASTE_RETRAIN_EVERY: ${FORETASTE_RETRAIN_EVERY:-}
  FORETASTE_DASK_SCHEDULER: ${FORETASTE_DASK_SCHEDULER:-}
  FORETASTE_ADDRESS_RATE_LIMIT: ${FORETASTE_ADDRESS_RATE_LIMIT:-}
  FORETASTE_START_RATE_LIMIT: ${FORETASTE_START_RATE_LIMIT:-}
  FORETASTE_TOKEN_RATE_LIMIT: ${FORETASTE_TOKEN_RATE_LIMIT:-}
  FORETASTE_DEMO: ${FORETASTE_DEMO:-}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256mb  # parallel queries outgrow the default
    logging: *logging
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
      <<: *settings
      FORETASTE_ADMIN_KEY: ${FORETASTE_ADMIN_KEY:-}
      FORETASTE_API_KEY: ${FORETASTE_API_KEY:-}
      FORETASTE_METRICS_KEY: ${FORETASTE_METRICS_KEY:-}
    ports:
      - ${FORETASTE_HOST:-127.0.0.1}:${FORETASTE_PORT:-8000}:8000

  worker:
    <<: *foretaste
    command: [worker]
    environment: *settings
    healthcheck: &no-healthcheck
      disable: true  # the image's check asks the API, which a worker does not serve

  # Dask runs any code for whoever reaches it, so none of its ports is published.
  dask-scheduler:
    <<: *foretaste
    profiles: [dask]
    entrypoint: [with-kernels, dask]
    command: [scheduler, --port=8786, --no-dashboard]
    healthcheck: *no-healthcheck

  dask-worker:
    <<: *foretaste
    profiles: [dask]
    entrypoint: [with-kernels, dask]
    # Ratings must stay in memory: a limit would have Dask spill them or pause.
    command: [worker, "tcp://dask-scheduler:8786", --nworkers=1, --nthreads=4, --memory-limit=0, --no-dashboard]
    environment:
      PGPASSWORD: *password  # the job worker sends the database's URL, which lacks it
    healthcheck: *no-healthcheck

volumes:
  database:
  text-models:
