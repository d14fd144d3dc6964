//! Row-major matrices whose rows are padded to whole SIMD vectors.

use aligned_vec::{AVec, avec};
use ambler_kernel::Simd as SimdLevel;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use serde::{Deserialize, Serialize};

/// Rows are padded with zeros to a multiple of this, which is a whole number of vectors in every instruction set.
pub(super) const LANES: usize = 16;

/// Converts the kernel's SIMD level to `fearless_simd`'s. `Scalar` becomes the target's baseline.
pub(super) fn to_simd_level(simd_level: SimdLevel) -> Level {
    match simd_level {
        SimdLevel::Scalar => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        SimdLevel::Avx2 => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::new(),
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Matrix {
    columns: usize,
    stride: usize,
    values: AVec<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let stride = columns.next_multiple_of(LANES);
        Self { columns, stride, values: avec![0.0; rows * stride] }
    }

    /// Calls `value` with each row and column, row by row.
    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for (row, values) in matrix.rows_mut().enumerate() {
            values.iter_mut().enumerate().for_each(|(column, slot)| *slot = value(row, column));
        }
        matrix
    }

    pub fn row_count(&self) -> usize {
        self.values.len() / self.stride
    }

    pub fn column_count(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.stride).map(|row| &row[..self.columns])
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.stride).map(|row| &mut row[..self.columns])
    }

    /// All values including the padding, for operations that preserve zeros.
    pub fn padded(&self) -> &[f32] {
        &self.values
    }

    pub fn padded_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn set_transpose(&mut self, other: &Self) {
        for (row, values) in self.rows_mut().enumerate() {
            values.iter_mut().zip(other.rows()).for_each(|(value, other)| *value = other[row]);
        }
    }

    /// Sets this single-row matrix to the sum of the rows of `other`.
    pub fn set_column_sums(&mut self, level: Level, other: &Self) {
        dispatch!(level, simd => self.set_sum(simd, other.row_count(), #[inline(always)] |row, column| other.load(simd, row + column)));
    }

    /// Replaces each vector by `compute(vector, row_offset, column)`, where `row_offset` is the row's start in
    /// [`Self::padded`].
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, simd: S, compute: impl Fn(f32x16<S>, usize, usize) -> f32x16<S>) {
        for column in (0..self.stride).step_by(LANES) {
            for (row, values) in self.values.chunks_exact_mut(self.stride).enumerate() {
                compute(load(simd, values, column), row * self.stride, column)
                    .store_slice(&mut values[column..column + LANES]);
            }
        }
    }

    /// Sets this single-row matrix to the sum of `term(row_offset, column)` over `rows` rows.
    #[inline(always)]
    pub fn set_sum<S: Simd>(&mut self, simd: S, rows: usize, term: impl Fn(usize, usize) -> f32x16<S>) {
        let stride = self.stride;
        self.update(
            simd,
            #[inline(always)]
            |_, _, column| {
                let mut sum = f32x16::splat(simd, 0.0);
                for row in 0..rows {
                    sum += term(row * stride, column);
                }
                sum
            },
        );
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, offset: usize) -> f32x16<S> {
        load(simd, &self.values, offset)
    }

    /// The length of a padded row.
    pub fn stride(&self) -> usize {
        self.stride
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f32], offset: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[offset..offset + LANES])
}
