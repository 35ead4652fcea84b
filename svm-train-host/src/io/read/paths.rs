//! Finds the data files, and those among them that are kept for testing.

use super::formats::manifest::{self, Entry, Manifests};
use super::{ReadError, ReadOptions, cell, sensors};
use crate::diagnostics::{Message, list};
use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

const DATA_EXTENSIONS: &str = "csv tsv tab txt log dat data json cbor wav arff npy xlsx libsvm svmlight train test t tr scale";
const NOT_DATA: &str =
    "readme license licence copying notice changelog makefile requirements __macosx";

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// What gives one sheet.
pub struct Source {
    pub path: PathBuf,
    /// The names of its folders, and its own without the extension.
    pub own_names: Vec<String>,
    /// What an export declares about it.
    pub entry: Option<Entry>,
    /// If it is the first of several sensors' files: a path for the whole, and each sensor with its file.
    pub joined: Option<(PathBuf, Vec<(String, PathBuf)>)>,
}

impl Source {
    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// An export lists its files, or names them as in `training/wave.3k1f9a2b.csv`.
    pub fn is_from_edge_impulse(&self) -> bool {
        let is_part = |folder: &String| among("training testing", folder);
        self.entry.is_some()
            || matches!(&self.own_names[..], [.., folder, file] if file.contains(".ingestion-") || is_part(folder) && file.contains('.'))
    }

    /// The same as `own_names`, but without the sensor if it is joined to others.
    pub fn names(&self) -> Vec<String> {
        self.joined.as_ref().map_or_else(|| self.own_names.clone(), |joined| names(&joined.0))
    }
}

fn names(path: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for part in std::path::absolute(path).unwrap_or_default().with_extension("").components() {
        match part {
            Component::Normal(name) => names.push(cell::text(name.as_encoded_bytes())),
            Component::ParentDir => drop(names.pop()),
            _ => {}
        }
    }
    names
}

pub struct Found {
    /// At least one.
    pub sources: Vec<Source>,
    pub test_files: Vec<PathBuf>,
    pub notes: Vec<Message>,
}

pub fn find(paths: &[PathBuf], options: &ReadOptions) -> Result<Found, ReadError> {
    let (mut files, mut notes) = expand(paths)?;
    notes.extend(set_aside(&mut files, &options.except));
    set_aside(&mut files, &Vec::from_iter(options.label_file().map(PathBuf::from)));
    let mut manifests = Manifests::default();
    let source = |path: PathBuf| {
        Ok(Source { entry: manifests.entry(&path)?, own_names: names(&path), path, joined: None })
    };
    let mut sources = files.into_iter().map(source).collect::<Result<Vec<_>, ReadError>>()?;
    let mut test_files = Vec::new();
    for folder in paths.iter().filter(|path| options.expect.is_none() && path.is_dir()) {
        // An export without a list of its files still has the two folders.
        let is_in = |source: &Source, part: &str| match &source.entry {
            Some(entry) => {
                source.path.starts_with(folder) && entry.category.as_deref() == Some(part)
            }
            None => source.path.starts_with(folder.join(part)),
        };
        if sources.iter().any(|source| is_in(source, "training")) {
            let testing = sources.extract_if(.., |source| is_in(source, "testing"));
            test_files.extend(testing.map(|source| source.path));
        }
    }
    if !test_files.is_empty() {
        let names: Vec<_> = test_files.iter().map(|path| path.display()).collect();
        notes.push(format!("kept for testing, as the export says: {}", list(&names)));
    }
    notes.extend(sensors::gather(&mut sources));
    Ok(Found { sources, test_files, notes: notes.into_iter().map(Message::from).collect() })
}

/// The files to read, and notes on what was passed over.
pub fn expand(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<String>), ReadError> {
    let mut walk = Walk::default();
    for path in paths {
        if path.is_dir() && path != Path::new("-") {
            let before = walk.files.len() + walk.repeated.len();
            walk.folder(path)?;
            if walk.files.len() + walk.repeated.len() == before {
                let others = match &walk.passed_over[..] {
                    [] => String::new(),
                    others => format!(
                        "; give one of these by name to learn why it is not read: {}",
                        list(others)
                    ),
                };
                let problem = format!(
                    "no data files (such as .csv, .txt, .json or .wav) in this folder{others}"
                );
                return Err(ReadError::refused(&path.display().to_string(), problem));
            }
        } else if walk.is_new(path) {
            walk.files.push(path.clone());
        }
    }
    if walk.files.is_empty() {
        return Err(ReadError::NoFiles);
    }
    let notes =
        [("passed over, as not data", walk.passed_over), ("given twice, read once", walk.repeated)];
    let notes = notes.into_iter().filter(|(_, paths)| !paths.is_empty());
    Ok((walk.files, notes.map(|(why, paths)| format!("{why}: {}", list(&paths))).collect()))
}

/// Takes the files under `except` out of `files`, unless none would be left, and says so.
fn set_aside(files: &mut Vec<PathBuf>, except: &[PathBuf]) -> Option<String> {
    let resolved = |path: &PathBuf| path.canonicalize().ok();
    let except: HashSet<PathBuf> = expand(except).ok()?.0.iter().filter_map(resolved).collect();
    let (aside, kept): (Vec<PathBuf>, Vec<PathBuf>) = files
        .iter()
        .cloned()
        .partition(|path| resolved(path).is_some_and(|full| except.contains(&full)));
    if aside.is_empty() || kept.is_empty() {
        return None;
    }
    *files = kept;
    let names: Vec<_> = aside.iter().map(|path| path.display()).collect();
    Some(format!("left out of training, as test data: {}", list(&names)))
}

#[derive(Default)]
struct Walk {
    files: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    passed_over: Vec<String>,
    repeated: Vec<String>,
}

impl Walk {
    /// A file read twice would leak across folds, and a folder linked into itself would never end.
    fn is_new(&mut self, path: &Path) -> bool {
        let is_new = self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if !is_new {
            self.repeated.push(path.display().to_string());
        }
        is_new
    }

    fn folder(&mut self, folder: &Path) -> Result<(), ReadError> {
        if !self.is_new(folder) {
            return Ok(());
        }
        let entries = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<_> = entries.map_err(|e| ReadError::io(folder.display(), e))?;
        entries.sort();
        for path in entries {
            let name = name(&path);
            let stem = name.split('.').next().unwrap_or_default();
            let hidden = stem.is_empty() || name.starts_with("~$") || among(NOT_DATA, stem);
            let is_data =
                path.extension().is_none_or(|e| among(DATA_EXTENSIONS, &e.to_string_lossy()));
            if name == manifest::NAME {
                continue;
            } else if !hidden && path.is_dir() {
                self.folder(&path)?;
            } else if hidden || !is_data || !path.is_file() {
                self.passed_over.push(path.display().to_string());
            } else if self.is_new(&path) {
                self.files.push(path);
            }
        }
        Ok(())
    }
}

fn name(path: &Path) -> String {
    cell::text(path.file_name().unwrap_or_default().as_encoded_bytes())
}
