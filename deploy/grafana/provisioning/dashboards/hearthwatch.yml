apiVersion: 1
providers:
  - name: Hearthwatch
    folder: Hearthwatch
    type: file
    options:
      path: /etc/grafana/dashboards
