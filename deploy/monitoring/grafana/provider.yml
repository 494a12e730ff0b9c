apiVersion: 1
providers:
  - name: Trawline
    type: file
    options:
      path: /etc/grafana/dashboards
