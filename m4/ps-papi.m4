# SPDX-License-Identifier: BSD-3-Clause
# Components are compiled into libpapi, so configure puts a private copy of PAPI's source into papi/ and configures it.
# The copy is kept for as long as the source and the arguments stay the same.

# PS_PAPI_SOURCE finds the source, unpacks it and checks its version. fetch announces a download, also under --quiet,
# checks it against the distribution's keys, and leaves the system's apt state alone.
AC_DEFUN([PS_PAPI_SOURCE], [
AC_ARG_WITH([papi], [AS_HELP_STRING([--with-papi=SOURCE],
	[a source tarball or tree of PAPI 7.0 to 7.3 (default: on Debian and Ubuntu, download the distribution's)])],
	[], [with_papi=yes])
ps_papi_advice="pass --with-papi=SOURCE, such as papi-7.2.0.tar.gz from https://icl.utk.edu/papi/"
AS_CASE([$with_papi],
	[yes], [with_papi=$("$srcdir/ctests/guest/fetch" source host papi) ||
		AC_MSG_ERROR([cannot get this distribution's PAPI source, for the reason above; $ps_papi_advice])],
	[""|no], [AC_MSG_ERROR([PAPI's source is needed: $ps_papi_advice])],
	["~/"*], [with_papi=$HOME/${with_papi@%:@"~/"}])
PAPI_SOURCE=$(realpath -e -- "$with_papi") || AC_MSG_ERROR([--with-papi: cannot find $with_papi])
AC_SUBST([PAPI_SOURCE])

ps_papi_tree() { "$srcdir/build-aux/papi-tree" "$[]@"; }

AC_MSG_CHECKING([for PAPI's source])
ps_papi_tree unpack "$PAPI_SOURCE" papi || AC_MSG_ERROR([--with-papi: cannot use $with_papi])
PAPI_VERSION=$(ps_papi_tree version papi)
AC_MSG_RESULT([$PAPI_VERSION])
AS_CASE([$PAPI_VERSION], [7.[[0-3]].*], [],
	[AC_MSG_ERROR([$with_papi is PAPI ${PAPI_VERSION:-of an unknown version}; pmuscope needs PAPI 7.0, 7.1, 7.2 or 7.3, so $ps_papi_advice])])
AC_SUBST([PAPI_VERSION])
])

# PS_LIBPFM4 chooses between PAPI's copy of libpfm4 and the system's. Copies that differ by years carry the same
# version number, so the one to take is told by the PMU models that each header names.
AC_DEFUN([PS_LIBPFM4], [
AC_ARG_WITH([libpfm4], [AS_HELP_STRING([--with-libpfm4=bundled|system],
	[which libpfm4 to use (default: the system's if it knows more PMUs than the one bundled with PAPI)])],
	[], [with_libpfm4=auto])
AS_CASE([$with_libpfm4], [auto|bundled|system], [],
	[AC_MSG_ERROR([--with-libpfm4 takes "bundled" or "system", not "$with_libpfm4"])])

AC_MSG_CHECKING([which libpfm4 to use])
ps_pmu_models() { sed -n 's/^[[[:space:]]]*\(PFM_PMU_[[A-Z0-9_]]*\).*/\1/p' "$[]1" 2>/dev/null | sort -u; }
ps_system_header=$(echo '@%:@include <perfmon/pfmlib.h>' | $CPP $CPPFLAGS - 2>/dev/null |
	sed -n 's|^@%:@ 1 "\(.*/perfmon/pfmlib.h\)".*|\1|p' | sed 1q)
# PAPI copies the members of libpfm.a into libpapi.a, so the shared library alone is not enough.
ps_system_archive=$(for ps_flag in $LDFLAGS; do ls "${ps_flag@%:@-L}/libpfm.a" 2>/dev/null; done | sed 1q)
: "${ps_system_archive:=$($CC -print-file-name=libpfm.a)}"
ps_pmu_models papi/src/libpfm4/include/perfmon/pfmlib.h >conftest.bundled
ps_pmu_models "$ps_system_header" >conftest.system
AS_IF([test ! -f "$ps_system_header" || test ! -f "$ps_system_archive"],
	[ps_system_flaw="lacks perfmon/pfmlib.h or libpfm.a"],
	[test "$with_libpfm4" = auto && cmp -s conftest.bundled conftest.system], [ps_system_flaw="is no newer"],
	[test -n "$(comm -23 conftest.bundled conftest.system)"], [ps_system_flaw="is older than the one bundled with PAPI"])
AS_CASE([$with_libpfm4:$ps_system_flaw],
	[system:?*], [AC_MSG_ERROR([the system's libpfm4 $ps_system_flaw])],
	[auto:], [with_libpfm4=system],
	[auto:*], [with_libpfm4=bundled])

AS_IF([test "$with_libpfm4" = system], [
	PFM_INCDIR=${ps_system_header%/perfmon/pfmlib.h}
	PFM_LIBDIR=$(realpath -s "${ps_system_archive%/*}")
	PFM_VERSION=$(realpath "$PFM_LIBDIR/libpfm.so" | sed -n 's/.*libpfm\.so\.//p')
	: "${PFM_VERSION:=4}"
	AS_IF([test "$PFM_INCDIR" != /usr/include], [PFM_CPPFLAGS="-isystem $PFM_INCDIR"])
], [
	test -s conftest.bundled || AC_MSG_ERROR([$with_papi bundles no libpfm4, and the system's $ps_system_flaw])
	PFM_LIBDIR=$PWD/papi/src/libpfm4/lib
	PFM_VERSION=$(sed -n -E 's/^(VERSION|REVISION|AGE)=//p' papi/src/libpfm4/config.mk | paste -s -d .)
	PFM_CPPFLAGS="-isystem $PWD/papi/src/libpfm4/include"
])
AC_MSG_RESULT([$with_libpfm4, $PFM_VERSION])
AM_CONDITIONAL([BUNDLED_LIBPFM4], [test "$with_libpfm4" = bundled])
AC_SUBST([PFM_CPPFLAGS])
AC_SUBST([PFM_LIBDIR])
AC_SUBST([PFM_VERSION])
])

# _PS_PAPI_OPTIONS reads and checks what the user has to say to PAPI's configure.
AC_DEFUN([_PS_PAPI_OPTIONS], [
AC_ARG_WITH([papi-components],
	[AS_HELP_STRING([--with-papi-components=LIST], [further components of PAPI to build, such as sde,rapl])])
PAPI_COMPONENTS=
for ps_component in $(echo "$with_papi_components" | tr , ' '); do
	AS_CASE([" no pmuscope perf_event perf_event_uncore sysdetect $PAPI_COMPONENTS "], [*" $ps_component "*], [continue])
	test -f "papi/src/components/$ps_component/Rules.${ps_component@%:@@%:@*/}" ||
		AC_MSG_ERROR([--with-papi-components: PAPI $PAPI_VERSION has no component "$ps_component"])
	PAPI_COMPONENTS=${PAPI_COMPONENTS:+$PAPI_COMPONENTS }$ps_component
done
AC_SUBST([PAPI_COMPONENTS])

AC_ARG_VAR([PAPI_CONFIGURE_FLAGS], [further arguments for PAPI's configure, quoted as for the shell])
AS_CASE([" $PAPI_CONFIGURE_FLAGS "],
	[*--with-components*], [AC_MSG_ERROR([PAPI_CONFIGURE_FLAGS: name components with --with-papi-components])],
	[*--with-pfm[[-_]]*], [AC_MSG_ERROR([PAPI_CONFIGURE_FLAGS: choose libpfm4 with --with-libpfm4])],
	[*--disable-cpu*|*--disable-perf[[-_]]event*],
	[AC_MSG_ERROR([PAPI_CONFIGURE_FLAGS: pmuscope takes the places of PAPI's perf_event components, so both must be built])],
	[*-static[[-_]]lib*|*-shared[[-_]]lib*|*-static[[-_]]tools*],
	[AC_MSG_ERROR([PAPI_CONFIGURE_FLAGS: both libraries are always built, and the utilities use the shared one])])

# Sanitizers are for our own code: PAPI and libpfm4 are only linked with them.
UPSTREAM_CFLAGS= UPSTREAM_LDFLAGS=$LDFLAGS
for ps_flag in $CFLAGS; do
	AS_CASE([$ps_flag],
		[-fsanitize*|-fno-sanitize*|--coverage], [UPSTREAM_LDFLAGS="$UPSTREAM_LDFLAGS $ps_flag"],
		[-Werror*], [],
		[UPSTREAM_CFLAGS="$UPSTREAM_CFLAGS $ps_flag"])
done
AC_SUBST([UPSTREAM_CFLAGS])
])

# PS_PAPI_CONFIGURE runs PAPI's configure and stages its public headers.
AC_DEFUN([PS_PAPI_CONFIGURE], [
_PS_PAPI_OPTIONS
# PAPI and libpfm4 know a processor by the name that uname gives it.
AC_SUBST([KERNEL_ARCH], [$(echo "$host_cpu" | sed s/^powerpc/ppc/)])
ps_papi_arguments() {
	test "$prefix" = NONE && prefix=$ac_default_prefix
	test "$exec_prefix" = NONE && exec_prefix='${prefix}'
	printf '%s\n' "--prefix=$prefix" "--exec-prefix=$exec_prefix" "--libdir=$libdir" "--includedir=$includedir" \
		"--datarootdir=$datarootdir" "--datadir=$datadir" --with-shlib-tools --with-perf-events \
		"CC=$CC" "CFLAGS=$CPPFLAGS$UPSTREAM_CFLAGS" "LDFLAGS=$UPSTREAM_LDFLAGS"
	test "$with_libpfm4" = system && printf '%s\n' "--with-pfm-incdir=$PFM_INCDIR" "--with-pfm-libdir=$PFM_LIBDIR"
	if test "$cross_compiling" = yes; then
		printf '%s\n' "--host=$host_alias" "--with-arch=$KERNEL_ARCH" --with-ffsll --with-tls=__thread \
			--with-walltimer=clock_realtime --with-virtualtimer=clock_thread_cputime_id
		AS_CASE([$host_cpu], [aarch64|arm*], [echo --with-CPU=arm], [x86_64|i?86], [echo --with-CPU=x86],
			[powerpc64*], [echo --with-CPU=POWER10])
		# PAPI looks for these files with a test that refuses to run in a cross build.
		for ps_component in perf_event_uncore sysdetect pmuscope $PAPI_COMPONENTS; do
			test -f "papi/src/components/$ps_component/papi_${ps_component}_presets.h" && ps_found=yes || ps_found=no
			echo "ac_cv_file_components_${ps_component}_papi_${ps_component}_presets_h=$ps_found"
		done
	fi
	eval "set -- $PAPI_CONFIGURE_FLAGS"
	test $[]@%:@ = 0 || printf '%s\n' "$[]@"
}

AC_MSG_NOTICE([configuring PAPI $PAPI_VERSION])
(ps_papi_arguments) >papi-arguments || AC_MSG_ERROR([cannot read PAPI_CONFIGURE_FLAGS])
ps_papi_tree configure "$PAPI_SOURCE" papi papi-arguments "pmuscope $PAPI_COMPONENTS" ||
	AC_MSG_ERROR([PAPI's configure failed])

# Automake takes flags among a program's libraries only from a substitution.
AC_SUBST([STAGE_RUNPATH], ['-Wl,-rpath,$(PAPI_STAGE)/lib -Wl,-rpath-link,$(PAPI_STAGE)/lib'])
AC_SUBST([SYSTEM_LIBS], ['-pthread -ldl'])
])
