#include "gtensor/io/config-file.h"

#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"

#include <math.h>

#define MAX_QUOTED_BYTES 60

gboolean
gt_config_read (GtConfig *config, GFile *folder, const char *name, gboolean is_required,
                GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) cause = NULL;

  *config = (GtConfig){ g_file_resolve_relative_path (folder, name) };
  config->object = gt_json_read_file (config->file, &(GtProgress){ cancellable }, &cause);
  if (config->object != NULL || (!is_required && !gt_file_is_listed (config->file)))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

void
gt_config_clear (GtConfig *config)
{
  g_clear_object (&config->file);
  g_clear_pointer (&config->object, json_object_unref);
  g_clear_error (&config->error);
}

JsonNode *
gt_config_get (const GtConfig *config, const char *key)
{
  return gt_json_get (config->object, key);
}

void
gt_config_refuse (GtConfig *config, const char *key)
{
  GtConfig *whole = config->whole != NULL ? config->whole : config;
  JsonNode *node = gt_config_get (config, key);

  if (whole->error != NULL)
    return;
  if (node == NULL)
    {
      g_set_error (&whole->error, gt_error_quark (), GT_ERROR_INVALID_FILE, _ ("“%s” is missing"),
                   key);
      return;
    }

  g_autofree char *text = json_to_string (node, FALSE);
  g_autofree char *start = g_utf8_make_valid (text, (gssize) MIN (strlen (text), MAX_QUOTED_BYTES));
  g_set_error (&whole->error, gt_error_quark (), GT_ERROR_INVALID_FILE,
               _ ("“%s” is %s, which is wrong or not supported"), key, start);
}

gboolean
gt_config_check (const GtConfig *config, GError **error)
{
  if (config->error == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (config->error));
  gt_error_name_file (error, config->file);
  return FALSE;
}

static JsonNode *
get_typed (GtConfig *config, const char *key, GType type)
{
  JsonNode *node = gt_config_get (config, key);

  if (node == NULL || gt_json_holds (node, type))
    return node;
  gt_config_refuse (config, key);
  return NULL;
}

GtConfig
gt_config_get_section (GtConfig *config, const char *key)
{
  JsonNode *node = get_typed (config, key, JSON_TYPE_OBJECT);

  return (GtConfig){ config->file, node != NULL ? json_node_get_object (node) : NULL,
                     .whole = config->whole != NULL ? config->whole : config };
}

gboolean
gt_config_get_bool (GtConfig *config, const char *key, gboolean fallback)
{
  JsonNode *node = get_typed (config, key, G_TYPE_BOOLEAN);

  return node != NULL ? json_node_get_boolean (node) : fallback;
}

const char *
gt_config_get_string (GtConfig *config, const char *key, const char *fallback)
{
  JsonNode *node = get_typed (config, key, G_TYPE_STRING);

  return node != NULL ? json_node_get_string (node) : fallback;
}

int
gt_config_get_choice (GtConfig *config, const char *key, const char *const *choices)
{
  const char *value = gt_config_get_string (config, key, choices[0]);

  for (int i = 0; choices[i] != NULL; i++)
    if (g_str_equal (value, choices[i]))
      return i;
  gt_config_refuse (config, key);
  return 0;
}

/* NaN for anything but a number. */
static double
to_real (JsonNode *node)
{
  return gt_json_holds (node, G_TYPE_INT64) || gt_json_holds (node, G_TYPE_DOUBLE)
             ? json_node_get_double (node)
             : NAN;
}

static gboolean
is_size (double value)
{
  return value >= 0 && value <= GT_CONFIG_MAX_SIZE && value == floor (value);
}

/* Sets @reals or @sizes, whichever is not NULL. */
static guint
get_numbers (GtConfig *config, const char *key, double *reals, gint64 *sizes, guint capacity)
{
  JsonNode *node = gt_config_get (config, key);
  JsonArray *list = gt_json_holds (node, JSON_TYPE_ARRAY) ? json_node_get_array (node) : NULL;
  guint count = list != NULL ? json_array_get_length (list) : node != NULL;

  if (list != NULL && count == 0)
    gt_config_refuse (config, key);
  for (guint i = 0; i < count; i++)
    {
      double value = to_real (list != NULL ? json_array_get_element (list, i) : node);

      if (count > capacity || !(sizes != NULL ? is_size (value) : isfinite (value)))
        {
          gt_config_refuse (config, key);
          return 0;
        }
      if (sizes != NULL)
        sizes[i] = (gint64) value;
      else
        reals[i] = value;
    }
  return count;
}

guint
gt_config_get_reals (GtConfig *config, const char *key, double *values, guint capacity)
{
  return get_numbers (config, key, values, NULL, capacity);
}

guint
gt_config_get_sizes (GtConfig *config, const char *key, gint64 *values, guint capacity)
{
  return get_numbers (config, key, NULL, values, capacity);
}

double
gt_config_get_real (GtConfig *config, const char *key, double fallback)
{
  gt_config_get_reals (config, key, &fallback, 1);
  return fallback;
}

double
gt_config_get_real_within (GtConfig *config, const char *key, double fallback, double low,
                           double high)
{
  double value = gt_config_get_real (config, key, fallback);

  if (!(value >= low && value <= high))
    gt_config_refuse (config, key);
  return value;
}

gint64
gt_config_get_size (GtConfig *config, const char *key, gint64 fallback)
{
  gt_config_get_sizes (config, key, &fallback, 1);
  return fallback;
}

gint64
gt_config_need_size (GtConfig *config, const char *key, gint64 fallback)
{
  gint64 size = gt_config_get_size (config, key, fallback);

  if (size == 0)
    gt_config_refuse (config, key);
  return MAX (size, 1);
}
