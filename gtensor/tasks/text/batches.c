#include "gtensor/tasks/text/batches.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "gtensor/text/characters.h"

#include <math.h>
#include <stdlib.h>

/* Enough to hide the reading of the weights. More would push the activations out of the cache. */
#define BATCH_TOKENS 1024
/* Reading the weights for one more batch costs about as much as this many tokens of padding. */
#define MAX_PADDING 24

typedef struct
{
  GtEncoding encoding;
  gsize index;
} Text;

typedef struct
{
  const GtTextCall *call;
  /* The longest first. */
  Text *texts;
  gsize n_texts, n_tokens;
  /* The sizes that the network fixes, or 0. */
  gsize fixed_batch, fixed_length;
  /* NULL until the first batch shows its width. */
  GtTensor *rows;
} Job;

static void
job_clear (Job *job)
{
  for (gsize i = 0; i < job->n_texts; i++)
    gt_encoding_clear (&job->texts[i].encoding);
  gt_free (job->texts);
  gt_unref (job->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static gboolean
encode (const GtTextCall *call, const char *text, GtEncoding *encoding, const GtProgress *progress,
        GError **error)
{
  const GtTextTask *task = call->task;
  GtEncodeOptions options = { .max_length =
                                  MIN (call->options.max_length, task->max_tokens ?: G_MAXINT) };
  g_autofree char *prepared = NULL;

  if ((task->prompt != NULL || task->lowercases) && g_utf8_validate (text, -1, NULL))
    {
      if (!gt_check_headroom (strlen (text), 8, error))
        return FALSE;

      g_autofree char *prompted = g_strconcat (task->prompt ?: "", text, NULL);
      text = prepared = task->lowercases ? gt_utf8_to_lower (prompted, -1) : g_strdup (prompted);
    }
  return gt_tokenizer_encode (call->options.tokenizer, call->first ?: text, -1,
                              call->first != NULL ? text : NULL, -1, &options, encoding, progress,
                              error);
}

static int
compare_lengths (const void *left, const void *right)
{
  const Text *a = left, *b = right;

  if (a->encoding.length != b->encoding.length)
    return a->encoding.length > b->encoding.length ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static gboolean
encode_all (Job *job, GCancellable *cancellable, GError **error)
{
  const GtTextCall *call = job->call;
  guint n_texts = g_strv_length (call->texts);

  if ((job->texts = gt_alloc_n (n_texts, sizeof (Text), error)) == NULL)
    return FALSE;
  for (guint i = 0; i < n_texts; i++)
    {
      Text *text = &job->texts[job->n_texts++];

      *text = (Text){ .index = i };
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (!encode (call, call->texts[i], &text->encoding, &(GtProgress){ cancellable }, error))
        {
          g_prefix_error (error, _ ("text %zu: "), (gsize) i);
          return FALSE;
        }
      if (text->encoding.is_truncated)
        g_array_append_val (call->truncated, i);
      job->n_tokens += text->encoding.length;
    }
  qsort (job->texts, job->n_texts, sizeof (Text), compare_lengths);
  return TRUE;
}

/* How many texts from @first on make a batch. Without a mask, a network would read any padding. */
static gsize
count_batch (const Job *job, gsize first)
{
  gsize length = job->fixed_length ?: job->texts[first].encoding.length;
  gsize limit =
      MIN (job->fixed_batch ?: MAX (BATCH_TOKENS / MAX (length, 1), 1), job->n_texts - first);
  gsize max_padding = job->call->task->inputs[GT_INPUT_MASK] >= 0 ? MAX_PADDING : 0;
  gsize count = 1, padding = 0;

  while (count < limit
         && (job->fixed_length > 0
             || (padding += length - job->texts[first + count].encoding.length) <= max_padding))
    count++;
  return count;
}

/* A network of a fixed batch gets the last text again. */
static gboolean
make_inputs (const Job *job, const Text *texts, gsize count, GtTensor **inputs, GError **error)
{
  gsize n_rows = job->fixed_batch ?: count;
  gt_autofree const GtEncoding **encodings = gt_alloc_n (n_rows, sizeof (GtEncoding *), error);
  if (encodings == NULL)
    return FALSE;

  for (gsize i = 0; i < n_rows; i++)
    encodings[i] = &texts[MIN (i, count - 1)].encoding;
  if (!gt_tokenizer_pad (job->call->options.tokenizer, encodings, n_rows, &inputs[GT_INPUT_IDS],
                         &inputs[GT_INPUT_MASK], &inputs[GT_INPUT_TYPES], error))
    return FALSE;

  gint64 longest = inputs[GT_INPUT_IDS]->sizes[1],
         length = (gint64) job->fixed_length ?: MAX (longest, 1);
  for (int i = 0; i < GT_INPUT_POSITIONS && length > longest; i++)
    if (!gt_replace (&inputs[i], gt_pad (inputs[i], GT_INTS (0, length - longest),
                                         GT_PAD_MODE_CONSTANT, NULL, error)))
      return FALSE;

  GtTensor *positions = inputs[GT_INPUT_POSITIONS] =
      gt_tensor_new (GT_INT64, GT_INTS ((gint64) n_rows, length), error);
  for (gint64 i = 0; positions != NULL && i < positions->numel; i++)
    ((gint64 *) gt_tensor_data (positions))[i] = i % length;
  return positions != NULL;
}

static void
pool (GtPooling pooling, const float *tokens, gint64 n_tokens, float *restrict row, gint64 width)
{
  gint64 first = pooling == GT_POOLING_LAST ? n_tokens - 1 : 0;

  memcpy (row, tokens + first * width, width * sizeof *row);
  if (pooling == GT_POOLING_FIRST || pooling == GT_POOLING_LAST)
    return;
  for (gint64 token = 1; token < n_tokens; token++)
    for (gint64 i = 0; i < width; i++)
      row[i] = pooling == GT_POOLING_MAX ? MAX (row[i], tokens[token * width + i])
                                         : row[i] + tokens[token * width + i];
  for (gint64 i = 0; pooling == GT_POOLING_MEAN && i < width; i++)
    row[i] /= (float) n_tokens;
}

static gboolean
store_rows (Job *job, const Text *texts, gsize count, const GtTensor *ids, GtTensor *output,
            GError **error)
{
  const GtTextCall *call = job->call;
  gboolean has_tokens = output->rank == 3 && call->task->dense_layers != NULL;
  gint64 width = output->rank > 1 ? output->sizes[output->rank - 1] : 1;

  if (output->rank == 0 || output->sizes[0] != ids->sizes[0] || width == 0
      || (has_tokens ? output->sizes[1] != ids->sizes[1] : output->rank > 2)
      || (job->rows != NULL && width != job->rows->sizes[1]))
    return gt_task_network_refuse_output (&call->task->network, 0, gt_tensor_sizes (output), error);
  if (job->rows == NULL
      && (job->rows = gt_tensor_new (GT_FLOAT32, GT_INTS ((gint64) job->n_texts, width), error))
             == NULL)
    return FALSE;

  for (gsize i = 0; i < count; i++)
    pool (call->options.pooling,
          (float *) gt_tensor_data (output) + i * (output->numel / output->sizes[0]),
          has_tokens ? MAX ((gint64) texts[i].encoding.length, 1) : 1,
          (float *) gt_tensor_data (job->rows) + texts[i].index * width, width);
  return TRUE;
}

static gboolean
run_batch (Job *job, const Text *texts, gsize count, const GtProgress *progress, GError **error)
{
  const GtTextTask *task = job->call->task;
  GtTensor *inputs[GT_N_TEXT_INPUTS] = { NULL };
  g_autoptr (GtTensor) output = NULL;
  gboolean ok = make_inputs (job, texts, count, inputs, error)
                && gt_task_network_run (&task->network, task->inputs, inputs, GT_N_TEXT_INPUTS,
                                        &output, progress, error)
                && store_rows (job, texts, count, inputs[GT_INPUT_IDS], output, error);

  for (int i = 0; i < GT_N_TEXT_INPUTS; i++)
    gt_unref (inputs[i]);
  return ok;
}

GtTensor *
gt_text_run (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  const GtTaskNetwork *network = &call->task->network;
  const GtPort *ids = gt_port_at (network->model->inputs, call->task->inputs[GT_INPUT_IDS]);
  const GtPort *output = gt_task_network_output (network, 0);
  g_auto (Job) job = { call, .fixed_batch = ids->rank == 2 ? MAX (ids->sizes[0], 0) : 0,
                       .fixed_length = ids->rank == 2 ? MAX (ids->sizes[1], 0) : 0 };

  if (call->options.tokenizer == NULL)
    return gt_fail_null (
        error, GT_ERROR_STATE,
        _ ("%s: there is no tokenizer.json beside it, so set the property “tokenizer”"),
        network->name);
  if (!encode_all (&job, gt_progress_get_cancellable (progress), error))
    return NULL;
  if (job.n_texts == 0)
    return gt_tensor_new (
        GT_FLOAT32, GT_INTS (0, output->rank > 1 ? MAX (output->sizes[output->rank - 1], 0) : 0),
        error);

  double total = (double) MAX (job.n_tokens, 1), done = 0;
  for (gsize first = 0, count; first < job.n_texts; first += count)
    {
      double start = done;
      GtProgressPart part;

      count = count_batch (&job, first);
      for (gsize i = first; i < first + count; i++)
        done += (double) job.texts[i].encoding.length;
      gt_progress_part_init (&part, progress, start / total, done / total);
      if (!run_batch (&job, job.texts + first, count, &part.progress, error))
        return NULL;
    }
  return g_steal_pointer (&job.rows);
}
