//! The measures of a creature's behaviour in its episode.

use crate::measure::Axis;
use crate::measure::interface::SimpleMeasure;
use crate::solution::MeasureValue;

pub const MOTOR_WORK: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis::new("Motor work", "J", [0.0, config.dimensions.max_motor_work]),
    compute: |episode| {
        MeasureValue::from_range(
            episode.outcome.behaviour.motor_work.to_num(),
            [0.0, episode.config.dimensions.max_motor_work],
        )
    },
};

pub const GROUND_SHARE: SimpleMeasure = SimpleMeasure {
    describe: |_| Axis::new("Time on the ground", "%", [0.0, 100.0]),
    compute: |episode| MeasureValue::new(episode.outcome.behaviour.grounded_steps.into(), episode.outcome.steps.into()),
};

pub const TURNS: SimpleMeasure = SimpleMeasure {
    describe: |config| {
        Axis::new("Counter-clockwise turns", "", [-config.dimensions.max_turns, config.dimensions.max_turns])
    },
    compute: |episode| {
        let max_turns = episode.config.dimensions.max_turns;
        MeasureValue::from_range(episode.outcome.behaviour.turns.to_num(), [-max_turns, max_turns])
    },
};

pub const CLEARANCE: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis::new("Greatest clearance", "m", [0.0, config.dimensions.max_clearance]),
    compute: |episode| {
        MeasureValue::from_range(
            episode.outcome.behaviour.clearance.to_num(),
            [0.0, episode.config.dimensions.max_clearance],
        )
    },
};

pub const JUMP_HEIGHT: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis::new("Jump height", "m", [0.0, config.dimensions.max_jump_height]),
    compute: |episode| {
        let max = episode.config.dimensions.max_jump_height;
        MeasureValue::from_range(episode.outcome.behaviour.jump_height.to_num(), [0.0, max])
    },
};
