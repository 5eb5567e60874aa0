# Set POSTGRES_PASSWORD (letters and digits, since it goes into a URL), then: docker compose up --build
name: stemma

x-stemma: &stemma
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  depends_on:
    postgres:
      condition: service_healthy

x-settings: &settings
  DATABASE_URL: postgres://stemma:${POSTGRES_PASSWORD:?choose a password for the database}@postgres:5432/stemma
  # Written into the Kptfile of every clone, so choose the lasting address before the first one.
  STEMMA_PUBLIC_URL: ${STEMMA_PUBLIC_URL:-http://127.0.0.1:7480}
  # Encrypts stored credentials. Without it, none can be stored.
  STEMMA_SECRET_KEY:

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: stemma
      POSTGRES_DB: stemma
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stemma]
      interval: 2s
      retries: 30

  api:
    <<: *stemma
    command: [serve, --no-worker]
    environment:
      <<: *settings
      # Unset: one is made at the first start, and shown once in this service's log.
      STEMMA_ADMIN_TOKEN:
    ports:
      - 127.0.0.1:7480:7480
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - >-
          fetch('http://127.0.0.1:' + (process.env.STEMMA_PORT ?? 7480) + '/readyz').then((r) => process.exit(r.ok ? 0 : 1))
      interval: 10s
      start_period: 30s

  worker:
    <<: *stemma
    command: [worker]
    environment: *settings
    deploy:
      replicas: 2

volumes:
  postgres:
