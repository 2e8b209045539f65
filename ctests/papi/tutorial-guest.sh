#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# In the Zen 4 guest: runs the commands of the manual's tutorial, and checks what it says that they show.
#
#   tutorial-guest.sh MPIEXEC STENCIL-WORK MANUAL
set -e
launcher=$1 manual=$(realpath "$3")
PATH=$PWD:$PATH
mkdir /tmp/tutorial
cp "$2" /tmp/tutorial/stencil
cd /tmp/tutorial
ip link set lo up
export UCX_TLS=self,sm

# What stencil-work.c reports in 20 steps. By pmuregs/rate.h, a unit of work moves 7511424 bytes.
row_operations=$((20 * 4 * 4094)) bytes=$((20 * 7168 * 7511424 / 256))

mpiexec() {
	"$launcher" -launcher fork -hosts 127.0.0.1 "$@"
}

# The commands of the tutorial's Nth block. The guest has no compiler, and selftest would take it a minute.
follow() {
	awk -v wanted="$1" '/^```/ { inside = $0 == "```sh" && ++block == wanted; next } inside' "$manual" |
		sed '/^mpicc/d; /selftest/d' >commands
	# shellcheck source=/dev/null
	. ./commands >text
	cat text
	pmuscope report --csv papi_hl_output >table
}

# cells REGION NAME COLUMN...
cells() {
	region=$1 name=$2
	shift 2
	awk -F, -v region="\"$region\"" -v name="\"$name\"" -v wanted="$*" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(wanted, columns, " ") }
		$2 == region && $5 == name { for (i = 1; i <= count; i++) print $column[columns[i]] }' table | xargs
}

# Without padding, or the mark of an estimate, which depends on the times.
squeezed() {
	sed 's/ \* / /; s/  */ /g' "$1"
}

expect() {
	test "$2" = "$3" || { echo "FAIL $1: $2, not $3" && exit 1; }
	echo "pass $1"
}

echo '{"format": 1, "ceilings": {"bandwidth": 100, "flop_rate": 1000}}' >node.json
follow 1
operations=$(echo "$PAPI_EVENTS" | tr , '\n' | grep FP_OPS)
expect "the job's operations" "$(cells solve "$operations" value)" $((7168 * row_operations))
expect "its traffic, once" "$(cells solve concept::MEM_BYTES:once value partial ranks_most)" $bytes
expect "its intensity" "$(cells solve arithmetic_intensity value)" 0.5581173423
expect "the rank with the most work" "$(cells sweep "$operations" ranks_least ranks_most ranks_outlier)" \
	"$((1024 * row_operations)) $((4096 * row_operations)) 3"
squeezed "$manual" | grep '^ \(PAPI_\|concept::\|arithmetic_\)' >shown
expect "the manual's counts" "$(squeezed text | grep -x -F -f shown | sort -u | wc -l)" 4
expect "a place on the roofline" "$(sed -n '/^solve/,/^exchange/p' text | grep -c '^  Roofline.* 55.8 GFLOP/s that memory')" 1

follow 2
expect "the same work, even" "$(cells sweep "$operations" value ranks_most ranks_outlier)" \
	"$((7168 * row_operations)) $((1792 * row_operations))"
expect "the page" "$(grep -c "<section id='\(roofline\|heat-map\)'" stencil.html)" 2
