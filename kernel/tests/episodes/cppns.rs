use ambler_kernel::cppn::Activation::*;
use ambler_kernel::cppn::{Activation, Cppn, CppnError, Link, MAX_LINKS, MAX_NODES, Node, Signal, Source, Weight};

use super::*;

const ACTIVATIONS: [Activation; 10] =
    [Identity, FastSine, Sigmoid, Square, Tanh, Sine, Gaussian, Periodic, Floor, Sawtooth];

fn reference_activation(activation: Activation, z: f64) -> f64 {
    let clamped = |scaled: f64| scaled.clamp(-60.0, 60.0);
    match activation {
        Identity => z,
        FastSine => clamped(5.0 * z).sin(),
        Sigmoid => 1.0 / (1.0 + (-clamped(5.0 * z)).exp()),
        Square => z * z,
        Tanh => clamped(2.5 * z).tanh(),
        Sine => clamped(z).sin(),
        Gaussian => (-5.0 * z * z).exp(),
        Periodic => (std::f64::consts::TAU * z).sin(),
        Floor => z.floor(),
        Sawtooth => z - z.floor(),
    }
}

fn node(activation: Activation, bias: f64) -> Node {
    Node::new(activation, Weight::from_num(bias))
}

fn link(from: Source, to: u8, weight: f64) -> Link {
    Link { from, to, weight: Weight::from_num(weight), enabled: true }
}

fn evaluate_output(cppn: &Cppn, input: f64) -> f64 {
    let mut output = [Signal::ZERO];
    cppn.evaluate(&[Signal::from_num(input)], &mut output);
    output[0].to_num()
}

#[test]
fn activations_match_floating_point() {
    for activation in ACTIVATIONS {
        for z in (-70_000..70_000).step_by(7).map(|thousandths| Signal::from_num(thousandths) / 1000) {
            let error = activation.apply(z).to_num::<f64>() - reference_activation(activation, z.to_num());
            assert!(
                error.abs() < if matches!(activation, Sine | FastSine | Periodic) { 1e-6 } else { 1e-8 },
                "{activation:?} of {z}: {error}"
            );
        }
    }
}

#[test]
fn a_hidden_node_with_only_a_bias_changes_the_output() {
    let mut cppn = Cppn::new(1, &[node(Identity, 0.0)]).unwrap();
    cppn.insert_node(0, node(Square, 1.5)).unwrap();
    assert_eq!(evaluate_output(&cppn, 0.5), 0.0);
    cppn.connect(link(Source::Node(0), 1, 2.0)).unwrap();
    assert_eq!(evaluate_output(&cppn, 0.5), 4.5);
    assert_eq!(Terrain::from_cppn(&cppn), terrain(|_| 4.5));
}

#[test]
fn several_inputs_and_outputs_with_gains_match_the_formula() {
    let mut cppn = Cppn::new(3, &[node(Sigmoid, 0.25), Node { gain: Weight::lit("0.5"), ..node(Sine, -0.5) }]).unwrap();
    cppn.insert_node(0, Node { gain: Weight::lit("0.75"), ..node(Gaussian, 0.125) }).unwrap();
    let disabled_link = Link { enabled: false, ..link(Source::Input(1), 1, 9.0) };
    for link in [
        link(Source::Node(0), 2, 1.5),
        link(Source::Input(0), 0, -1.0),
        link(Source::Input(2), 0, 0.5),
        link(Source::Node(0), 1, -0.5),
        link(Source::Input(1), 2, 2.0),
        disabled_link,
    ] {
        cppn.connect(link).unwrap();
    }
    let ([x, y, z], mut outputs) = ([0.25, 0.5, 0.75], [Signal::ZERO; 2]);
    cppn.evaluate(&[x, y, z].map(Signal::from_num), &mut outputs);
    let hidden = reference_activation(Gaussian, 0.125 + 0.75 * (0.5 * z - x));
    let expected = [
        reference_activation(Sigmoid, 0.25 - 0.5 * hidden),
        reference_activation(Sine, -0.5 + 0.5 * (1.5 * hidden + 2.0 * y)),
    ];
    assert!(outputs.iter().zip(expected).all(|(actual, expected)| (actual.to_num::<f64>() - expected).abs() < 1e-6));
}

#[test]
fn splitting_and_removing_keep_the_rest_of_the_network() {
    let mut cppn = Cppn::new(1, &[node(Identity, 1.0)]).unwrap();
    cppn.connect(link(Source::Input(0), 0, 3.0)).unwrap();
    cppn.split_link(0, node(Square, 0.0)).unwrap();
    assert_eq!(evaluate_output(&cppn, 2.0), 1.0 + 3.0 * 4.0);
    // The first link, now disabled, is split again, which adds a second path.
    let disabled = cppn.links().iter().position(|link| !link.enabled).unwrap();
    cppn.split_link(disabled, node(Identity, 0.5)).unwrap();
    assert_eq!(evaluate_output(&cppn, 2.0), 1.0 + 3.0 * 4.0 + 3.0 * 2.5);
    cppn.remove_node(0).unwrap();
    assert_eq!(evaluate_output(&cppn, 2.0), 1.0 + 3.0 * 2.5);

    assert_eq!(cppn.remove_node(1), Err(CppnError::NotFound));
    assert_eq!(cppn.connect(link(Source::Node(1), 0, 1.0)), Err(CppnError::InvalidLink));
    assert_eq!(cppn.connect(link(Source::Node(0), 1, 1.0)), Err(CppnError::InvalidLink));
    assert_eq!(cppn.connect(link(Source::Input(1), 1, 1.0)), Err(CppnError::NotFound));
}

#[test]
fn values_saturate_and_a_full_network_rejects_edits() {
    let mut cppn = Cppn::new(1, &[node(Identity, 0.0)]).unwrap();
    cppn.connect(link(Source::Input(0), 0, 100.0)).unwrap();
    while cppn.nodes().len() < MAX_NODES {
        cppn.split_link(cppn.links().len() - 1, node(Square, 10.0)).unwrap();
    }
    assert_eq!(Terrain::from_cppn(&cppn), terrain(|_| 24.0));
    let full = cppn.clone();
    assert_eq!((cppn.split_link(0, node(Sine, 0.0)), &cppn), (Err(CppnError::Full), &full));

    cppn.remove_node(0).unwrap();
    for (from, to) in (2..60).flat_map(|to| (0..to).map(move |from| (from, to))) {
        cppn.connect(link(Source::Node(from), to, -128.0)).ok();
    }
    let full = cppn.clone();
    assert_eq!(
        (cppn.links().len(), cppn.split_link(0, node(Sine, 0.0)), &cppn),
        (MAX_LINKS, Err(CppnError::Full), &full)
    );

    for activation in ACTIVATIONS.into_iter().filter(|activation| !matches!(activation, Identity | Square | Floor)) {
        assert!([Signal::MIN, Signal::MAX].iter().all(|&z| activation.apply(z).abs() <= 1));
    }
}

#[test]
fn a_terrain_samples_its_network_evenly_from_0_to_1() {
    let mut ramp = Cppn::new(1, &[node(Identity, -2.0)]).unwrap();
    ramp.connect(link(Source::Input(0), 0, 30.0)).unwrap();
    let expected = terrain(|point| 30.0 * point as f64 / 199.0 - 2.0);
    assert!(
        Terrain::from_cppn(&ramp)
            .heights()
            .iter()
            .zip(expected.heights())
            .all(|(actual, expected)| actual.dist(*expected) <= Real::DELTA)
    );
}
