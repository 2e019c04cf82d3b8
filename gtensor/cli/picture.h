/* From a model's output to an image file. */
#pragma once

#include "gtensor/cli/command.h"

/* Fails for an output whose sizes or values are not those of a picture. */
gboolean save_picture (const char *name, GTensor *output, const char *path, GError **error);
