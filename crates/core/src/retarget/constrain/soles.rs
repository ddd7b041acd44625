//! Lays soles and palms flat where the take has them nearly so, and bends toes that would dig into the floor.

use std::borrow::Cow;

use super::swivel::swivels;
use crate::anatomy::{LimbKind, Part};
use crate::data::poses::WorldClip;
use crate::math::rotation::{about, arc, blend, log};
use crate::math::signal::{smoothed, smoothstep};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, atan2, product, turned, unit};
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;
use crate::target::TargetBody;

/// A planted sole is laid flat up to the first tilt, and left alone from the second, in radians. A slope is only
/// seen on raised ground, and a palm is captured less well than a sole.
pub const SOLE_TILT: (f32, f32) = (0.07, 0.33);
const SLOPE_TILT: (f32, f32) = (0.06, 0.2);
const PALM_TILT: (f32, f32) = (0.45, 0.95);
/// The levelling fades in and out over this long, in seconds.
const FADE: f32 = 0.07;
/// Toes bend and straighten no faster than this, in radians a second.
const TOE_SPEED: f32 = 3.8;
/// Toes bend back to lie on the floor by up to this, in radians. A foot that points down more than this is on its
/// tips, or on its instep.
const TOE_BEND: f32 = 1.1;
const POINTED: (f32, f32) = (1.1, 1.45);

/// The contacts whose soles and palms may not lie as they should. In finished animation those are only the ones on a
/// slope, and those of toes that the performer lacks.
pub(super) fn doubtful<'a>(body: &TargetBody, source: &SourceMotion, contacts: &'a Contacts) -> Cow<'a, Contacts> {
    if !contacts.are_finished() {
        return Cow::Borrowed(contacts);
    }
    let gains_toes =
        |limb: usize| body.rig.bone_map.limbs[limb].toes.is_some() && source.rig.bone_map.limbs[limb].toes.is_none();
    let is_doubtful =
        |contact: &&Contact| contact.plane().0 != UP || matches!(contact.part, Part::End(limb) if gains_toes(limb));
    Cow::Owned(Contacts {
        supports: contacts.supports.iter().filter(is_doubtful).cloned().collect(),
        ..Contacts::default()
    })
}

/// Levels planted soles and palms.
pub(super) fn level(body: &TargetBody, source: &SourceMotion, contacts: &Contacts, poses: &mut WorldClip) {
    let rig = &body.rig;
    let fade = poses.frames_in(FADE);
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        let Some(end) = limb.end else { continue };
        let own = || contacts.supports.iter().filter(|contact| contact.part == Part::End(index));
        if own().next().is_none() {
            continue;
        }
        let mut grounds = vec![None; poses.frames()];
        let mut tilts = vec![Vec3::zeros(); poses.frames()];
        for contact in own() {
            let normal = unit(contact.plane().0);
            let range = match limb.kind {
                LimbKind::Leg if source.has_feet && contact.height > 0.0 && contact.slope.is_none() => SLOPE_TILT,
                LimbKind::Leg if source.has_feet || rig.bone_map.is_creature() => SOLE_TILT,
                _ => PALM_TILT,
            };
            for frame in contact.frames.clone() {
                grounds[frame] = Some(normal);
                tilts[frame] = excess_tilt(poses.frame(frame)[end].rotation, normal, range);
            }
        }
        let swivels = swivels(own().filter(|contact| contact.stuck), end, poses);
        let carried: Vec<usize> = limb.extremity().collect();
        for ((pose, tilt), swivel) in poses.iter_mut().zip(smoothed(&tilts, fade)).zip(swivels) {
            let (pivot, turn) = (pose[end].translation, about(UP, -swivel) * Quat::from_scaled_axis(-tilt));
            for &bone in carried.iter().filter(|_| swivel != 0.0 || tilt != Vec3::zeros()) {
                pose[bone] = Rigid::new(
                    pivot + turned(turn, pose[bone].translation - pivot),
                    product(turn, pose[bone].rotation),
                );
            }
        }
        if let Some(toes) = limb.toes {
            lay_toes([end, toes], &grounds, poses);
        }
    }
}

/// Bends toes to lie on the ground in the frames that have its normal, and straightens them no faster than toes do.
fn lay_toes([foot, toes]: [usize; 2], grounds: &[Option<Vec3>], poses: &mut WorldClip) {
    let bend = |(pose, ground): (&[Rigid], &Option<Vec3>)| {
        let (foot, toes) = (pose[foot].rotation, pose[toes].rotation);
        ground.map_or(Vec3::zeros(), |normal| {
            log(foot.inverse() * laid_toes(foot, toes, normal, 1.0) * toes.inverse() * foot)
        })
    };
    let bends: Vec<Vec3> = poses.iter().zip(grounds).map(bend).collect();
    // Of the bend that lags and the one that leads, the larger never digs into the ground.
    let step = TOE_SPEED / poses.rate;
    let follow = |last: &mut Option<Vec3>, &wanted: &Vec3| {
        *last = Some(last.map_or(wanted, |last| last + (wanted - last).cap_magnitude(step)));
        *last
    };
    let late: Vec<Vec3> = bends.iter().scan(None, follow).collect();
    let early: Vec<Vec3> = bends.iter().rev().scan(None, follow).collect();
    for ((pose, late), early) in poses.iter_mut().zip(late).zip(early.into_iter().rev()) {
        let bend = if late.norm() > early.norm() { late } else { early };
        if bend != Vec3::zeros() {
            pose[toes].rotation = Quat::from_scaled_axis(pose[foot].rotation * bend) * pose[toes].rotation;
        }
    }
}

/// The part of a sole's tilt that is to be taken out, as an axis times an angle.
pub fn excess_tilt(sole: Quat, ground_normal: Vec3, (flat, tilted): (f32, f32)) -> Vec3 {
    let tilt = arc(ground_normal, sole * UP).scaled_axis();
    tilt * smoothstep(tilted, flat, tilt.norm())
}

/// The toes of a foot that is `planted`, from 0 to 1: on the floor while it stands on its ball.
pub fn laid_toes(foot: Quat, toes: Quat, ground_normal: Vec3, planted: f32) -> Quat {
    let pitch = pitch(foot, ground_normal);
    blend(toes, on_the_floor(foot, pitch), smoothstep(0.0, 0.5, planted) * is_on_ball(pitch))
}

/// How far a foot points down, in radians; past a right angle it lies on its instep.
fn pitch(foot: Quat, ground_normal: Vec3) -> f32 {
    let up: Vec3 = foot.inverse() * ground_normal;
    atan2(-up.dot(&FORWARD), up.y)
}

fn is_on_ball(pitch: f32) -> f32 {
    smoothstep(POINTED.1, POINTED.0, pitch) * smoothstep(-0.3, -0.05, pitch)
}

fn on_the_floor(foot: Quat, pitch: f32) -> Quat {
    foot * about(LEFT, -pitch.clamp(0.0, TOE_BEND))
}
