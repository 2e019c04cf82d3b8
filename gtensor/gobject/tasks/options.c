#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/model/g-tensor-model.h"
#include "gtensor/gobject/tasks/task-private.h"

#include <math.h>

static GStrv
labels_to_strv (const GPtrArray *labels)
{
  GStrv strv = g_new0 (char *, labels->len + 1);

  for (guint i = 0; i < labels->len; i++)
    strv[i] = g_strdup (labels->pdata[i]);
  return strv;
}

void
gt_option_get (gconstpointer options, guint id, GValue *value)
{
  gconstpointer field = (const char *) options + id - 1;

  if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, *(const int *) field);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const int *) field);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, *(const gboolean *) field);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const double *) field);
  else if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, *(char *const *) field);
  else if (G_VALUE_HOLDS_VARIANT (value))
    g_value_set_variant (value, g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, field,
                                                           GT_N_COLORS, sizeof (double)));
  else
    g_value_take_boxed (value, labels_to_strv (*(GPtrArray *const *) field));
}

/* Running calls share the old array, so it is replaced and not changed. */
static void
set_labels (GPtrArray **labels, GStrv strv)
{
  g_ptr_array_unref (*labels);
  *labels = g_ptr_array_new_with_free_func (g_free);
  for (; strv != NULL && *strv != NULL; strv++)
    g_ptr_array_add (*labels, g_utf8_make_valid (*strv, -1));
}

static void
set_string (char **string, const char *text)
{
  g_free (*string);
  *string = text != NULL ? g_utf8_make_valid (text, -1) : NULL;
}

/* A setter cannot fail, so a wrong count leaves NaN, which the next call reports. */
static void
set_colors (double *colors, GVariant *variant)
{
  gsize count = 0;
  const double *values =
      variant != NULL ? g_variant_get_fixed_array (variant, &count, sizeof (double)) : NULL;

  for (int c = 0; c < GT_N_COLORS; c++)
    colors[c] = count == 1 || count == GT_N_COLORS ? values[c % count] : NAN;
}

void
gt_option_set (gpointer options, guint id, const GValue *value)
{
  gpointer field = (char *) options + id - 1;

  if (G_VALUE_HOLDS_INT (value))
    *(int *) field = g_value_get_int (value);
  else if (G_VALUE_HOLDS_ENUM (value))
    *(int *) field = g_value_get_enum (value);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    *(gboolean *) field = g_value_get_boolean (value);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    *(double *) field = g_value_get_double (value);
  else if (G_VALUE_HOLDS_STRING (value))
    set_string (field, g_value_get_string (value));
  else if (G_VALUE_HOLDS_VARIANT (value))
    set_colors (field, g_value_get_variant (value));
  else
    set_labels (field, g_value_get_boxed (value));
}

GParamSpec *
gt_precision_spec_new (GParamFlags flags)
{
  G_STATIC_ASSERT ((int) G_TENSOR_PRECISION_INT8 == (int) GT_PRECISION_INT8);

  return g_param_spec_enum ("precision", NULL, NULL, G_TYPE_TENSOR_PRECISION,
                            G_TENSOR_PRECISION_EXACT, flags);
}
