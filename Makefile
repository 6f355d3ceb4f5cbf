PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.1.0)
LDFLAGS := -s -w -X main.version=$(VERSION:v%=%)
BUILD   := CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)'

.PHONY: build demo test

build:
	$(BUILD) -o bin/pgarchfs ./cmd/pgarchfs
