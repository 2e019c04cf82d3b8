/* Prints the likeliest classes of images: classify-c MODEL IMAGE...
 *
 * MODEL is an ONNX image classifier. data/README.md describes the files that may lie beside it. */
#include "step.h"

#include <locale.h>
#include <math.h>

#define TOP 5
#define BYTE_ORDER_MARK "\ufeff"
#define GRAY_DEFAULTS "[input]\ncrop=224\nshorter-side=0\nmean=0\nstd=1\n"
#define COLOR_DEFAULTS GRAY_DEFAULTS "mean=0.485;0.456;0.406\nstd=0.229;0.224;0.225\n"

typedef struct
{
  GTensorModel *model;
  GTensorPort *input;
  gboolean is_channels_last;
  gboolean is_gray;
  gint64 crop[2];
  gint64 shorter_side;
  GTensor *mean;
  GTensor *std;
  GStrv labels;
} Classifier;

static void
classifier_clear (Classifier *self)
{
  g_clear_object (&self->model);
  g_clear_pointer (&self->input, g_tensor_port_unref);
  g_clear_object (&self->mean);
  g_clear_object (&self->std);
  g_strfreev (self->labels);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Classifier, classifier_clear)

/* Gives an empty text if there is no such file. */
static char *
read_beside (const char *model_path, const char *name, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (model_path);
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;
  gsize length;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return g_strdup ("");
  if (!g_file_get_contents (path, &text, &length, error))
    return NULL;
  if (g_utf8_validate_len (text, length, NULL))
    return g_strdup (g_str_has_prefix (text, BYTE_ORDER_MARK) ? g_utf8_next_char (text) : text);
  g_set_error (error, G_CONVERT_ERROR, G_CONVERT_ERROR_ILLEGAL_SEQUENCE, "%s is not UTF-8 text.",
               name);
  return NULL;
}

static gboolean
refuse_setting (const char *key, const char *rule, GError **error)
{
  g_set_error (error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE, "“%s” must be %s.", key,
               rule);
  return FALSE;
}

static gboolean
read_per_channel (GKeyFile *settings, const char *key, GTensor **result, GError **error)
{
  gsize length = 0;
  g_autofree double *values = g_key_file_get_double_list (settings, "input", key, &length, NULL);

  if (values == NULL || (length != 1 && length != 3))
    return refuse_setting (key, "one number, or three", error);
  for (gsize i = 0; i < length; i++)
    if (!isfinite (values[i]))
      return refuse_setting (key, "finite", error);
    else if (values[i] == 0 && g_str_equal (key, "std"))
      return refuse_setting (key, "other than 0", error);
  return step (result,
               g_tensor_new_from_doubles (values, length, (gint64[]){ (gint64) length, 1, 1 }, 3,
                                          G_TENSOR_DTYPE_FLOAT32, error));
}

static gboolean
read_side (GKeyFile *settings, const char *key, int least, gint64 *side, GError **error)
{
  g_autoptr (GError) cause = NULL;

  *side = g_key_file_get_integer (settings, "input", key, &cause);
  return (cause == NULL && *side >= least)
         || refuse_setting (key, "a whole number of pixels", error);
}

/* @sides are the model's height and width, of which those that are fixed overrule the file. */
static gboolean
read_settings (Classifier *self, const char *model_path, const gint64 *sides, GError **error)
{
  g_autofree char *own = read_beside (model_path, "input.ini", error);
  if (own == NULL)
    return FALSE;

  g_autofree char *text = g_strconcat (self->is_gray ? GRAY_DEFAULTS : COLOR_DEFAULTS, own, NULL);
  g_autoptr (GKeyFile) settings = g_key_file_new ();
  gint64 crop;

  if (!g_key_file_load_from_data (settings, text, -1, G_KEY_FILE_NONE, error)
      || !read_side (settings, "crop", 1, &crop, error)
      || !read_side (settings, "shorter-side", 0, &self->shorter_side, error)
      || !read_per_channel (settings, "mean", &self->mean, error)
      || !read_per_channel (settings, "std", &self->std, error))
    {
      g_prefix_error (error, "input.ini: ");
      return FALSE;
    }

  for (int d = 0; d < 2; d++)
    {
      self->crop[d] = sides[d] > 0 ? sides[d] : crop;
      self->shorter_side = MAX (self->shorter_side, self->crop[d]);
    }
  return TRUE;
}

static gboolean
classifier_load (Classifier *self, const char *path, GError **error)
{
  self->model = g_tensor_model_new_from_file (path, error);
  if (self->model == NULL)
    return FALSE;

  g_autoptr (GPtrArray) inputs = g_tensor_model_get_inputs (self->model);
  g_autoptr (GPtrArray) outputs = g_tensor_model_get_outputs (self->model);
  if (inputs->len != 1 || g_tensor_port_get_rank (inputs->pdata[0]) != 4 || outputs->len == 0)
    {
      g_set_error_literal (
          error, G_TENSOR_ERROR, G_TENSOR_ERROR_SHAPE,
          "The model is not an image classifier: it must take one input of rank 4.");
      return FALSE;
    }

  gsize rank;
  self->input = g_tensor_port_ref (inputs->pdata[0]);
  const gint64 *sizes = g_tensor_port_get_sizes (self->input, &rank);
  self->is_channels_last = (sizes[3] == 1 || sizes[3] == 3) && sizes[1] != 1 && sizes[1] != 3;
  self->is_gray = sizes[self->is_channels_last ? 3 : 1] == 1;

  g_autofree char *labels = read_beside (path, "labels.txt", error);
  if (labels == NULL)
    return FALSE;
  self->labels = g_regex_split_simple ("\r?\n", g_strchomp (labels), G_REGEX_RAW, 0);
  return read_settings (self, path, sizes + (self->is_channels_last ? 1 : 2), error);
}

/* Scales an image's shorter side, crops its centre and normalises it, as a batch. */
static GTensor *
read_input (const Classifier *self, const char *path, GError **error)
{
  GTensorImageMode mode = self->is_gray ? G_TENSOR_IMAGE_MODE_GRAY : G_TENSOR_IMAGE_MODE_RGB;
  g_autoptr (GTensor) x = g_tensor_new_from_image_file (path, mode, error);
  if (x == NULL)
    return NULL;

  gsize rank;
  gint64 batch = MAX (g_tensor_port_get_sizes (self->input, &rank)[0], 1);
  gint64 height = g_tensor_get_size (x, 0, NULL);
  gint64 width = g_tensor_get_size (x, 1, NULL);
  gint64 sizes[] = { height * self->shorter_side / MIN (height, width),
                     width * self->shorter_side / MIN (height, width) };
  GTensorDType dtype = g_tensor_port_get_dtype (self->input);
  g_autoptr (GTensor) white = g_tensor_new_scalar (255);

  gboolean is_ok = step (&x, g_tensor_permute (x, (gint64[]){ 2, 0, 1 }, 3, error))
                   && step (&x, g_tensor_interpolate (x, sizes, 2, G_TENSOR_INTERPOLATION_CUBIC,
                                                      TRUE, FALSE, error));
  for (int d = 0; is_ok && d < 2; d++)
    is_ok = step (&x, g_tensor_narrow (x, d + 1, lrint ((double) (sizes[d] - self->crop[d]) / 2),
                                       self->crop[d], error));
  if (dtype != G_TENSOR_DTYPE_UINT8)
    is_ok = is_ok && step (&x, g_tensor_div (x, white, error))
            && step (&x, g_tensor_sub (x, self->mean, error))
            && step (&x, g_tensor_div (x, self->std, error));
  if (self->is_channels_last)
    is_ok = is_ok && step (&x, g_tensor_permute (x, (gint64[]){ 1, 2, 0 }, 3, error));
  is_ok = is_ok && step (&x, g_tensor_unsqueeze (x, 0, error))
          && step (&x, g_tensor_expand (x, (gint64[]){ batch, -1, -1, -1 }, 4, error));
  return is_ok ? g_tensor_cast (x, dtype, error) : NULL;
}

/* Some models end with a softmax of their own. */
static gboolean
are_probabilities (GTensor *scores)
{
  gsize length;
  g_autofree double *values = g_tensor_to_doubles (scores, &length, NULL);
  double sum = 0;

  for (gsize i = 0; i < length; i++)
    sum += values[i] >= 0 ? values[i] : INFINITY;
  return fabs (sum - 1) < 1e-2;
}

static GTensor *
predict (const Classifier *self, GTensor *images, GError **error)
{
  g_autoptr (GHashTable) inputs = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (inputs, (char *) g_tensor_port_get_name (self->input), images);
  g_autoptr (GPtrArray) outputs = g_tensor_model_run (self->model, inputs, NULL, error);
  gint64 batch = g_tensor_get_size (images, 0, NULL);
  g_autoptr (GTensor) x = NULL;

  if (outputs == NULL
      || !step (&x, g_tensor_reshape (outputs->pdata[0], (gint64[]){ batch, -1 }, 2, error))
      || !step (&x, g_tensor_index (x, "0", NULL, 0, error))
      || !step (&x, g_tensor_cast (x, G_TENSOR_DTYPE_FLOAT32, error)))
    return NULL;
  return are_probabilities (x) ? g_steal_pointer (&x) : g_tensor_softmax (x, 0, error);
}

static gboolean
classify (const Classifier *self, const char *path, GError **error)
{
  g_autoptr (GTimer) timer = g_timer_new ();
  g_autoptr (GTensor) x = read_input (self, path, error);
  g_autoptr (GTensor) classes = NULL;
  gsize length;

  if (x == NULL || !step (&x, predict (self, x, error))
      || !step (&x, g_tensor_topk (x, MIN (TOP, g_tensor_get_numel (x)), 0, TRUE, &classes, error)))
    return FALSE;

  g_autofree char *name = g_filename_display_basename (path);
  g_autofree double *scores = g_tensor_to_doubles (x, &length, NULL);
  g_autofree gint64 *indices = g_tensor_to_ints (classes, &length, NULL);
  g_print ("%s (%.1f ms)\n", name, g_timer_elapsed (timer, NULL) * 1000);
  for (gsize i = 0; i < length; i++)
    if (indices[i] < g_strv_length (self->labels))
      g_print ("  %5.1f%%  %s\n", scores[i] * 100, self->labels[indices[i]]);
    else
      g_print ("  %5.1f%%  class %d\n", scores[i] * 100, (int) indices[i]);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_auto (Classifier) classifier = { NULL };

  setlocale (LC_ALL, "");
  if (argc < 3)
    {
      g_printerr ("Usage: %s MODEL IMAGE...\n", argv[0]);
      return EXIT_FAILURE;
    }

  gboolean is_ok = classifier_load (&classifier, argv[1], &error);
  for (int i = 2; is_ok && i < argc; i++)
    is_ok = classify (&classifier, argv[i], &error);
  if (!is_ok)
    g_printerr ("%s\n", error->message);
  return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
