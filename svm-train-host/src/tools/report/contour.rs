//! Outlines the zones of a chart, by marching squares.
//!
//! A vote among classes has no smooth field to interpolate. So where a zone ends between two nodes
//! of the grid, the end is found by bisection, which asks the model itself.

use super::chart::{Point, SIZE, polyline};
use crate::diagnostics::Result;
use std::collections::BTreeMap;

const MOST_CELLS: usize = 100;
/// Halvings of a cell's side: the fewer where predictions are dear.
const BISECTIONS: [usize; 2] = [2, 4];

/// Column and row.
type Node = [usize; 2];
/// A node of a zone, and its neighbour outside that zone.
type Exit = (Node, Node);

/// Closed SVG path data for each zone. `zones_at` says which zone, if any, each place is in; the
/// grid has about `affordable` places.
pub fn outlines(
    affordable: usize,
    zones_at: impl Fn(&[Point]) -> Result<Vec<Option<usize>>>,
) -> Result<BTreeMap<usize, String>> {
    let cells = affordable.isqrt().min(MOST_CELLS);
    // A rim of nodes in no zone closes every outline, out of sight.
    let side = cells + 3;
    let place =
        |node: Node| [0, 1].map(|axis| (node[axis] as f64 - 1.0) * SIZE[axis] / cells as f64);
    let nodes = |count: usize| (0..count * count).map(move |index| [index % count, index / count]);
    let zones = zones_at(&nodes(side).map(place).collect::<Vec<_>>())?;
    let on_rim = |node: Node| node.iter().any(|&index| index == 0 || index == side - 1);
    let zone = |node: Node| zones[node[1] * side + node[0]].filter(|_| !on_rim(node));

    // Going round a cell, an outline runs from where a zone is left to where it was entered.
    let mut next: BTreeMap<Exit, Exit> = BTreeMap::new();
    for [x, y] in nodes(side - 1) {
        let corner = |turn: usize| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]][turn % 4];
        for last in 4..8 {
            let here = zone(corner(last));
            if here.is_some() && zone(corner(last + 1)) != here {
                let run = (0..3).take_while(|back| zone(corner(last - back)) == here).count();
                let entry = (corner(last + 1 - run), corner(last - run));
                next.insert((corner(last), corner(last + 1)), entry);
            }
        }
    }

    let mut spans: Vec<[Point; 2]> = next.keys().map(|exit| [exit.0, exit.1].map(place)).collect();
    let middle = |span: &[Point; 2]| [0, 1].map(|axis| (span[0][axis] + span[1][axis]) / 2.0);
    for _ in 0..(4 * affordable / spans.len().max(1)).clamp(BISECTIONS[0], BISECTIONS[1]) {
        // Zones that touch ask about the same places.
        let key = |span: &[Point; 2]| middle(span).map(f64::to_bits);
        let asked: BTreeMap<_, Point> =
            spans.iter().map(|span| (key(span), middle(span))).collect();
        let answers = zones_at(&asked.values().copied().collect::<Vec<_>>())?;
        let found: BTreeMap<_, _> = asked.into_keys().zip(answers).collect();
        for (span, exit) in spans.iter_mut().zip(next.keys()) {
            let is_past = found[&key(span)] != zone(exit.0) && !on_rim(exit.1);
            span[usize::from(is_past)] = middle(span);
        }
    }
    let ends: BTreeMap<Exit, Point> = next.keys().copied().zip(spans.iter().map(middle)).collect();

    let mut paths: BTreeMap<usize, String> = BTreeMap::new();
    while let Some((&start, _)) = next.first_key_value() {
        let exits = std::iter::successors(Some(start), |exit| next.remove(exit));
        let outline = polyline(exits.map(|exit| ends[&exit]));
        *paths.entry(zone(start.0).unwrap_or_default()).or_default() += &(outline + "z");
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disc_gets_one_round_outline() {
        let radius = |[x, y]: Point| (x - 200.0).hypot(y - 150.0);
        let disc = |places: &[Point]| {
            Ok(places.iter().map(|&place| (radius(place) < 100.0).then_some(3)).collect())
        };
        let path = &outlines(1600, disc).unwrap()[&3];
        let numbers: Vec<f64> =
            path.trim_matches(['M', 'z']).split(' ').map(|text| text.parse().unwrap()).collect();
        assert!(numbers.len() > 100);
        assert!(numbers.chunks(2).all(|point| (radius([point[0], point[1]]) - 100.0).abs() < 0.4));
    }
}
