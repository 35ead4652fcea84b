//! Rows that are transposed once, so that each batch is only a few copies away.

use super::batch::{BATCH, Batch};
use crate::data::Rows;

/// The rows on a card, which fill a cache line.
const CARD: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f32; CARD]);

/// Cards of rows. Each has a line for each column.
pub(super) struct Deck {
    lines: Vec<Line>,
    columns: usize,
}

/// The cards of one batch.
pub(super) type Hand = [usize; BATCH / CARD];

impl Deck {
    /// These rows of the table. The first ones come again, to fill the last card.
    pub fn new(table: &Rows, rows: &[usize]) -> Self {
        let columns = table.width();
        let mut lines = vec![Line([0.0; CARD]); rows.len().div_ceil(CARD) * columns];
        let mut rows = rows.iter().cycle();
        for card in lines.chunks_mut(columns.max(1)) {
            for (place, &row) in (0..CARD).zip(&mut rows) {
                card.iter_mut().zip(table.row(row)).for_each(|(line, &own)| line.0[place] = own);
            }
        }
        Self { lines, columns }
    }

    /// The hands of a deck of so many rows, in order and without end.
    pub fn in_order(rows: usize) -> impl Iterator<Item = Hand> {
        let cards = rows.div_ceil(CARD);
        (0..)
            .step_by(BATCH / CARD)
            .map(move |first| std::array::from_fn(|own| (first + own) % cards))
    }

    /// The same, shuffled anew each time that all have been dealt.
    pub fn shuffled(rows: usize, mut random: fastrand::Rng) -> impl Iterator<Item = Hand> {
        let mut left = Vec::new();
        let mut next = move |_| {
            if left.is_empty() {
                left.extend(0..rows.div_ceil(CARD));
                random.shuffle(&mut left);
            }
            left.pop().unwrap_or(0)
        };
        std::iter::repeat_with(move || std::array::from_fn(&mut next))
    }

    /// Fills a batch for each column.
    #[inline(always)]
    pub fn deal(&self, hand: &Hand, batches: &mut [Batch]) {
        for (place, card) in hand.iter().enumerate() {
            for (batch, line) in batches.iter_mut().zip(&self.lines[card * self.columns..]) {
                batch.0.as_chunks_mut().0[place] = line.0;
            }
        }
    }
}

#[cfg(test)]
#[test]
fn a_shuffled_deck_deals_each_row_whole_and_once_a_round() {
    let rows: Vec<usize> = (0..3 * BATCH).collect();
    let table = Rows::new(rows.iter().flat_map(|&row| [row as f32, -(row as f32)]).collect(), 2);
    let (deck, mut dealt) = (Deck::new(&table, &rows), Vec::new());
    for hand in Deck::shuffled(rows.len(), fastrand::Rng::with_seed(1)).take(3) {
        let mut batches = [super::batch::ZERO; 2];
        deck.deal(&hand, &mut batches);
        assert_eq!(batches[0].0, batches[1].0.map(|own| -own));
        dealt.extend(batches[0].0.map(|own| own as usize));
    }
    assert_ne!(dealt, rows);
    dealt.sort_unstable();
    assert_eq!(dealt, rows);
}
