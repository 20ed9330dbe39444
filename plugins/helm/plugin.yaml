apiVersion: v1
type: postrenderer/v1
name: krispr
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: krispr
      args: [mutate]
