apiVersion: krispr.dev/v1
kind: Krispr
metadata:
  name: krispr
  annotations:
    config.kubernetes.io/function: |
      exec: {path: krispr, args: [fn]}
spec:
  mutators: [../../mutators.d]
