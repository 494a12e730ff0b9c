FROM python:3.11.14-slim-bookworm AS build
WORKDIR /source
COPY . .
# requirements.txt also pins the development tools. As constraints, it installs none of them.
RUN python -m venv /opt/trawline \
    && /opt/trawline/bin/pip install --no-cache-dir --constraint requirements.txt ".[render,semantic]"

FROM python:3.11.14-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium-headless-shell \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/trawline /opt/trawline
# Models are downloaded to .cache. A volume that is mounted there takes the folder's owner.
RUN useradd --uid 10001 --create-home trawline \
    && install -d -o trawline /home/trawline/.cache
ENV PATH=/opt/trawline/bin:$PATH
USER 10001
WORKDIR /home/trawline
ENTRYPOINT ["trawline"]
