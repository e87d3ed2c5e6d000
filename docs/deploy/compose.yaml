# Patchbay with PostgreSQL and Redis, behind nginx. ../operating/deployment.md says what goes in .env and tls/.
name: patchbay

x-patchbay: &patchbay
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  environment:
    DATABASE_URL: postgres://patchbay:${POSTGRES_PASSWORD:?}@postgres/patchbay
    REDIS_URL: redis://redis:6379/0
    PATCHBAY_MASTER_KEY: ${PATCHBAY_MASTER_KEY:?}
    PATCHBAY_PUBLIC_URL: ${PATCHBAY_PUBLIC_URL:?}
    PATCHBAY_TRUSTED_PROXIES: 172.29.88.2
    PATCHBAY_DATABASE_POOL: 20
    EMAIL_URL: ${EMAIL_URL:-}
  init: true
  restart: unless-stopped
  # Longer than PATCHBAY_STOP_SECONDS, so that calls in flight finish.
  stop_grace_period: 70s
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *patchbay
    command: [web, --host, 0.0.0.0, --workers, "2"]
    healthcheck: &ready
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *patchbay
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    healthcheck: *ready

  beat:
    <<: *patchbay
    command: [beat]

  proxy:
    image: nginx:stable
    restart: unless-stopped
    stop_grace_period: 70s
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      default:
        ipv4_address: 172.29.88.2
    depends_on:
      web:
        condition: service_healthy
        restart: true # nginx looks the name up only when it starts.

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: patchbay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, patchbay]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing in it needs to last: a sweep queues lost jobs again.
    command: [redis-server, --save, ""]

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.88.0/24
          ip_range: 172.29.88.128/25

volumes:
  postgres:
