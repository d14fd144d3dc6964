//! Box2D 3 as an independent reference engine. Its results are not reproducible across machines.
#![allow(unsafe_code)]

use std::sync::Mutex;

use ambler_kernel::physics::{BodyDef, Point, Shape};
use boxdd_sys::ffi::*;

use super::reference::{BodyReading, Engine, STEP_SECONDS, Scene};

/// Box2D keeps its worlds in a global table, and does not synchronise their creation or destruction.
static WORLD_TABLE: Mutex<()> = Mutex::new(());

/// The capacity of Box2D's world table.
pub(super) const MAX_WORLDS: usize = 128;

// Collision filter bits.
const GROUND: u64 = 1;
const CREATURE: u64 = 2;

/// One creature on its course in Box2D.
pub struct Box2d {
    world: b2WorldId,
    bodies: Vec<b2BodyId>,
    joints: Vec<b2JointId>,
    substeps: i32,
}

fn to_vec2(x: f64, y: f64) -> b2Vec2 {
    b2Vec2 { x: x as f32, y: y as f32 }
}

fn to_rotation(angle: f64) -> b2Rot {
    b2Rot { c: angle.cos() as f32, s: angle.sin() as f32 }
}

fn to_transform(anchor: Point, angle: f64) -> b2Transform {
    b2Transform { p: to_vec2(anchor.x.to_num(), anchor.y.to_num()), q: to_rotation(angle) }
}

impl Box2d {
    /// Box2D's defaults, with sleeping off and `substeps` for each step. Its own default is 4.
    ///
    /// # Panics
    /// If 128 Box2D worlds already exist.
    pub fn new(scene: &Scene, substeps: i32) -> Self {
        // SAFETY: the definition is Box2D's default with plain numbers changed, and the table is locked.
        let world = unsafe {
            let definition =
                b2WorldDef { gravity: to_vec2(0.0, -scene.gravity), enableSleep: false, ..b2DefaultWorldDef() };
            let _table = WORLD_TABLE.lock();
            b2CreateWorld(&definition)
        };
        assert_ne!(world.index1, 0, "Box2D supports at most {MAX_WORLDS} worlds");
        add_ground(world, scene);

        let body_defs = scene.creature.assembly().body_defs();
        let bodies: Vec<_> = body_defs
            .iter()
            .zip(&scene.poses)
            .map(|(body_def, &pose)| add_body(world, body_def, pose, scene.friction))
            .collect();
        let joints = (1..body_defs.len())
            .map(|body| add_joint(world, &body_defs[body], bodies[body_defs[body].parent], bodies[body]))
            .collect();
        Self { world, bodies, joints, substeps }
    }
}

fn add_ground(world: b2WorldId, scene: &Scene) {
    // A chain is solid on its left, and its two end segments only smooth their neighbours.
    let points: Vec<_> = scene.ground.iter().rev().map(|&[x, y]| to_vec2(x, y)).collect();
    // SAFETY: the world is alive, and Box2D copies the points and the material before the call returns.
    unsafe {
        let material = b2SurfaceMaterial { friction: scene.friction as f32, ..b2DefaultSurfaceMaterial() };
        let mut chain = b2DefaultChainDef();
        (chain.points, chain.count) = (points.as_ptr(), points.len() as i32);
        (chain.materials, chain.materialCount, chain.filter.categoryBits) = (&material, 1, GROUND);
        b2CreateChain(b2CreateBody(world, &b2DefaultBodyDef()), &chain);
    }
}

fn add_body(world: b2WorldId, body_def: &BodyDef, [x, y, angle]: [f64; 3], friction: f64) -> b2BodyId {
    // SAFETY: the world is alive, and the definitions are Box2D's defaults with plain numbers changed.
    unsafe {
        let mut definition = b2DefaultBodyDef();
        (definition.type_, definition.position, definition.rotation) =
            (b2BodyType_b2_dynamicBody, to_vec2(x, y), to_rotation(angle));
        let body = b2CreateBody(world, &definition);
        let mut shape = b2DefaultShapeDef();
        (shape.density, shape.material.friction) = (1.0, friction as f32);
        (shape.filter.categoryBits, shape.filter.maskBits) = (CREATURE, GROUND);
        match body_def.shape {
            Shape::Box { half_width, half_height } => {
                b2CreatePolygonShape(body, &shape, &b2MakeBox(half_width.to_num(), half_height.to_num()))
            }
            Shape::Circle { radius } => {
                b2CreateCircleShape(body, &shape, &b2Circle { center: to_vec2(0.0, 0.0), radius: radius.to_num() })
            }
        };
        body
    }
}

fn add_joint(world: b2WorldId, BodyDef { hinge, .. }: &BodyDef, parent: b2BodyId, child: b2BodyId) -> b2JointId {
    // SAFETY: the world and both bodies are alive, and the definition starts from Box2D's default.
    unsafe {
        let mut joint = b2DefaultRevoluteJointDef();
        (joint.base.bodyIdA, joint.base.localFrameA) =
            (parent, to_transform(hinge.parent_anchor, hinge.rest_angle.to_num()));
        (joint.base.bodyIdB, joint.base.localFrameB) = (child, to_transform(hinge.child_anchor, 0.0));
        (joint.enableLimit, joint.lowerAngle, joint.upperAngle) =
            (true, hinge.lower_limit.to_num(), hinge.upper_limit.to_num());
        (joint.enableMotor, joint.maxMotorTorque) = (true, hinge.max_torque.to_num());
        b2CreateRevoluteJoint(world, &joint)
    }
}

impl Engine for Box2d {
    fn read_body(&self, body: usize) -> BodyReading {
        let body = self.bodies[body];
        // SAFETY: the body lives as long as `self`.
        let (b2Transform { p, q }, velocity, angular_velocity) =
            unsafe { (b2Body_GetTransform(body), b2Body_GetLinearVelocity(body), b2Body_GetAngularVelocity(body)) };
        BodyReading { position: [p.x, p.y], rotation: [q.c, q.s], velocity_x: velocity.x, angular_velocity }
    }

    fn joint_angle(&self, body: usize) -> f32 {
        // SAFETY: the joint lives as long as `self`.
        unsafe { b2RevoluteJoint_GetAngle(self.joints[body - 1]) }
    }

    fn set_motor_speed(&mut self, body: usize, speed: f32) {
        // SAFETY: the joint lives as long as `self`.
        unsafe { b2RevoluteJoint_SetMotorSpeed(self.joints[body - 1], speed) }
    }

    fn step(&mut self) -> f32 {
        // SAFETY: the world and its root live as long as `self`, and no other thread has them.
        unsafe {
            b2World_Step(self.world, STEP_SECONDS, self.substeps);
            b2Body_GetPosition(self.bodies[0]).x
        }
    }
}

impl Drop for Box2d {
    fn drop(&mut self) {
        let _table = WORLD_TABLE.lock();
        // SAFETY: the world is destroyed once, with the table locked.
        unsafe { b2DestroyWorld(self.world) }
    }
}
