//! Creatures that are built from definitions of their modules.

use ambler_kernel::physics::Shape;
use ambler_kernel::{Controller, CreatureError, ModuleDef, ModuleField};

use super::*;

const TORQUE: Real = Real::const_from_int(50);

fn define_box(half_height: f64, parent: usize, mount_angle: f64) -> ModuleDef {
    let shape = Shape::Box { half_width: Real::lit("0.1"), half_height: Real::from_num(half_height) };
    ModuleDef { shape, parent, mount_angle: Real::from_num(mount_angle), controller: Controller::default() }
}

#[test]
fn the_modules_of_a_decoded_genome_build_the_same_creature() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..3000 {
        let mut genome = random_genome(&mut rng);
        genome.weights.as_flattened_mut().iter_mut().for_each(|weight| *weight = rng.next_u32() as i8);
        let creature = Creature::decode(&genome, TORQUE);
        assert_eq!(Creature::from_modules(&creature.list_modules(), TORQUE), Ok(creature));
    }
}

#[test]
fn a_module_is_rejected_exactly_when_it_reaches_below_the_pad() {
    // From the root's centre at 2 m: 0.1 m of root, then two legs of 1 m and 2 × `half_height`, straight down.
    let build = |half_height| {
        let modules =
            [define_box(0.1, 0, 0.0), define_box(0.5, 0, std::f64::consts::PI - 1e-6), define_box(half_height, 1, 0.0)];
        Creature::from_modules(&modules, TORQUE).map(drop)
    };
    assert_eq!(build(0.449), Ok(()));
    assert!(matches!(build(0.452), Err(CreatureError::OutsidePad { module: 2, .. })));
}

#[test]
fn invalid_definitions_name_the_module_and_the_field() {
    let build = |second: ModuleDef| Creature::from_modules(&[define_box(0.2, 0, 0.0), second], TORQUE).unwrap_err();
    assert_eq!(build(define_box(0.6, 0, 0.0)), CreatureError::OutOfRange { module: 1, field: ModuleField::HalfHeight });
    assert_eq!(build(define_box(0.2, 1, 0.0)), CreatureError::InvalidParent { module: 1 });
    let controller = Controller { angular_frequency: Real::ONE, ..Controller::default() };
    assert_eq!(
        build(ModuleDef { controller, ..define_box(0.2, 0, 0.0) }).to_string(),
        "modules[1].controller.angular_frequency: expected a number from 0 to 6.25"
    );
    assert_eq!(Creature::from_modules(&[], TORQUE), Err(CreatureError::ModuleCount(0)));
}

/// Overflow checks are on in tests, and the smallest modules with the strongest motors are the nearest to overflowing.
#[test]
fn random_definitions_at_the_limits_of_their_ranges_run_without_overflow() {
    let (mut rng, mut built_count) = (ChaCha8Rng::seed_from_u64(2), 0);
    let world = World {
        motor_torque: Real::const_from_int(500),
        motor_gain: World::MAX_MOTOR_GAIN,
        steps: 300,
        ..World::default()
    };
    for _ in 0..400 {
        let mut modules: Vec<_> = (0..2 + rng.next_u32() as usize % 9)
            .map(|index| define_box(0.1, rng.next_u32() as usize % index.max(1), 0.0))
            .collect();
        for module in &mut modules {
            module.visit_fields(false, |field, value| {
                let (min, max) = field.get_range().into_inner();
                *value =
                    [min, min, max, min + (max - min) / 7 * (rng.next_u32() % 7) as i32][rng.next_u32() as usize % 4];
            });
        }
        let Ok(creature) = Creature::from_modules(&modules, world.motor_torque) else { continue };
        let outcome = episode::evaluate_creature(&creature, &terrain(|point| (point % 3) as f64 * 0.2), &world);
        assert!(outcome.behaviour.clearance > 0 && outcome.behaviour.motor_work >= 0);
        built_count += 1;
    }
    assert!(built_count > 150, "{built_count}");
}
