#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# doc/examples/mpi on this machine alone: each rank counts itself, and each domain has one reader.
set -e
example=${top_builddir:?}/doc/examples/mpi
if ! "${MPIEXEC:-false}" --version 2>&1 | grep -q HYDRA; then
	echo "skipped: this test needs MPICH's mpiexec"
	exit 77
fi
# Shared memory only. What the MPI library leaks is not ours to check.
export UCX_TLS=self,sm ASAN_OPTIONS=detect_leaks=0

launch() {
	"$MPIEXEC" -launcher fork -hosts 127.0.0.1 "$@"
}

# The first and the last CPU that this job may use.
cpus=$(sed -n 's/^Cpus_allowed_list:[[:space:]]*//p' /proc/self/status)
first=${cpus%%[-,]*} last=${cpus##*[-,]}

# check DOMAIN FILE: two ranks on each CPU elect as many readers as sysfs shows domains.
check() {
	domains=$(cat "/sys/devices/system/cpu/cpu$first/topology/$2" "/sys/devices/system/cpu/cpu$last/topology/$2" |
		sort -u | wc -l)
	output=$(launch -n 2 taskset -c "$first" "$example" "$1" : -n 2 taskset -c "$last" "$example" "$1")
	echo "$output"
	echo "$output" | awk -v domains="$domains" '
		$1 == "rank" && $3 > 0 { ranks++; sum += $3; readers += /reads its/ }
		$1 == "total" && !seen++ { total = $2 }
		END { exit !(ranks == 4 && total == sum && readers == domains) }'
}

check package core_siblings_list
check core thread_siblings_list

if [ "$domains" = 2 ]; then
	echo "A rank that may leave its domain is refused:"
	if output=$(launch -n 1 taskset -c "$first,$last" "$example" core 2>&1); then exit 1; fi
	echo "$output" | grep bind
fi
