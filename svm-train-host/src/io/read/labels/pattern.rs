//! Patterns such as `{subject}-{label}-*`, which take fields from the end of a file's path.

use crate::diagnostics::Refusal;

#[derive(Clone, Copy, PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    Any,
    Label,
    Subject,
}

/// The pieces of each folder's name, and then of the file's.
pub struct Pattern<'a>(Vec<Vec<Piece<'a>>>);

#[derive(Default)]
pub struct Fields {
    pub label: Option<String>,
    pub subject: Option<String>,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Result<Self, Refusal> {
        let parts = text.split('/').map(pieces).collect::<Option<Vec<_>>>();
        let count = |field| parts.iter().flatten().flatten().filter(|&&own| own == field).count();
        let is_sound = count(Piece::Label).max(count(Piece::Subject)) == 1;
        parts
            .filter(|_| is_sound)
            .map(Self)
            .ok_or_else(|| Refusal::BadPattern { pattern: text.into() })
    }

    /// The fields in a path, given as the names of its folders and its file.
    pub fn fields(&self, path: &[String]) -> Option<Fields> {
        let mut fields = Fields::default();
        let end = &path[path.len().checked_sub(self.0.len())?..];
        self.0.iter().zip(end).try_for_each(|(pieces, name)| fit(pieces, name, &mut fields))?;
        Some(fields)
    }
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
