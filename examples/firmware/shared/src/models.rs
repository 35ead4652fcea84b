//! Where the firmware's models are.

/// A stored model is used if it is whole and suits the sensor, and the built-in one otherwise.
#[derive(Clone, Copy)]
pub struct Models {
    pub built_in: &'static [u8],
    pub stored: &'static [u8],
}

impl Models {
    /// `model.svm`, and whatever is in the `MODEL` region of the board's memory.x.
    pub fn in_flash() -> Self {
        Self::with_built_in(svm_infer::include_model!("../model.svm"))
    }

    /// Another built-in model, and the same region.
    pub fn with_built_in(built_in: &'static [u8]) -> Self {
        unsafe extern "C" {
            static _model_start: [u8; 0];
            static _model_end: [u8; 0];
        }
        let (start, end) = ((&raw const _model_start).addr(), (&raw const _model_end).addr());
        // SAFETY: memory.x sets this flash aside, and nothing writes it while the firmware runs.
        let stored = unsafe { core::slice::from_raw_parts(start as *const u8, end - start) };
        Self { built_in, stored }
    }
}
