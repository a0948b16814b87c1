# Flink with PyBridge and Python. Build from the root of the project, after `bin/pybridge jar`:
#   docker build -f docker/flink.Dockerfile -t pybridge-flink .
ARG FLINK_IMAGE=flink:2.3.0-java17
ARG PYTHON_IMAGE=python:3.9.19-slim-bookworm

FROM ${PYTHON_IMAGE} AS python
COPY python-worker/requirements.lock /opt/pybridge/
RUN python -m pip install --no-cache-dir --require-hashes -r /opt/pybridge/requirements.lock

FROM ${FLINK_IMAGE}
USER root
COPY --from=python /usr/local /usr/local
COPY bridge-java/target/flink-pybridge.jar /opt/flink/lib/
COPY examples /opt/flink/examples/pybridge
# The import fails the build if this base lacks a library that the other base's Python needs.
RUN ldconfig \
 && python -c "import bz2, ctypes, lzma, sqlite3, ssl, grpc, pandas, pyarrow" \
 && cp /opt/flink/opt/flink-python-*.jar /opt/flink/lib/
USER 9999
