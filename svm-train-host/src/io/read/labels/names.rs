//! The classes and subjects that paths give without a pattern.

use super::pattern;
use crate::data::label_key;
use crate::diagnostics::{Message, Refusal, list, message};
use crate::io::read::paths::among;
use crate::io::read::{LabelSource, roles::PEOPLE};
use std::collections::{BTreeMap, BTreeSet};

/// Names of files and folders that say nothing of a class.
const NO_CLASS: &str = "data dataset datasets sample samples rec recording recordings log logs capture take trial run session day part batch fold s p train training test testing val valid validation raw csv file output out accelerometer gyroscope";
/// Names whose number is part of the class, as in `class1.csv`.
const NUMBERED: &str = "class label gesture activity digit level speed state mode type fault";
const JOINTS: [char; 5] = ['_', '-', ' ', '(', ')'];

/// A class for each file.
pub struct Naming {
    pub source: LabelSource,
    pub classes: Vec<String>,
    pub note: Option<Message>,
    /// Another reading that would give another model, and how to choose.
    pub question: Option<Refusal>,
}

fn word(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || JOINTS.contains(&c))
}

/// `subject1`, `user_03` or `p2`.
fn is_person(name: &str) -> bool {
    word(name) != name && (among(PEOPLE, word(name)) || among("s p", word(name)))
}

fn is_people(name: &str) -> bool {
    among("people", name) || name.strip_suffix('s').is_some_and(|one| among(PEOPLE, one))
}

pub fn says_nothing(name: &str) -> bool {
    let word = word(name);
    word.is_empty() || is_person(name) || among(NO_CLASS, word) && (word.len() > 1 || word != name)
}

fn distinct<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> usize {
    names.into_iter().map(|name| label_key(name.as_ref())).collect::<BTreeSet<_>>().len()
}

/// The name `up` levels above a path's file.
fn level(path: &[String], up: usize) -> &str {
    path.iter().nth_back(up).map_or("", String::as_str)
}

/// Each file's subject, if every path names one and they are not all the same; else none.
pub fn subjects(paths: &[Vec<String>]) -> Vec<String> {
    let subject = |path: &Vec<String>| {
        let names_one = |&up: &usize| is_person(level(path, up)) || is_people(level(path, up + 1));
        (0..path.len()).find(names_one).map(|up| level(path, up).to_owned())
    };
    let all: Option<Vec<_>> = paths.iter().map(subject).collect();
    all.filter(|all| distinct(all) > 1).unwrap_or_default()
}

/// The class in a file's name and, unless the rest plainly tells one recording from another, that rest.
fn split(stem: &str) -> (&str, Option<&str>) {
    let (class, rest) = stem.split_once('.').unwrap_or_else(|| {
        let digits = stem[word(stem).len()..].matches(|c: char| c.is_ascii_digit()).count();
        let numberless = stem.trim_end_matches(')').trim_end_matches(|c: char| c.is_ascii_digit());
        let class = if digits >= 8 { word(stem) } else { numberless.trim_end_matches(JOINTS) };
        if class.is_empty() || among(NUMBERED, class) {
            (stem, "")
        } else {
            stem.split_at(class.len())
        }
    });
    let rest = rest.trim_start_matches(['_', '-', ' ']);
    let is_cut_number = rest.starts_with(|c: char| c.is_ascii_digit())
        && (!stem.contains('.') || class.ends_with(|c: char| c.is_ascii_digit()));
    // Eight characters are a date or a random id.
    (class, (is_cut_number && rest.len() < 8).then_some(rest))
}

/// Classes from the files' names or their folders: as `choice` says, or else whichever tell.
pub fn classes(paths: &[Vec<String>], choice: Option<&str>) -> Naming {
    let names = |up| paths.iter().map(|path| level(path, up)).collect::<Vec<_>>();
    let (stems, folders) = (names(0), names(1));
    let own: Vec<_> = stems.iter().map(|stem| split(stem).0).collect();
    let stems_tell = !own.iter().all(|class| says_nothing(class));
    let folders_tell =
        !folders.iter().all(|name| says_nothing(name) && name.parse::<u32>().is_err());
    let folders_are_people = paths.iter().all(|path| is_people(level(path, 2)));
    let (mut note, mut question) = (None, None);
    let use_folders = match choice {
        Some(choice) => choice == LabelSource::FOLDER,
        _ if !stems_tell => folders_tell || (distinct(&folders) > 1 && distinct(&own) == 1),
        _ if !folders_tell || folders_are_people || distinct(&folders) == 1 => false,
        _ if distinct(&own) == 1 || own == folders => true,
        _ => {
            let use_folders = !stems.iter().all(|stem| stem.contains('.'));
            let pairs = distinct(folders.iter().zip(&own).map(|(a, b)| format!("{a}/{b}")));
            let are_words = !own.iter().chain(&folders).any(|name| name.contains(char::is_numeric));
            if use_folders && are_words && pairs >= 2 * distinct(&own) {
                let (folder, file) = (folders[0].into(), own[0].into());
                question = Some(Refusal::FoldersOrFiles { folder, file });
            }
            let other = if use_folders { LabelSource::FILE } else { LabelSource::FOLDER };
            note = Some(message![
                "both folders and file names could be the labels; ",
                Label,
                " {other} takes the others"
            ]);
            use_folders
        }
    };
    let (source, classes) =
        if use_folders { (LabelSource::Folder, folders) } else { (LabelSource::FileName, own) };
    if !use_folders {
        let (doubt, remark) = cut_numbers(&stems);
        (question, note) = (doubt.filter(|_| choice.is_none()), remark.or(note));
    }
    if choice.is_none() && question.is_none() && distinct(&classes) == paths.len() {
        question = repeated_field(paths, usize::from(use_folders));
    }
    Naming { source, classes: classes.into_iter().map(String::from).collect(), note, question }
}

/// A question if the numbers cut from the names do not look like a count, and a note that they are cut.
fn cut_numbers(stems: &[&str]) -> (Option<Refusal>, Option<Message>) {
    let number = |stem: &&str| split(stem).1?.parse::<i64>().ok();
    let all: BTreeSet<i64> = stems.iter().filter_map(number).collect();
    let counts = |n: i64| n == 1 || all.contains(&(n - 1)) || all.contains(&(n + 1));
    let is_padded =
        |rest: &str| rest.len() > 1 && rest.starts_with('0') && rest.parse().unwrap_or(0) < 100;
    let mut groups: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    stems.iter().for_each(|stem| _ = groups.entry(split(stem).0).or_default().insert(stem));
    // A group's names are cut if they have a rest, and plainly count if one is like `01`.
    groups.retain(|_, own| {
        own.iter().filter_map(|stem| split(stem).1.map(is_padded)).max() == Some(false)
    });
    let doubt =
        groups.iter().find(|(_, own)| own.len() > 1 && !own.iter().filter_map(number).any(counts));
    let doubt = doubt.map(|(&class, own)| Refusal::NumbersInNames {
        class: class.into(),
        names: own.iter().map(|&name| name.into()).collect(),
    });
    let classes = list(&Vec::from_iter(groups.keys()));
    let remedy = message!["to keep them, say ", Pattern, " \"{{label}}\""];
    let note = message!["file names lose their numbers, to give the classes {classes}; ", (remedy)];
    (doubt, (!groups.is_empty()).then_some(note))
}

/// Where each file would be a class of its own, asks about a word that the names share in groups.
fn repeated_field(paths: &[Vec<String>], up: usize) -> Option<Refusal> {
    let joints: Vec<&str> = level(paths.first()?, up).matches(JOINTS).collect();
    let found = (0..=joints.len()).filter(|_| !joints.is_empty()).filter_map(|at| {
        let before: String = joints[..at].iter().map(|joint| format!("*{joint}")).collect();
        let after = joints.get(at).map(|joint| format!("{joint}*")).unwrap_or_default();
        let text = format!("{before}{{label}}{after}{}", "/*".repeat(up));
        let words: BTreeSet<_> = paths
            .iter()
            .map(|path| pattern::fields(&text, path)?.remove(pattern::LABEL))
            .collect::<Option<_>>()?;
        let is_class = |word: &String| word.len() > 1 && word.chars().all(char::is_alphabetic);
        let tells = words.iter().all(is_class) && !words.iter().all(|word| says_nothing(word));
        (tells && (2..=paths.len() / 2).contains(&words.len())).then_some((text, words))
    });
    let (text, words) = found.min_by_key(|(_, words)| words.len())?;
    Some(Refusal::ClassForEachName {
        classes: words.into_iter().collect(),
        pattern: text,
        whole: format!("{{label}}{}", "/*".repeat(up)),
    })
}
