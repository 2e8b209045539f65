#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Runs the tests again without root's permissions.
if [ "$(id -u)" != 0 ]; then
	echo "skipped: the other tests already run as an ordinary user"
	exit 77
fi

result=77
for program in clients company counting event-files faults inheritance layers listing multiplex process profiles \
	readers sampling settings targets; do
	echo "== $program"
	"${top_builddir:?}/ctests/papi/$program" --ordinary-user
	case $?,$result in
	0,77) result=0 ;;
	0,* | 77,*) ;;
	*) result=1 ;;
	esac
done
exit $result
