//! Rows that are transposed once, in blocks, so that each batch is only a few copies away.

use super::batch::{BATCH, Batch};
use crate::data::Rows;

/// The rows of a block.
const BLOCK: usize = 16;

/// One column of a block, which fills a cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Column([f32; BLOCK]);

pub(super) struct Blocks {
    columns: Vec<Column>,
    pub width: usize,
    count: usize,
}

/// The blocks of one batch, by number.
pub(super) type Choice = [usize; BATCH / BLOCK];

impl Blocks {
    /// These rows of the table. The first ones come again, to fill the last block.
    pub fn new(table: &Rows, rows: &[usize]) -> Self {
        let (width, count) = (table.width(), rows.len().div_ceil(BLOCK));
        let mut columns = vec![Column([0.0; BLOCK]); count * width];
        let mut rows = rows.iter().cycle();
        for block in columns.chunks_mut(width.max(1)) {
            for (place, &row) in (0..BLOCK).zip(&mut rows) {
                block.iter_mut().zip(table.row(row)).for_each(|(own, &value)| own.0[place] = value);
            }
        }
        Self { columns, width, count }
    }

    /// Each batch's blocks, in order and without end.
    pub fn in_order(&self) -> impl Iterator<Item = Choice> {
        (0..)
            .step_by(BATCH / BLOCK)
            .map(|first| std::array::from_fn(|own| (first + own) % self.count))
    }

    /// The same, shuffled anew for each epoch.
    pub fn shuffled(&self, mut random: fastrand::Rng) -> impl Iterator<Item = Choice> {
        let mut left = Vec::new();
        let mut next = move |_| {
            if left.is_empty() {
                left.extend(0..self.count);
                random.shuffle(&mut left);
            }
            left.pop().unwrap_or(0)
        };
        std::iter::repeat_with(move || std::array::from_fn(&mut next))
    }

    /// Fills a batch for each column.
    #[inline(always)]
    pub fn gather(&self, choice: &Choice, batches: &mut [Batch]) {
        for (place, block) in choice.iter().enumerate() {
            for (batch, column) in batches.iter_mut().zip(&self.columns[block * self.width..]) {
                batch.0.as_chunks_mut().0[place] = column.0;
            }
        }
    }
}

#[cfg(test)]
#[test]
fn an_epoch_has_each_row_once_and_whole() {
    let rows: Vec<usize> = (0..3 * BATCH).collect();
    let table = Rows::new(rows.iter().flat_map(|&row| [row as f32, -(row as f32)]).collect(), 2);
    let (blocks, mut seen) = (Blocks::new(&table, &rows), Vec::new());
    for choice in blocks.shuffled(fastrand::Rng::with_seed(1)).take(3) {
        let mut batches = [super::batch::ZERO; 2];
        blocks.gather(&choice, &mut batches);
        assert_eq!(batches[0].0, batches[1].0.map(|own| -own));
        seen.extend(batches[0].0.map(|own| own as usize));
    }
    assert_ne!(seen, rows);
    seen.sort_unstable();
    assert_eq!(seen, rows);
}
