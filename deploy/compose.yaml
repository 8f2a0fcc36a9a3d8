# From the repository's root: docker compose --file deploy/compose.yaml --env-file .env up --detach
# Besides Teamlore's settings, .env needs a POSTGRES_PASSWORD of letters and digits.
name: teamlore

services:
  teamlore:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    environment:
      TEAMLORE_DATABASE_URL: postgresql://teamlore:${POSTGRES_PASSWORD:?Set it in .env}@database/teamlore
    ports:
      - 127.0.0.1:3978:3978
    # The host's own address, for a model that runs there.
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - models:/data
    depends_on:
      database:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 40s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  database:
    image: pgvector/pgvector:pg18
    # An error's details can quote what people wrote.
    command: postgres -c log_error_verbosity=terse -c shared_buffers=256MB -c maintenance_work_mem=256MB -c random_page_cost=1.1
    environment:
      POSTGRES_USER: teamlore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    # Building a vector index takes shared memory.
    shm_size: 512mb
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username teamlore
      interval: 3s
      retries: 30
    restart: unless-stopped

volumes:
  database:
  models:
