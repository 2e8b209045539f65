#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
set -e
case ${CFLAGS-} in *-fsanitize=*)
	echo "skipped: the Fortran compiler cannot link the C compiler's sanitizers"
	exit 77
	;;
esac

program=${top_builddir:?}/ctests/papi/fortran
trap 'rm -f "$program"' EXIT
# shellcheck disable=SC2086 # each holds several words
${FC:?} -ffree-line-length-none -I"${PAPI_STAGE:?}/include" "${top_srcdir:?}/ctests/papi/fortran.F90" ${PAPI_LIBS:?} -o "$program"
"$program"
