#include "gtensor/text/templates/budget.h"

#define BASE_STEPS (4 << 20)
#define STEPS_PER_BYTE 64
/* Some templates look through all the messages for each message. */
#define STEPS_PER_PAIR 32

#define BASE_BYTES (32 << 20)
#define BYTES_PER_BYTE 128
/* Lengths have 32 bits. */
#define MAX_BYTES G_MAXINT32

/* A level takes less than 1 KiB of stack. */
#define MAX_DEPTH 500
#define BLOCK_BYTES (16 << 10)

void
gt_jinja_init (GtJinja *jinja, const GtProgress *progress)
{
  *jinja = (GtJinja){ .work = { progress }, .steps_left = BASE_STEPS, .max_bytes = BASE_BYTES };
}

void
gt_jinja_clear (GtJinja *jinja)
{
  for (gsize i = 0; i < jinja->blocks.length; i++)
    gt_free (jinja->blocks.items[i]);
  gt_free (jinja->blocks.items);
}

void
gt_jinja_allow (GtJinja *jinja, gsize n_bytes, gsize n_items)
{
  guint64 n_paired = MIN (n_items, G_MAXUINT16);

  jinja->steps_left += (guint64) n_bytes * STEPS_PER_BYTE + n_paired * n_paired * STEPS_PER_PAIR;
  jinja->max_bytes = MIN (jinja->max_bytes + (guint64) n_bytes * BYTES_PER_BYTE, MAX_BYTES);
}

gboolean
gt_jinja_finish (GtJinja *jinja, GError **error)
{
  if (!gt_jinja_is_ok (jinja) && jinja->work.error->domain == gt_error_quark () && jinja->line > 0)
    g_prefix_error (&jinja->work.error, _ ("line %d: "), jinja->line);
  return gt_work_finish (&jinja->work, error);
}

gboolean
gt_jinja_descend (GtJinja *jinja)
{
  if (jinja->depth >= MAX_DEPTH)
    gt_jinja_fail (jinja, GT_ERROR_INVALID_FILE, _ ("the template or its data nest too deeply"));
  if (!gt_jinja_spend (jinja, 1))
    return FALSE;
  jinja->depth++;
  return TRUE;
}

static gpointer
add_block (GtJinja *jinja, gsize size)
{
  if (!gt_array_reserve (&jinja->blocks, jinja->blocks.length + 1, &jinja->work))
    return NULL;
  return jinja->blocks.items[jinja->blocks.length++] =
             gt_alloc (size, gt_work_error (&jinja->work));
}

gpointer
gt_jinja_alloc (GtJinja *jinja, guint64 size)
{
  size = gt_round_up (size, sizeof (gint64));
  if (size > jinja->max_bytes - jinja->used_bytes)
    gt_jinja_fail (jinja, GT_ERROR_NO_MEMORY, _ ("the template needs more than %d MiB of memory"),
                   (int) (jinja->max_bytes >> 20));
  if (!gt_jinja_is_ok (jinja))
    return NULL;

  jinja->used_bytes += size;
  if (size > BLOCK_BYTES / 8)
    return add_block (jinja, size);
  if (size > jinja->n_spare)
    {
      if ((jinja->spare = add_block (jinja, BLOCK_BYTES)) == NULL)
        return NULL;
      jinja->n_spare = BLOCK_BYTES;
    }
  jinja->n_spare -= size;
  return jinja->spare + jinja->n_spare;
}
