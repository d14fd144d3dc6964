//! The CPPNs of the golden traces.

use xxhash_rust::xxh64::{Xxh64, xxh64};

use super::{TraceSink, pseudo_random};
use crate::Terrain;
use crate::cppn::Activation::*;
use crate::cppn::{Activation, Cppn, Link, Node, Signal, Source, Weight};

pub(super) struct CppnCase {
    pub name: &'static str,
    activations: &'static [Activation],
    split_count: usize,
    /// Weights are within ±128 / 2^`weight_shift`.
    weight_shift: u32,
}

const MIXED_ACTIVATIONS: &[Activation] = &[Identity, FastSine, Sigmoid, Square, Tanh, Sine, Gaussian];

pub(super) const NETWORKS: [CppnCase; 5] = [
    CppnCase {
        name: "cppn-terrain",
        activations: &[Identity, FastSine, Sigmoid, Square, Tanh],
        split_count: 6,
        weight_shift: 6,
    },
    CppnCase { name: "cppn-structure", activations: &[Sigmoid, Sine, Gaussian], split_count: 10, weight_shift: 7 },
    CppnCase { name: "cppn-full", activations: MIXED_ACTIVATIONS, split_count: 70, weight_shift: 7 },
    CppnCase {
        name: "cppn-saturating",
        activations: &[Square, Identity, Square, FastSine, Tanh],
        split_count: 24,
        weight_shift: 0,
    },
    CppnCase {
        name: "cppn-periodic",
        activations: &[Identity, Sawtooth, Periodic, Floor],
        split_count: 9,
        weight_shift: 4,
    },
];

const INPUT_COUNT: usize = 3;
const OUTPUT_COUNT: usize = 2;
const SAMPLE_COUNT: usize = 100;

impl CppnCase {
    fn weight(&self, index: usize) -> Weight {
        Weight::from_bits(pseudo_random(self.split_count as u64, index) as i32 >> self.weight_shift)
    }

    fn node(&self, index: usize) -> Node {
        let activation = self.activations[index % self.activations.len()];
        Node { activation, bias: self.weight(1000 + index), gain: Weight::ONE - self.weight(2000 + index) / 4 }
    }

    fn build(&self) -> Option<Cppn> {
        let mut cppn = Cppn::new(INPUT_COUNT, &[self.node(0), self.node(1)]).ok()?;
        for index in 0..INPUT_COUNT * OUTPUT_COUNT {
            let (from, to) = (Source::Input((index / OUTPUT_COUNT) as u8), (index % OUTPUT_COUNT) as u8);
            cppn.connect(Link { from, to, weight: self.weight(index), enabled: true }).ok()?;
        }
        for index in 0..self.split_count {
            let link = pseudo_random(1, index) % cppn.links().len() as u64;
            cppn.split_link(link as usize, self.node(OUTPUT_COUNT + index)).ok();
        }
        Some(cppn)
    }

    #[inline(never)]
    pub fn generate_trace(&self, trace_index: usize, sink: &mut dyn TraceSink) {
        let Some(cppn) = self.build() else { return sink.on_finish(trace_index, 0) };
        for sample in 0..SAMPLE_COUNT {
            let inputs: [_; INPUT_COUNT] =
                core::array::from_fn(|input| Signal::from_bits(pseudo_random(input as u64, sample) as i64 >> 30));
            let mut outputs = [Signal::ZERO; OUTPUT_COUNT];
            cppn.evaluate(&inputs, &mut outputs);
            sink.on_step(
                trace_index,
                sample as u32,
                &mut outputs.iter().map(|output| xxh64(&output.to_le_bytes(), 0) as u16),
            );
        }
        let mut hash = Xxh64::new(0);
        Terrain::from_cppn(&cppn).heights().iter().for_each(|height| hash.update(&height.to_le_bytes()));
        sink.on_finish(trace_index, hash.digest());
    }
}
