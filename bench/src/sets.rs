//! The public data sets, with their reference settings and results (scikit-learn, RBF, standardised).

pub struct Table {
    pub name: &'static str,
    pub cost: f64,
    pub gamma: f64,
    /// Test accuracy in percent, or RMSE at ε = 1.
    pub reference: f64,
}

const fn table(name: &'static str, cost: f64, gamma: f64, reference: f64) -> Table {
    Table { name, cost, gamma, reference }
}

/// The first eight are the ones that training is timed on.
pub static CLASSIFICATION: [Table; 12] = [
    table("satimage", 100.0, 0.111, 90.90),
    table("letter", 10.0, 0.125, 97.52),
    table("shuttle", 100.0, 0.0556, 99.89),
    table("pendigits", 10.0, 0.0312, 98.11),
    table("gas_drift", 100.0, 0.0156, 99.25),
    table("magic", 100.0, 0.1, 87.75),
    table("phoneme", 10.0, 0.8, 86.87),
    table("a9a", 1.0, 0.00407, 84.84),
    table("wall_robot", 100.0, 0.0417, 93.28),
    table("svmguide1", 10.0, 0.0625, 96.55),
    table("spambase", 10.0, 0.00877, 93.99),
    table("heart_scale", 1.0, 0.03, 81.48),
];

pub static REGRESSION: [Table; 2] =
    [table("abalone", 10.0, 0.1, 2.143), table("power_plant", 100.0, 0.5, 3.931)];

/// Name, flags and reference test accuracy.
pub const RECORDINGS: [(&str, &str, f64); 6] = [
    ("watch_example", "--window 128 --hop 32 --rate 50", 83.5),
    ("watch", "--window 128 --hop 32 --rate 50", 80.0),
    ("fan", "--window 128 --hop 32 --rate 200", 100.0),
    ("cwru_faults", "--window 256 --hop 256 --rate 12000", 100.0),
    ("arduino_gestures", "--window 119 --hop 119 --rate 119", 100.0),
    ("myo_emg", "--window 64 --hop 32 --rate 200", 43.1),
];

pub fn named(name: &str) -> &'static Table {
    CLASSIFICATION.iter().find(|table| table.name == name).expect("a listed table")
}

impl Table {
    /// The reference settings, for this kernel.
    pub fn flags(&self, kernel: &str) -> String {
        let gamma =
            if kernel == "linear" { String::new() } else { format!("--gamma {}", self.gamma) };
        format!("--kernel {kernel} --cost {} {gamma}", self.cost)
    }
}

/// Gestures, heartbeats and falls, a take each.
pub const TAKES: [&str; 9] = [
    "uwave",
    "racket",
    "handwriting",
    "wiimote",
    "pebble",
    "robot_surface",
    "ecg200",
    "ecg_days",
    "falls",
];

/// Folders of WAV files, and their flags.
pub const SOUNDS: [(&str, &str); 2] =
    [("bearing_loads", "--window 1024 --hop 1024"), ("digits", "--takes")];
