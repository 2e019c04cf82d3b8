/* Prints the likeliest classes of images: classify-vala MODEL IMAGE...
 *
 * MODEL is an ONNX image classifier. data/README.md describes the files that may lie beside it. */

using GTensor;

const int TOP = 5;

class Classifier : ImageNetwork {
    string[] labels;

    public Classifier (string path) throws Error {
        base (path);
        labels = read_beside (path, "labels.txt").chomp ().split ("\n");
    }

    Tensor predict (Tensor images) throws Error {
        var scores = run (images);

        // Some models end with a softmax of their own.
        if (scores.min ().to_double () >= 0 && Math.fabs (scores.sum ().to_double () - 1) < 0.01)
            return scores;
        return scores.softmax ();
    }

    public void classify (string path) throws Error {
        var timer = new Timer ();
        var scores = predict (read_input (path));
        Tensor classes;
        var best = scores.topk (int64.min (TOP, scores.length), 0, true, out classes).to_floats ();

        print ("%s (%.1f ms)\n", Filename.display_basename (path), timer.elapsed () * 1000);
        for (int i = 0; i < best.length; i++) {
            var index = classes[i].to_int ();
            var label = index < labels.length ? labels[index].chomp () : @"class $index";
            print ("  %5.1f%%  %s\n", best[i] * 100, label);
        }
    }
}

int main (string[] args) {
    Intl.setlocale ();
    if (args.length < 3) {
        printerr ("Usage: %s MODEL IMAGE...\n", args[0]);
        return 1;
    }
    try {
        var classifier = new Classifier (args[1]);
        foreach (var path in args[2:])
            classifier.classify (path);
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
