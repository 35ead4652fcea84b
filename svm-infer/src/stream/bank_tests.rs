//! Learned features against their definitions, and takes and frames as samples arrive.

use super::{Recording, Sensor, Window, level_words};
use crate::Error;
use crate::format::bank::{BandFeature, BankHeader, Filter, Signal, Template};
use crate::format::{Channel, Hops, Windowing};
use bytemuck::{bytes_of, cast_slice};

const CHANNELS: [Channel; 3] =
    [Channel { counts_per_unit: 1.0, zero: 0, features: 0, correlations: 0 }; 3];

fn windowing(window: usize, hop: usize) -> Windowing {
    Windowing { window: window as u16, hop: hop as u16, channels: 3, ..Windowing::default() }
}

fn words(
    header: BankHeader,
    signal: &[Signal],
    filters: &[Filter],
    bands: &[BandFeature],
    edges: &[u16],
) -> Vec<u32> {
    let statistics: u32 = signal.iter().map(|own| own.statistics.count_ones()).sum();
    let header = BankHeader {
        features: (statistics as usize
            + 2 * filters.len()
            + bands.len()
            + usize::from(header.templates)) as u16,
        signals: signal.len() as u8,
        filters: filters.len() as u16,
        band_features: bands.len() as u16,
        bands: edges.len() as u8 - 1,
        ..header
    };
    let bytes = [
        bytes_of(&header),
        cast_slice(signal),
        cast_slice(filters),
        cast_slice(bands),
        cast_slice(edges),
        &[0; 2],
    ]
    .concat();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Each ready window's last sample, from 1, and its features.
fn run(windowing: Windowing, bank: &[u32], samples: &[[i16; 3]]) -> Vec<(usize, Vec<i32>)> {
    let recording = Recording::with_bank(&windowing, &CHANNELS, bank, Hops::default()).unwrap();
    let mut memory = vec![0xAA; Window::memory_bytes(&recording, 0)];
    let sensor = Sensor { rate_hz: 0.0, counts_per_unit: &[1.0; 3] };
    let (mut window, mut found) =
        (Window::new(recording, sensor, 0, &mut memory).unwrap(), Vec::new());
    for (count, sample) in (1..).zip(samples) {
        if window.push(sample).unwrap() {
            window.compute_features().unwrap();
            found.push((count, window.features().to_vec()));
        }
    }
    found
}

fn noise(count: usize, size: i16, seed: u64) -> Vec<[i16; 3]> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| [(); 3].map(|()| random.i16(-size..=size))).collect()
}

/// The count and position of a filter's hits, one sample at a time.
fn pooled(mut signal: Vec<i32>, filter: Filter) -> [i32; 2] {
    for _ in 0..filter.level() {
        signal = signal.chunks(2).map(|pair| (pair[0] + pair[1]) >> 1).collect();
    }
    let length = signal.len() as i32;
    let output = |place: i32| -> i32 {
        let term = |tap: usize| {
            let at = (place + (tap as i32 - 4) * filter.spacing() as i32).clamp(0, length - 1);
            signal[at as usize] * if filter.taps().contains(&tap) { 2 } else { -1 }
        };
        (0..9).map(term).sum()
    };
    let hits = (0..length).filter(|&place| output(place) > filter.threshold.into());
    hits.fold([0, 0], |[count, sum], place| [count + 1, sum + 2 * place - (length - 1)])
}

/// A channel's values and slopes, as levels.
fn outlined(samples: &[i32]) -> [Vec<i32>; 2] {
    let fine: Vec<i32> = samples.iter().flat_map(|&sample| [sample; 32]).collect();
    let sums: Vec<i32> =
        fine.chunks(samples.len()).map(|own| own.iter().sum::<i32>() >> 5).collect();
    let mean = sums.iter().sum::<i32>() >> 5;
    let slope = |point: usize| sums[(point + 1).min(31)] - sums[point.saturating_sub(1)];
    [sums.iter().map(|sum| sum - mean).collect(), (0..32).map(slope).collect()].map(
        |all: Vec<i32>| {
            let half = (3 * all.iter().map(|own| own.abs()).sum::<i32>()) >> 8;
            let size = |own: i32| [1, 3, 5].iter().filter(|&&odd| own.abs() > odd * half).count();
            all.iter().map(|&own| own.signum() * size(own) as i32).collect()
        },
    )
}

#[test]
fn a_templates_feature_is_the_cost_of_its_best_path() {
    let mut random = fastrand::Rng::with_seed(1);
    for (window, size) in [(8, 100), (31, 0), (32, 2), (131, 3000), (4096, i16::MAX)] {
        let mut samples = noise(window + 5, size, 2);
        // The largest sums and slopes come from steps of full scale.
        samples
            .iter_mut()
            .enumerate()
            .for_each(|(at, own)| own[2] = if at & 256 == 0 { size } else { -size });
        let all = [[0, 1, 2], [0, 1, 2], [2, Signal::UNUSED, 0]].map(|sources| {
            (sources, core::array::from_fn(|_| [(); 6].map(|()| random.i8(-3..=3))))
        });
        let header = BankHeader { templates: 3, ..BankHeader::default() };
        let mut bank = words(header, &[], &[], &[], &[0]);
        bank.extend(cast_slice::<_, u32>(
            &all.map(|(sources, steps)| Template::new(sources, steps)),
        ));

        let expected = all.map(|(sources, steps)| {
            let value = |own: &[i16; 3], source: u8| {
                own.get(usize::from(source)).map_or(0, |&own| own.into())
            };
            let outlines = sources.map(|source| {
                outlined(&Vec::from_iter(samples[5..].iter().map(|own| value(own, source))))
            });
            let mut costs = [0; 13];
            for (step, levels) in steps.iter().enumerate() {
                let before = costs;
                for (place, cost) in costs.iter_mut().enumerate() {
                    let point = (2 * step + place).saturating_sub(6).min(31);
                    let term = |at: usize| {
                        let own = outlines[at % 3][at / 3][point];
                        own * (own - 2 * i32::from(levels[at]))
                    };
                    let near = &before[place.saturating_sub(1)..(place + 2).min(13)];
                    *cost = 54 + (0..6).map(term).sum::<i32>() + near.iter().min().unwrap();
                }
            }
            costs.into_iter().min().unwrap()
        });
        assert_eq!(run(windowing(window, 5), &bank, &samples)[1].1, expected, "{window}");
    }
}

#[test]
fn a_template_is_refused_if_it_overlaps_the_bank_or_has_a_level_or_channel_out_of_range() {
    let (windowing, good) = (windowing(40, 5), Template::new([0, 1, 2], [[3; 6]; _]));
    let opens = |template: Template, cut: usize| {
        let header = BankHeader { templates: 1, ..BankHeader::default() };
        let mut bank = words(header, &[], &[], &[], &[0]);
        bank.truncate(bank.len() - cut);
        bank.extend(cast_slice::<_, u32>(&[template]));
        Recording::with_bank(&windowing, &CHANNELS, &bank, Hops::default()).is_ok()
    };
    assert!(opens(good, 0) && !opens(good, 1));
    assert!(!opens(Template { sources: [0, 1, 3], ..good }, 0));
    assert!(!opens(Template { steps: [[0x07; 3]; _], ..good }, 0));
    assert!(!opens(Template { steps: [[0x70; 3]; _], ..good }, 0));
}

#[test]
fn shape_features_are_those_of_their_definition() {
    let mut random = fastrand::Rng::with_seed(1);
    for (window, halvings) in [(8, 2), (9, 0), (30, 1), (131, 3), (700, 5), (4096, 9)] {
        let mut filter = |level: u16| {
            let mut taps: Vec<u16> = random.choose_multiple(0..9, 3);
            taps.sort_unstable();
            let threshold = [0, random.i16(-8191..=8191) >> level, 8191, -8191][random.usize(..4)];
            Filter::new(taps.try_into().unwrap(), random.u16(1..=2), level, threshold)
        };
        let filters: Vec<Filter> =
            (0..12 * (halvings + 1)).map(|place| filter(place / 12)).collect();
        let sum = Signal {
            sources: [2, 0, Signal::UNUSED],
            shift: 3,
            floor: -16_000,
            filters: filters.len() as u16,
            ..Signal::default()
        };
        let header = BankHeader { halvings: halvings as u8, ..BankHeader::default() };
        let samples = noise(window + 5, i16::MAX, 2);
        let found =
            run(windowing(window, 5), &words(header, &[sum], &filters, &[], &[0]), &samples);

        let value =
            |[a, _, c]: &[i16; 3]| ((i32::from(*a) + i32::from(*c) + 16_000) >> 3).clamp(0, 4095);
        let mut signal: Vec<i32> = samples[5..].iter().map(value).collect();
        signal.resize(2 * level_words(window, halvings as u8), signal[window - 1]);
        let expected: Vec<i32> =
            filters.iter().flat_map(|&own| pooled(signal.clone(), own)).collect();
        assert_eq!(found[1], (window + 5, expected));
    }
}

#[test]
fn a_magnitude_is_within_a_count_or_two() {
    let magnitude =
        Signal { sources: [0, 1, 2], is_magnitude: 1, statistics: 15, ..Signal::default() };
    let bank = words(BankHeader::default(), &[magnitude], &[], &[], &[0]);
    let samples = [[i16::MIN; 3], [0; 3], [3000, -4000, 0], [0, 1200, 500]].repeat(2);
    let found = &run(windowing(8, 8), &bank, &samples)[0].1;
    let mean = (56_756 + 5000 + 1300) / 4;
    let expected = [mean, (56_756 - mean) / 2, 1, 56_756];
    assert!(found.iter().zip(expected).all(|(own, other)| own.abs_diff(other) <= 4), "{found:?}");
}

fn band_bank(header: BankHeader, edges: &[u16], summaries: u16) -> Vec<u32> {
    let of_band =
        |band: u8| (0..summaries).map(move |summary| BandFeature { channel: 1, band, summary });
    let features: Vec<BandFeature> = (0..edges.len() as u8 - 1).flat_map(of_band).collect();
    words(BankHeader { analysed: 0b110, ..header }, &[], &[], &features, edges)
}

#[test]
fn a_bands_level_is_that_of_a_tapered_fourier_transform() {
    for frame in [16, 256, 4096] {
        let edges = [1, 2, 3, frame / 4, frame / 4 + 1, frame / 2];
        let header = BankHeader { frame, step: frame, ..BankHeader::default() };
        let (length, samples) = (usize::from(frame), noise(frame.into(), i16::MAX, 3));
        let found = &run(windowing(length, 1), &band_bank(header, &edges, 1), &samples)[0].1;
        let energy = |bin: u16| {
            let term = |(place, sample): (usize, &[i16; 3])| {
                let turn = std::f64::consts::PI / length as f64;
                let value = f64::from(sample[1]) * (turn * (place as f64 + 0.5)).sin().powi(2);
                let (sin, cos) = (2.0 * turn * (place * usize::from(bin)) as f64).sin_cos();
                (value * cos, value * sin)
            };
            let (re, im) = samples
                .iter()
                .enumerate()
                .map(term)
                .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
            (re * re + im * im) * (16_384.0 / length as f64).powi(2)
        };
        for (&level, band) in found.iter().zip(edges.windows(2)) {
            let expected = 4.0 * (band[0]..band[1]).map(energy).sum::<f64>().log2();
            assert!(
                (-0.1..1.1).contains(&(expected - f64::from(level))),
                "{frame} {band:?}: {level} for {expected}"
            );
        }
    }
}

#[test]
fn frames_give_the_same_features_as_they_arrive_and_from_a_whole_window() {
    let header = BankHeader { frame: 64, step: 32, parts: 3, range: 12, ..BankHeader::default() };
    let samples = noise(1000, 5000, 4);
    let [held, streamed] = [0, 1].map(|streamed| {
        run(
            windowing(320, 96),
            &band_bank(BankHeader { streamed, ..header }, &[2, 5, 9, 32], 7),
            &samples,
        )
    });
    assert!(held.len() == 8 && held[0].1 != held[1].1);
    assert_eq!(held, streamed);
}

#[test]
fn a_take_starts_before_its_trigger_and_ends_a_window_later() {
    let mut samples = noise(3000, 10, 5);
    samples.iter_mut().for_each(|sample| sample[2] += 8000);
    [500, 1700]
        .into_iter()
        .for_each(|start| samples[start..start + 100].iter_mut().for_each(|own| own[1] += 900));
    let header = BankHeader {
        frame: 64,
        step: 32,
        trigger: 500,
        lead: 64,
        rest_shift: 10,
        ..BankHeader::default()
    };
    for (streamed, ends) in [(0, [757, 1957]), (1, [768, 1984])] {
        let bank = band_bank(BankHeader { streamed, ..header }, &[2, 9, 32], 4);
        let found = run(windowing(320, 320), &bank, &samples);
        assert_eq!(found.iter().map(|own| own.0).collect::<Vec<_>>(), ends);
        let untriggered = band_bank(BankHeader { trigger: 0, ..header }, &[2, 9, 32], 4);
        assert_eq!(
            found[1].1,
            run(windowing(320, 320), &untriggered, &samples[ends[1] - 320..])[0].1
        );
    }
}

#[test]
fn a_damaged_bank_is_refused_or_harmless() {
    let signal = Signal { sources: [0, 1, 2], statistics: 5, filters: 2, ..Signal::default() };
    let filters = [Filter::new([0, 4, 8], 2, 0, 7), Filter::new([1, 2, 3], 1, 2, -7)];
    let bands = [BandFeature { channel: 1, band: 1, summary: 5 }];
    let header = BankHeader {
        frame: 32,
        step: 16,
        parts: 2,
        halvings: 2,
        analysed: 2,
        trigger: 9,
        ..BankHeader::default()
    };
    let banks = [
        words(header, &[signal], &filters, &bands, &[2, 5, 16]),
        band_bank(BankHeader { streamed: 1, ..header }, &[2, 9], 6),
    ];
    let (mut random, samples, mut refused) =
        (fastrand::Rng::with_seed(6), noise(200, i16::MAX, 7), 0);
    for turn in 0..20_000 {
        let mut bank = banks[turn % 2].clone();
        for _ in 0..1 + turn % 3 {
            let word = random.usize(..bank.len());
            bank[word] ^= 1 << random.u32(..32);
        }
        match Recording::with_bank(&windowing(64, 16), &CHANNELS, &bank, Hops::default()) {
            Ok(_) => drop(run(windowing(64, 16), &bank, &samples)),
            Err(error) => refused += usize::from(error == Error::Malformed),
        }
    }
    assert!((5000..19_000).contains(&refused), "{refused}");
}
