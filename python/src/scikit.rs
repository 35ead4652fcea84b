//! `from_sklearn`

use crate::data::Data;
use crate::errors::Result;
use crate::flags::{self, Keywords};
use crate::model::Model;
use crate::work;
use microsvm_command::train_arguments::TrainArguments;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use svm_train_host::import::{Fitted, Imported};
use svm_train_host::{Options, Trainer};

/// [`Fitted`], as Python gives it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Attributes<'py> {
    names: Option<Vec<String>>,
    scalers: Vec<Vec<(f64, f64)>>,
    kernel: String,
    gamma: f64,
    degree: f64,
    coef0: f64,
    vectors: PyReadonlyArray2<'py, f64>,
    class_sizes: Vec<usize>,
    coefficients: PyReadonlyArray2<'py, f64>,
    intercepts: Vec<f64>,
    classes: Vec<String>,
}

/// The device's form of a scikit-learn model. `data` are inputs like those that it will meet.
#[pyfunction]
pub fn convert(
    py: Python<'_>,
    given: Attributes<'_>,
    data: Option<&Data>,
    keywords: Keywords,
) -> Result<Model> {
    let arguments: TrainArguments = flags::parse(&keywords, &["data", "--output=model"])?;
    let Options { task, precision, budget, seed, .. } = arguments.options()?;
    let rows = |matrix: &PyReadonlyArray2<'_, f64>| {
        matrix.as_array().outer_iter().map(|row| row.to_vec()).collect()
    };
    let Attributes {
        names,
        scalers,
        kernel,
        gamma,
        degree,
        coef0,
        class_sizes,
        intercepts,
        classes,
        ..
    } = given;
    let (vectors, coefficients) = (rows(&given.vectors), rows(&given.coefficients));
    let fitted = Fitted {
        task,
        scalers,
        kernel,
        gamma,
        degree,
        coef0,
        vectors,
        class_sizes,
        coefficients,
        intercepts,
        classes,
    };
    work::run(py, None, |callback| {
        let imported = Imported::from_fitted(&fitted)?;
        let examples = data.map(|data| data.rows(data.samples.clone())).transpose()?;
        let trainer =
            Trainer::new(Options { task, precision, budget, seed, ..Options::default() })?;
        let conversion =
            trainer.with_progress(callback).convert(imported.machine(), examples.as_ref())?;
        let mut saved = imported.saved(&conversion, examples.as_ref(), seed);
        saved.notes.iter_mut().zip(names).for_each(|(notes, names)| notes.inputs = names);
        Model::of(saved, None)
    })
}
