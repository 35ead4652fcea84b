//! The C library's predictions for rows of a table.

use super::{Answer, Handle, Loaded, array, array_mut};
use core::mem::MaybeUninit;
use core::slice;

macro_rules! predict_from {
    ($type:ty, $predict:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $predict(
            model: Option<&'static Handle<Loaded>>,
            features: *const $type,
            count: usize,
            buffer: *mut u8,
            buffer_bytes: usize,
            answer: Option<&mut MaybeUninit<Answer>>,
        ) -> i32 {
            // SAFETY: the header's contract.
            unsafe { predict(model, features, count, buffer, buffer_bytes, answer) }
        }
    };
}
predict_from!(f32, microsvm_predict_f32);
predict_from!(i32, microsvm_predict_i32);
predict_from!(i16, microsvm_predict_i16);

/// # Safety
///
/// The header's contract.
#[inline(always)]
unsafe fn predict<I: svm_infer::Input + 'static>(
    model: Option<&'static Handle<Loaded>>,
    features: *const I,
    count: usize,
    buffer: *mut u8,
    buffer_bytes: usize,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> i32 {
    if size_of::<I>() == 2
        && let Ok(Loaded { direct, .. }) = Handle::get(model)
        && count == direct.weights.len()
        && count != 0
        && buffer_bytes as isize >= 8
        && !(features.is_null() || buffer.is_null())
        && let Some(answer) = answer
    {
        // SAFETY: the caller's promise. Only `i16` has this size here.
        let (score, class) =
            direct.predict(unsafe { slice::from_raw_parts(features.cast(), count) });
        let scores = buffer.map_addr(|start| (start + 3) & !3).cast::<u32>();
        // SAFETY: that is aligned, and within the buffer's first eight bytes.
        unsafe { scores.write(score as u32) };
        let (clipped, unfamiliar, score_bits) = (false, false, direct.score_bits);
        answer.write(Answer {
            class,
            clipped,
            unfamiliar,
            score_bits,
            scores,
            score_count: 1,
            prediction: None,
        });
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { predict_by_stages(model, features, count, buffer, buffer_bytes, answer) }
}

/// Apart, so that a direct prediction has no large frame to set up.
///
/// # Safety
///
/// The header's contract.
#[inline(never)]
unsafe fn predict_by_stages<I: svm_infer::Input + 'static>(
    model: Option<&'static Handle<Loaded>>,
    features: *const I,
    count: usize,
    buffer: *mut u8,
    buffer_bytes: usize,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> i32 {
    Answer::fill(answer, || {
        // SAFETY: the caller's promise.
        let (features, buffer) =
            unsafe { (array(features, count)?, array_mut(buffer, buffer_bytes)?) };
        Ok(Handle::get(model)?.model.predict_by_stages(features, buffer)?)
    })
}
