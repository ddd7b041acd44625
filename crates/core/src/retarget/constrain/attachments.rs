//! What the hands hold stays out of the floor and the body, and what hangs stays out of the floor.
//!
//! This follows the solve of the body, and moves only wrists and sockets: a long blade would otherwise lever the arm
//! away from the take. Each attachment is one more bone after those of the rig.

use std::ops::Range;

use super::anchors::Anchor;
use super::{Demands, Inputs, clearance, limits, strength};
use crate::anatomy::{Bone, Part, Rig};
use crate::data::extra::Extra;
use crate::data::poses::WorldClip;
use crate::error::Warning;
use crate::math::patch::Patch;
use crate::math::signal::runs;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3};
use crate::retarget::solve::{Aim, Between, Constraint, Floor, Groups, Link, Linkage, Outside, Shapes, Solver, Term};
use crate::source::contact::{Contacts, Region};
use crate::target::{Attachment, TargetBody};

/// The pull back to the take. The wrist yields before a thing turns in the hand, and that before it shifts.
const WRIST_STIFFNESS: f32 = 0.1;
const SOCKET_STIFFNESS: f32 = 0.3;
const SHIFT_STIFFNESS: f32 = 5.0;
/// A thing may press this far into the body, in metres.
const PRESSING: f32 = 0.01;
/// A smaller miss needs no work, in metres.
const MET: f32 = 2e-3;

/// Some of a body's attachments, as bones of a longer rig.
struct Attached<'a> {
    attachments: Vec<&'a Attachment>,
    rig: Rig,
}

impl Demands<'_> {
    /// Moves the wrists in some solved poses, and the sockets in the extras.
    pub(super) fn clear_attachments(
        &self,
        poses: &mut WorldClip,
        extras: &mut Vec<Extra>,
        shown: Range<usize>,
    ) -> Vec<Warning> {
        let Some(contacts) = self.contacts else { return Vec::new() };
        let body = self.body;
        let is_at_risk = |attachment: &&Attachment| {
            let is_animated =
                attachment.sockets.iter().any(|socket| extras.iter().any(|extra| extra.joint == socket.0));
            let floor = floor(body, contacts, attachment);
            let sinks = || poses.iter().any(|pose| lowest(attachment, pose) < floor - MET);
            !(is_animated && contacts.are_finished()) && (attachment.arm.is_some() || sinks())
        };
        let attached = Attached::new(body, body.attachments.iter().filter(is_at_risk).collect());
        if attached.attachments.is_empty() {
            return Vec::new();
        }
        let before = attached.extend(poses, extras);
        let mut after = before.clone();
        let demands = Demands { ends: &[], ..*self };
        let warnings = demands.repeatably(&attached.rig, &mut after, shown, &|demands, poses, shown, anchors| {
            attached.solve(demands, poses, shown, anchors)
        });
        for (pose, solved) in poses.iter_mut().zip(after.iter()) {
            pose.copy_from_slice(&solved[..pose.len()]);
        }
        attached.turn_sockets([&before, &after], extras);
        warnings
    }
}

/// The height that an attachment stays above: no higher than an animator had such things.
fn floor(body: &TargetBody, contacts: &Contacts, attachment: &Attachment) -> f32 {
    let sunk = contacts.overlaps.unwrap_or_default().sunk[usize::from(attachment.arm.is_some())];
    (contacts.floor * body.stride_scale()).min(-sunk)
}

/// The height of an attachment's lowest point in a pose of the rig.
pub(super) fn lowest(attachment: &Attachment, pose: &[Rigid]) -> f32 {
    let placed = attachment.in_pose(pose);
    let up = placed.rotation.inverse() * UP;
    attachment.outline.iter().map(|point| point.dot(&up)).fold(f32::MAX, f32::min) + placed.translation.y
}

/// How deep a held attachment is in each solid that its hand stays out of, in a pose of the rig.
pub(super) fn depths<'a>(
    body: &'a TargetBody,
    attachment: &'a Attachment,
    pieces: &'a [Patch],
    pose: &[Rigid],
) -> impl Iterator<Item = (usize, f32)> + use<'a> {
    let pose = [pose, &[attachment.in_pose(pose)]].concat();
    let own = body.surface.clearances.iter().filter(|clearance| Some(clearance.part) == attachment.arm.map(Part::End));
    own.flat_map(|clearance| &clearance.solids).map(move |&(solid, _)| {
        (solid, pieces.iter().map(|piece| body.surface.solids[solid].depth(piece, &pose)).fold(0.0, f32::max))
    })
}

/// The pieces of an attachment, on the first bone after those of the rig.
pub(super) fn pieces(body: &TargetBody, attachment: &Attachment) -> Vec<Patch> {
    attachment.patches(body.rig.bones.len()).skip(1).collect()
}

impl<'a> Attached<'a> {
    fn new(body: &TargetBody, attachments: Vec<&'a Attachment>) -> Self {
        let mut rig = body.rig.clone();
        let bone = |&&Attachment { bone, pivot, .. }: &&Attachment| Bone {
            parent: Some(bone),
            offset: pivot,
            ..body.rig.bones[bone]
        };
        rig.bones.extend(attachments.iter().map(bone));
        Self { attachments, rig }
    }

    /// Each attachment with the index of its bone, and its group. They are independent, so few share a group.
    fn each(&self) -> impl Iterator<Item = (&'a Attachment, usize, Groups)> {
        let first = self.rig.bones.len() - self.attachments.len();
        self.attachments.iter().enumerate().map(move |(index, &one)| (one, first + index, Groups(1 << (index % 8))))
    }

    /// Some poses with the attachments added, where the extras have their sockets.
    fn extend(&self, poses: &WorldClip, extras: &[Extra]) -> WorldClip {
        let mut extended = WorldClip::from_fn(poses.rate, poses.frames(), self.rig.bones.len(), |frame, pose| {
            let own = poses.frame(frame);
            pose[..own.len()].copy_from_slice(own);
            for (attachment, bone, _) in self.each() {
                let moved = attachment.sockets.iter().find_map(|&(joint, rest)| {
                    Some(rest * extras.iter().find(|extra| extra.joint == joint)?.changes[frame] * rest.inverse())
                });
                pose[bone] = attachment.in_pose(own) * moved.unwrap_or(Rigid::identity());
            }
        });
        extended.stretches = true;
        extended
    }

    /// Adds to the extras of the sockets what the solve has changed.
    fn turn_sockets(&self, [before, after]: [&WorldClip; 2], extras: &mut Vec<Extra>) {
        for (attachment, bone, _) in self.each() {
            let moved = |pose: &[Rigid]| attachment.in_pose(pose).inverse() * pose[bone];
            let gains: Vec<Rigid> =
                before.iter().zip(after.iter()).map(|(a, b)| moved(b) * moved(a).inverse()).collect();
            let shows = |gain: &Rigid| attachment.outline.iter().any(|&point| (gain.point(point) - point).norm() > MET);
            for &(joint, rest) in attachment.sockets.iter().filter(|_| gains.iter().any(shows)) {
                let index = extras.iter().position(|extra| extra.joint == joint).unwrap_or_else(|| {
                    extras.push(Extra { joint, anchor: None, changes: vec![Rigid::identity(); gains.len()] });
                    extras.len() - 1
                });
                for (change, &gain) in extras[index].changes.iter_mut().zip(&gains) {
                    *change = rest.inverse() * gain * rest * *change;
                    change.rotation.renormalize();
                }
            }
        }
    }

    fn linkage(&self, body: &TargetBody) -> Linkage {
        let link = |bone: &Bone| Link { parent: bone.parent, offset: bone.offset, read_with: Groups::NONE };
        let mut linkage = Linkage::new(self.rig.bones.iter().map(link).collect());
        let ball = [LEFT, UP, FORWARD];
        for (attachment, bone, group) in self.each() {
            let wrist = attachment.arm.and_then(|arm| body.rig.bone_map.limbs[arm].end);
            linkage.turn(wrist.as_slice(), &ball, group, WRIST_STIFFNESS);
            if !attachment.sockets.is_empty() {
                linkage.turn(&[bone], &ball, group, SOCKET_STIFFNESS);
                attachment.arm.iter().for_each(|_| linkage.slide(bone, group, Vec3::repeat(SHIFT_STIFFNESS)));
            }
        }
        linkage
    }

    fn solve(&self, demands: &Demands, poses: &mut WorldClip, shown: Range<usize>, anchors: &[Anchor]) -> Vec<Warning> {
        let (body, Some(contacts)) = (demands.body, demands.contacts) else { return Vec::new() };
        let frames = 0..poses.frames();
        let mut patches = body.surface.patches.clone();
        let (mut aims, mut bounds) = (Vec::new(), Vec::new());
        for (attachment, bone, group) in self.each() {
            let outline = patches.len();
            patches.extend(attachment.patches(bone));
            let height = floor(body, contacts, attachment);
            let floor = Floor { patch: outline, up: UP, height };
            aims.push((attachment, Constraint::new(floor, frames.clone(), strength::THING_ABOVE, group)));
            for Anchor { frame, pose } in anchors {
                bounds.extend([attachment.bone, bone].map(|bone| hold(bone, [&pose[..]], *frame, group)));
            }
            let Some(arm) = attachment.arm else { continue };
            // A blade that whirls goes far in half a frame.
            let between = Between { patch: outline, up: UP, height, rests: false };
            aims.push((attachment, Constraint::new(between, frames.clone(), strength::THING_ABOVE, group)));
            let allowed = PRESSING.max(contacts.overlaps.unwrap_or_default().held);
            let side = body.rig.bone_map.limbs[arm].side;
            let obstacles = depths(body, attachment, &pieces(body, attachment), &body.rig.rest)
                .map(|(solid, modelled)| clearance::obstacle(body, side, solid, allowed.max(modelled)))
                .collect();
            let outside = Outside { patches: (outline + 1..patches.len()).collect(), obstacles, give: vec![0.0] };
            aims.push((attachment, Constraint::new(outside, frames.clone(), strength::THING_OUTSIDE, group)));
            bounds.extend(wrist_bounds(demands, &Inputs { body, contacts, poses }, arm, group));
        }

        let linkage = self.linkage(body);
        let shapes = Shapes { patches: &patches, solids: &body.surface.solids };
        let mut solver = Solver::new(&linkage, shapes, poses, vec![false; poses.frames()]);
        let aimed = solver.add(aims.iter().map(|(_, constraint)| constraint.clone()));
        solver.measure(|_, _| true);
        solver.add(bounds);
        for group in (0..8).map(|bit| Groups(1 << bit)) {
            let own = aimed.clone().filter(|&index| aims[index].1.groups == group);
            let needs = own.flat_map(|index| super::passes::missed(&solver, index, MET, |_| true));
            let moving = super::passes::moving(poses, needs.map(|span| (group, span)));
            // What has not settled has been damped to a halt, and a miss is told of.
            solver.settle(&moving).ok();
        }
        solver.write(poses);
        solver.confirm(MET);
        let warning = |(index, (attachment, constraint)): (usize, &(&Attachment, Constraint))| {
            let is_floor = matches!(constraint.term, Term::Floor(_) | Term::Between(_));
            super::shortfall::of_attachment(
                body,
                attachment,
                is_floor,
                solver.worst(index, &shown)?,
                &shown,
                poses.rate,
            )
        };
        let mut warnings: Vec<Warning> = aims.iter().enumerate().filter_map(warning).collect();
        warnings.dedup_by(|next, first| next.constraint == first.constraint);
        warnings
    }
}

/// What keeps a wrist from turning: its range, the floor, and whatever its hand is busy with.
fn wrist_bounds(demands: &Demands, inputs: &Inputs, arm: usize, group: Groups) -> Vec<Constraint> {
    let &Inputs { body, contacts, poses } = inputs;
    let hand = body.rig.bone_map.limbs[arm].last();
    let mut bounds = Vec::new();
    limits::add(inputs, demands.ranges, &mut bounds);
    bounds.retain(|bound| matches!(&bound.term, Term::Limit(limit) if limit.bone == hand));
    let floor =
        Floor { patch: body.surface.of_part[&Part::End(arm)], up: UP, height: contacts.floor * body.stride_scale() };
    bounds.push(Constraint::new(floor, 0..poses.frames(), strength::FLOOR, group));
    bounds.iter_mut().for_each(|bound| bound.groups = group);

    let asks = |frame: usize| {
        demands.user_constraints.iter().any(|asked| body.rig.main_bone(asked.bone) == hand && asked.applies_in(frame))
    };
    let mut is_busy: Vec<bool> = (0..poses.frames()).map(asks).collect();
    let rests =
        contacts.supports.iter().filter(|contact| contact.part == Part::End(arm)).map(|rest| rest.frames.clone());
    let meets = contacts.touches.iter().filter(|touch| {
        matches!(touch.region, Region::Hand(other) | Region::Across(other) if other == arm || touch.limb == arm)
    });
    rests.chain(meets.map(|touch| touch.frames())).for_each(|frames| is_busy[frames].fill(true));
    let still = |span: Range<usize>| hold(hand, span.clone().map(|frame| poses.frame(frame)), span.start, group);
    bounds.extend(runs(is_busy).into_iter().map(still));
    bounds
}

/// Holds a bone as some poses have it turned, from a frame on.
fn hold<'a>(bone: usize, poses: impl IntoIterator<Item = &'a [Rigid]>, first: usize, group: Groups) -> Constraint {
    let rotations: Vec<_> = poses.into_iter().map(|pose| pose[bone].rotation).collect();
    let frames = first..first + rotations.len();
    Constraint::new(Aim { bone, rotations, weights: vec![Vec3::repeat(1.0)] }, frames, strength::ANCHOR, group)
}
