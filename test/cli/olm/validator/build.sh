#!/usr/bin/env bash
# build.sh FILE: builds the validator. It runs for a moment, so it is built unoptimized. The standard library is not, to
# share the benchmark's cache.
CGO_ENABLED=0 exec go build -C "$(dirname "$0")" -buildvcs=false -o "$1" \
  -gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' .
