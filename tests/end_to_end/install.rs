//! `cargo install`, from the packages and from git, with the sources then taken away.

use crate::support::{Folder, succeeded};
use microsvm_tests::data::Table;
use microsvm_tests::root;
use std::path::{Path, PathBuf};

/// Copies the workspace, without what was built in it.
fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = entry.file_name();
        // In a linked worktree `.git` is a file, which would lead the copy's git to the original.
        let is_built = name == "target" && from.join("Cargo.toml").exists();
        if is_built || name == ".git" {
            continue;
        }
        if !entry.path().is_dir() {
            std::fs::copy(entry.path(), to.join(name)).unwrap();
        } else {
            copy(&entry.path(), &to.join(name));
        }
    }
}

fn run(folder: &Folder, line: &str) -> String {
    let (program, words) = line.split_once(' ').unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = folder.tool(program, words);
    command
        .env("CARGO_TARGET_DIR", scratch.with_file_name("install"))
        // The dependencies that the tests were built with need not be built again.
        .env("CARGO_BUILD_BUILD_DIR", scratch.parent().unwrap())
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    // Unoptimised, it builds several times faster.
    command
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    succeeded(command.output().unwrap()).0
}

/// The installed binary compiles the sources that it carries, in a cache that has seen no others.
fn check_installed(folder: &Folder, place: &str) {
    let microsvm = |words: &str| {
        let mut command = folder.tool(folder.path(place).join("bin/microsvm"), words);
        succeeded(command.env("MICROSVM_CACHE", folder.path("cache")).output().unwrap()).0
    };
    microsvm("train d.csv --gamma 0.5 --cost 1 -o m.svm");
    assert!(microsvm("emulate m.svm d.csv --core m0").contains("Mismatches   0"));
    microsvm(&format!("export m.svm --to c --core m0 -o {place}/c"));
    assert!(folder.read(&format!("{place}/c/libmicrosvm.a")).starts_with(b"!<arch>"));
}

/// Cargo takes a git checkout never to change, and would reuse what an earlier run built from another.
fn forget_earlier_runs() {
    let scripts = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug").join("build");
    let builds = ["svm-infer", "svm-train-host"]
        .into_iter()
        .flat_map(|name| std::fs::read_dir(scripts.join(name)));
    for script in builds.flatten().flatten() {
        let output = script.path().join("run/stdout");
        if std::fs::read_to_string(&output).is_ok_and(|text| text.contains("microsvm-test-")) {
            std::fs::remove_dir_all(script.path()).unwrap();
        }
    }
}

#[test]
fn an_installed_binary_needs_no_checkout() {
    let table = Table::blobs(40, 2, 2, 1);
    let folder = Folder::with(&[("d.csv", &table.csv(&table.labels))]);
    // Other tests wait for the workspace's binary, which Cargo cannot build during an install.
    drop(folder.command(""));
    forget_earlier_runs();
    let repository = format!("microsvm-test-{}", std::process::id());
    copy(&root(), &folder.path(&repository));
    run(&folder, &format!("git init --quiet {repository}"));
    run(&folder, &format!("git -C {repository} add --all"));
    run(
        &folder,
        &format!(
            "git -C {repository} -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message=test"
        ),
    );
    let url = format!("file://{}", folder.path(&repository).display());
    run(
        &folder,
        &format!("cargo install --debug --locked --git {url} svm-train-host --root from-git"),
    );

    // Installing from them is the check that `--no-verify` leaves out.
    let patch = |path: PathBuf| format!("--config patch.crates-io.svm-infer.path={path:?}");
    let runtime = patch(folder.path(&repository).join("svm-infer"));
    let version = env!("CARGO_PKG_VERSION");
    for (name, flags) in [("svm-infer", ""), ("svm-train-host", &runtime)] {
        run(
            &folder,
            &format!(
                "cargo package --no-verify --manifest-path {repository}/{name}/Cargo.toml --target-dir packed {flags}"
            ),
        );
        let listed = run(&folder, &format!("tar -xvzf packed/package/{name}-{version}.crate"));
        assert!(
            ["LICENSE-MIT", "LICENSE-APACHE", "README.md"].iter().all(|file| listed.contains(file)),
            "{listed}"
        );
    }
    let runtime = patch(folder.path(&format!("svm-infer-{version}")));
    run(
        &folder,
        &format!(
            "cargo install --debug --locked --path svm-train-host-{version} --root from-package {runtime}"
        ),
    );

    let home = std::env::var_os("CARGO_HOME")
        .map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let clones = ["git/db", "git/checkouts"]
        .into_iter()
        .flat_map(|place| std::fs::read_dir(home.join(place)).unwrap());
    let clones = clones
        .map(|clone| clone.unwrap().path())
        .filter(|clone| clone.to_string_lossy().contains(&format!("{repository}-")));
    let sources =
        [repository.clone(), format!("svm-infer-{version}"), format!("svm-train-host-{version}")];
    let gone: Vec<PathBuf> = clones.chain(sources.map(|name| folder.path(&name))).collect();
    assert_eq!(gone.len(), 5);
    gone.iter().for_each(|source| std::fs::remove_dir_all(source).unwrap());
    ["from-git", "from-package"].into_iter().for_each(|place| check_installed(&folder, place));
}
