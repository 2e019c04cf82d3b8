/* The network inside a task, whether it came from safetensors or from ONNX. */
#pragma once

#include "gtensor/tasks/folder.h"

#define GT_MAX_TASK_OUTPUTS 2

typedef struct
{
  GtModel *model;
  /* Of the weights' file, for errors. */
  char *name;
  /* The outputs that the task reads. */
  int outputs[GT_MAX_TASK_OUTPUTS];
  int n_outputs;
} GtTaskNetwork;

/* At first, the task reads the output "logits", or else the first. */
gboolean gt_task_network_load (GtTaskNetwork *network, GtFolder *folder, GtNetworkRole role,
                               const GtProgress *progress, GError **error);

void gt_task_network_clear (GtTaskNetwork *network);

/* The index of the port called @name, or -1. */
int gt_ports_find (const GArray *ports, const char *name);

/* Fails if an input has no default, and its index is not among @known. */
gboolean gt_task_network_check_inputs (const GtTaskNetwork *network, const int *known, int n_known,
                                       GError **error);

static inline const GtPort *
gt_task_network_output (const GtTaskNetwork *network, int which)
{
  return gt_port_at (network->model->outputs, network->outputs[which]);
}

/* Sets the inputs at @indices, where those are not -1, in their ports' dtypes. The outputs are
 * contiguous float32. */
gboolean gt_task_network_run (const GtTaskNetwork *network, const int *indices,
                              GtTensor *const *inputs, int n_inputs, GtTensor **outputs,
                              const GtProgress *progress, GError **error);

/* For an output that the task cannot use. Returns FALSE. */
gboolean gt_task_network_refuse_output (const GtTaskNetwork *network, int which, GtInts sizes,
                                        GError **error);
