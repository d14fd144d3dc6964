//! Global features of a structure, from which an estimator can learn with few labels.
//!
//! They describe what a person might notice: materials, mass distribution, symmetry, surface and cavities. Blocks are
//! categorical, so no feature depends on their order in the settings.

use super::{Block, Structure, get_rotation_source, list_rotations};
use crate::config::StructureSettings;

/// The maximum number of bins in a density profile along an axis.
const MAX_BIN_COUNT: usize = 7;
const RING_COUNT: usize = 4;
/// With more materials than this, their pairs would outnumber the labels.
const MAX_PAIRED: usize = 8;

struct VoxelGrid {
    size: [usize; 3],
    /// The index offset of the next cell along x, y and z.
    strides: [usize; 3],
    positions: Vec<[usize; 3]>,
    /// Each cell's material index, which is 0 for air.
    materials: Vec<usize>,
    solids: Vec<usize>,
    voids: Vec<usize>,
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn fraction_where(cells: &[usize], predicate: impl Fn(usize) -> bool) -> f32 {
    cells.iter().filter(|&&cell| predicate(cell)).count() as f32 / cells.len().max(1) as f32
}

/// The mean and the standard deviation.
fn mean_and_std(values: impl Iterator<Item = f32> + Clone) -> [f32; 2] {
    let average = mean(values.clone());
    [average, libm::sqrtf(mean(values.map(|value| (value - average) * (value - average))))]
}

/// Combines a feature's values along x and z into a rotation-invariant form: their minimum, maximum and mean.
fn symmetrize(x: f32, z: f32) -> [f32; 3] {
    [x.min(z), x.max(z), (x + z) / 2.0]
}

/// Each category's fraction of `members`, then the maximum fraction, the number of categories present and Simpson's
/// index.
fn count_categories(count: usize, members: impl Iterator<Item = usize> + Clone) -> Vec<f32> {
    let (mut fractions, increment) = (vec![0.0f32; count], 1.0 / members.clone().count().max(1) as f32);
    members.for_each(|category| fractions[category] += increment);
    let diversity = [
        fractions.iter().copied().fold(0.0, f32::max),
        fractions.iter().filter(|&&fraction| fraction > 0.0).count() as f32,
        fractions.iter().map(|fraction| fraction * fraction).sum(),
    ];
    fractions.into_iter().chain(diversity).collect()
}

pub(super) fn compute_features(structure: &Structure, blocks: &[Block], settings: &StructureSettings) -> Vec<f32> {
    let mut names: Vec<_> = settings.blocks.iter().map(String::as_str).filter(|&name| name != "air").collect();
    names.sort_unstable();
    names.dedup();
    let block_materials: Vec<_> =
        settings.blocks.iter().map(|name| names.binary_search(&&**name).map_or(0, |index| index + 1)).collect();
    let materials: Vec<_> = structure.blocks.iter().map(|&index| block_materials[usize::from(index)]).collect();
    let (solids, voids) = (0..materials.len()).partition(|&cell| materials[cell] > 0);
    let size = structure.size.map(usize::from);
    let strides = [1, size[0] * size[2], size[0]];
    let cells = VoxelGrid { size, strides, positions: structure.positions().collect(), materials, solids, voids };

    let mut features = count_categories(names.len(), cells.solids.iter().map(|&cell| cells.materials[cell] - 1));
    let facings = cells.solids.iter().map(|&cell| structure.facings[cell].into());
    features.extend(count_categories(settings.facings.len(), facings));
    features.extend(count_categories(4, blocks.iter().filter_map(|block| block.facing.map(usize::from))));
    for material in 1..=names.len() {
        let members: Vec<_> = cells.solids.iter().copied().filter(|&cell| cells.materials[cell] == material).collect();
        let mean_of = |value: &dyn Fn(usize) -> f32| mean(members.iter().map(|&cell| value(cell)));
        features.extend([
            members.len() as f32 / blocks.len() as f32,
            mean_of(&|cell| cells.coordinate(cell, 1)),
            mean_of(&|cell| cells.radius(cell) - 0.5),
        ]);
    }
    cells.add_adjacency_features(names.len(), &mut features);
    cells.add_mass_features(&mut features);
    cells.add_symmetry_features(structure.size, &mut features);
    cells.add_surface_features(&mut features);
    cells.add_cavity_features(&mut features);
    features
}

impl VoxelGrid {
    fn is_solid(&self, cell: usize) -> bool {
        self.materials[cell] > 0
    }

    /// The cell's normalised coordinate, from −0.5 to 0.5.
    fn coordinate(&self, cell: usize, axis: usize) -> f32 {
        (self.positions[cell][axis] as f32 + 0.5) / self.size[axis] as f32 - 0.5
    }

    /// The cell's distance from the vertical axis: 0 on the axis, and just under 1 in a corner.
    fn radius(&self, cell: usize) -> f32 {
        let [x, z] = [0, 2].map(|axis| self.coordinate(cell, axis));
        libm::sqrtf(2.0 * (x * x + z * z))
    }

    fn neighbour(&self, cell: usize, axis: usize, forward: bool) -> Option<usize> {
        let coordinate = self.positions[cell][axis];
        match forward {
            true => (coordinate + 1 < self.size[axis]).then(|| cell + self.strides[axis]),
            false => (coordinate > 0).then(|| cell - self.strides[axis]),
        }
    }

    fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..6).filter_map(move |side| self.neighbour(cell, side / 2, side % 2 == 1))
    }

    /// The solid fraction of each of `count` groups of cells.
    fn bin_density(&self, count: usize, group: impl Fn(usize) -> usize) -> Vec<f32> {
        let mut sums = vec![[0.0f32; 2]; count];
        for cell in 0..self.materials.len() {
            let [solid, total] = &mut sums[group(cell)];
            (*solid, *total) = (*solid + f32::from(self.is_solid(cell)), *total + 1.0);
        }
        sums.into_iter().map(|[solid, total]| solid / total.max(1.0)).collect()
    }

    /// For all solids and then for each material: how many blocks are exposed above, below and at a side, and how many
    /// have the same material above and at a side. With few materials, also how often each pair is adjacent.
    fn add_adjacency_features(&self, material_count: usize, features: &mut Vec<f32>) {
        let (mut counts, mut contact_counts) =
            (vec![[0.0f32; 7]; material_count + 1], [[0.0f32; MAX_PAIRED + 1]; MAX_PAIRED + 1]);
        for &cell in &self.solids {
            let [west, east, below, above, north, south] = std::array::from_fn(|side| {
                self.neighbour(cell, side / 2, side % 2 == 1).map_or(0, |other| self.materials[other])
            });
            let (material, sides) = (self.materials[cell], [west, east, north, south]);
            let (is_top, is_side) = (above == 0, sides.contains(&0));
            let flags =
                [true, is_top, below == 0, is_side, above == material, sides.contains(&material), is_side || is_top];
            for row in [0, material] {
                counts[row].iter_mut().zip(flags).for_each(|(count, is_set)| *count += f32::from(is_set));
            }
            for other in [east, above, south].into_iter().filter(|_| material_count <= MAX_PAIRED) {
                contact_counts[material.max(other)][material.min(other)] += 1.0;
            }
        }
        let cells = self.materials.len() as f32;
        for [total, counts @ ..] in counts {
            // The square root keeps small counts distinguishable.
            features.extend(counts.into_iter().flat_map(|count| [libm::sqrtf(count / cells), count / total.max(1.0)]));
        }
        let paired_rows = if material_count <= MAX_PAIRED { material_count + 1 } else { 0 };
        for (material, row) in contact_counts[..paired_rows].iter().enumerate().skip(1) {
            features.extend(row[1..material].iter().map(|count| libm::sqrtf(count / cells)));
        }
    }

    fn add_mass_features(&self, features: &mut Vec<f32>) {
        let solid = self.solids.len() as f32 / self.materials.len() as f32;
        let solid_moments = |value: &dyn Fn(usize) -> f32| mean_and_std(self.solids.iter().map(|&cell| value(cell)));
        let [x, y, z] = [0, 1, 2].map(|axis| solid_moments(&|cell| self.coordinate(cell, axis)));
        features.extend([solid, x[0], y[0], z[0], y[1], libm::sqrtf(x[0] * x[0] + z[0] * z[0])]);
        features.extend(symmetrize(x[1], z[1]).into_iter().chain(solid_moments(&|cell| self.radius(cell))));
        // Whether the structure widens upward, and whether it leans.
        let height_covariance =
            |value: &dyn Fn(usize) -> f32| solid_moments(&|cell| value(cell) * (self.coordinate(cell, 1) - y[0]))[0];
        features.push(height_covariance(&|cell| self.radius(cell)));
        let [x_tilt, z_tilt] = [0, 2].map(|axis| height_covariance(&|cell| self.coordinate(cell, axis)).abs());
        features.extend(symmetrize(x_tilt, z_tilt));

        let profiles = [0, 1, 2].map(|axis| {
            let bands = self.size[axis].min(MAX_BIN_COUNT);
            self.bin_density(bands, |cell| self.positions[cell][axis] * bands / self.size[axis])
        });
        let rings = self.bin_density(RING_COUNT, |cell| {
            (self.radius(cell) * RING_COUNT as f32 * 1.2).min(RING_COUNT as f32 - 1.0) as usize
        });
        let is_outer = |cell: usize, axis: usize| [0, self.size[axis] - 1].contains(&self.positions[cell][axis]);
        let shells = self.bin_density(3, |cell| usize::from(is_outer(cell, 0)) + usize::from(is_outer(cell, 2)));
        for profile in [&profiles[1], &rings, &shells] {
            features.extend(profile.iter().flat_map(|&density| [density, density / solid.max(1e-3)]));
        }
        let [x_std, y_std, z_std] = profiles.each_ref().map(|profile| mean_and_std(profile.iter().copied())[1]);
        features.extend(symmetrize(x_std, z_std).into_iter().chain([y_std]));
        features.extend(profiles.map(|profile| mean(profile.iter().map(|&band| f32::from(band > 0.0)))));

        let mut heights = vec![0.0; self.strides[1]];
        self.solids.iter().for_each(|&cell| {
            heights[cell % self.strides[1]] = (self.positions[cell][1] + 1) as f32 / self.size[1] as f32
        });
        features.extend(mean_and_std(heights.iter().copied()));
        features.push(mean(heights.iter().map(|&height| f32::from(height > 0.0))));
    }

    fn add_symmetry_features(&self, size: [u8; 3], features: &mut Vec<f32>) {
        let mirrored = |cell: usize, axis: usize| {
            let coordinate = self.positions[cell][axis];
            cell - coordinate * self.strides[axis] + (self.size[axis] - 1 - coordinate) * self.strides[axis]
        };
        let by_shape = |a: usize, b: usize| self.is_solid(a) == self.is_solid(b);
        let by_material = |a: usize, b: usize| self.materials[a] == self.materials[b];
        for is_equal in [&by_shape as &dyn Fn(usize, usize) -> bool, &by_material] {
            let overlap = |transform: &dyn Fn(usize) -> usize| {
                fraction_where(&self.solids, |cell| is_equal(cell, transform(cell)))
            };
            let [x, y, z] = [0, 1, 2].map(|axis| overlap(&|cell| mirrored(cell, axis)));
            features.extend([x, y, z].into_iter().chain(symmetrize(x, z)));
            let rotation_overlap = |turns| overlap(&|cell| get_rotation_source(size, cell, turns));
            features.extend(list_rotations(size).skip(1).take(2).map(rotation_overlap));
            if size[0] == size[2] {
                let [first, second] =
                    [1, 3].map(|turns| overlap(&|cell| mirrored(get_rotation_source(size, cell, turns), 0)));
                features.push(first.max(second));
            }
        }
    }

    fn add_surface_features(&self, features: &mut Vec<f32>) {
        // For each axis, the fractions of adjacent pairs that are solid and air, that differ in material, and that
        // differ in material among the solid pairs.
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let pairs = (0..self.materials.len())
                .filter_map(|cell| Some([cell, self.neighbour(cell, axis, true)?].map(|cell| self.materials[cell])));
            let differ = |[a, b]: [usize; 2]| f32::from(a != b);
            let solid = pairs.clone().filter(|&[a, b]| a > 0 && b > 0);
            [
                mean(pairs.clone().map(|[a, b]| f32::from((a > 0) != (b > 0)))),
                mean(pairs.map(differ)),
                mean(solid.map(differ)),
            ]
        });
        for ((x, y), z) in x.into_iter().zip(y).zip(z) {
            let total = x + y + z;
            features.extend(symmetrize(x, z).into_iter().chain([y, total, y / total.max(1e-3)]));
        }
        let count_neighbours = |&cell: &usize| self.neighbours(cell).filter(|&other| self.is_solid(other)).count();
        let degrees: Vec<_> = self.solids.iter().map(count_neighbours).collect();
        features.extend(mean_and_std(degrees.iter().map(|&count| count as f32)));
        features
            .extend([0..=2, 6..=6].map(|counts| mean(degrees.iter().map(|count| f32::from(counts.contains(count))))));
        features.extend([false, true].map(|upward| {
            fraction_where(&self.solids, |cell| {
                self.neighbour(cell, 1, upward).map_or(upward, |other| !self.is_solid(other))
            })
        }));
    }

    fn add_cavity_features(&self, features: &mut Vec<f32>) {
        let ray_hits_solid = |cell: usize, axis: usize, forward: bool| {
            std::iter::successors(Some(cell), |&cell| self.neighbour(cell, axis, forward))
                .any(|cell| self.is_solid(cell))
        };
        let [x, y, z] = [0, 1, 2].map(|axis| {
            fraction_where(&self.voids, |cell| ray_hits_solid(cell, axis, true) && ray_hits_solid(cell, axis, false))
        });
        // Cavities are rare, and the square root keeps small fractions distinguishable.
        features.extend(symmetrize(x, z).into_iter().chain([y, x + y + z]).map(libm::sqrtf));
        features
            .extend([true, false].map(|upward| fraction_where(&self.voids, |cell| ray_hits_solid(cell, 1, upward))));

        for cells in [&self.solids, &self.voids] {
            let (mut seen, mut components) = (vec![false; self.materials.len()], Vec::new());
            for &start in cells {
                let mut component = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then_some(start));
                let mut visited = 0;
                while let Some(&cell) = component.get(visited) {
                    component.extend(self.neighbours(cell).filter(|&other| {
                        self.is_solid(other) == self.is_solid(cell) && !std::mem::replace(&mut seen[other], true)
                    }));
                    visited += 1;
                }
                if visited > 0 {
                    components.push((visited as f32 / cells.len() as f32, self.positions[start][1] == 0));
                }
            }
            let grounded = components.iter().filter(|component| component.1).map(|component| component.0).sum();
            let largest = components.iter().map(|component| component.0).fold(0.0, f32::max);
            features.extend([libm::sqrtf(components.len() as f32), largest, grounded]);
        }
    }
}
