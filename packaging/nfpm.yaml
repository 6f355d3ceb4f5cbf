# Read by `make deb`, which sets the variables and fills dist/root.
name: pgarchfs
version: ${VERSION}
# As semver, 0.1.0-3-gabc1234 from git describe would sort before 0.1.0.
version_schema: none
arch: ${ARCH}
maintainer: ${MAINTAINER}
section: database
priority: optional
license: MIT
description: |-
  mount PostgreSQL dumps as read-only folders
  pgarchfs shows the tables and definitions in a PostgreSQL dump as files, so
  that grep, cp and diff work on it without a server. It also extracts tables,
  converts them to CSV or JSON lines, and checks that a dump is whole.
# Every command but mount works without it, and root mounts without it.
recommends: [fuse3]
contents:
  - src: dist/root/usr
    dst: /usr
    type: tree
  - src: LICENSE
    dst: /usr/share/doc/pgarchfs/copyright
    file_info: {mode: 0644}
