//! The walk over coefficients that are listed by vector.

/// Calls `add` with each entry's sum, coefficient and value, and returns the entries of the values
/// that follow. An entry is (2 · output + 1 if it is the vector's last, coefficient).
#[inline(always)]
pub(crate) fn accumulate<'a, C: Copy, V: Copy, S>(
    entries: &'a [[C; 2]],
    values: &[V],
    sums: &mut [S],
    place: impl Fn(C) -> usize,
    add: impl Fn(&mut S, C, V),
) -> &'a [[C; 2]] {
    let (mut entries, mut values) = (entries.iter(), values);
    'vectors: while let Some(&value) = values.first() {
        let is_last = loop {
            let Some(&[own_place, coefficient]) = entries.next() else { break 'vectors };
            let own_place = place(own_place);
            if let Some(sum) = sums.get_mut(own_place / 2) {
                add(sum, coefficient, value);
            }
            // A host would mispredict where each vector ends, so it moves on by arithmetic.
            if own_place % 2 == 1 || !cfg!(target_os = "none") {
                break own_place % 2;
            }
        };
        values = values.get(is_last..).unwrap_or_default();
    }
    entries.as_slice()
}
