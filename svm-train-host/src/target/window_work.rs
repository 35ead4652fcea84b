//! Counts the work that turns one hop's samples into features.

use super::Work;
use crate::data::{Layout, OwnedBank};
use svm_infer::format::bank::{BandFeature, Filter, Signal};
use svm_infer::format::feature;
use svm_infer::stream::level_words;

/// Pushes and the channels' own statistics.
pub(super) fn window_work(layout: &Layout, features: usize) -> [(Work, usize); 20] {
    let (window, hop, channels) = (
        usize::from(layout.windowing.window),
        usize::from(layout.windowing.hop),
        layout.channels.len(),
    );
    let with =
        |mask: u32| layout.channels.iter().filter(|channel| channel.features & mask != 0).count();
    let (products, hops) = (layout.products(), layout.hops());
    let used = layout.used_channels().count_ones() as usize;
    let segments: usize = layout
        .channels
        .iter()
        .map(|channel| (channel.features >> feature::FIRST_SEGMENT).count_ones() as usize)
        .sum();
    let (transforms, length) = (with(feature::BANDS), window.next_power_of_two());
    let streamed = layout.bank.as_ref().map(|bank| bank.header).filter(|own| own.streamed != 0);
    let span = streamed.map_or(layout.span(), |header| header.step.into());
    let (is_wide, when) =
        (layout.channels.iter().any(|own| own.zero != 0), |holds: bool, count| {
            usize::from(holds) * count
        });
    [
        (Work::ConvertingPush, when(is_wide || used < channels, hop)),
        (Work::KeptSum, hops.sums.into()),
        (Work::KeptSumHop, usize::from(hops.sums) * usize::from(hops.past)),
        (Work::Deviation, with(feature::DEVIATION)),
        (Work::Mean, with(feature::MEAN | feature::CROSSINGS | feature::BANDS)),
        (Work::Window, 1),
        (Work::WindowFeature, features),
        (Work::Push, hop),
        (if is_wide { Work::ConvertedValue } else { Work::Value }, hop * used),
        (Work::Channel, used),
        (Work::Sample, used * span),
        (Work::CrossSum, products),
        (Work::CrossTerm, products * span),
        (Work::Transform, transforms),
        (Work::CentredSample, transforms * window),
        (Work::TransformPoint, transforms * length),
        (Work::Butterfly, transforms * length * length.ilog2() as usize),
        (Work::CrossingSample, (with(feature::BANDS | feature::CROSSINGS) - transforms) * window),
        (Work::Segment, segments),
        (Work::SegmentSample, segments * window / usize::from(layout.windowing.segments.max(1))),
    ]
}

/// The learned features, counted as the runtime walks them.
pub(super) fn bank_work(layout: &Layout, bank: &OwnedBank) -> Vec<(Work, usize)> {
    let (window, header) = (usize::from(layout.windowing.window), bank.header);
    let mut work = vec![(Work::Bank, 1)];
    for (signal, filters) in &bank.signals {
        work.extend(signal_work(
            signal,
            filters,
            layout.span(),
            level_words(layout.span(), header.halvings),
        ));
    }
    for group in bank.templates.chunk_by(|a, b| a.sources == b.sources) {
        let channels = group[0].sources.iter().filter(|&&source| source != Signal::UNUSED).count();
        work.extend([
            (Work::Template, group.len()),
            (Work::OutlinedChannel, channels),
            (Work::OutlinedSample, channels * window),
        ]);
    }
    if header.frame == 0 {
        return work;
    }

    let (frame, step) = (usize::from(header.frame), usize::from(header.step));
    let (frames, features) = (bank.frames(window), &bank.band_features);
    // A take starts from nothing, while a streamed window keeps the frames that it shares with the last.
    let stops = usize::from(header.streamed) * usize::from(layout.windowing.hop) / step;
    let new_frames = if header.streamed == 0 || layout.has_takes() { frames } else { stops };
    let channels = features.chunk_by(|a, b| a.channel == b.channel).count();
    let used_bands = features.chunk_by(|a, b| (a.channel, a.band) == (b.channel, b.band)).count();
    let (analysed, bands) = (channels * new_frames, bank.edges.len().saturating_sub(1));
    let levels = |feature: &BandFeature| match feature.summary {
        BandFeature::SPREAD => 3 * frames,
        BandFeature::PEAK | BandFeature::CHANGE => 2 * frames,
        BandFeature::MEAN => frames,
        _ => frames / usize::from(header.parts),
    };
    work.extend([
        (Work::BankStop, stops),
        (Work::ClipCheckedSample, stops * step * layout.used_channels().count_ones() as usize),
        (Work::Frame, analysed),
        (Work::FrameSample, analysed * frame),
        (Work::FrameButterfly, analysed * frame * frame.ilog2() as usize),
        (Work::FrameBand, analysed * bands),
        (Work::LoudestLevel, channels * bands * frames),
        (Work::BandLevel, used_bands * frames),
        (Work::BandFeature, features.len()),
        (Work::SummarisedLevel, features.iter().map(levels).sum()),
    ]);
    work
}

fn signal_work(
    signal: &Signal,
    filters: &[Filter],
    window: usize,
    words: usize,
) -> Vec<(Work, usize)> {
    let sources = signal.sources.iter().filter(|&&source| source != Signal::UNUSED).count();
    let deepest = filters.last().map_or(0, |filter| filter.level());
    let mut work = vec![
        (Work::Signal, 1),
        (Work::GatheredSample, sources * window),
        (Work::RootedSample, usize::from(signal.is_magnitude) * window),
        (Work::SignalStatisticSample, usize::from(signal.statistics != 0) * window),
        (Work::PackedWord, filters.len().min(1) * words),
        (Work::HalvedWord, words - (words >> deepest)),
    ];
    for level in filters.chunk_by(|a, b| a.level() == b.level()) {
        let words = words >> level[0].level();
        let spacings = level.chunk_by(|a, b| a.spacing() == b.spacing()).count();
        work.extend([
            (Work::Level, 1),
            (Work::LevelWord, words),
            (Work::TapSum, spacings),
            (Work::TapSumWord, spacings * words),
            (Work::Filter, level.len()),
            (Work::FilterWord, level.len() * words),
        ]);
    }
    work
}
