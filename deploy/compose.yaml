# Trawline on one machine. `make compose-up` writes the secrets to deploy/.env and starts it.
# Other TRAWLINE_* settings go in deploy/settings.env. See docs/operations.md.
name: trawline

x-settings: &settings
  TRAWLINE_KAFKA: kafka:9092
  TRAWLINE_REDIS: redis://redis:6379
  TRAWLINE_OPENSEARCH: http://opensearch:9200
  TRAWLINE_METRICS_LISTEN: 0.0.0.0:9100

x-token: &token
  TRAWLINE_TOKEN: ${TRAWLINE_TOKEN:?run make compose-up, or set it in deploy/.env}

x-image: &image
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-models: &models ["models:/home/trawline/.cache"]

x-probe: &probe
  interval: 10s
  timeout: 8s
  retries: 3
  start_period: 2m

x-service: &service
  <<: *image
  environment: *settings
  env_file:
    - {path: settings.env, required: false}
  stop_grace_period: 30s
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
    opensearch: {condition: service_healthy}
  healthcheck:
    <<: *probe
    # Unlike urllib, http.client ignores the proxy variables that are meant for the crawl.
    test:
      - CMD
      - python
      - -c
      - &get >-
        import http.client, sys;
        c = http.client.HTTPConnection(sys.argv[1]);
        c.request('GET', sys.argv[2]);
        sys.exit(c.getresponse().status != 200)
      - 127.0.0.1:9100
      - /healthz

services:
  api:
    <<: *service
    command: [serve, api]
    volumes: *models
    environment:
      <<: [*settings, *token]
      TRAWLINE_LISTEN: 0.0.0.0:50051
      TRAWLINE_HTTP_LISTEN: 0.0.0.0:8050
      TRAWLINE_SEARCH_LISTEN: 0.0.0.0:8051
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8050:8050", "127.0.0.1:8051:8051"]

  # Workers publish no port, so --scale can start any number of each.
  fetcher:
    <<: *service
    command: [serve, fetcher]
    # With these, Docker's seccomp filter lets Chromium make the namespaces of its sandbox. The
    # process does not get them: it is not root, and can gain no privileges.
    cap_add: [SYS_ADMIN, SYS_CHROOT]

  parser:
    <<: *service
    command: [serve, parser]

  indexer:
    <<: *service
    command: [serve, indexer]

  # Idle until a collection is crawled with --semantic.
  embedder:
    <<: *service
    command: [serve, embedder]
    volumes: *models

  ui:
    <<: *image
    command: [serve, ui]
    environment:
      <<: *token
      TRAWLINE_SERVER: api:50051
      TRAWLINE_UI_LISTEN: 0.0.0.0:8501
      TRAWLINE_UI_PASSWORD: ${TRAWLINE_UI_PASSWORD:?run make compose-up, or set it in deploy/.env}
    ports: ["127.0.0.1:8501:8501"]
    depends_on:
      api: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *get, "127.0.0.1:8501", /_stcore/health]

  # The three servers have no passwords, so they publish no port.
  kafka:
    image: apache/kafka:4.2.1
    restart: unless-stopped
    # Setting one property discards the image's whole default file.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A year. After the default week, a stopped cluster would parse every stored page again.
      KAFKA_OFFSETS_RETENTION_MINUTES: 525600
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *probe
      # Kafka's own tools would start a JVM for every check.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9092"]

  redis:
    image: redis:8.8.0
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction,
       --save, ""]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, -e, ping]

  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms2g -Xmx2g
    ulimits:
      nofile: 65536
    volumes: ["opensearch:/usr/share/opensearch/data"]
    healthcheck:
      <<: *probe
      test: [CMD, curl, -fsS, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make compose-up, or set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/trawline.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/trawline.yml:ro
      - ./monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/trawline.yml:ro
      - ./monitoring/grafana/dashboard.json:/etc/grafana/dashboards/trawline.json:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  redis:
  opensearch:
  models:
  prometheus:
  grafana:
