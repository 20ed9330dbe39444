apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    metadata:
      annotations:
        log-shipper.krispr.dev/memory: 128Mi
    spec:
      containers:
        - name: app
          image: example.com/web:1
