//! A model's learned features, as the host builds and names them.

use svm_infer::format::bank::{BandFeature, Bank, BankHeader, Filter, Signal, Template};

/// The arrays of a [`Bank`], owned. The header's counts are filled in on storing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct OwnedBank {
    pub header: BankHeader,
    pub signals: Vec<(Signal, Vec<Filter>)>,
    pub band_features: Vec<BandFeature>,
    pub edges: Vec<u16>,
    pub templates: Vec<Template>,
}

/// One of a bank's features. Signals, filters and templates are given by their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BankFeature {
    Statistic { signal: usize, bit: u8 },
    Filter { signal: usize, filter: usize, output: u16 },
    Band(BandFeature),
    Template(usize),
}

impl OwnedBank {
    pub fn new(bank: &Bank<'_>, templates: &[Template]) -> Self {
        let mut filters = bank.filters.iter().copied();
        let with_filters =
            |signal: &Signal| (*signal, filters.by_ref().take(signal.filters.into()).collect());
        Self {
            header: *bank.header,
            signals: bank.signals.iter().map(with_filters).collect(),
            band_features: bank.band_features.to_vec(),
            edges: bank.edges.to_vec(),
            templates: templates.to_vec(),
        }
    }

    /// The part as it is stored.
    pub fn words(&self) -> Vec<u32> {
        let counted = |(signal, filters): &(Signal, Vec<Filter>)| Signal {
            filters: filters.len() as u16,
            ..*signal
        };
        let signals: Vec<Signal> = self.signals.iter().map(counted).collect();
        let filters: Vec<Filter> =
            self.signals.iter().flat_map(|own| own.1.iter().copied()).collect();
        let mut edges = self.edges.clone();
        edges.resize(edges.len().max(1), 0);
        let header = BankHeader {
            features: self.features().count() as u16,
            signals: signals.len() as u8,
            filters: filters.len() as u16,
            band_features: self.band_features.len() as u16,
            bands: (edges.len() - 1) as u8,
            templates: self.templates.len() as u8,
            analysed: self.band_features.iter().fold(0, |mask, own| mask | 1 << own.channel),
            ..self.header
        };
        let arrays: [&[u8]; 5] = [
            bytemuck::bytes_of(&header),
            bytemuck::cast_slice(&signals),
            bytemuck::cast_slice(&filters),
            bytemuck::cast_slice(&self.band_features),
            bytemuck::cast_slice(&edges),
        ];
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&arrays.concat());
        words.extend(bytemuck::cast_slice::<_, u32>(&self.templates));
        words
    }

    /// Frames in a window of this length. The bank must have bands.
    pub fn frames(&self, window: usize) -> usize {
        1 + (window - usize::from(self.header.frame)) / usize::from(self.header.step)
    }

    /// Every feature, in the device's order.
    pub fn features(&self) -> impl Iterator<Item = BankFeature> {
        let of_signals = self.signals.iter().enumerate().flat_map(|(signal, (own, filters))| {
            let bits = (0..4).filter(|bit| own.statistics >> bit & 1 != 0);
            let outputs = filters.iter().enumerate().flat_map(move |(filter, own)| {
                let outputs = [Filter::COUNT, Filter::POSITION]
                    .into_iter()
                    .filter(|output| own.form & output != 0);
                outputs.map(move |output| BankFeature::Filter { signal, filter, output })
            });
            bits.map(move |bit| BankFeature::Statistic { signal, bit }).chain(outputs)
        });
        let bands = self.band_features.iter().copied().map(BankFeature::Band);
        of_signals.chain(bands).chain((0..self.templates.len()).map(BankFeature::Template))
    }

    /// The bank that computes only the features whose places `is_kept` holds for.
    pub fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let mut bank = Self { band_features: Vec::new(), templates: Vec::new(), ..self.clone() };
        for (place, feature) in self.features().enumerate() {
            match feature {
                BankFeature::Band(own) => bank.band_features.extend(is_kept(place).then_some(own)),
                BankFeature::Template(own) => {
                    bank.templates.extend(is_kept(place).then_some(self.templates[own]))
                }
                _ if is_kept(place) => {}
                BankFeature::Statistic { signal, bit } => {
                    bank.signals[signal].0.statistics &= !(1 << bit)
                }
                BankFeature::Filter { signal, filter, output } => {
                    bank.signals[signal].1[filter].form &= !output
                }
            }
        }
        bank.signals.iter_mut().for_each(|own| own.1.retain(|filter| filter.features() != 0));
        bank.signals.retain(|(signal, filters)| signal.statistics != 0 || !filters.is_empty());
        if bank.band_features.is_empty() && bank.header.streamed == 0 {
            (bank.header.frame, bank.header.step, bank.edges) = (0, 0, Vec::new());
        }
        bank
    }

    /// A feature's name. `channel` names a channel, and `rate_hz` is the sensor's, if known.
    pub fn name(
        &self,
        feature: BankFeature,
        channel: impl Fn(usize) -> String,
        rate_hz: Option<f64>,
    ) -> String {
        let names = |sources: [u8; 3], joint: &str| {
            let sources = sources.into_iter().filter(|&source| source != Signal::UNUSED);
            sources.map(|source| channel(source.into())).collect::<Vec<_>>().join(joint)
        };
        let signal_name = |signal: usize| match self.signals[signal].0 {
            Signal { sources, is_magnitude: 0, .. } => names(sources, "+"),
            Signal { sources, .. } => format!("|{}|", names(sources, " ")),
        };
        match feature {
            BankFeature::Statistic { signal, bit } => {
                format!(
                    "{}.{}",
                    signal_name(signal),
                    ["mean", "spread", "min", "max"][usize::from(bit)]
                )
            }
            BankFeature::Filter { signal, filter, output } => {
                let (own, output) = (
                    self.signals[signal].1[filter],
                    if output == Filter::COUNT { "count" } else { "position" },
                );
                let ([a, b, c], step) = (own.taps(), 1 << own.level());
                format!(
                    "{}.shape{a}{b}{c}x{}x{step}>{}.{output}",
                    signal_name(signal),
                    own.spacing(),
                    own.threshold
                )
            }
            BankFeature::Template(own) => {
                format!("{}.template{}", names(self.templates[own].sources, "&"), own + 1)
            }
            BankFeature::Band(BandFeature { channel: index, band, summary }) => {
                // A bin reaches half its width to each side.
                let edge = |band: u8| {
                    (f64::from(self.edges[usize::from(band)]) - 0.5) / f64::from(self.header.frame)
                };
                let (rate, unit) = rate_hz.map_or((100.0, "%"), |rate| (rate, "Hz"));
                // Enough decimals to tell one bin from the next.
                let decimals =
                    (0.5 - (rate / f64::from(self.header.frame)).log10()).ceil().max(0.0) as usize;
                let [low, high] =
                    [band, band + 1].map(|band| format!("{:.decimals$}", rate * edge(band)));
                let summary = match ["mean", "spread", "peak", "change"].get(usize::from(summary)) {
                    Some(name) => (*name).to_owned(),
                    None => format!("part{}", summary - BandFeature::FIRST_PART + 1),
                };
                format!("{}.{low}-{high}{unit}.{summary}", channel(index.into()))
            }
        }
    }
}
