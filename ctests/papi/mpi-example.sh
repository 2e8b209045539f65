#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# doc/examples/mpi on this machine alone, which may have no shared unit: its totals are its ranks' sums.
set -e
example=${top_builddir:?}/doc/examples/mpi
if ! "${MPIEXEC:-false}" --version 2>&1 | grep -q HYDRA; then
	echo "skipped: this test needs MPICH's mpiexec"
	exit 77
fi
# Shared memory only. What the MPI library leaks is not ours to check.
export UCX_TLS=self,sm ASAN_OPTIONS=detect_leaks=0

output=$("$MPIEXEC" -launcher fork -hosts 127.0.0.1 -n 4 "$example" perf::PAGE-FAULTS)
echo "$output"
echo "$output" | awk '
	$1 == "rank" && $3 > 0 && $4 > 0 { ranks++; own += $3; faults += $4 }
	$1 == "total" { totals[seen++] = $2 }
	END { exit !(ranks == 4 && totals[0] == own && totals[1] == faults) }'
