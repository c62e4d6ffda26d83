#!/usr/bin/env bash
# Builds the release archives and their SHA256SUMS in dist/, or in $DIST.
#
#   scripts/release.sh v1.2.3                 Linux, macOS and Windows, on amd64 and arm64, and maven
#   scripts/release.sh v1.2.3 linux/amd64     only the targets named
#
# The target maven is the Java artifacts. $MAVEN_ARGS goes to Maven: -Psign signs them with gpg.
set -euo pipefail
umask 022

supported=({linux,darwin,windows}/{amd64,arm64} maven)

fail() {
	echo "release.sh: $*" >&2
	exit 1
}

version=${1:-}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
	fail "the version is '$version'; want one like v1.2.3 or v1.2.3-rc.1, then any of: ${supported[*]}"
shift
(($#)) || set -- "${supported[@]}"
for target; do
	[[ $target != *' '* && " ${supported[*]} " == *" $target "* ]] || fail "unknown target '$target'; want any of: ${supported[*]}"
	[[ $target != windows/* && $target != maven ]] || command -v zip >/dev/null || fail "$target needs the zip command"
	[[ $target != maven ]] || command -v mvn >/dev/null || fail "$target needs the mvn command"
done
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)

root=$(cd "$(dirname "$0")/.." && pwd)
dist=${DIST:-$root/dist}
mkdir -p -- "$dist"
dist=$(cd -- "$dist" && pwd)
cd "$root"

# Nothing reaches dist/ until every target has built.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/archives"

# The builder's account stays out of the archives.
owner=(--uid 0 --gid 0)
[[ $(tar --version) != *GNU* ]] || owner=(--owner=0 --group=0)

for target; do
	if [[ $target == maven ]]; then
		name=sfnode_${version}_maven
		echo "Building $name" >&2
		read -ra maven_args <<<"${MAVEN_ARGS:-}"
		# Maven's repositories keep their own lists of versions, so those stay out.
		mvn --batch-mode --no-transfer-progress --quiet -f clients/java deploy -Prelease -DskipTests \
			-Drevision="${version#v}" -Dsfnode.build="$work/java" -Dmaven.install.skip=true \
			-DaltDeploymentRepository="release::file://$work/$name" ${maven_args[@]+"${maven_args[@]}"} >&2
		(cd "$work/$name" && zip -qrX "../archives/$name.zip" . -x '*/maven-metadata.xml*')
		continue
	fi
	os=${target%/*} arch=${target#*/}
	name=sfnode_${version}_${os}_$arch
	echo "Building $name" >&2
	mkdir -p "$work/$name"
	cp -R LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs deploy "$work/$name"
	GOOS=$os GOARCH=$arch scripts/licenses.sh >"$work/$name/THIRD_PARTY_LICENSES"
	[[ $os != linux ]] || cp deploy/sfnode.service "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath \
		-ldflags "-s -w -X main.stampedVersion=$version" -o "$work/$name/" ./cmd/sfnode
	if [[ $os == windows ]]; then
		(cd "$work" && zip -qrX "archives/$name.zip" "$name")
	else
		COPYFILE_DISABLE=1 tar -czf "$work/archives/$name.tar.gz" "${owner[@]}" --numeric-owner -C "$work" "$name"
	fi
done

mv "$work"/archives/* "$dist"
cd "$dist"
# Over all archives of this version, so that targets can be built one at a time.
"${checksum[@]}" "sfnode_${version}_"* | tee SHA256SUMS
