#!/usr/bin/env bash
# Installs the packages of packages.txt that are missing, and starts no service.
#
#   install-packages.sh            refresh apt's lists if need be, then install
#   install-packages.sh lists      only refresh
#   install-packages.sh packages   only install
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
step=${1:-all}

missing=()
while read -r package _ || [[ -n $package ]]; do
	if [[ -n $package && $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
		missing+=("$package")
	fi
done < <(sed 's/#.*//' "$here/packages.txt" | tr -d '\r')
# Not in the list: these often come from elsewhere, and Debian's npm clashes with a vendor's Node.js.
command -v node >/dev/null || missing+=(npm)
python3 -m pip --version >/dev/null 2>&1 || missing+=(python3-pip)
((${#missing[@]})) || exit 0

if ((EUID != 0)); then
	echo "Installing ${missing[*]} needs root." >&2
	exec sudo bash "$0" "$step"
fi

# lint.sh waits for this lock before it uses Maven.
exec 9<"$here/packages.txt"
flock 9

if [[ $step != packages ]]; then
	# One dead third-party source must not stop us; the install tells if it matters.
	apt-get -qq update 2>&1 | tail -n 5 >&2 || true
fi
[[ $step != lists ]] || exit 0

# Debian starts a server as it installs it, unless this file forbids it.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
	trap 'rm -f "$policy"' EXIT
	printf '#!/bin/sh\nexit 101\n' >"$policy"
	chmod +x "$policy"
fi

echo "Installing ${missing[*]}" >&2
if ! output=$(DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
	install --no-install-recommends --no-remove "${missing[@]}" 2>&1 </dev/null); then
	echo "$output" >&2
	exit 1
fi
