#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# With MPI's compiler wrapper the program runs as several ranks too.
set -e
case ${CFLAGS-} in *-fsanitize=*)
	echo "skipped: the Fortran compiler cannot link the C compiler's sanitizers"
	exit 77
	;;
esac

here=${top_srcdir:?}/ctests/papi program=${top_builddir:?}/ctests/papi/high-level-fortran
trap 'rm -f "$program"' EXIT

build_with() {
	# shellcheck disable=SC2086 # it holds several words
	"$@" -fopenmp -ffree-line-length-none -I"${PAPI_STAGE:?}/include" "$here/high-level.F90" ${PAPI_LIBS:?} -o "$program"
}

# shellcheck disable=SC2086 # likewise
build_with ${FC:?}
"$here/check-regions" "$program"

mpifort=$(dirname "${MPIEXEC:-.}")/mpifort
if [ ! -x "$mpifort" ]; then
	echo "skipped: there is no mpifort beside mpiexec"
	exit 77
fi
build_with "$mpifort" -DWITH_MPI
"$here/check-regions" "$program" "$MPIEXEC"
