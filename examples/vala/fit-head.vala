/* Teaches a pretrained network new classes: fit-head MODEL FOLDER OUTPUT [IMAGE...]
 *
 * FOLDER has a folder of images for each class. MODEL is an image classifier's folder or ONNX file,
 * and its logits serve as the features. The new head is saved to OUTPUT as safetensors, and then
 * classifies each IMAGE. */

using GTensor;

const int STEPS = 200;

/* A linear layer on standardised features. */
class Head : GTensor.Module {
    Linear linear;

    public Head (Tensor features, int n_classes) throws Error {
        linear = new Linear (features.get_size (1), n_classes);
        set_child ("linear", linear);
        set_buffer ("mean", features.mean ({ 0 }));
        set_buffer ("variance", features.var ({ 0 }));
    }

    public override Tensor forward (Tensor features) throws Error {
        return linear.forward (features.batch_norm (get_buffer ("mean"), get_buffer ("variance")));
    }
}

Tensor find_features (ImageClassifier network, Tensor image) throws Error {
    var predictions = network.classify (image);
    var logits = new double[predictions.length];
    foreach (var prediction in predictions)
        logits[prediction.index] = prediction.score;
    return new Tensor.from_doubles (logits, { logits.length });
}

/* Sorted, and without hidden files. */
List<string> list_paths (string folder) throws Error {
    var paths = new List<string> ();
    var dir = Dir.open (folder);
    for (string? name; (name = dir.read_name ()) != null;)
        if (!name.has_prefix ("."))
            paths.prepend (Path.build_filename (folder, name));
    paths.sort (strcmp);
    return (owned) paths;
}

class Examples {
    public string[] labels;
    public Tensor features;
    public Tensor classes;

    public Examples (ImageClassifier network, string folder) throws Error {
        string[] names = {};
        Tensor[] rows = {};
        int64[] numbers = {};

        foreach (var path in list_paths (folder)) {
            var found = FileUtils.test (path, IS_DIR) ? read_class (network, path) : new Tensor[0];
            if (found.length == 0) {
                printerr ("Skipping %s: not a folder with images\n", Filename.display_name (path));
                continue;
            }
            foreach (var row in found) {
                rows += row;
                numbers += names.length;
            }
            names += Filename.display_basename (path);
            print ("%5d  %s\n", found.length, names[names.length - 1]);
        }
        if (names.length < 2)
            throw new TensorError.ARGUMENT ("%s needs a folder of images for each of two or more classes",
                                            Filename.display_name (folder));
        labels = names;
        features = Tensor.stack (rows);
        classes = new Tensor.from_ints (numbers, { numbers.length });
    }

    static Tensor[] read_class (ImageClassifier network, string folder) throws Error {
        Tensor[] rows = {};
        foreach (var path in list_paths (folder)) {
            Tensor image;
            try {
                image = new Tensor.from_image_file (path, RGB);
            } catch (Error error) {
                printerr ("Skipping %s: %s\n", Filename.display_name (path), error.message);
                continue;
            }
            rows += find_features (network, image);
        }
        return rows;
    }
}

Head fit (Examples examples) throws Error {
    var head = new Head (examples.features, examples.labels.length);
    var optimizer = new Optimizer.adamw (head, 0.01);
    // Each class counts the same, however many images it has.
    var weights = examples.classes.bincount ().reciprocal ();

    for (int step = 0; step < STEPS; step++) {
        optimizer.zero_grad ();
        head.forward (examples.features).cross_entropy (examples.classes, weights).backward ();
        optimizer.step ();
    }
    head.eval ();
    return head;
}

void save (Head head, string[] labels, string path) throws Error {
    var archive = new Archive ();
    head.save_state (archive);
    for (int i = 0; i < labels.length; i++)
        archive.set_metadata (@"label.$i", labels[i]);
    archive.save_to_file (path, SAFETENSORS);
}

void run (string model, string folder, string output, string[] images) throws Error {
    var network = new ImageClassifier.from_file (model) { score_function = NONE, top_k = 0 };
    var examples = new Examples (network, folder);
    var head = fit (examples);
    save (head, examples.labels, output);

    var is_right = head.forward (examples.features).argmax ({ 1 }).eq (examples.classes);
    print ("%.1f%% of these are classified rightly\n", is_right.mean ().to_double () * 100);
    foreach (var path in images) {
        var features = find_features (network, new Tensor.from_image_file (path, RGB));
        var scores = head.forward (features.unsqueeze (0)).softmax ();
        print ("%s: %s (%.1f%%)\n", Filename.display_basename (path),
               examples.labels[scores.argmax ().to_int ()], scores.max ().to_double () * 100);
    }
}

int main (string[] args) {
    Intl.setlocale ();
    if (args.length < 4) {
        printerr ("Usage: %s MODEL FOLDER OUTPUT [IMAGE...]\n", args[0]);
        return 1;
    }
    try {
        run (args[1], args[2], args[3], args[4:]);
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
