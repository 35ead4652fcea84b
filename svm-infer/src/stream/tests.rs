//! Features against their definitions in f64, and the window's bookkeeping.

use super::smoothing::Smoothing;
use super::{Recording, Sensor, Trigger, Window};
use crate::Error;
use crate::format::{Channel, Hops, Windowing, feature};
use crate::link::{Families, StageSet};

const FAMILIES: Families = StageSet::ALL.families();
const SEGMENTS: usize = 3;

fn settings(window: usize, channels: usize) -> (Windowing, Vec<Channel>) {
    let windowing = Windowing {
        rate_millihertz: 50_000,
        window: window as u16,
        hop: 4,
        channels: channels as u16,
        segments: SEGMENTS as u16,
    };
    let features = (1 << (feature::FIRST_SEGMENT as usize + SEGMENTS)) - 1;
    let channel = |index| Channel {
        counts_per_unit: 100.0,
        zero: 0,
        features,
        correlations: (1u32 << index) - 1,
    };
    (windowing, (0..channels).map(channel).collect())
}

fn with_window<T>(
    window: usize,
    counts_per_unit: &[f32],
    test: impl FnOnce(&mut Window<'_>) -> T,
) -> T {
    let (windowing, channels) = settings(window, counts_per_unit.len());
    let recording = Recording::new(&windowing, &channels).unwrap();
    // The buffer's address must not matter, so each length of window gets another.
    let mut memory = vec![0xAA; Window::memory_bytes(&recording, 0) + window % 8];
    test(
        &mut Window::new(
            recording,
            Sensor { rate_hz: 50.0, counts_per_unit },
            0,
            &mut memory[window % 8..],
        )
        .unwrap(),
    )
}

fn mean(x: &[f64]) -> f64 {
    x.iter().sum::<f64>() / x.len() as f64
}

fn covariance(x: &[f64], y: &[f64]) -> f64 {
    let (x_mean, y_mean) = (mean(x), mean(y));
    x.iter().zip(y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum::<f64>() / x.len() as f64
}

fn band_rms(x: &[f64], band: usize) -> f64 {
    let (length, level) = (x.len().next_power_of_two(), mean(x));
    let bins = if band == 0 { 1 } else { (length >> (6 - band)) + 1 }..=length >> (5 - band);
    let energy = |bin: usize| {
        let turn = |t: usize| std::f64::consts::TAU * (bin * t % length) as f64 / length as f64;
        let part = |wave: fn(f64) -> f64| {
            x.iter().enumerate().map(|(t, x)| (x - level) * wave(turn(t))).sum::<f64>()
        };
        (part(f64::cos).powi(2) + part(f64::sin).powi(2))
            * if 2 * bin == length { 1.0 } else { 2.0 }
    };
    (bins.map(energy).sum::<f64>() / (length * x.len()) as f64).sqrt()
}

/// Each feature's exact value and the error allowed.
fn definitions(channels: &[Vec<f64>]) -> Vec<(f64, f64)> {
    let mut all = Vec::new();
    for (index, x) in channels.iter().enumerate() {
        let (level, deviation) = (mean(x), covariance(x, x).sqrt());
        let crossings = x.windows(2).filter(|pair| (pair[0] < level) != (pair[1] < level)).count();
        all.extend([(256.0 * level, 1.0), (256.0 * deviation, 1.0 + 0.03 * deviation)]);
        all.extend([f64::min, f64::max].map(|pick| (x.iter().copied().reduce(pick).unwrap(), 0.0)));
        all.push((crossings as f64, 0.0));
        all.extend((0..5).map(|band| {
            let rms = band_rms(x, band);
            (
                65_536.0 * (1.0 + rms).log2(),
                65_536.0 * (0.001 + (0.1 + 1e-4 * deviation) / (1.0 + rms)),
            )
        }));
        all.extend((0..SEGMENTS).map(|part| {
            (256.0 * mean(&x[part * x.len() / SEGMENTS..(part + 1) * x.len() / SEGMENTS]), 1.0)
        }));
        all.extend(channels[..index].iter().map(|y| {
            let spreads = deviation * covariance(y, y).sqrt();
            (if spreads == 0.0 { 0.0 } else { 16_384.0 * covariance(x, y) / spreads }, 3.0)
        }));
    }
    all
}

#[test]
fn features_match_their_definitions() {
    let mut random = fastrand::Rng::with_seed(4);
    for length in [8, 9, 16, 26, 35, 60, 61, 70, 119, 128, 1000, 4096] {
        let sample = |t: usize| {
            let tone = (9000.0 * (t as f64 * 0.3).sin()) as i16;
            let square = if t.is_multiple_of(2) { 32_767 } else { -32_767 };
            [tone + random.i16(-300..300) - 7000, random.i16(-32_767..), square, 1234, tone / 2]
        };
        // More than a window, so that the ring has turned.
        let samples: Vec<[i16; 5]> = (0..length + 5).map(sample).collect();
        let found = with_window(length, &[100.0; 5], |window| {
            samples.iter().for_each(|sample| _ = window.push(sample).unwrap());
            assert_eq!(window.compute_features(), Ok(true));
            window.features().to_vec()
        });
        let channels: Vec<Vec<f64>> =
            (0..5).map(|c| samples[5..].iter().map(|sample| sample[c].into()).collect()).collect();
        let expected = definitions(&channels);
        assert_eq!(found.len(), expected.len());
        for (index, (&found, (exact, allowed))) in found.iter().zip(expected).enumerate() {
            assert!(
                (f64::from(found) - exact).abs() <= allowed,
                "window {length}, feature {index}: {found} for {exact}"
            );
        }
    }
}

#[test]
fn another_scale_is_converted_alike_for_every_sample_type() {
    fn features<I: crate::Input>(counts_per_unit: f32, convert: fn(i16) -> I) -> Vec<i32> {
        with_window(16, &[counts_per_unit], |window| {
            (0..16)
                .for_each(|t: i16| _ = window.push(&[convert(t * t * 37 % 1001 - 500)]).unwrap());
            assert_eq!(window.compute_features(), Ok(false));
            window.features().to_vec()
        })
    }
    assert_eq!(features(400.0, |x| 4 * x), features(100.0, |x| x));
    assert_eq!(features(1.0, |x| f32::from(x) / 100.0), features(100.0, |x| x));
    assert_eq!(features(33.3, |x| x), features(33.3, f32::from));
    assert_eq!(features(33.3, |x| x), features(33.3, i32::from));
}

#[test]
fn windows_come_every_hop_and_start_again_after_a_gap() {
    with_window(8, &[100.0], |window| {
        let ready = |window: &mut Window<'_>| {
            (1..=17).filter(|_| window.push(&[1i16]).unwrap()).collect::<Vec<_>>()
        };
        assert_eq!(ready(window), [8, 12, 16]);
        assert_eq!(window.push(&[f32::NAN]), Err(Error::NotANumber));
        assert_eq!(window.compute_features(), Err(Error::WindowNotFull));
        assert_eq!(ready(window), [8, 12, 16]);
        assert_eq!(window.push(&[1i16, 2]), Err(Error::InputCount { expected: 1 }));
    });
}

#[test]
fn a_trigger_takes_one_window_from_the_first_motion() {
    with_window(8, &[100.0; 2], |window| {
        assert_eq!(
            window.0.set_trigger(&FAMILIES, Trigger { threshold: f32::NAN, channels: 1 }),
            Err(Error::BadSetting)
        );
        window.0.set_trigger(&FAMILIES, Trigger { threshold: 250.0, channels: 1 }).unwrap();
        let sample = |t| [if t == 20 || t == 50 { -250i16 } else { 100 }, 9000];
        assert_eq!(
            (0..80).filter(|&t| window.push(&sample(t)).unwrap()).collect::<Vec<_>>(),
            [27, 57]
        );
        window.compute_features().unwrap();
        assert_eq!(window.features()[2..4], [-250, 100]);
    });
}

#[test]
fn another_rate_channel_count_or_too_little_memory_is_an_error() {
    let (windowing, channels) = settings(8, 2);
    let recording = Recording::new(&windowing, &channels).unwrap();
    let needed = Window::memory_bytes(&recording, 0);
    let open = |rate_hz, counts_per_unit: &[f32], bytes| {
        Window::new(recording, Sensor { rate_hz, counts_per_unit }, 0, &mut vec![0; bytes]).err()
    };
    assert_eq!(open(50.9, &[1.0; 2], needed), None);
    assert_eq!(
        open(52.0, &[1.0; 2], needed),
        Some(Error::WrongRate { expected_millihertz: 50_000 })
    );
    assert_eq!(open(50.0, &[1.0; 3], needed), Some(Error::InputCount { expected: 2 }));
    assert_eq!(open(50.0, &[1.0, 0.0], needed), Some(Error::BadSetting));
    assert_eq!(
        open(50.0, &[1.0; 2], needed - 1),
        Some(Error::BufferTooSmall { needed: needed as u32 })
    );
}

#[test]
fn smoothing_hides_blips_and_follows_a_change_half_its_length_late() {
    let mut smoothing = Smoothing::over(5).unwrap();
    let shown = [0, 0, 0, 1, 0, 0, 0, 2, 2, 2, 2].map(|class| smoothing.vote(class));
    assert_eq!(shown, [0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2]);
    assert!(Smoothing::over(16).is_none());
}

#[test]
fn sums_kept_by_hop_give_the_whole_windows_features_in_less_memory() {
    let mut random = fastrand::Rng::with_seed(5);
    let summable = feature::MEAN | feature::DEVIATION | feature::MIN | feature::MAX;
    for (window, hop, features) in [(128, 32, summable), (4096, 256, summable), (24, 12, 0x1FFF)] {
        let windowing = Windowing { hop, ..settings(window, 4).0 };
        // The second channel is ignored, and the first only correlated with.
        let channels = [(0, 0), (0, 0), (features, 1), (feature::MAX, 0b101)].map(
            |(features, correlations)| Channel {
                counts_per_unit: 1.0,
                zero: 0,
                features,
                correlations,
            },
        );
        let mut sample = |t: usize| {
            let size = if t == 2 * window { i16::MAX } else { 30_000 };
            [size, i16::MIN, random.i16(-30_000..30_000), random.i16(-9..9) - 20_000]
        };
        let samples: Vec<[i16; 4]> = (0..4 * window).map(&mut sample).collect();
        let run = |past: u8| {
            let hops = Hops { past, dropped_bits: 0, sums: 18 * u16::from(past != 0) };
            let recording = Recording::with_bank(&windowing, &channels, &[], hops).unwrap();
            let mut memory = vec![0xAA; Window::memory_bytes(&recording, 0)];
            let (bytes, sensor) =
                (memory.len(), Sensor { rate_hz: 50.0, counts_per_unit: &[1.0; 4] });
            let (mut window, mut found) =
                (Window::new(recording, sensor, 0, &mut memory).unwrap(), Vec::new());
            for (t, sample) in samples.iter().enumerate() {
                // Some windows are passed over, and the others are asked for twice.
                if window.push(sample).unwrap() && t % 3 != 0 {
                    window.compute_features().unwrap();
                    found.push((window.compute_features().unwrap(), window.features().to_vec()));
                }
            }
            (found, bytes)
        };
        let (whole, by_hop) = (run(0), run((window as u16 / hop - 1) as u8));
        assert_eq!(whole.0, by_hop.0);
        assert!([false, true].iter().all(|&clipped| whole.0.iter().any(|own| own.0 == clipped)));
        assert!(by_hop.1 < whole.1 || features != summable);
    }
}

#[test]
fn a_short_is_converted_as_the_same_float_is_at_every_gain() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let counts_per_unit = random.f32().exp2() * 2f32.powi(random.i32(-24..24));
        let channel =
            Channel { counts_per_unit, zero: random.i32(-70_000..70_000), ..Channel::default() };
        let mut source: crate::features::Source = bytemuck::Zeroable::zeroed();
        source.set_gain(&channel, 1.0).unwrap();
        let value = random.i16(..) >> random.u32(..16);
        assert_eq!(source.convert(value), source.convert(f32::from(value)), "{value} {channel:?}");
    }
}
