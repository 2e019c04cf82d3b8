/* Which calls are made. Most bad arguments stop at a function's first check, so the walk first
 * searches for a call that works, and then varies that baseline a little at a time. */
#include "tests/walk/walk.h"

#define MAX_SEARCH_STEPS 12000
#define MAX_POLISH_STEPS 150
/* So many samples at the start of a pool are its most ordinary: NULL, and float32 in each rank. */
#define N_PLAINEST 7
#define MAX_LIGHT_ELEMENTS (1 << 20)

Position *position;

/* SplitMix64, started anew for each step, so that a step does not depend on those that ran. */
static guint64 random_state;

static guint
draw (guint limit)
{
  guint64 bits = random_state += 0x9e3779b97f4a7c15;

  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) % limit;
}

static void
begin_step (const Function *function, int seed)
{
  random_state = (g_str_hash (function->symbol) + ((guint64) seed << 32)) * 0x2545f4914f6cdd1d
                 + position->step;
  position->trail_length = 0;
  position->traits = 0;
}

static void
end_step (void)
{
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  drop_kept ();
  gtensor_set_num_threads (1, NULL);
  gtensor_set_grad_enabled (TRUE);
}

static Outcome
run (const Call *call, gpointer instance, gboolean wants_all)
{
  position->traits |= call_get_traits (call);
  if (position->traits & HEAVY && call->function->record->n_slow_calls >= settings.patience)
    return (Outcome){ FALSE };

  position->trail[position->trail_length++] = *call;
  limits_restart_clock ();

  Outcome outcome = call_run (call, instance, wants_all);
  position->n_calls++;
  position->n_results += outcome.has_worked;
  return outcome;
}

static gboolean
has_similar_shape (const Sample *a, const Sample *b)
{
  return a->shape_class == 0 || b->shape_class == 0 || a->shape_class == b->shape_class;
}

/* Operands must often agree, so that a change to one alone is refused. */
static void
spread (Call *call, int from)
{
  const Param *params = call->function->params;

  for (int i = 0; i < call->function->n_params; i++)
    if (params[i].pool == params[from].pool)
      call->samples[i] = call->samples[from];
}

static void
vary (Call *call, gboolean is_tame)
{
  const Function *function = call->function;
  int inputs[MAX_PARAMS], n_inputs = 0;

  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_INPUT && call->samples[i] != NULL)
      inputs[n_inputs++] = i;
  if (n_inputs == 0)
    return;

  int i = inputs[draw (n_inputs)];
  const GPtrArray *pool = is_tame ? function->params[i].tame : function->params[i].pool;
  const Sample *sample =
      pool->pdata[draw (is_tame && draw (2) == 0 ? MIN (pool->len, N_PLAINEST) : pool->len)];

  for (guint tries = is_tame ? 0 : draw (2) * 8;
       tries > 0 && !has_similar_shape (sample, call->samples[i]); tries--)
    sample = pool->pdata[draw (pool->len)];
  call->samples[i] = sample;
  if (draw (4) == 0)
    spread (call, i);
}

static int
remember (const Call *call)
{
  int slot =
      position->n_known < MAX_KNOWN_CALLS ? position->n_known++ : (int) draw (MAX_KNOWN_CALLS);

  position->known[slot] = *call;
  return slot;
}

/* FALSE if a parameter has no tame sample. */
static gboolean
call_init (Call *call, const Function *function)
{
  *call = (Call){ function };
  for (int i = 0; i < function->n_params; i++)
    if (function->params[i].role == ROLE_INPUT)
      {
        if (function->params[i].tame->len == 0)
          return FALSE;
        call->samples[i] = function->params[i].tame->pdata[0];
      }
  return TRUE;
}

/* The best baseline gives an object if it can, and has the first tensors of the pool, since those
 * are of float32 and so reach the most code. */
static guint
count_flaws (const Call *call, Outcome outcome)
{
  const Function *function = call->function;
  const Type *result = &function->result;
  gboolean can_give =
      result->form == FORM_PTR_ARRAY || (result->form == FORM_SINGLE && result->is_nullable);
  guint n_flaws = can_give && outcome.product == NULL ? G_MAXUINT16 : 0;

  for (int i = 0; i < function->n_params; i++)
    {
      guint place;

      if (function->params[i].role == ROLE_INPUT && function->params[i].type.gtype == G_TYPE_TENSOR
          && g_ptr_array_find (function->params[i].tame, call->samples[i], &place))
        n_flaws += place / N_PLAINEST;
    }
  return n_flaws;
}

static void
consider (const Call *call, Outcome outcome)
{
  Record *record = call->function->record;
  guint n_flaws = count_flaws (call, outcome);

  if (record->baseline.function != NULL && n_flaws >= record->n_flaws)
    return;
  record->baseline = *call;
  record->n_flaws = n_flaws;
  record->has_product = outcome.product != NULL && !call->function->is_async;
  position->last_step = position->step + MAX_POLISH_STEPS;
}

static gboolean
is_searching (const Function *function)
{
  const Record *record = function->record;

  if (record->baseline.function == NULL)
    return !function->is_finish && position->step < MAX_SEARCH_STEPS;
  /* A later search has more samples to try, but must not change one that was made already. */
  if (position->step == 0 && record->n_flaws >= G_MAXUINT16)
    position->last_step = MAX_POLISH_STEPS;
  return record->n_flaws > 0 && position->step < position->last_step;
}

/* A call that another check refuses has passed some, so the search goes on from each such call. */
gboolean
step_to_baseline (const Function *function)
{
  Call call;

  if (!is_searching (function) || !call_init (&call, function))
    return FALSE;

  begin_step (function, -position->pass);
  if (position->n_known > 0)
    {
      call = function->record->baseline.function != NULL
                 ? function->record->baseline
                 : position->known[position->n_known - 1 - draw (1 + draw (position->n_known))];
      for (guint n = 1 + draw (3); n > 0; n--)
        vary (&call, TRUE);
    }

  Outcome outcome = run (&call, NULL, TRUE);
  int slot = 0;
  while (slot < position->n_known && position->refusals[slot] != outcome.refusal)
    slot++;
  if (outcome.has_worked)
    consider (&call, outcome);
  if (slot == position->n_known)
    position->refusals[remember (&call)] = outcome.refusal;
  else if (draw (4) == 0)
    position->known[slot] = call;
  end_step ();
  return TRUE;
}

static void
note_size (gpointer object, gpointer data)
{
  if (G_IS_TENSOR (object) && g_tensor_get_numel (object) > MAX_LIGHT_ELEMENTS)
    position->traits |= HEAVY;
}

/* Reads every element of a tensor, and runs its gradients. */
static void
use (gpointer object, gpointer data)
{
  if (!G_IS_TENSOR (object) || position->traits & HEAVY)
    return;

  g_autoptr (GBytes) bytes = g_tensor_to_bytes (object, NULL);
  g_autoptr (GTensor) gradient =
      g_tensor_get_requires_grad (object) ? g_tensor_detach (object, NULL) : NULL;
  if (gradient != NULL)
    g_tensor_backward (object, gradient, TRUE, NULL);
}

/* A method that makes nothing new is likely to change its instance. */
static const Function *
draw_method (gpointer object, gboolean must_change)
{
  g_autoptr (GPtrArray) methods = g_ptr_array_new ();

  for (guint i = 0; i < functions->len; i++)
    {
      Function *function = functions->pdata[i];

      if (function->is_method && function->record->baseline.function != NULL
          && !(must_change
               && (function->result.transfer != GI_TRANSFER_NOTHING
                   || (function->n_params == 1 && function->result.gtype != G_TYPE_NONE)
                   || g_str_has_suffix (function->symbol, "_out")))
          && g_type_is_a (G_OBJECT_TYPE (object), function->params[0].type.gtype))
        g_ptr_array_add (methods, function);
    }
  return methods->len > 0 ? methods->pdata[draw (methods->len)] : NULL;
}

static void
collect (GPtrArray *objects, const Function *function, Outcome outcome)
{
  if (outcome.product != NULL && g_type_is_a (function->result.gtype, G_TYPE_OBJECT))
    g_ptr_array_add (objects, outcome.product);
  else if (outcome.instance != NULL)
    g_ptr_array_add (objects, outcome.instance);
  g_ptr_array_foreach (objects, note_size, NULL);
}

/* A call may accept a bad argument and leave the harm to a later one. So more calls follow: on what
 * it gave, and on its arguments behind the back of what it gave. */
static void
follow_up (const Function *first, Outcome outcome)
{
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();

  collect (objects, first, outcome);
  if (objects->len == 0)
    return;

  guint n_calls = G_IS_TENSOR (objects->pdata[0]) && draw (3) != 0 ? 0 : 1 + draw (MAX_TRAIL - 1);
  for (guint i = 0; i < n_calls; i++)
    {
      const GPtrArray *among = passed_objects->len > 0 && draw (3) == 0 ? passed_objects : objects;
      gpointer object = among->pdata[draw (among->len)];
      const Function *method = draw_method (object, among == passed_objects || draw (4) == 0);
      if (method == NULL)
        continue;

      Call call = method->record->baseline;
      call.samples[0] = NULL;
      for (guint n = draw (3); n > 0; n--)
        vary (&call, draw (2));
      call.samples[0] = NULL;
      collect (objects, method, run (&call, object, TRUE));
    }
  g_ptr_array_foreach (objects, use, NULL);
}

/* Finds the change of that number among those that put each sample into each parameter, alone and
 * spread. Leaves @call without a function if the change is not worth a call. */
static gboolean
sweep (Call *call, guint *number)
{
  const Function *function = call->function;

  for (int i = 0; i < function->n_params; i++)
    {
      const GPtrArray *pool = function->params[i].pool;
      int n_twins = 0;

      if (function->params[i].role != ROLE_INPUT)
        continue;
      for (int j = 0; j < function->n_params; j++)
        if (j != i && function->params[j].pool == pool)
          n_twins += j > i ? 1 : -MAX_PARAMS;

      guint n_changes = pool->len * (n_twins > 0 ? 2 : 1);
      if (*number >= n_changes)
        {
          *number -= n_changes;
          continue;
        }

      const Sample *sample = pool->pdata[*number % pool->len];
      gboolean is_worthwhile = has_similar_shape (sample, call->samples[i])
                               || (sample->traits & TAME && sample->inner == NULL);
      call->samples[i] = sample;
      if (*number >= pool->len)
        spread (call, i);
      call->function = is_worthwhile ? function : NULL;
      return TRUE;
    }
  return FALSE;
}

gboolean
step_from_baseline (const Function *function)
{
  Call call = function->record->baseline;
  guint round = position->step;
  gboolean wants_all = TRUE;

  /* A finish call has no baseline, since it works only after its own start. */
  if (call.function == NULL && !call_init (&call, function))
    return FALSE;

  begin_step (function, settings.seed);
  if (!sweep (&call, &round))
    {
      if (round >= (guint) (settings.n_rounds * function->n_params))
        return FALSE;
      if (position->n_known > 0 && draw (4) != 0)
        call = position->known[draw (position->n_known)];
      for (guint n = 1 + draw (2); n > 0; n--)
        vary (&call, draw (4) == 0);
      wants_all = draw (16) != 0;
    }
  if (call.function == NULL)
    return TRUE;

  Outcome outcome = run (&call, NULL, wants_all);
  if (outcome.has_worked)
    {
      remember (&call);
      follow_up (function, outcome);
    }
  end_step ();
  return TRUE;
}
