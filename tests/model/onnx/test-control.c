/* Branches, loops and sequences, beyond what ONNX's backend tests cover. */
#include "gtensor/core/value/container.h"
#include "tests/model/builder.h"

#define MATRIX(rows, columns) tensor_value (tensor_range (GT_FLOAT32, GT_INTS (rows, columns)))

static void
test_captures (void)
{
  const char *text =
      "in p,q,a,b; const k float32 [] 100; y = If p"
      " then_branch={ t = Neg a; r = If q then_branch={ u = Add t b; out u; } else_branch={ out k; }; out r; }"
      " else_branch={ t = Mul b k; out t; }; z = Add y a; out z;";
  const double expected[2][2] = { { 503, 503 }, { 103, 5 } };

  for (int p = 0; p < 2; p++)
    for (int q = 0; q < 2; q++)
      assert_values (ok (run_text (text,
                                   VALUES (SCALAR (GT_BOOL, p), SCALAR (GT_BOOL, q),
                                           SCALAR (GT_FLOAT32, 3), SCALAR (GT_FLOAT32, 5)),
                                   MUST))[0]
                         .tensor,
                     &expected[p][q], 1);
}

static GtValue *
run_doubling (const char *head, double count, gboolean condition)
{
  g_autofree char *text = g_strdup_printf (
      "in n,go,x,limit; y,all = Loop %s x body={ in i,c,v; w = Add v v; more = Less w limit; out more,w; out v float32 [1]; }; out y,all;",
      head);

  return ok (run_text (text,
                       VALUES (SCALAR (GT_INT64, count), SCALAR (GT_BOOL, condition),
                               VECTOR (GT_FLOAT32, 1), SCALAR (GT_FLOAT32, 5)),
                       MUST));
}

static void
test_loop_ends (void)
{
  assert_values (run_doubling ("n go", 2, TRUE)[1].tensor, DOUBLES (1, 2));
  assert_values (run_doubling ("n go", 9, TRUE)[1].tensor, DOUBLES (1, 2, 4));
  assert_values (run_doubling ("_ go", 0, TRUE)[0].tensor, DOUBLES (8));
  assert_values (run_doubling ("n _", 5, TRUE)[0].tensor, DOUBLES (32));
  assert_values (run_doubling ("n go", -1, TRUE)[0].tensor, DOUBLES (1));
  assert_sizes (run_doubling ("n go", 9, FALSE)[1].tensor, GT_INTS (0, 1));
}

static void
test_scan_axes_and_directions (void)
{
  GtValue *results = ok (run_text (
      "in s,x; sum,a,b = Scan s x num_scan_inputs=1 scan_input_axes=[-1] scan_input_directions=[1] scan_output_axes=[-1,0] scan_output_directions=[1,0]"
      " body={ in old,column; new = Add old column; out new,new,column; }; out sum,a,b;",
      VALUES (VECTOR (GT_FLOAT32, 0, 0), MATRIX (2, 3)), MUST));

  assert_values (results[0].tensor, DOUBLES (3, 12));
  assert_sizes (results[1].tensor, GT_INTS (2, 3));
  assert_values (results[1].tensor, DOUBLES (3, 3, 2, 12, 9, 5));
  assert_values (results[2].tensor, DOUBLES (2, 5, 1, 4, 0, 3));
}

static void
test_batched_scan (void)
{
  const char *text =
      "opset 8; in lengths,s,x; sum,all = Scan lengths s x num_scan_inputs=1 directions=[1] body={ in old,item; new = Add old item; out new,new; }; out sum,all;";
  GtValue states = VECTOR (GT_FLOAT32, 10, 20);
  GtValue *results =
      ok (run_text (text, VALUES (VECTOR (GT_INT64, 3, 2), states, MATRIX (2, 3)), MUST));

  assert_values (results[0].tensor, DOUBLES (13, 27));
  assert_values (results[1].tensor, DOUBLES (12, 13, 13, 24, 27, 0));
  assert_fails (run_text (text, VALUES (VECTOR (GT_INT64, 3, 4), states, MATRIX (2, 3)), &error),
                INDEX, "length 4 is not from 0 to 3");
  assert_fails (run_text (text, VALUES (VECTOR (GT_INT64, 3), states, MATRIX (2, 3)), &error),
                SHAPE, "1 lengths for a batch of 2");
  assert_fails (run_text (text, VALUES (VECTOR (GT_INT64, 3, 3), states, MATRIX (3, 3)), &error),
                SHAPE, "differ in length");
}

static void
test_sequences_are_values (void)
{
  GtValue *results = ok (run_text (
      "in x; const first int64 [] 0; s = SplitToSequence x keepdims=0; last = SequenceAt s first; longer = SequenceInsert s last; shorter = SequenceErase s first;"
      "a = ConcatFromSequence longer axis=0; b = ConcatFromSequence shorter axis=1 new_axis=1; n = SequenceLength s; out a,b,n;",
      VALUES (MATRIX (3, 2)), MUST));

  assert_values (results[0].tensor, DOUBLES (0, 1, 2, 3, 4, 5, 0, 1));
  assert_values (results[1].tensor, DOUBLES (2, 4, 3, 5));
  assert_values (results[2].tensor, DOUBLES (3));
}

static void
test_long_sequence (void)
{
  GtValue *results = ok (run_text (
      "in n; e = SequenceEmpty dtype=7; s = Loop n _ e body={ in i,c,old; new = SequenceInsert old i; out c,new; }; all = ConcatFromSequence s axis=0 new_axis=1; y = ReduceSum all; out y;",
      VALUES (SCALAR (GT_INT64, 50000)), MUST));

  assert_values (results[0].tensor, DOUBLES (49999.0 * 25000));
}

static void
test_mistakes (void)
{
  GtValue x = VECTOR (GT_FLOAT32, 1, 2);

#define assert_mistake(nodes, code, message)                                                       \
  assert_fails (run_text ("in x; const k int64 [] 2; s = SequenceConstruct x;" nodes "; out y;",   \
                          &x, &error),                                                             \
                code, message)
  assert_mistake ("y = If x then_branch={ out x; } else_branch={ out x; }", DTYPE,
                  "one bool, not float32 [2]");
  assert_mistake ("y,z = If x then_branch={ out x,x; } else_branch={ out x; }", INVALID_FILE,
                  "“else_branch” must have 0 inputs and 2 outputs, not 0 and 1");
  assert_mistake ("y = Loop k _ x body={ in i,c; out c,x; }", INVALID_FILE, "must have 3 inputs");
  assert_mistake ("y = Loop k _ body={ in i,c; out c,s; }", TYPE, "holds tensors, not a sequence");
  assert_mistake ("z,y = Loop k _ x body={ in i,c,v; w = Concat v v axis=0; out c,w,v; }", SHAPE,
                  "Loop node “z”");
  assert_mistake ("y = Scan x num_scan_inputs=2 body={ in a; out a; }", INVALID_FILE,
                  "from 1 to 1");
  assert_mistake ("y = Scan x num_scan_inputs=1 scan_input_axes=[0,0] body={ in a; out a; }",
                  INVALID_FILE, "2 entries, not 1");
  assert_mistake ("y = Scan s num_scan_inputs=1 body={ in a; out a; }", TYPE,
                  "“s” must be a tensor");
  assert_mistake ("y = Scan k num_scan_inputs=1 body={ in a; out a; }", INDEX,
                  "out of range for rank 0");
  assert_mistake ("t = SplitToSequence x; y = SequenceMap s t body={ in a,b; out a; }", SHAPE,
                  "1 and 2");
  assert_mistake ("y = SequenceAt s k", INDEX, "2");
  assert_mistake ("y = SequenceAt x k", TYPE, "“x” must be a sequence, not a tensor");
  assert_mistake ("y = SequenceErase s s", TYPE, "must be a tensor");
  assert_mistake ("y = SequenceInsert s x k", INDEX, "2");
  assert_mistake ("y = SequenceInsert s k", DTYPE, "of float32 cannot hold int64");
  assert_mistake ("e = SequenceEmpty; y = ConcatFromSequence e axis=0", SHAPE, "empty");
  assert_mistake ("z = Sub k k; y = SplitToSequence x z", ARGUMENT, "positive");
  assert_mistake ("const wide float32 [1000000000000,0]; y = SplitToSequence wide", SHAPE,
                  "past the limit");
  assert_mistake ("o = Optional; y = OptionalGetElement o", ARGUMENT, "“o” is empty");
  assert_mistake ("y = Neg s", TYPE, "must be a tensor");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/control/captures", test_captures);
  g_test_add_func ("/control/loop-ends", test_loop_ends);
  g_test_add_func ("/control/scan-axes-and-directions", test_scan_axes_and_directions);
  g_test_add_func ("/control/batched-scan", test_batched_scan);
  g_test_add_func ("/control/sequences-are-values", test_sequences_are_values);
  g_test_add_func ("/control/long-sequence", test_long_sequence);
  g_test_add_func ("/control/mistakes", test_mistakes);
  return g_test_run ();
}
