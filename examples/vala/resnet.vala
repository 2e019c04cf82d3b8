using GTensor;

/* A ResNet of basic blocks, built from operators. The names in the file say how many it has. */
class ResNet {
    Archive weights;

    public ResNet (string path) throws Error {
        weights = new Archive.from_file (path);
    }

    Tensor convolve (Tensor x, string conv, string norm, int stride) throws Error {
        var filters = weights[@"$conv.weight"];
        var y = x.conv2d (filters, null, { stride }, { filters.get_size (-1) / 2 });
        return y.batch_norm (weights[@"$norm.running_mean"],
                             weights[@"$norm.running_var"],
                             weights[@"$norm.weight"],
                             weights[@"$norm.bias"]);
    }

    Tensor run_block (Tensor x, string name, int stride) throws Error {
        var y = convolve (x, @"$name.conv1", @"$name.bn1", stride).relu ();
        y = convolve (y, @"$name.conv2", @"$name.bn2", 1);
        if (stride == 1)
            return y.add (x).relu ();
        return y.add (convolve (x, @"$name.downsample.0", @"$name.downsample.1", stride)).relu ();
    }

    public Tensor run (Tensor images) throws Error {
        // From here on the activations stay in oneDNN's layouts.
        var x = has_dnnl () ? images.to_dnnl () : images;
        x = convolve (x, "conv1", "bn1", 2).relu ();
        x = x.max_pool2d ({ 3 }, { 2 }, { 1 });
        for (int stage = 1; stage <= 4; stage++)
            for (int i = 0; @"layer$stage.$i.conv1.weight" in weights; i++)
                x = run_block (x, @"layer$stage.$i", stage > 1 && i == 0 ? 2 : 1);
        x = x.mean ({ 2, 3 });
        return x.linear (weights["fc.weight"], weights["fc.bias"]);
    }
}
