//! Forward and backward reaching, on rigid bones: they are laid from the goals to the root, then from the root back.
//!
//! Bones keep their rotations and not only their ends, so branches, offsets and limits need no special case.

use super::fit::Fit;
use super::freedom::Freedom;
use super::measure::Handle;
use super::problem::Problem;
use crate::math::{Quat, Rigid, Vec3};

/// A point or direction of a bone, in its own frame, and where in the world a goal or a child wants it.
#[derive(Debug, Clone, Copy)]
struct Grip {
    local: Vec3,
    want: Vec3,
    is_point: bool,
    weight: f32,
    /// The bone's grip before this one.
    previous: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Fabrik {
    grips: Vec<Grip>,
    /// For each joint, its last grip.
    lasts: Vec<Option<usize>>,
    /// For each joint, a child with limits and the rotation that this was laid with.
    leaders: Vec<Option<(usize, Quat)>>,
}

impl Fabrik {
    pub fn reserve(&mut self, joints: usize, handles: usize) {
        self.grips.clear();
        self.grips.reserve(handles + 2 * joints);
        self.lasts.resize(joints, None);
        self.leaders.resize(joints, None);
    }

    pub fn sweep(&mut self, problem: &mut Problem, handles: &mut Vec<Handle>) {
        self.grips.clear();
        self.lasts.fill(None);
        self.leaders.fill(None);
        problem.handles(handles);
        handles.iter().for_each(|handle| self.grip(problem, handle));
        (0..problem.states.len()).rev().for_each(|joint| self.lay_from_tips(problem, joint));
        (0..problem.states.len()).for_each(|joint| self.lay_from_root(problem, joint));
    }

    /// Gives a handle to the nearest joint that can move it.
    #[inline]
    fn grip(&mut self, problem: &Problem, &Handle { joint, have, want, is_point, weight }: &Handle) {
        let Some(joint) = problem.skeleton.movers(joint).next() else { return };
        let bone = problem.world[joint];
        let local = bone.rotation.inverse() * (have - bone.translation * f32::from(is_point));
        self.grips.push(Grip { local, want, is_point, weight, previous: self.lasts[joint] });
        self.lasts[joint] = Some(self.grips.len() - 1);
    }

    fn grips_of(&self, joint: usize) -> impl Iterator<Item = &Grip> {
        let grip = |index: Option<usize>| index.map(|index| &self.grips[index]);
        std::iter::successors(grip(self.lasts[joint]), move |last| grip(last.previous))
    }

    /// Lays a bone, loose from its parent, on its grips and pointing back to where its joint was.
    fn lay_from_tips(&mut self, problem: &Problem, joint: usize) {
        let (Some(_), Some(parent)) = (self.lasts[joint], problem.skeleton.parent(joint)) else { return };
        let bone = problem.world[joint];
        let freedom = problem.freedom(joint);
        let mut local = Vec3::zeros();
        let mut want = Vec3::zeros();
        let mut weight = 0.0;
        let mut points = 0;
        for grip in self.grips_of(joint).filter(|grip| grip.is_point) {
            (local, want) = (local + grip.local * grip.weight, want + grip.want * grip.weight);
            weight += grip.weight;
            points += 1;
        }
        let mut fit = Fit::default();
        if weight > 0.0 {
            (local, want) = (local / weight, want / weight);
            fit.add(bone.rotation * -local, bone.translation - want, true, weight);
        }
        for grip in self.grips_of(joint).filter(|grip| !grip.is_point || points > 1) {
            let centred = f32::from(grip.is_point);
            fit.add(bone.rotation * (grip.local - local * centred), grip.want - want * centred, false, grip.weight);
        }
        let rotation = self.within_limits(problem, joint, fit.best_turn() * bone.rotation);

        if weight > 0.0 {
            let mut laid = want - rotation * local;
            if let Freedom::Prismatic(axis, range) = *freedom {
                let axis = rotation * axis;
                laid -= axis * range.clamp((laid - problem.base(joint).translation).dot(&axis));
            }
            let have = if freedom.slides() { problem.base(joint).translation } else { bone.translation };
            self.grip(problem, &Handle { joint: parent, have, want: laid, is_point: true, weight });
        }
        if let Some(mover) = problem.skeleton.movers(parent).next().filter(|_| !freedom.is_free_ball()) {
            self.leaders[mover] = Some((joint, rotation));
        }
        // Only its parent can turn a hinge's axis.
        if let Freedom::Revolute(axis, _) = *freedom {
            let weight = self.grips_of(joint).map(|grip| grip.weight * grip.local.norm_squared()).sum();
            let (have, want) = (bone.rotation * axis, rotation * axis);
            self.grip(problem, &Handle { joint: parent, have, want, is_point: false, weight });
        }
    }

    /// The rotation of a bone nearest to `rotation` that its child's limits allow.
    #[inline]
    fn within_limits(&self, problem: &Problem, joint: usize, rotation: Quat) -> Quat {
        let Some((child, laid)) = self.leaders[joint] else { return rotation };
        let seat = problem.world[joint].rotation.inverse() * problem.base(child).rotation;
        let state = problem.freedom(child).nearest((rotation * seat).inverse() * laid, &problem.states[child]);
        laid * (seat * state.turn).inverse()
    }

    /// Puts a bone back on its parent, and moves its joint towards its grips.
    fn lay_from_root(&self, problem: &mut Problem, joint: usize) {
        let (base, freedom) = (problem.base(joint), problem.freedom(joint));
        if self.lasts[joint].is_some() {
            let Rigid { translation, rotation } = freedom.moved(base, &problem.states[joint]);
            let mut fit = Fit::default();
            for grip in self.grips_of(joint) {
                let want = grip.want - translation * f32::from(grip.is_point);
                fit.add(rotation * grip.local, want, grip.is_point, grip.weight);
            }
            problem.states[joint] = fit.best_state(freedom, base.rotation, &problem.states[joint]);
        }
        problem.world[joint] = freedom.moved(base, &problem.states[joint]);
    }
}
