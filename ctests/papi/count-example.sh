#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# doc/examples/count counts presets, or says why not and counts software events.
set -e
output=$("${top_builddir:?}/doc/examples/count")
echo "$output"

# Its 50 sweeps write a million points each, in two plates of 8 MiB.
if "${PAPI_STAGE:?}/bin/papi_avail" -a | grep -q '^PAPI_TOT_INS'; then
	echo "$output" | awk '$2 == "PAPI_TOT_INS" && $1 > 20e6 { found = 1 } END { exit !found }'
else
	echo "$output" | grep -q '^No presets here: .*\(no hardware PMU\|permission\)'
	echo "$output" | awk '$2 == "perf::PAGE-FAULTS" && $1 >= 8 { found = 1 } END { exit !found }'
fi
