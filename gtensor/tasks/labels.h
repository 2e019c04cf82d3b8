/* The names of a network's classes, as an array of strings that nobody changes. */
#pragma once

#include "gtensor/tasks/network.h"

/* From config.json, or else labels.txt, or else the metadata of a YOLO export. The array is empty
 * if there are none. Fails unless there are @n_classes, where that is positive. */
GPtrArray *gt_labels_read (GtFolder *folder, const GtModel *model, gint64 n_classes,
                           GCancellable *cancellable, GError **error);

/* Fails unless there are none, or @n_classes. */
gboolean gt_labels_check (const GPtrArray *labels, gint64 n_classes, GError **error);

/* A class without a name is "LABEL_3", as in transformers. */
char *gt_labels_get (const GPtrArray *labels, gint64 index);
