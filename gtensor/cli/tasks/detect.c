#include "gtensor/cli/tasks/task.h"

static char *threshold_option;

static const GOptionEntry options[] = {
  { "threshold", 0, 0, G_OPTION_ARG_STRING, &threshold_option,
    N_ ("Print the objects whose score exceeds this (default: 0.5)"), N_ ("SCORE") },
  G_OPTION_ENTRY_NULL,
};

static gboolean
run (const char *path, char **images, GError **error)
{
  g_autoptr (GTensorObjectDetector) detector =
      load_task (G_TYPE_TENSOR_OBJECT_DETECTOR, path, error);
  g_autoptr (JsonBuilder) json = start_report ();

  if (detector == NULL
      || (threshold_option != NULL
          && !set_property (detector, "threshold", threshold_option, error)))
    return FALSE;
  for (; *images != NULL; images++)
    {
      g_autoptr (GFile) file = g_file_new_for_path (*images);
      g_auto (Wait) wait = { _ ("Working") };

      g_tensor_object_detector_detect_gfile_async (detector, file, WAITING (&wait));
      if (!report_predictions (
              json, *images,
              g_tensor_object_detector_detect_gfile_finish (detector, wait_for (&wait), error),
              G_MAXUINT))
        return FALSE;
    }
  end_report (json);
  return TRUE;
}

const Command detect_command = {
  .name = "detect",
  .parameters = N_ ("MODEL IMAGE..."),
  .summary = N_ ("Prints the objects in each image, with their boxes as WIDTHxHEIGHT+X+Y."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .needs_input = TRUE,
  .run = run,
};
