//! `reach`: any chain of joints reaches for a target, by a chosen IK solver.

use retarget_core::anatomy::limits::{Range, socket_centre};
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result, Warning, WarningKind, WarningUnit};
use retarget_core::ik::{Goal, Joint, Method, Pose, Skeleton, Solver};
use retarget_core::math::curve::Spline;
use retarget_core::math::rotation::{log, normalized};
use retarget_core::math::two_bone::softened;
use retarget_core::math::{Quat, Rigid, UP, Vec3};
use retarget_core::wording::quote;
use serde::Deserialize;

use super::course::{TargetCurve, Waypoint, missing, target_of};
use crate::draft::authoring::{Eased, check};
use crate::draft::context::Named;
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// The solver stops this near to the target, and a warning is due from this far, in metres on the stage.
const NEAR: f32 = 2e-4;
const FAR: f32 = 0.005;
/// Outside its span a chain is stretched to no more than this share of its length.
const EASING_STRETCH: f32 = 0.95;

/// Brings a joint to a target by turning the joints from `root` down to it, and no others.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reach {
    /// The end of the chain: a role, or the name of any node, such as the tip of a tail.
    pub joint: String,
    /// The first joint that turns. If none: that of the joint's limb, spine or tail.
    pub root: Option<String>,
    /// The IK method; [`Method::Constrained`] if none.
    pub solver: Option<Method>,
    /// A point that the last joint but one sticks out towards, in the character's world.
    pub pole: Option<[f32; 3]>,
    /// The target, in the character's world.
    pub position: Option<[f32; 3]>,
    /// A curve for the target, in place of a position. The span is then that of the keys, unless it is given.
    #[serde(default)]
    pub keys: Vec<Waypoint>,
    /// The curve between the keys.
    #[serde(default)]
    pub interpolation: Spline,
    /// `character` or a joint. The target is then an offset from that, along the character's left, up and forward axes.
    pub relative_to: Option<String>,
    /// The time at which a relative target is placed. If none: each key's own, or the start of the span.
    pub at: Option<Time>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Reach {
    /// Reaches for a point throughout.
    pub fn new(joint: impl Into<String>, position: [f32; 3]) -> Self {
        Self { joint: joint.into(), position: Some(position), ..Self::default() }
    }

    /// The joints from the root to the end; at least two.
    fn chain(&self, context: &Context) -> Result<Vec<Named>> {
        let end = context.joint(&self.joint)?;
        let rig = &context.body.rig;
        let mut chain: Vec<Named> = std::iter::successors(Some(end), |&joint| context.parent(joint)).collect();
        let is_alike = |joint: &&Named| match (end, **joint) {
            (Named::Bone(end), Named::Bone(bone)) => {
                let is_clavicle = rig.bone_map.limbs.iter().any(|limb| limb.clavicle == Some(bone));
                rig.limb_of(bone) == rig.limb_of(end) && !is_clavicle && bone != rig.bone_map.hips
            }
            (_, Named::Extra(joint)) => context.role_below(joint).is_none(),
            (Named::Extra(_), Named::Bone(_)) => false,
        };
        let length = match &self.root {
            None => chain.iter().take_while(is_alike).count(),
            Some(root) => {
                let root = context.movable(root).map_err(|error| error.moved_to("root".to_owned()))?;
                chain.iter().position(|&joint| joint == root).map_or(0, |index| index + 1)
            }
        };
        if length < 2 {
            return Err(Error::invalid(format!("no chain leads down to {}", quote(&self.joint)))
                .at(if self.root.is_some() { "root" } else { "joint" })
                .with_help("name a joint above it as the root"));
        }
        chain.truncate(length);
        chain.reverse();
        Ok(chain)
    }

    /// For each frame of the span, the turn that each joint but the last needs on its parent.
    fn solve(
        &self,
        draft: &Draft,
        context: &Context,
        chain: &[Named],
        span: &Eased,
        course: &TargetCurve,
    ) -> Result<Turns> {
        let mut skeleton = Skeleton::new();
        let end = chain.len() - 1;
        for (index, &named) in chain.iter().enumerate() {
            let joint = if index == end { Joint::fixed() } else { freedom(context, named) };
            let place =
                if index == 0 { Vec3::zeros() } else { on_parent(draft, context, named, span.held.start).translation };
            skeleton.add("", index.checked_sub(1), joint.at(place))?;
        }
        let pole = self.pole.map(|pole| check("pole", pole)).transpose()?.filter(|_| end >= 2);
        let mut solver = Solver::new(self.solver.unwrap_or(Method::Constrained)).with_tolerance(NEAR, NEAR);
        let length = skeleton.length();
        let mut pose = Pose::new(skeleton);
        let mut turns = vec![vec![Quat::identity(); end]; span.frames.len()];
        // Each frame starts from its neighbour's turns, outwards from the first that holds, so the chain never flips.
        let (first, start) = (span.held.start, span.frames.start);
        for frame in (first..span.frames.end).chain((start..first).rev()) {
            let neighbour = if frame < first { frame + 1 } else { first.max(frame.saturating_sub(1)) };
            let locals: Vec<Quat> =
                chain.iter().map(|&named| on_parent(draft, context, named, frame).rotation).collect();
            for (joint, turn) in turns[neighbour - start].iter().enumerate() {
                pose.set_local_rotation(joint, (turn * locals[joint]).coords)?;
            }
            let root = draft.world(context, chain[0], frame);
            let within = Rigid::new(root.translation, root.rotation * locals[0].inverse()).inverse();
            let mut target = within.point(course.at(span.nearest(frame)));
            if !span.held.contains(&frame) {
                // The body may be far off while the edit eases in or out, and the chain would snap straight.
                let edge = span.nearest(frame);
                let easy = (course.at(edge) - draft.world(context, chain[0], edge).translation).norm();
                target = target.cap_magnitude(softened(target.norm(), easy, EASING_STRETCH * length));
            }
            let mut goals = vec![Goal::position(end, target)];
            goals.extend(pole.map(|pole| Goal::pole([end - 2, end - 1, end], within.point(context.point(pole)))));
            solver.solve(&mut pose, &goals).map_err(|error| error.moved_to("solver".to_owned()))?;
            let turn = |joint: usize| normalized(pose.local_rotation(joint).into()) * locals[joint].inverse();
            turns[frame - start] = (0..end).map(turn).collect();
        }
        Ok(turns)
    }
}

type Turns = Vec<Vec<Quat>>;

impl Apply for Reach {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let chain = self.chain(context)?;
        let rig = &context.body.rig;
        let course = TargetCurve::new(draft, context, target_of!(self))?.ok_or_else(missing)?;
        let span = draft.eased(self.from.or(course.from), self.to.or(course.to), self.ease)?;

        // The chain is solved on the body as the user has seen it. Joints without a role keep their turns from that.
        let end = chain[chain.len() - 1];
        let mut bones = chain.iter().filter_map(|named| if let Named::Bone(bone) = named { Some(*bone) } else { None });
        let last = bones.next_back().map(|bone| rig.main_bone(bone));
        let turn = |draft: &mut Draft, turns: &Turns, is_turned: fn(&Named) -> bool| {
            for (frame, turns) in span.frames.clone().zip(turns) {
                for (&named, &turn) in chain.iter().zip(turns).filter(|(named, _)| is_turned(named)) {
                    turn_on_parent(
                        draft,
                        context,
                        named,
                        frame,
                        Quat::from_scaled_axis(log(turn) * span.amount(frame)),
                    );
                }
            }
        };
        let (turns, reached, carried) = draft.solved_view(context, &span.frames, |view| {
            let turns = self.solve(view, context, &chain, &span, &course)?;
            turn(view, &turns, |_| true);
            let reached: Vec<Vec3> =
                span.held.clone().map(|frame| view.world(context, end, frame).translation).collect();
            let carried: Vec<Rigid> =
                span.held.clone().filter_map(|frame| Some(view.poses.frame(frame)[last?])).collect();
            Ok::<_, Error>((turns, reached, carried))
        })?;
        turn(draft, &turns, |named| matches!(named, Named::Bone(_)));
        let rate = draft.poses.rate;
        let label = format!("the reach of {} from {:.2} s", self.joint, span.held.start as f32 / rate);
        let gaps = span.held.clone().zip(&reached).map(|(frame, place)| (frame, (place - course.at(frame)).norm()));
        if let Some((frame, gap)) = retarget_core::math::best_by(gaps, |(_, gap)| *gap).filter(|(_, gap)| *gap > FAR) {
            let gap = gap / context.body.stage.scale;
            let time = frame as f32 / rate;
            let message =
                format!("{label} is too far for its chain: it misses by {:.1} cm at {time:.2} s", gap * 100.0);
            let name = match end {
                Named::Bone(bone) => &rig.names[bone],
                Named::Extra(joint) => &context.model.skeleton.names()[joint],
            };
            let warning = Warning::new(WarningKind::Unmet, message).with_bone(name).with_time(time);
            draft.warnings.push(warning.with_size(gap, WarningUnit::Metres));
        }

        // The solve holds the end where the chain brought it.
        let Some(last) = last else { return Ok(()) };
        let point = carried[0].inverse().point(reached[0]);
        draft.free(context, last, &span);
        draft.user_constraint(UserConstraintKind::Place, (last, point), label, |frame| {
            span.held.contains(&frame).then(|| Rigid::shift(carried[frame - span.held.start].point(point)))
        });
        Ok(())
    }
}

fn on_parent(draft: &Draft, context: &Context, named: Named, frame: usize) -> Rigid {
    let own = draft.world(context, named, frame);
    context.parent(named).map_or(own, |parent| draft.world(context, parent, frame).inverse() * own)
}

fn turn_on_parent(draft: &mut Draft, context: &Context, named: Named, frame: usize, turn: Quat) {
    match named {
        Named::Bone(bone) => {
            let axes =
                context.parent(named).map_or(Quat::identity(), |above| draft.world(context, above, frame).rotation);
            context.body.rig.turn(draft.poses.frame_mut(frame), bone, axes * turn * axes.inverse());
        }
        Named::Extra(joint) => {
            let rest = context.rest_on_parent(named).rotation;
            let change = &mut draft.changes(joint)[frame];
            change.rotation = rest.inverse() * turn * rest * change.rotation;
        }
    }
}

/// How a joint can turn: within its range if it has a role that has one, and otherwise freely.
fn freedom(context: &Context, named: Named) -> Joint {
    let rig = &context.body.rig;
    let Some((role, bone)) = rig.bone_map.roles().into_iter().find(|&(_, bone)| Named::Bone(bone) == named) else {
        return Joint::ball();
    };
    let range = context.ranges.get(&role).copied().unwrap_or_default().or(Range::usual(role));
    let limb = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]);
    match (limb, range) {
        (Some(limb), Range { bend: Some([least, most]), .. }) => Joint::revolute(limb.hinge(), least..=most),
        (_, Range { swing: Some(swing), twist: Some([least, most]), .. }) => {
            let centre = limb
                .filter(|limb| limb.upper == bone)
                .map_or(Quat::identity(), |limb| socket_centre(limb.kind, limb.side));
            Joint::spherical(limb.map_or(UP, |limb| limb.along()), swing, least..=most).turned(centre.coords)
        }
        _ => Joint::ball(),
    }
}
