//! What each feature of a pool costs, in about the instructions of a Cortex-M0.
//!
//! These steer the selection only. A model's limits are held by the measured cost model.

use crate::data::{BankFeature, Layout};
use std::collections::HashMap;
use svm_infer::format::feature;
use svm_infer::stream::level_words;

/// Dear work, such as a sound's frames, serves many features, so the first must not bear it all.
const MOST_PRICE: f32 = 50.0;

/// Work that several features can share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Statistic(usize, u32),
    Octaves(usize),
    Signal(usize),
    Pyramid(usize),
    Level(usize, u32, usize),
    Filter(usize, usize),
    Frames(u8),
}

pub struct Prices {
    /// For each feature, the places in `costs` of the work that it needs.
    needs: Vec<Vec<usize>>,
    /// In allowances; 0 once a chosen feature has paid for it.
    costs: Vec<f32>,
}

impl Prices {
    /// A feature that takes `allowance` instructions costs as much as two that take none.
    pub fn new(layout: &Layout, allowance: f32) -> Self {
        let (window, span) = (usize::from(layout.windowing.window), layout.span());
        let transform = |length: usize| 13 * length * length.ilog2() as usize + 30 * length;
        let of_statistic = |(channel, bit): (usize, u32)| match bit {
            _ if 1u64 << bit & u64::from(feature::BANDS) != 0 => {
                (Work::Octaves(channel), transform(window.next_power_of_two()))
            }
            0 | 2 | 3 => (Work::Statistic(channel, bit), 0),
            feature::FIRST_SEGMENT..32 => (Work::Statistic(channel, bit), 300 + window / 2),
            _ => (Work::Statistic(channel, bit), 400 + 8 * span),
        };
        let mut all: Vec<Vec<(Work, usize)>> =
            layout.feature_bits().map(|own| vec![of_statistic(own)]).collect();
        if let Some(bank) = &layout.bank {
            let (header, words) = (bank.header, level_words(span, bank.header.halvings));
            let gather = |signal: usize| {
                let own = bank.signals[signal].0;
                let sources = own.sources.iter().filter(|&&source| source != u8::MAX).count();
                (Work::Signal(signal), span * (8 * sources + 70 * usize::from(own.is_magnitude)))
            };
            all.extend(bank.features().map(|feature| match feature {
                BankFeature::Statistic { signal, .. } => vec![gather(signal)],
                BankFeature::Filter { signal, filter, .. } => {
                    let own = bank.signals[signal].1[filter];
                    let length = words >> own.level();
                    vec![
                        gather(signal),
                        (Work::Pyramid(signal), 30 * words),
                        (Work::Level(signal, own.level(), own.spacing()), 500 + 15 * length),
                        (Work::Filter(signal, filter), 120 + 14 * length),
                    ]
                }
                // They are kept whatever they cost.
                BankFeature::Template(_) => Vec::new(),
                BankFeature::Band(own) => {
                    let frames = bank.frames(window);
                    vec![(Work::Frames(own.channel), frames * transform(header.frame.into()))]
                }
            }));
        }
        let (mut places, mut costs) = (HashMap::new(), Vec::new());
        let mut place = |&(work, cost): &(Work, usize)| {
            *places.entry(work).or_insert_with(|| {
                costs.push(cost as f32 / allowance);
                costs.len() - 1
            })
        };
        let needs = all.iter().map(|works| works.iter().map(&mut place).collect()).collect();
        Self { needs, costs }
    }

    /// 1 for a feature whose work is all paid for.
    pub fn price(&self, feature: usize) -> f32 {
        let unpaid: f32 = self.needs[feature].iter().map(|&work| self.costs[work]).sum();
        (1.0 + unpaid).min(MOST_PRICE)
    }

    /// Pays for a feature's work.
    pub fn take(&mut self, feature: usize) {
        self.needs[feature].iter().for_each(|&work| self.costs[work] = 0.0);
    }
}
