//! The walk over coefficients that are listed by vector.

/// Calls `add` with each entry's sum, coefficient and value, and returns the entries of the values
/// that follow. An entry is (2 · output + 1 if it is the vector's last, coefficient).
///
/// Vectors have different numbers of entries, so moving on by arithmetic spares a mispredicted branch.
#[inline(always)]
pub(crate) fn accumulate<'a, C: Copy, V: Copy, S>(
    entries: &'a [[C; 2]],
    values: &[V],
    sums: &mut [S],
    place: impl Fn(C) -> usize,
    add: impl Fn(&mut S, C, V),
) -> &'a [[C; 2]] {
    let (mut entries, mut vector) = (entries.iter(), 0);
    while let Some(&value) = values.get(vector)
        && let Some(&[own_place, coefficient]) = entries.next()
    {
        let own_place = place(own_place);
        if let Some(sum) = sums.get_mut(own_place / 2) {
            add(sum, coefficient, value);
        }
        vector += own_place % 2;
    }
    entries.as_slice()
}
