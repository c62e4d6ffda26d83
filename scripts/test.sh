#!/usr/bin/env bash
# Sets up what the tests need, and runs them with the race detector.
#
#   scripts/test.sh                        all of them
#   scripts/test.sh -run Join ./node/...   arguments go to go test
set -euo pipefail
cd "$(dirname "$0")/.."

# timed NAME COMMAND... runs a command and says how long it took.
timed() {
	local name=$1 start=$SECONDS status=0
	shift
	"$@" || status=$?
	echo "== $name: $((SECONDS - start)) s" >&2
	return "$status"
}

# The sources that are set up here. A test that lacks something from one of them
# fails. From any other source, it is skipped and listed at the end.
export SFNODE_TEST_STRICT=""
promise() { SFNODE_TEST_STRICT+=" $1"; }
SFNODE_TEST_SKIPS=$(mktemp)
export SFNODE_TEST_SKIPS
trap 'sort -u "$SFNODE_TEST_SKIPS" >&2; rm -f "$SFNODE_TEST_SKIPS"' EXIT

# The JavaScript clients of integration/callers need Node.js 20.
reaches_npm() {
	node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' &&
		npm view axios version --fetch-retries=0 --prefer-online
}
reaches_pypi() {
	local wheels status=0
	wheels=$(mktemp -d)
	python3 -m pip download --retries 0 --dest "$wheels" -r integration/callers/testdata/python/requirements.txt || status=$?
	rm -rf "$wheels"
	return "$status"
}

has_apt=false has_docker=false
command -v apt-get >/dev/null && has_apt=true
docker info >/dev/null 2>&1 && has_docker=true
if ! $has_apt && ! $has_docker; then
	echo "A real ZooKeeper needs apt-get or Docker. \`go test ./...\` runs the other tests." >&2
	exit 1
fi

# go test starts packages in this order, so the longest come first.
packages=(./integration/java ./internal/simulation ./integration/faults/... ./integration/callers ./...)
for argument; do
	case $argument in
	. | ./* | "$(go list -m)"*) packages=() ;;
	esac
done

# The long steps overlap. Compiling is only a head start for go test,
# which reports any error itself.
if ((${#packages[@]})); then
	timed "compile tests" go list -race -export -deps -test ./... >/dev/null &
	CGO_ENABLED=0 timed "compile sfnode" go list -trimpath -export -deps ./cmd/sfnode >/dev/null &
fi
timed conda-forge bash scripts/conda.sh >/dev/null &
conda=$!
if $has_apt; then
	timed "apt lists" bash scripts/install-packages.sh lists
	timed packages bash scripts/install-packages.sh packages &
	installing=$!
fi
if $has_docker; then
	SFNODE_ZK_IMAGE=$(timed "ZooKeeper image" bash scripts/zk-image.sh)
	export SFNODE_ZK_IMAGE
	echo "ZooKeeper containers run $SFNODE_ZK_IMAGE" >&2
	promise docker
else
	echo "No Docker engine answers, so ZooKeeper runs as local processes." >&2
fi
if $has_apt; then
	wait "$installing"
	promise packages
fi
reaches_npm >/dev/null 2>&1 &
npm=$!
reaches_pypi >/dev/null 2>&1 &
pypi=$!
if timed Maven mvn -B -q -f clients/java validate >/dev/null; then
	promise maven
fi
if wait "$conda"; then
	promise conda
fi
if wait "$npm"; then
	promise npm
fi
if wait "$pypi"; then
	promise pypi
fi
wait

# -count=1, since Go's cache of results knows nothing of the servers. Most tests
# wait more than they compute, so two packages share each core. lint.sh runs go vet,
# which here would analyse every dependency a second time.
flags=(-race -count=1 -vet=off -p "$((2 * $(getconf _NPROCESSORS_ONLN)))" -timeout=30m)
if ((${#packages[@]} == 0)); then
	timed tests go test "${flags[@]}" "$@"
	exit
fi
# The heartbeats of 1024 nodes need the cores to themselves under the race detector.
alone=TestAFullClusterAdmitsANodeWhenAnotherCloses
status=0
timed tests go test "${flags[@]}" -skip "^$alone\$" "${packages[@]}" "$@" || status=$?
timed "a full cluster" go test "${flags[@]}" -run "^$alone\$" ./integration/library/zookeeper "$@" || status=$?
go test -C benchmarks "${flags[@]}" ./... "$@" || status=$?
exit "$status"
