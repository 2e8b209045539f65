# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the bench's scripts on the host share.

cache=$(realpath -m "${PMUSCOPE_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmuscope}")

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Ends with automake's status for a test that cannot run.
skip() {
	echo "skipped: $*" >&2
	exit 77
}

# Prints the comment at the top of the script.
usage() {
	sed -n '3,/^[^#]/s/^# \?//p' "$0" >&2
	exit 2
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# Until fewer than GUEST_JOBS of this shell's jobs run.
wait_for_a_cpu() {
	while (($(jobs -rp | wc -l) >= ${GUEST_JOBS:-$(nproc)})); do
		wait -n || true
	done
}

# cached ENTRY COMMAND...: unless ENTRY exists, runs COMMAND in a scratch directory and keeps the
# "result" directory there as ENTRY. An entry is whole or absent, however many processes want it.
cached() (
	kept=$1
	[[ ! -d $kept ]] || exit 0
	mkdir -p "$cache"
	exec 9>"$kept.lock"
	flock 9
	[[ ! -d $kept ]] || exit 0
	scratch=$(mktemp -d "$kept.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch" || exit
	mkdir result
	"${@:2}" >&2
	mv result "$kept"
)
