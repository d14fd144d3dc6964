//! Compositional pattern-producing networks: small feed-forward networks with an activation function per node, which
//! generate a pattern when sampled over their input space.
//!
//! ```
//! use ambler_kernel::cppn::{Activation, Cppn, Link, Node, Signal, Source, Weight};
//!
//! let mut cppn = Cppn::new(1, &[Node::new(Activation::Square, Weight::ONE)])?;
//! cppn.connect(Link { from: Source::Input(0), to: 0, weight: Weight::from_num(2), enabled: true })?;
//! let mut output = [Signal::ZERO];
//! cppn.evaluate(&[Signal::from_num(3)], &mut output);
//! assert_eq!(output[0], 49);
//! # Ok::<(), ambler_kernel::cppn::CppnError>(())
//! ```

mod activation;
mod edit;

use core::fmt;

pub use activation::Activation;
use heapless::Vec;
use serde::{Deserialize, Serialize};

/// An input or a node's value: ±2³¹ in steps of 2⁻³². Sums and products saturate.
pub type Signal = fixed::types::I32F32;
/// A weight, a bias or a gain: ±128 in steps of 2⁻²⁴.
pub type Weight = fixed::types::I8F24;

/// The maximum number of inputs.
pub const MAX_INPUTS: usize = 16;
/// The maximum number of nodes, including outputs.
pub const MAX_NODES: usize = 64;
/// The maximum number of links, including disabled ones.
pub const MAX_LINKS: usize = 192;

/// Computes `activation(bias + gain · Σ weight · source)`. The sum is 0 if it has no incoming links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the formula above names each field")]
pub struct Node {
    pub activation: Activation,
    #[serde(with = "weight_bits")]
    pub bias: Weight,
    #[serde(with = "weight_bits")]
    pub gain: Weight,
}

impl Node {
    /// A node with a gain of 1.
    pub const fn new(activation: Activation, bias: Weight) -> Self {
        Self { activation, bias, gain: Weight::ONE }
    }
}

/// The source of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Source {
    /// The input with this index.
    Input(u8),
    /// The node with this index.
    Node(u8),
}

/// A weighted connection to a node from an input or an earlier node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// The source.
    pub from: Source,
    /// The index of the destination node.
    pub to: u8,
    /// The factor applied to the source's value.
    #[serde(with = "weight_bits")]
    pub weight: Weight,
    /// A disabled link contributes nothing, but can still be split.
    pub enabled: bool,
}

/// The reason that a network cannot be constructed or edited. A failed edit leaves it unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CppnError {
    /// The network would exceed [`MAX_INPUTS`], [`MAX_NODES`] or [`MAX_LINKS`].
    Full,
    /// An input, node or link does not exist, or is an output and cannot be removed.
    NotFound,
    /// A link would not lead to a later node, or would duplicate an existing link.
    InvalidLink,
}

impl fmt::Display for CppnError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => {
                write!(formatter, "a CPPN holds at most {MAX_INPUTS} inputs, {MAX_NODES} nodes and {MAX_LINKS} links")
            }
            Self::NotFound => formatter.write_str("the CPPN has no such input, hidden node or link"),
            Self::InvalidLink => formatter.write_str("a CPPN link must lead to a later node and be unique"),
        }
    }
}

impl core::error::Error for CppnError {}

/// A network. Nodes are indexed in topological order, so it has no cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "UnvalidatedCppn")]
pub struct Cppn {
    inputs: u8,
    /// The indices of the output nodes.
    outputs: Vec<u8, MAX_NODES>,
    nodes: Vec<Node, MAX_NODES>,
    /// Sorted by `(to, from)`.
    links: Vec<Link, MAX_LINKS>,
}

impl Cppn {
    /// A network of only output nodes, with no links.
    pub fn new(inputs: usize, outputs: &[Node]) -> Result<Self, CppnError> {
        let nodes = Vec::from_slice(outputs).ok().filter(|_| inputs <= MAX_INPUTS).ok_or(CppnError::Full)?;
        Ok(Self { inputs: inputs as u8, outputs: (0..outputs.len() as u8).collect(), nodes, links: Vec::new() })
    }

    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        self.inputs.into()
    }

    /// The indices of the output nodes.
    pub fn outputs(&self) -> &[u8] {
        &self.outputs
    }

    /// All the nodes, outputs included.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// All the links, sorted by `(to, from)`.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Writes as many outputs as the network and the slice both have. Missing inputs count as 0.
    pub fn evaluate(&self, inputs: &[Signal], outputs: &mut [Signal]) {
        self.evaluate_batch::<1>(inputs.as_chunks().0, outputs.as_chunks_mut().0);
    }

    /// Evaluates `N` points at once. Each node depends on earlier ones, and independent points hide that latency.
    pub fn evaluate_batch<const N: usize>(&self, inputs: &[[Signal; N]], outputs: &mut [[Signal; N]]) {
        let mut values = Vec::<[Signal; N], MAX_NODES>::new();
        let mut links = self.links.iter().peekable();
        for (index, node) in self.nodes.iter().enumerate() {
            let mut sums = [Signal::ZERO; N];
            while let Some(link) = links.next_if(|link| usize::from(link.to) == index) {
                let sources = match link.from {
                    Source::Input(input) => inputs.get(usize::from(input)),
                    Source::Node(node) => values.get(usize::from(node)),
                };
                let Some(sources) = sources.filter(|_| link.enabled) else { continue };
                for (sum, &source) in sums.iter_mut().zip(sources) {
                    *sum = sum.saturating_add(apply_weight(source, link.weight));
                }
            }
            for sum in &mut sums {
                let gained = if node.gain == Weight::ONE { *sum } else { apply_weight(*sum, node.gain) };
                *sum = gained.saturating_add(node.bias.into());
            }
            node.activation.apply_to_each(&mut sums);
            values.push(sums).ok();
        }
        for (output, &node) in outputs.iter_mut().zip(&self.outputs) {
            *output = values[usize::from(node)];
        }
    }
}

/// The saturating product. It takes one multiplication, where a product of two signals takes three.
#[inline(always)]
fn apply_weight(signal: Signal, weight: Weight) -> Signal {
    let product = (i128::from(signal.to_bits()) * i128::from(weight.to_bits())) >> Weight::FRAC_NBITS;
    i64::try_from(product).map_or(if product < 0 { Signal::MIN } else { Signal::MAX }, Signal::from_bits)
}

/// A deserialised network before validation.
#[derive(Deserialize)]
struct UnvalidatedCppn {
    inputs: u8,
    outputs: Vec<u8, MAX_NODES>,
    nodes: Vec<Node, MAX_NODES>,
    links: Vec<Link, MAX_LINKS>,
}

impl TryFrom<UnvalidatedCppn> for Cppn {
    type Error = CppnError;

    fn try_from(UnvalidatedCppn { inputs, outputs, nodes, links }: UnvalidatedCppn) -> Result<Self, CppnError> {
        if outputs.iter().any(|&output| usize::from(output) >= nodes.len()) {
            return Err(CppnError::NotFound);
        }
        let mut cppn = Self { outputs, ..Self::new(inputs.into(), &nodes)? };
        links.into_iter().try_for_each(|link| cppn.connect(link))?;
        Ok(cppn)
    }
}

/// Serialises a weight as its raw bits.
mod weight_bits {
    use super::*;

    pub fn serialize<S: serde::Serializer>(weight: &Weight, serializer: S) -> Result<S::Ok, S::Error> {
        weight.to_bits().serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Weight, D::Error> {
        i32::deserialize(deserializer).map(Weight::from_bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apply_weight_matches_saturating_multiplication() {
        let test_values =
            |bits: u32| (0..bits).flat_map(|shift| [-3i128, -1, 1, 3].map(|factor| (factor << shift) - 1));
        for signal in test_values(64).map(|bits| Signal::from_bits(bits as i64)) {
            for weight in test_values(32).map(|bits| Weight::from_bits(bits as i32)) {
                assert_eq!(apply_weight(signal, weight), signal.saturating_mul(weight.into()), "{signal} × {weight}");
            }
        }
    }
}
