/* Prints the likeliest classes of images: classify-vala MODEL_FOLDER IMAGE... */

using GTensor;

const int TOP = 5;

Tensor per_channel (double[] values) throws Error {
    return new Tensor.from_doubles (values, { values.length, 1, 1 }, FLOAT32);
}

/* Scales an image's shorter side, crops its centre and normalises it, as a batch of one. */
Tensor read_input (string path, KeyFile settings) throws Error {
    var mean = settings.get_double_list ("input", "mean");
    var std = settings.get_double_list ("input", "std");
    var side = settings.get_integer ("input", "shorter-side");
    var crop = settings.get_integer ("input", "crop");

    var mode = mean.length == 1 ? ImageMode.GRAY : ImageMode.RGB;
    var image = new Tensor.from_image_file (path, mode).permute ({ 2, 0, 1 });
    int64 height = image.get_size (1), width = image.get_size (2);
    int64 shorter = int64.min (height, width);
    int64[] sizes = { height * side / shorter, width * side / shorter };
    image = image.interpolate (sizes, CUBIC, true, false);
    for (int i = 0; i < 2; i++)
        image = image.narrow (i + 1, Math.lrint ((sizes[i] - crop) / 2.0), crop);

    image = image.cast (FLOAT32).div (new Tensor.scalar (255));
    return image.sub (per_channel (mean)).div (per_channel (std)).unsqueeze (0);
}

void classify (string folder, string[] paths) throws Error {
    var network = new ResNet (@"$folder/model.safetensors");
    string text;
    FileUtils.get_contents (@"$folder/labels.txt", out text);
    var labels = text.split ("\n");
    var settings = new KeyFile ();
    settings.load_from_file (@"$folder/input.ini", NONE);

    foreach (var path in paths) {
        var timer = new Timer ();
        Tensor classes;
        var logits = network.run (read_input (path, settings));
        var scores = logits.softmax (-1).topk (TOP, -1, true, out classes).to_doubles ();

        print ("%s (%.1f ms)\n", Filename.display_basename (path), timer.elapsed () * 1000);
        var indices = classes.to_ints ();
        for (int i = 0; i < TOP; i++) {
            var label = indices[i] < labels.length ? labels[indices[i]] : "?";
            print ("  %5.1f%%  %s\n", scores[i] * 100, label);
        }
    }
}

int main (string[] args) {
    Intl.setlocale ();
    if (args.length < 3) {
        printerr ("Usage: %s MODEL_FOLDER IMAGE...\n", args[0]);
        return 1;
    }
    try {
        classify (args[1], args[2:args.length]);
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
