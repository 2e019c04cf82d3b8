/* How a model wants its images: transformers' preprocessor_config.json, or timm's config.json. */
#pragma once

#include "gtensor/tasks/images/image-task.h"

/* Changes the @options that the folder sets. */
gboolean gt_preprocessor_read (GtImageOptions *options, GtFolder *folder, GtNetworkRole role,
                               GCancellable *cancellable, GError **error);
