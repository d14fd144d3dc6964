//! Terrain CPPNs whose output node sums a ramp and *features*: subnetworks that draw waves, steps, bumps and gaps.
//!
//! The paper's mutation only splits links, so its networks are chains, which cannot add bumps to a hill.

use ambler_kernel::Terrain;
use ambler_kernel::cppn::Activation::{self, Floor, Gaussian, Identity, Periodic, Sawtooth, Sigmoid};
use ambler_kernel::cppn::{Cppn, CppnError, Link, Node, Signal, Source, Weight};
use ambler_kernel::physics::Ground;

use super::cppn::remove_hidden_node;
use crate::random::Random;
use crate::solution::compute_ascent;

/// The position along the course, from 0 to 1.
const POSITION: Source = Source::Input(0);

/// The maximum rise of a new network's ramp over the course at a scale of 1, in metres.
const MAX_RAMP_RISE: f64 = 32.0;
/// The probability that a mutation starts from a new network.
const REPLACEMENT_PROBABILITY: f64 = 0.15;
/// The standard deviation of a mutation's change to the ascent, in metres. That is most of a bin of steepness.
const ASCENT_DEVIATION: f64 = 1.5;
/// The probability that another mutation follows each one.
const REPEAT_PROBABILITY: f64 = 0.4;
const MAX_MUTATIONS: usize = 30;

/// A ramp with one to three features. At a `scale` of 1, obstacles are up to about a metre high.
pub fn generate_cppn(scale: f64, random: &mut Random) -> Cppn {
    let mut cppn = Cppn::new(1, &[Node::new(Identity, Weight::ZERO)]).expect("one node fits");
    let rise = scale * MAX_RAMP_RISE * random.draw_fraction() * random.draw_fraction().max(random.draw_fraction());
    connect_to_output(&mut cppn, POSITION, rise).expect("one link fits");
    for _ in 0..=random.draw_index(3) {
        add_feature(&mut cppn, scale, random).expect("three features fit");
    }
    align_with_pad(&mut cppn);
    cppn
}

/// Applies one or more mutations to `cppn`, which generates `terrain`. A mutation is a no-op if the network has no
/// spare capacity or no suitable node or link.
///
/// The heights are then scaled to about the ascent of `terrain`. Otherwise almost every new feature would make a
/// terrain of the frontier impassable.
pub fn mutate_features(cppn: &mut Cppn, terrain: &Terrain, random: &mut Random) {
    if random.draw_bool(REPLACEMENT_PROBABILITY) {
        *cppn = generate_cppn(1.0, random);
    }
    for _ in 0..MAX_MUTATIONS {
        match random.draw_fraction() {
            ..0.15 => {
                let mut extended = cppn.clone();
                if add_feature(&mut extended, random.draw_log_uniform(0.2, 1.0), random).is_ok() {
                    *cppn = extended;
                }
            }
            ..0.22 => remove_hidden_node(cppn, random),
            ..0.25 => add_link(cppn, random),
            ..0.4 => perturb_ramp(cppn, random),
            ..0.6 => stretch_features(cppn, libm::exp(random.draw_normal(0.3))),
            ..0.7 => {
                let index = random.draw_index(cppn.nodes().len());
                add_to(&mut cppn.nodes_mut()[index].bias, random.draw_normal(0.2));
            }
            _ => {
                let selected = cppn.links().get(random.draw_index(cppn.links().len())).copied();
                scale_links(cppn, libm::exp(random.draw_normal(0.25)), |link| Some(*link) == selected);
            }
        }
        if !random.draw_bool(REPEAT_PROBABILITY) {
            break;
        }
    }
    align_with_pad(cppn);
    let target_ascent = (compute_ascent(terrain) + random.draw_normal(ASCENT_DEVIATION)).abs();
    // The bounds keep a nearly level terrain from being magnified into noise.
    scale_heights(cppn, (target_ascent / compute_ascent(&Terrain::from_cppn(cppn)).max(0.01)).min(10.0));
}

/// Multiplies every height by `factor`, if the output is linear.
pub fn scale_heights(cppn: &mut Cppn, factor: f64) {
    let output = cppn.outputs()[0];
    scale_links(cppn, factor, |link| link.to == output);
    align_with_pad(cppn);
}

/// Makes the features `factor` times as long and as high, which keeps their slopes.
fn stretch_features(cppn: &mut Cppn, factor: f64) {
    let output = cppn.outputs()[0];
    scale_links(cppn, 1.0 / factor, |link| link.from == POSITION && link.to != output);
    scale_links(cppn, factor, |link| link.from != POSITION && link.to == output);
}

fn scale_links(cppn: &mut Cppn, factor: f64, is_selected: impl Fn(&Link) -> bool) {
    let links = cppn.links().to_vec();
    for ((weight, _), _) in cppn.links_mut().zip(links).filter(|(_, link)| is_selected(link)) {
        *weight = Weight::saturating_from_num(weight.to_num::<f64>() * factor);
    }
}

/// Frequencies are in periods per course, and amplitudes in metres. Shorter features are lower.
fn add_feature(cppn: &mut Cppn, scale: f64, random: &mut Random) -> Result<(), CppnError> {
    let course_length = f64::from(Ground::SPACING) * (Terrain::POINTS - 1) as f64;
    // A periodic feature's phase, or a single feature's position.
    let offset = random.draw_fraction();
    let (source, max_amplitude) = match random.draw_index(8) {
        // A wave.
        0 | 1 => {
            let frequency = random.draw_log_uniform(1.5, 30.0);
            (add_node(cppn, Periodic, POSITION, frequency, offset)?, libm::pow(course_length / frequency, 0.7) / 4.0)
        }
        // Stairs.
        2 => {
            let frequency = random.draw_log_uniform(4.0, 40.0);
            (add_node(cppn, Floor, POSITION, frequency, offset)?, (32.0 / frequency).min(1.2))
        }
        // The crests of a wave, as a row of ridges or of gaps.
        3 => {
            let wave = add_node(cppn, Periodic, POSITION, random.draw_log_uniform(4.0, 25.0), offset)?;
            let (sharpness, threshold) = (random.draw_log_uniform(2.0, 20.0), random.draw_uniform(0.3, 0.97));
            (add_node(cppn, Sigmoid, wave, sharpness, -sharpness * threshold)?, 1.6 * random.draw_sign(0.5))
        }
        // A frequency-modulated wave, which is irregular.
        4 => {
            let frequency = random.draw_log_uniform(3.0, 12.0);
            let wave = add_node(cppn, Periodic, POSITION, frequency, offset)?;
            (add_node(cppn, Periodic, wave, random.draw_uniform(2.5, 10.0) / frequency, 0.0)?, 0.6)
        }
        // One step.
        5 => {
            let sharpness = random.draw_log_uniform(1.0, 100.0);
            let step = add_node(cppn, Sigmoid, POSITION, sharpness, -sharpness * offset)?;
            (step, (1.0 + 20.0 / sharpness) * random.draw_sign(0.75))
        }
        // Slopes that end in drops.
        6 => {
            let frequency = random.draw_log_uniform(1.5, 30.0);
            (add_node(cppn, Sawtooth, POSITION, frequency, 0.0)?, MAX_RAMP_RISE / frequency)
        }
        // One bump or pit.
        _ => {
            let sharpness = random.draw_log_uniform(2.0, 60.0);
            let bump = add_node(cppn, Gaussian, POSITION, sharpness, -sharpness * offset)?;
            (bump, (1.0 + 15.0 / sharpness) * random.draw_sign(0.6))
        }
    };
    connect_to_output(cppn, source, scale * max_amplitude * random.draw_fraction())
}

/// Inserts a node with one incoming link, just before the output node.
fn add_node(
    cppn: &mut Cppn,
    activation: Activation,
    from: Source,
    weight: f64,
    bias: f64,
) -> Result<Source, CppnError> {
    let index = cppn.outputs()[0];
    cppn.insert_node(index.into(), Node::new(activation, Weight::saturating_from_num(bias)))?;
    connect(cppn, from, index, weight).map(|()| Source::Node(index))
}

fn connect(cppn: &mut Cppn, from: Source, to: u8, weight: f64) -> Result<(), CppnError> {
    cppn.connect(Link { from, to, weight: Weight::saturating_from_num(weight), enabled: true })
}

fn connect_to_output(cppn: &mut Cppn, from: Source, weight: f64) -> Result<(), CppnError> {
    connect(cppn, from, cppn.outputs()[0], weight)
}

/// Links the input or a node to a later node, so that one feature modulates another.
fn add_link(cppn: &mut Cppn, random: &mut Random) {
    let to = random.draw_index(cppn.nodes().len());
    let from = random.draw_index(to + 1).checked_sub(1).map_or(POSITION, |node| Source::Node(node as u8));
    connect(cppn, from, to as u8, random.draw_normal(0.3)).ok();
}

fn perturb_ramp(cppn: &mut Cppn, random: &mut Random) {
    let index = cppn.links().iter().position(|link| (link.from, link.to) == (POSITION, cppn.outputs()[0]));
    if let Some((weight, _)) = index.and_then(|index| cppn.links_mut().nth(index)) {
        add_to(weight, random.draw_normal(2.5));
    }
}

/// Shifts a linear output so that the terrain starts at the pad's height, and not with a wall.
fn align_with_pad(cppn: &mut Cppn) {
    let (index, mut first_height) = (usize::from(cppn.outputs()[0]), [Signal::ZERO]);
    cppn.evaluate(&[Signal::ZERO], &mut first_height);
    let output = &mut cppn.nodes_mut()[index];
    if output.activation == Identity {
        add_to(&mut output.bias, -first_height[0].to_num::<f64>());
    }
}

fn add_to(weight: &mut Weight, delta: f64) {
    *weight = Weight::saturating_from_num(weight.to_num::<f64>() + delta);
}
