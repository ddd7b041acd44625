//! Cyclic coordinate descent: each joint in turn, from the tips to the root, does the best that it can alone.

use super::fit::Fit;
use super::measure::Handle;
use super::problem::Problem;

pub(super) fn sweep(problem: &mut Problem, handles: &mut Vec<Handle>) {
    problem.handles(handles);
    // A handle is passed up to each parent in turn, so `joint` always names the next one that carries it.
    for joint in (0..problem.states.len()).rev() {
        let before = problem.world[joint];
        let freedom = problem.freedom(joint);
        let mut fit = Fit::default();
        for handle in handles.iter().filter(|handle| handle.joint == joint) {
            let pivot = before.translation * f32::from(handle.is_point);
            fit.add(handle.have - pivot, handle.want - pivot, handle.is_point, handle.weight);
        }
        if fit.is_empty() {
            continue;
        }
        let base = problem.base(joint);
        problem.states[joint] = fit.best_state(freedom, base.rotation, &problem.states[joint]);
        let motion = freedom.moved(base, &problem.states[joint]) * before.inverse();
        for handle in handles.iter_mut().filter(|handle| handle.joint == joint) {
            handle.have = if handle.is_point { motion.point(handle.have) } else { motion.rotation * handle.have };
            handle.joint = problem.skeleton.parent(joint).unwrap_or(joint);
        }
    }
    problem.place();
}
