"""From a DataFrame to running firmware, with only the wheel."""

import math
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import microsvm
from microsvm import Classifier

MEMORY = """MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}"""
GCC = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -nostartfiles -Tlink.x -Wl,--gc-sections"
QEMU = "qemu-system-arm -M microbit -display none -semihosting -kernel firmware"


def run_firmware(root, source):
    """Links C with the folder `microsvm`, and returns what it prints in QEMU."""
    shutil.copy(root / "tests/c/link.x", ".")
    Path("memory.x").write_text(MEMORY)
    Path("main.c").write_text(f'#include "start.h"\n{source}')
    sources = "-Imicrosvm main.c microsvm/microsvm_model.c microsvm/libmicrosvm.a -o firmware"
    subprocess.run([*GCC.split(), "-I", root / "tests/c", *sources.split()], check=True)
    done = subprocess.run(QEMU.split(), capture_output=True, text=True, timeout=60, check=True)
    return done.stderr


def test_there_is_no_rust_and_no_way_back_to_the_checkout(root):
    assert not shutil.which("cargo") and not shutil.which("rustc")
    package = Path(microsvm.__file__).parent
    assert package.is_relative_to(sys.prefix)
    for file in package.rglob("*"):
        if file.is_file() and file.suffix != ".pyc":
            assert not re.search(re.escape(bytes(root)) + b"/(?!target/)", file.read_bytes()), file


def test_a_dataframe_becomes_firmware(plants, root):
    X, y = plants
    model = Classifier(budget="4KiB").fit(X, y)
    assert model.score(X, y) > 0.9
    run = model.emulate(X, core="m0")
    assert (run["core"], run["rows"], run["mismatches"]) == ("m0", len(X), 0)

    model.export("microsvm/", to="c", core="m0")
    rows = "".join(
        f"{{{'MICROSVM_MISSING' if math.isnan(height) else height}, {leaves},"
        f" MICROSVM_MODEL_LEVEL_SOIL_{soil.upper()}}},"
        for height, leaves, soil in X.itertuples(index=False)
    )
    printed = run_firmware(
        root,
        f"""#include "microsvm_model.h"
        static const float rows[][3] = {{{rows}}};
        static void run(void) {{
            static microsvm_model_t model;
            static uint8_t buffer[MICROSVM_MODEL_BUFFER_BYTES];
            microsvm_result_t result;
            microsvm_load(&model, microsvm_model_bytes, sizeof microsvm_model_bytes);
            for (int row = 0; row < {len(X)}; row++) {{
                microsvm_predict_f32(&model, rows[row], 3, buffer, sizeof buffer, &result);
                print_text(microsvm_class_name(&model, result.class_index));
                print_text(" ");
            }}
        }}""",
    )
    assert printed.split() == list(model.predict(X))
    assert not (Path.home() / ".cache/microsvm").exists()


def test_the_manuals_python_and_the_readmes_c_run(root, command):
    def blocks(page, language):
        return re.findall(rf"```{language}\n(.*?)```", (root / page).read_text(), re.DOTALL)

    def follow(page):
        # This wheel has the runtime of one core.
        Path("page.py").write_text("".join(blocks(page, "python")).replace('"m4f"', '"m0"'))
        return runpy.run_path("page.py")

    Path("examples").symlink_to(root / "examples")
    names = follow("README.md")
    [source] = blocks("README.md", "c")
    printed = run_firmware(
        root,
        source
        + """static void run(void) {
            static const float still[6] = {0, 0, 1, 0, 0, 0};
            start();
            for (int sample = 0; sample < 128; sample++) {
                const char *label = on_sample(still);
                if (label) print_text(label);
            }
        }""",
    )
    assert [printed] == list(
        names["model"].predict([[[0] * 128] * 2 + [[1] * 128] + [[0] * 128] * 3])
    )

    follow("docs/python.md")
    assert "Classes" in command("inspect m.svm")


def test_the_command_is_there(command, plants):
    X, y = plants
    X.assign(label=y).to_csv("plants.csv", index=False)
    command("train plants.csv -o m.svm")
    assert "Mismatches   0" in command("emulate m.svm plants.csv --core m0")
    command("export m.svm --to c --core host -o host")
    assert Path("host/libmicrosvm.a").read_bytes().startswith(b"!<arch>")
    assert "--core" in command("export m.svm --to c -o c", status=2)
    assert microsvm.__version__ in command("--version")


def test_the_command_does_not_wait_for_scikit_learn():
    script = "import microsvm.__main__, sys; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_runtime_that_was_left_out_asks_for_rust(plants):
    with pytest.raises(microsvm.ToolError, match="Rust is needed"):
        Classifier(C=1, gamma=0.5).fit(*plants).export("c", core="m3")
    shutil.rmtree(Path.home() / ".cache/microsvm")


def test_the_stubs_name_what_the_native_module_has():
    stubs = Path(microsvm.__file__).with_name("_native.pyi").read_text()
    native = microsvm._native
    names = {name for own in (native, native.Data, native.Model) for name in vars(own)}
    declared = re.findall(r"^(?: *def |class )?([A-Za-z]\w+)(?:\(|:$|: str$)", stubs, re.MULTILINE)
    assert set(declared) == {name for name in names if not name.startswith("_")}
