# From the repository's root: docker build -f deploy/Dockerfile -t geotag-stream .

FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/geotag && /opt/geotag/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/geotag /opt/geotag
# Numba uses a cache only if it can write to it, and fails where it can write nowhere.
ENV PATH=/opt/geotag/bin:$PATH NUMBA_CACHE_DIR=/var/cache/geotag
RUN useradd --uid 10001 --create-home geotag && install -d -o geotag "$NUMBA_CACHE_DIR"
USER 10001
# Compile the kernels now, and not at each start.
RUN python -m streams.synthetic 300 > /tmp/city.jsonl \
    && geotag replay /tmp/city.jsonl > /dev/null \
    && rm /tmp/city.jsonl

EXPOSE 8000
ENTRYPOINT ["geotag"]
CMD ["worker"]
