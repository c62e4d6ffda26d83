#!/usr/bin/env bash
# Runs gofmt, go vet and golangci-lint on every Go module here, tests included,
# and scripts/lint-java.sh on the Java code.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

# As a release is built, so that the two share the build cache.
export CGO_ENABLED=0 GOFLAGS="-trimpath ${GOFLAGS:-}"

# Built from source into .tools, so that it stays out of go.mod.
version=v2.15.0
linter=${GOLANGCI_LINT:-$root/.tools/golangci-lint-$version/golangci-lint}
if [[ -z ${GOLANGCI_LINT:-} && ! -x $linter ]]; then
	GOBIN=$(dirname "$linter") go install -ldflags='-s -w' \
		"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version" 2>&1 | sed '/^go: downloading/d'
	echo "== golangci-lint build: $SECONDS s"
fi
start=$SECONDS

sources() { find . -type d -name '.?*' -prune -o -type f -name "$1" "${@:2}"; }

status=0
unformatted=$(sources '*.go' -exec gofmt -l {} +) || status=1
if [[ -n $unformatted ]]; then
	printf 'gofmt would change:\n%s\n' "$unformatted"
	status=1
fi

while read -r module; do
	cd "$root/$(dirname "$module")"
	echo "Checking $module"
	go vet ./... || status=1
	"$linter" run --allow-parallel-runners --config "$root/.golangci.yml" ./... || status=1
done < <(sources go.mod -not -path '*/testdata/*' -print)

# .ci/run starts this script beside the tests, which may still be installing Maven.
if command -v flock >/dev/null; then
	flock "$root/scripts/packages.txt" true
fi
bash "$root/scripts/lint-java.sh" || status=1

echo "== lint: $((SECONDS - start)) s"
exit "$status"
