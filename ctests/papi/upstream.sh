#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# The faults that doc/upstream.md reports show in stock PAPI, and not here.
set -e
program=${top_builddir:?}/doc/examples/upstream
ours=$("$program")
echo "$ours"
! echo "$ours" | grep -qv ': absent$' || exit 1
reported=$(awk -F'`' '/^## Found/ { exit } /^\| `/ { print $2 }' "${top_srcdir:?}/doc/upstream.md")
[ "$(echo "$ours" | cut -d: -f1)" = "$reported" ]

[ -e "${STOCK_STAGE:?}/lib/libpapi.so" ] || { echo "skipped: there is no stock PAPI; run make stock" && exit 77; }
stock=$(LD_LIBRARY_PATH=$STOCK_STAGE/lib "$program")
echo "$stock"
! echo "$stock" | grep -q ': untried$' || { echo "skipped: stock PAPI does not know this processor" && exit 77; }
case ${PAPI_VERSION:?} in
7.0.*) newer='strtok|reinitialise|user-event' ;;
7.2.*) newer=none ;;
*) echo "skipped: the reports are not checked against PAPI $PAPI_VERSION" && exit 77 ;;
esac
! echo "$stock" | grep -Ev "^($newer):" | grep -v 'shows$'
