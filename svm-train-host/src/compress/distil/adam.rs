//! The optimiser: Adam (Kingma and Ba, 2015).

/// Numbers learned with Adam (0.9, 0.99).
#[derive(Clone, Debug, Default)]
pub(super) struct Parameter {
    pub values: Vec<f32>,
    /// Zero holds them still.
    pub rate: f32,
    pub gradient: Vec<f32>,
    momentum: Vec<f32>,
    power: Vec<f32>,
    /// 0.9 and 0.99 to the number of updates.
    decays: (f32, f32),
}

impl Parameter {
    pub fn new(values: Vec<f32>, rate: f32) -> Self {
        let zeros = vec![0.0; values.len()];
        Self {
            values,
            rate,
            gradient: zeros.clone(),
            momentum: zeros.clone(),
            power: zeros,
            decays: (1.0, 1.0),
        }
    }

    #[inline(always)]
    pub fn update(&mut self, pace: f32) {
        self.decays = ((self.decays.0 * 0.9).max(1e-9), (self.decays.1 * 0.99).max(1e-9));
        let rate = pace * self.rate * (1.0 - self.decays.1).sqrt() / (1.0 - self.decays.0);
        for (((value, gradient), momentum), power) in
            self.values.iter_mut().zip(&self.gradient).zip(&mut self.momentum).zip(&mut self.power)
        {
            // The tiny terms keep an idle parameter's state from going subnormal, which is slow.
            let gradient = gradient + 1e-15;
            *momentum = 0.9 * *momentum + 0.1 * gradient;
            *power = 0.99 * *power + 0.01 * gradient * gradient + 1e-30;
            *value -= rate * *momentum / (power.sqrt() + 1e-8);
        }
    }
}
