/* Reading and printing text that came from files and arguments. */
#pragma once

#include <glib.h>

/* Prints one line. Whatever a terminal would obey or hide, and any byte that is not UTF-8, is
 * written as an escape. */
void print_line (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* The same on the standard error, after the program's name. */
void print_error (const char *message);

/* Prints a model's text, with its newlines and tabs. Any other control character is written as JSON
 * escapes it. A pipe or a file gets UTF-8, whatever the locale. */
void print_prose (const char *text);

/* As in "float32 [2, 3]", or "[2, 3]" if @dtype is NULL. */
char *describe_type (const char *dtype, const gint64 *sizes, gsize rank);

/* These read the value of @option, in decimal. A real number must be finite. */
gboolean parse_integer (const char *option, const char *text, gint64 min, gint64 max, gint64 *value,
                        GError **error);
gboolean parse_real (const char *option, const char *text, double *value, GError **error);
