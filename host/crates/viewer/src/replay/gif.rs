//! A replay as an animated GIF.

use std::collections::HashMap;
use std::io::{self, Write};

use ambler_kernel::physics::STEPS_PER_SECOND;
use gif::{Encoder, EncodingError, Frame, Repeat};
use rayon::prelude::*;

use super::Replay;

const SIZE: [u16; 2] = Replay::FRAME_SIZE;

/// The frame duration in hundredths of a second. Browsers slow down much shorter frames.
const FRAME_DELAY: u16 = 4;

/// Anti-aliased edges need only a few shades, and a smaller palette compresses better.
const MAX_COLOURS: usize = 64;
const PALETTE_SAMPLE_FRAMES: usize = 8;

/// The number of frames that are rendered at a time, so that memory use does not grow with the episode.
const FRAMES_PER_CHUNK: usize = 64;

type Rgb = [u8; 3];

impl Replay {
    /// Writes an animation that loops, at `speed` times real time.
    pub fn write_gif(&self, speed: f64, output: &mut dyn Write) -> io::Result<()> {
        let steps_per_frame = speed * f64::from(STEPS_PER_SECOND) * f64::from(FRAME_DELAY) / 100.0;
        let steps = (0..)
            .map(|frame| (f64::from(frame) * steps_per_frame) as usize)
            .take_while(|&step| step < self.last_step());
        let steps: Vec<_> = steps.chain([self.last_step()]).collect();
        let palette = build_palette(
            steps
                .iter()
                .step_by(steps.len().div_ceil(PALETTE_SAMPLE_FRAMES))
                .flat_map(|&step| self.render_pixels(step)),
        );

        let encode = |&step: &usize| {
            let mut frame =
                Frame::from_indexed_pixels(SIZE[0], SIZE[1], map_to_palette(&self.render_pixels(step), &palette), None);
            frame.delay = FRAME_DELAY;
            frame.make_lzw_pre_encoded();
            frame
        };
        let result = Encoder::new(output, SIZE[0], SIZE[1], palette.as_flattened()).and_then(|mut encoder| {
            encoder.set_repeat(Repeat::Infinite)?;
            for steps in steps.chunks(FRAMES_PER_CHUNK) {
                let frames: Vec<_> = steps.par_iter().map(encode).collect();
                frames.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
            }
            encoder.into_inner().map(drop)
        });
        result.map_err(|error| if let EncodingError::Io(error) = error { error } else { io::Error::other(error) })
    }
}

fn squared_distance(a: Rgb, b: Rgb) -> u32 {
    a.into_iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// The most frequent colours that are mutually distinguishable. Unlike a quantiser, this keeps flat areas exact.
fn build_palette(pixels: impl Iterator<Item = Rgb>) -> Vec<Rgb> {
    let mut counts = HashMap::<Rgb, u32>::new();
    pixels.for_each(|pixel| *counts.entry(pixel).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().map(|(colour, count)| (count, colour)).collect();
    counts.sort_unstable();
    let mut palette = Vec::new();
    for (_, colour) in counts.into_iter().rev() {
        if palette.len() < MAX_COLOURS && palette.iter().all(|&entry| squared_distance(entry, colour) > 200) {
            palette.push(colour);
        }
    }
    palette
}

fn map_to_palette(pixels: &[Rgb], palette: &[Rgb]) -> Vec<u8> {
    let mut indices = Vec::with_capacity(pixels.len());
    for run in pixels.chunk_by(PartialEq::eq) {
        let index = (0..palette.len()).min_by_key(|&index| squared_distance(palette[index], run[0])).unwrap_or(0);
        indices.resize(indices.len() + run.len(), index as u8);
    }
    indices
}
