/* Primitives, made once per shape and kept in a bounded cache that all threads share. */
#pragma once

#include "gtensor/dnnl/backend.h"
#include "gtensor/dnnl/layout.h"

typedef struct GtDnnlKey GtDnnlKey;

typedef dnnl_status_t (*GtDnnlDescribe) (const GtDnnlRequest *request, const GtDnnlKey *key);

/* The DNNL_ARG_ numbers of what a primitive reads first and second, and of what it makes. Backward
 * primitives call those source, weights and destination too. */
typedef struct
{
  int source, weights, destination;
} GtDnnlRoles;

/* Everything that decides a primitive. What one kind does not use is 0. */
struct GtDnnlKey
{
  GtDnnlDescribe describe;
  /* In the "any" format where the primitive may choose. */
  GtDnnlLayout *source;
  GtDnnlLayout *weights;
  GtDnnlLayout *bias;
  GtDnnlLayout *destination;
  /* Compared and hashed as bytes. */
  struct
  {
    GtWindow window;
    gint64 numel;
    gint64 variant;
    double epsilon;
    gint64 n_threads; /* a primitive remembers the count that it was made with */
  } values;
  /* They follow from describe. NULL for a forward primitive. */
  const GtDnnlRoles *roles;
};

typedef struct
{
  GtObject object;
  GtDnnlKey key;
  GList link;
  dnnl_primitive_t handle;
  /* The layouts that it chose. */
  GtDnnlLayout *source;
  GtDnnlLayout *weights;
  GtDnnlLayout *destination;
} GtDnnlPrimitive;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtDnnlPrimitive, gt_unref)

/* @work, in elements or multiplications, decides whether it uses threads. */
GtDnnlPrimitive *gt_dnnl_primitive_get (GtDnnlKey *key, double work, GError **error);

typedef struct
{
  int role;               /* a DNNL_ARG_ number; 0 ends a list */
  const GtTensor *buffer; /* NULL leaves the operand out */
} GtDnnlOperand;

/* Runs into a new buffer of @dtype, and returns that. */
GtTensor *gt_dnnl_primitive_run (const GtDnnlPrimitive *primitive, const GtDnnlOperand *inputs,
                                 GtDType dtype, GError **error);

/* A buffer for one more output, which is then passed among the inputs. */
GtTensor *gt_dnnl_primitive_new_buffer (const GtDnnlPrimitive *primitive, int role, GError **error);

/* The same elements in another layout: @buffer itself if the two are equal. */
GtTensor *gt_dnnl_reorder (GtTensor *buffer, GtDnnlLayout *from, GtDnnlLayout *to, GError **error);

#define gt_dnnl_count(counter) __atomic_fetch_add (&gt_dnnl_counters.counter, 1, __ATOMIC_RELAXED)
