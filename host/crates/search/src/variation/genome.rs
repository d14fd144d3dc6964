//! Mutation and crossover of a creature's genome at the level of genes.
//!
//! A bit flip often hits an unused gene, or shifts the decoding of the rest of the tree. The gene-level mutations
//! change only expressed genes, and preserve the rest of the creature.

use ambler_kernel::{Genome, Module};

use super::weights::{average_weights, mutate_weights, perturb_weights};
use crate::config::ControllerKind;
use crate::random::Random;

/// With feedback controllers, the probability that a mutation changes the weights.
const WEIGHT_MUTATION_PROBABILITY: f64 = 0.5;
/// The standard deviation of the weight noise in a minimal mutation.
const MIN_WEIGHT_DEVIATION: f64 = 0.05;
/// The probability that any other mutation changes the tree rather than one gene.
const TREE_MUTATION_PROBABILITY: f64 = 0.25;
/// The probability that another mutation follows each one.
const REPEAT_PROBABILITY: f64 = 0.5;
/// A gene changes by 1 plus the magnitude of a normal draw with this standard deviation.
const STEP_DEVIATION: f64 = 3.0;

const MAX_GENE: u8 = 15;

fn list_controller_genes() -> impl Iterator<Item = [usize; 3]> {
    (0..8).map(|controller| Module { controller, ..Module::default() }.controller_genes())
}

/// The paper's mutation, which flips each bit with this `probability`.
pub fn flip_bits(mut genome: Genome, probability: f64, random: &mut Random) -> Genome {
    for bit in 0..Genome::BITS {
        if random.draw_bool(probability) {
            genome.flip_bit(bit);
        }
    }
    genome
}

/// Gives all oscillators one frequency near the maximum, and large amplitudes. Limbs with different frequencies produce
/// no periodic gait.
pub fn synchronize_oscillators(mut genome: Genome, random: &mut Random) -> Genome {
    let shared_frequency = MAX_GENE - random.draw_index(2) as u8;
    for [amplitude, frequency, _] in list_controller_genes() {
        genome.set_gene(amplitude, MAX_GENE - random.draw_index(6) as u8);
        genome.set_gene(frequency, shared_frequency);
    }
    genome
}

/// Applies one or more mutations to the weights, the tree or the expressed genes.
pub fn mutate_creature(mut genome: Genome, controller: ControllerKind, random: &mut Random) -> Genome {
    // The limit is reached with a probability of about 1e-9.
    for _ in 0..30 {
        if controller == ControllerKind::Feedback && random.draw_bool(WEIGHT_MUTATION_PROBABILITY) {
            mutate_weights(&mut genome, random);
        } else if random.draw_bool(TREE_MUTATION_PROBABILITY) {
            mutate_tree(&mut genome, random);
        } else {
            let step = 1 + random.draw_normal(STEP_DEVIATION).abs() as i32;
            step_gene(&mut genome, step, true, random);
        }
        if !random.draw_bool(REPEAT_PROBABILITY) {
            break;
        }
    }
    genome
}

/// The smallest mutation that affects the phenotype: slight noise in the weights or, with sine controllers, one step in
/// a size, an angle, an amplitude or a phase.
pub fn mutate_creature_minimally(mut genome: Genome, controller: ControllerKind, random: &mut Random) -> Genome {
    match controller {
        ControllerKind::Feedback => perturb_weights(&mut genome, MIN_WEIGHT_DEVIATION, random),
        ControllerKind::Sine => step_gene(&mut genome, 1, false, random),
    }
    genome
}

/// Keeps the tree of `genome`, takes each shape gene and oscillator gene from either parent, and averages the weights.
/// It suits parents of one lineage, whose genes have the same roles.
pub fn cross_creatures(mut genome: Genome, mate: &Genome, random: &mut Random) -> Genome {
    let shape_genes = (0..8).flat_map(|shape| Module { shape, ..Module::default() }.shape_genes());
    // The frequency genes are excluded, so that the oscillators stay synchronised.
    for gene in shape_genes.chain(list_controller_genes().flat_map(|[amplitude, _, phase]| [amplitude, phase])) {
        if random.draw_bool(0.5) {
            genome.set_gene(gene, mate.gene(gene));
        }
    }
    average_weights(&mut genome, mate);
    genome
}

fn step_gene(genome: &mut Genome, step: i32, include_frequency: bool, random: &mut Random) {
    let (tree, is_frequency) =
        (genome.tree(), |gene: usize| list_controller_genes().any(|[_, frequency, _]| frequency == gene));
    let mut used: Vec<_> = tree[1..].iter().flat_map(|module| module.controller_genes()).collect();
    used.retain(|&gene| include_frequency || !is_frequency(gene));
    used.extend(tree.iter().flat_map(|module| module.shape_genes()));
    used.sort_unstable();
    used.dedup();

    let gene = used[random.draw_index(used.len())];
    let (old, step) = (genome.gene(gene), if random.draw_bool(0.5) { step } else { -step });
    let moved = |step: i32| (i32::from(old) + step).clamp(0, MAX_GENE.into()) as u8;
    let new = if moved(step) == old { moved(-step) } else { moved(step) };
    genome.set_gene(gene, new);
    if is_frequency(gene) {
        list_controller_genes().for_each(|[_, frequency, _]| genome.set_gene(frequency, new));
    }
}

/// Gives a module another shape or controller, or grows or prunes a limb at one of its sites.
fn mutate_tree(genome: &mut Genome, random: &mut Random) {
    let mut tree = genome.tree().to_vec();
    let (index, new_index) = (random.draw_index(tree.len()), tree.len() as u8);
    let [shape, controller] = [(); 2].map(|()| random.draw_index(8) as u8);
    match random.draw_index(4) {
        0 => tree[index].shape = if index == 0 { shape % 4 } else { shape },
        1 => tree[index].controller = controller,
        _ => {
            let site = &mut tree[index].sites[random.draw_index(3)];
            *site = site.is_none().then_some(new_index);
            tree.push(Module { shape, controller, sites: [None; 3] });
        }
    }
    genome.set_tree(&tree);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate_genomes() -> impl Iterator<Item = (Genome, Random)> {
        (0..2000)
            .map(|position| Random::for_child(1, 1, position))
            .map(|mut random| (Genome::from_bits(random.draw_bytes()), random))
    }

    #[test]
    fn bits_flip_uniformly_at_configured_rate() {
        let mut flips = [0; Genome::BYTES];
        for position in 0..4000 {
            let child = flip_bits(Genome::from_bits([0; _]), 0.025, &mut Random::for_child(1, 1, position));
            flips.iter_mut().zip(child.bits).for_each(|(count, byte)| *count += byte.count_ones());
        }
        assert!(flips.iter().all(|count| (690..910).contains(count)), "{flips:?} should be near 800");
    }

    #[test]
    fn set_tree_round_trips_on_any_genome() {
        for (genome, mut random) in generate_genomes() {
            let mut other = Genome::from_bits(random.draw_bytes());
            other.set_tree(&genome.tree());
            assert_eq!(other.tree(), genome.tree());
        }
    }

    #[test]
    fn minimal_mutation_steps_one_used_gene_and_keeps_tree() {
        for (genome, mut random) in generate_genomes() {
            let child = mutate_creature_minimally(genome, ControllerKind::Sine, &mut random);
            let moved: Vec<_> = (0..72).filter(|&gene| child.gene(gene) != genome.gene(gene)).collect();
            let [gene] = moved[..] else { panic!("{moved:?} moved") };
            let uses =
                |module: &Module| module.shape_genes().contains(&gene) || module.controller_genes().contains(&gene);
            assert!(child.gene(gene).abs_diff(genome.gene(gene)) == 1 && genome.tree().iter().any(uses));
            assert_eq!(child.tree(), genome.tree());
        }
    }

    #[test]
    fn oscillators_stay_synchronized_as_trees_grow_and_shrink() {
        let mut changes = std::collections::BTreeSet::new();
        for (genome, mut random) in generate_genomes() {
            let child =
                mutate_creature(synchronize_oscillators(genome, &mut random), ControllerKind::Feedback, &mut random);
            // The frequency genes are every third hex digit from the 22nd.
            let digits = child.to_string().into_bytes();
            assert!((0..8).all(|controller| digits[21 + 3 * controller] == digits[21]));
            changes.insert(child.tree().len().cmp(&genome.tree().len()));
        }
        assert_eq!(changes.len(), 3);
    }
}
