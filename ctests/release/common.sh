# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the release tests share. Each works in $scratch, which is outside the source and build trees.
set -euo pipefail
: "${top_srcdir:?run this through make}" "${top_builddir:?}"
unset LD_LIBRARY_PATH MAKEFLAGS MAKELEVEL

scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch" || exit
cp "$top_srcdir/ctests/release/counts.c" .
jobs=$(nproc)
read -ra cc <<<"$CC"

fail() {
	echo "failed: $*"
	exit 1
}

skip() {
	echo "skipped: $*"
	exit 77
}

skip_when_sanitized() {
	[[ $CFLAGS != *-fsanitize* ]] || skip "programs built without a sanitizer cannot use this library"
}

# Shows the output only of a command that fails.
quietly() {
	local output
	output=$("$@" 2>&1) || fail "$* ended with:"$'\n'"$(tail -n 30 <<<"$output")"
}

# contains PATTERN COMMAND...: the command succeeds, and prints a line that matches.
contains() {
	local pattern=$1 output
	shift
	output=$("$@" 2>&1) || fail "$* ended with:"$'\n'"$output"
	grep -qE -- "$pattern" <<<"$output" || fail "no line of $* matches $pattern:"$'\n'"$output"
}

# literal TEXT: a pattern for it. The prefix is the builder's choice, and may hold a + or a bracket.
literal() {
	printf %s "$1" | sed 's/[][\\.*+?^(){}|$]/\\&/g'
}

# lacks PATTERN COMMAND...: the command succeeds, and prints no line that matches.
lacks() {
	local pattern=$1 output
	shift
	output=$("$@" 2>&1) || fail "$* ended with:"$'\n'"$output"
	! grep -E -- "$pattern" <<<"$output" || fail "those lines of $* match $pattern"
}

# follow PAGE HEADING [SED-SCRIPT]: runs the manual's commands in this shell, for the PAPI that is being tested.
follow() {
	local commands
	commands=$("$top_srcdir/ctests/manual/commands" "$1" "$2" | sed -e "s/7\.2\.0/$PAPI_VERSION/g" -e "${3-}")
	eval "${commands:?}"
}

# build_and_install CONFIGURE ARGUMENT...: in the current directory.
build_and_install() {
	quietly "$@"
	quietly "$MAKE" -j"$jobs"
	quietly "$MAKE" install
}

# counts_with LIBDIR: programs linked as papi.pc says, dynamically and statically, count through pmuscope.
counts_with() {
	local libdir=$1 flags
	read -ra flags <<<"$(PKG_CONFIG_LIBDIR=$libdir/pkgconfig pkg-config --cflags --libs papi)"
	quietly "${cc[@]}" "$scratch/counts.c" -o dynamic "${flags[@]}"
	LD_LIBRARY_PATH=$libdir contains "libpapi.* => $(literal "$libdir")/" ldd ./dynamic
	LD_LIBRARY_PATH=$libdir ./dynamic

	read -ra flags <<<"$(PKG_CONFIG_LIBDIR=$libdir/pkgconfig pkg-config --static --cflags --libs papi)"
	quietly "${cc[@]}" -static "$scratch/counts.c" -o static "${flags[@]}"
	./static
}

# From here on, apt is that of a machine without a network.
break_apt() {
	mkdir offline
	printf '#!/bin/sh\necho "E: no network" >&2\nexit 100\n' >offline/apt-get
	chmod +x offline/apt-get
	PATH=$scratch/offline:$PATH
}

# A folder with a vendor's list, which has the event SAMPLE for the described machine "arm".
write_vendors_list() {
	mkdir "$1"
	echo '{"cpuid": "0x41d0c", "events": [{"name": "SAMPLE", "code": 200}]}' >"$1/sample.json"
}

# The programs of an installation find their libraries with no help, and none looks outside the installation.
stands_alone() {
	local prefix=$1 file
	contains 'Name: +pmuscope' "$prefix/bin/papi_component_avail"
	contains "libpapi.* => $(literal "$prefix")/" ldd "$prefix/bin/papi_avail"
	[ ! -e "$top_builddir/papi/stage/bin/pmuscope" ] || contains '^pmuscope ' "$prefix/bin/pmuscope" --version
	! grep -x '#!/usr/bin/python' "$prefix"/bin/*.py || fail "a script needs an interpreter that few systems have"
	while read -r file; do
		# shellcheck disable=SC2016 # the dynamic linker expands it
		if readelf -d "$file" 2>/dev/null | sed -n 's/.*R\(UN\)\?PATH.*\[\(.*\)\]/\2/p' | tr : '\n' | grep -v '^\$ORIGIN'; then
			fail "$file looks for libraries in a fixed directory"
		fi
	done < <(find "$prefix" -type f -perm -u+x)
}

export scratch jobs
