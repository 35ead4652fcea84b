//! A row-major matrix.

/// Rows of equal length.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Rows {
    values: Vec<f32>,
    width: usize,
}

impl Rows {
    /// `values` must be a whole number of rows.
    pub(crate) fn new(values: Vec<f32>, width: usize) -> Self {
        assert!(
            width != 0 && values.len().is_multiple_of(width),
            "{} values in rows of {width}",
            values.len()
        );
        Self { values, width }
    }

    /// Values in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// One row; `None` past the last.
    pub fn get(&self, index: usize) -> Option<&[f32]> {
        self.iter().nth(index)
    }

    pub(crate) fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// Every row.
    pub fn iter(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn select(&self, indices: &[usize]) -> Self {
        let mut values = Vec::with_capacity(indices.len() * self.width);
        indices.iter().for_each(|&index| values.extend_from_slice(self.row(index)));
        Self::new(values, self.width)
    }

    pub(crate) fn select_columns(&self, columns: &[usize]) -> Self {
        let mut values = Vec::with_capacity(self.len() * columns.len());
        self.iter().for_each(|row| values.extend(columns.iter().map(|&column| row[column])));
        Self::new(values, columns.len())
    }

    /// Applies `change` to each value and its column.
    pub(crate) fn map(&self, change: impl Fn(usize, f32) -> f32) -> Self {
        let mut values = Vec::with_capacity(self.values.len());
        for row in self.iter() {
            values.extend(row.iter().enumerate().map(|(column, &value)| change(column, value)));
        }
        Self::new(values, self.width)
    }

    /// Folds each column.
    pub(crate) fn fold_columns<T: Copy>(
        &self,
        start: T,
        step: impl Fn(T, usize, f64) -> T,
    ) -> Vec<T> {
        let mut states = vec![start; self.width];
        for row in self.iter() {
            for (column, (state, &value)) in states.iter_mut().zip(row).enumerate() {
                *state = step(*state, column, value.into());
            }
        }
        states
    }

    pub(crate) fn means(&self) -> Vec<f64> {
        let count = self.len().max(1) as f64;
        self.fold_columns(0.0, |sum, _, value| sum + value)
            .into_iter()
            .map(|sum| sum / count)
            .collect()
    }

    pub(crate) fn deviations(&self, means: &[f64]) -> Vec<f64> {
        let squares =
            self.fold_columns(0.0, |sum, column, value| sum + (value - means[column]).powi(2));
        squares.into_iter().map(|sum| (sum / self.len().max(1) as f64).sqrt()).collect()
    }

    /// The median of a column's cells that are not missing.
    pub(crate) fn median(&self, column: usize) -> f32 {
        let given = self.iter().map(|row| f64::from(row[column])).filter(|value| !value.is_nan());
        super::statistics::quantile(given.collect(), 0.5) as f32
    }

    /// With each missing cell at its column's median.
    pub(crate) fn filled(&self) -> Self {
        let medians: Vec<f32> = (0..self.width).map(|column| self.median(column)).collect();
        self.map(|column, value| if value.is_nan() { medians[column] } else { value })
    }

    pub(crate) fn ranges(&self) -> Vec<(f64, f64)> {
        self.fold_columns((f64::INFINITY, f64::NEG_INFINITY), |(low, high), _, value| {
            (low.min(value), high.max(value))
        })
    }
}
