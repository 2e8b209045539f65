#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# In the x86 guest: jobs of a real MPI and OpenMP on shared units. A unit of work moves BYTES of memory.
#
#   mpi-guest.sh MPIEXEC BYTES
set -e
mpiexec=$1 bytes=$2
ip link set lo up
export UCX_TLS=self,sm OMP_WAIT_POLICY=passive PMUSCOPE_VERBOSE=1 PAPI_OUTPUT_DIRECTORY=/tmp/job

launch() {
	rm -rf /tmp/job
	mkdir /tmp/job
	"$mpiexec" -launcher fork -hosts 127.0.0.1 "$@"
}

expect() {
	test "$2" = "$3" || { echo "FAIL $1: $2, not $3" && exit 1; }
	echo "pass $1"
}

# The sum of what comes in, and how many of the numbers are not 0.
tally() {
	awk '{ sum += $1; some += ($1 + 0 > 0) } END { printf "%.0f in %d\n", sum, some }'
}

regions() {
	sed -n "s/^ *\"$1\":\"\\([0-9]*\\)\".*/\\1/p" /tmp/job/papi_hl_output/* | tally
}

# The totals of the events that match, by pmuscope report. Under emulation the holder may be late, and its count a part.
merged() {
	./pmuscope report --csv "$2" | awk -F, -v events="^\"($1)\"$" '$1 == "\"count\"" && $5 ~ events { print $6 $11 }' | xargs
}

# Ranks 0 to 3 do 1000 to 4000 units of work.
example() {
	launch -n 2 taskset -c 0 ctests/papi/mpi-work "$1" : -n 2 taskset -c 7 ctests/papi/mpi-work "$1" >/tmp/out
	expect "the example's ranks with $1" "$(awk '$1 == "rank" { print $4 }' /tmp/out | tally)" "$((10000 * bytes)) in $2"
	expect "its totals" "$(awk '$1 == "total" { printf "%s ", $2 }' /tmp/out)" "10000 $((10000 * bytes)) "
}

example concept::MEM_BYTES:once 1
example concept::MEM_BYTES:package=local:once 2

PAPI_EVENTS=PAPI_DP_OPS,concept::MEM_BYTES OMP_NUM_THREADS=3 launch -n 1 ctests/guest/regions
expect "every thread reports" "$(regions concept::MEM_BYTES)" "$((3 * 24 * bytes)) in 3"
expect "and the report takes one" "$(merged concept::MEM_BYTES /tmp/job/papi_hl_output)" $((24 * bytes))
expect "its operations too" "$(regions PAPI_DP_OPS | cut -d ' ' -f 3)" 3

# Eight units of work take 1953125 nJ.
PAPI_EVENTS=concept::ENERGY_PACKAGE:once,power::energy-pkg:once OMP_NUM_THREADS=4 launch -n 1 ctests/guest/regions
expect "four threads' energy adds up" "$(regions concept::ENERGY_PACKAGE:once)" "$((4 * 1953125)) in 1"
expect "in either component" "$(regions power::energy-pkg:once)" "$((4 * 1953125)) in 1"

set -- ctests/guest/regions
PAPI_MULTIPLEX=1 PAPI_EVENTS=concept::MEM_BYTES:package=local:once OMP_NUM_THREADS=2 \
	launch -n 2 taskset -c 0 "$@" : -n 2 taskset -c 7 "$@"
expect "one thread of each package reports" "$(regions concept::MEM_BYTES:package=local:once)" "$((64 * bytes)) in 2"

PAPI_EVENTS=PAPI_TOT_INS,concept::MEM_BYTES:once OMP_NUM_THREADS=3 launch -n 4 ctests/guest/regions
expect "one thread of a job reports" "$(regions concept::MEM_BYTES:once)" "$((96 * bytes)) in 1"
expect "all report their own" "$(regions PAPI_TOT_INS)" "96 in 12"
expect "the report sums both" "$(merged 'concept::MEM_BYTES:once|PAPI_TOT_INS' /tmp/job/papi_hl_output)" "96 $((96 * bytes))"

# A second = would keep the high-level API from seeing =instant.
PAPI_EVENTS=concept::MEM_BYTES:package@0=instant OMP_NUM_THREADS=1 launch -n 1 taskset -c 0 ctests/guest/regions
expect "a reading in one domain" "$(regions concept::MEM_BYTES:package@0)" "$((8 * bytes)) in 1"
grep -q '"instant"' /tmp/job/papi_hl_output/*

PAPI_EVENTS=PAPI_TOT_INS,concept::MEM_BYTES OMP_NUM_THREADS=1 launch -n 8 ctests/guest/regions 2>/tmp/out
grep -q :once /tmp/out
echo "pass a job that outnumbers the counters runs, and hears of :once"

# Each rank of stat's jobs waits until all have begun, works, and waits until all have worked.
cat >/tmp/rank <<'END'
meet() {
	touch "/tmp/job/$1.$$"
	until [ "$(ls /tmp/job | grep -c "^$1")" = "$ranks" ]; do sleep 0.2; done
}
ranks=$1
meet begun
echo 8 >/proc/testpmu
meet worked
END

counts() {
	awk -F, -v event="\"$1\"" '$4 == event { print $8 }' /tmp/job/*.csv | tally
}

launch -n 6 ./pmuscope stat --csv -o /tmp/job/%r.csv sh /tmp/rank 6
expect "stat counts the node once" "$(counts concept::MEM_BYTES)" "$((48 * bytes)) in 1"
expect "and says whose count it is" "$(grep -c '"concept::MEM_BYTES".*"bytes",1,.*"system"' /tmp/job/0.csv)" 1
expect "and the ranks' own" "$(cat /tmp/job/*.csv | grep -c '"PAPI_TOT_INS".*"command"')" 6

set -- ./pmuscope stat --csv -o /tmp/job/all.csv -e concept::MEM_BYTES:package=local:name=local sh /tmp/rank 4
launch -n 2 taskset -c 0 "$@" : -n 2 taskset -c 7 "$@"
expect "stat counts each package once" "$(counts local)" "$((32 * bytes)) in 2"

launch -n 4 ./pmuscope stat --json -o /tmp/job/%r.json sh /tmp/rank 4
expect "the report takes the node once" "$(merged concept::MEM_BYTES /tmp/job)" $((32 * bytes))

# Two launches at once, from one shell and in one allocation.
export SLURM_JOB_ID=1
rm /tmp/job/*
for job in a b; do
	"$mpiexec" -launcher fork -hosts 127.0.0.1 -n 2 \
		./pmuscope stat --csv -o "/tmp/job/$job%r.csv" -e concept::MEM_BYTES:once sh /tmp/rank 4 &
done
wait
expect "each of two launches has a holder" "$(counts concept::MEM_BYTES:once)" "$((2 * 32 * bytes)) in 2"
