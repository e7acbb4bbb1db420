apiVersion: 1
providers:
  - name: newsecho
    type: file
    options: {path: /etc/grafana/dashboards}
