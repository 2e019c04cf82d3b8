#include "gtensor/gobject/training/g-tensor-optimizer-state.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/training/optimizer-private.h"

/**
 * SECTION:g-tensor-optimizer-state
 * @title: Saving optimisers
 * @short_description: What it takes to resume training exactly
 *
 * An optimiser’s state may share an archive with its module’s, so that one file holds both. This is
 * version 1 of its format, which later releases will go on reading.
 *
 * For each parameter it has these tensors, whose names start with `optimizer.state.PATH.`:
 *
 * - `step`: how often the parameter was updated, as an int64 of rank 0
 * - `momentum_buffer`: for SGD with momentum, once the step is above 0
 * - `exp_avg` and `exp_avg_sq`: for AdamW, likewise
 *
 * The metadata has keys that start with `gtensor.optimizer.`: `version`; `kind`, which is `sgd` or
 * `adamw`; and each number that the constructor takes, by its name, in decimal with a point.
 */

#define VERSION "1"
#define MAX_STEPS (G_MAXINT64 / 2)

typedef struct
{
  const char *key;
  gsize offset;
} Setting;

typedef struct
{
  const char *name;
  const char *averages[GT_MAX_AVERAGES];
  Setting settings[6];
} Format;

#define SETTING(name, field)                                                                       \
  {                                                                                                \
    GT_OPTIMIZER_KEY (name), offsetof (GtUpdateSettings, field)                                    \
  }

static const Format sgd_format = {
  .name = "sgd",
  .averages = { "momentum_buffer" },
  .settings = { SETTING ("learning_rate", learning_rate), SETTING ("weight_decay", weight_decay),
                SETTING ("momentum", keeps[0]) },
};

static const Format adamw_format = {
  .name = "adamw",
  .averages = { "exp_avg", "exp_avg_sq" },
  .settings = { SETTING ("learning_rate", learning_rate), SETTING ("weight_decay", weight_decay),
                SETTING ("beta1", keeps[0]), SETTING ("beta2", keeps[1]),
                SETTING ("epsilon", epsilon) },
};

static const Format *
get_format (const GTensorOptimizer *self)
{
  return self->is_adamw ? &adamw_format : &sgd_format;
}

static char *
name_tensor (const GtMember *parameter, const char *part)
{
  return g_strconcat (GT_OPTIMIZER_TENSORS, parameter->name, ".", part, NULL);
}

static gboolean
store_tensor (GTensorArchive *archive, const GtMember *parameter, const char *part,
              GtTensor *tensor, GError **error)
{
  g_autofree char *name = name_tensor (parameter, part);

  return gt_state_store (archive, name, tensor, error);
}

static gboolean
save_state (const GTensorOptimizer *self, GTensorArchive *archive, GError **error)
{
  const Format *format = get_format (self);
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (archive == NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "archive");
  for (guint i = 0; i < self->parameters->len; i++)
    {
      const GtMember *parameter = self->parameters->pdata[i];
      const GtParameterState *state = &g_array_index (self->states, GtParameterState, i);
      g_autoptr (GtTensor) step = gt_tensor_new_weak_scalar (GT_INT64, &state->n_steps, error);

      if (step == NULL || !store_tensor (archive, parameter, "step", step, error))
        return FALSE;
      for (int a = 0; a < GT_MAX_AVERAGES && state->averages[a] != NULL; a++)
        if (!store_tensor (archive, parameter, format->averages[a], state->averages[a], error))
          return FALSE;
    }
  for (const Setting *setting = format->settings; setting->key != NULL; setting++)
    if (!g_tensor_archive_set_metadata (
            archive, setting->key,
            g_ascii_dtostr (text, sizeof text,
                            G_STRUCT_MEMBER (double, &self->settings, setting->offset)),
            error))
      return FALSE;
  return g_tensor_archive_set_metadata (archive, GT_OPTIMIZER_KEY ("kind"), format->name, error)
         && g_tensor_archive_set_metadata (archive, GT_OPTIMIZER_KEY ("version"), VERSION, error);
}

/**
 * g_tensor_optimizer_save_state:
 * @self: an optimiser
 * @archive: where the state goes; it can hold that of one optimiser
 * @error: return location for an error
 *
 * Puts the settings, and a copy of the running averages, in @archive.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_optimizer_save_state (GTensorOptimizer *self, GTensorArchive *archive, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), FALSE);

  return gt_checked (save_state (self, archive, error), "save_state", error);
}

static const char *
read_text (GTensorArchive *archive, const char *key, GError **error)
{
  const char *text = g_hash_table_lookup (g_tensor_archive_get_metadata (archive), key);

  if (text == NULL)
    return gt_fail_null (error, GT_ERROR_NOT_FOUND,
                         _ ("the archive has no optimiser’s state: its metadata lacks “%s”"), key);
  return text;
}

static gboolean
expect_text (GTensorArchive *archive, const char *key, const char *expected, GError **error)
{
  const char *text = read_text (archive, key, error);

  if (text != NULL && !g_str_equal (text, expected))
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("“%s” is “%s”, but this optimiser reads “%s”"), key, text, expected);
  return text != NULL;
}

static gboolean
read_settings (const GTensorOptimizer *self, GTensorArchive *archive, GtUpdateSettings *settings,
               GError **error)
{
  const Format *format = get_format (self);

  if (!expect_text (archive, GT_OPTIMIZER_KEY ("version"), VERSION, error)
      || !expect_text (archive, GT_OPTIMIZER_KEY ("kind"), format->name, error))
    return FALSE;
  for (const Setting *setting = format->settings; setting->key != NULL; setting++)
    {
      const char *text = read_text (archive, setting->key, error);
      char *end;

      if (text == NULL)
        return FALSE;
      G_STRUCT_MEMBER (double, settings, setting->offset) = g_ascii_strtod (text, &end);
      if (end == text || *end != '\0')
        return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("“%s” is “%s”, which is no number"),
                        setting->key, text);
    }
  return gt_update_settings_check (settings, self->is_adamw, error);
}

/* Only the step counters are required. At step 0 an average is unused, so it may be absent or left
 * over from an earlier save. */
static gboolean
check_names (const GTensorOptimizer *self, GTensorArchive *archive, GError **error)
{
  const Format *format = get_format (self);
  g_auto (GStrv) names = g_tensor_archive_get_names (archive);
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  g_autoptr (GPtrArray) unexpected = g_ptr_array_new ();

  for (guint i = 0; i < self->parameters->len; i++)
    {
      char *step = name_tensor (self->parameters->pdata[i], "step");

      g_hash_table_add (known, step);
      if (!g_tensor_archive_contains (archive, step))
        g_ptr_array_add (missing, step);
      for (int a = 0; a < GT_MAX_AVERAGES && format->averages[a] != NULL; a++)
        g_hash_table_add (known, name_tensor (self->parameters->pdata[i], format->averages[a]));
    }
  for (char **name = names; *name != NULL; name++)
    if (g_str_has_prefix (*name, GT_OPTIMIZER_TENSORS) && !g_hash_table_contains (known, *name))
      g_ptr_array_add (unexpected, *name);
  return gt_state_check_names (missing, unexpected, error);
}

static GtTensor *
read_tensor (GTensorArchive *archive, const GtMember *parameter, const char *part,
             const GtTensor *like, GError **error)
{
  g_autofree char *name = name_tensor (parameter, part);
  g_autoptr (GtTensor) stored = gt_state_fetch (archive, name, like, error);

  return stored != NULL ? gt_cpu_clone (stored, gt_dtype_for_compute (like->dtype), error) : NULL;
}

static gboolean
read_state (GTensorArchive *archive, const GtMember *parameter, const Format *format,
            int n_averages, GtParameterState *state, GError **error)
{
  g_autoptr (GtTensor) step = gt_tensor_new (GT_INT64, GT_NO_INTS, error);
  if (step == NULL || !gt_replace (&step, read_tensor (archive, parameter, "step", step, error)))
    return FALSE;

  state->n_steps = *(gint64 *) gt_tensor_data (step);
  if (state->n_steps < 0 || state->n_steps > MAX_STEPS)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("“%s” cannot have had %" PRId64 " steps"),
                    parameter->name, state->n_steps);
  for (int a = 0; a < n_averages && state->n_steps > 0; a++)
    if (!gt_replace (&state->averages[a], read_tensor (archive, parameter, format->averages[a],
                                                       parameter->tensor, error)))
      return FALSE;
  return TRUE;
}

static gboolean
load_state (GTensorOptimizer *self, GTensorArchive *archive, GError **error)
{
  g_autoptr (GArray) states = gt_parameter_states_new (self->parameters->len);
  GtUpdateSettings settings = { 0 };

  if (archive == NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "archive");
  if (!read_settings (self, archive, &settings, error) || !check_names (self, archive, error))
    return FALSE;
  for (guint i = 0; i < states->len; i++)
    if (!read_state (archive, self->parameters->pdata[i], get_format (self),
                     gt_count_averages (&settings, self->is_adamw),
                     &g_array_index (states, GtParameterState, i), error))
      return FALSE;

  g_array_unref (self->states);
  self->states = g_steal_pointer (&states);
  gt_optimizer_set_settings (self, settings);
  return TRUE;
}

/**
 * g_tensor_optimizer_load_state:
 * @self: an optimiser of the kind that was saved, for a module with the same parameters
 * @archive: what g_tensor_optimizer_save_state() filled
 * @error: return location for an error
 *
 * Takes on the saved settings and running averages. If a name is missing or unexpected, or has
 * other sizes, the error says which, and nothing changes.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_optimizer_load_state (GTensorOptimizer *self, GTensorArchive *archive, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), FALSE);

  return gt_checked (load_state (self, archive, error), "load_state", error);
}
