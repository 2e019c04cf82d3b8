/* Runs a network on texts, in batches of similar length. */
#pragma once

#include "gtensor/tasks/text/text-task.h"

/* A row for each text, in their order. An output for each token is pooled into one. */
GtTensor *gt_text_run (const GtTextCall *call, const GtProgress *progress, GError **error);
