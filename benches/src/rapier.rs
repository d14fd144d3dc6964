//! Runs an episode in Rapier, at its default settings.

use ambler::audit::reference::{BodyReading, Engine, STEP_SECONDS, Scene};
use ambler::kernel::physics::{Point, Shape};
use rapier2d::prelude::*;

/// Motor torque per unit of velocity error. It is high so that a motor saturates almost immediately.
const MOTOR_GAIN: f32 = 1e5;

pub struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
    /// The handle, parent body index and rest rotation of each joint.
    joints: Vec<(ImpulseJointHandle, usize, Rotation)>,
}

fn to_vector(point: Point) -> Vector {
    Vector::new(point.x.to_num(), point.y.to_num())
}

impl Rapier {
    pub fn new(layout: &Scene) -> Self {
        let mut world = PhysicsWorld::new();
        world.gravity = Vector::new(0.0, -layout.gravity as f32);
        world.integration_parameters.dt = STEP_SECONDS;
        let points = layout.ground.iter().map(|&[x, y]| Vector::new(x as f32, y as f32)).collect();
        world.insert(
            RigidBodyBuilder::fixed(),
            ColliderBuilder::polyline(points, None).friction(layout.friction as f32),
        );

        let ground_only = InteractionGroups::new(Group::GROUP_2, Group::GROUP_1, InteractionTestMode::And);
        let (mut bodies, mut joints) = (Vec::new(), Vec::new());
        for (body_def, &[x, y, angle]) in layout.creature.assembly().body_defs().iter().zip(&layout.poses) {
            let body = RigidBodyBuilder::dynamic()
                .translation(Vector::new(x as f32, y as f32))
                .rotation(angle as f32)
                .can_sleep(false);
            let collider = match body_def.shape {
                Shape::Box { half_width, half_height } => {
                    ColliderBuilder::cuboid(half_width.to_num(), half_height.to_num())
                }
                Shape::Circle { radius } => ColliderBuilder::ball(radius.to_num()),
            };
            let (body, _) = world
                .insert(body, collider.density(1.0).friction(layout.friction as f32).collision_groups(ground_only));
            if let Some(&parent) = bodies.get(body_def.parent) {
                let hinge = &body_def.hinge;
                let joint = GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES)
                    .local_frame1(Pose::new(to_vector(hinge.parent_anchor), hinge.rest_angle.to_num()))
                    .local_anchor2(to_vector(hinge.child_anchor))
                    .limits(JointAxis::AngX, [hinge.lower_limit.to_num(), hinge.upper_limit.to_num()])
                    .motor_model(JointAxis::AngX, MotorModel::ForceBased)
                    .motor_max_force(JointAxis::AngX, hinge.max_torque.to_num());
                joints.push((
                    world.insert_impulse_joint(parent, body, joint),
                    body_def.parent,
                    Rotation::new(hinge.rest_angle.to_num()),
                ));
            }
            bodies.push(body);
        }
        Self { world, bodies, joints }
    }
}

impl Engine for Rapier {
    fn read_body(&self, body: usize) -> BodyReading {
        let body = &self.world.bodies[self.bodies[body]];
        BodyReading {
            position: [body.translation().x, body.translation().y],
            rotation: [body.rotation().cos(), body.rotation().sin()],
            velocity_x: body.linvel().x,
            angular_velocity: body.angvel(),
        }
    }

    fn joint_angle(&self, body: usize) -> f32 {
        let (_, parent, rest_rotation) = self.joints[body - 1];
        let rotation = |body: usize| *self.world.bodies[self.bodies[body]].rotation();
        ((rotation(parent) * rest_rotation).inverse() * rotation(body)).angle()
    }

    fn set_motor_speed(&mut self, body: usize, speed: f32) {
        if let Some(joint) = self.world.impulse_joints.get_mut(self.joints[body - 1].0, false) {
            joint.data.set_motor_velocity(JointAxis::AngX, speed, MOTOR_GAIN);
        }
    }

    fn step(&mut self) -> f32 {
        self.world.step();
        self.world.bodies[self.bodies[0]].translation().x
    }
}
