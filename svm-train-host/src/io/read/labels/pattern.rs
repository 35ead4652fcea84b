//! Patterns such as `{subject}-{label}-*`, which take fields from the end of a file's path.

use crate::io::read::{LabelSource, ReadError, Refusal, paths::Source, sheet::Sheet};

#[derive(Clone, Copy)]
enum Piece<'a> {
    Text(&'a str),
    Any,
    Label,
    Subject,
}

#[derive(Default)]
pub struct Fields {
    pub label: Option<String>,
    pub subject: Option<String>,
}

/// Gives a sheet the fields in its path.
pub fn apply(pattern: &str, sheet: &mut Sheet, source: &Source) -> Result<(), ReadError> {
    let count = |field| pattern.matches(field).count();
    if count("{label}").max(count("{subject}")) != 1 || pieces(pattern).is_none() {
        return Err(sheet.refuse(Refusal::BadPattern { pattern: pattern.into() }));
    }
    let Fields { label, subject } = fields(pattern, &source.own_names)
        .ok_or_else(|| sheet.refuse(Refusal::PathMisfit { pattern: pattern.into() }))?;
    let source = || LabelSource::Pattern(format!("@{pattern}"));
    label.into_iter().for_each(|label| sheet.set_label(label, source()));
    subject.into_iter().for_each(|subject| sheet.set_subject(subject));
    Ok(())
}

/// The fields in a path, given as the names of its folders and its file.
pub fn fields(pattern: &str, path: &[String]) -> Option<Fields> {
    let (mut fields, mut names) = (Fields::default(), path.iter().rev());
    pattern.rsplit('/').try_for_each(|part| fit(&pieces(part)?, names.next()?, &mut fields))?;
    Some(fields)
}

fn pieces(mut text: &str) -> Option<Vec<Piece<'_>>> {
    let known = [("*", Piece::Any), ("{label}", Piece::Label), ("{subject}", Piece::Subject)];
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let plain = &text[..text.find(['*', '{']).unwrap_or(text.len())];
        let open = known.into_iter().find(|(word, _)| text.starts_with(word));
        let (word, piece) = open.unwrap_or((plain, Piece::Text(plain)));
        let follows_text = matches!(pieces.last(), None | Some(Piece::Text(_)));
        if word.is_empty() || open.is_some() && !follows_text {
            return None;
        }
        pieces.push(piece);
        text = &text[word.len()..];
    }
    Some(pieces)
}

/// Each field or star takes as little as it can, but `*_{label}` leaves the label only the last word.
fn fit(pieces: &[Piece], mut name: &str, fields: &mut Fields) -> Option<()> {
    for (at, &piece) in pieces.iter().enumerate() {
        let end = match (piece, &pieces[at + 1..]) {
            (Piece::Text(text), _) => name.starts_with(text).then_some(text.len())?,
            (_, [Piece::Text(text)]) => name.strip_suffix(text)?.len(),
            (Piece::Any, [Piece::Text(text), Piece::Label | Piece::Subject]) => name.rfind(text)?,
            (_, [Piece::Text(text), ..]) => name.find(text)?,
            _ => name.len(),
        };
        let taken = Some(&name[..end]).filter(|taken| !taken.is_empty());
        match piece {
            Piece::Label => fields.label = Some(taken?.into()),
            Piece::Subject => fields.subject = Some(taken?.into()),
            _ => {}
        }
        name = &name[end..];
    }
    name.is_empty().then_some(())
}
