//! The build script of every board.

pub fn main() {
    // Lets the linker find the board's memory.x.
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=memory.x");
}
