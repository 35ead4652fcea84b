//! The program behind `cargo xtask fuzz`. `FUZZ_TARGET` names what is tried. Built in the ordinary
//! way, it tries the files that it is given, such as a finding.
#![cfg_attr(feature = "fuzz", no_main)]

use microsvm_tests::hostile;
use std::sync::LazyLock;

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET"));
static SCRATCH: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn attempt(bytes: &[u8]) {
    match TARGET.as_str() {
        "model" => hostile::model(bytes),
        "data" => hostile::data(SCRATCH.path(), bytes, svm_infer::format::checksum(bytes) as u8),
        "libsvm" => {
            // A form feed parts the model from its range file.
            let mut files = bytes.splitn(2, |&byte| byte == 0x0C);
            hostile::import(files.next().unwrap_or_default(), files.next());
        }
        "onnx" => hostile::import(bytes, None),
        other => panic!("no target `{other}`"),
    }
}

#[cfg(feature = "fuzz")]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| attempt(bytes));

#[cfg(not(feature = "fuzz"))]
fn main() {
    std::env::args_os().skip(1).for_each(|path| attempt(&std::fs::read(path).unwrap()));
}
