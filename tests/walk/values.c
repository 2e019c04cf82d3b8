/* Samples of values, beyond those that the baselines of their constructors make. */
#include "tests/walk/walk.h"

static gpointer
make_tensor_value (const Sample *sample)
{
  return keep_object (g_ivalue_new_tensor (sample_make (sample->inner).v_pointer));
}

static gpointer
make_integer (const Sample *sample)
{
  return keep_object (g_ivalue_new_int (sample->inner->constant.v_int64));
}

static gpointer
make_real (const Sample *sample)
{
  return keep_object (g_ivalue_new_double (sample->inner->constant.v_double));
}

static gpointer
make_string (const Sample *sample)
{
  return keep_object (g_ivalue_new_string (sample->inner->constant.v_string));
}

/* A call may put a container into itself, and another take it out of its handle. So a second handle
 * is kept, to break the cycle with. */
static GIValue *
keep_container (GIValue *container)
{
  keep_object (container);
  keep_object (g_ivalue_copy (container));
  return container;
}

static gpointer
make_list (const Sample *sample)
{
  GIValue *item = sample_make (sample->inner).v_pointer;

  return keep_container (
      g_ivalue_new_list (G_TENSOR_TAG_ANY, (GIValue *[]){ item, item }, 2, NULL));
}

static gpointer
make_dict (const Sample *sample)
{
  GIValue *dict = keep_container (g_ivalue_new_dict (G_TENSOR_TAG_ANY, G_TENSOR_TAG_ANY, NULL));
  GIValue *item = sample_make (sample->inner).v_pointer;

  g_assert_true (g_ivalue_put (dict, item, item, NULL));
  return dict;
}

static gpointer
make_cycle (const Sample *sample)
{
  GIValue *list = make_list (sample);

  g_assert_true (g_ivalue_append (list, list, NULL));
  return list;
}

/* With two items in each tuple, the paths through it are too many to follow. */
static gpointer
make_nest (const Sample *sample)
{
  gsize width = sample->constant.v_size;
  GIValue *value = g_ivalue_new_none ();

  for (int depth = 0; depth < (width == 1 ? 2000 : 60); depth++)
    {
      g_autoptr (GIValue) inner = value;

      value = g_ivalue_new_tuple ((GIValue *[]){ inner, inner }, width, NULL);
    }
  return keep_object (value);
}

static gpointer
make_released (const Sample *sample)
{
  GIValue *value = make_list (sample);

  g_ivalue_release (value);
  return value;
}

static gpointer
make_future (const Sample *sample)
{
  GTensorFuture *future = keep_object (g_tensor_future_new ());
  gpointer outcome = sample_make (sample->inner).v_pointer;

  g_assert_true (sample->inner->gtype == G_TYPE_ERROR
                     ? g_tensor_future_fail (future, outcome, NULL)
                     : g_tensor_future_complete (future, outcome, NULL));
  return future;
}

static const Sample *
add_around (const char *noun, const Sample *inner, GType gtype, Traits traits,
            gpointer (*make) (const Sample *))
{
  return sample_add ((Sample){ g_strdup_printf ("%s (%s)", noun, inner->label), gtype, traits, make,
                               .inner = inner });
}

void
add_value_samples (void)
{
  const Sample *one =
      add_around ("int", sample_find_tame (G_TYPE_INT64), G_TYPE_IVALUE, TAME, make_integer);

  for (guint i = 0, n_samples = samples->len; i < n_samples; i++)
    {
      const Sample *inner = samples->pdata[i];
      gboolean is_tensor = g_type_is_a (inner->gtype, G_TYPE_TENSOR);

      if (is_tensor && (inner->shape_class == 0 || inner->shape_class == 3))
        add_around ("tensor", inner, G_TYPE_IVALUE,
                    inner == sample_find_tame (G_TYPE_TENSOR) ? TAME : 0, make_tensor_value);
      else if (inner->gtype == G_TYPE_INT64
               && (inner->constant.v_int64 <= 0 || inner->constant.v_int64 == G_MAXINT64))
        add_around ("list", add_around ("int", inner, G_TYPE_IVALUE, 0, make_integer),
                    G_TYPE_IVALUE, 0, make_list);
      else if (inner->gtype == G_TYPE_DOUBLE && !(ABS (inner->constant.v_double) < 1e30))
        add_around ("double", inner, G_TYPE_IVALUE, 0, make_real);
      else if (inner->gtype == G_TYPE_STRING && inner->traits != 0)
        add_around ("string", inner, G_TYPE_IVALUE, 0, make_string);
    }
  add_around ("list", one, G_TYPE_IVALUE, TAME, make_list);
  add_around ("dict", one, G_TYPE_IVALUE, TAME, make_dict);
  add_around ("list that holds itself", one, G_TYPE_IVALUE, 0, make_cycle);
  add_around ("released", one, G_TYPE_IVALUE, 0, make_released);
  sample_add ((Sample){ "a deep tuple", G_TYPE_IVALUE, 0, make_nest, .constant.v_size = 1 });
  sample_add (
      (Sample){ "a tuple that doubles", G_TYPE_IVALUE, HEAVY, make_nest, .constant.v_size = 2 });
  add_around ("future", one, G_TYPE_TENSOR_FUTURE, TAME, make_future);
  add_around ("future", sample_find_tame (G_TYPE_ERROR), G_TYPE_TENSOR_FUTURE, 0, make_future);
}
