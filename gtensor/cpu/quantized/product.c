#include "gtensor/cpu/quantized/product.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/quantized/panels.h"

/* Each block of rows decodes the panels anew, which costs about as much as one more row. */
#define MAX_BLOCK_ROWS 128
/* The weights of a task. With one row it takes a µs or two, and with many it is one panel. */
#define TASK_BYTES (32 << 10)
/* The weights times the rows that pay for another thread. */
#define BYTES_PER_THREAD (48 << 10)

typedef struct
{
  const GtQuantizedLayer *layers;
  const GtBlockKernel *kernel;
  const float *input;
  gint64 n_rows, length, row_bytes;
  char *rows;
  gint64 block_rows;
  /* The outputs of a task, and the tasks of all layers for one block of rows. */
  gint64 chunk_outputs, n_chunks;
  char *scratch;
  gint64 scratch_bytes;
} Plan;

static void
quantize_rows (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;

  for (gint64 row = begin; row < end; row++)
    plan->kernel->quantize_row (plan->rows + row * plan->row_bytes,
                                plan->input + row * plan->length, plan->length);
}

static gint64
count_chunks (const Plan *plan, const GtQuantizedLayer *layer)
{
  return gt_ceil_div (layer->weight->sizes[0], plan->chunk_outputs);
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtQuantizedLayer *layer = plan->layers;
  gint64 first_row = task / plan->n_chunks * plan->block_rows, chunk = task % plan->n_chunks;

  for (; chunk >= count_chunks (plan, layer); layer++)
    chunk -= count_chunks (plan, layer);

  const GtBlockPanels *panels = gt_quantized_get_panels (layer->weight);
  gint64 first = chunk * plan->chunk_outputs;
  GtBlockProduct product = {
    .rows = plan->rows + first_row * plan->row_bytes,
    .n_rows = MIN (plan->block_rows, plan->n_rows - first_row),
    .row_bytes = plan->row_bytes,
    .panels = panels->data + first / panels->width * panels->panel_bytes,
    .n_blocks = panels->n_blocks,
    .n_outputs = MIN (plan->chunk_outputs, panels->n_rows - first),
    .bias = layer->bias != NULL ? layer->bias + first : NULL,
    .output = layer->output + first_row * panels->n_rows + first,
    .output_stride = panels->n_rows,
    .scratch = plan->scratch + thread * plan->scratch_bytes,
  };
  (product.n_rows == 1 ? plan->kernel->multiply_row : plan->kernel->multiply) (&product);
}

gboolean
gt_quantized_multiply (const GtTensor *input, const GtQuantizedLayer *layers, int n_layers,
                       GError **error)
{
  const GtBlockPanels *panels = gt_quantized_get_panels (layers[0].weight);
  gint64 length = layers[0].weight->sizes[1], n_rows = input->numel / length;
  gint64 n_runs = length / gt_block_formats[panels->type].run_length;
  GtBlockSizes sizes = panels->kernel->get_sizes (panels->type);
  gint64 n_row_blocks = gt_ceil_div (n_rows, MAX_BLOCK_ROWS), n_panels = 0;
  Plan plan = {
    .layers = layers,
    .kernel = panels->kernel,
    .input = gt_tensor_data (input),
    .n_rows = n_rows,
    .length = length,
    .row_bytes = n_runs * sizes.run_bytes,
    .block_rows = MIN (n_rows, MAX_BLOCK_ROWS),
    .chunk_outputs = panels->width * (n_rows > 1 ? 1 : MAX (TASK_BYTES / panels->panel_bytes, 1)),
    .scratch_bytes = n_rows > 1 ? n_runs * sizes.decoded_run_bytes : 0,
  };

  for (int i = 0; i < n_layers; i++)
    {
      plan.n_chunks += count_chunks (&plan, &layers[i]);
      n_panels += gt_quantized_get_panels (layers[i].weight)->n_panels;
    }

  int n_threads =
      gt_threads_for (n_panels * panels->panel_bytes * plan.block_rows, BYTES_PER_THREAD);
  gt_autofree char *memory =
      gt_alloc (n_threads * plan.scratch_bytes + n_rows * plan.row_bytes, error);
  if (memory == NULL)
    return FALSE;
  plan.scratch = memory;
  plan.rows = memory + n_threads * plan.scratch_bytes;
  gt_parallel_for (n_rows, gt_threads_for (input->numel, GT_GRAIN / 2), quantize_rows, &plan);
  return gt_monitored_tasks (n_row_blocks * plan.n_chunks, n_threads, run_task, &plan, error);
}
