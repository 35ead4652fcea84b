//! Instructions for each kind of work on m0, m3, m4f, m7, m33 and m55.
//! Written by `cargo xtask bench costs`.

#[rustfmt::skip]
pub(super) const RATES: &[(&str, [f64; 6])] = &[
];
