//! Autoencoder training, on terrains like those in an archive.

use ambler::config::AutoencoderSettings;
use ambler::evaluate::build_thread_pool;
use ambler::kernel::{Real, Simd, Terrain};
use ambler::search::learn::train_autoencoder;

/// Generates sine waves of varying amplitude, wavelength and phase.
fn generate_sine_terrains(count: u32) -> Vec<Terrain> {
    let generate = |index: u32| {
        let [amplitude, wavelength, phase] = [7, 11, 13].map(|period| f64::from(index % period) / f64::from(period));
        let compute_height =
            |point| 12.0 + 11.0 * amplitude * libm::sin(f64::from(point) / (15.0 + 60.0 * wavelength) + 6.0 * phase);
        Terrain::new(&(0..200).map(|point| Real::from_num(compute_height(point))).collect::<Vec<_>>()).unwrap()
    };
    (0..count).map(generate).collect()
}

fn build_settings(epochs: u64) -> AutoencoderSettings {
    AutoencoderSettings { epochs, ..Default::default() }
}

#[test]
fn weights_are_independent_of_simd_level_and_thread_count() {
    for count in [1, 9, 413] {
        let terrains = generate_sine_terrains(count);
        let train = |thread_count, simd, seed| {
            let work = || train_autoencoder(&terrains.iter().collect::<Vec<_>>(), &build_settings(6), [seed, 0], simd);
            let trained = build_thread_pool(thread_count).unwrap().install(work);
            (trained.autoencoder, trained.loss)
        };
        let expected = train(1, Simd::Scalar, 1);
        for (simd, thread_count) in
            Simd::available().flat_map(|simd| [1, 2, 7].map(|thread_count| (simd, thread_count)))
        {
            assert_eq!(train(thread_count, simd, 1), expected, "{} on {thread_count}", simd.name());
        }
        assert_ne!(train(1, Simd::Scalar, 2).0, expected.0);
    }
}

#[test]
fn training_matches_pytorch_loss_and_quantization_error_is_below_tenth_of_bin() {
    let terrains = generate_sine_terrains(400);
    let terrains: Vec<_> = terrains.iter().collect();
    let trained = train_autoencoder(&terrains[..60], &build_settings(1500), [1, 0], Simd::detect());
    // On these terrains, `benches/pytorch_autoencoder.py` reaches a loss of 2.8e-5 to 1.1e-4 over ten seeds. Predicting
    // the mean terrain gives 0.026.
    assert!(trained.loss < 1.1e-4, "{}", trained.loss);

    let errors: Vec<f64> =
        terrains.iter().map(|terrain| trained.autoencoder.network().reconstruction_error(terrain).into()).collect();
    for (error, exact) in errors.iter().zip(trained.compute_unquantized_errors(&terrains)) {
        assert!((error - exact).abs() * 5.0 * 25.0 < 0.1, "{error} {exact}");
    }
    let mean = |errors: &[f64]| errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(mean(&errors[60..]) > 1.5 * mean(&errors[..60]), "held-out terrains must have a higher error");
}
