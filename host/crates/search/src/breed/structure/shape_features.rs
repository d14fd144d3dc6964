//! The features of a structure in the "shape" encoding, from which an estimator can learn with few labels.
//!
//! They describe what a person might notice: materials, proportions, walls, outlines, openings, rooms and symmetry. A
//! run computes them for thousands of candidates between two pages, so they work on rows of bits.

use super::Structure;
use crate::config::StructureSettings;

/// The number of horizontal bands, and of concentric rings, in which the density is measured.
const BAND_COUNT: usize = 4;
const RING_COUNT: usize = 4;

/// A two-dimensional binary image, as one bit mask for each row.
type Image = [u32];

/// The solid cells as horizontal layers, from the ground up. A layer's rows run along one horizontal axis.
struct Layers {
    rows: Vec<u32>,
    width: usize,
    depth: usize,
}

fn count_bits(rows: impl IntoIterator<Item = u32>) -> f32 {
    rows.into_iter().map(u32::count_ones).sum::<u32>() as f32
}

fn compute_mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len().max(1) as f32
}

/// The minimum, maximum, mean and standard deviation.
fn summarize(values: &[f32]) -> [f32; 4] {
    let mean = compute_mean(values);
    let variance = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / values.len() as f32;
    let [min, max] = [f32::min, f32::max].map(|select| values.iter().copied().reduce(select).unwrap_or_default());
    [min, max, mean, variance.sqrt()]
}

/// Near 0 if `a` is much less than `b`, a half if they are equal, and near 1 if it is much greater.
fn compare_amounts(a: f32, b: f32) -> f32 {
    (a + 1e-3) / (a + b + 2e-3)
}

/// The bits from the lowest to the highest set bit of `row`.
fn fill_span(row: u32) -> u32 {
    row.checked_ilog2().map_or(0, |high| (u32::MAX >> (31 - high)) & (u32::MAX << row.trailing_zeros()))
}

/// The number of pieces of `image` minus the number of its holes.
fn compute_euler_number(image: &Image) -> f32 {
    let count_runs = |row: u32| (row & !(row >> 1)).count_ones() as f32;
    let joins = image.array_windows().map(|[a, b]| count_runs(a & b)).sum::<f32>();
    image.iter().map(|&row| count_runs(row)).sum::<f32>() - joins
}

pub(super) fn compute_shape_features(
    structure: &Structure,
    is_solid: &[bool],
    settings: &StructureSettings,
) -> Vec<f32> {
    let [width, height, depth] = structure.size.map(usize::from);
    let mut along_x = Layers { rows: vec![0; height * depth], width, depth };
    let mut along_z = Layers { rows: vec![0; height * width], width: depth, depth: width };
    // For each block: its count, its count with air above, and the sums of its heights and of its radii.
    let mut sums = vec![[0.0f32; 4]; settings.blocks.len()];
    // The blocks that equal their mirror image along x, and along z.
    let mut mirrored_counts = [0.0f32; 2];
    let normalize = |index: usize, size: usize| (index as f32 + 0.5) / size as f32 - 0.5;
    for (row, cells) in is_solid.chunks(width).enumerate() {
        let (y, z) = (row / depth, row % depth);
        for x in (0..width).filter(|&x| cells[x]) {
            along_x.rows[row] |= 1 << x;
            along_z.rows[y * width + x] |= 1 << z;
            let (cell, [east, south]) = (row * width + x, [normalize(x, width), normalize(z, depth)]);
            let is_top = is_solid.get(cell + width * depth) != Some(&true);
            let images = [row * width + width - 1 - x, (y * depth + depth - 1 - z) * width + x];
            for (count, image) in mirrored_counts.iter_mut().zip(images) {
                *count += f32::from(structure.blocks[image] == structure.blocks[cell]);
            }
            let terms = [1.0, f32::from(is_top), normalize(y, height), (east * east + south * south).sqrt()];
            sums[usize::from(structure.blocks[cell])].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }
    let totals: [f32; 4] = std::array::from_fn(|index| sums.iter().map(|sums| sums[index]).sum());
    let mut features = Vec::from(totals.map(|total| total / totals[0]));
    features[0] = totals[0] / is_solid.len() as f32;
    for &[count, top_count, height_sum, _] in &sums {
        features.extend([count / totals[0], top_count / totals[1], height_sum / totals[0]]);
    }
    features.extend(summarize(&sums.iter().map(|sums| sums[0] / totals[0]).collect::<Vec<_>>()));
    features.extend(&summarize(&mirrored_counts.map(|count| count / totals[0]))[..2]);
    along_x.add_profile_features(&mut features);
    along_x.add_roof_features(&mut features);
    // A taste may be for a feature on any side or on every side.
    let [from_south, from_east] = [&along_x, &along_z].map(Layers::compute_side_features);
    features.extend(from_south.into_iter().zip(from_east).flat_map(|(a, b)| [a.min(b), a.max(b), a + b]));
    features
}

impl Layers {
    fn iter(&self) -> std::slice::Chunks<'_, u32> {
        self.rows.chunks(self.depth)
    }

    fn get_height(&self) -> usize {
        self.rows.len() / self.depth
    }

    /// How the mass is distributed in height, and from the axis to the walls.
    fn add_profile_features(&self, features: &mut Vec<f32>) {
        let (height, area) = (self.get_height(), (self.width * self.depth) as f32);
        let areas: Vec<_> = self.iter().map(|layer| count_bits(layer.iter().copied()) / area).collect();
        let get_band = |band: usize| band * height / BAND_COUNT..((band + 1) * height).div_ceil(BAND_COUNT);
        let bands: [_; BAND_COUNT] = std::array::from_fn(|band| compute_mean(&areas[get_band(band)]));
        features.extend(summarize(&areas).into_iter().chain(bands).chain([areas[0], areas[height - 1]]));
        for (index, &lower) in bands.iter().enumerate() {
            features.extend(bands[index + 1..].iter().map(|&upper| compare_amounts(upper, lower)));
        }
        let steps: Vec<_> = areas.array_windows().map(|[lower, upper]| upper - lower).chain([0.0]).collect();
        features.extend(summarize(&steps));
        features.push(compute_mean(&areas.iter().map(|&area| f32::from(area > 0.0)).collect::<Vec<_>>()));

        // A ring's cells are those inside one inset of the base and outside the next. The outer ring is the walls.
        let get_inset = |ring: usize, size: usize| if ring == 0 { 0 } else { 1 + (ring - 1) * size / (2 * RING_COUNT) };
        let count_inside = |ring: usize, layer: &Image| {
            let (x, z) = (get_inset(ring, self.width), get_inset(ring, self.depth));
            let mask = (u32::MAX << x) & u32::MAX.unbounded_shr((32 + x - self.width) as u32);
            let rows = layer.iter().take(self.depth.saturating_sub(z)).skip(z).filter(|_| ring < RING_COUNT);
            count_bits(rows.map(|row| row & mask))
        };
        for ring in 0..RING_COUNT {
            let count_in_ring = |layer: &Image| count_inside(ring, layer) - count_inside(ring + 1, layer);
            let ring_area = count_in_ring(&vec![u32::MAX; self.depth]).max(1.0);
            let densities: Vec<_> = self.iter().map(|layer| count_in_ring(layer) / ring_area).collect();
            features.extend((0..BAND_COUNT).map(|band| compute_mean(&densities[get_band(band)])));
            features.extend([compute_mean(&densities), compute_mean(&densities) / compute_mean(&areas)]);
        }
        features.push(self.iter().map(|layer| count_inside(1, layer)).sum::<f32>() / (area * height as f32));

        // Legs and towers are pieces of a layer, and courtyards are its holes.
        let euler_numbers: Vec<_> = self.iter().map(compute_euler_number).collect();
        features.extend((0..BAND_COUNT).map(|band| compute_mean(&euler_numbers[get_band(band)])));
        features.extend(summarize(&euler_numbers).into_iter().chain([euler_numbers[0], euler_numbers[height - 1]]));
    }

    /// The outline from above, overhangs, and the air under a roof.
    fn add_roof_features(&self, features: &mut Vec<f32>) {
        let (area, cell_count) = ((self.width * self.depth) as f32, (self.width * self.rows.len()) as f32);
        let solid_count = count_bits(self.rows.iter().copied());
        // A cell is covered if it or a cell above it is solid, and floored likewise from below.
        let [mut covered, mut floored] = [self.rows.clone(), self.rows.clone()];
        (self.depth..self.rows.len()).rev().for_each(|row| covered[row - self.depth] |= covered[row]);
        (self.depth..self.rows.len()).for_each(|row| floored[row] |= floored[row - self.depth]);
        let count_air = |select: &dyn Fn(usize) -> u32| {
            count_bits(self.rows.iter().enumerate().map(|(index, row)| !row & select(index)))
        };
        let overhang_count = count_air(&|row| self.rows.get(row + self.depth).copied().unwrap_or(0));
        let mirrored = self.iter().rev().flatten().zip(&self.rows).map(|(a, b)| a & b);
        features.extend([
            count_bits(covered[..self.depth].iter().copied()) / area,
            compute_euler_number(&covered[..self.depth]),
            count_bits(covered.iter().copied()) / cell_count,
            count_air(&|row| covered[row]) / (cell_count - solid_count).max(1.0),
            (count_air(&|row| covered[row] & floored[row]) / cell_count).sqrt(),
            overhang_count / solid_count,
            count_bits(mirrored) / solid_count,
        ]);
    }

    /// The walls, the outline and the openings, as seen across the rows, and the enclosure and symmetry along them.
    fn compute_side_features(&self) -> Vec<f32> {
        let (height, solid_count) = (self.get_height(), count_bits(self.rows.iter().copied()));
        let (area, air_count) = ((self.width * height) as f32, (self.width * self.rows.len()) as f32 - solid_count);
        let sections: Vec<_> = (0..self.depth).map(|z| count_bits(self.iter().map(|layer| layer[z])) / area).collect();
        let (front, back) = (sections[0], sections[self.depth - 1]);
        let roof =
            count_bits(self.rows[self.rows.len() - self.depth..].iter().copied()) / (self.width * self.depth) as f32;
        let (near, far) = sections.split_at(self.depth / 2);
        let map_rows = |select: &dyn Fn(u32) -> u32| count_bits(self.rows.iter().map(|&row| select(row)));
        let mut features = vec![
            front.min(back),
            front.max(back),
            front.min(back).min(roof),
            (compute_mean(near) - compute_mean(far)).abs(),
            (map_rows(&|row| fill_span(row) & !row) / air_count.max(1.0)).sqrt(),
            map_rows(&|row| row & !(row >> 1)) / solid_count,
            map_rows(&|row| row & (row.reverse_bits() >> (32 - self.width))) / solid_count,
        ];
        features.extend(summarize(&sections));

        let outline: Vec<_> = self.iter().map(|layer| layer.iter().fold(0, |all, row| all | row)).collect();
        let widths: Vec<_> = outline.iter().map(|row| row.count_ones() as f32 / self.width as f32).collect();
        features.extend(summarize(&widths).into_iter().chain([widths[0], widths[height - 1]]));
        features.push(compute_euler_number(&outline));

        // A gap is a line of sight with the structure on both sides, and an opening is a gap with the structure above.
        let (mut gaps, mut openings, mut above) = (vec![0; height], vec![0; height], 0);
        for (y, &row) in outline.iter().enumerate().rev() {
            gaps[y] = fill_span(row) & !row;
            (openings[y], above) = (gaps[y] & above, above | row);
        }
        let notch_count = count_bits(gaps.iter().zip(&openings).map(|(gap, opening)| gap & !opening));
        // The openings that reach from the ground to at least 1, 2 and 3 blocks, and then those in each half.
        let from_ground =
            [1, 2, 3].map(|min_height| openings.iter().take(min_height).fold(u32::MAX, |all, row| all & row));
        let (lower, upper) = openings.split_at(height / 2);
        let counts = [&from_ground[..1], &from_ground[1..2], &from_ground[2..], lower, upper];
        let counts = counts.map(|rows| count_bits(rows.iter().copied()));
        features.extend(counts.into_iter().chain([notch_count]).map(|count| count.sqrt().sqrt()));
        features
    }
}
