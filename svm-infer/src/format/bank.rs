//! The learned features of a model of recordings: shape filters, bands of a spectrum, and templates.
//!
//! The part is a [`BankHeader`], its [`Signal`]s, their [`Filter`]s, the [`BandFeature`]s, the
//! bands' edges and the [`Template`]s. Features come in that order too.

use super::Windowing;
use bytemuck::{Pod, Zeroable};

/// The sizes and settings of a bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BankHeader {
    /// The features that the bank gives.
    pub features: u16,
    /// How many [`Filter`]s there are.
    pub filters: u16,
    /// How many [`BandFeature`]s there are.
    pub band_features: u16,
    /// Samples a frame, a power of two; 0 without bands.
    pub frame: u16,
    /// Samples from one frame's start to the next.
    pub step: u16,
    /// Samples of a take that come before its trigger is seen.
    pub lead: u16,
    /// How many [`Signal`]s there are.
    pub signals: u8,
    /// The most times that a signal is halved.
    pub halvings: u8,
    /// Bands of each frame.
    pub bands: u8,
    /// Equal parts of the window whose means can be features.
    pub parts: u8,
    /// If not 0, levels count from this far below the window's loudest, and stop at 0.
    pub range: u8,
    /// 1 if frames are analysed as samples arrive, and only one frame of samples is kept.
    pub streamed: u8,
    /// The resting level follows the samples with a time constant of 2 to this.
    pub rest_shift: u8,
    /// How many [`Template`]s there are.
    pub templates: u8,
    /// Bit c: channel c's frames are analysed.
    pub analysed: u32,
    /// A take starts when the channels' distances from rest add up to this many counts; 0 if windows
    /// come every hop.
    pub trigger: u32,
}

/// What shape filters look at: a channel, the sum of several, or the length of a three-axis vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Signal {
    /// Channels, or [`Signal::UNUSED`].
    pub sources: [u8; 3],
    /// 1 for the root of the sum of their squares; 0 for their sum.
    pub is_magnitude: u8,
    /// Right shift that fits it, less `floor`, into 0 to [`Signal::TOP`].
    pub shift: u8,
    /// Bits 0 to 3 ask for its mean, mean absolute deviation, least and greatest value.
    pub statistics: u8,
    /// How many of the next filters are this signal's.
    pub filters: u16,
    /// The value that becomes 0.
    pub floor: i32,
}

impl Signal {
    /// In place of a channel.
    pub const UNUSED: u8 = u8::MAX;
    /// The greatest value that filters see. Two such fit a word through all of a filter's sums.
    pub const TOP: i32 = 4095;

    /// These sources as bits, if all are channels.
    #[inline(always)]
    pub(crate) fn checked_channels(sources: &[u8; 3], windowing: &Windowing) -> Option<u32> {
        sources.iter().filter(|&&source| source != Self::UNUSED).try_fold(0, |all, &source| {
            (u16::from(source) < windowing.channels)
                .then_some(all | 1u32.wrapping_shl(source.into()))
        })
    }
}

/// A filter of nine taps, three of them 2 and the others −1, with a threshold on its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Filter {
    /// From bit 0: three bits for each of the taps a, b − 1 and c − 2; [`Filter::COUNT`];
    /// [`Filter::POSITION`]; the spacing less 1; and four bits of level.
    pub form: u16,
    /// Outputs above this are hits.
    pub threshold: i16,
}

impl Filter {
    /// The number of hits is a feature.
    pub const COUNT: u16 = 1 << 9;
    /// So is the sum of their distances from the window's middle.
    pub const POSITION: u16 = 1 << 10;
    /// The largest size of a threshold.
    pub const MOST_THRESHOLD: i16 = 8191;

    /// A filter that gives both features. The taps rise from 0 to 8, and the spacing is 1 or 2.
    pub const fn new([a, b, c]: [u16; 3], spacing: u16, level: u16, threshold: i16) -> Self {
        let taps = a & 7 | (b.wrapping_sub(1) & 7) << 3 | (c.wrapping_sub(2) & 7) << 6;
        let form = taps | Self::COUNT | Self::POSITION | (spacing >> 1 & 1) << 11 | level << 12;
        Self { form, threshold }
    }

    /// Which of the nine taps are 2.
    #[inline(always)]
    pub const fn taps(self) -> [usize; 3] {
        let form = self.form as usize;
        [form & 7, (form >> 3 & 7) + 1, (form >> 6 & 7) + 2]
    }

    /// Samples from one tap to the next.
    #[inline(always)]
    pub const fn spacing(self) -> usize {
        1 + (self.form as usize >> 11 & 1)
    }

    /// Times that the signal is halved first.
    #[inline(always)]
    pub const fn level(self) -> u32 {
        self.form as u32 >> 12
    }

    /// A number that only filters of the same level and spacing share.
    #[inline(always)]
    pub const fn grid(self) -> u16 {
        self.form >> 11
    }

    /// How many features it gives.
    pub const fn features(self) -> usize {
        (self.form & Self::COUNT != 0) as usize + (self.form & Self::POSITION != 0) as usize
    }
}

/// One number made of a band's level in each frame of the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BandFeature {
    /// The channel.
    pub channel: u8,
    /// The band.
    pub band: u8,
    /// One of the constants here, or [`BandFeature::FIRST_PART`] plus a part.
    pub summary: u16,
}

impl BandFeature {
    /// The sum of the levels.
    pub const MEAN: u16 = 0;
    /// The sum of their distances from their mean.
    pub const SPREAD: u16 = 1;
    /// The highest.
    pub const PEAK: u16 = 2;
    /// The sum of their distances from the one before.
    pub const CHANGE: u16 = 3;
    /// The sum of those in the first part of the window.
    pub const FIRST_PART: u16 = 4;
}

/// A typical movement of up to three channels. Its feature is the window's distance from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Template {
    /// Channels, or [`Signal::UNUSED`].
    pub sources: [u8; 3],
    /// Zero.
    pub spare: u8,
    /// For each step and source, 3 + the level of its value, and from bit 4 the same of its slope.
    pub steps: [[u8; 3]; Template::STEPS],
}

impl Template {
    /// The steps of a template.
    pub const STEPS: usize = 16;
    /// The points of a window's outline.
    pub const POINTS: usize = 2 * Self::STEPS;
    /// A step may be matched this many points early or late.
    pub const SWAY: usize = 6;
    /// The points that a step may be matched with.
    pub const PLACES: usize = 2 * Self::SWAY + 1;
    /// The points of an outline, with its ends repeated as far as a step may sway.
    pub const OUTLINE: usize = Self::POINTS + 2 * Self::SWAY;
    /// Levels run from minus this to this.
    pub const TOP: i32 = 3;

    /// From each step's levels: three values, and then three slopes.
    pub fn new(sources: [u8; 3], levels: [[i8; 6]; Self::STEPS]) -> Self {
        let stored = |level: i8| (i32::from(level).clamp(-Self::TOP, Self::TOP) + Self::TOP) as u8;
        let step = |own: [i8; 6]| [0, 1, 2].map(|at| stored(own[at]) | stored(own[at + 3]) << 4);
        Self { sources, spare: 0, steps: levels.map(step) }
    }

    #[inline(always)]
    pub(crate) fn has_valid_levels(&self) -> bool {
        let most = 2 * Self::TOP as u8;
        self.steps.as_flattened().iter().all(|both| both & 15 <= most && both >> 4 <= most)
    }

    /// A number that only templates of the same sources share.
    #[inline(always)]
    pub(crate) fn key(&self) -> u32 {
        let [a, b, c] = self.sources;
        u32::from_le_bytes([a, b, c, self.spare])
    }

    /// The templates that a bank's words end with; `None` if it is too short for them.
    #[inline(always)]
    pub fn all(bank: &[u32]) -> Option<&[Self]> {
        let count = usize::from(take::<BankHeader>(&mut &*bank, 1)?.first()?.templates);
        let start = bank.len().checked_sub(count * size_of::<Self>() / 4)?;
        take(&mut bank.get(start..)?, count)
    }
}

/// A bank's arrays, but for its templates, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Bank<'a> {
    /// Sizes and settings.
    pub header: &'a BankHeader,
    /// What the filters look at.
    pub signals: &'a [Signal],
    /// Each signal's filters, by rising level.
    pub filters: &'a [Filter],
    /// Grouped by channel.
    pub band_features: &'a [BandFeature],
    /// Band b has the bins from edge b up to but not edge b + 1.
    pub edges: &'a [u16],
}

impl<'a> Bank<'a> {
    /// Samples that a frame may have.
    pub const FRAMES: core::ops::RangeInclusive<u16> = 16..=4096;
    /// Most bands.
    pub const MAX_BANDS: u8 = 128;
    /// Most frames in a window.
    pub const MAX_FRAMES: usize = 512;

    /// Divides the part into its arrays; `None` if it is too short for them.
    #[inline(never)]
    pub fn new(mut words: &'a [u32]) -> Option<Self> {
        let header: &BankHeader = take(&mut words, 1)?.first()?;
        Some(Self {
            header,
            signals: take(&mut words, header.signals.into())?,
            filters: take(&mut words, header.filters.into())?,
            band_features: take(&mut words, header.band_features.into())?,
            edges: bytemuck::try_cast_slice(words).ok()?.get(..=header.bands.into())?,
        })
    }

    /// If no arithmetic on its signals and filters can overflow, how many features they give and
    /// the channels that they use, as bits.
    #[inline(always)]
    pub(crate) fn checked_shapes(&self, windowing: &Windowing) -> Option<(usize, u32)> {
        let (header, mut filters) = (self.header, self.filters);
        let (mut features, mut used) = (0, 0u32);
        for signal in self.signals {
            used |= Signal::checked_channels(&signal.sources, windowing)?;
            let mut level = 0;
            for filter in filters.split_off(..signal.filters.into())? {
                let fits = filter.taps()[2] <= 8
                    && (level..=header.halvings.into()).contains(&filter.level())
                    && filter.threshold.unsigned_abs() <= Filter::MOST_THRESHOLD as u16;
                fits.then_some(())?;
                (features, level) = (features + filter.features(), filter.level());
            }
            (signal.shift < 16 && signal.floor.unsigned_abs() <= 1 << 20).then_some(())?;
            features += (0..4).filter(|bit| signal.statistics >> bit & 1 != 0).count();
        }
        (header.halvings <= 9 && header.streamed == 0).then_some((features, used))
    }

    /// Whether its bands suit these windows.
    #[inline(always)]
    pub(crate) fn bands_fit(&self, windowing: &Windowing) -> bool {
        let header @ &BankHeader { frame, step, .. } = self.header;
        let feature_fits = |feature: &BandFeature| {
            header.analysed.checked_shr(feature.channel.into()).is_some_and(|mask| mask & 1 != 0)
                && feature.band < header.bands
                && feature.summary < BandFeature::FIRST_PART + u16::from(header.parts)
        };
        // Frames that come as samples arrive must line up with every window.
        let grid =
            if header.streamed == 0 { 0 } else { windowing.window | windowing.hop | header.lead };
        Self::FRAMES.contains(&frame)
            && header.streamed <= 1
            && frame.is_power_of_two()
            && step.is_power_of_two()
            && (2..=frame).contains(&step)
            && frame <= windowing.window
            && grid & (step - 1) == 0
            && self.frames(windowing) <= Self::MAX_FRAMES
            && header.bands <= Self::MAX_BANDS
            && header.analysed.checked_shr(windowing.channels.into()).unwrap_or(0) == 0
            // The slice's own method links a panic.
            && self.edges.iter().is_sorted()
            && self.edges.last() <= Some(&(frame / 2))
            && self.band_features.iter().all(feature_fits)
    }

    /// Frames in a window; 0 without bands. The last ends where the window does.
    pub fn frames(&self, windowing: &Windowing) -> usize {
        let BankHeader { frame, step, .. } = *self.header;
        match windowing.window.checked_sub(frame).filter(|_| frame != 0) {
            Some(rest) => 1 + usize::from(rest.wrapping_shr(step.trailing_zeros())),
            None => 0,
        }
    }
}

#[inline(always)]
fn take<'a, T: Pod>(words: &mut &'a [u32], count: usize) -> Option<&'a [T]> {
    bytemuck::try_cast_slice(words.split_off(..count * size_of::<T>() / 4)?).ok()
}
