/* Lists of tensors, between wrappers and cores. */
#pragma once

#include "gtensor/gobject/wrapper-private.h"

/* References to the cores. NULL, which a script can put in a list, gives the undefined tensor. */
static inline GPtrArray *
gt_tensors_unwrap (GTensor *const *wrappers, gsize length)
{
  GPtrArray *cores = g_ptr_array_new_with_free_func (gt_unref);

  for (gsize i = 0; i < length; i++)
    g_ptr_array_add (cores, wrappers != NULL && G_IS_TENSOR (wrappers[i])
                                ? gt_tensor_unwrap (wrappers[i])
                                : &gt_undefined_tensor);
  return cores;
}

/* Turns an array that owns cores into one that owns their wrappers, and returns it. */
static inline GPtrArray *
gt_tensors_wrap (GPtrArray *cores)
{
  for (guint i = 0; i < cores->len; i++)
    cores->pdata[i] = gt_tensor_wrap (cores->pdata[i]);
  g_ptr_array_set_free_func (cores, g_object_unref);
  return cores;
}
