//! A model's description of its recordings, and the memory that they need.

use super::Source;
use crate::Error;
use crate::format::bank::{Bank, BankHeader, Template};
use crate::format::load::{Parts, checked_cast};
use crate::format::{Channel, Hops, Windowing, feature, tag};
use crate::link::{self, Families, Id, StageSet};
use crate::memory::SLACK;

/// Rate, window, channels and choice of features, checked.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Recording<'a> {
    pub(crate) windowing: &'a Windowing,
    pub(crate) channels: &'a [Channel],
    pub(crate) hops: Hops,
    /// Empty without learned features.
    pub(crate) bank: &'a [u32],
}

impl<'a> Recording<'a> {
    /// Checks that the settings are within the format's limits and agree with each other.
    pub fn new(windowing: &'a Windowing, channels: &'a [Channel]) -> Result<Self, Error> {
        Self::with_bank(windowing, channels, &[], Hops::default())
    }

    /// The same, with the words of a [`Bank`] of learned features, or none, and with sums kept by hop.
    pub fn with_bank(
        windowing: &'a Windowing,
        channels: &'a [Channel],
        bank: &'a [u32],
        hops: Hops,
    ) -> Result<Self, Error> {
        let recording = Self { windowing, channels, hops, bank };
        Sizes::default().measure(&recording, &StageSet::ALL.families()).map(|()| recording)
    }

    /// A model's, which [`Sizes::measure`] has yet to check.
    #[inline(always)]
    pub(crate) fn of(parts: &Parts<'a>) -> Result<Self, Error> {
        let words = |tag: u8| checked_cast::<u32>(parts.bytes(tag));
        let (windowing, channels) =
            words(tag::RECORDING)?.split_first_chunk::<3>().ok_or(Error::NotAStreamModel)?;
        Ok(Self {
            windowing: bytemuck::must_cast_ref(windowing),
            channels: bytemuck::try_cast_slice(channels).or(Err(Error::Malformed))?,
            hops: bytemuck::must_cast(words(tag::HOPS)?.first().copied().unwrap_or(0)),
            bank: words(tag::BANK)?,
        })
    }

    /// Rate, window and hop.
    pub fn windowing(&self) -> &'a Windowing {
        self.windowing
    }

    /// The channels, in the order of a sample's values.
    pub fn channels(&self) -> &'a [Channel] {
        self.channels
    }

    /// What is kept of each hop.
    pub fn hops(&self) -> Hops {
        self.hops
    }

    /// The learned features, if there are any.
    #[inline(always)]
    pub fn bank(&self) -> Option<Bank<'a>> {
        Bank::new(self.bank)
    }

    /// The bank's templates.
    pub fn templates(&self) -> &'a [Template] {
        Template::all(self.bank).unwrap_or_default()
    }

    /// The start of the bank, which is quicker to find than all of it.
    #[inline(always)]
    pub(crate) fn header(&self) -> Option<&'a BankHeader> {
        self.bank.first_chunk::<{ size_of::<BankHeader>() / 4 }>().map(bytemuck::must_cast_ref)
    }

    /// How many features a window gives: its statistics, and then those of the bank.
    pub fn features(&self) -> usize {
        self.channels.iter().map(count).sum::<usize>() + self.bank_features()
    }

    #[inline(always)]
    fn bank_features(&self) -> usize {
        // A bank starts with its count.
        self.bank.first().map_or(0, |&word| word as u16 as usize)
    }
}

/// A channel's features.
#[inline(always)]
fn count(channel: &Channel) -> usize {
    let (mut bits, mut count) = ((channel.features, channel.correlations), 0);
    while bits.0 | bits.1 != 0 {
        (bits, count) = ((bits.0 >> 1, bits.1 >> 1), count + (bits.0 & 1) + (bits.1 & 1));
    }
    count as usize
}

/// The families that have memory of their own.
pub(crate) enum Table {
    Octaves,
    Bands,
    Takes,
}

impl Table {
    pub const COUNT: usize = 3;
}

/// What a stream needs. Arrays are counted in words.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Sizes {
    /// Samples that are kept of each channel, and the newest of them that sums are taken over.
    pub length: usize,
    pub span: usize,
    /// A bit for each family that the model has.
    pub families: usize,
    /// Bit c: channel c's samples are needed.
    pub used: usize,
    /// Bit c: a later channel is correlated with channel c.
    pub partners: usize,
    pub scratch: usize,
    pub tables: [usize; Table::COUNT],
    pub features: usize,
    pub history: usize,
    pub rows: usize,
    pub sources: usize,
    /// The sum of the arrays from `tables` on.
    pub words: usize,
    /// The words of `rows` that a prediction may work in: all or none.
    pub lent: usize,
}

impl Sizes {
    pub const WORDS: usize = size_of::<Self>() / size_of::<usize>();
    /// The families that need every sample of a window.
    const RAW: u16 = link::bit(Id::Crossings, true)
        | link::bit(Id::Octaves, true)
        | link::bit(Id::Segments, true)
        | link::bit(Id::Bands, true);

    /// Checks a recording, and that its families are linked, and fills in these empty sizes.
    #[inline(never)]
    pub fn measure(&mut self, recording: &Recording<'_>, linked: &Families) -> Result<(), Error> {
        let Recording { windowing, channels, hops, bank } = *recording;
        let &Windowing { window, hop, segments, .. } = windowing;
        let mut faults = 0;
        for (index, channel) in (0..).zip(channels) {
            faults |= channel.features.wrapping_shr(feature::FIRST_SEGMENT + u32::from(segments))
                | channel.correlations.wrapping_shr(index)
                | u32::from(channel.zero.unsigned_abs() > 1 << 24);
            let own = count(channel);
            self.features += own;
            self.used |= usize::from(own != 0).wrapping_shl(index) | channel.correlations as usize;
            self.partners |= channel.correlations as usize;
        }
        let mut needed = link::families(bytemuck::cast_slice(channels), bytemuck::cast_slice(bank));
        self.families = needed.into();
        self.span = if hops.past == 0 { window } else { hop }.into();
        self.length = if needed & Self::RAW == 0 { self.span } else { window.into() };
        let hops_fit = hops.past < Hops::MOST
            && hop.is_multiple_of(2)
            && u32::from(hop) * u32::from(hops.past + 1) == window.into()
            && (hops.dropped_bits == 0
                || (hops.dropped_bits <= 12 && window <= 1 << hops.dropped_bits));
        let is_valid = faults == 0
            && hop != 0
            && (1..=Windowing::MAX_CHANNELS.into()).contains(&channels.len())
            && usize::from(windowing.channels) == channels.len()
            && segments <= Windowing::MAX_SEGMENTS.min(window)
            && (hops == Hops::default() || (hops.past != 0 && hops_fit));
        is_valid.then_some(()).ok_or(Error::Malformed)?;

        let features = self.features + recording.bank_features();
        for family in linked {
            if needed & 1 != 0 {
                let family = family.ok_or(Error::WrongEngine)?;
                (family.measure)(recording, self).ok_or(Error::Malformed)?;
            }
            needed >>= 1;
        }
        // Only a family that takes its samples a step at a time can have a longer window.
        let held = if hops.past == 0 { self.length as u16 } else { window };
        if self.features != features || !Windowing::WINDOWS.contains(&held) {
            return Err(Error::Malformed);
        }
        let mut used = self.used;
        while used != 0 {
            (self.rows, used) = (self.rows + self.length.div_ceil(2), used & (used - 1));
        }
        self.history = usize::from(hops.past) * usize::from(hops.sums);
        self.sources = channels.len() * size_of::<Source>() / 4;
        let [a, b, c] = self.tables;
        self.words = a + b + c + self.features + self.history + self.rows + self.sources;
        // A ring of one hop is spent once that hop's sums are taken.
        let is_spent = hops.dropped_bits != 0 && self.length == self.span && self.scratch == 0;
        self.lent = if is_spent { self.rows } else { 0 };
        Ok(())
    }

    /// The whole memory, if `spare` bytes of it are to be free for other work between windows.
    #[inline(always)]
    pub fn bytes(&self, spare: usize) -> usize {
        SLACK + 4 * self.words + spare.max(4 * (self.scratch + self.lent)) - 4 * self.lent
    }
}
