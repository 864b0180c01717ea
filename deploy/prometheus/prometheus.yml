global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: cdc-stream
    authorization:
      credentials_file: /tmp/cdc-token
    static_configs:
      - targets: ["cdc-stream:8080"]
