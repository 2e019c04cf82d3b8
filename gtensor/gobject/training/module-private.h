/* What the layers and the optimiser need of a module. */
#pragma once

#include "gtensor/gobject/training/g-tensor-module-state.h"
#include "gtensor/gobject/wrapper-private.h"

/* Old checkpoints lack this buffer of a batch norm. */
#define GT_BATCH_COUNTER "num_batches_tracked"

/* Where an archive keeps an optimiser's tensors, and the metadata that says it has some. */
#define GT_OPTIMIZER_TENSORS "optimizer.state."
#define GT_OPTIMIZER_KEY(name) "gtensor.optimizer." name

typedef enum
{
  GT_MEMBER_PARAMETER = 1 << 0,
  GT_MEMBER_BUFFER = 1 << 1,
  GT_MEMBER_CHILD = 1 << 2,
  GT_MEMBER_TENSOR = GT_MEMBER_PARAMETER | GT_MEMBER_BUFFER,
} GtMemberKind;

/* It holds a core, so that releasing a wrapper takes nothing from the module. */
typedef struct
{
  char *name;
  GtMemberKind kind;
  union
  {
    gpointer object;
    GtTensor *tensor;
    GTensorModule *child;
  };
  /* The module that has this child but no reference to it, or NULL. */
  GTensorModule *disowned_by;
} GtMember;

/* Sets a member to @object, which it borrows, or removes it if that is NULL. */
gboolean gt_module_put (GTensorModule *self, const char *name, GtMemberKind kind, gpointer object,
                        GError **error);

/* Follows the dots in @path. NULL if there is no such member. */
const GtMember *gt_module_find (GTensorModule *self, const char *path);

/* A reference to a parameter or buffer. */
GtTensor *gt_module_get_own (GTensorModule *self, const char *name, GError **error);

GPtrArray *gt_module_list_children (GTensorModule *self);
guint gt_module_count_children (GTensorModule *self);

/* The tensors of some @kinds in the whole tree, as GtMember with dotted names. With @is_unique, one
 * that is shared comes only under its first name. */
GPtrArray *gt_module_list_tensors (GTensorModule *self, GtMemberKind kinds, gboolean is_unique,
                                   GError **error);

/* In layer.c. */

typedef struct
{
  GtTensor *input, *weight;
  GtTensor *bias; /* may be NULL */
} GtOperands;

void gt_operands_clear (GtOperands *operands);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtOperands, gt_operands_clear)

gboolean gt_layer_get_operands (GTensorModule *self, GTensor *input, GtOperands *operands,
                                GError **error);

/* Refuses what is not from 0 to @most. */
gboolean gt_check_setting (const char *name, double value, double most, GError **error);

gboolean gt_layer_check_count (const char *name, gint64 count, GError **error);
gboolean gt_layer_check_groups (gint64 channels, gint64 groups, GError **error);

/* Each gives a layer its “weight” and “bias”: at random, or as ones and zeros. */
gboolean gt_layer_add_uniform (GTensorModule *self, GtInts sizes, gboolean has_bias,
                               GError **error);
gboolean gt_layer_add_affine (GTensorModule *self, GtInts sizes, GError **error);

GtTensor *gt_scale (GtTensor *tensor, double factor, GError **error);

/* In g-tensor-module-state.c. */

/* Stores a copy, which later steps do not change. */
gboolean gt_state_store (GTensorArchive *archive, const char *name, GtTensor *tensor,
                         GError **error);

/* The archive's tensor of that name, if it has the sizes of @like and the category of its dtype. */
GtTensor *gt_state_fetch (GTensorArchive *archive, const char *name, const GtTensor *like,
                          GError **error);

/* Fails if either list of names has any. */
gboolean gt_state_check_names (GPtrArray *missing, GPtrArray *unexpected, GError **error);

/* Fails if modules are nested deeper than they may be. */
gboolean gt_module_check_depth (int depth, GError **error);

/* The virtual functions of the base class, each of which calls the other. */
GTensor *gt_module_default_forward (GTensorModule *self, GTensor *input, GError **error);
GTensor **gt_module_default_forward_many (GTensorModule *self, GTensor **inputs, gsize n_inputs,
                                          GError **error);

/* These take what forward_many gives. The last two accept NULL, and free it. */
gsize gt_module_count_outputs (GTensor *const *outputs);
void gt_module_free_outputs (GTensor **outputs);
GTensor *gt_module_take_only_output (GTensorModule *self, GTensor **outputs, GError **error);
