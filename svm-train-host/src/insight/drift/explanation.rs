//! What would explain a difference between new data and the training data.

use crate::diagnostics::numbers::{first_few, number};
use serde::Serialize;
use std::fmt;

/// Something that would explain why new data differ from the training data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Explanation {
    /// They were sampled at another rate.
    Rate {
        /// Their rate over the training data's.
        ratio: f64,
        /// The training data's rate, if that is known.
        trained_hz: Option<f64>,
        /// Whether their times or the caller say so, and not just their signals.
        is_measured: bool,
    },
    /// Some inputs are in another unit.
    Unit {
        /// Which.
        channels: Vec<String>,
        /// Their values over the training data's.
        factor: f64,
        /// Their unit and the training data's, if that is a common conversion.
        units: Option<[&'static str; 2]>,
    },
    /// Some inputs have the opposite sign.
    Sign {
        /// Which, after any change of order.
        channels: Vec<String>,
    },
    /// Some inputs are in each other's places.
    Order {
        /// The model's inputs.
        channels: Vec<String>,
        /// For each, the input that its values are in.
        found_in: Vec<String>,
    },
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |names: &[String]| first_few(names.iter().map(|name| format!("`{name}`")), 9);
        let rough = |factor: f64| match factor {
            ..1.0 => format!("1/{}", number(factor.recip())),
            _ => format!("{} times", number(factor)),
        };
        match self {
            Self::Rate { ratio, trained_hz, is_measured } => {
                f.write_str(if *is_measured {
                    "the rate is "
                } else {
                    "the rate seems to be about "
                })?;
                match trained_hz {
                    Some(hz) => write!(f, "{} Hz, and the model's is {hz} Hz", number(ratio * hz)),
                    None => write!(f, "{} the training data's", rough(*ratio)),
                }
            }
            Self::Unit { channels, factor, units } => {
                let (channels, factor) = (listed(channels), rough(*factor));
                write!(
                    f,
                    "the unit of {channels} differs: values are about {factor} those in training"
                )?;
                units
                    .map_or(Ok(()), |[new, old]| write!(f, ", as {new} in place of {old} would be"))
            }
            Self::Sign { channels } => write!(f, "the sign of {} is flipped", listed(channels)),
            Self::Order { channels, found_in } => {
                let (channels, found_in) = (listed(channels), listed(found_in));
                write!(
                    f,
                    "the order of the axes differs: the values of {channels} are in {found_in}"
                )
            }
        }
    }
}
