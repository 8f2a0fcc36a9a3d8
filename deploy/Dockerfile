# From the repository's root: docker build --file deploy/Dockerfile --tag teamlore .
FROM python:3.11-slim-bookworm

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --system --create-home --home-dir /data teamlore

USER teamlore
WORKDIR /data
# The models are fetched into the volume on the first start. With no DATABASE_URL, so is PostgreSQL.
ENV TEAMLORE_HOME=/data/store TEAMLORE_CACHE=/data/cache HF_HOME=/data/models
VOLUME /data
EXPOSE 3978
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:3978/healthz', timeout=5)"]
ENTRYPOINT ["teamlore"]
CMD ["serve", "--host", "0.0.0.0"]
