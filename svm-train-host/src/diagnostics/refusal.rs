//! Why a data file as a whole was refused.

use super::{list, message, worded};

worded! {
    /// What is wrong with a data file, or with the options that it was read with.
    pub enum Refusal {
        // Columns
        NoSuchColumn { name: String, columns: Vec<String> } => [
            "no column `{name}`; the columns are ", (list(columns))
        ],
        MissingInputs { missing: Vec<String>, wanted_by: Option<String>, offered: Vec<String> } => [
            "no column ",
            (quoted_list(missing)),
            ", which ",
            (wanted_by.as_ref().map_or(message![Channels, " names"], |owner| message!["{owner} has"])),
            "; the file offers ",
            (list(offered))
        ],
        InputCount { found: usize, wanted: usize, wanted_by: String } => [
            "{found} numeric inputs, but {wanted_by} has {wanted}; name the columns with ",
            Columns,
            ", or choose with ",
            Channels
        ],
        RepeatedColumn { name: String } => ["two columns are named `{name}`; rename one"],
        RepeatedInput { name: String } => ["two inputs are named `{name}`; rename one"],
        HeaderWidth { line: usize, names: usize, cells: usize } => [
            "line {line} names {names} columns, but the rows have {cells} cells; correct it (decimal commas need another separator), or give ",
            Columns
        ],
        ColumnCount { names: usize, cells: usize } => [
            Columns, " gives {names} names, but the rows have {cells} cells"
        ],
        ChannelCount { names: usize, inputs: usize } => [
            Channels, " names {names} inputs, but the model has {inputs}"
        ],
        ChannelsAreNotIndices => [Channels, " must name LIBSVM indices as x1, x2..."],
        NoInputs => ["no numeric column is left to be an input; see ", Label, " and ", Channels],
        OnlyTimes => ["no numeric column is left beside times and row numbers; see ", Channels],
        TimesDoNotRise { column: String } => [
            "the times in `{column}` do not rise; sort the rows by time, or name it in ",
            Channels,
            " if it is a channel"
        ],
        PossibleLeak { column: String, why: &'static str } => [
            "`{column}` {why}: if it is no measurement, say ",
            Ignore,
            " ",
            (as_word(column)),
            "; if firmware will measure it, say ",
            Keep,
            " ",
            (as_word(column))
        ],

        // Labels
        NoLabels => [
            "no labels; add a column named `label`, or name the label column with ", Label
        ],
        NoLabelColumn { name: String, columns: Vec<String> } => [
            "no column `{name}`, which ", Label, " names; the columns are ", (list(columns))
        ],
        NoLabelColumnNumber { name: String, columns: usize } => [
            "no column `{name}`, which ",
            Label,
            " names; the file has no header, so give a number from 1 to {columns}, or ",
            Columns
        ],

        // Content
        AmbiguousComma { cell: String } => [
            "the comma in {cell} may mark decimals or thousands; write numbers as 1234.5, or part the cells with semicolons for decimal commas"
        ],
        DamagedSample { sample: usize, problem: String } => [
            "sample {sample}: {problem}; correct it, or give ", SkipBadRows
        ],
        TooManyRows { limit: usize } => ["more than {limit} rows; use fewer"],
        TooManyValues { limit: usize } => ["more than {limit} values; use fewer rows or columns"],
        TooManyColumns { limit: usize } => ["more than {limit} columns; use fewer"],

        // The file breaks its format's rules, and no setting would help.
        Malformed { problem: String } => ["{problem}"],
    }
}

impl From<String> for Refusal {
    fn from(problem: String) -> Self {
        Self::Malformed { problem }
    }
}

impl From<&str> for Refusal {
    fn from(problem: &str) -> Self {
        problem.to_owned().into()
    }
}

fn quoted_list(names: &[String]) -> String {
    list(&names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>())
}

/// A name, in quotes unless it is one plain word.
fn as_word(name: &str) -> String {
    if name.contains(|c: char| !c.is_alphanumeric() && c != '_') {
        format!("\"{name}\"")
    } else {
        name.into()
    }
}
