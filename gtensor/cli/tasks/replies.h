/* What the commands that have a language model write share. */
#pragma once

#include "gtensor/cli/tasks/task.h"

/* --temperature, --schema and the like. */
extern const GOptionEntry generation_options[];

/* Loads a model, and sets the properties of those options and of --set. */
GTensorTextGenerator *load_generator (const char *path, GError **error);

/* The contents of the file, which must be text. */
char *read_text_file (const char *path, GError **error);

/* Has @task, a generator or a chat, reply to @text. The reply is printed as it comes, or with
 * --json at its end. Ctrl-C cancels it. */
gboolean print_reply (gpointer task, const char *text, GError **error);
