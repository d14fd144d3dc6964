//! The autoencoders of the golden traces, with pseudo-random weights.

use xxhash_rust::xxh64::{Xxh64, xxh64};

use super::cases::CASES;
use super::{TraceSink, pseudo_random};
use crate::autoencoder::{Autoencoder, LAYER_WIDTHS, NETWORK_BYTES};

pub(super) struct AutoencoderCase {
    pub name: &'static str,
    fraction_bits: u8,
}

pub(super) const AUTOENCODERS: [AutoencoderCase; 2] = [
    AutoencoderCase { name: "autoencoder-calm", fraction_bits: 17 },
    AutoencoderCase { name: "autoencoder-saturating", fraction_bits: 10 },
];

const SAMPLE_COUNT: usize = 9;
const OUTPUTS_PER_HASH: usize = 50;

impl AutoencoderCase {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        LAYER_WIDTHS.array_windows().flat_map(|&[inputs, outputs]| {
            let unit = move |output: usize| {
                let parameter = move |index| pseudo_random((inputs * 1000 + output) as u64, index) as i16;
                let weights = (1..=inputs).flat_map(move |input| parameter(input).to_le_bytes());
                i32::from(parameter(0)).to_le_bytes().into_iter().chain(weights)
            };
            [self.fraction_bits].into_iter().chain((0..outputs).flat_map(unit))
        })
    }

    /// Emits one trace step per sample. The samples are the terrains of every fourth episode case.
    #[inline(never)]
    pub fn generate_trace(&self, index: usize, bytes: &mut [u8; NETWORK_BYTES], sink: &mut dyn TraceSink) {
        let mut errors = Xxh64::new(0);
        bytes.iter_mut().zip(self.bytes()).for_each(|(slot, byte)| *slot = byte);
        for (sample, (_, terrain, _)) in CASES.iter().step_by(4).take(SAMPLE_COUNT).map(|case| case.build()).enumerate()
        {
            let outputs = Autoencoder(bytes).reconstruct(&terrain).map(|output| output.to_le_bytes());
            let mut hashes = outputs.chunks(OUTPUTS_PER_HASH).map(|chunk| xxh64(chunk.as_flattened(), 0) as u16);
            sink.on_step(index, sample as u32, &mut hashes);
            errors.update(&Autoencoder(bytes).reconstruction_error(&terrain).to_le_bytes());
        }
        sink.on_finish(index, errors.digest());
    }
}
