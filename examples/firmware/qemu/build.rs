//! Turns one person's test recordings into the counts that a sensor would deliver.

use std::{env, fs, io, path::Path};

#[path = "../link.rs"]
mod link;

const RECORDINGS: &str = "../../data/watch_example/test.csv";

fn main() -> io::Result<()> {
    link::main();
    let text = fs::read_to_string(RECORDINGS)?;
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let thousandths = |cell: &&str| cell.parse().map_or(0, |unit: f64| (unit * 1e3).round() as i16);
    let mut source = String::from("&[");
    for recording in
        rows.chunk_by(|a, b| a[0] == b[0]).filter(|recording| recording[0][1] == rows[0][1])
    {
        let samples: Vec<Vec<i16>> =
            recording.iter().map(|row| row[3..].iter().map(thousandths).collect()).collect();
        source += &format!("({:?}, &{samples:?}),", recording[0][2]);
    }
    println!("cargo::rerun-if-changed={RECORDINGS}");
    let out = env::var("OUT_DIR").map_err(io::Error::other)?;
    fs::write(Path::new(&out).join("recordings.rs"), source + "]")
}
