#!/usr/bin/env bash
# Measures sfnode beside its peers, as docs/reference/performance.md describes.
#
#   scripts/bench.sh -write                       every row, into that page and its chart
#   scripts/bench.sh -rows http,redis -rounds 3   some rows; -h lists the flags
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $(uname) != Linux ]]; then
	echo "The benchmarks read /proc, so they need Linux." >&2
	exit 1
fi

has() { command -v "$1" >/dev/null; }
has_servers() { has javac && has mvn && has redis-server && has redis-benchmark && [[ -e /usr/share/java/zookeeper.jar ]]; }

if ! { has_servers && has wrk; } && ! has apt-get; then
	echo "The benchmarks need a JDK, Maven, /usr/share/java/zookeeper.jar, Redis and wrk, and this machine has no apt-get." >&2
	exit 1
fi
has_servers || bash scripts/install-packages.sh
if ! has wrk; then
	as_root=()
	((EUID == 0)) || as_root=(sudo)
	echo "Installing wrk" >&2
	"${as_root[@]}" apt-get -qq update >&2 || true # the install tells if a dead source matters
	"${as_root[@]}" apt-get -qq install --no-install-recommends wrk >&2
fi

export CGO_ENABLED=0      # as in a release, so that the daemon measured is the one that users run
ulimit -n "$(ulimit -Hn)" # for wrk's 10,000 connections
go build -C benchmarks -buildvcs=false -trimpath -o ../.tools/benchmarks .
exec .tools/benchmarks "$@"
