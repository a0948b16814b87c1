# Workers for a TaskManager that has no Python. Build from the root of the project:
#   docker build -f docker/worker.Dockerfile -t pybridge-worker .
ARG PYTHON_IMAGE=python:3.9.19-slim-bookworm
FROM ${PYTHON_IMAGE}

COPY python-worker/requirements.lock /opt/pybridge/
RUN python -m pip install --no-cache-dir --require-hashes -r /opt/pybridge/requirements.lock

COPY python-worker/pyproject.toml /opt/pybridge/
COPY python-worker/src /opt/pybridge/src
RUN python -m pip install --no-cache-dir --no-deps /opt/pybridge \
 && useradd --uid 9999 --create-home pybridge

USER 9999
WORKDIR /home/pybridge
# Needs PYBRIDGE_POOL_SECRET, and listens on 127.0.0.1:50000.
CMD ["pybridge-worker", "pool"]
