/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/metric/print.h"

#include "tool/text.h"

char *tool_metric_number(double value)
{
	double size = value < 0 ? -value : value;

	if (size >= 99.95 && size < 1e18)
		return tool_grouped((long long)(value + (value < 0 ? -0.5 : 0.5)));
	return size > 0 ? tool_format("%#.3g", value) : tool_format("0");
}
