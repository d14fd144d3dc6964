//! The environments' results depend only on each one's seed and actions.

use ambler_eval::environment::{EnvironmentError, EnvironmentSpec, TerrainSource, Transition, VectorEnv};
use ambler_kernel::episode::End;
use ambler_kernel::{Genome, Simd, Terrain};
use ambler_search::episode::{CreatureDef, CreatureSpec, EpisodeSpec, World};
use ambler_search::{Random, StreamId};

fn build_spec(frame_skip: u32) -> EnvironmentSpec {
    // The fast line catches the creatures at different steps, so the lanes restart at different times.
    let world = World { chase_speed: "0.15".parse().unwrap(), ..World::default() };
    EnvironmentSpec { frame_skip, world, ..EnvironmentSpec::new("c".repeat(72).parse::<Genome>().unwrap()) }
}

/// The observation and the transition of each of the `steps`, for each environment. Actions depend on `first_seed + index`.
fn run_steps(env: &mut VectorEnv, first_seed: u64, steps: std::ops::Range<u64>) -> Vec<Vec<(Vec<f32>, Transition)>> {
    let (count, action_size, observation_size) = (env.count(), env.action_size(), env.observation_size());
    let (mut observations, mut histories) = (vec![0.0; count * observation_size], vec![Vec::new(); count]);
    let seeds = first_seed..first_seed + count as u64;
    if steps.start == 0 {
        env.reset(&seeds.clone().map(Some).collect::<Vec<_>>(), &mut observations);
    }
    for step in steps {
        let draw_action = |seed| {
            let mut random = Random::new([seed, step / 10, 0], StreamId::Child);
            (0..action_size).map(move |_| random.draw_uniform(-1.2, 1.2) as f32)
        };
        let transitions =
            env.step(&seeds.clone().flat_map(draw_action).collect::<Vec<_>>(), &mut observations).unwrap();
        for ((history, observation), transition) in
            histories.iter_mut().zip(observations.chunks(observation_size)).zip(transitions)
        {
            history.push((observation.to_vec(), transition));
        }
    }
    histories
}

#[test]
fn results_are_the_same_at_every_width_and_thread_count() {
    for frame_skip in [1, 3] {
        let run_single =
            |seed| run_steps(&mut VectorEnv::new(build_spec(frame_skip), 1, 1).unwrap(), seed, 0..200).remove(0);
        let expected: Vec<_> = (5..24).map(run_single).collect();
        let first_ends =
            expected.iter().map(|history| history.iter().position(|step| step.1.outcome.is_some()).unwrap());
        assert!(first_ends.clone().min() < first_ends.max());
        for (simd, thread_count) in Simd::available().flat_map(|simd| [(simd, 1), (simd, 3)]) {
            let mut env = VectorEnv::with_simd(build_spec(frame_skip), 19, thread_count, simd).unwrap();
            assert!(run_steps(&mut env, 5, 0..200) == expected, "{simd:?}, {thread_count} threads");
        }
    }
}

#[test]
fn state_restores_at_another_width_and_only_with_the_same_parameters() {
    let mut env = VectorEnv::new(build_spec(2), 11, 1).unwrap();
    run_steps(&mut env, 0, 0..37);
    let mut state = env.save_state();
    let mut other = VectorEnv::with_simd(build_spec(2), 11, 2, Simd::Scalar).unwrap();
    other.restore_state(&state).unwrap();
    assert!(run_steps(&mut other, 0, 37..120) == run_steps(&mut env, 0, 37..120));

    let mut different = VectorEnv::new(build_spec(1), 11, 1).unwrap();
    assert!(matches!(different.restore_state(&state), Err(EnvironmentError::InvalidState)));
    state[100] ^= 1;
    assert!(matches!(env.restore_state(&state), Err(EnvironmentError::InvalidState)));
}

#[test]
fn zero_actions_give_the_episode_of_idle_controllers_and_rewards_sum_to_the_distance() {
    let mut modules = build_spec(1).creature.to_definition().modules().to_vec();
    modules.iter_mut().for_each(|module| module.controller = Default::default());
    let creature = CreatureSpec::from(CreatureDef::new(modules).unwrap());
    let expected = EpisodeSpec::new(creature.clone(), Terrain::FLAT, World::default()).evaluate();
    let terrains = TerrainSource::Choice(vec![Terrain::FLAT.into()]);
    let mut env =
        VectorEnv::new(EnvironmentSpec { terrains, start_tilt: 0.0, ..EnvironmentSpec::new(creature) }, 1, 1).unwrap();
    let (actions, mut observations) = (vec![0.0; env.action_size()], vec![0.0; env.observation_size()]);
    let transitions: Vec<_> = (0..=expected.steps).map(|_| env.step(&actions, &mut observations).unwrap()[0]).collect();
    let [.., last, restart] = transitions[..] else { unreachable!() };
    assert_eq!((last.outcome, expected.end, restart), (Some(expected), End::Caught, Transition::default()));
    let distance: f64 = transitions.iter().map(|transition| transition.reward).sum();
    assert!((distance - (f64::from(expected.fitness) * 14.0 / 30.0 - 5.0)).abs() < 1e-4);
    // The new episode starts 2 m above the pad, upright and at rest.
    assert_eq!(observations[..6], [2.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
}
