version: "2"
run:
  build-tags: [live]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only a bare io.EOF is a clean end. Damage may wrap one.
      - linters: [errorlint]
        source: '[=!]= io\.EOF'
  settings:
    errcheck:
      exclude-functions:
        - (*bufio.Writer).WriteString # Flush returns the first error
    misspell:
      mode: restricted
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pgarchfs]
