#include "gtensor/text/steps/step.h"

static void
clear_step (GtStep *step)
{
  gt_pattern_clear (&step->pattern);
  g_free (step->content);
  g_bytes_unref (step->charsmap);
}

void
gt_steps_add (GtSteps *steps, GtStep step, GtWork *work)
{
  if (steps->length < GT_MAX_STEPS)
    steps->items[steps->length++] = step;
  else
    {
      gt_work_fail (work, GT_ERROR_NOT_SUPPORTED, _ ("a sequence has more than %d steps"),
                    GT_MAX_STEPS);
      clear_step (&step);
    }
}

void
gt_steps_clear (GtSteps *steps)
{
  for (int i = 0; i < steps->length; i++)
    clear_step (&steps->items[i]);
}

/* Empty on failure. */
static GtSlice
rewrite (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  out->bytes.length = 0;
  if (gt_aligned_text_reserve (out, text.length + text.length / 8, work))
    step->rewrite (step, text, out, work);
  return work->error == NULL ? gt_aligned_text_view (out) : (GtSlice){ 0 };
}

GtSlice
gt_steps_normalize (const GtSteps *steps, GtSlice text, GtAlignedText *buffers, GtWork *work)
{
  for (int i = 0; i < steps->length && text.length > 0; i++)
    text = rewrite (&steps->items[i], text, &buffers[i % 2], work);
  return text;
}

static void run_from (const GtPreTokenizing *run, int index, GtSlice text);

/* A split in progress. The piece is not passed on until it is clear that nothing joins it. */
typedef struct
{
  const GtPreTokenizing *run;
  int index;
  GtSlice text;
  gsize start, end;
  gboolean ends_in_match;
} Split;

static inline void
pass_piece (Split *split)
{
  if (split->end > split->start)
    run_from (split->run, split->index + 1, gt_slice_cut (split->text, split->start, split->end));
  split->start = split->end;
}

/* Takes the text up to @end, which is a match or lies between two. */
static inline void
take_span (Split *split, gsize end, gboolean is_match)
{
  const GtStep *step = &split->run->steps->items[split->index];
  gboolean was_match = split->ends_in_match;

  is_match ^= step->is_inverted;
  gboolean joins = (step->behavior == GT_SPLIT_CONTIGUOUS && is_match == was_match)
                   || (step->behavior == GT_SPLIT_MERGED_WITH_PREVIOUS && is_match && !was_match)
                   || (step->behavior == GT_SPLIT_MERGED_WITH_NEXT && was_match && !is_match);
  if (!joins)
    pass_piece (split);
  split->end = end;
  split->ends_in_match = is_match;
  if (step->behavior == GT_SPLIT_REMOVED && is_match)
    split->start = end;
}

static void
run_from (const GtPreTokenizing *run, int index, GtSlice text)
{
  const GtStep *steps = run->steps->items;

  for (; text.length > 0 && index < run->steps->length && steps[index].rewrite != NULL; index++)
    text = rewrite (&steps[index], text, &run->buffers[index], run->work);
  if (text.length == 0 || !gt_work_continues (run->work))
    return;
  if (index == run->steps->length)
    {
      run->take_word (text, run->data);
      return;
    }

  Split split = { run, index, text };
  for (GtMatch match = { 0 };
       gt_pattern_find_next (&steps[index].pattern, text.bytes, text.length, &match, run->work);)
    {
      if (match.start > split.end)
        take_span (&split, match.start, FALSE);
      take_span (&split, match.end, TRUE);
    }
  if (text.length > split.end)
    take_span (&split, text.length, FALSE);
  pass_piece (&split);
}

void
gt_steps_pre_tokenize (const GtPreTokenizing *run, GtSlice text)
{
  run_from (run, 0, text);
}
