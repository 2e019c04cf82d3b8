#include "gtensor/tasks/labels.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/json.h"

#define MAX_LABELS (1 << 18)

char *
gt_labels_get (const GPtrArray *labels, gint64 index)
{
  return index < labels->len && labels->pdata[index] != NULL
             ? g_strdup (labels->pdata[index])
             : g_strdup_printf ("LABEL_%" PRId64, index);
}

gboolean
gt_labels_check (const GPtrArray *labels, gint64 n_classes, GError **error)
{
  return labels->len == 0 || labels->len == n_classes
         || gt_fail (
             error, GT_ERROR_INVALID_FILE,
             _ ("the number of labels is %u, but that of the network’s classes is %" PRId64),
             labels->len, n_classes);
}

/* Takes @label. @number is the class's, in decimal. */
static gboolean
set_label (GPtrArray *labels, const char *number, char *label)
{
  guint64 index;

  if (label == NULL || !g_ascii_string_to_unsigned (number, 10, 0, MAX_LABELS - 1, &index, NULL))
    {
      g_free (label);
      return FALSE;
    }
  while (labels->len <= index)
    g_ptr_array_add (labels, gt_labels_get (labels, labels->len));
  g_free (labels->pdata[index]);
  labels->pdata[index] = label;
  return TRUE;
}

static char *
to_label (JsonNode *node)
{
  if (gt_json_holds (node, G_TYPE_INT64))
    return g_strdup_printf ("%" PRId64, json_node_get_int (node));
  return gt_json_holds (node, G_TYPE_STRING) ? g_strdup (json_node_get_string (node)) : NULL;
}

/* transformers has an object by number, and timm a list. */
static void
read_config (GtConfig *config, const char *key, GPtrArray *labels)
{
  JsonNode *node = gt_config_get (config, key);
  gboolean ok = node == NULL;

  if (gt_json_holds (node, JSON_TYPE_OBJECT))
    {
      JsonObjectIter iter;
      const char *number;
      JsonNode *label;

      json_object_iter_init (&iter, json_node_get_object (node));
      for (ok = TRUE; ok && json_object_iter_next (&iter, &number, &label);)
        ok = set_label (labels, number, to_label (label));
    }
  else if (gt_json_holds (node, JSON_TYPE_ARRAY))
    {
      JsonArray *list = json_node_get_array (node);

      ok = json_array_get_length (list) <= MAX_LABELS;
      for (guint i = 0; ok && i < json_array_get_length (list); i++)
        g_ptr_array_add (labels,
                         to_label (json_array_get_element (list, i)) ?: gt_labels_get (labels, i));
    }
  if (!ok)
    gt_config_refuse (config, key);
}

static gboolean
read_lines (GFile *file, GPtrArray *labels, GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) bytes = gt_json_read_bytes (file, &(GtProgress){ cancellable }, error);
  if (bytes == NULL)
    return FALSE;

  gsize length;
  const char *data = g_bytes_get_data (bytes, &length) ?: "";
  if (!g_utf8_validate_len (data, length, NULL))
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("it is not text in UTF-8"));
  if (!gt_check_headroom (length + MAX_LABELS, 16, error))
    return FALSE;

  g_autofree char *text = g_strchomp (g_strndup (data, length));
  char *start =
      text + (g_str_has_prefix (text, GT_BYTE_ORDER_MARK) ? strlen (GT_BYTE_ORDER_MARK) : 0);
  g_auto (GStrv) lines = g_strsplit (start, strchr (start, '\n') ? "\n" : "\r", MAX_LABELS);
  for (char **line = lines; *line != NULL; line++)
    g_ptr_array_add (labels, g_strdup (g_strstrip (*line)));
  return TRUE;
}

/* Ultralytics writes a Python dict: {0: 'person', 1: "potter's wheel"}. */
static void
read_metadata (const GtModel *model, GPtrArray *labels)
{
  const char *names = "";
  g_autoptr (GRegex) entry =
      g_regex_new ("(\\d++): (?|'([^']*+)'|\"([^\"]*+)\")", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (char **pair = model->metadata; pair != NULL && *pair != NULL; pair += 2)
    if (g_str_equal (pair[0], "names"))
      names = pair[1];
  for (g_regex_match (entry, names, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *number = g_match_info_fetch (match, 1);

      set_label (labels, number, g_match_info_fetch (match, 2));
    }
}

GPtrArray *
gt_labels_read (GtFolder *folder, const GtModel *model, gint64 n_classes, GCancellable *cancellable,
                GError **error)
{
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GFile) list = g_file_get_child (folder->root, "labels.txt");
  GFile *source = folder->config.file;
  gboolean ok = TRUE;

  read_config (&folder->config, "id2label", labels);
  if (labels->len == 0)
    read_config (&folder->config, "label_names", labels);
  if (!gt_config_check (&folder->config, error))
    return NULL;
  if (labels->len == 0 && gt_file_is_listed (list))
    ok = read_lines (source = list, labels, cancellable, error);
  else if (labels->len == 0)
    {
      source = folder->weights;
      read_metadata (model, labels);
    }
  if (ok && (n_classes <= 0 || gt_labels_check (labels, n_classes, error)))
    return g_steal_pointer (&labels);
  gt_error_name_file (error, source);
  return NULL;
}
