//! Stanley and Miikkulainen's NEAT, as genomes of the kernel's CPPN.
//!
//! A node's ID is its historical marking, and a link is identified by its endpoints. A new node's ID derives from the
//! child's `innovation_id`, so there is no counter that could restart after a resume.

use std::collections::{BTreeMap, BTreeSet};

use ambler_kernel::cppn::{Activation, Cppn, Link, MAX_LINKS, MAX_NODES, Node, Source, Weight};
use serde::{Deserialize, Serialize};

use super::population::{Genome, Signature};
use crate::config::{BreedConfig, NeatSettings};
use crate::random::Random;

const ACTIVATIONS: [Activation; 3] = [Activation::Sigmoid, Activation::Sine, Activation::Gaussian];

/// The IDs below this are for the inputs, the outputs and the initial hidden nodes, in that order.
const FIRST_INNOVATION_NODE: u64 = MAX_NODES as u64;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
struct LinkGene {
    weight: Weight,
    enabled: bool,
}

/// An acyclic network.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Network {
    inputs: u64,
    outputs: u64,
    nodes: BTreeMap<u64, Node>,
    /// Keyed by (target, source).
    links: BTreeMap<(u64, u64), LinkGene>,
}

fn draw_weight(settings: &NeatSettings, random: &mut Random) -> Weight {
    Weight::from_num(random.draw_normal(1.0).clamp(-settings.limit, settings.limit))
}

fn draw_node(settings: &NeatSettings, random: &mut Random) -> Node {
    Node::new(ACTIVATIONS[random.draw_index(ACTIVATIONS.len())], draw_weight(settings, random))
}

fn mutate_weight(value: Weight, probability: f64, settings: &NeatSettings, random: &mut Random) -> Weight {
    match random.draw_fraction() {
        draw if draw < probability => Weight::from_num(
            (f64::from(value) + random.draw_normal(settings.deviation)).clamp(-settings.limit, settings.limit),
        ),
        draw if draw < probability + settings.redraw_probability => draw_weight(settings, random),
        _ => value,
    }
}

/// Scales the mutation probabilities by a random factor for one child. At the paper's rates, few children resemble
/// their parents.
fn scale_mutation_rates(settings: &NeatSettings, random: &mut Random) -> NeatSettings {
    let (mut scaled, min_scale) = (settings.clone(), settings.min_mutation_scale);
    let factor = if min_scale < 1.0 { libm::pow(min_scale, random.draw_fraction()) } else { 1.0 };
    let probabilities = [
        &mut scaled.structure_probability,
        &mut scaled.switch_probability,
        &mut scaled.activation_probability,
        &mut scaled.weight_probability,
        &mut scaled.bias_probability,
        &mut scaled.redraw_probability,
        &mut scaled.gain_probability,
    ];
    probabilities.into_iter().for_each(|probability| *probability *= factor);
    scaled
}

fn choose<T>(mut items: impl Iterator<Item = T> + Clone, random: &mut Random) -> Option<T> {
    items.nth(random.draw_index(items.clone().count()))
}

impl Network {
    pub fn generate(inputs: u64, outputs: u64, settings: &NeatSettings, random: &mut Random) -> Self {
        let (first_hidden, end) = (inputs + outputs, inputs + outputs + settings.hidden_nodes);
        let nodes = (inputs..end).map(|id| (id, draw_node(settings, random))).collect();
        let from_inputs = (inputs..end).flat_map(|to| (0..inputs).map(move |from| (to, from)));
        let to_outputs = (inputs..first_hidden).flat_map(|to| (first_hidden..end).map(move |from| (to, from)));
        let link = |key| {
            let is_present = random.draw_bool(settings.link_probability);
            is_present.then(|| (key, LinkGene { weight: draw_weight(settings, random), enabled: true }))
        };
        Self { inputs, outputs, nodes, links: from_inputs.chain(to_outputs).filter_map(link).collect() }
    }

    fn get_incoming_links(&self, node: u64) -> impl Iterator<Item = (u64, LinkGene)> {
        self.links.range((node, 0)..=(node, u64::MAX)).map(|(&(_, from), &gene)| (from, gene))
    }

    /// Appends `node` to `order` after its enabled predecessors, unless it is already there.
    fn sort_topologically(&self, node: u64, order: &mut Vec<u64>) {
        if node >= self.inputs && !order.contains(&node) {
            self.get_incoming_links(node)
                .filter(|(_, gene)| gene.enabled)
                .for_each(|(from, _)| self.sort_topologically(from, order));
            order.push(node);
        }
    }

    /// Omits nodes with no path to an output. Outputs have no outgoing links, so they come last.
    pub fn to_cppn(&self) -> Cppn {
        const INVARIANT: &str = "a genome is acyclic and within the kernel's capacity";
        let (outputs, mut order) = (self.inputs..self.inputs + self.outputs, Vec::new());
        outputs.clone().for_each(|output| self.sort_topologically(output, &mut order));
        order.sort_by_key(|node| outputs.contains(node));
        let index_of = |node: u64| order.iter().position(|&id| id == node).unwrap_or_default() as u8;
        let output_nodes: Vec<_> = outputs.clone().map(|output| self.nodes[&output]).collect();
        let mut cppn = Cppn::new(self.inputs as usize, &output_nodes).expect(INVARIANT);
        for (index, node) in order.iter().filter(|&node| !outputs.contains(node)).enumerate() {
            cppn.insert_node(index, self.nodes[node]).expect(INVARIANT);
        }
        for &to in &order {
            for (from, gene) in self.get_incoming_links(to).filter(|(_, gene)| gene.enabled) {
                let from = if from < self.inputs { Source::Input(from as u8) } else { Source::Node(index_of(from)) };
                cppn.connect(Link { from, to: index_of(to), weight: gene.weight, enabled: true }).expect(INVARIANT);
            }
        }
        cppn
    }

    /// Disabled links count, as they may be enabled again.
    fn has_path(&self, from: u64, to: u64) -> bool {
        let (mut seen, mut stack) = (BTreeSet::from([to]), vec![to]);
        while let Some(node) = stack.pop() {
            stack.extend(self.get_incoming_links(node).map(|(source, _)| source).filter(|&source| seen.insert(source)));
        }
        seen.contains(&from)
    }

    /// Adds or removes at most one node or link. It is a no-op if the network is full, has nothing to change, or would
    /// get a cycle.
    fn mutate_structure(&mut self, innovation_id: u64, settings: &NeatSettings, random: &mut Random) -> Option<()> {
        let hidden = self.nodes.keys().copied().skip(self.outputs as usize);
        let draw = random.draw_fraction();
        match (0..4).find(|&mutation| draw < f64::from(mutation + 1) * settings.structure_probability)? {
            0 if self.nodes.len() < MAX_NODES && self.links.len() + 2 <= MAX_LINKS => {
                let ((&(to, from), &old), node) =
                    (choose(self.links.iter(), random)?, FIRST_INNOVATION_NODE + innovation_id);
                self.nodes.insert(node, draw_node(settings, random));
                let [into, out] = [Weight::ONE, old.weight].map(|weight| LinkGene { weight, enabled: true });
                self.links.insert((to, from), LinkGene { enabled: false, ..old });
                self.links.extend([((node, from), into), ((to, node), out)]);
            }
            1 => {
                let node = choose(hidden, random)?;
                self.nodes.remove(&node);
                self.links.retain(|&(to, from), _| to != node && from != node);
            }
            2 if self.links.len() < MAX_LINKS => {
                let (from, to) = (choose((0..self.inputs).chain(hidden), random)?, *choose(self.nodes.keys(), random)?);
                if !self.has_path(to, from) {
                    let gene = LinkGene { weight: draw_weight(settings, random), enabled: true };
                    self.links.entry((to, from)).or_insert(gene).enabled = true;
                }
            }
            3 => {
                let key = *choose(self.links.keys(), random)?;
                self.links.remove(&key);
            }
            _ => {}
        }
        Some(())
    }
}

/// The weighted sum of the disjoint genes and the shared genes' differences, divided by the larger gene count.
fn compute_gene_distance<K: Ord, G>(
    a: &BTreeMap<K, G>,
    b: &BTreeMap<K, G>,
    settings: &NeatSettings,
    difference: fn(&G, &G) -> f64,
) -> f64 {
    let (shared, differences) = a
        .iter()
        .filter_map(|(key, gene)| Some(difference(gene, b.get(key)?)))
        .fold((0, 0.0), |(count, sum), difference| (count + 1, sum + difference));
    let disjoint = (a.len() + b.len() - 2 * shared) as f64;
    (settings.disjoint_weight * disjoint + settings.difference_weight * differences)
        / a.len().max(b.len()).max(1) as f64
}

fn abs_difference(a: Weight, b: Weight) -> f64 {
    (f64::from(a) - f64::from(b)).abs()
}

impl Genome for Network {
    fn create_child(&self, mate: &Self, innovation_id: u64, config: &BreedConfig, random: &mut Random) -> Self {
        fn cross_gene<T>(gene: &mut T, other: T, random: &mut Random) {
            if random.draw_bool(0.5) {
                *gene = other;
            }
        }
        let mut child = self.clone();
        for (node, other) in child.nodes.iter_mut().filter_map(|(id, node)| Some((node, mate.nodes.get(id)?))) {
            cross_gene(&mut node.activation, other.activation, random);
            cross_gene(&mut node.bias, other.bias, random);
            cross_gene(&mut node.gain, other.gain, random);
        }
        for (gene, other) in child.links.iter_mut().filter_map(|(key, gene)| Some((gene, mate.links.get(key)?))) {
            cross_gene(&mut gene.weight, other.weight, random);
            cross_gene(&mut gene.enabled, other.enabled, random);
        }

        let settings = &scale_mutation_rates(&config.neat, random);
        child.mutate_structure(innovation_id, settings, random);
        for gene in child.links.values_mut() {
            gene.weight = mutate_weight(gene.weight, settings.weight_probability, settings, random);
            if random.draw_bool(settings.switch_probability) {
                gene.enabled = random.draw_bool(0.5);
            }
        }
        for node in child.nodes.values_mut() {
            node.bias = mutate_weight(node.bias, settings.bias_probability, settings, random);
            if random.draw_bool(settings.gain_probability) {
                node.gain = Weight::from_num(
                    (f64::from(node.gain) + random.draw_normal(settings.gain_deviation)).clamp(0.0, 1.0),
                );
            }
            if random.draw_bool(settings.activation_probability) {
                node.activation = ACTIVATIONS[random.draw_index(ACTIVATIONS.len())];
            }
        }
        child
    }

    fn distance(&self, other: &Self, BreedConfig { neat: settings, .. }: &BreedConfig) -> f64 {
        compute_gene_distance(&self.nodes, &other.nodes, settings, |a, b| {
            abs_difference(a.bias, b.bias) + abs_difference(a.gain, b.gain) + f64::from(a.activation != b.activation)
        }) + compute_gene_distance(&self.links, &other.links, settings, |a, b| {
            abs_difference(a.weight, b.weight) + f64::from(a.enabled != b.enabled)
        })
    }

    /// The biases and gains of the first two outputs, which every network of a run has.
    fn compute_signature(&self, BreedConfig { neat: settings, .. }: &BreedConfig) -> Signature {
        let outputs = self.nodes.range(self.inputs..self.inputs + self.outputs);
        let mut values = outputs.flat_map(|(_, node)| [node.bias, node.gain]).map(f64::from);
        // The factor 0.999 keeps rounding errors from raising the bound above the distance.
        let weight = 0.999 * settings.difference_weight / self.nodes.len() as f64;
        Signature { values: std::array::from_fn(|_| values.next().unwrap_or(0.0)), weight }
    }
}

#[cfg(test)]
mod tests;
