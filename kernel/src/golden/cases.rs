//! The episodes of the golden traces. Together they cover every branch of the stepper.

use TerrainKind::*;
use WorldKind::*;

use super::pseudo_random;
use crate::episode::World;
use crate::physics::{Environment, Ground};
use crate::{Genome, Real, Terrain};

/// The shape of a case's terrain. Heights are in centimetres.
#[derive(Clone, Copy)]
enum TerrainKind {
    Flat,
    /// Rises by this much from each point to the next.
    Ramp(i32),
    /// Rises by this much at every third point.
    Stairs(i32),
    /// Every fourth point is this high.
    Spikes(i32),
    /// Every height is pseudo-random, from 0 to below this.
    Rubble(i32),
    /// A wall of 24 m.
    Wall,
    /// Rises gently for ten points, by this much each, and drops back to 0.
    Cliffs(i32),
}

/// The parameters of a case's [`World`], apart from the number of steps.
#[derive(Clone, Copy)]
enum WorldKind {
    Paper,
    /// Weak motors under strong gravity, so that hinges fold to their limits.
    HighGravity,
    /// The maximum motor torque, motor gain, gravity and friction.
    MaxTorque,
    /// The maximum motor torque and gain, under low gravity.
    LowGravity,
    Frictionless,
    Unpowered,
    /// The paper's, with the start lifted and rotated.
    Tilted,
}

pub(super) struct Case {
    pub name: &'static str,
    terrain_kind: TerrainKind,
    world_kind: WorldKind,
    steps: u32,
    genome: &'static str,
}

impl Case {
    pub fn build(&self) -> (Genome, Terrain, World) {
        let centimetres = |point: usize| match self.terrain_kind {
            Flat => 0,
            Ramp(rise) => rise * point as i32,
            Stairs(rise) => rise * (point / 3 + 1) as i32,
            Spikes(height) => height * i32::from(point.is_multiple_of(4)),
            Rubble(height) => (pseudo_random(0, point) % height as u64) as i32,
            Wall => 2400,
            Cliffs(rise) => rise * (point % 10) as i32,
        };
        let height = |point| (Real::ONE / 100 * centimetres(point).min(2400)).min(Ground::MAX_HEIGHT);
        let terrain = Terrain::new(&core::array::from_fn::<_, { Terrain::POINTS }, _>(height)).unwrap_or(Terrain::FLAT);

        let paper = World { steps: self.steps, ..World::default() };
        let custom_world = |gravity: i32, friction_tenths: i32, torque: i32, gain: i32| World {
            environment: Environment { gravity: Real::ONE * gravity, friction: Real::ONE * friction_tenths / 10 },
            motor_torque: Real::ONE * torque,
            motor_gain: Real::ONE * gain,
            chase_speed: Real::ZERO,
            nudge: Real::ONE,
            ..paper
        };
        let world = match self.world_kind {
            Paper => paper,
            HighGravity => custom_world(30, 5, 8, 4),
            MaxTorque => custom_world(30, 20, 500, 10),
            LowGravity => custom_world(2, 10, 500, 10),
            Frictionless => custom_world(10, 0, 50, 2),
            Unpowered => custom_world(10, 5, 0, 0),
            Tilted => World { lift: Real::ONE / 4, tilt: -Real::ONE / 8, ..paper },
        };
        let genome = self.genome.parse().unwrap_or(Genome::from_bits([0; _]));
        (genome, terrain, world)
    }
}

const fn case(
    name: &'static str,
    terrain_kind: TerrainKind,
    world_kind: WorldKind,
    steps: u32,
    genome: &'static str,
) -> Case {
    Case { name, terrain_kind, world_kind, steps, genome }
}

#[rustfmt::skip]
pub(super) const CASES: &[Case] = &[
    case("cliffs-heavy", Cliffs(15), HighGravity, 250, "05318605278df5b85f02665fa425a29dcf913ccd30b3e3bc928b1c910672ace00fcc18ca"),
    case("cliffs-ice", Cliffs(15), Frictionless, 250, "c3afaf53ec17dec7317e8e9be69bab2d12acfdc82177fd19cf73bd51c3ea00da44b7ed2b"),
    case("cliffs-limp", Cliffs(15), Unpowered, 250, "58559d1194262851ac9104abab2c97fdfd9f62fb6f07518e7380a40fb512a2b80561fcdd"),
    case("cliffs-moon", Cliffs(15), LowGravity, 250, "21411622805f7859611906c6eed32fd7ed70e0e0c4330237d98b025bb6688544595279df"),
    case("cliffs-paper", Cliffs(15), Paper, 500, "1c63766774e40cf6ef382971502e64c200dce70ec10aab1f3902330587ef607ad7298ebc"),
    case("crags-heavy", Rubble(250), HighGravity, 250, "6230477eab2a455e1a9dd38d5332c8830e37f169f0d424c25831e32e399fbd30f13a94ee"),
    case("crags-limp", Rubble(250), Unpowered, 250, "2d36eb4a6d22fc9e5335fbaed0e09cf11ba02dc0a962ffb53d9d3243ed3fec8ef8e2c889"),
    case("crags-moon", Rubble(250), LowGravity, 250, "c541e63e2f8735babf79473ef6272135ee5ffd3a85c97fac928b3491c2c62fe7f159832f"),
    case("crags-paper", Rubble(250), Paper, 500, "299211d5e314860c88989ea3bd8edf9f8557d988892c395530d2b4574448a43891cf4a30"),
    case("crags-violent", Rubble(250), MaxTorque, 250, "c541e61e2e8f34babf738fbef60728b4fc5ffc9f2d4d7fac928b3491c24545e7f16b836a"),
    case("flat-finish", Flat, Paper, 2000, "9b12c258b046d985e5162b0fecf02d2d91afeba4e80db8b5a937ed5174eb656fd5927db6"),
    case("flat-heavy", Flat, HighGravity, 250, "8d6eb802c380ac3fb0ec0cec5d88a202dc61978edb1772d5891bef47c97e5cdf93b9f2a7"),
    case("flat-ice", Flat, Frictionless, 250, "5b1ea63e6c42d57215f1c533f1c7d4e7821cfb026e34bb6f6db9e55bd756852d14f36cd1"),
    case("flat-paper", Flat, Paper, 2000, "c541e61e2e8f34babf738fbef60728b4fc5ffc9f2d4d7fac928b3491c24545e7f16b836a"),
    case("flat-violent", Flat, MaxTorque, 250, "ffc6a9ad03325b056dbce80835f42f609f10ac594ca547eabf37ff754f19965e0dad945b"),
    case("ramp-ice", Ramp(9), Frictionless, 250, "3f8da1f251f9d183e942fd17e77aa693825048b23a16a3e2d6b2536ae3d9ddebd205b5dc"),
    case("ramp-moon", Ramp(9), LowGravity, 250, "a703caef06b69ab4cc8bdd031be59f386a24578260497284030ea6ed265e9ded200e1425"),
    case("ramp-paper", Ramp(9), Paper, 500, "1c63766774e40cf6ef382971502e64c200dce70ec10aab1f3902330587ef607ad7298ebc"),
    case("ramp-violent", Ramp(9), MaxTorque, 250, "1513e60d238905e9df57636fedc4c299aa107fcf0103efac928b3c91c4f4a8ea536cdc4a"),
    case("rubble-heavy", Rubble(60), HighGravity, 250, "a3af04973ff2fbffd22132f3295754a7505128701164295a7cb02adab7825d6876177b56"),
    case("rubble-ice", Rubble(60), Frictionless, 250, "f2161e2c0f80a8e4dae1a0cb376d506098d62fb6fb70677fdcbeb657a333968f777c5b87"),
    case("rubble-paper", Rubble(60), Paper, 500, "8492c7b5f40ff922ed421259d18da490f08b56528ac32bbd6953e9e8868f815448525e8a"),
    case("rubble-violent", Rubble(60), MaxTorque, 250, "05318605278df5b95f02665fa525f29dcf913cdd70b3e3bc928b9c910672ace00fcc18ea"),
    case("spikes-limp", Spikes(150), Unpowered, 250, "2c7ef49683806fc944d576ee0e0321fe88b53b26710ee1277a4b32f9f2fd01adf89696cc"),
    case("spikes-moon", Spikes(150), LowGravity, 250, "1511e62d2b9904f8df13637bcdc4a299aa917f8f0703efbc928b3c91c4bcaceac368984a"),
    case("spikes-paper", Spikes(150), Paper, 500, "23f9c3db81be2b3ac5b18ddc7dff4431ff7666f900625bdddf0d3ec841a4f76e58d62fca"),
    case("spikes-violent", Spikes(150), MaxTorque, 250, "1b73f61d248b26b39f83e97fed2583898a917bce52a9fb9c928b2c81bcd22eea0f6c146c"),
    case("stairs-heavy", Stairs(40), HighGravity, 250, "f5d344a364f3ed90741b6a4e3a31294a4261ff47502edf35bc1679ea5fc4115c4d27eb5e"),
    case("stairs-limp", Stairs(40), Unpowered, 250, "a9a38e5aa653ad4901293c11c881b9c3d5dcef17408e10b8e53ba9eec2a8d1a1e89d5779"),
    case("stairs-paper", Stairs(40), Paper, 500, "1193a60f26c9272fdf9b6bbffd21c3d10685fadb40abff9492893ca5c4d0256e837c5862"),
    case("stairs-violent", Stairs(40), MaxTorque, 250, "dd10569d216901fe5f1855aff0ff467afd597eaff1e51f94928924c3b891a659b91b03c3"),
    case("wall-ice", Wall, Frictionless, 250, "6230477eab2a455e1a9dd38d5332c8830e37f169f0d424c25831e32e399fbd30f13a94ee"),
    case("wall-limp", Wall, Unpowered, 250, "11db6acf6c2f5ecc9733ef95bea7c879193fd24d82a1c54c45547d9d0b9e8d4d82a4c12e"),
    case("wall-moon", Wall, LowGravity, 250, "c541e63e2f8f35babf710f3ef6272034fc5ffd3f0dc97fac928b3491c2c60de7f159836a"),
    case("wall-paper", Wall, Paper, 500, "39eb63b01dbb2fb1af4cdfb52c0dacc3902586970cced50db3f2b9a2d43b1dd589f07848"),
    case("wall-violent", Wall, MaxTorque, 250, "da2ecb7d26e7bba494f0b062c38ed2ff6ac3f951176c6940a8869b563eb549e0b1d77c2f"),
    case("feedback-cliffs", Cliffs(15), Tilted, 400, "3537c5074d1bf973b9c1ffbef7effafcdf14fbffedf48a8671420197b2ccca60c73017ef3200fd010815000001000001eb01fe0215070201fcfc12010003eaf7ff110f00fd00000100ff0000f701f30901f6f6f8f6021f050001030d040300ff04fd01ef0c160e0900fcf9f1e9f3ff06e311000b"),
    case("feedback-ramp", Ramp(9), Paper, 400, "2c4148193cdea967f702efd5f2cf56f1fffefbff05f946acd5005408dc300069ae1b4d6019ff00fb22ff010002000ffe00ff020100f7fef40100fd001502ff03fc03fd00000004fc0003fa0224ff0204fd00fefa03ff010002f101f900ff07020fe30012fe00050100f900fa00f20303ff03f601"),
    case("feedback-rubble", Rubble(60), Tilted, 400, "07510e8c3620914270c5bf4ff2cf9bfeffaffdff2ef3212ac5bffc101be91426e78ec60302d1fe000215000affec03ffff031110fe1af4e01d060000ff11fddee132e8ec26e3f10e09fc2a04f50afe06f10c0501f3f60600fe02fc010101032f060e01040003fc111afefb2ffff90a050005fef5"),
    case("feedback-saturating", Spikes(150), MaxTorque, 250, "f2a3c46f80bfbde5a5a5df6ff2ef7afefffbfeff08f389d2d293bbc0041fa65dab871ad37f7f8080807f7f807f7f7f8080808080807f7f7f807f7f8080807f7f807f7f7f8080808080807f7f7f807f7f8080807f7f807f7f7f8080808080807f7f7f807f7f8080807f7f807f7f7f808080808080"),
    case("feedback-wall", Wall, LowGravity, 250, "c4a3bd1f305ba9a54000cfebf1bf98fdef0cf7efedf3923342e150566e1bda9f5a53ca2d0b4804101b00f303ff0d0117a71801d9fa0c1410e702ec04f80010001302fbe309fe070afc0f07f91cf5dedefd07070201e800fcd10005f1f7000ffd3bfa2e0fec0efe0ef3040807f3f9fbeceffe04ff"),
];
