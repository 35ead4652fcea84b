//! Finds the data files, and the labels that their names and folders give.

use crate::data::label_key;
use crate::diagnostics::{Message, list, message};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{LabelSource, ReadError, cell};

const DATA_EXTENSIONS: &str =
    "csv tsv tab txt log dat data json wav libsvm svmlight train test t tr scale";
const NOT_DATA: &str =
    "readme license licence copying notice changelog makefile requirements __macosx";
/// Names of files and folders that say nothing of a class.
const NO_CLASS: &str = "data dataset datasets sample samples rec recording recordings log logs capture take trial run session day subject user person participant s p train training test testing val valid validation raw csv file output out accelerometer gyroscope";
/// Names whose number is part of the class, as in `class1.csv`.
const NUMBERED: &str = "class label gesture activity digit level speed state mode type fault";

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The files to read, and notes on what was passed over.
pub fn expand(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<String>), ReadError> {
    let mut walk = Walk::default();
    for path in paths {
        if path.is_dir() && path != Path::new("-") {
            let before = walk.files.len() + walk.repeated.len();
            walk.folder(path)?;
            if walk.files.len() + walk.repeated.len() == before {
                let problem =
                    "no data files (such as .csv, .tsv, .txt, .log or .json) in this folder";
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
pub fn set_aside(files: &mut Vec<PathBuf>, except: &[PathBuf]) -> Option<String> {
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
            if !hidden && path.is_dir() {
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

/// `wave` for `wave_01`, `wave3`, `wave (2)` and `wave_2024-01-02`, if `all`; else one number less.
fn without_number(name: &str, all: bool) -> &str {
    let is_joint = |c: char| "_- ()".contains(c);
    if all {
        return name.trim_end_matches(|c: char| c.is_ascii_digit() || is_joint(c));
    }
    let name = name.trim_end_matches(')');
    name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(is_joint)
}

fn says_nothing(name: &str) -> bool {
    let word = without_number(name, true);
    word.is_empty() || among(NO_CLASS, word) && (word.len() > 1 || word != name)
}

/// The class in a file's name, and whether a dot marks its end as in `wave.01.csv`.
fn file_class(path: &Path) -> (String, bool) {
    let stem = name(Path::new(path.file_stem().unwrap_or_default()));
    if let Some((class, _)) = stem.split_once('.') {
        return (class.to_owned(), true);
    }
    let word = without_number(&stem, true);
    let digits = stem[word.len()..].chars().filter(char::is_ascii_digit).count();
    let class = match without_number(&stem, false) {
        _ if digits >= 8 && !word.is_empty() => word,
        class if class.is_empty() || among(NUMBERED, class) => &stem,
        class => class,
    };
    (class.to_owned(), false)
}

fn folder_class(path: &Path) -> String {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = whole.parent().unwrap_or(&whole);
    match folder.file_name() {
        Some(_) => name(folder),
        None => name(&folder.canonicalize().unwrap_or_default()),
    }
}

/// A label for each file, from its name or its folder as `choice` says or else as seems meant.
pub fn labels(
    files: &[&Path],
    choice: Option<&str>,
    notes: &mut Vec<Message>,
) -> (LabelSource, Vec<String>) {
    let (stems, dotted): (Vec<_>, Vec<_>) = files.iter().map(|path| file_class(path)).unzip();
    let folders: Vec<_> = files.iter().map(|path| folder_class(path)).collect();
    let distinct =
        |names: &[String]| names.iter().map(|name| label_key(name)).collect::<HashSet<_>>().len();
    let is_digits = |name: &String| name.bytes().all(|byte| byte.is_ascii_digit());
    let stems_tell = !stems.iter().all(|stem| says_nothing(stem));
    let folders_tell = !folders.iter().all(|folder| says_nothing(folder) && !is_digits(folder));
    let use_folders = match choice {
        Some(LabelSource::FILE) => false,
        Some(LabelSource::FOLDER) => true,
        _ if !stems_tell => folders_tell || (distinct(&folders) > 1 && distinct(&stems) == 1),
        _ if !folders_tell || distinct(&folders) == 1 => false,
        _ if distinct(&stems) == 1 => true,
        _ => {
            let use_folders = dotted.contains(&false);
            if stems != folders {
                let other = if use_folders { LabelSource::FILE } else { LabelSource::FOLDER };
                notes.push(message![
                    "both folders and file names could be the labels; ",
                    Label,
                    " {other} takes the others"
                ]);
            }
            use_folders
        }
    };
    if use_folders { (LabelSource::Folder, folders) } else { (LabelSource::FileName, stems) }
}
