//! Why a data file as a whole was refused.

use super::{list, message, typed, worded};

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
            (typed(column)),
            "; if firmware will measure it, say ",
            Keep,
            " ",
            (typed(column))
        ],

        // Labels
        NoLabels => [
            "no labels; add a column named `label`, or name a column or a file of labels with ", Label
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
        LabelsGivenTwice => [Label, " and ", Pattern, " both give the labels; leave one out"],
        BadPattern { pattern: String } => [
            Pattern,
            " `{pattern}` must have {{label}}, {{subject}} or both, once each, with some text between any two fields or stars"
        ],
        PathMisfit { pattern: String } => [
            "the end of this path, without its extension, does not fit ", Pattern, " ", (typed(pattern))
        ],
        UndeclaredLabel { sample: usize } => [
            "info.labels gives sample {sample} no label; label it, or take labels from the names with ",
            Label, " @file"
        ],

        // Labels that can be read in two ways
        TextOrLastColumn { text: usize, last: usize } => [
            "the classes may be the text in column {text} or the numbers in column {last}: say ",
            Label, " {text} or ", Label, " {last}"
        ],
        NamesOrLastColumn { last: usize } => [
            "the labels are unclear: if the files' names are the classes, say ", Label,
            " @file; if the last column holds them, say ", Label, " {last}"
        ],
        RowsMayBeSamples => [
            "each row follows from the last, as in raw recordings, which need ", Window, " N or ", Takes,
            "; if each line is an example and the files' names are the classes, say ", Label, " @file"
        ],
        FoldersOrFiles { folder: String, file: String } => [
            "the folders have files of the same names: if `{folder}` is a class, say ", Label,
            " @folder; if `{file}` is one, say ", Label,
            " @file; to take the folders for subjects as well, say ", Label, " @file ", Pattern, " \"{{subject}}/*\""
        ],
        NumbersInNames { class: String, names: Vec<String> } => [
            (quoted_list(names)), " may be one class or several: if all are `{class}`, say ", Label,
            " @file; if the numbers belong to the classes, say ", Pattern, " \"{{label}}\""
        ],
        ClassForEachName { classes: Vec<String>, pattern: String, whole: String } => [
            "each name would be a class of its own: if the classes are ", (quoted_list(classes)),
            ", say ", Pattern, " ", (typed(pattern)), "; if each name is one, say ", Pattern, " ", (typed(whole))
        ],

        // Content
        AmbiguousComma { cell: String } => [
            "the comma in {cell} may mark decimals or thousands: for decimals, say ",
            Decimal, " comma; for thousands, say ", Decimal, " point"
        ],
        AmbiguousPoint { line: usize, cell: String } => [
            "line {line}: `{cell}` stands among whole numbers: if it is ", (cell.replace('.', "")),
            ", say ", Decimal, " comma; if its point marks decimals, say ", Decimal, " point"
        ],
        UnclearAxes { shape: [usize; 3] } => [
            "the shape {shape:?} does not tell samples from channels; give the number of samples with ",
            Window,
            ", or save each recording as a file of samples × channels"
        ],
        SensorsNeedWindow => [
            "this is one of several sensors' files, which are joined by time into a recording; say ",
            Window, " N, or ", Takes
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
