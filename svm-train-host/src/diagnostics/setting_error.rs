//! Settings that cannot be used.

use super::{Setting, worded};

worded! {
    /// A setting is out of range or contradicts another.
    pub enum SettingError {
        // Training
        OutOfRange { setting: Setting, value: f64, allowed: &'static str } => [
            (*setting), " {value} is out of range: give {allowed}"
        ],
        Exclusive { first: Setting, second: Setting } => [
            "give ", (*first), " or ", (*second), ", not both"
        ],
        NeedsTask { setting: Setting, task: &'static str } => [
            (*setting), " needs ", Task, " {task}"
        ],
        Needs { setting: Setting, other: Setting } => [(*setting), " needs ", (*other)],
        ClassificationOnly { setting: Setting } => [(*setting), " is for classification only"],
        ProbabilitiesWithoutClasses => ["probabilities are for classification only"],
        HardMarginWithoutClasses => [Cost, " inf is for classification only"],
        SigmoidHardMargin => ["the sigmoid kernel defines no hard margin: give a finite ", Cost],
        LinearGamma => ["the linear kernel has no ", Gamma, " or ", Sigma],
        AnomalyCost => ["anomaly detection has no ", Cost, ": use ", Nu],
        CannotAdapt => [Adaptable, " is for a fixed-point classifier or anomaly model"],
        AdaptableWithGaps => [Adaptable, " needs a table of numbers alone, with no categories or missing cells"],
        BudgetWithoutExamples => ["a budget needs ", Examples, " to learn from"],

        // Recordings
        CountsPerUnit { channels: usize } => [
            CountsPerUnit, " takes one positive number, or one for each of the {channels} channels"
        ],
        Rate { hz: f64 } => [
            "a rate of {hz} Hz is out of range: give ", Rate, " from 0.001 to 250000"
        ],
        TwoKindsOfBands => [Families, " takes spectrum or sound, not both"],
        TiltWithoutAxes => [
            Tilt,
            " turns three-axis sensors, so the channels must come in threes that share a scale, and ",
            Families,
            " must be left to training"
        ],
        CannotLearnFeatures => [
            Tilt,
            " and the shape features are learned with a fixed-point classifier, from enough recordings to hold some out: leave out the kernel's settings, or raise the ",
            BudgetBytes
        ],
        WindowSearchWithoutLabels => [
            "windows are compared by held-out results, and this training has none: give ",
            Window,
            " a number"
        ],
        NoFeatures => [Families, " gives no feature: correlation needs two channels"],

        // Import and export
        RangeWithOnnx { file: String } => [
            Range, " is for LIBSVM models; {file} is ONNX, which holds its own scaler"
        ],
        OutsideFlash { bytes: usize, address: u32, chip: &'static str, start: u32, end: u32 } => [
            "{bytes} bytes at ",
            Address,
            " {address:#x} are not within the flash of ",
            Chip,
            " {chip}, which is {start:#x} to {end:#x} at most"
        ],
        WithinEraseUnit { address: u32, chip: &'static str, unit: u32, below: u32, next: u32 } => [
            Address,
            " {address:#x} must be a multiple of {unit} on {chip}, whose bootloader would erase from {below:#x}, firmware included; the next such address is {next:#x}"
        ],
        Misaligned { address: u32, alignment: u32 } => [
            Address, " {address:#x} must be a multiple of {alignment}"
        ],
        PastAddressSpace { bytes: usize, address: u32 } => [
            "{bytes} bytes at ", Address, " {address:#x} would pass 32 bits"
        ],
        NoFpu { core: String } => ["{core} has no FPU, so its ", FloatAbi, " is soft"],
        HostFloatAbi => ["the host has no choice of ", FloatAbi, ": leave it out"],
        NoArduinoBoard { core: String } => [
            "the Arduino library has no board for ", Core, " {core}: leave it out to get all"
        ],
        LibraryName { name: String } => [
            Name, " {name:?} must be lower-case letters, digits and _"
        ],

        // Capture from a serial port
        UnusableLabel { fault: String } => [Label, ": {fault}"],
        UnusableName { name: String } => ["{name:?} cannot name a subject or a column: use a word"],
        ColumnCount { given: usize, sent: usize } => [
            Columns, " gives {given} names, but the lines have {sent} cells"
        ],
        NoLabelsSent => ["the board sends no labels: give ", Label],
        NoNumbersSent => ["no column of numbers is left: see ", Columns],
        RepeatedColumn { name: String } => [
            "two columns are named `{name}`: tell them apart with ", Columns
        ],
    }
}
