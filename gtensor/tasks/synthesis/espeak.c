/* It answers a line with any number of lines, so a sentinel follows each. That is written as
 * phonemes, which no text can be. */
#include "gtensor/tasks/synthesis/espeak.h"

#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define PROGRAM "espeak-ng"
#define SENTINEL "[[ptkptk]]\n"
#define MAX_COMPLAINT_BYTES 400

gboolean
gt_espeak_start (GtEspeak *self, const char *voice, GError **error)
{
  g_autofree char *program = g_find_program_in_path (PROGRAM);
  int ends[2];

  if (program == NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("speaking needs the program espeak-ng, which is not installed"));
  /* Unlike a pipe, a socket can be written without SIGPIPE if the program has ended. */
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return gt_fail_with_errno (errno, error);

  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_subprocess_launcher_take_stdin_fd (launcher, ends[1]);
  /* Even when quiet it computes its own sound, which is shortest at the highest speed. */
  self->process = g_subprocess_launcher_spawn (launcher, error, program, "-q", "--ipa", "-b", "1",
                                               "-s", "449", "-v", voice, NULL);
  if (self->process == NULL)
    {
      close (ends[0]);
      return FALSE;
    }
  self->input = ends[0];
  self->output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (self->process));
  return TRUE;
}

void
gt_espeak_clear (GtEspeak *self)
{
  if (self->process == NULL)
    return;
  g_subprocess_force_exit (self->process);
  close (self->input);
  g_object_unref (self->output);
  g_object_unref (self->process);
  g_free (self->sentinel);
}

/* Warnings could fill their pipe, and stop the program. */
static void
drop_warnings (GtEspeak *self)
{
  GInputStream *warnings = g_subprocess_get_stderr_pipe (self->process);
  char text[MAX_COMPLAINT_BYTES];

  while (g_pollable_input_stream_read_nonblocking (G_POLLABLE_INPUT_STREAM (warnings), text,
                                                   sizeof text, NULL, NULL)
         > 0)
    continue;
}

static gboolean
report_exit (GtEspeak *self, GCancellable *cancellable, GError **error)
{
  char complaint[MAX_COMPLAINT_BYTES + 1] = "";

  if (!g_input_stream_read_all (g_subprocess_get_stderr_pipe (self->process), complaint,
                                MAX_COMPLAINT_BYTES, NULL, cancellable, error))
    return FALSE;

  g_autofree char *valid = g_utf8_make_valid (g_strstrip (complaint), -1);
  return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("espeak-ng failed: %s"), valid);
}

/* A failure shows when the answer is read. */
static void
ask (GtEspeak *self, const char *lines)
{
  while (send (self->input, lines, strlen (lines), MSG_NOSIGNAL) < 0 && errno == EINTR)
    continue;
}

static char *
read_line (GtEspeak *self, GCancellable *cancellable, GError **error)
{
  GError *cause = NULL;
  char *line = g_data_input_stream_read_line_utf8 (self->output, NULL, cancellable, &cause);

  if (cause != NULL)
    g_propagate_error (error, cause);
  else if (line == NULL)
    report_exit (self, cancellable, error);
  return line != NULL ? g_strstrip (line) : NULL;
}

/* Double brackets would start phonemes, and a control character a command or another line. */
static GString *
quote (const char *start, const char *end)
{
  GString *line = g_string_new (NULL);

  for (const char *at = start; at < end; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      g_string_append_unichar (line, g_unichar_iscntrl (c) || g_unichar_isspace (c) ? ' '
                                     : c == '['                                     ? '('
                                     : c == ']'                                     ? ')'
                                                                                    : c);
    }
  return line;
}

/* Words of another language stand between marks such as “(en)”. */
static void
append_phonemes (GString *phonemes, const char *line)
{
  gboolean is_mark = FALSE;

  for (; *line != '\0'; line++)
    if (*line == '(' || *line == ')')
      is_mark = *line == '(';
    else if (!is_mark)
      g_string_append_c (phonemes, *line);
}

gboolean
gt_espeak_phonemize (GtEspeak *self, const char *start, const char *end, GString *phonemes,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) question = g_string_append (quote (start, end), "\n" SENTINEL);
  gsize old_length = phonemes->len;

  if (self->sentinel == NULL)
    g_string_prepend (question, SENTINEL);
  ask (self, question->str);
  if (self->sentinel == NULL && (self->sentinel = read_line (self, cancellable, error)) == NULL)
    return FALSE;
  for (;;)
    {
      g_autofree char *line = read_line (self, cancellable, error);

      if (line == NULL)
        return FALSE;
      if (g_str_equal (line, self->sentinel))
        break;
      if (line[0] != '\0' && phonemes->len > old_length)
        g_string_append_c (phonemes, ' ');
      append_phonemes (phonemes, line);
    }
  drop_warnings (self);
  return TRUE;
}
