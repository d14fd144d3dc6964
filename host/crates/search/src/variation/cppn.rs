//! The paper's initialisation and mutation of terrain CPPNs, and the mutation of a terrain that has none.

use ambler_kernel::cppn::{Activation, Cppn, Link, Node, Source, Weight};
use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain};

use crate::config::{CppnSettings, MutationSettings};
use crate::random::Random;

const ACTIVATIONS: [Activation; 5] =
    [Activation::Identity, Activation::FastSine, Activation::Sigmoid, Activation::Square, Activation::Tanh];

fn clamp_weight(value: f64, settings: &CppnSettings) -> Weight {
    Weight::saturating_from_num(value.clamp(-settings.weight_limit, settings.weight_limit))
}

fn generate_node(settings: &CppnSettings, random: &mut Random) -> Node {
    let activation = ACTIVATIONS[random.draw_index(ACTIVATIONS.len())];
    Node::new(activation, clamp_weight(random.draw_normal(settings.initial_bias_deviation), settings))
}

/// One input, linked to one output.
pub fn generate_minimal_cppn(settings: &CppnSettings, random: &mut Random) -> Cppn {
    let output = generate_node(settings, random);
    let weight = clamp_weight(random.draw_normal(settings.initial_weight_deviation), settings);
    let link = Link { from: Source::Input(0), to: 0, weight, enabled: true };
    Cppn::new(1, &[output]).and_then(|mut cppn| cppn.connect(link).map(|()| cppn)).expect("one node and one link fit")
}

/// Generates a CPPN for the initial population.
pub fn generate_initial_cppn(mutation: &MutationSettings, settings: &CppnSettings, random: &mut Random) -> Cppn {
    let mut cppn = generate_minimal_cppn(settings, random);
    (0..mutation.initial_terrain_mutations).for_each(|_| mutate_cppn(&mut cppn, settings, random));
    cppn
}

pub fn mutate_cppn(cppn: &mut Cppn, settings: &CppnSettings, random: &mut Random) {
    // A structural mutation is a no-op if there is no link to split, no spare capacity, or no node to delete.
    let structural = random.draw_fraction();
    if structural < settings.add_node_probability {
        let link = random.draw_index(cppn.links().len());
        cppn.split_link(link, generate_node(settings, random)).ok();
    } else if structural < settings.add_node_probability + settings.delete_node_probability {
        remove_hidden_node(cppn, random);
    }

    let mut perturb = |value: &mut Weight| {
        if random.draw_bool(settings.perturb_probability) {
            *value = clamp_weight(value.to_num::<f64>() + random.draw_normal(settings.perturb_deviation), settings);
        }
    };
    cppn.links_mut().for_each(|(weight, _)| perturb(weight));
    cppn.nodes_mut().iter_mut().for_each(|node| perturb(&mut node.bias));
}

pub fn remove_hidden_node(cppn: &mut Cppn, random: &mut Random) {
    let node = cppn.hidden_nodes().nth(random.draw_index(cppn.hidden_nodes().count()));
    node.and_then(|node| cppn.remove_node(node).ok());
}

/// A large-step mutation scales `perturb_deviation` by a log-uniform factor between 1 and this.
const LARGE_STEP_DEVIATION_FACTOR: f64 = 20.0;
const LARGE_STEP_ADD_NODE_FACTOR: f64 = 4.0;

pub fn mutate_cppn_large_step(cppn: &mut Cppn, settings: &CppnSettings, random: &mut Random) {
    let scaled = CppnSettings {
        perturb_deviation: settings.perturb_deviation * libm::pow(LARGE_STEP_DEVIATION_FACTOR, random.draw_fraction()),
        add_node_probability: (LARGE_STEP_ADD_NODE_FACTOR * settings.add_node_probability)
            .min(1.0 - settings.delete_node_probability),
        ..settings.clone()
    };
    mutate_cppn(cppn, &scaled, random);
}

/// Adds a Gaussian hill or hollow to a terrain that has no CPPN. It is 2 to 60 points wide, and usually shallow for its
/// width.
pub fn add_random_hill(terrain: &Terrain, random: &mut Random) -> Terrain {
    let (centre, width) = (random.draw_index(Terrain::POINTS) as f64, 2.0 * libm::pow(30.0, random.draw_fraction()));
    let rise = random.draw_normal(libm::sqrt(width) / 2.0);
    let height = |(point, &height): (usize, &Real)| {
        let offset = (point as f64 - centre) / width;
        Real::from_num((f64::from(height) + rise * libm::exp(-offset * offset)).clamp(0.0, Ground::MAX_HEIGHT.into()))
    };
    Terrain::new(&terrain.heights().iter().enumerate().map(height).collect::<Vec<_>>())
        .expect("the heights were clamped to the valid range")
}

#[cfg(test)]
mod tests {
    use ambler_kernel::cppn::MAX_NODES;

    use super::*;

    #[test]
    fn structural_mutations_occur_at_configured_rates() {
        let settings = CppnSettings::default();
        let mut random = Random::for_child(1, 1, 0);
        let mut parent = generate_minimal_cppn(&settings, &mut random);
        parent.split_link(0, generate_node(&settings, &mut random)).unwrap();
        let mut sizes = [0; 4];
        for _ in 0..20_000 {
            let mut child = parent.clone();
            mutate_cppn(&mut child, &settings, &mut random);
            sizes[child.nodes().len()] += 1;
        }
        assert!((1380..1620).contains(&sizes[1]) && (1860..2140).contains(&sizes[3]), "{sizes:?}");
    }

    #[test]
    fn mutation_respects_capacity_and_weight_limit() {
        let settings = CppnSettings { add_node_probability: 1.0, perturb_deviation: 5.0, ..CppnSettings::default() };
        let mut random = Random::for_child(1, 1, 0);
        let mut cppn = generate_minimal_cppn(&settings, &mut random);
        (0..200).for_each(|_| mutate_cppn(&mut cppn, &settings, &mut random));
        assert_eq!((cppn.nodes().len(), cppn.links().len()), (MAX_NODES, 2 * MAX_NODES - 1));
        assert_eq!(cppn.links().iter().map(|link| link.weight.abs()).max(), Some(Weight::from_num(10)));
    }
}
