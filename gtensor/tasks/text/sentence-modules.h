/* What sentence-transformers keeps beside a network: how to prepare a text and pool its tokens. */
#pragma once

#include "gtensor/tasks/text/text-task.h"

/* Leaves @task as it is if the folder has none of these files. Its network must be loaded. */
gboolean gt_sentence_modules_read (GtTextTask *task, const GtFolder *folder,
                                   GCancellable *cancellable, GError **error);
