//! A spatial index for range queries on terrains, under the L1 distance of their heights.
//!
//! The distance of two terrains' [`SegmentSums`] is a lower bound on theirs, so a k-d tree over the sums prunes most
//! terrains and never a true neighbour. Jagged terrains all have similar sums, so [`QuantizedHeights`] prune those.

use std::sync::Arc;

use ambler_kernel::Terrain;

use crate::solution::MAX_HEIGHT_BITS;

const SEGMENT_COUNT: usize = 10;
const _: () = assert!(MAX_HEIGHT_BITS * (Terrain::POINTS / SEGMENT_COUNT) as u64 <= i32::MAX as u64);

/// A leaf is split at this size, unless all its entries have equal sums.
const LEAF_SIZE: usize = 16;

type SegmentSums = [i32; SEGMENT_COUNT];

fn compute_segment_sums(terrain: &Terrain) -> SegmentSums {
    let (segments, _) = terrain.heights().as_chunks::<{ Terrain::POINTS / SEGMENT_COUNT }>();
    std::array::from_fn(|segment| segments[segment].iter().map(|height| height.to_bits()).sum())
}

/// Quantised heights have a resolution of 1/8 m.
const DROPPED_BITS: u32 = 19;
const _: () = assert!(MAX_HEIGHT_BITS >> DROPPED_BITS <= u8::MAX as u64);

/// One byte per height, padded to whole SIMD vectors.
type QuantizedHeights = [u8; Terrain::POINTS.next_multiple_of(16)];

#[derive(Clone, Copy, Debug)]
struct Entry {
    sums: SegmentSums,
    heights: QuantizedHeights,
    id: usize,
}

fn quantize_heights(terrain: &Terrain) -> QuantizedHeights {
    let mut heights = [0; _];
    heights
        .iter_mut()
        .zip(terrain.heights())
        .for_each(|(byte, height)| *byte = (height.to_bits() >> DROPPED_BITS) as u8);
    heights
}

/// A lower bound on the terrains' distance, as quantisation adds less than one step to each difference.
fn bound_distance(a: &QuantizedHeights, b: &QuantizedHeights) -> u64 {
    // This form compiles to a 16-byte sum-of-absolute-differences instruction.
    let sum_differences = |(a, b): (&[u8; 16], &[u8; 16])| {
        (0..16).map(|index| (i32::from(a[index]) - i32::from(b[index])).unsigned_abs()).sum::<u32>()
    };
    let sum: u32 = a.as_chunks().0.iter().zip(b.as_chunks().0).map(sum_differences).sum();
    u64::from(sum.saturating_sub(Terrain::POINTS as u32)) << DROPPED_BITS
}

/// An axis-aligned bounding box of segment sums.
#[derive(Clone, Copy, Debug)]
struct Bounds {
    min: SegmentSums,
    max: SegmentSums,
}

impl Bounds {
    const EMPTY: Self = Self { min: [i32::MAX; SEGMENT_COUNT], max: [0; SEGMENT_COUNT] };

    fn expand(self, sums: &SegmentSums) -> Self {
        Self {
            min: std::array::from_fn(|axis| self.min[axis].min(sums[axis])),
            max: std::array::from_fn(|axis| self.max[axis].max(sums[axis])),
        }
    }

    fn distance(&self, sums: &SegmentSums) -> u64 {
        (0..SEGMENT_COUNT)
            .map(|axis| (self.min[axis] - sums[axis]).max(sums[axis] - self.max[axis]).max(0) as u64)
            .sum()
    }
}

#[derive(Clone, Debug)]
enum NodeKind {
    /// Shared, because the tree is cloned for every checkpoint.
    Leaf(Arc<Vec<Entry>>),
    /// Entries with `sums[axis] <= threshold` are in node `lower`, and the others in node `lower + 1`.
    Split { axis: usize, threshold: i32, lower: usize },
}

#[derive(Clone, Debug)]
struct Node {
    bounds: Bounds,
    kind: NodeKind,
}

impl Node {
    fn new_leaf(entries: Vec<Entry>) -> Self {
        let bounds = entries.iter().fold(Bounds::EMPTY, |bounds, entry| bounds.expand(&entry.sums));
        Self { bounds, kind: NodeKind::Leaf(entries.into()) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct KdTree {
    /// The root comes first.
    nodes: Vec<Node>,
}

impl KdTree {
    pub fn new() -> Self {
        Self { nodes: vec![Node::new_leaf(Vec::new())] }
    }

    pub fn insert(&mut self, terrain: &Terrain, id: usize) {
        let (sums, mut index, first_child) = (compute_segment_sums(terrain), 0, self.nodes.len());
        let (bounds, entries) = loop {
            let Node { bounds, kind } = &mut self.nodes[index];
            *bounds = bounds.expand(&sums);
            match kind {
                NodeKind::Split { axis, threshold, lower } => index = *lower + usize::from(sums[*axis] > *threshold),
                NodeKind::Leaf(entries) => break (*bounds, Arc::make_mut(entries)),
            }
        };
        entries.push(Entry { sums, heights: quantize_heights(terrain), id });

        // Splitting the widest axis at its midpoint bounds the depth for any insertion order.
        let width = |axis: usize| bounds.max[axis] - bounds.min[axis];
        let axis = (0..SEGMENT_COUNT).max_by_key(|&axis| width(axis)).unwrap_or(0);
        if entries.len() >= LEAF_SIZE && width(axis) > 0 {
            let threshold = bounds.min[axis] + width(axis) / 2;
            let (lower, upper) = entries.iter().partition(|entry| entry.sums[axis] <= threshold);
            self.nodes[index].kind = NodeKind::Split { axis, threshold, lower: first_child };
            self.nodes.extend([lower, upper].map(Node::new_leaf));
        }
    }

    /// Whether `is_near` holds for any ID. It is called for every entry that may be within `distance` of `terrain`,
    /// nearer subtrees first. `distance` is in raw fixed-point units.
    pub fn any(&self, terrain: &Terrain, distance: u64, mut is_near: impl FnMut(usize) -> bool) -> bool {
        let (query_sums, query_heights, mut stack) =
            (compute_segment_sums(terrain), quantize_heights(terrain), vec![0]);
        let may_be_near = |other: &Entry| bound_distance(&query_heights, &other.heights) <= distance;
        while let Some(index) = stack.pop() {
            match &self.nodes[index] {
                Node { bounds, .. } if bounds.distance(&query_sums) > distance => {}
                &Node { kind: NodeKind::Split { axis, threshold, lower }, .. } => {
                    stack.extend(if query_sums[axis] > threshold { [lower, lower + 1] } else { [lower + 1, lower] });
                }
                Node { kind: NodeKind::Leaf(entries), .. } => {
                    if entries.iter().any(|other| may_be_near(other) && is_near(other.id)) {
                        return true;
                    }
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use ambler_kernel::Real;

    use super::*;
    use crate::archive::proximity::compute_distance;
    use crate::random::Random;

    /// Square waves with integer heights, so that equal sums and distances exactly at the limit are common.
    fn generate_terrain(random: &mut Random) -> Terrain {
        let (base, height, length) = (random.draw_index(12), random.draw_index(13), 1 + random.draw_index(120));
        let heights: Vec<_> = (0..200).map(|point| Real::from_num(base + height * (point / length % 2))).collect();
        Terrain::new(&heights).unwrap()
    }

    #[test]
    fn quantized_bound_prunes_jagged_terrains_but_not_at_max_distance() {
        let (mut random, mut tree) = (Random::for_child(1, 1, 0), KdTree::new());
        let mut jagged = || Terrain::new(&[(); 200].map(|()| Real::from_num(24.0 * random.draw_fraction()))).unwrap();
        let terrains: Vec<_> = (0..500).map(|_| jagged()).collect();
        terrains.iter().enumerate().for_each(|(id, terrain)| tree.insert(terrain, id));
        let query = jagged();
        assert!(!tree.any(&query, 25 * MAX_HEIGHT_BITS, |_| true));
        for (expected_id, other) in terrains.iter().enumerate() {
            assert!(tree.any(&query, compute_distance(&query, other), |id| id == expected_id));
        }
        // Each height differs by one raw unit, and by a whole quantisation step.
        let [low, high] = [-1, 0].map(|bit| Terrain::new(&[Real::ONE + Real::from_bits(bit); 200]).unwrap());
        tree.insert(&low, 500);
        assert!(tree.any(&high, 200, |id| id == 500));
    }

    #[test]
    fn query_visits_every_neighbour_and_few_other_terrains() {
        let (mut random, mut tree) = (Random::for_child(1, 1, 0), KdTree::new());
        let terrains: Vec<_> = (0..3000).map(|_| generate_terrain(&mut random)).collect();
        terrains.iter().enumerate().for_each(|(id, terrain)| tree.insert(terrain, id));
        for metres in [0, 60, 200, 600] {
            let (distance, mut visits) = (metres << Real::FRAC_NBITS, 0);
            for query in (0..50).map(|_| generate_terrain(&mut random)) {
                let mut visited = vec![false; terrains.len()];
                assert!(!tree.any(&query, distance, |id| std::mem::replace(&mut visited[id], true)));
                let is_near = |other| compute_distance(&query, other) <= distance;
                assert!(terrains.iter().zip(&visited).all(|(other, &visited)| visited || !is_near(other)));
                visits += visited.iter().filter(|&&visited| visited).count();
            }
            assert!(visits > 0 && (metres > 60 || visits < 50 * terrains.len() / 50), "{metres} m: {visits}");
        }
    }
}
