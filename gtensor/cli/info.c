#include "gtensor/cli/command.h"
#include "gtensor/cli/inputs.h"
#include "gtensor/cli/text.h"

#define MAX_SHOWN_BYTES 128

static void
print_metadata (GHashTable *metadata)
{
  g_autoptr (GList) keys = g_list_sort (g_hash_table_get_keys (metadata), (GCompareFunc) g_strcmp0);

  if (keys != NULL)
    print_line (_ ("Metadata:"));
  for (GList *key = keys; key != NULL; key = key->next)
    print_line ("  %s: %s", (char *) key->data, (char *) g_hash_table_lookup (metadata, key->data));
}

/* Takes @taken. */
static void
print_ports (const char *title, GPtrArray *taken)
{
  g_autoptr (GPtrArray) ports = taken;

  print_line ("%s", title);
  for (guint i = 0; i < ports->len; i++)
    {
      g_autofree char *type = g_tensor_port_to_string (ports->pdata[i]);
      print_line ("  %s: %s", g_tensor_port_get_name (ports->pdata[i]), type);
    }
}

static gboolean
describe_model (const char *path, GError **error)
{
  g_autoptr (GTensorModel) model = g_tensor_model_describe_file (path, error);
  if (model == NULL)
    return FALSE;

  g_autofree char *producer = g_tensor_model_get_producer (model);
  GHashTable *metadata = g_tensor_model_get_metadata (model);
  const char *description = g_tensor_model_get_description (model);

  print_line (_ ("Opset: %d"), g_tensor_model_get_opset (model));
  if (*producer != '\0')
    print_line (_ ("Producer: %s"), producer);
  if (*description != '\0')
    print_line (_ ("Description: %s"), description);
  print_ports (_ ("Inputs:"), g_tensor_model_get_inputs (model));
  print_ports (_ ("Outputs:"), g_tensor_model_get_outputs (model));
  print_metadata (metadata);

  /* Scripts can tell from the exit status whether it runs. */
  g_autoptr (GTensorModel) loaded = g_tensor_model_new_from_file (path, error);
  return loaded != NULL;
}

/* A long array is shown as its type and length. */
static char *
describe_value (GVariant *value)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    return g_variant_dup_string (value, NULL);
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    return g_strdup_printf ("%.7g", g_variant_get_double (value));
  if (g_variant_get_size (value) <= MAX_SHOWN_BYTES)
    return g_variant_print (value, FALSE);
  return g_strdup_printf ("%s [%zu]", g_variant_get_type_string (value),
                          g_variant_n_children (value));
}

static void
print_archive_metadata (GTensorArchive *archive)
{
  g_auto (GStrv) keys = g_tensor_archive_get_metadata_keys (archive);

  if (*keys != NULL)
    print_line (_ ("Metadata:"));
  for (char **key = keys; *key != NULL; key++)
    {
      g_autoptr (GVariant) value = g_tensor_archive_get_metadata_value (archive, *key);
      g_autofree char *text = describe_value (value);

      print_line ("  %s: %s", *key, text);
    }
}

static gboolean
describe_archive (GTensorArchive *archive, GError **error)
{
  g_auto (GStrv) names = g_tensor_archive_get_names (archive);

  print_line (_ ("Tensors:"));
  for (char **name = names; *name != NULL; name++)
    {
      gsize rank;
      const char *dtype = g_tensor_archive_get_dtype_name (archive, *name, error);
      if (dtype == NULL)
        return FALSE;

      g_autofree gint64 *sizes = g_tensor_archive_get_sizes (archive, *name, &rank, NULL);
      g_autofree char *type = describe_type (dtype, sizes, rank);
      print_line ("  %s: %s", *name, type);
    }
  print_archive_metadata (archive);
  return TRUE;
}

static gboolean
info (const char *path, char **inputs, GError **error)
{
  g_autoptr (GTensorArchive) archive = NULL;

  return try_archive (path, &archive, error)
         && (archive != NULL ? describe_archive (archive, error) : describe_model (path, error));
}

const Command info_command = {
  .name = "info",
  .parameters = N_ ("FILE"),
  .summary =
      N_ ("Describes an ONNX model, or a .npy, .npz, .safetensors, .gguf or .json index file."),
  .run = info,
};
