//! Notices inputs that are far from all training data.
//!
//! The model holds boxes round its training data. An input's distance from a box is the sum, over
//! the features, of the square of how far it lies outside. A small fixed-point model may have
//! no room for a box, and then the origin stands in for one.

/// The distance to the first box found within `limit`, or `None` if all are further. Each box is
/// a (low, high) for every lane.
#[inline(always)]
pub fn distance_within<T: Copy>(
    limit: u32,
    mut boxes: &[[i8; 2]],
    lanes: &[T],
    units: impl Fn(T) -> i32,
) -> Option<u32> {
    let spend = |left: u32, gap: u32| left.checked_sub(gap.min(0xFFFF).pow(2));
    loop {
        let bounds = boxes.split_off(..lanes.len())?;
        let left = lanes.iter().zip(bounds).try_fold(limit, |left, (&lane, &[low, high])| {
            let (value, low, high) = (units(lane), i32::from(low), i32::from(high));
            let nearest = if value < low {
                low
            } else if value > high {
                high
            } else {
                return Some(left);
            };
            spend(left, value.abs_diff(nearest))
        });
        if let Some(left) = left {
            return Some(limit - left);
        }
    }
}
