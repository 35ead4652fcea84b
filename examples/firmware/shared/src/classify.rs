//! The loop from samples to predictions.

use crate::models::Models;
use crate::sampling::Sample;
use svm_infer::{Error, Model, Prediction, Sensor, Stream};

/// For the window and the model's workspace. `microsvm inspect` gives what a model needs.
const MEMORY_BYTES: usize = 8192;
/// The label is the commonest of this many windows.
const SMOOTHING: usize = 5;

/// The channels that a stored model must have been trained on: an accelerometer's, and then any gyroscope's.
const NAMES: [&str; 6] = ["ax", "ay", "az", "wx", "wy", "wz"];
/// About the scale that training gives to movements in g and rad/s. One in other units is refused.
const USUAL_SCALE: f32 = 3000.0;

pub enum Event<'a> {
    /// The stored model is in use.
    StoredModel,
    /// The built-in model is in use, as the stored one has this fault.
    BuiltInModel(Error),
    /// Samples are missing, so the window starts again.
    Gap,
    /// A window was classified, in this many counts of the clock.
    Window(Prediction<'a>, u32),
}

/// Classifies until the samples end. Fails if neither model can be used.
pub fn classify<const CHANNELS: usize>(
    models: Models,
    sensor: Sensor<'_>,
    samples: impl Iterator<Item = Sample<CHANNELS>>,
    clock: impl Fn() -> u32,
    mut report: impl FnMut(Event<'_>),
) -> Result<(), Error> {
    let mut memory = [0; MEMORY_BYTES];
    // A whole model can still be for another sensor, which only opening a stream shows.
    let stored = Model::from_bytes(models.stored).and_then(|model| {
        model.check_inputs(&NAMES[..CHANNELS], &[USUAL_SCALE; CHANNELS])?;
        Stream::new(model, sensor, &mut memory)
    });
    let mut stream = match stored {
        Ok(stream) => {
            report(Event::StoredModel);
            stream
        }
        Err(fault) => {
            report(Event::BuiltInModel(fault));
            Stream::new(Model::from_bytes(models.built_in)?, sensor, &mut memory)?
        }
    };
    stream.set_smoothing(SMOOTHING)?;

    let mut in_gap = false;
    for sample in samples {
        match sample {
            Some(counts) if stream.push(&counts)? => {
                let start = clock();
                let prediction = stream.classify()?;
                report(Event::Window(prediction, clock().wrapping_sub(start)));
            }
            None if !in_gap => {
                stream.reset();
                report(Event::Gap);
            }
            _ => {}
        }
        in_gap = sample.is_none();
    }
    Ok(())
}
