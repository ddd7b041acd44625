//! A doll in rapier. This is the only file that knows its types.

use rapier3d::parry::query::contact;
use rapier3d::prelude::{
    CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle, GenericJoint, Group, ImpulseJointHandle,
    JointAxesMask, JointAxis, MassProperties, MotorModel, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle,
    Rotation, TriMeshFlags, Vector,
};
use retarget_core::math::rotation::normalized;
use retarget_core::math::{Quat, Rigid, UP, Vec3};

use super::doll::{Doll, MOST_PARTS, RigidPart};
use super::joints::{Bounds, LimitedJoint};
use super::{Fall, Velocity};

/// The solver's own steps within each of ours, and its sweeps in each of those.
const SOLVING: (usize, usize) = (5, 3);
/// How fast an error may be mended, in metres or radians a second. Any slower, and a landing would force the joints.
const CORRECTION: f32 = 20.0;
/// A joint gives as a spring of this frequency in hertz, and this damping ratio. A rigid one buzzes when it is wedged.
const COMPLIANCE: (f32, f32) = (240.0, 2.0);
/// The floor is a slab this thick and twice this wide, in metres.
const SLAB: (f32, f32) = (10.0, 1000.0);
/// The overlap that is left alone, how far ahead a moving part looks for contacts, and how far the ground keeps the
/// hulls off, in metres. A hull cuts the corners of its skin by about that much.
const SLOP: f32 = 0.001;
const FORESIGHT: f32 = 1.0;
const GROUND_SKIN: f32 = 0.003;
/// Parts that overlap by more than this at rest pass through each other, in metres.
const OVERLAP: f32 = 0.015;
/// Skin slides on skin more easily than on the ground.
const SKIN_FRICTION: f32 = 0.3;
/// A joint's damping, as a share of that which would just stop its swing, and this much more a second.
const DAMPING: (f32, f32) = (0.4, 1.5);
const ANGLES: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

pub(super) struct World<'a> {
    doll: &'a Doll,
    rapier: PhysicsWorld,
    /// The rigid body of each part.
    bodies: Vec<RigidBodyHandle>,
    hulls: Vec<Option<ColliderHandle>>,
    grounds: Vec<ColliderHandle>,
    /// The joints that are still wider than their ranges.
    widened: Vec<(ImpulseJointHandle, &'a LimitedJoint)>,
}

impl<'a> World<'a> {
    /// The doll as the fall begins, in a world whose origin is at `origin` of the stage.
    pub fn new(fall: &Fall, doll: &'a Doll, velocities: &[Velocity], origin: Vec3, step: f32) -> Self {
        let mut rapier = PhysicsWorld::new();
        rapier.gravity = vector(-UP * fall.gravity);
        let parameters = &mut rapier.integration_parameters;
        parameters.dt = step;
        parameters.warmstart_joints = true;
        (parameters.num_solver_iterations, parameters.num_internal_pgs_iterations) = SOLVING;
        parameters.normalized_allowed_linear_error = SLOP;
        parameters.normalized_max_corrective_velocity = CORRECTION;
        // Contacts are foreseen instead, which costs less than going back in time.
        parameters.max_ccd_substeps = 0;
        let (bodies, hulls, grounds, widened) = Default::default();
        let mut world = Self { doll, rapier, bodies, hulls, grounds, widened };

        world.add_ground(fall, origin);
        let pose = fall.poses.frame(fall.from);
        for (index, part) in doll.parts.iter().enumerate() {
            world.add_part(part, Rigid::shift(-origin) * pose[part.bone], velocities[part.bone]);
            if let Some((parent, joint)) = &part.joint {
                // The joint is given on the bone's own parent, which may be a rider.
                let above = fall.body.rig.bones[part.bone].parent.map_or(pose[part.bone], |above| pose[above]);
                let base = pose[doll.parts[*parent].bone].inverse();
                let socket = base * Rigid::new(pose[part.bone].translation, above.rotation);
                world.add_joint([*parent, index], socket, joint, fall.tone);
            }
            (0..index).for_each(|other| world.let_meet([other, index], &fall.body.rig.rest));
        }
        world
    }

    fn add_ground(&mut self, fall: &Fall, origin: Vec3) {
        let slab =
            ColliderBuilder::cuboid(SLAB.1, SLAB.0 / 2.0, SLAB.1).translation(vector(UP * (fall.floor - SLAB.0 / 2.0)));
        let corners = fall.ground.iter().flatten().map(|corner| vector(corner - origin)).collect();
        let triangles = (0..fall.ground.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
        let mesh = ColliderBuilder::trimesh_with_flags(corners, triangles.collect(), flags).ok();
        for shape in [slab].into_iter().chain(mesh) {
            let shape = shape.friction_combine_rule(CoefficientCombineRule::Multiply);
            let mut ground = shape.friction(fall.friction / SKIN_FRICTION).contact_skin(GROUND_SKIN).build();
            ground.set_collision_groups(ground.collision_groups().with_memberships(Group::GROUP_32));
            self.grounds.push(self.rapier.insert_collider(ground, None));
        }
    }

    fn add_part(&mut self, part: &RigidPart, place: Rigid, Velocity { linear, angular }: Velocity) {
        let mass = MassProperties::new(vector(part.centre), part.mass, vector(part.gyration * part.mass));
        let body = RigidBodyBuilder::dynamic()
            .pose(pose(place))
            .linvel(vector(linear + angular.cross(&(place.rotation * part.centre))))
            .angvel(vector(angular))
            .additional_mass_properties(mass)
            .soft_ccd_prediction(FORESIGHT)
            .can_sleep(false);
        let body = self.rapier.insert_body(body);
        let hull = collider(&part.corners, group(self.bodies.len()));
        self.hulls.push(hull.map(|hull| self.rapier.insert_collider(hull, Some(body))));
        self.bodies.push(body);

        // A prop meets only the ground. One that the take has already put through it would vault the body.
        let is_clear = |prop: &Collider| {
            let mut grounds = self.grounds.iter().map(|&ground| &self.rapier.colliders[ground]);
            grounds.all(|ground| !overlap((pose(place), prop), (*ground.position(), ground)))
        };
        if let Some(prop) = collider(&part.held, group(MOST_PARTS)).filter(is_clear) {
            self.rapier.insert_collider(prop, Some(body));
        }
    }

    /// Joins two parts. `socket` is where the child hangs on its parent.
    fn add_joint(&mut self, [parent, child]: [usize; 2], socket: Rigid, joint: &'a LimitedJoint, tone: f32) {
        let between = |locked: JointAxesMask, on_parent: Quat| {
            let mut data = GenericJoint::new(locked);
            data.set_local_frame1(pose(Rigid::new(socket.translation, socket.rotation * on_parent)));
            *data.set_local_frame2(pose(Rigid::new(Vec3::zeros(), joint.on_child)))
        };
        let bounds = joint.bounds_at(0.0);
        let is_hinge = joint.bounds.swing.is_none();
        let locked = if is_hinge { JointAxesMask::LOCKED_REVOLUTE_AXES } else { JointAxesMask::LOCKED_SPHERICAL_AXES };
        let mut range = between(locked, joint.on_parent);
        (range.softness.natural_frequency, range.softness.damping_ratio) = COMPLIANCE;
        limit(&mut range, bounds);
        let handle = self.rapier.insert_impulse_joint(self.bodies[parent], self.bodies[child], range);
        self.widened.extend((bounds != joint.bounds).then_some((handle, joint)));

        // Rapier has no motors on the axes of a cone, so the muscles are a joint of their own.
        let mut muscles = between(JointAxesMask::empty(), joint.relaxed * joint.on_child);
        let load = self.doll.parts[child].load;
        let rate = joint.tone * tone.sqrt();
        for &axis in &ANGLES[..if is_hinge { 1 } else { 3 }] {
            muscles.set_motor_model(axis, MotorModel::ForceBased);
            muscles.set_motor_position(axis, 0.0, load * rate * rate, load * (2.0 * DAMPING.0 * rate + DAMPING.1));
        }
        self.rapier.insert_impulse_joint(self.bodies[parent], self.bodies[child], muscles);
    }

    /// Lets two parts collide, unless they are joined, both of the trunk, or modelled into each other.
    fn let_meet(&mut self, pair: [usize; 2], rest: &[Rigid]) {
        let [a, b] = pair.map(|part| &self.doll.parts[part]);
        let colliders = &mut self.rapier.colliders;
        let Some((first, second)) = self.hulls[pair[0]].zip(self.hulls[pair[1]]) else { return };
        if b.joint.is_some_and(|(parent, _)| parent == pair[0]) || (a.is_trunk && b.is_trunk) {
            return;
        }
        if !overlap((pose(rest[a.bone]), &colliders[first]), (pose(rest[b.bone]), &colliders[second])) {
            for (hull, other) in [(first, pair[1]), (second, pair[0])] {
                let groups = colliders[hull].collision_groups();
                colliders[hull].set_collision_groups(groups.with_filter(groups.filter | group(other)));
            }
        }
    }

    /// Adds to the velocity of a part.
    pub fn kick(&mut self, part: usize, by: Vec3) {
        let body = &mut self.rapier.bodies[self.bodies[part]];
        body.set_linvel(body.linvel() + vector(by), true);
    }

    /// One step, which ends at a time. The parts lose their speed at some rate.
    pub fn advance(&mut self, time: f32, damping: f32) {
        for &body in &self.bodies {
            self.rapier.bodies[body].set_linear_damping(damping);
            self.rapier.bodies[body].set_angular_damping(damping);
        }
        self.widened.retain(|&(handle, joint)| {
            let bounds = joint.bounds_at(time);
            self.rapier.impulse_joints.get_mut(handle, true).into_iter().for_each(|own| limit(&mut own.data, bounds));
            bounds != joint.bounds
        });
        self.rapier.step();
    }

    /// No point of the body is faster. It is not a number if rapier has given up on a part.
    pub fn speed(&self) -> f32 {
        let speed = |(&body, part): (&RigidBodyHandle, &RigidPart)| {
            let body = &self.rapier.bodies[body];
            if body.is_enabled() { body.linvel().length() + body.angvel().length() * part.radius } else { f32::NAN }
        };
        self.bodies.iter().zip(&self.doll.parts).map(speed).map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0)
    }

    /// Whether any part is on the ground.
    pub fn is_grounded(&self) -> bool {
        let mut pairs = self.grounds.iter().flat_map(|&ground| self.rapier.contact_pairs_with(ground));
        pairs.any(|pair| pair.has_any_active_contact())
    }

    pub fn place(&self, part: usize) -> Rigid {
        let Pose { translation, rotation, .. } = *self.rapier.bodies[self.bodies[part]].position();
        Rigid::new(translation.to_array().into(), normalized(rotation.to_array().into()))
    }
}

/// The hull of some corners, which meets only the ground so far.
fn collider(corners: &[Vec3], group: Group) -> Option<Collider> {
    let corners: Vec<Vector> = corners.iter().copied().map(vector).collect();
    let shape = (!corners.is_empty()).then(|| ColliderBuilder::convex_hull(&corners))??;
    let mut hull = shape.density(0.0).friction(SKIN_FRICTION).build();
    hull.set_collision_groups(hull.collision_groups().with_memberships(group).with_filter(Group::GROUP_32));
    Some(hull)
}

fn overlap(a: (Pose, &Collider), b: (Pose, &Collider)) -> bool {
    contact(&a.0, a.1.shape(), &b.0, b.1.shape(), 0.0).ok().flatten().is_some_and(|contact| contact.dist < -OVERLAP)
}

fn limit(joint: &mut GenericJoint, Bounds { swing, twist }: Bounds) {
    joint.set_limits(JointAxis::AngX, twist);
    if let Some(swing) = swing {
        joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
        joint.set_limits(JointAxis::AngY, [-1.0, swing]);
    }
}

fn group(part: usize) -> Group {
    Group::from_bits_truncate(1 << part)
}

fn vector(vector: Vec3) -> Vector {
    Vector::from_array(vector.into())
}

fn pose(place: Rigid) -> Pose {
    Pose::from_parts(vector(place.translation), Rotation::from_array(place.rotation.coords.into()))
}
