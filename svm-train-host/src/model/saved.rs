//! The model file: a device section, then a host section.

use crate::model::{DeviceModel, Profile, Provenance, Ranking};
use crate::svm::{Formulation, Kernel, Machine};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use svm_infer::format::{Header, checksum};

/// What only the host needs to know of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notes {
    /// Names of the columns or channels, in the model's order.
    pub inputs: Vec<String>,
    /// The levels of each input that is a category, by its name. The device takes a level's place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<String, Vec<String>>,
    /// The numbers that stood for a missing value in the training files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_codes: Vec<f64>,
    /// Where the training labels came from.
    pub label_column: Option<String>,
    /// For an anomaly model, the labels that it was trained on.
    pub normal: Vec<String>,
    /// The exact SVM's kernel.
    pub kernel: Kernel,
    /// The exact SVM's problem; `None` for an imported model.
    pub formulation: Option<Formulation>,
    /// Whether the device section is a smaller model learned from the exact one.
    #[serde(rename = "shrunk")]
    pub distilled: bool,
    /// Rows or windows trained on.
    pub rows: usize,
    /// The seed.
    pub seed: u64,
    /// The lowest and highest rates that the training files' times gave, which a logger's slow clock
    /// may put away from the rate that firmware states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timed_rates_hz: Option<(f64, f64)>,
    /// If a table's model takes the sensor's counts, each input's counts in one unit of the data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts_per_unit: Vec<f64>,
    /// How it was made; `None` if it was imported, or trained by the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// What it relies on in its training data, if that was quick to measure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranking: Option<Ranking>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) profile: Option<Profile>,
}

/// A model as it is saved.
#[derive(Clone, Debug)]
pub struct SavedModel {
    /// What goes into flash.
    pub device: DeviceModel,
    /// `None` for a bare device section.
    pub notes: Option<Notes>,
    /// The SVM that the device section was rounded from; `None` if it is bare, was distilled, has curves or was adapted.
    pub exact: Option<Machine>,
}

impl SavedModel {
    /// Whether its features were learned with it, so that there was no exact SVM.
    pub fn has_learned_features(&self) -> bool {
        let has_no_svm = self.notes.as_ref().is_some_and(|notes| notes.formulation.is_none());
        has_no_svm && self.device.layout.is_some()
    }

    /// Reads a model file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> std::result::Result<Self, svm_infer::Error> {
        use svm_infer::Error::{Corrupted, Malformed, Truncated};
        let device = DeviceModel::new(bytes)?;
        if !Header::parse(bytes.first_chunk().ok_or(Truncated)?)?.has_host_section {
            return Ok(Self { device, notes: None, exact: None });
        }
        let (length, rest) = bytes[device.bytes().len()..].split_first_chunk().ok_or(Truncated)?;
        let (body, rest) =
            rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(Truncated)?;
        if checksum(body) != u32::from_le_bytes(*rest.first_chunk().ok_or(Truncated)?) {
            return Err(Corrupted);
        }
        let ((text, mut exact), rest): ((&str, Option<Machine>), _) =
            postcard::take_from_bytes(body).map_err(|_| Malformed)?;
        if let Some((exact, limit)) = exact.as_mut().zip(rest.first_chunk()) {
            exact.scaler.limit = Some(f32::from_le_bytes(*limit));
        }
        let notes = serde_json::from_str::<Notes>(text)
            .ok()
            .filter(|notes| notes.inputs.len() == device.inputs())
            .filter(|notes| notes.levels.values().all(|levels| levels.len() <= u8::MAX.into()))
            .filter(|notes| [0, device.inputs()].contains(&notes.counts_per_unit.len()))
            .filter(|notes| {
                notes.ranking.iter().all(|own| own.fits(device.inputs(), device.width()))
            })
            .filter(|notes| notes.profile.iter().all(Profile::is_whole))
            .ok_or(Malformed)?;
        if exact.as_ref().is_some_and(|exact| {
            exact.check(device.shape.features as usize).is_err() || exact.classes != device.classes
        }) {
            return Err(Malformed);
        }
        Ok(Self { device, notes: Some(notes), exact })
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.device.bytes().to_vec();
        if let Some(notes) = &self.notes {
            super::encode::seal(&mut bytes, true);
            let text = serde_json::to_string(notes).expect("plain data always serialises");
            let mut body =
                postcard::to_vec(&(text, &self.exact)).expect("plain data always serialises");
            let limit = self.exact.as_ref().and_then(|exact| exact.scaler.limit);
            body.extend(limit.into_iter().flat_map(f32::to_le_bytes));
            bytes.extend((body.len() as u32).to_le_bytes());
            bytes.extend(&body);
            bytes.extend(checksum(&body).to_le_bytes());
        }
        bytes
    }

    /// Each input that is a category, by its place, with its levels.
    pub fn categories(&self) -> impl Iterator<Item = (usize, &[String])> {
        self.notes.iter().flat_map(|notes| {
            notes
                .inputs
                .iter()
                .enumerate()
                .filter_map(|(input, name)| Some((input, &notes.levels.get(name)?[..])))
        })
    }

    /// The inputs that no feature is made from. Firmware need not measure them, and may pass 0.
    pub fn unused_inputs(&self) -> Vec<String> {
        let names = match &self.device.layout {
            Some(_) => Vec::new(),
            None => self.input_names(),
        };
        let is_unused = |input: usize| {
            self.device
                .curves()
                .is_some_and(|mut curves| curves.all(|(head, _)| usize::from(head.input) != input))
        };
        names.into_iter().enumerate().filter(|own| is_unused(own.0)).map(|own| own.1).collect()
    }

    /// Turns a table's values, row after row, into the counts that this model takes, if it takes any.
    pub fn to_counts(&self, values: &mut [f32]) {
        crate::data::to_counts(
            values,
            self.notes.as_ref().map_or(&[], |notes| &notes.counts_per_unit),
        );
    }

    /// What its training data consist of, in the plural.
    pub fn examples_name(&self) -> &'static str {
        match &self.device.layout {
            Some(layout) if layout.has_takes() => "takes",
            Some(_) => "recordings",
            None => "rows",
        }
    }

    /// Names of what a prediction takes: a window's features, or a table's inputs.
    pub fn feature_names(&self) -> Vec<String> {
        let inputs = self.input_names();
        self.device.layout.as_ref().map(|layout| layout.feature_names(&inputs)).unwrap_or(inputs)
    }

    /// Names of the inputs; `x1`, `x2` … for a bare device section.
    pub fn input_names(&self) -> Vec<String> {
        self.notes.as_ref().map_or_else(
            || (1..=self.device.inputs()).map(|number| format!("x{number}")).collect(),
            |notes| notes.inputs.clone(),
        )
    }
}
