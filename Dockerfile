# Any Debian image with Python 3.11 or later will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS system
# Git reads git: sources, and the boosters need OpenMP. The parts of Git that are removed
# serve mail and servers. The official images ship the standard library uncompiled.
RUN apt-get update --quiet=2 \
    && apt-get install --quiet=2 --yes --no-install-recommends git git-lfs libgomp1 > /dev/null \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/share/doc /usr/share/locale /usr/share/man \
        /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl.so* /usr/bin/scalar /usr/bin/git-shell \
    && (cd /usr/lib/git-core && rm -f scalar git-daemon git-http-backend git-http-push git-imap-send git-shell) \
    && python -m compileall -qq -j 0 -x 'test|lib2to3|idlelib|-packages' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && mkdir --mode 1777 /var/cache/steadygate \
    && ln -s /opt/steadygate/bin/steadygate /usr/local/bin/steadygate

FROM system AS build
# Trust the base image's certificates, which may include a company's own.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
COPY container/requirements.txt /src/
RUN python -m venv /tmp/installer \
    && /tmp/installer/bin/pip install --quiet --no-cache-dir --constraint /src/requirements.txt uv \
    && python -m venv --without-pip /opt/steadygate \
    && /tmp/installer/bin/uv pip install --quiet --no-cache --python /opt/steadygate \
        --only-binary :all: --no-deps --requirements /src/requirements.txt
COPY pyproject.toml README.md LICENSE /src/
COPY src /src/src
# Unused parts are a fifth of the libraries' size. The worker cannot write bytecode here, so what
# a run imports is compiled now.
COPY container/warm_up.py /src/
RUN /tmp/installer/bin/uv pip install --quiet --no-cache --python /opt/steadygate --no-deps /src \
    && cd /opt/steadygate/lib/python*/site-packages \
    && find pandas pyarrow scipy sklearn skops -type d -name tests -prune -exec rm -r {} + \
    && rm -rf onnx/backend/test onnxruntime/transformers onnxruntime/capi/libonnxruntime.so* \
        pyarrow/include pyarrow/src pyarrow/*flight* \
    && env --unset PYTHONDONTWRITEBYTECODE /opt/steadygate/bin/python /src/warm_up.py

FROM system
COPY --from=build /opt/steadygate /opt/steadygate
# GitHub needs root and its own working directory, so there is no USER or WORKDIR. The gate drops
# to this user for models, and keeps its caches out of mounted folders.
ENV STEADYGATE_WORKER_UID=65534 \
    STEADYGATE_CACHE_DIR=/var/cache/steadygate/environments \
    STEADYGATE_INSTALL_EXTRAS=1 \
    STEADYGATE_UV_HOME=/var/cache/steadygate \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
ENTRYPOINT ["steadygate"]
