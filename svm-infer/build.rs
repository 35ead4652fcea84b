//! Chooses the instruction-set back end, which stable Rust does not expose as a target feature.

use std::env;

fn main() {
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let has_helium = ["cortex-m52", "cortex-m55", "cortex-m85"]
        .iter()
        .any(|cpu| flags.contains(&format!("target-cpu={cpu}")));
    let mainline = target.starts_with("thumbv8m.main");
    let isa = if mainline && has_helium && target.ends_with("hf") {
        "helium"
    } else if target.starts_with("thumbv7em")
        || (mainline && env::var_os("CARGO_FEATURE_DSP").is_some())
    {
        "dsp"
    } else if mainline || target.starts_with("thumbv7m") {
        "thumb2"
    } else if target.starts_with("thumbv6m") || target.starts_with("thumbv8m.base") {
        "thumb1"
    } else if target.starts_with("x86_64") && !target.ends_with("none") && !target.ends_with("uefi")
    {
        "sse2"
    } else {
        "portable"
    };
    println!(
        r#"cargo::rustc-check-cfg=cfg(isa, values("helium", "dsp", "thumb2", "thumb1", "sse2", "portable"))"#
    );
    println!(r#"cargo::rustc-cfg=isa="{isa}""#);
    let float = match isa {
        "helium" => "helium",
        _ if !target.starts_with("thumb")
            || !target.contains("-none-")
            || target.starts_with("thumbv7a") =>
        {
            "plain"
        }
        _ if target.ends_with("hf") => "fpu",
        _ => "soft",
    };
    println!(r#"cargo::rustc-check-cfg=cfg(float, values("helium", "fpu", "soft", "plain"))"#);
    println!(r#"cargo::rustc-cfg=float="{float}""#);
    // svm-train-host embeds these sources, to build firmware with no checkout at hand.
    println!("cargo::metadata=root={}", env::var("CARGO_MANIFEST_DIR").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
}
