/* One call, made as a binding would make it, and the checks on what comes back. */
#include "tests/walk/walk.h"

GPtrArray *passed_objects;

typedef struct
{
  const Function *function;
  Traits traits;
  GIArgument args[MAX_PARAMS];
  GIArgument outputs[MAX_PARAMS];
  GAsyncResult *async_result;
} Frame;

Traits
call_get_traits (const Call *call)
{
  Traits traits = 0;

  for (int i = 0; i < call->function->n_params; i++)
    traits |= call->samples[i] != NULL ? call->samples[i]->traits : 0;
  return traits;
}

char *
call_to_string (const Call *call)
{
  GString *text = g_string_new (call->function->symbol);
  const char *separator = "";

  g_string_append (text, " (");
  for (int i = 0; i < call->function->n_params; i++)
    if (call->function->params[i].role == ROLE_INPUT)
      {
        g_string_append_printf (text, "%s%s: %s", separator, call->function->params[i].name,
                                call->samples[i] != NULL ? call->samples[i]->label : "that");
        separator = "; ";
      }
  return g_string_free (g_string_append_c (text, ')'), FALSE);
}

static void
do_nothing (gpointer data)
{
}

/* Not through its user data, which the other callbacks of the call share. */
static GAsyncResult *ready_result;

static void
on_ready (GObject *source, GAsyncResult *result, gpointer data)
{
  g_assert_null (ready_result);
  ready_result = g_object_ref (result);
}

static gboolean
has_pending_future (void)
{
  for (guint i = 0; i < passed_objects->len; i++)
    if (G_IS_TENSOR_FUTURE (passed_objects->pdata[i])
        && !g_tensor_future_is_done (passed_objects->pdata[i]))
      return TRUE;
  return FALSE;
}

static void
pass_input (Frame *frame, int index, const Sample *sample, gpointer instance)
{
  const Type *type = &frame->function->params[index].type;
  GIArgument *arg = &frame->args[index];

  *arg = instance != NULL ? (GIArgument){ .v_pointer = instance } : sample_make (sample);
  /* Or else a wait would rightly never end. */
  if (type->gtype == G_TYPE_CANCELLABLE && has_pending_future ())
    g_cancellable_cancel (arg->v_pointer = keep_object (g_cancellable_new ()));
  if (type->length_at >= 0)
    frame->args[type->length_at].v_size = arg->v_pointer != NULL ? strlen (sample->data) : 0;
  if (type->form != FORM_SINGLE || arg->v_pointer == NULL)
    return;
  if (g_type_is_a (type->gtype, G_TYPE_OBJECT))
    g_ptr_array_add (passed_objects, arg->v_pointer);
  if (type->transfer != GI_TRANSFER_NOTHING)
    arg->v_pointer = type_copy (type->gtype, arg->v_pointer);
}

static void
pass_output (Frame *frame, int index, gboolean wants_all)
{
  const Param *param = &frame->function->params[index];

  if (param->is_caller_allocated)
    {
      g_assert_true (param->type.gtype == G_TYPE_VALUE);
      type_keep (G_TYPE_VALUE, frame->args[index].v_pointer = g_new0 (GValue, 1));
    }
  else if (wants_all || !param->type.is_nullable)
    frame->args[index].v_pointer = &frame->outputs[index];
}

static gboolean
is_pointer (GType gtype)
{
  return gtype == G_TYPE_STRING || gtype == TYPE_PATH || gtype == G_TYPE_VARIANT
         || G_TYPE_IS_BOXED (gtype) || g_type_is_a (gtype, G_TYPE_OBJECT);
}

/* Checks what a binding relies on to convert one value. Gives it back if it is an instance. */
static gpointer
receive_single (const Frame *frame, GType gtype, gpointer value, gboolean is_owned)
{
  if (!is_pointer (gtype) || value == NULL)
    return NULL;
  if (gtype == G_TYPE_STRING && !(frame->traits & MALFORMED) && !g_utf8_validate (value, -1, NULL))
    g_error ("A string came back that is not UTF-8");
  if (g_type_is_a (gtype, G_TYPE_OBJECT))
    g_assert_true (G_TYPE_CHECK_INSTANCE_TYPE (value, gtype));
  type_keep (gtype, is_owned ? value : type_copy (gtype, value));
  return gtype != G_TYPE_STRING && gtype != TYPE_PATH ? value : NULL;
}

static gpointer
receive (const Frame *frame, const Type *type, gpointer value)
{
  gboolean is_owned = type->transfer != GI_TRANSFER_NOTHING;
  gboolean owns_elements = type->transfer == GI_TRANSFER_EVERYTHING;
  gpointer first = NULL;

  if (type->form == FORM_SINGLE || value == NULL)
    return receive_single (frame, type->gtype, value, is_owned);
  if (type->form == FORM_TABLE)
    keep (is_owned ? value : NULL, (GDestroyNotify) g_hash_table_unref);
  else if (type->form == FORM_PTR_ARRAY)
    {
      GPtrArray *array =
          keep (is_owned ? value : g_ptr_array_ref (value), (GDestroyNotify) g_ptr_array_unref);

      if (owns_elements)
        g_ptr_array_set_free_func (array, NULL);
      for (guint i = array->len; i-- > 0;)
        first = receive_single (frame, type->gtype, array->pdata[i], owns_elements);
    }
  else
    {
      gpointer *elements = value;
      gsize length =
          type->length_at >= 0 ? frame->outputs[type->length_at].v_size : g_strv_length (value);

      /* Copying them reads them all, for the sanitizer to see. */
      g_free (g_memdup2 (elements, length * sizeof *elements));
      for (gsize i = 0; i < length && is_pointer (type->gtype); i++)
        receive_single (frame, type->gtype, elements[i], owns_elements);
      keep (is_owned ? value : NULL, g_free);
    }
  return first;
}

/* Leaves out the numbers. */
static guint
hash_refusal (const GError *error)
{
  guint hash = 1;

  for (const char *letter = error->message; *letter != '\0'; letter++)
    if (g_ascii_isalpha (*letter))
      hash = hash * 33 + *letter;
  return hash;
}

static Outcome
invoke (Frame *frame, gboolean wants_error)
{
  const Function *function = frame->function;
  const Type *type = &function->result;
  g_autoptr (GError) error = NULL;
  GError **error_address = wants_error ? &error : NULL;
  gpointer addresses[MAX_PARAMS];
  GIArgument result = { 0 };

  for (int i = 0; i < function->n_params; i++)
    addresses[i] = &frame->args[i];
  addresses[function->n_params] = &error_address;
  ffi_call ((ffi_cif *) &function->invoker.cif, function->invoker.native_address, &result,
            addresses);

  Outcome outcome = { error == NULL && (wants_error || !function->throws) };
  gboolean must_give = type->form == FORM_SINGLE ? is_pointer (type->gtype) : type->length_at < 0;
  if (error != NULL)
    {
      if (!(frame->traits & MALFORMED) && !g_utf8_validate (error->message, -1, NULL))
        g_error ("A message is not UTF-8: %s", error->message);
      if (must_give && result.v_pointer != NULL)
        g_error ("A result came with the error: %s", error->message);
      function->record->is_unsupported |=
          g_error_matches (error, G_TENSOR_ERROR, G_TENSOR_ERROR_NOT_SUPPORTED);
      outcome.refusal = hash_refusal (error);
      return outcome;
    }
  if (outcome.has_worked && must_give && !type->is_nullable && result.v_pointer == NULL)
    g_error ("Neither a result nor an error came back");

  outcome.product = receive (frame, type, result.v_pointer);
  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_OUTPUT)
      receive (frame, &function->params[i].type, frame->outputs[i].v_pointer);
  function->record->has_worked |= outcome.has_worked;
  return outcome;
}

static Outcome
finish (const Function *function, const Frame *start)
{
  Frame frame = { function, start->traits };

  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_OUTPUT)
      pass_output (&frame, i, TRUE);
  frame.args[0] = start->args[0];
  frame.args[function->is_method].v_pointer = start->async_result;
  return invoke (&frame, TRUE);
}

static gboolean
can_finish (const Function *function, const Frame *start)
{
  return function->is_finish
         && (!function->is_method
             || (start->function->is_method
                 && G_TYPE_CHECK_INSTANCE_TYPE (start->args[0].v_pointer,
                                                function->params[0].type.gtype)));
}

/* Gives the result to its own finish call twice, and in every other step to the others first. */
static Outcome
finish_in_every_way (Frame *start)
{
  const char *symbol = start->function->symbol;
  gsize stem_length = strlen (symbol) - strlen ("async");
  const Function *own = NULL;

  while (ready_result == NULL)
    g_main_context_iteration (NULL, TRUE);
  start->async_result = keep_object (g_steal_pointer (&ready_result));

  for (guint i = 0; i < functions->len; i++)
    {
      const Function *other = functions->pdata[i];

      if (!can_finish (other, start))
        continue;
      if (strncmp (other->symbol, symbol, stem_length) == 0
          && g_str_equal (other->symbol + stem_length, "finish"))
        own = other;
      else if (position->step % 2 == 1)
        finish (other, start);
    }
  g_assert_nonnull (own);

  Outcome outcome = finish (own, start);
  g_assert_false (finish (own, start).has_worked);
  return outcome;
}

Outcome
call_run (const Call *call, gpointer instance, gboolean wants_all)
{
  const Function *function = call->function;
  Frame frame = { function, position->traits | call_get_traits (call) };

  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_INPUT)
      pass_input (&frame, i, call->samples[i], i == 0 ? instance : NULL);
    else if (function->params[i].role == ROLE_OUTPUT)
      pass_output (&frame, i, wants_all);
    else if (function->params[i].role == ROLE_DESTROY)
      frame.args[i].v_pointer = do_nothing;
    else if (function->params[i].role == ROLE_READY_CALLBACK)
      frame.args[i].v_pointer = on_ready;

  Outcome outcome = invoke (&frame, wants_all);
  if (function->is_async)
    outcome = finish_in_every_way (&frame);
  if (function->is_method && g_type_is_a (function->params[0].type.gtype, G_TYPE_OBJECT))
    outcome.instance = frame.args[0].v_pointer;
  return outcome;
}
