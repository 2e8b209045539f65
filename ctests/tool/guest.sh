#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# The command in a guest, as root: "in-guest CASE...". ctests/guest/boots says which cases suit which guest.
# shellcheck disable=SC2317 # the cases are called by name
grep -q pmuscope_guest /proc/cmdline || { echo "skipped: this runs only in a guest" && exit 77; }
PATH=$PWD:$PWD/ctests/tool:$PATH
release=$(uname -r)

fail() {
	echo "  $*"
	exit 1
}

same() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

between() {
	if ! [ "$1" -ge "$2" ] || ! [ "$1" -le "$3" ]; then fail "got '$1', expected $2 to $3"; fi
}

mentions() {
	case $1 in *"$2"*) ;; *) fail "'$2' is not in: $1" ;; esac
}

as_user() {
	su -p user -c "PATH=$PATH; $*"
}

# holds STRINGS WORD...: each word is one of the strings, or with a ! before it is not.
holds() {
	strings=$1
	shift
	for word; do
		case $word in
		!*) ! echo "$strings" | grep -qx "${word#!}" || fail "${word#!} holds" ;;
		*) echo "$strings" | grep -qx "$word" || fail "$word does not hold" ;;
		esac
	done
}

deeds() {
	capabilities >/tmp/deeds 2>&1 || fail "$(cat /tmp/deeds)"
}

# Leaves the report for "counts".
stat() {
	pmuscope stat --csv -o /tmp/report "$@" >/dev/null || fail "stat $* failed"
}

# counts EVENT [COLUMN]: the event's values in the total, as PLACE=VALUE.
counts() {
	tr -d '"' </tmp/report | awk -F, -v event="$1" -v column="${2:-8}" \
		'$1 == "total" && $4 == event { printf "%s%s=%s", gap, $5 $6 $7, $column; gap = " " } END { print "" }'
}

paranoid_levels() {
	for level in -1 0 1 2 3; do
		echo "  paranoid $level"
		sysctl -qw kernel.perf_event_paranoid="$level"
		deeds
		pmuscope caps PARANOID="$level" HARDWARE_COUNTERS KERNEL_COUNTING SYSTEM_WIDE || fail "root lacks one"
		case $level in
		-1) expected='SYSTEM_WIDE KERNEL_COUNTING MMAPPED_SAMPLE_BUFFER_MAX_SIZE=67108864' ;;
		0) expected='SYSTEM_WIDE KERNEL_COUNTING !MMAPPED_SAMPLE_BUFFER_MAX_SIZE=67108864' ;;
		1) expected='!SYSTEM_WIDE !UNCORE KERNEL_COUNTING' ;;
		2) expected='!SYSTEM_WIDE !KERNEL_COUNTING HARDWARE_COUNTERS' ;;
		3) expected='!PERF_EVENTS !HARDWARE_COUNTERS !CUSTOM_SAMPLING' ;;
		esac
		# shellcheck disable=SC2086 # a list of words
		holds "$(as_user pmuscope caps)" $expected
	done
}

# Whatever doctor tells an ordinary user to have root do must be the cure.
remedies() {
	sysctl -qw kernel.perf_event_paranoid=3
	mentions "$(as_user pmuscope doctor)" "problem  This user can count nothing"
	for round in 1 2; do
		as_user pmuscope doctor | grep '^ *sysctl ' >/tmp/remedies || fail "no remedy in round $round"
		sh /tmp/remedies >/dev/null
	done
	as_user pmuscope doctor >/tmp/doctor || fail "$(cat /tmp/doctor)"
	! grep -e ^warning -e sysctl /tmp/doctor || fail "something is still wrong"
	holds "$(as_user pmuscope caps)" HARDWARE_COUNTERS KERNEL_COUNTING
}

user_access() {
	for access in 0 1; do
		sysctl -qw kernel.perf_user_access="$access"
		deeds
		same "$(pmuscope caps USER_READ)" "$([ "$access" = 0 ] || pmuscope caps HYBRID >/dev/null || echo USER_READ)"
	done
	sysctl -qw kernel.perf_user_access=0
}

tracepoints() {
	same "$(pmuscope caps TRACEPOINTS)" TRACEPOINTS
	umount /sys/kernel/tracing
	same "$(pmuscope caps TRACEPOINTS)" ""
	deeds
	mount -t tracefs tracefs /sys/kernel/tracing
}

kernel_version() {
	case $release in
	6.1.*) holds "$(pmuscope caps)" ATTR_SIZE=128 '!EXTENDED_HW_TYPE' QUIRK_ARM_NO_EXTENDED_TYPE ;;
	*) holds "$(pmuscope caps)" ATTR_SIZE=136 EXTENDED_HW_TYPE '!QUIRK_ARM_NO_EXTENDED_TYPE' ;;
	esac
}

one_arm_pmu() {
	holds "$(pmuscope caps)" '!HYBRID' 'COUNTERS_ARMV8_PMUV3.*=7' HARDWARE_SAMPLING QUIRK_LEADER_UNCHECKED \
		ARM_LONG_COUNTERS '!UNCORE'
}

two_arm_pmus() {
	holds "$(pmuscope caps)" HYBRID COUNTERS_ARMV8_CORTEX_A53=7 COUNTERS_ARMV8_CORTEX_A72=7 \
		QUIRK_HYBRID_USER_READ '!ARM_LONG_COUNTERS'
}

two_x86_pmus() {
	holds "$(pmuscope caps)" HYBRID COUNTERS_CPU_CORE=9 COUNTERS_CPU_ATOM=7 EXTENDED_HW_TYPE UNCORE \
		X86_TOPDOWN_METRICS HARDWARE_SAMPLING '!USER_READ' '!QUIRK_LEADER_UNCHECKED'
}

# The median of five, as the emulator now and then adds another CPU's instructions.
instructions_of() {
	for _ in 1 2 3 4 5; do
		usleep 50000
		taskset -c 0 pmuscope stat --csv -o /tmp/report --per pmu -e PAPI_TOT_INS:u work "$1" >/dev/null
		counts PAPI_TOT_INS:u | tr ' =' '\n ' | sed 's/.*_//'
	done | sort -k 2,2n | awk '++seen[$1] == 3' >"/tmp/$1"
}

instructions_per_cluster() {
	instructions_of migrate_only
	instructions_of migrate
	gain() {
		echo $(($(sed -n "s/^$1 //p" /tmp/migrate) - $(sed -n "s/^$1 //p" /tmp/migrate_only)))
	}
	between "$(gain a53)" 999000 1001000
	between "$(gain a72)" 2999000 3001000
}

# 1000 units on a big core of package 0, and 30 on a little one in the second die of package 1.
job='taskset -c 1 sh -c "echo 1000 >/proc/testpmu"; taskset -c 6 sh -c "echo 30 >/proc/testpmu"'

# happen TIMES ENCODING: a command that makes one event happen on a big core, and as often on a little one.
happen() {
	echo "for cpu in 1 6; do taskset -c \$cpu sh -c 'echo $1 $(($2)) >/proc/testpmu'; done"
}

counts_per_core_type() {
	stat -e PAPI_TOT_INS,perf::L1-DCACHE-LOAD-MISSES,perf::L1-ICACHE-LOADS,cpu_atom::instructions \
		sh -c "$(happen 515 0xc0); $(happen 206 0xe124); $(happen 30 0x380)"
	same "$(counts PAPI_TOT_INS)" =1030
	same "$(counts PAPI_TOT_INS 10)" =1
	same "$(counts perf::L1-DCACHE-LOAD-MISSES)" cpu_core=206
	same "$(counts perf::L1-DCACHE-LOAD-MISSES 12)" cpu_core=400
	same "$(counts perf::L1-ICACHE-LOADS)" cpu_atom=30
	same "$(counts cpu_atom::instructions)" cpu_atom=515
	stat --per pmu -e PAPI_TOT_INS sh -c "$job"
	same "$(counts PAPI_TOT_INS)" "cpu_core=1000 cpu_atom=30"
}

counts_per_domain() {
	reads=uncore_imc::cas_count_read energy=power::energy-pkg:package=0
	stat --per package -e PAPI_TOT_INS,"$reads","$energy" sh -c "$job"
	same "$(counts PAPI_TOT_INS)" "package0=1000 package1=30"
	same "$(counts "$reads")" "package0=192000 package1=5760"
	same "$(counts "$energy")" package0=244140625
	same "$(counts "$reads" 13) $(counts "$energy" 13)" "package0=GB/s package1=GB/s package0=W"
	stat --per core -e PAPI_TOT_INS,"$reads":package=1 sh -c "$job"
	same "$(counts PAPI_TOT_INS)" "core0=0 core1=1000 core2=0 core3=0 core4=0 core5=0 core6=30 core7=0"
	same "$(counts "$reads":package=1)" "die2=0 die3=5760"
	stat --per unit -e "$reads":die=0 sh -c "$job"
	same "$(counts "$reads":die=0)" "uncore_imc_0die0=64000 uncore_imc_1die0=128000"
}

# Whether the report's ratio for the event is its count over the elapsed time, in billions.
is_rate() {
	tr -d '"' </tmp/report | awk -F, -v event="$1" \
		'$4 == event { error = $12 / ($8 / $3 / 1e9) - 1; found = error * error < 1e-12 } END { exit !found }'
}

ratios() {
	energy=concept::ENERGY_PACKAGE:package=0
	stat -e PAPI_BR_MSP,PAPI_BR_INS sh -c "$(happen 200 0xc4); $(happen 50 0x11c5); $(happen 50 0x7ec5)"
	same "$(counts PAPI_BR_MSP 12) $(counts PAPI_BR_MSP 13)" "=25 =% missed"
	stat -e PAPI_TOT_INS,PAPI_TOT_CYC:k,concept::MEM_BYTES,"$energy" \
		-e concept::SLOTS:pmu=cpu_core,concept::SLOTS_FRONTEND:pmu=cpu_core sh -c "$job"
	# The metrics register says 51 of 255.
	same "$(counts concept::SLOTS_FRONTEND:pmu=cpu_core 12)" cpu_core=20
	# Instructions of every mode over the kernel's cycles are no IPC.
	same "$(counts PAPI_TOT_INS 13)" =
	is_rate concept::MEM_BYTES || fail "$(cat /tmp/report)"
	is_rate "$energy" || fail "$(cat /tmp/report)"
}

intervals() {
	stat -I 100 -e PAPI_TOT_INS sh -c "$job; usleep 300000; $job"
	same "$(awk -F, '/^"interval"/ { sum += $8; busy += $8 > 0 } END { print sum, (busy > 1) }' /tmp/report)" "2060 1"
	same "$(counts PAPI_TOT_INS)" =2060
}

# Far more events than counters. The last wait so long for their turn that a short command is over.
turns() {
	events=$(seq 1 60 | sed 's/^/cpu_atom::event=/' | xargs | tr ' ' ,)
	echo 200 >/sys/bus/event_source/devices/cpu_atom/perf_event_mux_interval_ms
	taskset -c 6 pmuscope stat -o /tmp/table -e "$events" true || fail "stat failed"
	grep -q 'cpu_atom::event=30 .* not counted  *0%' /tmp/table || fail "$(cat /tmp/table)"
	! grep ' 0  *0%' /tmp/table || fail "an event without a counter shows as 0"
}

default_events() {
	as_user "pmuscope stat sh -c '$job'" 2>/tmp/table || fail "$(cat /tmp/table)"
	grep -q '^PAPI_TOT_INS .*IPC' /tmp/table || fail "$(cat /tmp/table)"
	mentions "$(cat /tmp/table)" "Only user mode was counted"
	! grep -e context-switches -e MEM_BYTES -e 'not supported' -e '.\{81\}' /tmp/table || fail "$(cat /tmp/table)"
}

replay() {
	rm -rf /tmp/snapshot
	pmuscope snapshot /tmp/snapshot >/dev/null || fail "no snapshot"
	for question in topology list 'explain PAPI_TOT_INS' 'explain concept::ENERGY_PACKAGE' 'explain PAPI_TOT_ISN'; do
		# shellcheck disable=SC2086 # a verb and its operand
		{
			pmuscope $question --json >/tmp/live 2>&1
			PMUSCOPE_SYSROOT=/tmp/snapshot pmuscope $question --json >/tmp/replayed 2>&1
		}
		grep -q '"format": 1' /tmp/live || fail "$(cat /tmp/live)"
		diff /tmp/live /tmp/replayed >/tmp/diff || fail "$question differs: $(grep -c '^[-+].*"name"' /tmp/diff) names
$(grep '^[-+].*"name"' /tmp/diff | head -n 40; head -n 20 /tmp/diff)"
	done
}

replay_for_a_user() {
	as_user 'pmuscope snapshot /tmp/own && pmuscope list -l >/tmp/own/list &&
		PMUSCOPE_SYSROOT=/tmp/own pmuscope list -l | cmp - /tmp/own/list' || fail "the lists differ"
	grep -q concept::TOT_INS /tmp/own/list || fail "core events are missing"
	! grep -e ^uncore_imc -e CONTEXT-SWITCHES /tmp/own/list || fail "forbidden events are listed"
}

status=0
for case; do
	sysctl -qw kernel.perf_event_paranoid=2
	start=$(date +%s)
	if ("$case") >/tmp/case 2>&1; then
		echo "pass $case ($(($(date +%s) - start)) s)"
	else
		echo "FAIL $case" && cat /tmp/case
		status=1
	fi
done
exit $status
