/* Members that exist only in Vala. The build adds them to the VAPI's classes of the same names, and
 * valac compiles those that a program uses into it. */

class Tensor {
    /* An int64. Having no GType keeps valac from making `length` a GObject property. */
    [CCode (cname = "gint64", has_type_id = false)]
    public struct Length : int64 {
    }

    /** The size of the first dimension, or 0 if there is none. `a[1:]` needs it. */
    public Length length {
        get {
            try {
                return get_size (0);
            } catch {
                return 0;
            }
        }
    }

    /** `t[i, "::2", mask]`. An item is an integer, a tensor, or a string in NumPy's syntax. */
    public new Tensor get (GLib.Value? a, GLib.Value? b = null, GLib.Value? c = null,
                           GLib.Value? d = null, GLib.Value? e = null, GLib.Value? f = null)
                           throws GLib.Error {
        (unowned GLib.Value?)[] items = { a, b, c, d, e, f };
        Tensor[] tensors;
        string subscript = to_subscript (items[0:count_given (items)], out tensors);
        return index (subscript, tensors);
    }

    /** `t[i, j] = value`. The last argument given is the value: a tensor, a number or a bool. */
    public new void set (GLib.Value? a, GLib.Value? b, GLib.Value? c = null, GLib.Value? d = null,
                         GLib.Value? e = null, GLib.Value? f = null, GLib.Value? g = null)
                         throws GLib.Error {
        (unowned GLib.Value?)[] items = { a, b, c, d, e, f, g };
        int last = int.max (count_given (items) - 1, 1);
        Tensor[] tensors;
        string subscript = to_subscript (items[0:last], out tensors);
        index_put (subscript, tensors, to_operand (items[last]));
    }

    /* valac declares no C type for a delegate of a VAPI. So the function is passed as a pointer,
     * which needs no cast, and called as a GFunc, which takes two pointers as it does. */
    [CCode (cname = "gpointer")]
    public delegate void Work () throws GLib.Error;
    [CCode (cname = "GFunc")]
    delegate void Callable () throws GLib.Error;

    /** Calls a function, and records none of its operators for gradients. */
    public static void no_grad (Work work) throws GLib.Error {
        bool was_enabled = set_grad_enabled (false);
        try {
            unowned Callable call = (Callable) work;
            call ();
        } finally {
            set_grad_enabled (was_enabled);
        }
    }

    /** `a[start:end]`, a view of some rows. A negative bound counts from the end. */
    public Tensor slice (int64 start, int64 end) throws GLib.Error {
        return slice_dim (0, start, end);
    }

    /** Lets `foreach` give a view of each row. */
    public Iterator iterator () throws GLib.Error {
        Tensor rows = slice (0, int64.MAX);
        return (Iterator) (owned) rows;
    }

    /* A VAPI cannot define a type, so in C this is a view of the rows that are left. */
    [Compact]
    [CCode (cname = "GTensor", cprefix = "g_tensor_iterator_", free_function = "g_object_unref")]
    public class Iterator {
        public Tensor? next_value () throws GLib.Error {
            unowned Tensor rest = (Tensor) this;
            if (rest.length == 0)
                return null;

            Tensor row = rest.select (0, 0);
            rest.set_data (rest.slice (1, int64.MAX));
            return row;
        }
    }

    private static int count_given ((unowned GLib.Value?)[] items) {
        int count = items.length;
        while (count > 1 && items[count - 1] == null)
            count--;
        return count;
    }

    /* The digits of any type of integer, or null for another value. */
    private static string? integer_text (GLib.Value item) {
        GLib.Type[] types = {
            typeof (int), typeof (uint), typeof (int64), typeof (uint64),
            typeof (long), typeof (ulong), typeof (int8), typeof (uint8),
        };
        if (!(item.type () in types))
            return null;

        GLib.Value text = GLib.Value (typeof (string));
        item.transform (ref text);
        return text.dup_string ();
    }

    private static string to_subscript ((unowned GLib.Value?)[] items, out Tensor[] tensors)
                                        throws GLib.Error {
        Tensor[] found = new Tensor[items.length];
        int n_found = 0;
        var subscript = new GLib.StringBuilder ();

        for (int i = 0; i < items.length; i++) {
            if (items[i] == null)
                throw new TensorError.ARGUMENT ("an index is null");

            string? part = integer_text (items[i]);
            if (items[i].holds (typeof (string))) {
                part = items[i].dup_string ();
            } else if (items[i].holds (typeof (Tensor))) {
                found[n_found++] = (Tensor) items[i].get_object ();
                part = "?";
            }
            if (part == null)
                throw new TensorError.TYPE ("an index must be an integer, a string or a tensor, not this %s",
                                             items[i].type_name ());
            if (i > 0)
                subscript.append (", ");
            subscript.append (part);
        }
        found.length = n_found;
        tensors = (owned) found;
        return (owned) subscript.str;
    }

    private static Tensor to_operand (GLib.Value? value) throws GLib.Error {
        if (value == null)
            throw new TensorError.ARGUMENT ("the value is null");
        if (value.holds (typeof (Tensor)))
            return (Tensor) value.get_object ();
        if (value.holds (typeof (double)))
            return new Tensor.scalar (value.get_double ());
        if (value.holds (typeof (float)))
            return new Tensor.scalar (value.get_float ());
        if (value.holds (typeof (bool)))
            return new Tensor.bool_scalar (value.get_boolean ());

        string? digits = integer_text (value);
        if (digits == null)
            throw new TensorError.TYPE ("a value must be a tensor, a number or a bool, not a %s",
                                         value.type_name ());
        int64 number;
        if (int64.try_parse (digits, out number) && digits == number.to_string ())
            return new Tensor.int_scalar (number);
        return from_uint64s ({ uint64.parse (digits) }).select (0, 0);
    }

    [CCode (cname = "g_bytes_get_data", type = "gconstpointer")]
    private static void* memory_of (GLib.Bytes bytes, out size_t n_bytes);

    private static Tensor from_elements (void* values, int64 n_values, int64[]? sizes, DType dtype)
                                         throws GLib.Error {
        Tensor tensor = empty ({ n_values }, dtype);
        GLib.Bytes memory = tensor.export_bytes (null);
        if (n_values > 0)
            GLib.Memory.copy (memory_of (memory, null), values, memory.get_size ());
        if (sizes == null)
            return tensor;
        return tensor.reshape (sizes);
    }

    private GLib.Bytes to_elements (DType dtype) throws GLib.Error {
        if (get_numel () > int.MAX)
            throw new TensorError.SHAPE ("%s elements are too many for an array",
                                         get_numel ().to_string ());
        if (get_dtype () == dtype)
            return to_bytes ();
        if (dtype_get_kind (get_dtype ()) == DTypeKind.COMPLEX_FLOATING)
            throw new TensorError.DTYPE ("complex elements are not real numbers");
        return to_dense ().cast (dtype).to_bytes ();
    }
}

class Archive {
    /** `archive[name]` */
    public new Tensor get (string name) throws GLib.Error {
        return get_tensor (name);
    }

    /** `archive[name] = tensor` */
    public new void set (string name, Tensor tensor) throws GLib.Error {
        set_tensor (name, tensor);
    }
}

class Module {
    /** Sets the training mode. */
    public void train () {
        set_training (true);
    }

    /** Sets the evaluation mode. */
    public void eval () {
        set_training (false);
    }
}

class Chat {
    /** The number of messages. `foreach` needs it. */
    public Tensor.Length size {
        get { return get_n_items (); }
    }

    /** `chat[position]`, which is null past the end. */
    public new Message? get (uint position) {
        return (Message?) get_item (position);
    }
}

class Transcript {
    /** The number of segments. `foreach` needs it. */
    public Tensor.Length size {
        get { return get_n_items (); }
    }

    /** `transcript[position]`, which is null past the end. */
    public new Segment? get (uint position) {
        return (Segment?) get_item (position);
    }
}
