#include "gtensor/model/ports.h"

#include "gtensor/base/error.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/core/value/container.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

void
gt_port_clear (gpointer data)
{
  GtPort *port = data;

  g_free (port->name);
  gt_unref (port->default_value);
  for (int d = 0; d < port->rank; d++)
    g_free (port->symbols[d]);
}

char *
gt_port_describe (const GtPort *port)
{
  GString *text = g_string_new (port->is_optional ? "optional " : "");

  if (port->tag == GT_TAG_LIST)
    g_string_append (text, "sequence of ");
  g_string_append (text, port->dtype != GT_DTYPE_NONE  ? gt_dtype_name (port->dtype)
                         : port->lacking_dtype != NULL ? port->lacking_dtype
                         : port->tag == GT_TAG_ANY     ? "any"
                                                       : "tensor");
  if (port->rank >= 0)
    g_string_append (text, " [");
  for (int d = 0; d < port->rank; d++)
    {
      g_string_append (text, d > 0 ? ", " : "");
      if (port->sizes[d] >= 0)
        g_string_append_printf (text, "%" PRId64, port->sizes[d]);
      else
        g_string_append (text, port->symbols[d] != NULL ? port->symbols[d] : "?");
    }
  if (port->rank >= 0)
    g_string_append_c (text, ']');
  return g_string_free (text, FALSE);
}

/* @given is a type, or NULL for the undefined tensor. */
static gboolean
refuse (const GtPort *port, GtErrorCode code, const char *given, GError **error)
{
  g_autofree char *expected = gt_port_describe (port);

  if (given == NULL)
    return gt_fail (error, code,
                    _ ("the input “%s” must be %s, not an undefined or released tensor"),
                    port->name, expected);
  /* Translators: the last two are types, such as “float32 [batch, 3]”, which are not translated. */
  return gt_fail (error, code, _ ("the input “%s” must be %s, not %s"), port->name, expected,
                  given);
}

/* Symbols are not compared: real exports give one name to sizes that differ. */
static gboolean
sizes_fit (const GtPort *port, const GtTensor *tensor)
{
  if (port->rank >= 0 && port->rank != tensor->rank)
    return FALSE;
  for (int d = 0; d < port->rank; d++)
    if (port->sizes[d] >= 0 && port->sizes[d] != tensor->sizes[d])
      return FALSE;
  return TRUE;
}

static gboolean
admit_tensor (const GtPort *port, const GtValue *given, GtValue *value, GError **error)
{
  GtTensor *tensor = gt_value_peek_tensor (given);

  if (tensor == NULL)
    return refuse (port, GT_ERROR_TYPE, gt_tag_name (given->tag), error);
  if (gt_value_is_null (given))
    return refuse (port, GT_ERROR_UNDEFINED, NULL, error);

  gboolean dtype_fits = port->dtype == GT_DTYPE_NONE || port->dtype == tensor->dtype;
  /* The sizes that a file declares inside a sequence are often those of just one example. */
  if (!dtype_fits || (port->tag != GT_TAG_LIST && !sizes_fit (port, tensor)))
    {
      g_autofree char *text =
          g_strdup_printf ("%s %s", gt_dtype_name (tensor->dtype), GT_SIZES_TEXT (tensor));

      return refuse (port, dtype_fits ? GT_ERROR_SHAPE : GT_ERROR_DTYPE, text, error);
    }

  /* Detached, so that nothing in a run is recorded. */
  g_autoptr (GtTensor) constant = gt_tensor_detach (tensor);
  GtTensor *dense = gt_tensor_has_storage (constant) ? g_steal_pointer (&constant)
                                                     : gt_to_dense (constant, error);
  if (dense == NULL)
    {
      g_prefix_error (error, _ ("“%s”: "), port->name);
      return FALSE;
    }
  dense->is_weak_scalar = FALSE;
  *value = gt_value_take (GT_TAG_TENSOR, dense);
  return TRUE;
}

static gboolean
admit_sequence (const GtPort *port, const GtContainer *given, GtValue *value, GError **error)
{
  if (!gt_value_new_list (GT_TAG_TENSOR, NULL, 0, value, error))
    return FALSE;
  for (gsize i = 0; i < given->n_items; i++)
    {
      g_auto (GtValue) item = GT_NONE;

      if (!admit_tensor (port, &given->items[i], &item, error)
          || !gt_list_append (value->list, &item, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_port_admit (const GtPort *port, const GtValue *given, GtValue *value, GError **error)
{
  if (given->tag == GT_TAG_NONE && port->default_value != NULL)
    {
      GtTensor *tensor = gt_default_get (port->default_value, error);

      if (tensor != NULL)
        *value = gt_value_take (GT_TAG_TENSOR, tensor);
      return tensor != NULL;
    }
  if (given->tag == GT_TAG_NONE)
    {
      g_autofree char *expected = gt_port_describe (port);

      return port->is_optional
             || gt_fail (error, GT_ERROR_ARGUMENT, _ ("the input “%s” is missing; it must be %s"),
                         port->name, expected);
    }
  if (port->tag != GT_TAG_TENSOR && (given->tag == GT_TAG_LIST || given->tag == GT_TAG_TUPLE))
    return admit_sequence (port, given->container, value, error);
  if (port->tag == GT_TAG_LIST)
    return refuse (port, GT_ERROR_TYPE, gt_tag_name (given->tag), error);
  return admit_tensor (port, given, value, error);
}

/* Where a symbol was first seen. */
typedef struct
{
  const char *input;
  gint64 size;
} Sighting;

void
gt_ports_explain_failure (const GArray *ports, const GtValue *values, GError **error)
{
  if (error == NULL || *error == NULL || (*error)->domain != gt_error_quark ()
      || (*error)->code == GT_ERROR_NO_MEMORY)
    return;

  g_autoptr (GHashTable) seen = g_hash_table_new_full (gt_text_hash, g_str_equal, NULL, g_free);
  for (guint i = 0; i < ports->len; i++)
    {
      const GtPort *port = gt_port_at (ports, i);
      const GtTensor *tensor = gt_value_peek_tensor (&values[i]);

      for (int d = 0; tensor != NULL && d < port->rank; d++)
        {
          const Sighting *first =
              port->symbols[d] != NULL ? g_hash_table_lookup (seen, port->symbols[d]) : NULL;

          if (first != NULL && first->size != tensor->sizes[d])
            /* Translators: the name of a size, and its number in two inputs; another message
             * follows. */
            return g_prefix_error (
                error, _ ("“%s” is %" PRId64 " in “%s” but %" PRId64 " in “%s”: "),
                port->symbols[d], first->size, first->input, tensor->sizes[d], port->name);
          if (first == NULL && port->symbols[d] != NULL)
            g_hash_table_insert (
                seen, port->symbols[d],
                g_memdup2 (&(Sighting){ port->name, tensor->sizes[d] }, sizeof (Sighting)));
        }
    }
}

static gboolean
make_own_tensor (GtValue *value, GError **error)
{
  GtTensor *tensor = value->tensor;

  /* A small view would keep all of a large buffer alive. */
  if (!gt_tensor_is_private (tensor) || !tensor->is_contiguous
      || gt_tensor_n_bytes (tensor) < tensor->storage->n_bytes / 2)
    {
      if ((tensor = gt_cpu_clone (tensor, tensor->dtype, error)) == NULL)
        return FALSE;
      tensor->storage->holds_cache = value->tensor->storage->holds_cache;
      gt_value_replace (value, gt_value_take (GT_TAG_TENSOR, tensor));
    }
  tensor->is_weak_scalar = FALSE;
  return TRUE;
}

gboolean
gt_value_make_own (GtValue *value, GError **error)
{
  if (value->tag != GT_TAG_LIST)
    return value->tag != GT_TAG_TENSOR || make_own_tensor (value, error);

  GtValue list;
  if (!gt_value_new_list (GT_TAG_TENSOR, value->container->items, value->container->n_items, &list,
                          error))
    return FALSE;
  gt_value_replace (value, list);
  for (gsize i = 0; i < list.container->n_items; i++)
    if (!make_own_tensor (&list.container->items[i], error))
      return FALSE;
  return TRUE;
}
