apiVersion: krispr.dev/v1
kind: PodCheck
metadata:
  name: team
spec:
  rules:
    - expression: pod.metadata.annotations.?team.orValue('') != ''
      message: every pod needs a team annotation
