/* Models that are named as hf:ORG/NAME, or hf:ORG/NAME/FILE. */
#pragma once

#include "gtensor/cli/command.h"

/* The path of @model, after any download. */
char *locate_model (const char *model, gboolean needs_only_tokenizer, GError **error);
