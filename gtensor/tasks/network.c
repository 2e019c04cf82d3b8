#include "gtensor/tasks/network.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/model/run.h"

static GtModel *
load_model (GtFolder *folder, GtNetworkRole role, const GtProgress *progress, GError **error)
{
  if (!folder->is_onnx)
    return gt_network_load (&folder->config, folder->weights, role, progress, error);

  GtModel *model = gt_model_new_from_file (folder->weights, progress, error);
  if (model == NULL)
    gt_error_name_file (error, folder->weights);
  return model;
}

gboolean
gt_task_network_load (GtTaskNetwork *network, GtFolder *folder, GtNetworkRole role,
                      const GtProgress *progress, GError **error)
{
  network->name = gt_file_get_display_name (folder->weights);
  network->model = load_model (folder, role, progress, error);
  if (network->model == NULL)
    return FALSE;
  network->outputs[0] = MAX (gt_ports_find (network->model->outputs, "logits"), 0);
  network->n_outputs = 1;
  return network->model->outputs->len > 0
         || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("%s: the network has no output"),
                     network->name);
}

void
gt_task_network_clear (GtTaskNetwork *network)
{
  gt_unref (network->model);
  g_free (network->name);
}

int
gt_ports_find (const GArray *ports, const char *name)
{
  for (guint i = 0; i < ports->len; i++)
    if (g_str_equal (gt_port_at (ports, i)->name, name))
      return (int) i;
  return -1;
}

gboolean
gt_task_network_check_inputs (const GtTaskNetwork *network, const int *known, int n_known,
                              GError **error)
{
  for (guint i = 0; i < network->model->inputs->len; i++)
    {
      const GtPort *port = gt_port_at (network->model->inputs, i);
      gboolean is_given = port->default_value != NULL || port->is_optional;

      for (int k = 0; k < n_known; k++)
        is_given |= known[k] == (int) i;
      if (!is_given)
        {
          g_autofree char *type = gt_port_describe (port);

          return gt_fail (error, GT_ERROR_TYPE,
                          _ ("%s: the network takes “%s” (%s), which this task cannot give"),
                          network->name, port->name, type);
        }
    }
  return TRUE;
}

gboolean
gt_task_network_refuse_output (const GtTaskNetwork *network, int which, GtInts sizes,
                               GError **error)
{
  return gt_fail (error, GT_ERROR_TYPE,
                  _ ("%s: the network gives “%s” of sizes %s, which this task cannot use"),
                  network->name, gt_task_network_output (network, which)->name, GT_TEXT (sizes));
}

gboolean
gt_task_network_run (const GtTaskNetwork *network, const int *indices, GtTensor *const *inputs,
                     int n_inputs, GtTensor **outputs, const GtProgress *progress, GError **error)
{
  GtModel *model = network->model;
  g_auto (GtValues) values = { 0 };

  if (!gt_values_init (&values, model->inputs->len + model->outputs->len, error))
    return FALSE;
  for (int i = 0; i < n_inputs; i++)
    if (indices[i] >= 0)
      {
        GtDType dtype = gt_port_at (model->inputs, indices[i])->dtype;
        GtTensor *input = dtype == GT_DTYPE_NONE || dtype == inputs[i]->dtype
                              ? gt_ref (inputs[i])
                              : gt_cpu_clone (inputs[i], dtype, error);

        if (input == NULL)
          return FALSE;
        values.items[indices[i]] = gt_value_take (GT_TAG_TENSOR, input);
      }

  GtValue *results = values.items + model->inputs->len;
  if (!gt_model_run (model, values.items, results, progress, NULL, error))
    {
      gt_error_name_operation (error, network->name);
      return FALSE;
    }
  for (int i = 0; i < network->n_outputs; i++)
    {
      GtTensor *output = gt_value_peek_tensor (&results[network->outputs[i]]);

      if (output == NULL)
        return gt_task_network_refuse_output (network, i, GT_NO_INTS, error);
      if (!gt_replace (&outputs[i], gt_cpu_contiguous (output, GT_FLOAT32, error)))
        return FALSE;
    }
  return TRUE;
}
