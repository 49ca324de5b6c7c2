# docs/operating.md has the container options that the sandbox needs.
# BASE is any Debian or Ubuntu whose python3 is 3.11 or later.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
ARG EXTRA_PACKAGES=""
# Old releases have wheels only for old Pythons. Those that the base lacks, uv fetches when a report needs one.
# torch.compile needs g++ and Python's headers.
RUN apt-get update \
 && pythons=$(apt-cache pkgnames python3. | grep -xE 'python3\.(8|9|1[0-9])(-dev)?') \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      bubblewrap ca-certificates g++ libseccomp2 python3 tini $pythons $EXTRA_PACKAGES \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

FROM system AS build
# For example [embeddings].
ARG EXTRAS=""
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY . /source
RUN python3 -m venv /opt/reprobot \
 && /opt/reprobot/bin/pip install --no-cache-dir -c /source/constraints.txt "/source${EXTRAS}" \
 && /opt/reprobot/bin/pip uninstall -y pip setuptools

FROM system
COPY --from=build /opt/reprobot /opt/reprobot
RUN useradd --uid 10001 --home-dir /data --no-create-home reprobot \
 && install -d -o reprobot -g reprobot -m 700 /data /cache
# For a second mount of /proc, which a GPU worker needs to exist and must not be able to open. See docs/operating.md.
RUN install -d -m 700 /unreachable /unreachable/proc
ENV PATH=/opt/reprobot/bin:$PATH REPROBOT_HOME=/data REPROBOT_CACHE=/cache UV_PYTHON_INSTALL_DIR=/cache/pythons
# "all" for a GPU worker: the NVIDIA container toolkit then adds the driver. CUDA comes in the runtime's wheels.
ARG GPUS=void
ENV NVIDIA_VISIBLE_DEVICES=${GPUS} NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
WORKDIR /data
VOLUME /data /cache
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
  CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["tini", "--", "reprobot"]
CMD ["serve", "--host", "0.0.0.0"]
