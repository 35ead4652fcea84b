//! The CSV file of one take. It is never an old one, and always ends in a whole line.

use crate::diagnostics::{Result, at};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const MOST_NAME_CHARS: usize = 40;

pub struct TakeFile {
    pub path: PathBuf,
    file: File,
    length: u64,
}

impl TakeFile {
    /// Makes the first free one of `wave-001.csv`, `wave-002.csv`...
    pub fn create(folder: &Path, label: Option<&str>, header: &[String]) -> Result<Self> {
        let (stem, mut number) = (stem(label.unwrap_or_default()), 0);
        let mut take = loop {
            number += 1;
            let path = folder.join(format!("{stem}-{number:03}.csv"));
            match File::create_new(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                opened => break Self { file: opened.map_err(at(&path))?, path, length: 0 },
            }
        };
        take.write_row(header)?;
        Ok(take)
    }

    pub fn write_row(&mut self, cells: &[String]) -> Result<()> {
        // More than CSV asks for: readers that guess the separator must not find one in a label.
        let is_plain = |c: char| c.is_alphanumeric() || "_.+-".contains(c);
        let quote = |cell: &String| {
            if cell.chars().all(is_plain) {
                cell.clone()
            } else {
                format!("\"{}\"", cell.replace('"', "\"\""))
            }
        };
        self.write_line(cells.iter().map(quote).collect::<Vec<_>>().join(","))
    }

    /// For a take whose rows turned out not to be samples.
    pub fn discard(self) -> Result<()> {
        drop(self.file);
        fs::remove_file(&self.path).map_err(at(&self.path))
    }

    pub fn write_blank(&mut self) -> Result<()> {
        self.write_line(String::new())
    }

    /// One unbuffered write a line, so that a process that is killed leaves none half done.
    fn write_line(&mut self, mut line: String) -> Result<()> {
        line.push('\n');
        if let Err(cause) = self.file.write_all(line.as_bytes()) {
            // A full disk may have taken a part of it.
            let _ = self.file.set_len(self.length);
            return Err(at(&self.path)(cause));
        }
        self.length += line.len() as u64;
        Ok(())
    }
}

/// A label's letters and digits. The label itself is in the file, so the name need only hint at it.
fn stem(label: &str) -> String {
    let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("-").chars().take(MOST_NAME_CHARS).collect();
    if stem.is_empty() { "take".into() } else { stem }
}

/// The newest take in a folder, and its header.
pub fn latest_header(folder: &Path) -> Option<(PathBuf, Vec<String>)> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let tables = paths.filter(|path| path.is_file() && path.extension() == Some("csv".as_ref()));
    let takes = tables.filter_map(|path| {
        let mut reader = csv::Reader::from_path(&path).ok()?;
        let names: Vec<_> = reader.headers().ok()?.iter().map(str::to_owned).collect();
        let is_take = names.first()? == "label" && names.iter().any(|name| name == "recording");
        is_take.then_some((path.metadata().ok()?.modified().ok()?, path, names))
    });
    takes.max().map(|(_, path, names)| (path, names))
}
