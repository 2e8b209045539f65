# SPDX-License-Identifier: BSD-3-Clause
repo:
  namespace: pmuscope
  api: v2.0
