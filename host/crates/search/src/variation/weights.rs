//! Initialising, mutating and recombining the weights of feedback controllers.

use ambler_kernel::Genome;

use crate::random::Random;

/// A genome stores a weight in units of 1/32.
const UNITS_PER_WEIGHT: f64 = 32.0;

/// The fraction of the weights that a mutation changes.
const MUTATED_FRACTION: f64 = 0.25;

fn add_noise(weight: &mut i8, deviation: f64, random: &mut Random) {
    // The cast saturates.
    *weight = (f64::from(*weight) + random.draw_normal(deviation * UNITS_PER_WEIGHT)).round() as i8;
}

/// Draws normal weights. Their deviation is the square of a uniform draw, so many founders are close to sine controllers.
pub fn initialize_weights(genome: &mut Genome, random: &mut Random) {
    let root = random.draw_fraction();
    genome.weights.as_flattened_mut().iter_mut().for_each(|weight| add_noise(weight, root * root, random));
}

/// Adds normal noise with this `deviation` to a quarter of the weights.
pub fn perturb_weights(genome: &mut Genome, deviation: f64, random: &mut Random) {
    for weight in genome.weights.as_flattened_mut() {
        if random.draw_bool(MUTATED_FRACTION) {
            add_noise(weight, deviation, random);
        }
    }
}

/// Perturbs the weights with a log-uniform standard deviation from 0.1 to 1.
pub fn mutate_weights(genome: &mut Genome, random: &mut Random) {
    perturb_weights(genome, random.draw_log_uniform(0.1, 1.0), random);
}

/// Replaces each weight by its mean with that of `mate`, which averages out the noise of both parents' mutations.
pub fn average_weights(genome: &mut Genome, mate: &Genome) {
    for (weight, &other) in genome.weights.as_flattened_mut().iter_mut().zip(mate.weights.as_flattened()) {
        *weight = weight.midpoint(other);
    }
}
