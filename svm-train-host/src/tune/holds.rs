//! Chooses the hold times of events on held-out recordings.

use super::HeldOut;
use crate::data::Examples;
use crate::data::statistics::{mean, quantile};
use crate::diagnostics::Result;
use crate::model::{DeviceModel, EventFinder, EventResults};
use svm_infer::events::Holds;

const STARTS: [u8; 10] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];

/// The hold times with the fewest missed, false and repeated events. Holding for as long as a true event
/// lasts counts as missing half of them, and ties go to the shorter.
///
/// For an anomaly model the held-out predictions are scores, of which the part `false_alarms` is too low.
pub(crate) fn choose_holds(
    device: &DeviceModel,
    examples: &Examples,
    held_out: &HeldOut,
    false_alarms: Option<f64>,
) -> Result<Holds> {
    let lowest = false_alarms.map_or(0.0, |rate| quantile(held_out.predictions.clone(), rate));
    let has_classes = examples.classes().is_some();
    let class =
        |&found: &f64| if has_classes { Some(found as u8) } else { (found <= lowest).then_some(1) };
    let mut rows: Vec<_> =
        held_out.rows.iter().copied().zip(held_out.predictions.iter().map(class)).collect();
    rows.sort_unstable();
    let labels =
        rows.iter().map(|&(row, _)| (row, has_classes.then_some(examples.class(row) as u8)));
    let (truth, samples) = device.true_events(examples, labels)?;
    let windowing = device.layout.as_ref().map(|layout| layout.windowing).unwrap_or_default();
    let length = mean(truth.iter().map(|own| (own.end - own.start) as f64)).max(1.0)
        / f64::from(windowing.hop);
    // Overlapping windows go wrong together.
    let overlap = (windowing.window / windowing.hop).min(32) as u8;

    let mut best = (f64::INFINITY, Holds::USUAL);
    for (start, times) in STARTS.into_iter().flat_map(|start| [(start, 2), (start, 4)]) {
        let holds = Holds { start, end: times * start + overlap };
        let events = EventFinder::with_holds(device, holds)?.all(examples, rows.iter().copied());
        let EventResults { events, true_events, events_found, .. } =
            EventResults::new(&events, &truth, samples, None);
        let errors = true_events - events_found + events.saturating_sub(events_found);
        let cost = errors as f64 + 0.5 * true_events as f64 * f64::from(start) / length;
        if cost < best.0 {
            best = (cost, holds);
        }
    }
    Ok(best.1)
}
