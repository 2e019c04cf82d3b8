#include "gtensor/cli/command.h"
#include "gtensor/cli/inputs.h"
#include "gtensor/cli/picture.h"
#include "gtensor/cli/text.h"

#define PICTURE_ENDINGS "png|jpg|jpeg"

static char *output_option;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Save the outputs in a .npz or .safetensors file, or the only one in a .npy, .png or .jpg"),
    N_ ("FILE") },
  G_OPTION_ENTRY_NULL,
};

typedef GTensor *(*Reduction) (GTensor *self, const gint64 *dims, gsize n_dims, gboolean keepdim,
                               GError **error);

static gboolean
print_summary (const char *name, GTensor *tensor, GError **error)
{
  g_autofree char *type = describe_tensor (tensor);

  print_line ("%s: %s", name, type);
  if (g_tensor_get_numel (tensor) == 0)
    return TRUE;

  const Reduction reductions[] = { g_tensor_min, g_tensor_mean, g_tensor_max, g_tensor_argmax };
  double values[G_N_ELEMENTS (reductions)];
  g_autoptr (GTensor) reals = g_tensor_cast (tensor, G_TENSOR_DTYPE_FLOAT64, error);
  for (gsize i = 0; i < G_N_ELEMENTS (reductions); i++)
    {
      g_autoptr (GTensor) result =
          reals != NULL ? reductions[i](reals, NULL, 0, FALSE, error) : NULL;
      if (result == NULL)
        return FALSE;
      values[i] = g_tensor_to_double (result, NULL);
    }
  /* Translators: the last number is the position of the maximum. */
  print_line (_ ("  minimum %g, mean %g, maximum %g at %.0f"), values[0], values[1], values[2],
              values[3]);
  return TRUE;
}

/* Summarises an output, and adds it to @archive. Item 2 of a sequence is called NAME.2. */
static gboolean
report (const char *name, GIValue *value, GTensorArchive *archive, GError **error)
{
  if (g_ivalue_get_tag (value) == G_TENSOR_TAG_TENSOR)
    {
      g_autoptr (GTensor) tensor = g_ivalue_get_tensor (value, error);
      return tensor != NULL && print_summary (name, tensor, error)
             && (output_option == NULL
                 || g_tensor_archive_set_tensor (archive, name, tensor, error));
    }
  if (g_ivalue_is_none (value))
    {
      /* Translators: the output of this name is an empty optional. */
      print_line (_ ("%s: none"), name);
      return TRUE;
    }

  g_autoptr (GPtrArray) items = g_ivalue_get_elements (value, error);
  if (items == NULL)
    return FALSE;
  /* Translators: the name of an output, and its number of tensors. */
  print_line (_ ("%s: sequence of %u"), name, items->len);
  for (guint i = 0; i < items->len; i++)
    {
      g_autofree char *item_name = g_strdup_printf ("%s.%u", name, i);
      if (!report (item_name, items->pdata[i], archive, error))
        return FALSE;
    }
  return TRUE;
}

/* A name without an extension is accepted, and gets safetensors. */
static gboolean
check_ending (const char *path, GError **error)
{
  return has_ending (path, ARCHIVE_ENDINGS "|" PICTURE_ENDINGS) || !has_ending (path, "[^./]+")
         || fail_usage (
             error,
             _ ("--output: “%s” ends in none of .npy, .npz, .safetensors, .json, .png and .jpg"),
             path);
}

static gboolean
save (GTensorArchive *archive, const char *path, GError **error)
{
  if (!has_ending (path, PICTURE_ENDINGS))
    return g_tensor_archive_save_to_file (archive, path, G_TENSOR_ARCHIVE_FORMAT_AUTO, error);

  g_auto (GStrv) names = g_tensor_archive_get_names (archive);
  if (g_strv_length (names) != 1)
    {
      g_set_error (error, G_TENSOR_ERROR, G_TENSOR_ERROR_SHAPE,
                   _ ("a picture holds one output, not %u; save them in a .npz file"),
                   g_strv_length (names));
      return FALSE;
    }

  g_autoptr (GTensor) output = g_tensor_archive_get_tensor (archive, names[0], error);
  return output != NULL && save_picture (names[0], output, path, error);
}

static gboolean
run (const char *path, char **arguments, GError **error)
{
  if (output_option != NULL && !check_ending (output_option, error))
    return FALSE;

  g_autoptr (GTensorModel) model = g_tensor_model_new_from_file (path, error);
  if (model == NULL)
    return FALSE;
  g_object_set (model, "precision", precision_option, NULL);

  g_autoptr (GHashTable) inputs = read_inputs (model, arguments, error);
  g_autoptr (GPtrArray) outputs =
      inputs != NULL ? g_tensor_model_run_values (model, inputs, NULL, error) : NULL;
  if (outputs == NULL)
    return FALSE;

  g_autoptr (GPtrArray) ports = g_tensor_model_get_outputs (model);
  g_autoptr (GTensorArchive) archive = g_tensor_archive_new ();
  for (guint i = 0; i < outputs->len; i++)
    if (!report (g_tensor_port_get_name (ports->pdata[i]), outputs->pdata[i], archive, error))
      return FALSE;
  return output_option == NULL || save (archive, output_option, error);
}

const Command run_command = {
  .name = "run",
  .parameters = N_ ("MODEL [INPUT...]"),
  .summary = N_ ("Runs an ONNX model on tensor files or images, and summarises its outputs."),
  .options = options,
  .kind = COMMAND_RUNS_MODEL,
  .run = run,
};
