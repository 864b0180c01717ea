# Kernels are compiled at build time: for any x86 processor with AVX2, or for any 64-bit ARM.
# --build-arg CPU=NAME chooses another of LLVM's processors.
FROM python:3.14-slim AS for-amd64
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU

FROM python:3.14-slim AS for-arm64
ARG CPU=generic
ENV NUMBA_CPU_NAME=$CPU

FROM for-$TARGETARCH
ENV NUMBA_CACHE_DIR=/var/cache/cdc-stream NUMBA_CPU_FEATURES=""

COPY pyproject.toml README.md /src/
COPY cdc_stream /src/cdc_stream
RUN pip install --no-cache-dir /src && rm -r /src \
    && useradd --uid 10001 cdc && install -d -o cdc $NUMBA_CACHE_DIR
USER 10001
RUN cdc-stream compile

EXPOSE 8080
ENTRYPOINT ["cdc-stream"]
