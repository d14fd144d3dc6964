use ambler_kernel::cppn::Signal;

use super::super::population::{OffspringSlot, Population};
use super::*;
use crate::config::{Kind, Preset};

fn evaluate<const N: usize>(cppn: &Cppn, inputs: &[f64]) -> [f64; N] {
    let mut outputs = [Signal::ZERO; N];
    cppn.evaluate(&inputs.iter().map(|&input| Signal::from_num(input)).collect::<Vec<_>>(), &mut outputs);
    outputs.map(Signal::to_num)
}

/// The fixture has random networks with their outputs in neat-python 2.0, whose `sin(5z)` was replaced by `sin(z)`.
#[test]
fn outputs_match_neat_python() {
    type Line = (Vec<(u64, Activation, f64, f64)>, Vec<(u64, u64, f64)>, Vec<([f64; 3], [f64; 2])>);
    for line in include_str!("neat_python.jsonl").lines() {
        let (nodes, links, examples): Line = serde_json::from_str(line).unwrap();
        let node = |(id, activation, bias, gain)| {
            (id, Node { activation, bias: Weight::from_num(bias), gain: Weight::from_num(gain) })
        };
        let link = |(to, from, weight)| ((to, from), LinkGene { weight: Weight::from_num(weight), enabled: true });
        let (nodes, links) = (nodes.into_iter().map(node).collect(), links.into_iter().map(link).collect());
        let cppn = Network { inputs: 3, outputs: 2, nodes, links }.to_cppn();
        for (inputs, expected) in examples {
            let outputs = evaluate::<2>(&cppn, &inputs);
            assert!(outputs.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-5), "{line}");
        }
    }
}

fn advance_generation(
    population: &mut Population<Network>,
    fitness: &[f64],
    generation: u64,
    config: &BreedConfig,
    random: &mut Random,
) {
    let slots = population.allocate_slots(fitness, config, random);
    assert_eq!(slots.len() as u64, config.population);
    let child = |(slot, position): (OffspringSlot, u64)| match slot {
        OffspringSlot::Elite(elite) => population.genomes[elite].clone(),
        OffspringSlot::Child(parents) => {
            population.create_child(&parents, generation * config.population + position, config, random)
        }
    };
    let genomes = slots.into_iter().zip(0..).map(child).collect();
    population.replace(genomes, config);
}

/// One sine or Gaussian node can solve XOR, so all activations are forced to be sigmoids, which need a hidden node.
#[test]
fn xor_is_solved_by_growing_a_hidden_node() {
    let mut config = BreedConfig::new(Preset::Paper, Kind::Structures);
    config.neat =
        NeatSettings { hidden_nodes: 0, link_probability: 1.0, limit: 30.0, switch_probability: 0.02, ..config.neat };
    (config.population, config.species.stagnation) = (150, 20);
    let errors = |network: &Network| {
        let mut cppn = network.to_cppn();
        cppn.nodes_mut().iter_mut().for_each(|node| node.activation = Activation::Sigmoid);
        [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
            .map(|inputs| (evaluate::<1>(&cppn, &inputs)[0] - f64::from(inputs[0] != inputs[1])).abs())
    };
    for seed in 0..4 {
        let (mut random, mut population) = (Random::for_child(seed, 0, 0), Population::empty());
        let founders = (0..config.population).map(|_| Network::generate(2, 1, &config.neat, &mut random));
        population.replace(founders.collect(), &config);
        let winner = (0..500).find_map(|generation| {
            let score = |network| 4.0 - errors(network).iter().map(|error| error * error).sum::<f64>();
            let fitness: Vec<f64> = population.genomes.iter().map(score).collect();
            let winner =
                population.genomes.iter().find(|network| errors(network).iter().all(|&error| error < 0.2)).cloned();
            advance_generation(&mut population, &fitness, generation, &config, &mut random);
            winner
        });
        assert!(winner.unwrap_or_else(|| panic!("seed {seed} did not solve XOR")).to_cppn().nodes().len() > 1);
    }
}

#[test]
fn growth_keeps_network_acyclic_and_within_capacity() {
    let (config, mut random) = (BreedConfig::new(Preset::Paper, Kind::Structures), Random::for_child(1, 0, 0));
    let mut network = Network::generate(3, 2, &config.neat, &mut random);
    for innovation_id in 0..3000 {
        let child = network.create_child(&network, innovation_id, &config, &mut random);
        if child.links.len() >= network.links.len() {
            network = child;
        }
        network.to_cppn();
    }
    assert_eq!(network.links.len(), MAX_LINKS);
    assert!(network.links.keys().all(|&(to, from)| !network.has_path(to, from)));
}

#[test]
fn stagnant_species_is_removed_unless_it_is_best() {
    let (mut config, mut random, mut population) =
        (BreedConfig::default(), Random::for_child(1, 0, 0), Population::empty());
    (config.population, config.species.threshold, config.neat.min_mutation_scale) = (20, 0.5, 0.001);
    let founders = [(); 2].map(|()| Network::generate(3, 2, &config.neat, &mut random));
    population.replace(founders.iter().cycle().take(20).cloned().collect(), &config);
    assert_eq!(population.species_count(), 2);
    for generation in 0..=10 {
        let slots = population.allocate_slots(&[0.9, 1.0].repeat(10), &config, &mut random);
        let worse_elite_count =
            slots.iter().filter(|slot| matches!(slot, OffspringSlot::Elite(elite) if elite % 2 == 0)).count();
        assert_eq!((slots.len(), worse_elite_count), (20, if generation < 10 { 2 } else { 0 }));
    }
}

#[test]
fn signature_distance_is_lower_bound() {
    let (config, mut random) = (BreedConfig::new(Preset::Paper, Kind::Structures), Random::for_child(1, 0, 0));
    let mut networks: Vec<_> = (0..20).map(|_| Network::generate(3, 2, &config.neat, &mut random)).collect();
    for innovation_id in 0..200 {
        let parent = &networks[random.draw_index(networks.len())];
        networks.push(parent.create_child(parent, innovation_id, &config, &mut random));
    }
    // The bound is tight for two networks that differ only in an output's bias.
    let mut shifted = networks[0].clone();
    shifted.nodes.get_mut(&3).unwrap().bias += Weight::ONE;
    networks.push(shifted);
    let mut max_ratio = 0.0f64;
    for (a, b) in networks.iter().flat_map(|a| networks.iter().map(move |b| (a, b))) {
        let bound = a.compute_signature(&config).bound_distance(&b.compute_signature(&config));
        max_ratio = max_ratio.max(bound / a.distance(b, &config));
    }
    assert!((0.99..=1.0).contains(&max_ratio), "{max_ratio}");
}
