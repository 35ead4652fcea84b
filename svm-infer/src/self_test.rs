//! Known-answer tests, which show that a build on a board computes what the host did.
//! `microsvm export` writes the answers, and a function that calls these.

use crate::engine::Engine;
use crate::format::{Windowing, checksum};
use crate::memory::cast;
use crate::{Error, Model, Sensor, Stream};

/// Predicts each row of `inputs`, and compares the first of its scores with its share of `scores`,
/// which holds their bits. They must be equal, except in an f32 model.
pub fn predictions<E: Engine>(
    model: &Model<'_, E>,
    mut inputs: &[f32],
    mut scores: &[u32],
    memory: &mut [u8],
) -> Result<(), Error> {
    let agree = |(&found, &expected): (&u32, &u32)| {
        // Other cores round f32 differently; a thousandth is far above that, and far below a fault.
        let close =
            |found: f32, expected: f32| (found - expected).abs() <= 1e-3 * (1.0 + expected.abs());
        found == expected || (E::IS_FLOAT && close(f32::from_bits(found), f32::from_bits(expected)))
    };
    loop {
        let row = inputs.split_off(..model.features()).ok_or(Error::SelfTestFailed)?;
        let prediction = model.predict(row, memory)?;
        let found: &[u32] = cast(prediction.scores());
        let expected = scores.split_off(..found.len().min(SCORES_A_ROW));
        if !expected.is_some_and(|expected| found.iter().zip(expected).all(agree)) {
            return Err(Error::SelfTestFailed);
        } else if inputs.is_empty() {
            return Ok(());
        }
    }
}

/// The most scores of one row that [`predictions`] compares.
pub const SCORES_A_ROW: usize = 8;

/// The checksum of the features of a window of noise, the same on every core. `sensor` should have
/// the model's own scale.
pub fn feature_checksum<E: Engine>(
    model: &Model<'_, E>,
    sensor: Sensor<'_>,
    memory: &mut [u8],
) -> Result<u32, Error> {
    checksum_of_noise(&mut Stream::new(*model, sensor, memory)?)
}

fn checksum_of_noise<E: Engine>(stream: &mut Stream<'_, E>) -> Result<u32, Error> {
    let (channels, mut noise) = (stream.recording().channels(), 1u32);
    let mut room = [0; Windowing::MAX_CHANNELS as usize];
    let sample = room.get_mut(..channels.len()).ok_or(Error::Malformed)?;
    stream.start_take();
    loop {
        for (value, channel) in sample.iter_mut().zip(channels) {
            noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            *value = channel.zero + (noise as i32 >> 19);
        }
        if stream.push_slowly(sample)? {
            stream.classify()?;
            return Ok(checksum(cast(stream.features())));
        }
    }
}

/// Compares [`feature_checksum`] with the host's.
pub fn features<E: Engine>(
    model: &Model<'_, E>,
    sensor: Sensor<'_>,
    expected: u32,
    memory: &mut [u8],
) -> Result<(), Error> {
    stream(&mut Stream::new(*model, sensor, memory)?, expected)
}

/// The same, for a stream that is open.
#[doc(hidden)]
pub fn stream<E: Engine>(stream: &mut Stream<'_, E>, expected: u32) -> Result<(), Error> {
    if checksum_of_noise(stream)? == expected { Ok(()) } else { Err(Error::SelfTestFailed) }
}
