/* What the commands that run a task share. */
#pragma once

#include "gtensor/cli/tasks/json-output.h"
#include "gtensor/cli/tasks/waiting.h"

/* --json and --set. */
extern const GOptionEntry task_options[];

/* Those of --set. */
gboolean set_properties (gpointer task, GError **error);

/* Loads a task, and sets those. */
gpointer load_task (GType type, const char *path, GError **error);

/* @text is as a user writes the property's value. */
gboolean set_property (gpointer task, const char *name, const char *text, GError **error);

/* All of the standard input, which must be UTF-8 and have no NUL. */
char *read_input (GError **error);

/* The next line of the standard input, without its ending. It is NULL after the last. */
gboolean read_line (char **line, GError **error);

/* @arguments, or if there are none, the lines of the standard input. */
GStrv read_texts (char **arguments, GError **error);

/* Prints the first @limit predictions for @input, or adds them to the list in @json. Takes
 * @predictions, and gives FALSE for NULL. */
gboolean report_predictions (JsonBuilder *json, const char *input, GPtrArray *predictions,
                             guint limit);

/* An open list, and the end of one, which prints it if --json was given. */
JsonBuilder *start_report (void);
void end_report (JsonBuilder *json);
