# Needs a .env from `reprobot setup`, with POSTGRES_PASSWORD added. See docs/operating.md.
x-reprobot: &reprobot
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  depends_on:
    database: {condition: service_healthy}
  environment: &database
    REPROBOT_DATABASE_URL: postgresql://reprobot:${POSTGRES_PASSWORD:?Add POSTGRES_PASSWORD to .env}@database/reprobot

x-worker: &worker
  <<: *reprobot
  # A worker runs strangers' scripts, so of .env it gets only these, and none of the App's secrets.
  environment:
    <<: *database
    REPROBOT_CACHE_GB:
    REPROBOT_INDEX_URL:
    REPROBOT_INDEXES:
    REPROBOT_WHEEL_FOLDER:
    REPROBOT_ALLOWED_PACKAGES:
    REPROBOT_ALLOWED_LIBRARIES:
    REPROBOT_INSTALL_GB:
    REPROBOT_INSTALL_PACKAGES:
    REPROBOT_RUNTIMES:
    REPROBOT_SANDBOX_MEMORY_MB:
    REPROBOT_SANDBOX_PROCESSES:
    REPROBOT_SANDBOX_DISK_MB:
    REPROBOT_SANDBOX_OUTPUT_KB:
    REPROBOT_SANDBOX_CORES:
    REPROBOT_WARM_MEMORY_MB:
    REPROBOT_RUNS_AT_ONCE:
    REPROBOT_RETRY_SECONDS:
    REPROBOT_WORKER_TIMEOUT:
    REPROBOT_DRAIN_SECONDS:
    UV_DEFAULT_INDEX:
    UV_INDEX:
    UV_PYTHON_INSTALL_MIRROR:
    HTTP_PROXY:
    HTTPS_PROXY:
    NO_PROXY:
    SSL_CERT_FILE:
    SSL_CLIENT_CERT:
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
    # NVIDIA's toolkit covers part of /proc, and a sandbox then needs a whole one to exist. See docs/operating.md.
    volumes: ["runtimes:/cache", "/proc:/unreachable/proc"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  database:
  runtimes:
