# Needs a .env from `reprobot setup`, with POSTGRES_PASSWORD added. See docs/deployment.md.
x-reprobot: &reprobot
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  depends_on:
    database: {condition: service_healthy}
  environment:
    REPROBOT_DATABASE_URL: postgresql://reprobot:${POSTGRES_PASSWORD:?Add POSTGRES_PASSWORD to .env}@database/reprobot

# A worker runs strangers' scripts, so it is not given .env and its GitHub credentials.
x-worker: &worker
  <<: *reprobot
  healthcheck: {disable: true}
  # What bubblewrap needs to build a sandbox inside a container.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  volumes: ["runtimes:/cache"]

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reprobot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=reprobot]
      interval: 5s
    volumes: ["database:/var/lib/postgresql/data"]

  web:
    <<: *reprobot
    command: [serve, --host, 0.0.0.0, --queue, issues]
    env_file: .env
    ports: ["127.0.0.1:8000:8000"]

  cpu-worker:
    <<: *worker
    command: [worker, --queue, cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: {GPUS: all}
    command: [worker, --queue, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  database:
  runtimes:
