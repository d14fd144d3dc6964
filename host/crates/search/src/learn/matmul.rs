//! Matrix multiplication, which dominates the training time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::matrix::{LANES, Matrix, load};

#[derive(Clone, Copy)]
pub(super) enum LeftOperand<'a> {
    Normal(&'a Matrix),
    Transposed(&'a Matrix),
}

/// The product of the blocks that begin at rows `left_start` and `right_start`. `depth` is the inner dimension.
#[derive(Clone, Copy)]
pub(super) struct BlockProduct {
    pub left_start: usize,
    pub right_start: usize,
    pub depth: usize,
}

/// A sum of block products. Each output starts from the single row of `bias`, and adds its terms in order.
#[derive(Clone, Copy)]
pub(super) struct Gemm<'a> {
    pub left: LeftOperand<'a>,
    pub right: &'a Matrix,
    pub blocks: &'a [BlockProduct],
    pub bias: Option<&'a Matrix>,
}

impl Matrix {
    /// Sets this matrix to `bias + left · right`.
    pub fn set_product(&mut self, level: Level, left: LeftOperand, right: &Self, bias: Option<&Self>) {
        let whole = BlockProduct { left_start: 0, right_start: 0, depth: right.row_count() };
        Gemm { left, right, blocks: &[whole], bias }.write(level, self.padded_mut());
    }
}

impl Gemm<'_> {
    /// Fills `output`, whose rows have the stride of `right`.
    pub fn write(self, level: Level, output: &mut [f32]) {
        dispatch!(level, simd => self.write_panels(simd, output));
    }

    /// Works in tiles whose sums fill about half of the processor's registers.
    #[inline(always)]
    fn write_panels<S: Simd>(self, simd: S, output: &mut [f32]) {
        let (stride, mut column) = (self.right.stride(), 0);
        while column < stride {
            column += match (S::f32s::LEN, (stride - column) / LANES) {
                _ if output.len() < 8 * stride => self.write_panel::<S, 1, 1>(simd, output, column),
                (16, 4..) => self.write_panel::<S, 4, 4>(simd, output, column),
                (16, 2..) => self.write_panel::<S, 8, 2>(simd, output, column),
                (16, _) => self.write_panel::<S, 8, 1>(simd, output, column),
                (8, _) => self.write_panel::<S, 4, 1>(simd, output, column),
                _ => self.write_panel::<S, 2, 1>(simd, output, column),
            };
        }
    }

    /// Writes the `VECTORS * LANES` columns that start at `column`, and returns their count.
    #[inline(always)]
    fn write_panel<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        output: &mut [f32],
        column: usize,
    ) -> usize {
        let (stride, mut bias) = (self.right.stride(), [f32x16::splat(simd, 0.0); VECTORS]);
        if let Some(row) = self.bias {
            for (vector, bias) in bias.iter_mut().enumerate() {
                *bias = row.load(simd, column + vector * LANES);
            }
        }
        let rows = output.len() / stride;
        for first_row in (0..rows).step_by(ROWS) {
            // The last tile overlaps the one before, and writes the same values again.
            let (first_row, mut tile) = (first_row.min(rows - ROWS), [bias; ROWS]);
            for block in self.blocks {
                self.accumulate_block(simd, &mut tile, block, first_row, column);
            }
            for (row, sums) in tile.into_iter().enumerate() {
                let values = &mut output[(first_row + row) * stride + column..][..VECTORS * LANES];
                sums.into_iter()
                    .zip(values.as_chunks_mut::<LANES>().0)
                    .for_each(|(sum, vector)| sum.store_slice(vector));
            }
        }
        VECTORS * LANES
    }

    #[inline(always)]
    fn accumulate_block<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        sums: &mut [[f32x16<S>; VECTORS]; ROWS],
        &BlockProduct { left_start, right_start, depth }: &BlockProduct,
        first_row: usize,
        column: usize,
    ) {
        let (stride, columns) = (self.right.stride(), column..column + VECTORS * LANES);
        let right = &self.right.padded()[right_start * stride..][..depth * stride];
        match self.left {
            // The ResNet's shape. Constant lengths let the compiler remove the bounds checks.
            LeftOperand::Normal(left) if VECTORS == 1 && [left.stride(), stride, depth] == [LANES; 3] => {
                let rows = &left.padded().as_chunks::<LANES>().0[left_start + first_row..][..ROWS];
                for (term, right) in right.as_chunks::<LANES>().0[..LANES].iter().enumerate() {
                    add_outer_product(simd, sums, |row| rows[row][term], right);
                }
            }
            LeftOperand::Normal(left) => {
                let rows: [_; ROWS] = std::array::from_fn(|row| &left.row(left_start + first_row + row)[..depth]);
                for (term, right) in (0..depth).zip(right.chunks_exact(stride)) {
                    add_outer_product(simd, sums, |row| rows[row][term], &right[columns.clone()]);
                }
            }
            LeftOperand::Transposed(left) => {
                let rows = left.padded()[left_start * left.stride()..].chunks_exact(left.stride());
                for (left, right) in rows.zip(right.chunks_exact(stride)) {
                    let left = &left[first_row..first_row + ROWS];
                    add_outer_product(simd, sums, |row| left[row], &right[columns.clone()]);
                }
            }
        }
    }
}

#[inline(always)]
fn add_outer_product<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[f32x16<S>; VECTORS]; ROWS],
    left: impl Fn(usize) -> f32,
    right: &[f32],
) {
    for (row, sums) in sums.iter_mut().enumerate() {
        let left = f32x16::splat(simd, left(row));
        for (vector, sum) in sums.iter_mut().enumerate() {
            *sum += left * load(simd, right, vector * LANES);
        }
    }
}

#[cfg(test)]
mod tests {
    use ambler_kernel::Simd as SimdLevel;

    use super::super::matrix::to_simd_level;
    use super::*;
    use crate::random::Random;

    #[test]
    fn every_simd_level_and_shape_matches_naive_loop_exactly() {
        let mut random = Random::new([1, 2, 3], crate::random::StreamId::Weights);
        for (rows, depth, columns) in
            [(1, 1, 1), (7, 5, 17), (8, 64, 32), (9, 3, 112), (19, 16, 16), (63, 200, 64), (30, 31, 200)]
        {
            let mut draw = |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.draw_normal(1.0) as f32);
            let (left, right, bias) = (draw(rows, depth), draw(depth, columns), draw(1, columns));
            let mut transposed = Matrix::zeros(depth, rows);
            transposed.set_transpose(&left);
            let expected = Matrix::from_fn(rows, columns, |row, column| {
                (0..depth).fold(bias.row(0)[column], |sum, term| sum + left.row(row)[term] * right.row(term)[column])
            });
            for simd_level in SimdLevel::available() {
                for left in [LeftOperand::Normal(&left), LeftOperand::Transposed(&transposed)] {
                    let mut actual = Matrix::zeros(rows, columns);
                    actual.set_product(to_simd_level(simd_level), left, &right, Some(&bias));
                    assert_eq!(
                        actual.padded(),
                        expected.padded(),
                        "{rows} × {depth} × {columns} on {}",
                        simd_level.name()
                    );
                }
            }
        }
    }
}
