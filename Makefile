PREFIX ?= /usr/local
BINDIR  = $(PREFIX)/bin
MANDIR  = $(PREFIX)/share/man/man1
BASHDIR = $(PREFIX)/share/bash-completion/completions
ZSHDIR  = $(PREFIX)/share/zsh/site-functions
FISHDIR = $(PREFIX)/share/fish/vendor_completions.d
# Linux's mount(8) looks for helpers in /sbin, not on PATH, so a system-wide
# install puts them there. Any other stays inside PREFIX.
SBINDIR = $(if $(filter Linux:/usr Linux:/usr/local,$(shell uname):$(PREFIX:/=)),,$(PREFIX))/sbin

VERSION    = $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo 0.1.0))
MAINTAINER = $(shell git log -1 --format='%an <%ae>')
FUZZTIME  ?= 30s
BENCH_DIR ?= /var/tmp/pgarchfs-bench

SOURCES = go.mod go.sum $(shell find archive blockcache cmd fusefs internal -name '*.go' -o -name '*.[sh]')
LDFLAGS = -ldflags '-s -w -X main.version=$(VERSION)'
BUILD   = CGO_ENABLED=0 go build -trimpath $(LDFLAGS)
# Go's test cache cannot see the program and tools that the tests run.
TEST    = go test -count=1 -timeout=30m $(TESTFLAGS)
NFPM    = go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
UNMOUNT_DEMO = bin/pgarchfs unmount demo 2>/dev/null || true

.PHONY: all build demo test test-live test-race test-integration lint fuzz bench cross install uninstall deb clean
.NOTPARALLEL:

# After this, `sudo make install` only copies, so root needs no Go.
all: build dist/share

build bin/pgarchfs: $(SOURCES)
	$(BUILD) -o bin/pgarchfs ./cmd/pgarchfs

# Man pages and completions. The folder gets its name only once it is whole.
dist/share: bin/pgarchfs
	rm -rf $@ $@.new && mkdir -p $@.new
	CGO_ENABLED=0 go run -trimpath $(LDFLAGS) -tags man ./cmd/pgarchfs man $@.new
	for shell in bash zsh fish; do bin/pgarchfs completion $$shell > $@.new/pgarchfs.$$shell || exit; done
	mv $@.new $@

demo: build
	@$(UNMOUNT_DEMO)
	bin/pgarchfs mount internal/fixture/testdata/dumps/shop-gzip.dump demo
	find demo -type f
	grep -r ada@example.com demo/public
	@echo 'The dump is mounted at demo/. To unmount it: bin/pgarchfs unmount demo'

# Needs only Go and FUSE.
test:
	$(TEST) ./...

# Needs root, and what .ci/install-tools installs.
test-live: test-race test-integration

test-race:
	$(TEST) -tags live -race $(filter-out pgarchfs/integration,$(shell go list -tags live ./...))

test-integration:
	$(TEST) -tags live ./integration

lint:
	golangci-lint run --build-tags live,man ./...

fuzz:
	@set -e; for package in $$(go list ./...); do \
		listing=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$listing" | grep '^Fuzz'); do \
			echo "$$package: $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 200x $$package; \
		done; \
	done

# BENCH_DIR keeps the dumps between runs. BENCH_FLAGS=-help lists the flags.
bench: build
	go run ./internal/bench -program bin/pgarchfs -dir '$(BENCH_DIR)' $(BENCH_FLAGS)

cross:
	GOOS=linux GOARCH=arm64 $(BUILD) -o dist/pgarchfs-linux-arm64 ./cmd/pgarchfs
	GOOS=darwin GOARCH=arm64 $(BUILD) -o dist/pgarchfs-darwin-arm64 ./cmd/pgarchfs
	GOOS=darwin GOARCH=amd64 $(BUILD) -o dist/pgarchfs-darwin-amd64 ./cmd/pgarchfs

install: bin/pgarchfs dist/share
	umask 022 && mkdir -p $(foreach dir,BINDIR SBINDIR MANDIR BASHDIR ZSHDIR FISHDIR,'$(DESTDIR)$($(dir))')
	install -m 755 bin/pgarchfs '$(DESTDIR)$(BINDIR)'
	install -m 644 dist/share/*.1 '$(DESTDIR)$(MANDIR)'
	install -m 644 dist/share/pgarchfs.bash '$(DESTDIR)$(BASHDIR)/pgarchfs'
	install -m 644 dist/share/pgarchfs.zsh '$(DESTDIR)$(ZSHDIR)/_pgarchfs'
	install -m 644 dist/share/pgarchfs.fish '$(DESTDIR)$(FISHDIR)'
	ln -sf '$(BINDIR)/pgarchfs' '$(DESTDIR)$(SBINDIR)/mount.pgarchfs'
	ln -sf '$(BINDIR)/pgarchfs' '$(DESTDIR)$(SBINDIR)/mount.fuse.pgarchfs'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/pgarchfs' '$(DESTDIR)$(MANDIR)/pgarchfs.1' '$(DESTDIR)$(MANDIR)'/pgarchfs-*.1
	rm -f '$(DESTDIR)$(BASHDIR)/pgarchfs' '$(DESTDIR)$(ZSHDIR)/_pgarchfs' '$(DESTDIR)$(FISHDIR)/pgarchfs.fish'
	rm -f '$(DESTDIR)$(SBINDIR)/mount.pgarchfs' '$(DESTDIR)$(SBINDIR)/mount.fuse.pgarchfs'

deb: build
	rm -rf dist/root
	$(MAKE) install DESTDIR=dist/root PREFIX=/usr SBINDIR=/usr/sbin ZSHDIR=/usr/share/zsh/vendor-completions
	gzip -9n dist/root/usr/share/man/man1/*.1
	VERSION='$(VERSION)' ARCH=$$(go env GOARCH) MAINTAINER="$(MAINTAINER)" \
		$(NFPM) package --config packaging/nfpm.yaml --packager deb --target dist

clean:
	@$(UNMOUNT_DEMO)
	rm -rf bin dist
