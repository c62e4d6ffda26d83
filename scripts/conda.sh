#!/usr/bin/env bash
# Installs the programs of conda.txt that are missing, with micromamba, and prints
# the directory of each. They go into the user's cache, so all checkouts share them.
#
#   conda.sh          those that scripts/test.sh needs
#   conda.sh java8    only this one
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

# integration/testbed knows the place and the mark too.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sfnode/conda
mark=sfnode-packages

# install NAME PACKAGES writes the mark last, so an install that broke off is done again.
install() {
	local dir=$cache/$1 packages=$2 output
	if [[ $(cat "$dir/$mark" 2>/dev/null) != "$packages" ]]; then
		if ! command -v micromamba >/dev/null; then
			echo "Cannot install $packages: micromamba is not on the PATH." >&2
			return 1
		fi
		echo "Installing $packages from conda-forge" >&2
		rm -rf "$dir"
		# shellcheck disable=SC2086 # one word for each package
		if ! output=$(micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge $packages 2>&1 </dev/null); then
			echo "$output" >&2
			return 1
		fi
		echo "$packages" >"$dir/$mark"
	fi
	echo "$dir"
}

mkdir -p "$cache"
if command -v flock >/dev/null; then
	exec 9>"$cache/lock"
	flock 9
fi

found=false
while read -r name packages || [[ -n $name ]]; do
	if [[ -n $name && ${1:-${name%%-*}} == "$name" ]]; then
		found=true
		install "$name" "$packages"
	fi
done < <(sed 's/#.*//' "$here/conda.txt" | tr -d '\r')
if ! $found; then
	echo "scripts/conda.txt lists no \"${1:-}\"." >&2
	exit 2
fi
