#include "gtensor/cli/inputs.h"

#include "gtensor/cli/text.h"

#define MAX_CHANNELS 4

/* What --mean or --std says: one number, or one for each channel, or none if it is not given. */
typedef struct
{
  const char *name;
  double values[MAX_CHANNELS];
  gint64 count;
} ChannelOption;

static ChannelOption mean_option = { "--mean" };
static ChannelOption std_option = { "--std" };
/* The channels of the image that --mean and --std were applied to, or 0. */
static gint64 normalized_channels;

static gboolean
set_channels (const char *name, const char *text, gpointer data, GError **error)
{
  ChannelOption *option = g_str_equal (name, mean_option.name) ? &mean_option : &std_option;
  g_auto (GStrv) words = g_strsplit (text, ",", -1);

  option->count = g_strv_length (words);
  if (option->count == 0 || option->count > MAX_CHANNELS)
    return fail_usage (error, _ ("%s: “%s” must be 1 to %d numbers"), name, text, MAX_CHANNELS);
  for (int i = 0; i < option->count; i++)
    {
      if (!parse_real (name, words[i], &option->values[i], error))
        return FALSE;
      if (option == &std_option && option->values[i] == 0)
        return fail_usage (error, _ ("%s: an image cannot be divided by 0"), name);
    }
  return TRUE;
}

const GOptionEntry image_options[] = {
  { "mean", 0, 0, G_OPTION_ARG_CALLBACK, set_channels,
    N_ ("Subtract this from an image's values, which run from 0 to 1"), "R,G,B" },
  { "std", 0, 0, G_OPTION_ARG_CALLBACK, set_channels, N_ ("Then divide them by this"), "R,G,B" },
  G_OPTION_ENTRY_NULL,
};

const char inputs_help[] =
    N_ ("An INPUT is NAME=FILE or a FILE alone. A .npy file or an image alone goes to the input\n"
        "that it is named after, or else to the first that has none yet. A .npz or .safetensors\n"
        "file alone gives each of its tensors by name.");

gboolean
has_ending (const char *path, const char *endings)
{
  g_autofree char *pattern = g_strdup_printf ("\\.(%s)$", endings);

  return g_regex_match_simple (pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
try_archive (const char *path, GTensorArchive **archive, GError **error)
{
  g_autoptr (GError) cause = NULL;

  *archive = g_tensor_archive_new_from_file (path, &cause);
  if (*archive != NULL || (cause->domain == G_TENSOR_ERROR && !has_ending (path, ARCHIVE_ENDINGS)))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

char *
describe_tensor (GTensor *tensor)
{
  gsize rank;
  g_autofree gint64 *sizes = g_tensor_get_sizes (tensor, &rank, NULL);

  return describe_type (gtensor_dtype_get_name (g_tensor_get_dtype (tensor)), sizes, rank);
}

/* Applies @operation to channels-last @pixels and the numbers of @option, if it has any. */
static gboolean
apply_option (GTensor **pixels, GTensor *(*operation) (GTensor *, GTensor *, GError **),
              const ChannelOption *option, GError **error)
{
  gint64 channels = g_tensor_get_size (*pixels, -1, NULL);

  if (option->count == 0)
    return TRUE;
  if (option->count != 1 && option->count != channels)
    return fail_usage (error, _ ("%s must be one number, or one for each of %d channels"),
                       option->name, (int) channels);

  g_autoptr (GTensor) operand = g_tensor_new_from_doubles (
      option->values, option->count, &option->count, 1, G_TENSOR_DTYPE_FLOAT32, error);
  return operand != NULL && step (pixels, operation (*pixels, operand, error));
}

static gboolean
normalize (GTensor **pixels, GError **error)
{
  gboolean is_deep = g_tensor_get_dtype (*pixels) == G_TENSOR_DTYPE_UINT16;
  ChannelOption full_scale = { .values = { is_deep ? G_MAXUINT16 : G_MAXUINT8 }, .count = 1 };

  normalized_channels = g_tensor_get_size (*pixels, -1, NULL);
  return apply_option (pixels, g_tensor_div, &full_scale, error)
         && apply_option (pixels, g_tensor_sub, &mean_option, error)
         && apply_option (pixels, g_tensor_div, &std_option, error);
}

gboolean
undo_normalization (GTensor **pixels, GError **error)
{
  return g_tensor_get_size (*pixels, -1, NULL) != normalized_channels
         || (apply_option (pixels, g_tensor_mul, &std_option, error)
             && apply_option (pixels, g_tensor_add, &mean_option, error));
}

gboolean
is_channel_count (gint64 size)
{
  return size == 1 || size == 3 || size == MAX_CHANNELS;
}

gboolean
has_channels_last (const gint64 *sizes)
{
  return is_channel_count (sizes[2]) && !is_channel_count (sizes[0]);
}

/* Stretches pixels to the height and width that are fixed among @sides. */
static gboolean
resize (GTensor **x, const gint64 *sides, GError **error)
{
  gint64 sizes[2];

  for (int d = 0; d < 2; d++)
    sizes[d] = sides[d] >= 0 ? sides[d] : g_tensor_get_size (*x, d, NULL);
  return step (x, g_tensor_permute (*x, (gint64[]){ 2, 0, 1 }, 3, error))
         && step (x, g_tensor_interpolate (*x, sizes, 2, G_TENSOR_INTERPOLATION_CUBIC, TRUE, FALSE,
                                           error))
         && step (x, g_tensor_permute (*x, (gint64[]){ 1, 2, 0 }, 3, error));
}

/* Reads 8 bits a sample, or 16 if 8 would lose most of the image and @dtype can hold more. */
static GTensor *
read_pixels (const char *path, gint64 channels, GTensorDType dtype, GError **error)
{
  static const GTensorImageMode modes[][2] = {
    { G_TENSOR_IMAGE_MODE_RGB, G_TENSOR_IMAGE_MODE_RGB16 },
    { G_TENSOR_IMAGE_MODE_GRAY, G_TENSOR_IMAGE_MODE_GRAY16 },
    { G_TENSOR_IMAGE_MODE_RGBA, G_TENSOR_IMAGE_MODE_RGBA16 },
  };
  const GTensorImageMode *mode = modes[channels == 1 ? 1 : channels == MAX_CHANNELS ? 2 : 0];
  g_autoptr (GError) cause = NULL;
  GTensor *pixels = g_tensor_new_from_image_file (path, mode[0], &cause);

  if (g_error_matches (cause, G_TENSOR_ERROR, G_TENSOR_ERROR_DTYPE) && dtype != G_TENSOR_DTYPE_UINT8
      && dtype != G_TENSOR_DTYPE_INT8)
    return g_tensor_new_from_image_file (path, mode[1], error);
  if (g_error_matches (cause, G_TENSOR_ERROR, G_TENSOR_ERROR_INVALID_FILE))
    g_set_error (error, cause->domain, cause->code,
                 _ ("%s; nor is it a .npy, .npz or .safetensors file"), cause->message);
  else if (cause != NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return pixels;
}

static GTensor *
read_image (const char *path, GTensorPort *port, GError **error)
{
  gsize rank;
  const gint64 *sizes = g_tensor_port_get_sizes (port, &rank);
  gboolean takes_image = rank == 3 || rank == 4;

  sizes = takes_image ? sizes + rank - 3 : (const gint64[]){ 3, -1, -1 };
  gboolean is_channels_last = has_channels_last (sizes);
  GTensorDType dtype = g_tensor_port_get_dtype (port);
  g_autoptr (GTensor) x = read_pixels (path, sizes[is_channels_last ? 2 : 0], dtype, error);

  /* Only now is it known to be an image. */
  if (x != NULL && !takes_image)
    {
      g_autofree char *type = g_tensor_port_to_string (port);
      g_set_error (error, G_TENSOR_ERROR, G_TENSOR_ERROR_SHAPE,
                   _ ("input “%s” is %s, which an image cannot fill"),
                   g_tensor_port_get_name (port), type);
      return NULL;
    }

  gboolean is_ok = x != NULL && resize (&x, is_channels_last ? sizes : sizes + 1, error);
  if (gtensor_dtype_get_kind (dtype) == G_TENSOR_DTYPE_KIND_REAL_FLOATING)
    is_ok = is_ok && normalize (&x, error);
  is_ok = is_ok
          && (is_channels_last || step (&x, g_tensor_permute (x, (gint64[]){ 2, 0, 1 }, 3, error)))
          && (rank == 3 || step (&x, g_tensor_unsqueeze (x, 0, error)))
          && step (&x, g_tensor_cast (x, dtype, error));
  return is_ok ? g_tensor_contiguous (x, error) : NULL;
}

/* Takes @taken, and fails for NULL. */
static gboolean
give (GHashTable *inputs, const char *name, GTensor *taken, GError **error)
{
  return taken != NULL
         && (g_hash_table_insert (inputs, g_strdup (name), taken)
             || fail_usage (error, _ ("input “%s” is given twice"), name));
}

static GTensorPort *
find_port (GPtrArray *ports, const char *name)
{
  for (guint i = 0; i < ports->len; i++)
    if (g_str_equal (g_tensor_port_get_name (ports->pdata[i]), name))
      return ports->pdata[i];
  return NULL;
}

static GTensorPort *
choose_port (GPtrArray *ports, GHashTable *inputs, const char *path, GError **error)
{
  g_autofree char *stem = g_path_get_basename (path);
  char *dot = strrchr (stem, '.');

  if (dot != NULL)
    *dot = '\0';
  GTensorPort *port = find_port (ports, stem);
  for (guint i = 0; port == NULL && i < ports->len; i++)
    if (!g_hash_table_contains (inputs, g_tensor_port_get_name (ports->pdata[i])))
      port = ports->pdata[i];
  if (port == NULL)
    (void) fail_usage (error, _ ("the model has no input left for %s"), path);
  return port;
}

/* @port is NULL if the argument names none. */
static gboolean
read_file (GPtrArray *ports, GHashTable *inputs, GTensorPort *port, const char *path,
           GError **error)
{
  g_autoptr (GTensorArchive) archive = NULL;
  if (!try_archive (path, &archive, error))
    return FALSE;

  g_auto (GStrv) names = archive != NULL ? g_tensor_archive_get_names (archive) : NULL;
  if (port == NULL && archive != NULL
      && g_tensor_archive_get_format (archive) != G_TENSOR_ARCHIVE_FORMAT_NPY)
    {
      for (char **name = names; *name != NULL; name++)
        if (!give (inputs, *name, g_tensor_archive_get_tensor (archive, *name, error), error))
          return FALSE;
      return TRUE;
    }

  port = port != NULL ? port : choose_port (ports, inputs, path, error);
  if (port == NULL)
    return FALSE;
  const char *name = g_tensor_port_get_name (port);
  if (archive == NULL)
    return give (inputs, name, read_image (path, port, error), error);
  return give (
      inputs, name,
      g_tensor_archive_get_tensor (archive, g_strv_length (names) == 1 ? names[0] : name, error),
      error);
}

static gboolean
fail_unknown (GPtrArray *ports, const char *name, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  for (guint i = 0; i < ports->len; i++)
    g_string_append_printf (known, "%s%s", i > 0 ? ", " : "",
                            g_tensor_port_get_name (ports->pdata[i]));
  return fail_usage (error, _ ("the model has no input “%s”; it takes: %s"), name, known->str);
}

static gboolean
read_argument (GPtrArray *ports, GHashTable *inputs, const char *argument, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (argument, "=", 2);

  /* A path may have an equals sign of its own. */
  if (g_strv_length (parts) < 2 || g_file_test (argument, G_FILE_TEST_EXISTS))
    return read_file (ports, inputs, NULL, argument, error);

  GTensorPort *port = find_port (ports, parts[0]);
  return port != NULL ? read_file (ports, inputs, port, parts[1], error)
                      : fail_unknown (ports, parts[0], error);
}

GHashTable *
read_inputs (GTensorModel *model, char **arguments, GError **error)
{
  g_autoptr (GPtrArray) ports = g_tensor_model_get_inputs (model);
  g_autoptr (GHashTable) inputs =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);

  for (; *arguments != NULL; arguments++)
    if (!read_argument (ports, inputs, *arguments, error))
      return NULL;
  if (normalized_channels == 0 && (mean_option.count > 0 || std_option.count > 0))
    {
      (void) fail_usage (error, _ ("--mean and --std need an image for an input of floats"));
      return NULL;
    }
  return g_steal_pointer (&inputs);
}
