# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What bootstrap and .ci/run share: packages, steps that show progress, build trees, and the tally of results.
# Both run in the top directory, and write only below build/.

jobs=$(nproc)
logs=build/logs
results=build/results

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

log_of() {
	mkdir -p "$logs"
	echo "$logs/$(tr -cs 'A-Za-z0-9.\n' - <<<"$1").log"
}

# step TITLE COMMAND...: prints a dot every three seconds, and the end of the output if the command fails.
step() {
	local title=$1 start=$SECONDS log
	shift
	log=$(log_of "$title")
	printf '%s ' "$title"
	if "$@" </dev/null 2>&1 | tee "$log" | dots; then
		echo " done ($((SECONDS - start)) s)"
	else
		echo " failed"
		tail -n 40 "$log"
		echo "The whole output is in $log"
		return 1
	fi
}

# Drains its input. A read that times out returns more than 128.
dots() {
	local last=$SECONDS
	while read -r -t 1 _ || (($? > 128)); do
		if ((SECONDS - last >= 3)); then
			printf .
			last=$SECONDS
		fi
	done
}

has_apt() {
	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

missing_packages() {
	local package
	for package; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || echo "$package"
	done
}

# A repository that cannot be reached need not be one that we need, so only the installation may fail.
apt_install() {
	local as_root=(env DEBIAN_FRONTEND=noninteractive)
	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	"${as_root[@]}" apt-get update || true
	"${as_root[@]}" apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@"
}

install_packages() {
	local missing
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	echo "Missing packages: ${missing[*]}"
	if ((EUID != 0)) && ! { command -v sudo >/dev/null && { sudo -n true 2>/dev/null || sudo -v; }; }; then
		die "cannot install them without sudo; as root, run: apt-get install ${missing[*]}"
	fi
	step "Installing ${#missing[@]} packages" apt_install "${missing[@]}"
}

# build_tree DIR CONFIGURE-ARGUMENT...: configures only when the arguments are new.
build_tree() {
	local dir=$1 top=$PWD
	shift
	[ -f configure ] && [ -f Makefile.in ] || autoreconf --install || return
	mkdir -p "$dir"
	if [ "$*" != "$(cat "$dir/arguments" 2>/dev/null)" ]; then
		rm -rf "$dir" && mkdir "$dir" && (cd "$dir" && "$top/configure" "$@") || return
		echo "$*" >"$dir/arguments"
	fi
	make -C "$dir" -j"$jobs"
}

record() {
	echo "$1: $2" >>"$results"
}

skip() {
	echo "SKIP: $1"
	record SKIP "$1"
}

# checked TITLE COMMAND...: a step that counts as one test.
checked() {
	if step "$@"; then
		record PASS "$1"
	else
		record FAIL "$1"
		excerpt 30 <"$(log_of "$1")" >>"$results"
		return 1
	fi
}

# suite TITLE DIR MAKE-ARGUMENT...: runs a make target whose tests report as automake's do, and counts each of them.
suite() {
	local title=$1 dir=$2 start=$SECONDS status=0 log
	shift 2
	log=$(log_of "$title")
	echo "$title"
	make -C "$dir" -j"$jobs" "$@" </dev/null 2>&1 | tee "$log" | report "$title" "$dir" || status=$?
	if ! grep -qF " [$title]" "$results" || { ((status)) && ! grep -F " [$title]" "$results" | grep -q ^FAIL; }; then
		tail -n 40 "$log"
		record FAIL "make $* [$title]"
	fi
	echo "  $((SECONDS - start)) s; the whole output is in $log"
}

report() {
	local title=$1 dir=$2 verdict name more
	while read -r verdict name more; do
		case $verdict in
		PASS: | XFAIL:) verdict=PASS ;;
		FAIL: | XPASS: | ERROR:) verdict=FAIL ;;
		SKIP:) verdict=SKIP ;;
		*) continue ;;
		esac
		echo "  $verdict: $name $more"
		record "$verdict" "$name [$title]${more:+ $more}"
		case $verdict in
		FAIL) test_output "$dir" "$name" 30 | tee -a "$results" ;;
		SKIP) test_output "$dir" "$name" 1 ;;
		esac
	done
}

# excerpt LINES: the end of its input, indented, without the cases that passed.
excerpt() {
	sed '/^pass /d' | tail -n "$1" | sed 's/^/        /'
}

# Automake adds a last line of its own to a test's log.
test_output() {
	local log
	for log in "$1/$2.log" "$1/${2%.*}.log"; do
		[ -f "$log" ] && sed '$d' "$log" | excerpt "$3" && break
	done
	return 0
}

# Repeats what each failure printed, since the end may be all that is kept of a long run.
summary() {
	local failed
	failed=$(grep -c ^FAIL "$results") || true
	echo
	grep -E '^FAIL|^ |RETRIED' "$results" || true
	echo "$(grep -c ^PASS "$results") passed, $failed failed, $(grep -c ^SKIP "$results") skipped"
	((failed == 0))
}
