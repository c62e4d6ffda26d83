#!/usr/bin/env bash
# Writes the Java artifacts into DIRECTORY as a Maven repository: each jar with its
# pom, sources, Javadoc and checksums. It uploads nothing, and runs no test.
#
#   scripts/release-java.sh 1.2.3 DIRECTORY           further arguments go to Maven
#   scripts/release-java.sh 1.2.3 DIRECTORY -Psign    signs with gpg's default key
set -euo pipefail

fail() {
	echo "release-java.sh: $*" >&2
	exit 1
}

version=${1:-} repository=${2:-}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "the version is '$version'; want one like 1.2.3 or 1.2.3-rc.1"
[[ -n $repository ]] || fail "want a directory after the version"
command -v mvn >/dev/null || fail "the Java artifacts need the mvn command"
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Nothing reaches the directory until every module has built.
MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
	mvn --batch-mode --no-transfer-progress --quiet -f "$(dirname "$0")/../clients/java" deploy -Prelease \
	-Drevision="$version" -Dsfnode.build="$work/build" -DskipTests -Dmaven.install.skip=true \
	-DaltDeploymentRepository="release::file://$work/repository" "$@" >&2

# A repository's server keeps its own lists of versions.
find "$work/repository" -name 'maven-metadata.xml*' -delete
mkdir -p -- "$repository"
cp -R "$work/repository/." "$repository"
