//! Growing one symmetric piece that stands on the ground, from a ranking of the cells.

use ambler_kernel::cppn::Signal;

use crate::config::Symmetry;

/// The x, z and y of a cell as its symmetry folds them, and its Euclidean and Chebyshev distances from the vertical axis.
pub(super) const INPUT_COUNT: usize = 5;

/// A set of cells that a symmetry maps to each other. They always hold the same block.
pub(super) struct Orbit {
    pub cells: Vec<usize>,
    pub inputs: [Signal; INPUT_COUNT],
}

/// The orbits of a grid, from the ground up.
pub(super) fn list_orbits([width, height, depth]: [usize; 3], symmetry: Symmetry) -> Vec<Orbit> {
    // From −1 to 1. The square root and the four basic operations round alike on every machine.
    let normalize = |index: usize, size: usize| (2.0 * index as f64 + 1.0) / size as f64 - 1.0;
    let create_orbit = |cell: usize| {
        let (x, y, z) = (cell % width, cell / (width * depth), cell / width % depth);
        let (mirrored_x, mirrored_z) = (width - 1 - x, depth - 1 - z);
        let [east, up, south] = [normalize(x, width), normalize(y, height), normalize(z, depth)];
        let [folded_east, folded_south] = [east, south].map(|value| 2.0 * value.abs() - 1.0);
        let (images, [first, second]) = match symmetry {
            Symmetry::Any | Symmetry::None => (vec![(x, z)], [east, south]),
            Symmetry::Mirror => (vec![(x, z), (mirrored_x, z)], [folded_east, south]),
            Symmetry::TwoMirrors => {
                (vec![(x, z), (mirrored_x, z), (x, mirrored_z), (mirrored_x, mirrored_z)], [folded_east, folded_south])
            }
            // An orbit's first cell is in the northern quarter, where x runs along the wall and z through it.
            Symmetry::QuarterTurn => (
                vec![(x, z), (mirrored_z, x), (mirrored_x, mirrored_z), (z, mirrored_x)],
                [folded_east, east / south.abs().max(0.01)],
            ),
        };
        let mut cells: Vec<_> = images.into_iter().map(|(x, z)| (y * depth + z) * width + x).collect();
        cells.sort_unstable();
        cells.dedup();
        let radii = [1.5 * (east * east + south * south).sqrt(), 2.0 * east.abs().max(south.abs())];
        let inputs = [first, second, up, radii[0] - 1.0, radii[1] - 1.0].map(Signal::from_num);
        (cells[0] == cell).then_some(Orbit { cells, inputs })
    };
    (0..width * height * depth).filter_map(create_orbit).collect()
}

/// Each cell's six neighbours: north, west, south, east, above and below. Outside the grid, it is the cell count.
pub(super) fn list_neighbours([width, height, depth]: [usize; 3]) -> Vec<[usize; 6]> {
    let (area, outside) = (width * depth, width * height * depth);
    let list_sides = |cell: usize| {
        let (x, y, z) = (cell % width, cell / area, cell / width % depth);
        let sides = [
            (z > 0, cell.wrapping_sub(width)),
            (x > 0, cell.wrapping_sub(1)),
            (z + 1 < depth, cell + width),
            (x + 1 < width, cell + 1),
            (y + 1 < height, cell + area),
            (y > 0, cell.wrapping_sub(area)),
        ];
        sides.map(|(is_inside, neighbour)| if is_inside { neighbour } else { outside })
    };
    (0..outside).map(list_sides).collect()
}

/// A disjoint-set forest of the cells that have been added. A set's root is its lowest cell.
struct Components {
    parents: Vec<usize>,
    /// For a root, the size of its set. It is 0 for a cell that has not been added.
    sizes: Vec<usize>,
}

impl Components {
    fn find_root(&mut self, mut cell: usize) -> usize {
        while self.parents[cell] != cell {
            self.parents[cell] = self.parents[self.parents[cell]];
            cell = self.parents[cell];
        }
        cell
    }

    fn add_cell(&mut self, cell: usize, neighbours: [usize; 6]) {
        self.sizes[cell] = 1;
        let mut root = cell;
        for neighbour in neighbours {
            let other = if self.sizes[neighbour] > 0 { self.find_root(neighbour) } else { root };
            if other != root {
                let child = root.max(other);
                root = root.min(other);
                self.parents[child] = root;
                self.sizes[root] += self.sizes[child];
            }
        }
    }
}

/// Adds the `ranked` orbits until a connected piece has `min_size` cells, touches the ground and is symmetric. Returns
/// whether each cell is in that piece, and then `false` for the outside.
pub(super) fn grow_piece<'a>(
    ranked: impl Iterator<Item = &'a Orbit>,
    neighbours: &[[usize; 6]],
    min_size: usize,
) -> Vec<bool> {
    let outside = neighbours.len();
    let (mut components, mut root) = (Components { parents: (0..=outside).collect(), sizes: vec![0; outside + 1] }, 0);
    for Orbit { cells, .. } in ranked {
        cells.iter().for_each(|&cell| components.add_cell(cell, neighbours[cell]));
        root = components.find_root(cells[0]);
        // A piece that holds one whole orbit is its own image.
        if components.sizes[root] >= min_size
            && neighbours[root][5] == outside
            && cells.iter().all(|&cell| components.find_root(cell) == root)
        {
            break;
        }
    }
    (0..=outside).map(|cell| components.find_root(cell) == root).collect()
}
