//! An exact model as LIBSVM's text, with the range file that scales its inputs.

use crate::{Error, Result, SavedModel};

/// The two files' contents.
pub struct Files {
    /// For `svm-predict`.
    pub model: String,
    /// For `svm-scale -r`.
    pub range: String,
    /// What the user should know, such as the numbers that stand for the classes.
    pub notes: Vec<String>,
}

/// Refuses what LIBSVM cannot represent.
pub fn files(_: &SavedModel) -> Result<Files> {
    Err(Error::Data("not built yet".into()))
}
