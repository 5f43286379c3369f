# Any Debian-based image with Python 3.11 or newer and its venv module will do.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/foretaste \
    && /opt/foretaste/bin/pip install --no-cache-dir --disable-pip-version-check -c constraints.txt . \
    && /opt/foretaste/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
RUN useradd --uid 10001 --create-home foretaste && install -d -o foretaste -g foretaste /data
COPY --from=build /opt/foretaste /opt/foretaste
# Numba needs somewhere writable for the kernels that it compiles.
ENV PATH=/opt/foretaste/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    PYTHONUNBUFFERED=1 \
    FORETASTE_HOST=0.0.0.0 \
    FORETASTE_PORT=8000
USER 10001
# The default SQLite database is made here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-Ic", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['FORETASTE_PORT']), timeout=4); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["foretaste"]
CMD ["serve"]
