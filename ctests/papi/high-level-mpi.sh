#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
exec "${top_srcdir:?}/ctests/papi/check-regions" "${top_builddir:?}/ctests/papi/high-level-mpi" "${MPIEXEC:-false}"
