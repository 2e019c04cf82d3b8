/* Where models come from, and where they are kept. */
#pragma once

#include <glib.h>

/* Owns its strings. GTensorHub documents the fields, of which only the token may be NULL. */
typedef struct
{
  char *endpoint;
  char *token;
  char *cache_folder;
  char *revision;
  gboolean offline;
  gboolean update;
  /* The seconds for which a server may be silent. */
  guint timeout;
} GtHubOptions;

/* The defaults, from the environment variables that huggingface_hub reads. */
void gt_hub_options_init (GtHubOptions *options);

/* Gives the default to each of the endpoint, the folder and the revision that is NULL. */
void gt_hub_options_complete (GtHubOptions *options);

void gt_hub_options_copy (const GtHubOptions *options, GtHubOptions *copy);
void gt_hub_options_clear (GtHubOptions *options);
