/* The list of samples, and the pool of them that each parameter draws from. */
#include "tests/walk/walk.h"

GPtrArray *samples;

typedef struct
{
  gpointer value;
  GDestroyNotify destroy;
} Kept;

static GArray *kept;

gpointer
keep (gpointer value, GDestroyNotify destroy)
{
  if (kept == NULL)
    kept = g_array_new (FALSE, FALSE, sizeof (Kept));
  if (value != NULL)
    g_array_append_vals (kept, &(Kept){ value, destroy }, 1);
  return value;
}

/* A container that was put into itself would otherwise be a leak. */
static void
drop_object (gpointer object)
{
  if (G_IS_IVALUE (object))
    g_ivalue_remove_all (object, NULL);
  g_object_unref (object);
}

gpointer
keep_object (gpointer object)
{
  return keep (object, drop_object);
}

/* Oldest first, so that results outlive the arguments that they came from. */
void
drop_kept (void)
{
  g_ptr_array_set_size (passed_objects, 0);
  for (guint i = 0; kept != NULL && i < kept->len; i++)
    g_array_index (kept, Kept, i).destroy (g_array_index (kept, Kept, i).value);
  g_clear_pointer (&kept, g_array_unref);
}

/* A path is not a pointer, although its type comes from that one. */
static gboolean
sample_fits (const Sample *sample, GType gtype)
{
  if (gtype == G_TYPE_OBJECT && sample->traits & TUNED)
    return FALSE;
  return gtype == G_TYPE_POINTER ? sample->gtype == gtype : g_type_is_a (sample->gtype, gtype);
}

Sample *
sample_new (Sample sample)
{
  static GSList *all;

  if (sample.inner != NULL)
    {
      sample.traits |= sample.inner->traits & ~TAME;
      sample.shape_class = sample.inner->shape_class;
    }
  all = g_slist_prepend (all, g_memdup2 (&sample, sizeof sample));
  return all->data;
}

Sample *
sample_add (Sample sample)
{
  g_ptr_array_add (samples, sample_new (sample));
  return samples->pdata[samples->len - 1];
}

GIArgument
sample_make (const Sample *sample)
{
  return sample->make != NULL ? (GIArgument){ .v_pointer = sample->make (sample) }
                              : sample->constant;
}

const Sample *
sample_find_tame (GType gtype)
{
  for (guint i = 0; i < samples->len; i++)
    {
      const Sample *sample = samples->pdata[i];

      if (sample->traits & TAME && sample_fits (sample, gtype))
        return sample;
    }
  return NULL;
}

static const Sample null_sample = { "NULL", .traits = TAME };
static const Sample null_element = { "NULL" };

static gpointer
make_earlier_object (const Sample *sample)
{
  for (guint i = 0; i < passed_objects->len; i++)
    if (G_TYPE_CHECK_INSTANCE_TYPE (passed_objects->pdata[i], sample->gtype))
      return passed_objects->pdata[i];
  return sample_make (sample->data).v_pointer;
}

static void
add_enum_samples (GPtrArray *pool, GType gtype)
{
  const GEnumClass *klass = g_type_class_ref (gtype);
  const int invalid[] = { -1, klass->maximum + 1, 32, 256, G_MININT, G_MAXINT };

  for (guint i = 0; i < klass->n_values + G_N_ELEMENTS (invalid); i++)
    {
      gboolean is_valid = i < klass->n_values;
      int value = is_valid ? klass->values[i].value : invalid[i - klass->n_values];
      const char *label = is_valid ? klass->values[i].value_nick : g_strdup_printf ("%d", value);

      g_ptr_array_add (pool, sample_new ((Sample){ label, gtype, is_valid ? TAME : 0,
                                                   .constant.v_int = value }));
    }
}

/* Every combination, and bits that mean nothing. */
static void
add_flags_samples (GPtrArray *pool, GType gtype)
{
  guint mask = ((const GFlagsClass *) g_type_class_ref (gtype))->mask;
  const guint invalid[] = { mask + 1, 256, 1U << 31, G_MAXUINT };

  for (guint i = 0; i <= mask + G_N_ELEMENTS (invalid); i++)
    {
      guint value = i <= mask ? i : invalid[i - mask - 1];

      g_ptr_array_add (pool,
                       sample_new ((Sample){ g_strdup_printf ("%#x", value), gtype,
                                             i <= mask ? TAME : 0, .constant.v_uint = value }));
    }
}

static void
add_single_samples (GPtrArray *pool, GType gtype)
{
  const Sample *tame = sample_find_tame (gtype);

  if (G_TYPE_IS_ENUM (gtype))
    add_enum_samples (pool, gtype);
  else if (G_TYPE_IS_FLAGS (gtype))
    add_flags_samples (pool, gtype);
  for (guint i = 0; i < samples->len; i++)
    if (sample_fits (samples->pdata[i], gtype))
      g_ptr_array_add (pool, samples->pdata[i]);
  if (tame != NULL && g_type_is_a (gtype, G_TYPE_OBJECT))
    g_ptr_array_add (pool, sample_new ((Sample){ "the same object", gtype, TAME,
                                                 make_earlier_object, .data = tame }));
}

/* In a pattern, x is the inner sample and t a tame one. In a table they are also the keys. */
static GIArgument
make_element (const Sample *sample, char letter)
{
  return sample_make (letter == 'x' ? sample->inner : sample_find_tame (sample->gtype));
}

/* Every type of element that the library takes is as wide as a GIArgument. */
static gpointer
make_array (const Sample *sample)
{
  const char *pattern = sample->data;
  GIArgument *elements = keep (g_new (GIArgument, MAX (strlen (pattern), 1)), g_free);

  for (int i = 0; pattern[i] != '\0'; i++)
    elements[i] = make_element (sample, pattern[i]);
  return elements;
}

static gpointer
make_ptr_array (const Sample *sample)
{
  GPtrArray *array = g_ptr_array_new ();

  for (const char *letter = sample->data; *letter != '\0'; letter++)
    g_ptr_array_add (array, make_element (sample, *letter).v_pointer);
  return keep (array, (GDestroyNotify) g_ptr_array_unref);
}

static gpointer
make_table (const Sample *sample)
{
  GHashTable *table = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (const char *letter = sample->data; *letter != '\0'; letter++)
    g_hash_table_insert (table, g_strndup (letter, 1), make_element (sample, *letter).v_pointer);
  return keep (table, (GDestroyNotify) g_hash_table_unref);
}

static void
add_collection (GPtrArray *pool, const Type *type, const char *pattern, const Sample *element)
{
  GString *label = g_string_new ("[");

  for (const char *letter = pattern; *letter != '\0'; letter++)
    g_string_append_printf (label, "%s%s", letter > pattern ? ", " : "",
                            (*letter == 'x' ? element : sample_find_tame (type->gtype))->label);
  g_string_append_c (label, ']');
  g_ptr_array_add (
      pool, sample_new ((Sample){ g_string_free (label, FALSE), type->gtype,
                                  strlen (pattern) <= 4 ? element->traits : element->traits & ~TAME,
                                  type->form == FORM_TABLE   ? make_table
                                  : type->form == FORM_ARRAY ? make_array
                                                             : make_ptr_array,
                                  .data = pattern, .inner = element }));
}

static void
add_collection_samples (GPtrArray *pool, const Type *type)
{
  static const char *const patterns[] = {
    "x", "tx", "xx", "xt", "xxx", "ttx", "xxxx", "xxxxxx", "ttttttttttttttxx", "xxxxxxxxxxxxxxxxx",
  };
  gboolean has_numbers = type->gtype == G_TYPE_INT64 || type->gtype == G_TYPE_DOUBLE;
  guint n_patterns = type->form == FORM_TABLE ? 2 : has_numbers ? G_N_ELEMENTS (patterns) : 5;
  g_autoptr (GPtrArray) elements = g_ptr_array_new ();

  if (type->gtype == 0 || sample_find_tame (type->gtype) == NULL)
    return;
  add_single_samples (elements, type->gtype);
  if (!has_numbers)
    g_ptr_array_add (elements, (gpointer) &null_element);
  for (guint p = 0; p < n_patterns; p++)
    for (guint i = 0; i < elements->len; i++)
      add_collection (pool, type, patterns[p], elements->pdata[i]);
  add_collection (pool, type, "", elements->pdata[0]);
}

static GPtrArray *
pool_new (const Type *type)
{
  GPtrArray *pool = g_ptr_array_new ();

  if (type->form == FORM_CALLBACK)
    add_callback_samples (pool, type->callback);
  else if (type->form == FORM_SINGLE && type->gtype != 0)
    add_single_samples (pool, type->gtype);
  else if (type->form != FORM_ARRAY || type->length_at >= 0)
    add_collection_samples (pool, type);
  /* A baseline starts from the first sample. NULL is the default for most, but would make an empty
   * value of any other object. Alone, it would hide that the walk does not know the type. */
  if (type->is_nullable && pool->len > 0)
    g_ptr_array_insert (pool, type->form == FORM_SINGLE && type->gtype != G_TYPE_TENSOR,
                        (gpointer) &null_sample);
  return pool;
}

static gpointer
make_product (const Sample *sample)
{
  GPtrArray *outer = g_steal_pointer (&passed_objects);

  passed_objects = g_ptr_array_new ();
  gpointer product = call_run (sample->data, NULL, TRUE).product;
  g_ptr_array_unref (passed_objects);
  passed_objects = outer;
  g_assert_nonnull (product);
  return product;
}

/* What a function makes is a sample for the others. Tensors have enough already. */
static void
add_product_sample (const Function *function)
{
  static GSList *done;
  GType gtype = function->result.gtype;

  if (function->record->baseline.function == NULL || !function->record->has_product
      || g_slist_find (done, function) != NULL || gtype == G_TYPE_TENSOR
      || (function->is_method && g_type_is_a (gtype, function->params[0].type.gtype)))
    return;
  done = g_slist_prepend (done, (gpointer) function);
  sample_add ((Sample){ call_to_string (&function->record->baseline), gtype, TAME, make_product,
                        .data = &function->record->baseline });
}

static void
fill_param (Param *param, GHashTable *pools)
{
  const Type *type = &param->type;
  char *key = g_strdup_printf ("%d %d %s", type->form, type->is_nullable,
                               type->callback != NULL ? g_base_info_get_name (type->callback)
                               : type->gtype != 0     ? g_type_name (type->gtype)
                                                      : "unknown");
  const Param *twin = g_hash_table_lookup (pools, key);

  g_clear_pointer (&param->pool, g_ptr_array_unref);
  g_clear_pointer (&param->tame, g_ptr_array_unref);
  param->pool = twin != NULL ? g_ptr_array_ref (twin->pool) : pool_new (type);
  param->tame = twin != NULL ? g_ptr_array_ref (twin->tame) : g_ptr_array_new ();
  for (guint i = 0; twin == NULL && i < param->pool->len; i++)
    if (((Sample *) param->pool->pdata[i])->traits & TAME)
      g_ptr_array_add (param->tame, param->pool->pdata[i]);
  g_hash_table_insert (pools, key, param);
}

void
pools_fill (void)
{
  g_autoptr (GHashTable) pools = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint f = 0; f < functions->len; f++)
    add_product_sample (functions->pdata[f]);
  for (guint f = 0; f < functions->len; f++)
    {
      Function *function = functions->pdata[f];

      for (int i = 0; i < function->n_params; i++)
        if (function->params[i].role == ROLE_INPUT)
          fill_param (&function->params[i], pools);
    }
}
