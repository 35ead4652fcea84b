//! Curves: the part that makes each feature from one input, before the scaler.
//!
//! The part is its [counts](counts), the stand-ins and then, for each feature, a [`Head`] and its
//! words. An input that no feature names is never read, and one may feed several, as a category does.

/// Stands for a missing cell, in an `f32` input to a model that was trained with some.
///
/// It is one particular NaN. Any other, such as a faulty calculation gives, is still an error.
pub const MISSING: f32 = f32::from_bits(MISSING_BITS);
pub(crate) const MISSING_BITS: u32 = 0x7FC0_4D53;

/// A curve's feature is its height times 2 to this.
pub const HEIGHT_BITS: u32 = 10;
/// The height for a missing value that says that the model knows of none.
pub const NO_HEIGHT: i8 = i8::MIN;
/// The bits of a knot that are those of an `f32`. The others are its height, an `i8`.
pub const PLACE_MASK: u32 = !0xFF;

/// Fraction bits of a stand-in's factor.
pub const FACTOR_BITS: u32 = 6;
/// The bits of an input's number in a head, and of their count in the part's first word.
pub(crate) const INPUT_MASK: u32 = 0x3FFF;
pub(crate) const SIGN: u32 = 1 << 31;
pub(crate) const INFINITY: u32 = 0x7F80_0000;

/// How a feature is made from its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Straight lines between `count` knots, level past the ends. `value` is the height for [`MISSING`].
    Curve,
    /// The input itself. If `count` is 1, a word follows that takes the place of [`MISSING`].
    Input,
    /// 1 if the input is the number `value`, and else 0. It should be one of `count` levels.
    Level,
    /// As `Level`, for a category that may also be [`MISSING`].
    LevelOrMissing,
}

/// The first word of a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// The input that it reads; 14 bits.
    pub input: u16,
    /// What it makes of that.
    pub kind: Kind,
    /// Words that follow, or a category's levels.
    pub count: u8,
    /// As the kind says.
    pub value: u8,
}

impl Head {
    /// As it is stored.
    pub const fn to_word(self) -> u32 {
        self.input as u32
            | (self.kind as u32) << 14
            | (self.count as u32) << 16
            | (self.value as u32) << 24
    }

    #[inline(always)]
    fn from_word(word: u32) -> Self {
        let kind = match word >> 14 & 3 {
            0 => Kind::Curve,
            1 => Kind::Input,
            2 => Kind::Level,
            _ => Kind::LevelOrMissing,
        };
        Self {
            input: (word & INPUT_MASK) as u16,
            kind,
            count: (word >> 16) as u8,
            value: (word >> 24) as u8,
        }
    }
}

/// The first word of the part. `stand_ins` is how many words of them each of the `features` has.
pub const fn counts(inputs: u16, stand_ins: u8, features: u16) -> u32 {
    inputs as u32 | (stand_ins as u32) << 14 | (features as u32) << 16
}

/// The part, read in place. As an iterator it gives each feature's head and words.
#[derive(Clone, Copy, Debug)]
pub struct Curves<'a> {
    /// How many inputs a prediction takes.
    pub inputs: u32,
    /// Words of stand-ins for each feature. Each has two: a feature's number and an `i8` factor.
    pub stand_in_words: usize,
    pub(crate) stand_ins: &'a [u32],
    words: &'a [u32],
}

impl<'a> Iterator for Curves<'a> {
    type Item = (Head, &'a [u32]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (&head, rest) = self.words.split_first()?;
        let head = Head::from_word(head);
        let length = if matches!(head.kind, Kind::Curve | Kind::Input) { head.count } else { 0 };
        let own;
        (own, self.words) = rest.split_at_checked(length.into())?;
        Some((head, own))
    }
}

impl<'a> Curves<'a> {
    /// `None` if the part is empty, or ends among its stand-ins.
    #[inline(always)]
    pub fn new(part: &'a [u32]) -> Option<Self> {
        let (&counts, rest) = part.split_first()?;
        let stand_in_words = (counts >> 14 & 3) as usize;
        let (stand_ins, words) = rest.split_at_checked(stand_in_words * (counts >> 16) as usize)?;
        Some(Self { inputs: counts & INPUT_MASK, stand_in_words, stand_ins, words })
    }

    /// Whether it makes just so many features, from inputs that exist, on knots that rise.
    pub fn is_sound(mut self, features: u32) -> bool {
        let inputs = self.inputs;
        let is_sound = |(head, words): (Head, &[u32])| {
            let mut last = -(INFINITY as i32);
            let rises = |&knot: &u32| {
                let before = core::mem::replace(&mut last, ordered(knot & PLACE_MASK));
                before < last && last < INFINITY as i32
            };
            u32::from(head.input) < inputs
                && match head.kind {
                    Kind::Curve => !words.is_empty() && words.iter().all(rises),
                    Kind::Input => words.len() < 2,
                    Kind::Level | Kind::LevelOrMissing => head.value < head.count,
                }
        };
        inputs as usize <= super::MAX_FEATURES
            && self.stand_ins.len() == self.stand_in_words * features as usize
            && (0..features).all(|_| self.next().is_some_and(is_sound))
            && self.words.is_empty()
    }
}

/// An integer that sorts as the `f32` with these bits does.
#[inline(always)]
pub(crate) fn ordered(bits: u32) -> i32 {
    with_sign(bits & !SIGN, bits)
}

#[inline(always)]
pub(crate) fn with_sign(size: u32, bits: u32) -> i32 {
    if bits & SIGN == 0 { size as i32 } else { -(size as i32) }
}
