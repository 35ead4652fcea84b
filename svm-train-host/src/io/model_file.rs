//! Model files, and reading data as a model needs them.

use super::read::{Dataset, Expected, ReadOptions, RowKind};
use super::write_atomically;
use crate::data::Layout;
use crate::diagnostics::{DataError, Error, Result, at};
use crate::model::SavedModel;
use std::io::Read;
use std::path::Path;
use svm_infer::format::{HEADER_BYTES, Header, MAX_SECTION_BYTES};

/// The exact SVM in the host section can be several times the size of the device section.
const MAX_FILE_BYTES: u64 = 8 * MAX_SECTION_BYTES as u64;

impl SavedModel {
    /// Reads a model file or a bare device section.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            let (mut file, mut bytes) =
                (std::fs::File::open(path)?.take(HEADER_BYTES as u64), Vec::new());
            file.read_to_end(&mut bytes)?;
            // A huge file of another kind is refused without being read.
            if bytes.first_chunk().is_some_and(|start| Header::parse(start).is_ok()) {
                file.set_limit(MAX_FILE_BYTES);
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(at(path))?;
        Self::from_bytes(&bytes).map_err(|cause| Error::Model { path: path.into(), cause })
    }

    /// Writes the file whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &self.to_bytes())
    }

    /// Refuses recordings at a rate that firmware would refuse. `stated_hz` is the rate that firmware
    /// would state; without it, each file's times tell.
    pub fn check_rate(&self, data: &Dataset, stated_hz: Option<f64>) -> Result<()> {
        let timed = self.notes.as_ref().and_then(|notes| notes.timed_rates_hz);
        self.device.layout.iter().try_for_each(|layout| layout.check_rate(data, stated_hz, timed))
    }

    /// `options`, completed so that files are read as this model needs them.
    pub fn read_options(&self, options: ReadOptions) -> ReadOptions {
        let window = self.device.layout.as_ref().map(|layout| layout.windowing.window.into());
        let expect = Expected {
            names: self.notes.as_ref().map(|notes| notes.inputs.clone()),
            count: self.device.inputs(),
            levels: self.notes.as_ref().map(|notes| notes.levels.clone()).unwrap_or_default(),
            takes_missing: self.device.takes_missing(),
            label_column: self.notes.as_ref().and_then(|notes| notes.label_column.clone()),
        };
        let notes =
            self.notes.as_ref().filter(|_| expect.takes_missing && options.missing.is_empty());
        let codes = notes.map_or(&[][..], |notes| &notes.missing_codes);
        ReadOptions {
            row_kind: if window.is_some() { RowKind::Recordings } else { RowKind::Table },
            window,
            expect: Some(expect),
            missing: [&options.missing[..], codes].concat(),
            ..options
        }
    }
}

impl Layout {
    /// Refuses a rate that firmware would: the `stated_hz` or else a file's own. A file may also be
    /// timed as the training files were, between `timed_hz`.
    fn check_rate(
        &self,
        data: &Dataset,
        stated_hz: Option<f64>,
        timed_hz: Option<(f64, f64)>,
    ) -> Result<()> {
        let Some(trained) = self.rate_hz() else { return Ok(()) };
        if let Some(stated) = stated_hz.filter(|&stated| !Self::is_near(stated, trained)) {
            return Err(
                DataError::StatedRateDiffers { stated_hz: stated, trained_hz: trained }.into()
            );
        }
        for (path, found) in data.files.iter().filter_map(|file| Some((&file.path, file.rate_hz?)))
        {
            if !self.takes_timed_rate(found, stated_hz.is_some(), timed_hz) {
                return Err(DataError::TimedRateDiffers {
                    file: path.clone(),
                    timed_hz: found,
                    trained_hz: trained,
                    may_be_clock: Self::rates_agree(trained, found),
                }
                .into());
            }
        }
        Ok(())
    }
}
