//! Turns one person's test recordings into the counts that a sensor would deliver.

use std::{env, fs, io, path::Path};

const RECORDINGS: &str = "../data/watch_example/test.csv";

fn main() -> io::Result<()> {
    let out = env::var("OUT_DIR").map_err(io::Error::other)?;
    let text = fs::read_to_string(RECORDINGS)?;
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let (mut samples, mut labels) = (String::new(), Vec::new());
    for recording in
        rows.chunk_by(|a, b| a[0] == b[0]).filter(|recording| recording[0][1] == rows[0][1])
    {
        for row in recording {
            let counts = row[3..].iter().zip([4096.0, 4096.0, 4096.0, 938.7, 938.7, 938.7]);
            let counts: Vec<i16> = counts
                .map(|(value, scale)| {
                    value.parse().map_or(0, |value: f64| (value * scale).round() as i16)
                })
                .collect();
            samples += &format!("{counts:?},");
        }
        labels.push((recording[0][2], recording.len()));
    }
    let source = format!(
        "static SAMPLES: &[[i16; 6]] = &[{samples}];\nstatic EXERCISES: &[(&str, usize)] = &{labels:?};\n"
    );
    fs::write(Path::new(&out).join("recording.rs"), source)?;
    fs::copy("memory.x", Path::new(&out).join("memory.x"))?;
    println!(
        "cargo::rustc-link-search={out}\ncargo::rerun-if-changed={RECORDINGS}\ncargo::rerun-if-changed=memory.x"
    );
    Ok(())
}
