version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  settings:
    errcheck:
      # These change a diagnostic and return it, so that calls can be chained.
      exclude-functions:
        - (*firn/internal/diag.Diagnostic).WithFix
        - (*firn/internal/diag.Diagnostic).WithNote
        - (*firn/internal/nix/eval.Error).WithFix
    misspell:
      ignore-rules: [lenght, resouce, substituters] # two typos that tests make on purpose, and a word of Nix
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
