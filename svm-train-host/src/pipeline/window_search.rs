//! Chooses the window by training at several, each within the budget.

use super::{Options, Task, Trainer};
use crate::data::statistics::quantile;
use crate::data::{Layout, Samples};
use crate::diagnostics::{Error, Result, SettingError};
use crate::features::WindowOptions;
use crate::model::Scorecard;

/// A longer window makes a product feel slow. Without a rate, the limit is in samples.
const LONGEST_SECONDS: f64 = 4.0;
const LONGEST_UNTIMED: f64 = 512.0;
const MOST_TRIALS: usize = 5;
/// A window is as good as the best if its error is at most this part more, plus half a point.
const TIE: f64 = 0.1;

/// The windows that were tried, and the one that was chosen.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct WindowSearch {
    /// The shortest that did about as well as the best.
    pub window: usize,
    /// From the shortest up; those that no model fits the budget with are left out.
    pub trials: Vec<WindowTrial>,
}

/// One window's held-out result.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct WindowTrial {
    /// Samples a window.
    pub window: usize,
    /// Samples between windows.
    pub hop: usize,
    /// The longest from a change until a window holds only what follows it; `None` without a rate.
    pub delay_seconds: Option<f64>,
    /// Accuracy or, in regression, RMSE.
    pub quality: f64,
}

impl Trainer<'_> {
    /// Tries windows that double, up to four seconds or what nine recordings in ten can fill.
    /// `windows` gives everything but the length.
    pub fn choose_window(&self, data: &Samples, windows: &WindowOptions) -> Result<WindowSearch> {
        if self.options.task == Task::Anomaly {
            return Err(SettingError::WindowSearchWithoutLabels.into());
        }
        let rate = windows.rate_hz.or(data.rate_hz);
        let filled = quantile(data.runs.iter().map(|run| run.len() as f64).collect(), 0.1);
        let longest = rate.map_or(LONGEST_UNTIMED, |rate| LONGEST_SECONDS * rate).min(filled);
        let top = (longest as usize).clamp(8, 32_768).ilog2();
        let lengths = (3..=top).rev().take(MOST_TRIALS).map(|power| 1usize << power);
        let mut lengths: Vec<usize> =
            lengths.filter(|&own| own == 1 << top || windows.hop <= Some(own)).collect();
        lengths.reverse();

        // A probability makes training validate even where every setting is given.
        let probability = self.options.probability
            || (self.options.task == Task::Classify && self.options.cost.is_some());
        let mut trainer = self.clone();
        trainer.options = Options { sweep: false, probability, ..self.options.clone() };
        let (mut trials, mut errors, mut refusal) = (Vec::new(), Vec::new(), None);
        for window in lengths {
            let trained = Layout::choose(data, &WindowOptions { window, ..windows.clone() })
                .and_then(|layout| {
                    Ok((trainer.train(&layout.apply(data)?.examples)?, layout.windowing.hop.into()))
                });
            let (trained, hop) = match trained {
                // Too little room, or too short a window for the features that were named.
                Err(error @ (Error::Budget(_) | Error::Setting(_))) => {
                    refusal.get_or_insert(error);
                    continue;
                }
                trained => trained?,
            };
            let (quality, error) = match trained.validation.and_then(|own| own.scorecard) {
                Some(Scorecard::Classes(own)) => (own.accuracy, 1.0 - own.accuracy),
                Some(Scorecard::Values(own)) => (own.rmse, own.rmse / own.spread),
                None => return Err(SettingError::WindowSearchWithoutLabels.into()),
            };
            let delay_seconds = rate.map(|rate| (window + hop) as f64 / rate);
            trials.push(WindowTrial { window, hop, delay_seconds, quality });
            errors.push(error);
            if error == 0.0 {
                break;
            }
        }
        let best = errors.iter().copied().fold(f64::INFINITY, f64::min);
        match errors.iter().position(|&error| error <= (1.0 + TIE) * best + 0.005) {
            Some(chosen) => Ok(WindowSearch { window: trials[chosen].window, trials }),
            None => Err(refusal.unwrap_or(SettingError::WindowSearchWithoutLabels.into())),
        }
    }
}
