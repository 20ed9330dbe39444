apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    metadata:
      annotations:
        krispr.dev/skip: statsd, log-shipper
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: example.com/web:1
          env:
            - {name: SSL_CERT_FILE, value: /own/ca.crt}
