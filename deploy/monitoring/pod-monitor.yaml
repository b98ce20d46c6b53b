# For the Prometheus Operator. It scrapes the workers as job="geotag-worker", as the alerts expect.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: geotag-worker
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: geotag-worker
  podMetricsEndpoints:
    - port: http
      interval: 15s
