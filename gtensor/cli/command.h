/* The subcommands of gtensor, which use the library's public API alone. */
#pragma once

#include "config.h"

#include "gtensor/gtensor.h"

#include <glib/gi18n.h>

/* What a command does with its first argument, which decides what else it takes. */
typedef enum
{
  /* These two take nothing more. */
  COMMAND_DESCRIBES,
  COMMAND_FETCHES,
  COMMAND_TOKENIZES,
  /* These take --threads and --precision, and the options for images, for tasks, or for tasks and
   * replies. */
  COMMAND_RUNS_MODEL,
  COMMAND_RUNS_TASK,
  COMMAND_GENERATES,
} CommandKind;

typedef struct
{
  const char *name;
  /* These two are translated when they are shown. */
  const char *parameters;
  const char *summary;
  /* May be NULL. */
  const GOptionEntry *options;
  CommandKind kind;
  gboolean needs_input;
  gboolean (*run) (const char *path, char **inputs, GError **error);
} Command;

extern const Command bench_command;
extern const Command chat_command;
extern const Command classify_command;
extern const Command detect_command;
extern const Command embed_command;
extern const Command fetch_command;
extern const Command filter_command;
extern const Command generate_command;
extern const Command info_command;
extern const Command quantize_command;
extern const Command run_command;
extern const Command speak_command;
extern const Command tokenize_command;
extern const Command transcribe_command;

extern GTensorPrecision precision_option;

/* Sets the error of a command line that is wrong, and yields FALSE. */
#define fail_usage(error, ...)                                                                     \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)
