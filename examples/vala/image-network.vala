/* An ONNX network that takes images. data/README.md describes the files that may lie beside it. */

using GTensor;

const string GRAY_DEFAULTS = "[input]\ncrop=224\nshorter-side=0\nmean=0\nstd=1\n";
const string COLOR_DEFAULTS = GRAY_DEFAULTS + "mean=0.485;0.456;0.406\nstd=0.229;0.224;0.225\n";

/* Gives an empty text if there is no such file. */
string read_beside (string model_path, string name) throws Error {
    var path = Path.build_filename (Path.get_dirname (model_path), name);
    var text = "";
    if (FileUtils.test (path, EXISTS))
        FileUtils.get_contents (path, out text);
    if (!text.validate ())
        throw new ConvertError.ILLEGAL_SEQUENCE ("%s is not UTF-8 text.", name);
    return text.replace ("\xef\xbb\xbf", "");
}

Tensor per_channel (KeyFile settings, string key) throws Error {
    var values = settings.get_double_list ("input", key);
    if (values.length != 1 && values.length != 3)
        throw new KeyFileError.INVALID_VALUE ("input.ini: “%s” must be one number, or three.", key);
    return new Tensor.from_doubles (values, { values.length, 1, 1 });
}

class ImageNetwork {
    Model model;
    Port input;
    int64 batch;
    bool is_channels_last;
    bool is_gray;
    int64 crop[2];
    int64 shorter_side;
    Tensor mean;
    Tensor std;

    public ImageNetwork (string path) throws Error {
        model = new Model.from_file (path);
        var inputs = model.get_inputs ();
        if (inputs.length != 1 || inputs[0].get_rank () != 4 || model.get_outputs ().length == 0)
            throw new TensorError.SHAPE (
                "The model is not an image classifier: it must take one input of rank 4.");

        input = inputs[0];
        var sizes = input.get_sizes ();
        batch = int64.max (sizes[0], 1);
        is_channels_last = (sizes[3] == 1 || sizes[3] == 3) && sizes[1] != 1 && sizes[1] != 3;
        is_gray = sizes[is_channels_last ? 3 : 1] == 1;
        read_settings (path, is_channels_last ? sizes[1:3] : sizes[2:4]);
    }

    /* Of the model's height and width, those that are fixed overrule the file. */
    void read_settings (string path, int64[] sides) throws Error {
        var settings = new KeyFile ();
        var text = (is_gray ? GRAY_DEFAULTS : COLOR_DEFAULTS) + read_beside (path, "input.ini");
        settings.load_from_data (text, text.length, NONE);

        shorter_side = settings.get_integer ("input", "shorter-side");
        for (int i = 0; i < 2; i++) {
            crop[i] = sides[i] > 0 ? sides[i] : settings.get_integer ("input", "crop");
            shorter_side = int64.max (shorter_side, crop[i]);
        }
        mean = per_channel (settings, "mean");
        std = per_channel (settings, "std");
        if (mean.div (std).isfinite ().all ().to_int () == 0)
            throw new KeyFileError.INVALID_VALUE (
                "input.ini: “mean” must be finite, and “std” must be other than 0.");
    }

    /* Scales an image's shorter side, crops its centre and normalises it, as a batch. */
    public Tensor read_input (string path) throws Error {
        var mode = is_gray ? ImageMode.GRAY : ImageMode.RGB;
        var image = new Tensor.from_image_file (path, mode).permute ({ 2, 0, 1 });
        int64 height = image.get_size (1), width = image.get_size (2);
        int64 shorter = int64.min (height, width);
        int64[] sizes = { height * shorter_side / shorter, width * shorter_side / shorter };
        image = image.interpolate (sizes, CUBIC, true);
        for (int i = 0; i < 2; i++)
            image = image.narrow (i + 1, Math.lrint ((sizes[i] - crop[i]) / 2.0), crop[i]);

        if (input.get_dtype () != UINT8)
            image = image.div (new Tensor.scalar (255)).sub (mean).div (std);
        if (is_channels_last)
            image = image.permute ({ 1, 2, 0 });
        return image.unsqueeze (0).expand ({ batch, -1, -1, -1 }).cast (input.get_dtype ());
    }

    /* The first output for one image, flattened. */
    public Tensor run (Tensor images) throws Error {
        var inputs = new HashTable<string, Tensor> (str_hash, str_equal);
        inputs[input.get_name ()] = images;
        return model.run (inputs)[0].reshape ({ batch, -1 })[0].cast (FLOAT32);
    }
}
