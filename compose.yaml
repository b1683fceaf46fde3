# A cluster on one Docker host. See docs/how-to/run-a-cluster.md.
#
#   export REDIS_PASSWORD=... KEYWORDS=线程,mutex SEEDS=https://example.org/
#   docker compose up --build --scale worker=4

x-node: &node
  build: .
  init: true
  restart: on-failure # each node exits with 0 when the crawl is over
  depends_on: [redis]
  environment:
    FOCUSCRAWL_REDIS_PASSWORD: ${REDIS_PASSWORD:?choose a password for Redis}

services:
  redis:
    image: redis:7
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?choose a password for Redis}
    volumes: ["redis:/data"]

  control:
    <<: *node
    command:
      - crawl
      - --out=crawl
      - --redis=redis://redis:6379
      - --name=crawl
      - --workers=0
      - --keywords=${KEYWORDS:-none}
      - --seeds=${SEEDS:-none}
      - --max-pages=${MAX_PAGES:-1000}
    volumes: ["crawls:/data"]

  worker:
    <<: *node
    command: [worker, "--redis=redis://redis:6379", --name=crawl]
    deploy:
      replicas: 2

volumes:
  redis:
  crawls:
