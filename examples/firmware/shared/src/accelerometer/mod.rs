//! Accelerometers, all at ±8 g and in milli-g, so that one model and one log format serve them.
//!
//! Each converts at 200 Hz, well above [`RATE_HZ`], so that every read finds a fresh value.

#[cfg(feature = "lis3dh")]
pub mod lis3dh;
#[cfg(feature = "lsm303agr")]
pub mod lsm303agr;

use crate::sampling::{RATE_HZ, Sample};
use svm_infer::Sensor;

/// Models are trained in g, which is 1,000 counts.
pub const SENSOR: Sensor = Sensor { rate_hz: RATE_HZ as f32, counts_per_unit: &[1000.0; 3] };

/// Reads the latest x, y and z in milli-g. It is called in an interrupt.
pub trait Accelerometer: FnMut() -> Sample<3> + Send {}

impl<F: FnMut() -> Sample<3> + Send> Accelerometer for F {}
