using GTensor;

Tokenizer load () throws Error {
    var folder = DirUtils.make_tmp ("gtensor-XXXXXX");
    var path = Path.build_filename (folder, "vocab.txt");
    FileUtils.set_contents (path, "[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\ncat\n##s\ncafe\n!\n");
    var tokenizer = new Tokenizer.from_file (folder);
    FileUtils.remove (path);
    DirUtils.remove (folder);
    return tokenizer;
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/tokenizer/ids", () => {
        var tokenizer = load ();
        var ids = tokenizer.encode ("The cats!");
        assert_true (ids.length == 6 && ids[3] == 6);
        assert_cmpstr (tokenizer.decode (ids), EQ, "the cats!");
        assert_cmpstr (new DecodeStream (tokenizer, KEEP_SPECIAL).push (2), EQ, "[CLS]");
    });

    add_test ("/tokenizer/offsets", () => {
        var encoding = load ().encode_full ("Café cat", null, 0, OMIT_SPECIAL);
        assert_elements (encoding.get_byte_offsets (), { 0, 5, 6, 9 });
    });

    add_test ("/tokenizer/batch", () => {
        var tokenizer = load ();
        Tensor mask;
        var ids = tokenizer.encode_batch ({ "cats", "!" }, null, 0, NONE, null, out mask);
        assert_elements (ids, { 2, 5, 6, 3, 2, 8, 3, 0 });
        assert_elements (mask, { 1, 1, 1, 1, 1, 1, 1, 0 });
        assert_fails (() => tokenizer.encode_batch ({ null }), TensorError.ARGUMENT, "missing");
        var wild = (TokenizerFlags) 99;
        assert_fails (() => tokenizer.encode_batch ({}, null, 0, wild),
                      TensorError.ARGUMENT, "flags");
    });

    return Test.run ();
}
