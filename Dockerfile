# Any Debian-based image with Python 3.11 to 3.14 and its venv module will do.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/foretaste \
    && /opt/foretaste/bin/pip install --no-cache-dir --disable-pip-version-check -c constraints.txt '.[dask,text]' \
    && /opt/foretaste/bin/pip uninstall --yes pip setuptools
RUN NUMBA_CACHE_DIR=/opt/foretaste/kernels /opt/foretaste/bin/python -Im app.serving.precompile \
    && chmod -R a+rX /opt/foretaste/kernels
# Numba reads its cache only where it may also write.
RUN printf '%s\n' '#!/bin/sh -e' 'rm -rf /tmp/foretaste-kernels' \
        'cp -R /opt/foretaste/kernels /tmp/foretaste-kernels' 'exec "$@"' > /opt/foretaste/bin/with-kernels \
    && chmod 755 /opt/foretaste/bin/with-kernels

FROM ${BASE}
RUN useradd --uid 10001 --create-home foretaste && install -d -o foretaste -g foretaste /data /data/text-models
COPY --from=build /opt/foretaste /opt/foretaste
ENV PATH=/opt/foretaste/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/foretaste-kernels \
    HF_HOME=/data/text-models \
    PYTHONUNBUFFERED=1 \
    FORETASTE_HOST=0.0.0.0 \
    FORETASTE_PORT=8000
USER 10001
# The default SQLite database is made here, and a sentence model is downloaded to here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-Ic", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['FORETASTE_PORT']), timeout=4); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["with-kernels", "foretaste"]
CMD ["serve"]
