/* Checks a model's weights against its settings. Errors name the file. */
#pragma once

#include "gtensor/io/archives/archive.h"

/* Whether there are floats of that name and those sizes. A size of -1 stands for any. */
gboolean gt_weights_check (const GtArchive *weights, const char *name, GtInts sizes,
                           GError **error);

void gt_weights_refuse_unused (const GtArchive *weights, const char *name, GError **error);
