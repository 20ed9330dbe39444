version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      # Imports point one way; docs/architecture.md has the layers.
      rules:
        text:
          files: ["**/internal/{tree,patch,yamltext,splice,manifest}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/krispr/krispr/internal/tree
            - github.com/krispr/krispr/internal/patch
            - github.com/krispr/krispr/internal/yamltext
          deny:
            - {pkg: github.com/krispr/krispr, desc: the text layer knows nothing of pods}
        core:
          files: ["**/internal/{api,shape,podspec,workload,record,rule,core}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/krispr/krispr/internal/tree
            - github.com/krispr/krispr/internal/patch
            - github.com/krispr/krispr/internal/manifest
            - github.com/krispr/krispr/internal/api
            - github.com/krispr/krispr/internal/shape
            - github.com/krispr/krispr/internal/podspec
            - github.com/krispr/krispr/internal/workload
            - github.com/krispr/krispr/internal/record
            - github.com/krispr/krispr/internal/rule
          deny:
            - {pkg: github.com/krispr/krispr, desc: the core knows nothing of mutator kinds or edges}
            - {pkg: os, desc: the core reads no file or environment}
            - {pkg: net/http, desc: the core calls nothing}
        internal:
          files: ["**/internal/**/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/krispr/krispr/pkg, desc: the public packages wrap the internal ones}
            - {pkg: github.com/krispr/krispr/internal/cli, desc: only main uses the command line}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/krispr/krispr]
