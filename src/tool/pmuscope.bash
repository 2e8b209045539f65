# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for pmuscope. Verbs, options and events come from the command itself.

_pmuscope_options() {
	"$1" "$2" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p'
}

_pmuscope_verbs() {
	"$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p'
}

_pmuscope_events() {
	"$1" list --json 2>/dev/null | _pmuscope_names "$2"
}

# The names in those members of the JSON of list.
_pmuscope_names() {
	sed -nE '/^  "('"$1"')": \[$/,/^  \]/s/^ {6}"(name|preset)": "(.*)",$/\2/p'
}

# Offers the lines of standard input that continue the word $1, after its last comma. Bash replaces only
# what follows the word's last colon or equals sign.
_pmuscope_offer() {
	local typed=${1##*,} before choice
	before=${1%"$typed"}
	local kept=${1%"${1##*[:=]}"}
	while IFS= read -r choice; do
		if [[ ${choice,,} == "${typed,,}"* ]]; then
			choice=$before$choice
			COMPREPLY+=("${choice:${#kept}}")
		fi
	done
}

# Whether the words after "stat" have reached the command; prints how many of its words are complete.
_pmuscope_command_words() {
	while (($#)); do
		case $1 in
		--) shift && echo $# && return ;;
		-[egGpDIro] | --events | --group | --pid | --cgroup | --per | --delay | --interval | --repeat | --output) shift 2 || return 1 ;;
		-*) shift ;;
		*) echo $# && return ;;
		esac
	done
	return 1
}

_pmuscope() {
	local line=${COMP_LINE:0:COMP_POINT} domains=(package die node l3 cluster core cpu) words done_words
	local word=${line##*[[:space:]]} program=$1
	read -ra words <<<"${line%"$word"}"
	local verb=${words[1]:-} previous=${words[-1]}
	COMPREPLY=()

	if [[ $verb == stat ]] && done_words=$(_pmuscope_command_words "${words[@]:2}"); then
		((done_words)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	fi
	case $verb/$previous/$word in
	/*/-*) _pmuscope_offer "$word" < <(printf '%s\n' --help --version) ;;
	/*) _pmuscope_offer "$word" < <(_pmuscope_verbs "$program") ;;
	stat/-e/* | stat/--events/*) _pmuscope_offer "$word" < <(_pmuscope_events "$program" events) ;;
	stat/-g/* | stat/--group/* | list/--papi-events/*)
		_pmuscope_offer "$word" < <(_pmuscope_events "$program" 'groups|metrics')
		;;
	stat/-p/* | stat/--per/*) _pmuscope_offer "$word" < <(printf '%s\n' thread pmu unit "${domains[@]}") ;;
	stat/-[oIGDr]/* | stat/--output/* | stat/--interval/* | stat/--pid/* | stat/--cgroup/* | stat/--delay/* | stat/--repeat/*) ;;
	report/--nodes/*) ;;
	import/-o/* | import/--output/*) mapfile -t COMPREPLY < <(compgen -d -- "$word") ;;
	topology/-d/* | topology/--depth/*) _pmuscope_offer "$word" < <(printf '%s\n' "${domains[@]}") ;;
	*/*/-*) _pmuscope_offer "$word" < <(_pmuscope_options "$program" "$verb") ;;
	explain/* | list/*) _pmuscope_offer "$word" < <(_pmuscope_events "$program" 'events|groups|metrics') ;;
	caps/*) _pmuscope_offer "$word" < <("$program" caps 2>/dev/null) ;;
	stat/*) mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
	esac
}

complete -o default -F _pmuscope pmuscope
