# The gateway on Postgres, Neo4j, OpenSearch and Redis. docs/containers.md says how to start it.
name: veinway

x-store: &store
  networks: [stores]
  restart: unless-stopped

x-patience: &patience
  interval: 10s
  timeout: 5s
  start_period: 2m

services:
  gateway:
    build: ..
    restart: unless-stopped
    environment:
      VEINWAY_AUTH: "true"
      VEINWAY_SECRET_KEY: ${VEINWAY_SECRET_KEY:?see docs/containers.md}
      VEINWAY_DATABASE: postgres://veinway:${POSTGRES_PASSWORD:?}@postgres/veinway
      VEINWAY_NEO4J: bolt://neo4j:${NEO4J_PASSWORD:?}@neo4j:7687
      VEINWAY_ELASTICSEARCH: http://veinway:${OPENSEARCH_PASSWORD:?}@opensearch:9200
      VEINWAY_REDIS: redis://:${REDIS_PASSWORD:?}@redis:6379
      VEINWAY_LOG_FORMAT: json
    ports: ["${PUBLISH:-127.0.0.1:4000}:4000"]
    networks: [default, stores]
    volumes: [gateway:/data]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # Requests get 10 seconds to finish, and then tasks and leases are handed back.
    stop_grace_period: 20s
    depends_on:
      postgres: { condition: service_healthy }
      neo4j: { condition: service_healthy }
      opensearch: { condition: service_healthy }
      redis: { condition: service_healthy }

  postgres:
    <<: *store
    image: postgres:15
    environment:
      POSTGRES_USER: veinway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *patience
      # By TCP, because a first start runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=veinway]

  neo4j:
    <<: *store
    image: neo4j:5.26
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?}
      NEO4J_dbms_usage__report_enabled: "false"
    volumes: [neo4j:/data]
    healthcheck:
      <<: *patience
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]

  opensearch:
    <<: *store
    image: opensearchproject/opensearch:3.5.0
    entrypoint: [bash, /secure-opensearch, ./opensearch-docker-entrypoint.sh, opensearch]
    environment:
      discovery.type: single-node
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
      OPENSEARCH_PASSWORD: ${OPENSEARCH_PASSWORD:?}
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      # That agent would answer on a port of its own, with no password.
      DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI: "true"
    volumes:
      - opensearch:/usr/share/opensearch/data
      - ./secure-opensearch:/secure-opensearch:ro
    healthcheck:
      <<: *patience
      test:
        - CMD-SHELL
        - curl --fail --silent --user "veinway:$$OPENSEARCH_PASSWORD" http://127.0.0.1:9200/_cluster/health

  redis:
    <<: *store
    image: redis:7
    # It holds only leases and counters, so nothing is saved.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

networks:
  stores:
    internal: true

volumes:
  gateway:
  postgres:
  neo4j:
  opensearch:
