//! A command replaces what microsvm wrote, and anything else only with `--force`.

use crate::support::{Folder, succeeded};

fn with_model() -> Folder {
    let folder = Folder::with(&[
        ("d.csv", "a,b,label\n1,2,x\n2,1,x\n1,1,x\n8,9,y\n9,8,y\n9,9,y\n"),
        ("d.txt", "1 1:1 2:2\n1 1:2 2:1\n2 1:8 2:9\n2 1:9 2:8\n"),
    ]);
    folder.run("train d.csv --kernel linear -o m.svm");
    succeeded(folder.tool("svm-train", "d.txt theirs.model").output().unwrap());
    folder
}

/// `words` must leave `content` at `name` alone, replace it by force, and then replace its own.
#[track_caller]
fn assert_needs_force(folder: &Folder, words: &str, name: &str, content: &[u8]) {
    folder.write(name, content);
    folder.fails(words, 1, &[name, "--force"]);
    assert!(folder.read(name) == content, "{words}");
    folder.run(&format!("{words} --force"));
    assert!(folder.read(name) != content, "{words}");
    folder.run(words);
}

#[test]
fn a_file_that_only_looks_like_an_output_needs_force() {
    let folder = with_model();
    let (hex, uf2) =
        ("export m.svm --to hex --address 0", "export m.svm --to uf2 --address 0x10100000");
    folder.run(&format!("{hex} -o m.hex"));
    folder.run(&format!("{uf2} -o m.uf2"));
    folder.run("export m.svm --to bin -o m.bin");
    let (firmware, page) = (b":0400000001020304F2\n:00000001FF\n", b"<!DOCTYPE html><html>Mine");
    let mut other_uf2 = folder.read("m.uf2");
    other_uf2[32] ^= 1;
    let cases: [(&str, &str, &[u8]); 13] = [
        ("train d.csv --kernel linear -o", "x.svm", b"a,b\n1,2\n"),
        ("import theirs.model -o", "y.svm", b"damaged"),
        ("train d.csv --kernel linear -o n.svm --report", "index.html", page),
        ("evaluate m.svm d.csv --report", "other.html", page),
        (&format!("{hex} -o"), "firmware.hex", firmware),
        (&format!("{hex} -o"), "merged.hex", &[&folder.read("m.hex")[..], firmware].concat()),
        (&format!("{hex} -o"), "notes.txt", b": a note\n"),
        (&format!("{uf2} -o"), "firmware.uf2", &other_uf2),
        (&format!("{uf2} -o"), "merged.uf2", &[&folder.read("m.uf2")[..], &other_uf2].concat()),
        ("export m.svm --to bin -o", "image.bin", &[&folder.read("m.bin")[..], b"code"].concat()),
        ("export m.svm --to rust -o", "main.rs", b"// Uses `microsvm export`.\n"),
        ("export m.svm --to libsvm -o", "a.model", &folder.read("theirs.model")),
        ("export m.svm --to libsvm -o", "b.model", b"svm_type is a keyword\n"),
    ];
    for (words, name, content) in cases {
        assert_needs_force(&folder, &format!("{words} {name}"), name, content);
    }
    let range = b"x\n0 1\n1 1 9\n2 1 9\n";
    assert_needs_force(&folder, "export m.svm --to libsvm -o c", "c.range", range);
}

#[test]
fn each_file_of_a_c_folder_needs_force() {
    let folder = with_model();
    for name in ["microsvm.h", "microsvm.cmake", "microsvm.mk", "libmicrosvm.a", "microsvm_model.c"]
    {
        let words = "export m.svm --to c --core m0 -o c";
        assert_needs_force(&folder, words, &format!("c/{name}"), b"!<arch>\nmine\n");
    }
}

#[test]
fn force_never_replaces_an_input() {
    let folder = with_model();
    for words in ["train d.csv -o d.csv", "evaluate m.svm d.csv --report m.svm"] {
        folder.fails(&format!("{words} --force"), 1, &["would overwrite"]);
    }
}
