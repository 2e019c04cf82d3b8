/* What the typelib says about each function. */
#include "tests/walk/walk.h"

GPtrArray *functions;

GType
path_get_type (void)
{
  static GType gtype;

  return gtype != 0 ? gtype : (gtype = g_pointer_type_register_static ("WalkPath"));
}

static GType
gtype_of (GITypeInfo *info)
{
  GITypeTag tag = g_type_info_get_tag (info);

  if (tag >= GI_TYPE_TAG_INT8 && tag <= GI_TYPE_TAG_UINT64)
    return G_TYPE_INT64;
  switch (tag)
    {
    case GI_TYPE_TAG_VOID:
      return g_type_info_is_pointer (info) ? G_TYPE_POINTER : G_TYPE_NONE;
    case GI_TYPE_TAG_BOOLEAN:
      return G_TYPE_BOOLEAN;
    case GI_TYPE_TAG_DOUBLE:
      return G_TYPE_DOUBLE;
    case GI_TYPE_TAG_UTF8:
      return G_TYPE_STRING;
    case GI_TYPE_TAG_FILENAME:
      return TYPE_PATH;
    case GI_TYPE_TAG_ERROR:
      return G_TYPE_ERROR;
    case GI_TYPE_TAG_INTERFACE:
      {
        g_autoptr (Info) named = g_type_info_get_interface (info);
        return GI_IS_REGISTERED_TYPE_INFO (named) ? g_registered_type_info_get_g_type (named) : 0;
      }
    default:
      return 0;
    }
}

static Type
type_of (GITypeInfo *info, gboolean is_nullable, GITransfer transfer, int first)
{
  GITypeTag tag = g_type_info_get_tag (info);
  Type type = { FORM_SINGLE, gtype_of (info), is_nullable, transfer, -1 };

  if (tag == GI_TYPE_TAG_ARRAY || tag == GI_TYPE_TAG_GHASH)
    {
      g_autoptr (Info) element = g_type_info_get_param_type (info, tag == GI_TYPE_TAG_GHASH);

      type.gtype = gtype_of (element);
      if (tag == GI_TYPE_TAG_GHASH)
        type.form = FORM_TABLE;
      else if (g_type_info_get_array_type (info) == GI_ARRAY_TYPE_PTR_ARRAY)
        type.form = FORM_PTR_ARRAY;
      else if (g_type_info_get_array_type (info) == GI_ARRAY_TYPE_C)
        type.form = FORM_ARRAY;
      else
        type.gtype = 0;
      if (type.form == FORM_ARRAY && g_type_info_get_array_length (info) >= 0)
        type.length_at = first + g_type_info_get_array_length (info);
    }
  else if (tag == GI_TYPE_TAG_INTERFACE && type.gtype == 0)
    {
      type.callback = g_type_info_get_interface (info);
      type.form = GI_IS_CALLABLE_INFO (type.callback) ? FORM_CALLBACK : FORM_SINGLE;
    }
  return type;
}

/* An output counts as nullable if the caller need not ask for it. */
Type
type_of_arg (GIArgInfo *arg, int first)
{
  g_autoptr (Info) info = g_arg_info_get_type (arg);
  gboolean is_input = g_arg_info_get_direction (arg) == GI_DIRECTION_IN;

  return type_of (info, is_input ? g_arg_info_may_be_null (arg) : g_arg_info_is_optional (arg),
                  g_arg_info_get_ownership_transfer (arg), first);
}

Type
type_of_result (GICallableInfo *callable)
{
  g_autoptr (Info) info = g_callable_info_get_return_type (callable);

  return type_of (info, g_callable_info_may_return_null (callable),
                  g_callable_info_get_caller_owns (callable), g_callable_info_is_method (callable));
}

gpointer
type_copy (GType gtype, gpointer value)
{
  if (value == NULL)
    return NULL;
  if (gtype == G_TYPE_STRING || gtype == TYPE_PATH)
    return g_strdup (value);
  if (gtype == G_TYPE_VARIANT)
    return g_variant_ref (value);
  if (G_TYPE_IS_BOXED (gtype))
    return g_boxed_copy (gtype, value);
  return g_type_is_a (gtype, G_TYPE_OBJECT) ? g_object_ref (value) : value;
}

static void
free_boxed (gpointer holder)
{
  g_value_unset (holder);
  g_free (holder);
}

void
type_keep (GType gtype, gpointer value)
{
  if (value == NULL)
    return;
  if (gtype == G_TYPE_STRING || gtype == TYPE_PATH)
    keep (value, g_free);
  else if (gtype == G_TYPE_VARIANT)
    keep (g_variant_take_ref (value), (GDestroyNotify) g_variant_unref);
  else if (G_TYPE_IS_BOXED (gtype))
    g_value_take_boxed (g_value_init (keep (g_new0 (GValue, 1), free_boxed), gtype), value);
  else if (g_type_is_a (gtype, G_TYPE_OBJECT))
    keep_object (value);
}

static void
describe_param (Function *function, GIArgInfo *arg, Param *param)
{
  Param *params = function->params + function->is_method;
  gboolean is_input = g_arg_info_get_direction (arg) == GI_DIRECTION_IN;

  param->name = g_base_info_get_name (arg);
  param->type = type_of_arg (arg, function->is_method);
  param->is_caller_allocated = g_arg_info_is_caller_allocates (arg);
  if (!is_input)
    param->role = ROLE_OUTPUT;
  else if (param->type.length_at >= 0)
    function->params[param->type.length_at].role = ROLE_LENGTH;
  if (param->type.form != FORM_CALLBACK || param->role != ROLE_INPUT)
    return;

  const char *name = g_base_info_get_name (param->type.callback);
  if (g_str_equal (name, "DestroyNotify"))
    {
      param->role = ROLE_DESTROY;
      return;
    }
  if (g_str_equal (name, "AsyncReadyCallback"))
    {
      param->role = ROLE_READY_CALLBACK;
      function->is_async = TRUE;
    }
  if (g_arg_info_get_closure (arg) >= 0)
    params[g_arg_info_get_closure (arg)].role = ROLE_USER_DATA;
}

/* Takes @info. */
static void
add_function (GIFunctionInfo *info)
{
  g_autoptr (Info) taken = info;
  g_autoptr (GError) error = NULL;
  Function *function = g_new0 (Function, 1);

  function->symbol = g_function_info_get_symbol (info);
  if (!g_function_info_prep_invoker (info, &function->invoker, &error))
    g_error ("%s cannot be called: %s", function->symbol, error->message);
  function->is_method = g_callable_info_is_method (info);
  function->throws = g_callable_info_can_throw_gerror (info);
  function->is_finish = g_str_has_suffix (function->symbol, "_finish");
  function->n_params = function->is_method + g_callable_info_get_n_args (info);
  function->result = type_of_result (info);
  g_assert_cmpint (function->n_params, <, MAX_PARAMS);

  if (function->is_method)
    function->params[0] = (Param){
      .name = "self",
      .type = { .gtype = g_registered_type_info_get_g_type (g_base_info_get_container (info)),
                .transfer = g_callable_info_get_instance_ownership_transfer (info),
                .length_at = -1 },
    };
  for (int i = function->is_method; i < function->n_params; i++)
    {
      g_autoptr (Info) arg = g_callable_info_get_arg (info, i - function->is_method);

      describe_param (function, arg, &function->params[i]);
    }
  g_ptr_array_add (functions, function);
}

#define ADD_METHODS(kind, info)                                                                    \
  for (int m = 0; m < g_##kind##_info_get_n_methods (info); m++)                                   \
  add_function (g_##kind##_info_get_method (info, m))

void
functions_load (void)
{
  functions = g_ptr_array_new ();
  for (int i = 0; i < g_irepository_get_n_infos (NULL, NAMESPACE); i++)
    {
      g_autoptr (Info) info = g_irepository_get_info (NULL, NAMESPACE, i);

      if (GI_IS_FUNCTION_INFO (info))
        add_function (g_base_info_ref (info));
      else if (GI_IS_OBJECT_INFO (info))
        ADD_METHODS (object, info);
      else if (GI_IS_INTERFACE_INFO (info))
        ADD_METHODS (interface, info);
      else if (GI_IS_STRUCT_INFO (info))
        ADD_METHODS (struct, info);
      else if (GI_IS_ENUM_INFO (info))
        ADD_METHODS (enum, info);
      else if (GI_IS_UNION_INFO (info))
        ADD_METHODS (union, info);
    }

  Record *records = shared_new (functions->len * sizeof (Record));
  for (guint i = 0; i < functions->len; i++)
    ((Function *) functions->pdata[i])->record = &records[i];
}
