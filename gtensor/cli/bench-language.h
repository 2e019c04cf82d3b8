/* gtensor bench, for a language model. */
#pragma once

#include "gtensor/cli/command.h"

typedef struct
{
  /* The context is in the cache before each measurement. */
  gint64 prompt_tokens, reply_tokens, context_tokens;
  gint64 n_runs;
} LanguageBench;

gboolean bench_language_model (const char *path, const LanguageBench *settings, GError **error);

/* For sorting. */
int compare_doubles (gconstpointer a, gconstpointer b);
