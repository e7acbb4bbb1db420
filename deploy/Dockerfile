# The one image that every newsecho service runs. Build it from the repository's root.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /app
COPY pyproject.toml uv.lock README.md LICENSE ./
# The image has no compiler. Every locked package has a wheel for x86-64 and arm64, which .ci/wheels checks.
RUN uv sync --frozen --no-dev --no-cache --compile-bytecode --no-install-project --no-build
COPY shared shared
COPY services services
RUN uv sync --frozen --no-dev --no-cache --compile-bytecode

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --home-dir /cache newsecho && install -d -o newsecho -g newsecho /cache /data
COPY --from=build /app /app
WORKDIR /app
# /cache holds the model, its teacher and the compiled kernels: the first service builds them and all share them.
ENV PATH=/app/.venv/bin:$PATH \
    NEWSECHO_CACHE=/cache/newsecho \
    HF_HOME=/cache/huggingface \
    NUMBA_CACHE_DIR=/cache/numba \
    PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["newsecho"]
CMD ["--help"]
