#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# In the x86 guest: doc/examples/mpi, with the work of mpi-work.c, totals each package or die once.
#
#   mpi-guest.sh MPIEXEC PROGRAM
set -e
mpiexec=$1 program=$2
ip link set lo up
mkdir -p /dev/shm
export UCX_TLS=self,sm

# Ranks 0 to 3 do 1000 to 4000 units of work. Each unit is 3 reads of 64 bytes on its die.
check() {
	output=$("$mpiexec" -launcher fork -hosts 127.0.0.1 -n 2 taskset -c 0 "$program" "$1" : \
		-n 1 taskset -c 2 "$program" "$1" : -n 1 taskset -c 7 "$program" "$1")
	echo "$output"
	test "$(echo "$output" | grep -c "reads its $1")" = "$2"
	echo "$output" | grep -q '^rank 3  *4000  PAPI_TOT_INS'
	echo "$output" | grep -q '^total  *10000  PAPI_TOT_INS'
	echo "$output" | grep -q '^total  *1920000  concept::MEM_READ_BYTES'
	echo "pass one reader for each $1"
}

check package 2
check die 3
