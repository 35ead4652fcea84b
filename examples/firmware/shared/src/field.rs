//! The loop of a product in the field: it learns when it is told to, keeps what it learned, and reports
//! events.

use crate::sampling::Sample;
use svm_infer::{Error, Event, Events, Learner, Model, Sensor, Stream};

/// For the stream, and for the learner. `microsvm inspect` gives what a model needs.
const STREAM_BYTES: usize = 6144;
const LEARNER_BYTES: usize = 2048;

/// What the user asks for at a sample.
#[derive(Clone, Copy)]
pub enum Command {
    /// Report events.
    Watch,
    /// Learn that the windows are of this class.
    Learn(usize),
    /// Keep what was learned.
    Save,
    /// Forget it all, also in flash.
    Forget,
}

/// Flash that keeps a learned state.
pub trait Store {
    /// What is there now. It may be anything.
    fn read(&self) -> &[u8];
    fn write(&mut self, state: &[u8]);
}

pub enum Report {
    /// Whether a state was found in flash, or else why not.
    Restored(Result<(), Error>),
    /// So many bytes were saved.
    Saved(usize),
    /// An event is going on.
    During(Event),
    /// An event has ended.
    Ended(Event),
}

/// Runs until the samples end. Fails if the model is not adaptable, or is for another sensor.
pub fn run<const CHANNELS: usize>(
    model: Model<'_>,
    sensor: Sensor<'_>,
    store: &mut impl Store,
    samples: impl Iterator<Item = (Sample<CHANNELS>, Command)>,
    mut report: impl FnMut(Report),
) -> Result<(), Error> {
    let (mut for_stream, mut for_learner) = ([0; STREAM_BYTES], [0; LEARNER_BYTES]);
    let (mut events, mut learner) = (Events::new(&model)?, Learner::new(&model, &mut for_learner)?);
    let mut stream = Stream::new(model, sensor, &mut for_stream)?;
    // After an error the trained model carries on.
    report(Report::Restored(learner.restore(store.read())));

    for (now, (sample, command)) in (1..).zip(samples) {
        if let Command::Forget = command {
            learner.forget_all();
        }
        let saves = matches!(command, Command::Save | Command::Forget);
        if saves {
            let state = learner.state();
            store.write(state);
            report(Report::Saved(state.len()));
        }
        // Writing flash stops the processor, so samples are missing after that too.
        let Some(counts) = sample.filter(|_| !saves) else {
            stream.reset();
            events.finish().into_iter().for_each(|event| report(Report::Ended(event)));
            continue;
        };
        if !stream.push(&counts)? {
            continue;
        }
        let mut prediction = stream.classify()?;
        if let Command::Learn(class) = command {
            learner.learn(&prediction, class)?;
            continue;
        }
        learner.blend(&mut prediction)?;
        events.push(&prediction, now).into_iter().for_each(|event| report(Report::Ended(event)));
        events.current().into_iter().for_each(|event| report(Report::During(event)));
    }
    Ok(())
}
