#!/usr/bin/env bash
# Runs the suites on the versions that users run, one system at a time. Run
# scripts/test.sh once before: it installs the other servers that the suites need.
#
#   scripts/versions.sh                       all systems
#   scripts/versions.sh valkey-9.1            only this one
#   scripts/versions.sh zookeeper-3.7.2       any ZooKeeper of Maven Central
#   scripts/versions.sh mysql-8.4 -run Leaf   flags, and then packages, go to go test
#
# Exit code: 0 if all passed, 1 if a test failed, 2 for a bad argument, and 3 if
# none failed but a system could not be fetched.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

known=(zookeeper-3.4.14 zookeeper-3.5.10 zookeeper-3.9.7 mysql-8.0 mysql-8.4 etcd-3.4 valkey-9.1)
# integration/testbed/versions.go knows the place too.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sfnode
logs=$PWD/.tools/versions

# fetch_zookeeper VERSION renames the directory last, so a fetch that broke off is done again.
fetch_zookeeper() {
	local dir=$cache/zookeeper/$1
	[[ -d $dir ]] && return
	rm -rf "$dir.part"
	mvn --batch-mode --quiet -f scripts/zookeeper-pom.xml "-Dzookeeper.version=$1" "-DoutputDirectory=$dir.part" \
		org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy-dependencies && mv "$dir.part" "$dir"
}

fetch() {
	case $1 in
	zookeeper-*) fetch_zookeeper "${1#*-}" ;;
	etcd-*) command -v etcd || ! echo "etcd is not on the PATH; scripts/test.sh installs it." ;;
	mysql-8.4) bash scripts/conda.sh mysql ;;
	*) bash scripts/conda.sh "$1" ;;
	esac
}

# suites SYSTEM FLAGS... runs the tests that use the system.
suites() {
	local system=$1 argument packages=(./integration/library/stores ./integration/faults/accidents) doctor others
	shift
	case $system in
	zookeeper-*)
		packages=(./integration/faults ./integration/faults/accidents ./integration/library/{zookeeper,zkfacts,sequences,segments,secured})
		doctor='ZooKeeper|Leaf' others='MariaDB|MySQL|Postgres|Redis|Etcd'
		;;
	mysql-*) doctor=MariaDB others='ZooKeeper|Postgres|Redis|Etcd' ;;
	etcd-*) doctor=Etcd others='ZooKeeper|MariaDB|MySQL|Postgres|Redis' ;;
	valkey-*) doctor=Redis others='ZooKeeper|MariaDB|MySQL|Postgres|Etcd' ;;
	esac
	export SFNODE_TEST_SYSTEM=$system SFNODE_TEST_SERVERS=$logs/$system.servers SFNODE_TEST_SKIPS=$logs/$system.skips
	others+='|QuietTwins' # which uses no server
	[[ $system == zookeeper-* ]] || others+='|DaemonsRefuseAfterARestore|NoSurvivorInReach'
	# The test of torn snapshots always starts a 3.4.14 of its own.
	[[ $system == zookeeper-3.4.14 ]] || others+='|ZooKeeper34'
	local test=(go test -v -count=1 -vet=off -p 3 -timeout=30m) skip="$others|./(?i)^($others)\$" status=0
	for argument; do
		if [[ $argument == ./* ]]; then
			"${test[@]}" -skip "$skip" "$@"
			return
		fi
	done
	# The heartbeats of 1024 nodes need the cores to themselves.
	local alone=TestAFullClusterAdmitsANodeWhenAnotherCloses
	"${test[@]}" -skip "$alone|$skip" "${packages[@]}" "$@" || status=$?
	"${test[@]}" -run "^TestDoctorOn($doctor)" ./integration/daemon "$@" || status=$?
	if [[ $system == zookeeper-* && $# == 0 ]]; then
		"${test[@]}" -run "$alone" ./integration/library/zookeeper || status=$?
	fi
	return "$status"
}

count() { grep -c -e "^ *--- $1: " "$2"; }

# check SYSTEM FLAGS... prints the system's part of the summary, and returns the exit code.
check() {
	local system=$1 log=$logs/$1.log start=$SECONDS verdict=PASSED
	: >"$logs/$system.servers"
	: >"$logs/$system.skips"
	if ! fetch "$system" >"$log" 2>&1; then
		echo "$system: NOT RUN, as it could not be fetched (see $log)"
		head -n 3 "$log" | cut -c 1-200 | sed 's/^/    /'
		return 3
	fi
	suites "$@" >"$log" 2>&1 || verdict=FAILED
	# The test bed asks each server for its version, and refuses a wrong one.
	[[ -s $logs/$system.servers ]] || verdict="FAILED, as no server confirmed this version"
	echo "$system: $verdict ($(count PASS "$log") passed, $(count FAIL "$log") failed, $(count SKIP "$log") skipped, $((SECONDS - start)) s; see $log)"
	{
		sort "$logs/$system.servers" | uniq -c | sed -E 's/^ *([0-9]+) /servers: \1, which report /'
		grep -E '^ *--- FAIL: |^FAIL.+|^panic: ' "$log" | sed -E 's/^ *(--- )?//'
		sort -u "$logs/$system.skips"
	} | sed 's/^/    /'
	[[ $verdict == PASSED ]]
}

main() {
	local systems=() system summary="" status=0
	while (($#)) && [[ $1 != -* && $1 != ./* ]]; do
		if [[ ! $1 =~ ^zookeeper-[0-9]+\.[0-9]+\.[0-9]+$ && " ${known[*]} " != *" $1 "* ]]; then
			echo "Unknown system \"$1\". Choose from: ${known[*]}" >&2
			return 2
		fi
		systems+=("$1")
		shift
	done
	((${#systems[@]})) || systems=("${known[@]}")

	mkdir -p "$logs" "$cache/zookeeper" || return
	for system in "${systems[@]}"; do
		echo "Testing $system; the output goes to $logs/$system.log" >&2
		summary+=$(check "$system" "$@")$'\n'
		case $? in
		0) ;;
		3) ((status)) || status=3 ;;
		*) status=1 ;;
		esac
	done
	printf '\n== Summary\n%s' "$summary"
	return "$status"
}

main "$@"
exit
