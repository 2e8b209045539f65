# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the tests of packaging/ share. They install below $root, never on this machine.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

release=pmuscope-$PACKAGE_VERSION
root=$scratch/root
# A package is built with its tool's compiler and flags.
unset CC CFLAGS LDFLAGS FC

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# The folder that doc/install.md starts from: both tarballs, and pmuscope's unpacked.
gather_sources() {
	quietly "$MAKE" -C "$top_builddir" distdir distdir="$scratch/$release"
	"$top_srcdir/build-aux/papi-tree" unpack "$PAPI_SOURCE" "papi-$PAPI_VERSION"
	quietly tar -I "gzip -1" -cf "$release.tar.gz" "$release"
	quietly tar -I "gzip -1" -cf "papi-$PAPI_VERSION.tar.gz" --exclude=source.id "papi-$PAPI_VERSION"
	rm -rf "papi-$PAPI_VERSION"
}

# serves PREFIX [SYSROOT]: the installation is whole, and both the library and the command count.
serves() {
	local sysroot=${2-} file
	local prefix=$sysroot$1
	for file in include/f90papi.h lib/libsde.so share/doc/pmuscope/README.md share/man/man3/PAPI_start.3 \
		share/pmuscope/modules/papi/.modulerc share/pmuscope/slurm/uncore-access; do
		[ -f "$prefix/$file" ] || fail "the package lacks $file"
	done
	contains "^setenv PAPI_DIR .$1.\$" cat "$prefix/share/modulefiles/pmuscope/$PACKAGE_VERSION"
	stands_alone "$prefix"
	contains "libpfm.* => $prefix/" ldd "$prefix/bin/papi_avail"
	PKG_CONFIG_SYSROOT_DIR=$sysroot counts_with "$prefix/lib"
	contains '^page-faults +[1-9]' "$prefix/bin/pmuscope" stat -e page-faults true
}

export root
