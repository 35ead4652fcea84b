//! Chooses the instruction-set back end, which stable Rust does not expose as a target feature.

use std::env;

fn main() {
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mainline = target.starts_with("thumbv8m.main");
    let core = Extensions::of(&flags, target.starts_with("thumbv7em"), target.ends_with("hf"));
    let wants_dsp = env::var_os("CARGO_FEATURE_DSP").is_some();
    if mainline && wants_dsp && !core.dsp {
        println!(
            "cargo::warning=the `dsp` feature has no effect without a core that has the extension: add -C target-cpu=cortex-m33"
        );
    }
    let isa = if mainline && core.mve && core.loops && target.ends_with("hf") {
        "helium"
    } else if core.dsp
        && (target.starts_with("thumbv7em") || (mainline && (wants_dsp || core.loops)))
    {
        // On Armv8-M the extension is opt-in, except on the Armv8.1-M cores, which all have it.
        "dsp"
    } else if mainline || target.starts_with("thumbv7m") || target.starts_with("thumbv7em") {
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
        "helium" if core.mve_float => "helium",
        // The extensions F and G bring an FPU.
        _ if target.starts_with("riscv32")
            && !target.split('-').take(1).any(|name| name.contains(['f', 'g'])) =>
        {
            "soft"
        }
        _ if !target.starts_with("thumb")
            || !target.contains("-none-")
            || target.starts_with("thumbv7a") =>
        {
            "plain"
        }
        _ if core.fpu && target.ends_with("hf") => "fpu",
        _ => "soft",
    };
    println!(r#"cargo::rustc-check-cfg=cfg(float, values("helium", "fpu", "soft", "plain"))"#);
    println!(r#"cargo::rustc-cfg=float="{float}""#);
    println!("cargo::rustc-check-cfg=cfg(compare_routines)");
    // svm-train-host embeds these sources, to build firmware with no checkout at hand.
    println!("cargo::metadata=root={}", env::var("CARGO_MANIFEST_DIR").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
}

/// The optional parts of an Arm core that the assembly needs.
struct Extensions {
    dsp: bool,
    fpu: bool,
    /// Helium's integer instructions.
    mve: bool,
    mve_float: bool,
    /// Low-overhead loops, which every Helium routine uses.
    loops: bool,
}

impl Extensions {
    /// As LLVM has them: the last `target-cpu` gives the defaults, then each `target-feature` applies
    /// in turn. Adding a feature adds those that it needs; removing one removes those that need it.
    fn of(flags: &str, dsp: bool, fpu: bool) -> Self {
        let flags = flags.replace("target_", "target-");
        let values =
            |key| flags.split('\x1f').filter_map(move |flag| Some(flag.split_once(key)?.1));
        let cpu = values("target-cpu=").next_back();
        let mve = matches!(cpu, Some("cortex-m52" | "cortex-m55" | "cortex-m85"));
        let dsp = dsp || mve || matches!(cpu, Some("cortex-m33" | "cortex-m35p" | "star-mc1"));
        let mut core = Self { dsp, fpu, mve, mve_float: mve, loops: mve };
        for feature in values("target-feature=").flat_map(|list| list.split(',')) {
            match feature {
                "+dsp" => core.dsp = true,
                "+lob" => core.loops = true,
                "+mve" => (core.dsp, core.mve) = (true, true),
                "+mve.fp" => {
                    (core.dsp, core.fpu, core.mve, core.mve_float) = (true, true, true, true)
                }
                "-dsp" => core.dsp = false,
                "-lob" => core.loops = false,
                "-mve" | "-fpregs16" | "-fpregs64" => core.mve = false,
                "-mve.fp" | "-fullfp16" | "-fp-armv8d16sp" => core.mve_float = false,
                "-vfp2sp" | "-vfp3d16sp" | "-vfp4d16sp" | "-fp16" => core.fpu = false,
                "-fpregs" => (core.fpu, core.mve) = (false, false),
                _ => {}
            }
            core.mve &= core.dsp;
            core.mve_float &= core.mve && core.fpu;
        }
        core
    }
}
