<?xml version="1.0"?>
<!DOCTYPE chapter PUBLIC "-//OASIS//DTD DocBook XML V4.3//EN"
  "http://www.oasis-open.org/docbook/xml/4.3/docbookx.dtd">
<chapter id="overview">
  <title>Getting started</title>

  <para>
    GTensor is a tensor library with PyTorch’s core semantics. It runs pretrained models for text,
    images, chat and speech, and trains small networks. Start at #GTensor for arrays, at #GTensorHub and
    a task such as #GTensorImageClassifier or #GTensorChat for a model by its name, at #GTensorModel for
    an ONNX file, and at #GTensorModule for a network of your own. The manual, in the folder
    <filename>doc</filename> of the source, has a tutorial and a page for each language.
  </para>

  <simplesect id="overview-compiling">
    <title>A first program</title>
    <informalexample><programlisting language="C"><![CDATA[#include <gtensor/gtensor.h>

static GTensor *
sum_rows (GError **error)
{
  const double values[] = { 1, 2, 3, 4, 5, 6 };
  const gint64 sizes[] = { 2, 3 };
  const gint64 dims[] = { 1 };
  g_autoptr (GTensor) matrix =
      g_tensor_new_from_doubles (values, 6, sizes, 2, G_TENSOR_DTYPE_FLOAT32, error);

  return matrix != NULL ? g_tensor_sum (matrix, dims, 1, FALSE, error) : NULL;
}

int
main (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GTensor) sums = sum_rows (&error);

  if (sums == NULL)
    {
      g_printerr ("%s\n", error->message);
      return 1;
    }

  g_autofree char *text = g_tensor_to_string (sums);
  g_print ("%s\n", text); /* tensor([ 6., 15.], dtype=float32) */
  return 0;
}]]></programlisting></informalexample>
    <para>There is one header, and nothing to initialise. Compile it with:</para>
    <screen>cc first.c $(pkg-config --cflags --libs gtensor-1.0) -o first</screen>
  </simplesect>

  <simplesect id="overview-errors">
    <title>Errors</title>
    <para>
      A call that can fail takes a #GError. If it fails it returns %NULL, %FALSE or the number that
      its entry names, and changes nothing. Sizes that do not fit, a damaged file and a lack of memory
      are all such errors, of #GTensorError. A file that cannot be opened, and a cancel, are of
      #GIOErrorEnum. Check each result before you pass it on.
    </para>
  </simplesect>

  <simplesect id="overview-ownership">
    <title>Ownership</title>
    <para>
      Arguments are borrowed. A result marked “transfer full” is yours: drop an object with
      g_object_unref() or g_autoptr(), even where it is the operand itself, as it may be for
      g_tensor_contiguous(). Free a string or an array of numbers with g_free(), and an array of strings
      with g_strfreev(). A #GPtrArray marked “transfer container” owns its items, so
      g_ptr_array_unref() frees all.
    </para>
    <para>
      A view keeps its memory alive, so tensors may be dropped in any order. g_tensor_release() lets go
      of the memory at once, for languages whose collector comes late.
    </para>
  </simplesect>

  <simplesect id="overview-threads">
    <title>Threads</title>
    <para>
      Any number of threads may read one tensor or run one model. Writing to data that another thread
      uses needs your own lock. A call blocks until it is done, and spreads large work over
      gtensor_get_num_threads() threads. Tasks, models and files have <literal>_async</literal> twins, which
      take a #GCancellable and a #GTensorProgressFunc, and call back on your main context.
    </para>
  </simplesect>

  <simplesect id="overview-operators">
    <title>Operators</title>
    <itemizedlist>
      <listitem><para>
        An operator gives a new tensor, unless its entry says that it makes a view or writes in place.
        Operands may have any strides, and those of elementwise operators broadcast as in NumPy.
      </para></listitem>
      <listitem><para>
        A negative dimension or index counts from the end. The rank is at most 16.
      </para></listitem>
      <listitem><para>
        A plain number is a tensor from g_tensor_new_scalar() or g_tensor_new_int_scalar(). It takes
        the other operand’s dtype if it can. Between tensors,
        <link linkend="gtensor-1.0-Dtypes">dtypes are promoted</link>.
      </para></listitem>
      <listitem><para>
        Defaults are for the other languages: C passes every argument. “None” is %NULL, with a length
        of 0 for a list, and %G_TENSOR_DTYPE_DEFAULT leaves the dtype to the operator.
      </para></listitem>
    </itemizedlist>
  </simplesect>

  <simplesect id="overview-languages">
    <title>In Python, GJS and Vala</title>
    <para>
      The namespace is <literal>GTensor</literal>, version 1.0. #GTensor is its class
      <literal>Tensor</literal>, and #GTensorModel its <literal>Model</literal>. A function is a method
      of its argument <parameter>self</parameter>, or else static. Lengths of arrays are left out, an
      error is thrown, and an argument that has a default is optional. So g_tensor_sum() above is
      <literal>matrix.sum(1)</literal> in Python and GJS, and <literal>matrix.sum ({ 1 })</literal> in
      Vala.
    </para>
  </simplesect>
</chapter>
