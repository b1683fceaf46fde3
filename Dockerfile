FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml setup.py constraints.txt README.md LICENSE ./
COPY focuscrawl focuscrawl
COPY middlewares middlewares
COPY pipelines pipelines
COPY spiders spiders
# A compiler, for any dependency that has no wheel for this platform.
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential
# For example: --build-arg EXTRAS=documents,parquet
ARG EXTRAS=documents
RUN python -m venv /opt/focuscrawl \
    && /opt/focuscrawl/bin/pip install --no-cache-dir -c constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim
COPY --from=build /opt/focuscrawl /opt/focuscrawl
RUN useradd --create-home --uid 1000 crawler && install -d -o crawler /data
USER crawler
WORKDIR /data
ENV PATH=/opt/focuscrawl/bin:$PATH
ENTRYPOINT ["focuscrawl"]
CMD ["--help"]
