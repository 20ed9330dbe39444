apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    krispr.dev/skip: ca-bundle, log-shipper
spec:
  containers:
    - name: app
      image: example.com/web:1
      ports:
        - containerPort: 9102
