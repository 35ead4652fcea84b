//! Axes, marks and legends in inline SVG.

use crate::data::statistics::quantile;
use maud::{Html, html};

/// The plotting area, in SVG units.
pub const SIZE: Point = [400.0, 300.0];
/// How many colours the style sheet has, as the classes `c0` and up.
const COLOURS: usize = 8;
/// Outlines round the current point: circle, triangle, square, cross and diamond.
const SHAPES: [&str; 5] = [
    "m-2.4 0a2.4 2.4 0 104.8 0a2.4 2.4 0 10-4.8 0",
    "m0-3.2l3 5.2h-6z",
    "m-2.1-2.1h4.2v4.2h-4.2z",
    "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z",
    "m0-3.1l3.1 3.1-3.1 3.1-3.1-3.1z",
];
/// Groups that can be told apart by colour and shape together.
pub const DISTINCT_GROUPS: usize = COLOURS * SHAPES.len();
/// A ring round the current point.
pub const RING: &str = "m-4.5 0a4.5 4.5 0 109 0a4.5 4.5 0 10-9 0";

/// x, then y.
pub type Point = [f64; 2];

/// How an axis is divided and labelled.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Plain,
    /// Parts of 1.
    Percent,
    /// Logarithmic.
    Bytes,
    /// Positions mean nothing in themselves.
    Unmarked,
}

#[derive(Clone)]
pub struct Axis {
    title: String,
    scale: Scale,
    /// For bytes, these are binary logarithms.
    low: f64,
    high: f64,
}

/// The least and greatest of the values, but for a few so far out that they would flatten the rest.
pub fn usual_range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let [low, high] = [0.05, 0.95].map(|part| quantile(values.clone(), part));
    let reach = if low < high { 5.0 * (high - low) } else { f64::INFINITY };
    let near = values.into_iter().filter(|value| (low - reach..=high + reach).contains(value));
    near.fold((low, high), |(low, high), value| (low.min(value), high.max(value)))
}

impl Axis {
    /// From exactly `low` to `high`.
    pub fn between(title: &str, scale: Scale, low: f64, high: f64) -> Self {
        Self { title: title.into(), scale, low, high }
    }

    /// With a little room on both sides of the values.
    pub fn around(title: &str, scale: Scale, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = usual_range(values.into_iter().map(|value| scale.spread(value)));
        let room = match scale {
            Scale::Bytes => (0.06 * (high - low)).max(0.55),
            _ if low < high => 0.06 * (high - low),
            Scale::Percent => 0.01,
            _ => 0.05 * low.abs().max(1.0),
        };
        Self::between(title, scale, low - room, high + room)
    }

    /// How far along the axis a value lies: 0 to 1 if it is on it.
    pub fn part(&self, value: f64) -> f64 {
        (self.scale.spread(value) - self.low) / (self.high - self.low)
    }

    /// The value that far along an axis that is not logarithmic.
    pub fn value(&self, part: f64) -> f64 {
        self.low + part * (self.high - self.low)
    }

    /// A few round values, with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let rough = (self.high - self.low) / 6.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = match self.scale {
            Scale::Unmarked => return Vec::new(),
            Scale::Bytes => (1.2 * rough).ceil(),
            _ => {
                power
                    * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= rough).unwrap_or(10.0)
            }
        };
        let decimals = |step: f64| (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let tick = |at: f64| match self.scale {
            Scale::Bytes => {
                let unit = ["B", "KiB", "MiB"][(at as usize / 10).min(2)];
                (at.exp2(), format!("{} {unit}", 1 << (at as usize % 10)))
            }
            Scale::Percent => (at, format!("{:.*}%", decimals(100.0 * step), 100.0 * at)),
            _ if at == 0.0 => (at, "0".into()),
            _ if !(1e-4..1e5).contains(&step) && at.abs() < 100.0 * step => {
                (at, format!("{at:.1e}"))
            }
            _ => (at, format!("{at:.*}", decimals(step))),
        };
        let places = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let possible = |at: &f64| self.scale != Scale::Percent || (0.0..=1.0001).contains(at);
        places.take(7).map(|place| place as f64 * step).filter(possible).map(tick).collect()
    }

    fn short_title(&self) -> String {
        const MOST: usize = 44;
        let cut = (self.title.chars().count() > MOST).then_some('…');
        self.title.chars().take(MOST).chain(cut).collect()
    }
}

impl Scale {
    fn spread(self, value: f64) -> f64 {
        if self == Self::Bytes { value.log2() } else { value }
    }
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
}

impl Chart {
    /// Where values are drawn; on the edge if they lie outside.
    pub fn place(&self, [x, y]: Point) -> Point {
        let [x, y] = [self.x.part(x), 1.0 - self.y.part(y)].map(|part| part.clamp(0.0, 1.0));
        [x * SIZE[0], y * SIZE[1]]
    }

    /// The values that are drawn at a place.
    pub fn values(&self, [x, y]: Point) -> Point {
        [self.x.value(x / SIZE[0]), self.y.value(1.0 - y / SIZE[1])]
    }

    pub fn holds(&self, [x, y]: Point) -> bool {
        [self.x.part(x), self.y.part(y)].iter().all(|part| (0.0..=1.0).contains(part))
    }

    /// Path data for a line through values.
    pub fn line(&self, points: impl IntoIterator<Item = Point>) -> String {
        polyline(points.into_iter().map(|point| self.place(point)))
    }

    /// Path data for one outline at each of the values.
    pub fn stamps(&self, outline: &str, points: impl IntoIterator<Item = Point>) -> String {
        points.into_iter().map(|point| self.line([point]) + outline).collect()
    }

    /// A group's mark at each of the values.
    pub fn marks(&self, group: usize, points: impl IntoIterator<Item = Point>) -> Html {
        html! { path class={ "marks " (colour(group)) } d=(self.stamps(shape(group), points)) {} }
    }

    /// The figure. `content` is cut off at the axes.
    pub fn figure(&self, title: &str, note: Html, content: Html, legend: Html) -> Html {
        let [width, height] = SIZE;
        html! {
            figure.chart {
                figcaption { strong { (title) } " " (note) }
                svg viewBox=(format!("-58 -30 {} {}", width + 80.0, height + 78.0)) role="img" {
                    title { (title) ": " (self.y.title) " against " (self.x.title) }
                    @for (value, label) in self.x.ticks() {
                        @let x = (self.x.part(value) * width).round();
                        path.grid d={ "M" (x) " 0v" (height) } {}
                        text x=(x) y=(height + 19.0) text-anchor="middle" { (label) }
                    }
                    @for (value, label) in self.y.ticks() {
                        @let y = ((1.0 - self.y.part(value)) * height).round();
                        path.grid d={ "M0 " (y) "h" (width) } {}
                        text x="-6" y=(y + 4.0) text-anchor="end" { (label) }
                    }
                    svg width=(width) height=(height) { (content) }
                    rect.frame width=(width) height=(height) {}
                    text.axis y="-11" { "↑ " (self.y.short_title()) }
                    text.axis x=(width) y=(height + 41.0) text-anchor="end" {
                        (self.x.short_title()) " →"
                    }
                }
                ul.legend { (legend) }
            }
        }
    }
}

/// Path data for a line through places.
pub fn polyline(places: impl IntoIterator<Item = Point>) -> String {
    let places: Vec<String> = places.into_iter().map(|[x, y]| format!("{x:.1} {y:.1}")).collect();
    format!("M{}", places.join(" "))
}

/// The class that colours a group.
pub fn colour(group: usize) -> String {
    format!("c{}", group % COLOURS)
}

pub fn shape(group: usize) -> &'static str {
    SHAPES[group % SHAPES.len()]
}

/// A legend's entry for an outline drawn in the style of `class`.
pub fn key(class: &str, outline: &str, name: &str) -> Html {
    html! {
        li {
            svg viewBox="-6 -6 12 12" aria-hidden="true" { path class=(class) d={ "M0 0" (outline) } {} }
            span { (name) }
        }
    }
}

pub fn line_key(class: &str, name: &str) -> Html {
    key(class, "m-6 0h12", name)
}

pub fn area_key(class: &str, name: &str) -> Html {
    key(class, "m-5-5h10v10h-10z", name)
}

pub fn mark_key(group: usize, name: &str) -> Html {
    key(&format!("marks {}", colour(group)), shape(group), name)
}
