#include "gtensor/cli/inputs.h"
#include "gtensor/cli/tasks/task.h"

static char *output_option;
static gboolean alpha_option;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Save the result in this .png or .jpg file"), N_ ("FILE") },
  { "alpha", 0, 0, G_OPTION_ARG_NONE, &alpha_option,
    N_ ("Save the image with the model's mask as its alpha") },
  G_OPTION_ENTRY_NULL,
};

static void
report (GTensor *image)
{
  static const char *const names[] = { "height", "width", "channels" };
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());

  add_text (json, "path", output_option);
  for (gsize d = 0; d < G_N_ELEMENTS (names); d++)
    add_int (json, names[d], g_tensor_get_size (image, (gint64) d, NULL));
  print_json (json_builder_end_object (json));
}

static gboolean
run (const char *path, char **images, GError **error)
{
  /* The work may take minutes, so a name that cannot be saved is refused before it. */
  if (output_option == NULL || !has_ending (output_option, alpha_option ? "png" : "png|jpg|jpeg"))
    return fail_usage (error, _ ("--output must name a .png file, or without --alpha a .jpg file"));
  if (images[1] != NULL)
    return fail_usage (error, _ ("there can be only one image"));

  g_autoptr (GTensorImageFilter) filter = load_task (G_TYPE_TENSOR_IMAGE_FILTER, path, error);
  g_autoptr (GFile) file = g_file_new_for_path (images[0]);
  g_auto (Wait) wait = { _ ("Working") };
  if (filter == NULL)
    return FALSE;
  if (alpha_option)
    g_object_set (filter, "mask-as-alpha", TRUE, NULL);
  g_tensor_image_filter_apply_gfile_async (filter, file, WAITING (&wait));

  g_autoptr (GTensor) result =
      g_tensor_image_filter_apply_gfile_finish (filter, wait_for (&wait), error);
  /* Saving needs a copy of the result. */
  gtensor_trim_memory ();
  if (result == NULL
      || !g_tensor_save_image_to_file (result, output_option, G_TENSOR_IMAGE_FORMAT_AUTO, 0, error))
    return FALSE;
  if (json_option)
    report (result);
  return TRUE;
}

const Command filter_command = {
  .name = "filter",
  .parameters = N_ ("MODEL IMAGE --output FILE"),
  .summary = N_ ("Upscales or denoises an image, or makes a mask of it."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .needs_input = TRUE,
  .run = run,
};
