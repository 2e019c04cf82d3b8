#include "gtensor/dnnl/primitive.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/dnnl/compiling.h"
#include "gtensor/dnnl/openmp.h"

#define MAX_OPERANDS 10

GtDnnlCounters gt_dnnl_counters;

static struct
{
  GMutex mutex;
  GHashTable *by_key;
  GQueue by_last_use;
} cache;

GT_DEFINE_FORK_SAFE_MUTEX (cache.mutex)

/* Made with the first primitive. */
static dnnl_engine_t engine;

static guint
key_hash (gconstpointer data)
{
  const GtDnnlKey *key = data;
  const guchar *bytes = (const guchar *) &key->values;
  guint hash = 0;

  for (gsize i = 0; i < sizeof key->values; i++)
    hash = hash * 31 + bytes[i];
  return hash;
}

static gboolean
key_equal (gconstpointer first, gconstpointer second)
{
  const GtDnnlKey *a = first;
  const GtDnnlKey *b = second;

  return a->describe == b->describe
         && memcmp ((const guchar *) &a->values, (const guchar *) &b->values, sizeof a->values) == 0
         && gt_dnnl_layout_equal (a->source, b->source)
         && gt_dnnl_layout_equal (a->weights, b->weights) && gt_dnnl_layout_equal (a->bias, b->bias)
         && gt_dnnl_layout_equal (a->destination, b->destination);
}

static void
primitive_dispose (GtObject *object)
{
  GtDnnlPrimitive *primitive = (GtDnnlPrimitive *) object;

  dnnl_primitive_destroy (primitive->handle);
  gt_unref (primitive->key.source);
  gt_unref (primitive->key.weights);
  gt_unref (primitive->key.bias);
  gt_unref (primitive->key.destination);
  gt_unref (primitive->source);
  gt_unref (primitive->weights);
  gt_unref (primitive->destination);
}

static const GtObjectClass primitive_class = { .dispose = primitive_dispose };

static const GtDnnlRoles *
get_roles (const GtDnnlKey *key)
{
  static const GtDnnlRoles forward = { DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST };

  return key->roles != NULL ? key->roles : &forward;
}

static const GtDnnlDesc *
get_operand_desc (const GtDnnlPrimitive *primitive, int role)
{
  const_dnnl_primitive_desc_t description;

  dnnl_primitive_get_primitive_desc (primitive->handle, &description);
  return dnnl_primitive_desc_query_md (description, dnnl_query_exec_arg_md, role);
}

static gboolean
get_chosen_layout (const GtDnnlPrimitive *primitive, int role, GtDnnlLayout **layout,
                   GError **error)
{
  *layout = gt_dnnl_layout_new_from_desc (get_operand_desc (primitive, role), error);
  return *layout != NULL;
}

static dnnl_status_t
make_handle (const GtDnnlKey *key, dnnl_primitive_t *handle)
{
  g_auto (GtOpenmpScope) scope = gt_openmp_scope_enter ((int) key->values.n_threads);
  dnnl_primitive_desc_t description = NULL;
  dnnl_primitive_attr_t attributes = NULL;
  dnnl_status_t status = engine == NULL ? dnnl_engine_create (&engine, dnnl_cpu, 0) : dnnl_success;

  if (status == dnnl_success)
    status = dnnl_primitive_attr_create (&attributes);
  /* With oneDNN's own scratchpad, a primitive could run only on the thread that made it. */
  if (status == dnnl_success)
    status = dnnl_primitive_attr_set_scratchpad_mode (attributes, dnnl_scratchpad_mode_user);
  if (status == dnnl_success)
    status = key->describe (&(GtDnnlRequest){ &description, engine, attributes }, key);
  if (status == dnnl_success)
    status = dnnl_primitive_create (handle, description);

  dnnl_primitive_desc_destroy (description);
  dnnl_primitive_attr_destroy (attributes);
  return status;
}

static GtDnnlPrimitive *
primitive_new (const GtDnnlKey *key, GError **error)
{
  GtDnnlLayout *key_layouts[] = { key->source, key->weights, key->bias, key->destination };
  dnnl_primitive_t handle = NULL;

  if (!gt_dnnl_begin_compiling (error))
    return NULL;
  dnnl_status_t status = make_handle (key, &handle);
  gt_dnnl_end_compiling ();
  if (!gt_dnnl_check (status, error))
    return NULL;
  gt_dnnl_count (primitives_made);

  g_autoptr (GtDnnlPrimitive) primitive = gt_object_new (&primitive_class, sizeof *primitive);
  primitive->key = *key;
  primitive->link = (GList){ .data = primitive };
  primitive->handle = handle;
  primitive->source = primitive->weights = primitive->destination = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (key_layouts); i++)
    if (key_layouts[i] != NULL)
      gt_ref (key_layouts[i]);

  if (!get_chosen_layout (primitive, get_roles (key)->source, &primitive->source, error)
      || !get_chosen_layout (primitive, get_roles (key)->destination, &primitive->destination,
                             error)
      || (key->weights != NULL
          && !get_chosen_layout (primitive, get_roles (key)->weights, &primitive->weights, error)))
    return NULL;
  return g_steal_pointer (&primitive);
}

static GtDnnlPrimitive *
cache_find (const GtDnnlKey *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  if (cache.by_key == NULL)
    cache.by_key = g_hash_table_new_full (key_hash, key_equal, NULL, gt_unref);

  GtDnnlPrimitive *primitive = g_hash_table_lookup (cache.by_key, key);
  if (primitive == NULL)
    return NULL;
  g_queue_unlink (&cache.by_last_use, &primitive->link);
  g_queue_push_tail_link (&cache.by_last_use, &primitive->link);
  return gt_ref (primitive);
}

static void
cache_add (GtDnnlPrimitive *primitive)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache.mutex);

  /* Another thread may have made the same one meanwhile. */
  if (g_hash_table_contains (cache.by_key, &primitive->key))
    return;
  if (cache.by_last_use.length == GT_DNNL_MAX_PRIMITIVES)
    {
      GtDnnlPrimitive *oldest = g_queue_pop_head_link (&cache.by_last_use)->data;

      g_hash_table_remove (cache.by_key, &oldest->key);
    }
  g_hash_table_insert (cache.by_key, &primitive->key, gt_ref (primitive));
  g_queue_push_tail_link (&cache.by_last_use, &primitive->link);
}

GtDnnlPrimitive *
gt_dnnl_primitive_get (GtDnnlKey *key, double work, GError **error)
{
  key->values.n_threads = work < GT_GRAIN ? 1 : gt_openmp_start_team (gt_get_num_threads ());

  GtDnnlPrimitive *primitive = cache_find (key);
  if (primitive == NULL && (primitive = primitive_new (key, error)) != NULL)
    cache_add (primitive);
  return primitive;
}

/* The memory objects of one run. They and the stream are cheap, and belong to one caller. */
typedef struct
{
  const GtDnnlPrimitive *primitive;
  dnnl_exec_arg_t args[MAX_OPERANDS];
  int n_args;
  dnnl_status_t status;
} Run;

static void
run_add (Run *run, int role, gpointer data)
{
  dnnl_memory_t memory = NULL;

  if (run->status == dnnl_success)
    run->status =
        dnnl_memory_create (&memory, get_operand_desc (run->primitive, role), engine, data);
  run->args[run->n_args++] = (dnnl_exec_arg_t){ role, memory };
}

static dnnl_status_t
run_finish (Run *run)
{
  int n_threads = (int) run->primitive->key.values.n_threads;
  g_auto (GtOpenmpScope) scope = gt_openmp_scope_enter (n_threads);
  dnnl_stream_t stream = NULL;
  dnnl_status_t status = run->status;

  /* Preparing the operands may have stopped the team. */
  if (n_threads > 1 && gt_openmp_start_team (n_threads) < n_threads)
    status = dnnl_out_of_memory;
  if (status == dnnl_success)
    status = dnnl_stream_create (&stream, engine, dnnl_stream_default_flags);
  if (status == dnnl_success)
    status = dnnl_primitive_execute (run->primitive->handle, stream, run->n_args, run->args);
  if (status == dnnl_success)
    status = dnnl_stream_wait (stream);

  dnnl_stream_destroy (stream);
  for (int i = 0; i < run->n_args; i++)
    dnnl_memory_destroy (run->args[i].memory);
  return status;
}

GtTensor *
gt_dnnl_primitive_run (const GtDnnlPrimitive *primitive, const GtDnnlOperand *inputs, GtDType dtype,
                       GError **error)
{
  g_autoptr (GtTensor) output = gt_tensor_new (
      dtype, GT_INTS ((gint64) primitive->destination->n_bytes / gt_dtype_size (dtype)), error);
  if (output == NULL)
    return NULL;
  gt_autofree gpointer scratchpad = gt_alloc (
      dnnl_memory_desc_get_size (get_operand_desc (primitive, DNNL_ARG_SCRATCHPAD)), error);
  if (scratchpad == NULL)
    return NULL;

  Run run = { .primitive = primitive, .status = dnnl_success };
  for (; inputs->role != 0; inputs++)
    if (inputs->buffer != NULL)
      run_add (&run, inputs->role, gt_tensor_data (inputs->buffer));
  run_add (&run, get_roles (&primitive->key)->destination, gt_tensor_data (output));
  run_add (&run, DNNL_ARG_SCRATCHPAD, scratchpad);
  return gt_dnnl_check (run_finish (&run), error) ? g_steal_pointer (&output) : NULL;
}

GtTensor *
gt_dnnl_primitive_new_buffer (const GtDnnlPrimitive *primitive, int role, GError **error)
{
  return gt_tensor_new (
      GT_UINT8, GT_INTS ((gint64) dnnl_memory_desc_get_size (get_operand_desc (primitive, role))),
      error);
}

static dnnl_status_t
describe_reorder (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return dnnl_reorder_primitive_desc_create (request->result, key->source->desc, request->engine,
                                             key->destination->desc, request->engine,
                                             request->attributes);
}

GtTensor *
gt_dnnl_reorder (GtTensor *buffer, GtDnnlLayout *from, GtDnnlLayout *to, GError **error)
{
  if (buffer->numel == 0 || gt_dnnl_layout_equal (from, to))
    return gt_ref (buffer);

  GtDnnlKey key = {
    .describe = describe_reorder, .source = from, .destination = to, .values.numel = buffer->numel
  };
  g_autoptr (GtDnnlPrimitive) primitive =
      gt_dnnl_primitive_get (&key, (double) buffer->numel, error);
  if (primitive == NULL)
    return NULL;

  gt_dnnl_count (reorders_run);
  return gt_dnnl_primitive_run (primitive, (GtDnnlOperand[]){ { DNNL_ARG_SRC, buffer }, { 0 } },
                                buffer->dtype, error);
}
