//! From raw features to the integers that the runtime works in.

use crate::svm::Scaler;
use svm_infer::format::{Scale, ShortScale};

/// The runtime scales exactly only while |raw · factor| is below this plus the input limit.
pub(crate) const REACH: f64 = (1 << 27) as f64;

/// lane = (raw − centre) · factor
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub centres: Vec<f64>,
    pub factors: Vec<f64>,
    /// Lanes saturate at ± this.
    pub limit: f64,
}

impl Grid {
    /// The grid that applies `scaler`, subtracts each feature's `origin` and multiplies by its `steps`.
    pub fn new(
        scaler: &Scaler,
        origin: impl Fn(usize) -> f64,
        steps: impl Fn(usize) -> f64,
    ) -> Self {
        let entry = |(feature, (&centre, &factor)): (usize, (&f32, &f32))| {
            let (centre, factor) = (f64::from(centre), f64::from(factor));
            if factor == 0.0 {
                (0.0, 0.0)
            } else {
                (centre + origin(feature) / factor, factor * steps(feature))
            }
        };
        let (centres, factors) =
            scaler.centres.iter().zip(&scaler.factors).enumerate().map(entry).unzip();
        // A scaler that saturates is given no origin, and the same steps for every feature.
        let limit = scaler.limit.map_or(f64::INFINITY, |limit| f64::from(limit) * steps(0));
        Self { centres, factors, limit }
    }

    pub fn lanes<'a>(&'a self, raw: &'a [f32]) -> impl Iterator<Item = f64> + 'a {
        raw.iter()
            .zip(&self.centres)
            .zip(&self.factors)
            .map(|((&value, centre), factor)| (f64::from(value) - centre) * factor)
            .map(|lane| lane.clamp(-self.limit, self.limit))
    }

    /// The greatest offset, in steps.
    pub fn reach(&self) -> f64 {
        crate::data::statistics::peak(
            self.centres.iter().zip(&self.factors).map(|(centre, factor)| centre * factor),
        )
    }

    /// Rounds each factor to `bits` bits and each offset to a multiple of `unit`, and makes this
    /// grid the rounded one. Returns (offset / unit, multiplier, ceiling) for each feature.
    fn round(&mut self, bits: i32, unit: f64) -> Vec<(f64, f64, u8)> {
        let round = |(centre, factor): (&mut f64, &mut f64)| {
            if *factor <= 0.0 {
                return (0.0, 0.0, u8::MAX);
            }
            // Nudged, so that a multiplier never rounds up to the next power of two.
            let halvings = 15.0 - (*factor * (1.0 + 2f64.powi(-bits))).log2().floor();
            let ceiling = (f64::from(Scale::UNIT_CEILING) + halvings) as u8;
            let step = 2f64.powi(16 - bits + i32::from(Scale::UNIT_CEILING) - i32::from(ceiling));
            let multiplier = (*factor / step).round().clamp(1.0, 2f64.powi(bits) - 1.0);
            *factor = multiplier * step;
            let offset = -(*centre * *factor / unit).round();
            *centre = -offset * unit / *factor;
            (offset, multiplier, ceiling)
        };
        self.centres.iter_mut().zip(&mut self.factors).map(round).collect()
    }

    /// The scaler part, to which this grid is rounded.
    pub fn store(&mut self) -> Vec<u8> {
        let entry = |(offset, multiplier, ceiling): (f64, f64, u8)| Scale {
            offset: offset as i32,
            multiplier: multiplier as u16,
            ceiling: ceiling.into(),
        };
        bytemuck::cast_slice(&self.round(16, 1.0).into_iter().map(entry).collect::<Vec<_>>())
            .to_vec()
    }

    /// As [`store`](Self::store) in half the room; `None` if an entry does not fit.
    pub fn store_short(&mut self) -> Option<Vec<u8>> {
        let entry = |(offset, multiplier, ceiling): (f64, f64, u8)| {
            Some(ShortScale {
                offset: (offset as i64).try_into().ok()?,
                multiplier: multiplier as u8,
                ceiling,
            })
        };
        Some(
            bytemuck::cast_slice(
                &self.round(8, 16.0).into_iter().map(entry).collect::<Option<Vec<_>>>()?,
            )
            .to_vec(),
        )
    }
}
