# The team server. docs/installation.md says how to build and run it.
FROM python:3.11-slim AS build
COPY constraints.txt /src/
COPY packages /src/packages
# Our packages are on no index, so pip gets both by their paths.
RUN python3 -m venv /opt/adt \
    && /opt/adt/bin/pip install --no-cache-dir -c /src/constraints.txt \
        /src/packages/adt-core /src/packages/adt-mcp

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home adt && install -d -o adt -g adt -m 700 /data
COPY --from=build /opt/adt /opt/adt
ENV PATH=/opt/adt/bin:$PATH ADT_MCP_HOME=/data SAP_HTTP_ADDR=0.0.0.0:8765
USER 10001
# The configuration, secrets, journal, audit log and cache.
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["adt-mcp"]
CMD ["--http"]
