# SPDX-License-Identifier: BSD-3-Clause
dist_man_MANS += man/pmuscope.7
if HAVE_JANSSON
dist_man_MANS += man/pmuscope.1
endif
