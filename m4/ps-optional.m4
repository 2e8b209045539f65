# SPDX-License-Identifier: BSD-3-Clause
# The parts that a build can do without. Each one that is left out gets a line in configure's summary.

# PS_OPTIONAL(NAME, FOUND, WHAT NEEDS IT, WHAT IS MISSING) defines the conditional HAVE_NAME.
AC_DEFUN([PS_OPTIONAL], [
AM_CONDITIONAL([HAVE_$1], [test "$2" = yes])
AS_IF([test "$2" != yes], [ps_left_out="$ps_left_out
  left out:    $3 (no $4)"])
])

# PS_OPTIONAL_LIBRARY(NAME, MODULE, FUNCTION, WHAT NEEDS IT) sets NAME_CFLAGS and NAME_LIBS.
# It links as well, because in a cross build pkg-config may answer for the build machine.
AC_DEFUN([PS_OPTIONAL_LIBRARY], [
PKG_CHECK_MODULES([$1], [$2], [
	ps_saved_libs=$LIBS
	LIBS="$[]$1_LIBS $LIBS"
	AC_MSG_CHECKING([whether $2 links])
	AC_LINK_IFELSE([AC_LANG_CALL([], [$3])], [ps_found=yes], [ps_found=no])
	AC_MSG_RESULT([$ps_found])
	LIBS=$ps_saved_libs
], [ps_found=no])
ps_have_$1=$ps_found
PS_OPTIONAL([$1], [$ps_have_$1], [$4], [$2])
])

AC_DEFUN([PS_OPTIONAL_FORTRAN], [
AS_IF([test -n "$FC" && test "$FC" != no && test "$cross_compiling" != yes],
	[ps_have_fortran=yes], [ps_have_fortran=no])
PS_OPTIONAL([FORTRAN], [$ps_have_fortran], [the Fortran tests], [Fortran compiler for the host])
])

AC_DEFUN([PS_OPTIONAL_FUZZER], [
AC_MSG_CHECKING([whether $CC has libFuzzer])
ps_saved_cflags=$CFLAGS
CFLAGS="$CFLAGS -fsanitize=fuzzer"
AC_LINK_IFELSE([AC_LANG_SOURCE([[int LLVMFuzzerTestOneInput(const char *data, long size) { return 0; }]])],
	[ps_have_fuzzer=yes], [ps_have_fuzzer=no])
CFLAGS=$ps_saved_cflags
AC_MSG_RESULT([$ps_have_fuzzer])
PS_OPTIONAL([FUZZER], [$ps_have_fuzzer], [the fuzzers], [libFuzzer in $CC])
])

# PS_EVENT_LISTS sets EVENT_LISTS to the folder that make install imports, or to nothing.
AC_DEFUN([PS_EVENT_LISTS], [
AC_ARG_WITH([event-lists], [AS_HELP_STRING([--with-event-lists=LISTS],
	[have make install import the vendors' event lists in the folder LISTS])], [], [with_event_lists=no])
AS_IF([test "$with_event_lists" = no], [EVENT_LISTS=],
	[! test -d "$with_event_lists"],
		[AC_MSG_ERROR([--with-event-lists takes an unpacked folder of lists, and "$with_event_lists" is none])],
	[test "$ps_have_JANSSON" != yes],
		[AC_MSG_ERROR([--with-event-lists needs the pmuscope command, which needs jansson])],
	[test "$cross_compiling" = yes],
		[AC_MSG_ERROR([--with-event-lists runs pmuscope import, which a cross build cannot; lists suit every architecture, so import them with a native pmuscope])],
	[EVENT_LISTS=$(CDPATH= cd -- "$with_event_lists" && pwd)])
AC_SUBST([EVENT_LISTS])
])
