#!/usr/bin/env bash
# Checks the Java code's format, and compiles it with Error Prone and with every
# warning an error. `mvn -f clients/java spotless:apply` mends the format.
#
#   scripts/lint-java.sh                  all modules
#   scripts/lint-java.sh -pl node -am     arguments go to Maven
#
# It stops at the first class with a warning. -Dmaven.compiler.failOnWarning=false lists them all.
set -euo pipefail
cd "$(dirname "$0")/../clients/java"

skip() {
	echo "The Java code is not linted: $1." >&2
	[[ ${CI:-} != true ]]
	exit
}

command -v mvn >/dev/null || skip "mvn is missing; scripts/install-packages.sh sets it up"

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

# Error Prone works inside the compiler. The other options suit a short run.
MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
for package in api code comp file main model parser processing tree util; do
	MAVEN_OPTS+=" --add-opens jdk.compiler/com.sun.tools.javac.$package=ALL-UNNAMED"
done
# A partial download must not be shared with the Maven of the tests, which runs at the same time.
export MAVEN_OPTS+=" -Daether.connector.resumeDownloads=false"

mvn --batch-mode --no-transfer-progress -Plint -Dsfnode.build="$build" spotless:check test-compile "$@" >"$build/log" 2>&1 && status=0 || status=$?
grep '^\[WARN\|^\[ERROR\|^ ' "$build/log" >&2 || true
((status)) || exit 0
! grep -q 'Could not transfer\|No plugin found for prefix' "$build/log" || skip "Maven cannot reach its repository"
exit 1
