//! Rigid bodies in the plane: boxes and circles, joined by motorised hinges, on a height field.
//!
//! Describe the bodies as an [`Assembly`], put it on a [`Ground`] in a [`Simulation`], and step it.
//! Bodies collide with the ground, never with each other, and do not bounce. Angles are
//! counter-clockwise, and units are metres, kilograms and seconds.
//!
//! ```
//! use ambler_kernel::Real;
//! use ambler_kernel::physics::{Assembly, Environment, Ground, Point, Shape, Simulation};
//!
//! let ball = Shape::Circle { radius: Real::lit("0.5") };
//! let assembly = Assembly::new(ball, Point { x: Real::ZERO, y: Real::lit("3") }, Real::ZERO)?;
//! let mut simulation = Simulation::new(&assembly, &Ground::flat(), Environment::default());
//! for _ in 0..100 {
//!     simulation.step();
//! }
//! let rests_at = simulation.body(0).unwrap().position.y;
//! assert!((rests_at - Real::lit("0.5")).abs() < 0.01);
//! # Ok::<(), ambler_kernel::physics::AssemblyError>(())
//! ```

mod assembly;
mod collision;
mod dynamics;
mod ground;
mod simulation;
mod state;
mod stepper;
pub(crate) mod units;

pub use assembly::{Assembly, AssemblyError, BodyDef, Hinge, Point, Shape};
pub(crate) use dynamics::motor::torque_unit;
pub use ground::{Ground, GroundError};
pub use simulation::Simulation;
pub use state::BodyState;
pub(crate) use stepper::Stepper;

use crate::Real;

/// The maximum number of bodies in an assembly.
pub const MAX_BODIES: usize = 16;

/// The number of steps per second of simulated time.
pub const STEPS_PER_SECOND: i32 = 50;

/// The physical parameters that apply to every body. A value outside its range is clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Environment {
    /// Downward acceleration, from 0 to [`Environment::MAX_GRAVITY`] m/s². The default is 10.
    pub gravity: Real,
    /// The coefficient of friction with the ground, from 0 to [`Environment::MAX_FRICTION`]. The default is 0.5.
    pub friction: Real,
}

impl Environment {
    /// The maximum `gravity`, in m/s². A fall of 24 m then stays within the speed limit of 50 m/s.
    pub const MAX_GRAVITY: Real = Real::const_from_int(30);
    /// The maximum `friction`, which exceeds that of rubber on any surface.
    pub const MAX_FRICTION: Real = Real::const_from_int(2);

    fn clamped(self) -> Self {
        Self {
            gravity: self.gravity.clamp(Real::ZERO, Self::MAX_GRAVITY),
            friction: self.friction.clamp(Real::ZERO, Self::MAX_FRICTION),
        }
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self { gravity: Real::const_from_int(10), friction: const { Real::lit("0.5") } }
    }
}
