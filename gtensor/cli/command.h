/* The subcommands of gtensor, which use the library's public API alone. */
#pragma once

#include "config.h"

#include "gtensor/gtensor.h"

#include <glib/gi18n.h>

typedef struct
{
  const char *name;
  /* These two are translated when they are shown. */
  const char *parameters;
  const char *summary;
  /* May be NULL. */
  const GOptionEntry *options;
  /* It takes --threads and the options for images, and inputs after its file. */
  gboolean runs_model;
  gboolean (*run) (const char *path, char **inputs, GError **error);
} Command;

extern const Command bench_command;
extern const Command info_command;
extern const Command run_command;

/* Sets the error of a command line that is wrong, and yields FALSE. */
#define fail_usage(error, ...)                                                                     \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)
