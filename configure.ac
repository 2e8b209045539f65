# SPDX-License-Identifier: BSD-3-Clause
AC_PREREQ([2.69])
AC_INIT([pmuscope], [0.1.0])
AC_CONFIG_SRCDIR([components/pmuscope/Rules.pmuscope])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CANONICAL_HOST
# PAPI needs GNU make, so we use it freely too.
AM_INIT_AUTOMAKE([1.16 foreign no-define subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([pmuscope needs Linux, and the host system is $host_os])])

AC_PROG_CC
AC_PROG_CPP
AC_PROG_FC
AC_PROG_MKDIR_P
# The engine is compiled once and goes into both libpapi.so and libpapi.a.
: "${AR_FLAGS=cr}"
LT_INIT([disable-shared pic-only])
AC_SUBST([LT_OBJDIR], [$lt_cv_objdir])
PKG_PROG_PKG_CONFIG
AM_CONDITIONAL([CROSS], [test "$cross_compiling" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings in pmuscope's own code as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

PS_PAPI_SOURCE
PS_LIBPFM4
PS_PAPI_CONFIGURE

PS_OPTIONAL_LIBRARY([JANSSON], [jansson >= 2.13], [json_object], [the pmuscope command])
PS_OPTIONAL_LIBRARY([HWLOC], [hwloc], [hwloc_topology_init], [the comparison of topologies with hwloc])
PS_OPTIONAL_LIBRARY([MPI], [mpi], [MPI_Init], [the MPI tests])
AC_PATH_PROGS([MPIEXEC], [mpiexec mpirun])
AC_OPENMP
AM_CONDITIONAL([HAVE_OPENMP], [test -n "$OPENMP_CFLAGS"])
PS_OPTIONAL_FORTRAN
PS_OPTIONAL_FUZZER

PS_EVENT_LISTS

AC_SUBST([VERSION_NUMBER], [$(echo "$PACKAGE_VERSION" | $AWK -F. '{ print $[]1 * 10000 + $[]2 * 100 + $[]3 }')])
AC_CONFIG_FILES([Makefile src/pmuscope-version.h])
AC_OUTPUT

AC_MSG_NOTICE([

  pmuscope $PACKAGE_VERSION for $host
  prefix:      $prefix
  PAPI:        $PAPI_VERSION, with the components pmuscope $PAPI_COMPONENTS
  libpfm4:     $PFM_VERSION ($with_libpfm4)
  event lists: ${EVENT_LISTS:-none}$ps_left_out
])
