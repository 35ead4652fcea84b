//! Tells whether a model that came after the firmware takes what that firmware gives.

use crate::engine::Engine;
use crate::format::{Channel, Windowing, hash_of_names, tag};
use crate::{Error, Model};

/// Two scales that differ by this many doublings are of different units, and not of other ranges.
const OTHER_UNIT: u32 = 3;

impl<E: Engine> Model<'_, E> {
    /// Refuses a model whose inputs are not these, as one from a flash region may be.
    ///
    /// `names` are the columns or channels in order, in any letter case. For recordings,
    /// `counts_per_unit` is the scale of the model that the firmware was written for. Training fits a
    /// scale to the data's range, so one that differs eightfold or more points to another unit.
    pub fn check_inputs(&self, names: &[&str], counts_per_unit: &[f32]) -> Result<(), Error> {
        self.check_hashed_inputs(hash_of_names(names), names.len(), counts_per_unit)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn check_hashed_inputs(
        &self,
        hash: u32,
        count: usize,
        counts_per_unit: &[f32],
    ) -> Result<(), Error> {
        let channels = self.part(tag::RECORDING).get(size_of::<Windowing>()..).unwrap_or_default();
        let channels: &[Channel] = bytemuck::try_cast_slice(channels).unwrap_or_default();
        let expected = if channels.is_empty() { self.features() } else { channels.len() };
        if expected != count {
            return Err(Error::InputCount { expected: expected as u32 });
        }
        // Imported models, and those of the first release, record no names.
        let stored =
            self.part(tag::INPUTS).first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        let is_near = |(channel, own): (&Channel, &f32)| {
            channel.counts_per_unit.to_bits().abs_diff(own.to_bits()) < OTHER_UNIT << 23
        };
        let fits =
            (stored == 0 || stored == hash) && channels.iter().zip(counts_per_unit).all(is_near);
        if fits { Ok(()) } else { Err(Error::OtherInputs) }
    }
}
