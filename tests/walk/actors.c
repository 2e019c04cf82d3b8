/* What an application makes itself: bare objects, and callbacks and subclasses that misbehave. */
#include "tests/walk/walk.h"

/* How a callback or a virtual function behaves. */
typedef struct
{
  /* The others of its class behave well. */
  const GICallableInfo *callable;
  /* NULL gives nothing, as a plain exception in a script does. */
  const Sample *answer;
  gboolean sets_error;
  /* It releases and cancels what the call was given, and its own arguments. */
  gboolean is_meddling;
} Conduct;

static void
meddle_with (gpointer object, gpointer data)
{
  if (G_IS_TENSOR (object))
    g_tensor_release (object);
  else if (G_IS_IVALUE (object))
    g_ivalue_release (object);
  else if (G_IS_CANCELLABLE (object))
    g_cancellable_cancel (object);
}

static void
meddle (GICallableInfo *callable, gpointer **args)
{
  g_ptr_array_foreach (passed_objects, meddle_with, NULL);
  for (int i = 0; i < g_callable_info_get_n_args (callable); i++)
    {
      g_autoptr (Info) arg = g_callable_info_get_arg (callable, i);
      Type type = type_of_arg (arg, 0);
      gpointer *value = args[g_callable_info_is_method (callable) + i];

      if (type.form == FORM_SINGLE && g_type_is_a (type.gtype, G_TYPE_OBJECT))
        meddle_with (*value, NULL);
      else if (type.form == FORM_PTR_ARRAY)
        g_ptr_array_foreach (*value, meddle_with, NULL);
    }
}

static void
act (GICallableInfo *callable, const Conduct *conduct, ffi_cif *cif, ffi_arg *result,
     gpointer **args)
{
  /* An answer may be an actor, or need one. */
  static int depth;
  Type type = type_of_result (callable);
  Conduct good = { callable, sample_find_tame (type.gtype) };

  if (conduct == NULL || conduct->callable != callable)
    conduct = &good;
  if (type.gtype != G_TYPE_NONE)
    {
      depth++;
      GIArgument answer =
          conduct->answer != NULL && depth < 4 ? sample_make (conduct->answer) : (GIArgument){ 0 };
      depth--;
      if (type.gtype == G_TYPE_BOOLEAN)
        *result = conduct->answer != NULL && (conduct == &good || answer.v_boolean);
      else
        *result = (ffi_arg) (type.transfer == GI_TRANSFER_NOTHING
                                 ? answer.v_pointer
                                 : type_copy (type.gtype, answer.v_pointer));
      if (type.form != FORM_SINGLE && *result != 0)
        *result = (ffi_arg) g_memdup2 ((ffi_arg[]){ *result, 0 }, 2 * sizeof (gpointer));
    }
  if (conduct->sets_error && g_callable_info_can_throw_gerror (callable))
    g_set_error_literal (*args[cif->nargs - 1], G_IO_ERROR, G_IO_ERROR_FAILED, "on purpose");
  if (conduct->is_meddling)
    meddle (callable, args);
}

static void
act_as_callback (ffi_cif *cif, void *result, void **args, void *data)
{
  const Conduct *conduct = data;

  act ((GICallableInfo *) conduct->callable, conduct, cif, result, (gpointer **) args);
}

static void
act_as_method (ffi_cif *cif, void *result, void **args, void *callable)
{
  act (callable, g_object_get_data (*(GObject **) args[0], "conduct"), cif, result,
       (gpointer **) args);
}

static gpointer
closure_new (GICallableInfo *callable, GIFFIClosureCallback func, gpointer data)
{
  /* libffi's own memory is hidden from the leak checker. */
  static GSList *roots;
  ffi_cif *cif = g_new0 (ffi_cif, 1);

  roots = g_slist_prepend (g_slist_prepend (roots, cif), data);
  return g_callable_info_get_closure_native_address (
      callable, g_callable_info_create_closure (callable, cif, func, data));
}

static void
add_conduct (GPtrArray *list, const char *deed, Traits traits, Conduct conduct)
{
  char *label = g_strdup_printf ("%s %s %s", g_base_info_get_name ((GIBaseInfo *) conduct.callable),
                                 deed, conduct.answer != NULL ? conduct.answer->label : "nothing");

  g_ptr_array_add (
      list,
      sample_new ((Sample){
          label, .traits = traits | (conduct.answer != NULL ? conduct.answer->traits & ~TAME : 0),
          .data = g_memdup2 (&conduct, sizeof conduct) }));
}

/* Adds to @list a sample for each conduct, which is its data. */
static void
add_conducts (GPtrArray *list, GICallableInfo *callable)
{
  GType gtype = type_of_result (callable).gtype;
  const Sample *tame = sample_find_tame (gtype);

  add_conduct (list, "gives", TAME, (Conduct){ callable, tame });
  add_conduct (list, "gives", 0, (Conduct){ callable });
  add_conduct (list, "fails and gives", 0, (Conduct){ callable, NULL, TRUE });
  add_conduct (list, "fails and gives", 0, (Conduct){ callable, tame, TRUE });
  add_conduct (list, "meddles and gives", 0, (Conduct){ callable, tame, FALSE, TRUE });
  for (guint i = 0; i < samples->len && gtype != G_TYPE_OBJECT; i++)
    {
      const Sample *answer = samples->pdata[i];

      /* Waiting for a future that never ends is no fault. */
      if (g_type_is_a (answer->gtype, gtype)
          && (answer->shape_class == 0 || answer->shape_class == 3)
          && (gtype != G_TYPE_TENSOR_FUTURE || answer->inner != NULL))
        add_conduct (list, "gives", 0, (Conduct){ callable, answer });
    }
}

void
add_callback_samples (GPtrArray *pool, GICallableInfo *callback)
{
  guint first = pool->len;

  add_conducts (pool, callback);
  for (guint i = first; i < pool->len; i++)
    {
      Sample *sample = pool->pdata[i];

      sample->constant.v_pointer = closure_new (callback, act_as_callback, (gpointer) sample->data);
    }
}

static GType
get_actor_type (GType gtype)
{
  g_autofree char *name = g_strconcat ("Walk", g_type_name (gtype), NULL);

  return g_type_from_name (name);
}

GObject *
actor_new (GType gtype)
{
  return g_object_new (get_actor_type (gtype), NULL);
}

static GType
register_actor_type (GType gtype)
{
  g_autofree char *name = g_strconcat ("Walk", g_type_name (gtype), NULL);
  GType parent = G_TYPE_IS_INTERFACE (gtype) ? G_TYPE_OBJECT : gtype;
  GTypeQuery query;

  g_type_query (parent, &query);
  GType actor = g_type_register_static_simple (parent, name, query.class_size, NULL,
                                               query.instance_size, NULL, 0);
  if (G_TYPE_IS_INTERFACE (gtype))
    g_type_add_interface_static (actor, gtype, &(GInterfaceInfo){ NULL });
  return actor;
}

/* GObject itself refuses a value outside the declared range, so each is first brought into it. */
static void
try_property (GObject *object, GParamSpec *spec, const GValue *number)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_init (&value, spec->value_type);
  if (g_value_type_transformable (G_VALUE_TYPE (number), spec->value_type))
    g_value_transform (number, &value);
  g_param_value_validate (spec, &value);
  if (spec->flags & G_PARAM_WRITABLE)
    keep_object (g_object_new_with_properties (G_OBJECT_TYPE (object), 1, &spec->name, &value));
  if (spec->flags & G_PARAM_WRITABLE && !(spec->flags & G_PARAM_CONSTRUCT_ONLY))
    g_object_set_property (object, spec->name, &value);
}

static void
use_properties (GObject *object)
{
  static const gint64 numbers[] = { G_MININT64, G_MININT, G_MAXINT64, G_MAXINT, -1, 0 };
  guint n_specs;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &n_specs);
  g_auto (GValue) number = G_VALUE_INIT;

  g_value_init (&number, G_TYPE_INT64);
  for (guint i = 0; i < n_specs; i++)
    for (guint n = 0; n < G_N_ELEMENTS (numbers); n++)
      {
        g_auto (GValue) value = G_VALUE_INIT;

        g_value_set_int64 (&number, numbers[n]);
        try_property (object, specs[i], &number);
        if (specs[i]->flags & G_PARAM_READABLE)
          g_object_get_property (object, specs[i]->name, &value);
      }
}

static gpointer
make_object (const Sample *sample)
{
  GObject *object = keep_object (g_object_new (sample->gtype, NULL));

  if (sample->data != NULL)
    g_object_set_data (object, "conduct", (gpointer) sample->data);
  else
    use_properties (object);
  return object;
}

/* A subclass or an implementation of @info, in each way that each virtual function can behave. */
static void
add_actors (GIBaseInfo *info, GType gtype)
{
  gboolean is_interface = GI_IS_INTERFACE_INFO (info);
  int n_vfuncs =
      is_interface ? g_interface_info_get_n_vfuncs (info) : g_object_info_get_n_vfuncs (info);

  if (n_vfuncs == 0)
    return;

  g_autoptr (Info) layout = is_interface ? g_interface_info_get_iface_struct (info)
                                         : g_object_info_get_class_struct (info);
  g_autoptr (GPtrArray) conducts = g_ptr_array_new ();
  GType actor = register_actor_type (gtype);
  gpointer klass = g_type_class_ref (actor);
  gpointer table = is_interface ? g_type_interface_peek (klass, gtype) : klass;

  for (int i = 0; i < n_vfuncs; i++)
    {
      GIVFuncInfo *vfunc =
          is_interface ? g_interface_info_get_vfunc (info, i) : g_object_info_get_vfunc (info, i);
      g_autoptr (Info) field = g_struct_info_find_field (layout, g_base_info_get_name (vfunc));

      G_STRUCT_MEMBER (gpointer, table, g_field_info_get_offset (field)) =
          closure_new (vfunc, act_as_method, vfunc);
      add_conducts (conducts, vfunc);
    }
  for (guint i = 0; i < conducts->len; i++)
    {
      Sample *sample = conducts->pdata[i];

      sample->gtype = actor;
      sample->make = make_object;
      g_ptr_array_add (samples, sample);
    }
}

void
add_class_samples (void)
{
  sample_add ((Sample){ "a plain object", G_TYPE_OBJECT, TAME, make_object });
  for (int i = 0; i < g_irepository_get_n_infos (NULL, NAMESPACE); i++)
    {
      g_autoptr (Info) info = g_irepository_get_info (NULL, NAMESPACE, i);

      if (!GI_IS_OBJECT_INFO (info) && !GI_IS_INTERFACE_INFO (info))
        continue;

      GType gtype = g_registered_type_info_get_g_type (info);
      add_actors (info, gtype);
      if (GI_IS_OBJECT_INFO (info) && !G_TYPE_IS_ABSTRACT (gtype))
        sample_add ((Sample){ g_strconcat ("a bare ", g_base_info_get_name (info), NULL), gtype,
                              g_type_is_a (gtype, G_TYPE_TENSOR) ? 0 : TAME, make_object });
    }
}
