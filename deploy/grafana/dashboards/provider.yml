apiVersion: 1
providers:
  - name: cdc-stream
    type: file
    options: {path: /etc/grafana/provisioning/dashboards}
