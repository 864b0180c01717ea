# CDC_TOKEN=choose-one docker compose up --build
# Dashboard: 127.0.0.1:8080. Grafana: 127.0.0.1:3000, user admin. The token is each one's password.
services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      # It makes the input topic too: the service refuses to start without it.
      test:
        - CMD-SHELL
        - /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
          --create --if-not-exists --topic docs --partitions 6
      interval: 30s
      timeout: 25s
      retries: 5

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: --appendonly yes --maxmemory 1gb --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

  cdc-stream:
    build: &build
      context: .
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    command: run kafka://kafka:19092/docs
    environment:
      CDC_OUT: kafka://kafka:19092/tags
      CDC_EVENTS: kafka://kafka:19092/events
      CDC_STATE: redis://redis:6379
      CDC_HTTP: 0.0.0.0:8080
      CDC_TOKEN: ${CDC_TOKEN:?choose a token for the dashboard}
      CDC_LOG_FORMAT: json
    ports: ["127.0.0.1:8080:8080"]
    stop_grace_period: 30s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}

  sample-feed:
    build: *build
    init: true
    entrypoint: python /sample_feed.py kafka:19092 docs
    volumes: ["./deploy/sample_feed.py:/sample_feed.py:ro"]
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    environment:
      CDC_TOKEN: ${CDC_TOKEN}
    # Prometheus reads a token only from a file.
    entrypoint:
      - sh
      - -c
      - printenv CDC_TOKEN > /tmp/cdc-token && exec prometheus --config.file=/etc/prometheus/prometheus.yml
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${CDC_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro"]

volumes:
  kafka:
  redis:
  prometheus:
