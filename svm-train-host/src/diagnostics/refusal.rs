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
        TooManyLevels { column: String, limit: usize } => [
            "`{column}` has over {limit} different texts, too many for a category; leave it out with ",
            Ignore
        ],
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
        TimesDoNotRise { column: String } => [
            "the times in `{column}` do not rise; sort the rows by time, or if it is a channel, say ",
            Keep, " ", (typed(column))
        ],
        TimeOrInput { column: String } => [
            "`{column}` rises, but not evenly: if it tells when a row was taken, say ", Ignore, " ", (typed(column)),
            "; if it is a measurement, say ", Keep, " ", (typed(column)),
            "; if the rows are the samples of recordings, say ", Window, " N"
        ],
        UnnamedTime { column: usize, input: String } => [
            "column {column} rises as Unix times do: if it tells when a row was taken, say ", Ignore,
            " {input}; if it is a measurement, say ", Keep,
            " {input}; if the rows are the samples of recordings, say ", Window, " N or ", Takes
        ],
        UnclearTimeUnit { slow_hz: f64, fast_hz: f64 } => [
            "the unit of `timestamp` is unclear: for seconds, say ", Rate,
            " {slow_hz}; for milliseconds, as Edge Impulse writes, say ", Rate, " {fast_hz}"
        ],
        LineIsTooWide { values: usize, likely: usize } => [
            "the {values} values on a line are more than the limit of 32 channels: if they are samples of ",
            (if *likely == 1 { "one channel".into() } else { format!("{likely} channels in turn") }), ", say ",
            Columns, " ", (default_names(*likely)), "; if each is a channel, choose some with ", Channels
        ],
        UnclearChannels { values: usize, window: usize, other: usize } => [
            "the {values} values on a line may be {window} samples of ", ((values / window).to_string()),
            " channels, or ", ((values / other).to_string()), " of {other}: for the first, say ",
            Columns, " ", (default_names(values / window)), "; for the second, say ",
            Window, " ", ((values / other).min(*window).to_string()), " ", Columns, " ", (default_names(*other))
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
        WhichLabel { other: String, last: String } => [
            "the labels may be in column `{other}` or in the last: say ",
            Label, " ", (typed(other)), " or ", Label, " ", (typed(last))
        ],
        UnclearLabels { column: String, paths: Option<String> } => [
            "the labels are unclear: for raw recordings of steady activity, say ", Window,
            " N; if each recording is one gesture or word, say ", Takes,
            "; if the last column holds the classes, say ", Label, " ", (typed(column)),
            "; if it is a number to predict, say ", Task, " regress",
            (paths.as_ref().map_or("".into(), |paths| {
                message!["; if each line is an example and the paths name the classes, say ", Label, " {paths}"]
            }))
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
            Window, " N or ", Takes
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

fn default_names(count: usize) -> String {
    (1..=count).map(|number| format!("x{number}")).collect::<Vec<_>>().join(",")
}

/// A value as it must be typed in a shell. Double quotes work on Windows too.
pub(crate) fn typed(value: &str) -> String {
    if value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        value.into()
    } else if value.contains(['"', '$', '`', '\\', '!']) {
        format!("'{}'", value.replace('\'', "'\\''"))
    } else {
        format!("\"{value}\"")
    }
}
