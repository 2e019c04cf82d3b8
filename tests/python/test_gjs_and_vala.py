"""The GJS and Vala tutorials, and what those languages' compilers say of our declarations."""

import json
import re
import shutil

import pytest
from programs import BUILD, SOURCE, run

VAPI_FOLDER = BUILD / "introspection/vala"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(SOURCE / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_quietly(*command):
    process = run(*command)
    assert (process.returncode, process.stderr) == (0, ""), process.stdout
    return process.stdout


def extract_tutorial(page, language, path):
    """Writes a page's code to a file. Returns what its comments say that it prints."""
    text = (SOURCE / "doc" / page).read_text()
    code = "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    path.write_text(code)
    return re.findall(r"print.*; // (.*)", code)


def compile_vala(*sources):
    """Translates to C with no warning. Returns the command that compiles the first source's C."""
    options = ["--fatal-warnings", "--vapidir", VAPI_FOLDER, "--pkg=gtensor-1.0"]
    run_quietly("valac", "-C", "-d", ".", *options, *sources)
    flags = run_quietly("pkg-config", "--cflags", "--libs", "gio-2.0").split()
    # All C that valac writes has unused names.
    warnings = ["-Wall", "-Wno-unused", "-Werror"]
    return ["cc", *warnings, f"-I{SOURCE}", f"-I{BUILD}", f"{sources[0].stem}.c", *flags]


@needs("gjs")
@pytest.mark.parametrize("page", ["gjs.md", "applications.md"])
def test_gjs_tutorial(scratch, page):
    expected = extract_tutorial(page, "js", scratch / "tutorial.js")
    assert run_quietly("gjs", "-m", "tutorial.js").splitlines() == expected != []


APPLICATION = """
import Gio from "gi://Gio";
import GLib from "gi://GLib";
%s
const application = new Gio.Application({ flags: Gio.ApplicationFlags.NON_UNIQUE });
application.connect("activate", async () => {
    application.hold();
    await save_async("x.npy", tensor([1, 2]));
    print((await load_async("x.npy")).to_array());
    application.quit();
});
GLib.timeout_add_seconds(GLib.PRIORITY_LOW, 60, () => application.quit());
application.run([]);
print("ended");
"""


@needs("gjs")
def test_promises_run_in_an_application_that_imports_as_the_manual_does(scratch):
    imports = re.search(r"```js\n(.*?)```", (SOURCE / "doc/gjs.md").read_text(), re.DOTALL)[1]
    (scratch / "main.js").write_text(APPLICATION % imports)
    assert run_quietly("gjs", "-m", "main.js").split() == ["1,2", "ended"]


@needs("gjs")
def test_the_es_module_is_the_same_layer(scratch):
    (scratch / "main.js").write_text("""
        const module = await import(imports.gi.GTensorJs.URI);
        imports.searchPath.push(imports.gi.GTensorJs.PATH);
        const isShared = ([name, value]) => imports.GTensorJs[name] === value;
        print(Object.entries(module).every(isShared), module.tensor([1, 2]).sum().item());
    """)
    assert run_quietly("gjs", "-m", "main.js").split() == ["true", "3"]


@needs("valac")
def test_vala_tutorial(scratch):
    expected = extract_tutorial("vala.md", "vala", scratch / "tutorial.vala")
    run_quietly(*compile_vala(scratch / "tutorial.vala"), f"-L{BUILD}/gtensor", "-lgtensor-1.0")
    assert run_quietly("./a.out").splitlines() == expected != []


@needs("valac")
def test_vala_idiom_gives_no_warning():
    sources = [SOURCE / "tests/vala" / name for name in ("test-idiom.vala", "support.vala")]
    run_quietly(*compile_vala(*sources), "-fsyntax-only")


@needs("valac")
def test_vala_has_every_default():
    vapi = (VAPI_FOLDER / "gtensor-1.0.vapi").read_text()
    tensor_class = re.search(r"class Tensor .*?^\t}", vapi, re.MULTILINE | re.DOTALL)[0]
    for name, operator in json.loads((BUILD / "gtensor/ops/operators.json").read_text()).items():
        declaration = re.search(rf"^\t\tpublic [^(]* @?{name} \(.*", tensor_class, re.MULTILINE)[0]
        # Vala has no default before a required argument.
        for arg in reversed(operator["args"]):
            if arg["default"] is None:
                break
            assert re.search(rf" @?{arg['name']} = ", declaration), declaration


@needs("valac")
def test_vala_containers_own_their_elements():
    vapi = (VAPI_FOLDER / "gtensor-1.0.vapi").read_text()
    public = "\n".join(re.findall(r"^\s*public .*", vapi, re.MULTILINE))
    assert "GenericArray<GTensor.Tensor> run (" in public
    assert re.findall(r".*(?:<[^>]*\b|\()(?:weak|unowned) .*", public) == []


@needs("tsc")
def test_typescript_declarations(scratch):
    options = {
        "strict": True,
        "noEmit": True,
        "target": "es2022",
        "module": "es2022",
        "lib": ["es2022"],
        "types": [],
        "paths": {"gtensor": [f"{BUILD}/introspection/gjs/gtensor.d.ts"]},
    }
    project = {"compilerOptions": options, "files": [f"{SOURCE}/tests/gjs/typed-sample.ts"]}
    (scratch / "tsconfig.json").write_text(json.dumps(project))
    run_quietly("tsc")
