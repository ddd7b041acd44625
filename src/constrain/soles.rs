//! Lays soles and palms flat where the take has them nearly so, and bends toes that would dig into the floor.

use crate::anatomy::{LimbKind, Part};
use crate::contact::{Contact, Contacts};
use crate::figure::Figure;
use crate::math::rotation::{about, arc, blend, twist};
use crate::math::signal::{interpolated, mean, smoothed, smoothstep};
use crate::math::{FORWARD, LEFT, Quat, UP, Vec3};
use crate::performance::Performance;
use crate::poses::Poses;

/// A planted sole is laid flat up to the first tilt, and left alone from the second, in radians. A slope is only
/// seen on raised ground, and a palm is captured less well than a sole.
const SOLE_TILT: (f32, f32) = (0.1, 0.38);
const SLOPE_TILT: (f32, f32) = (0.06, 0.2);
const PALM_TILT: (f32, f32) = (0.45, 0.95);
/// The levelling fades in and out over this long, in seconds.
const FADE: f32 = 0.07;
/// Toes bend back to lie on the floor by up to this, in radians. A foot that points down more than this is on its
/// tips, or on its instep.
const TOE_BEND: f32 = 0.8;
const POINTED: (f32, f32) = (1.1, 1.45);

/// A planted foot creeps below the first speed and pivots above the second, in rad/s, over this long, in seconds.
const PIVOT: (f32, f32) = (0.7, 1.6);
const PIVOT_WINDOW: f32 = 0.1;
/// A slow turn that goes farther than this is meant, in radians.
const MOST_SWIVEL: f32 = 0.3;

pub(super) fn level(figure: &Figure, performance: &Performance, contacts: &Contacts, poses: &mut Poses) {
    let rig = &figure.rig;
    for (index, limb) in rig.body.limbs.iter().enumerate() {
        let Some(end) = limb.end else { continue };
        let swivels = swivels(
            contacts.supports.iter().filter(|contact| contact.part == Part::End(index) && contact.stuck),
            end,
            poses,
        );
        for (pose, swivel) in poses.iter_mut().zip(swivels) {
            let turn = about(UP, -swivel);
            limb.extremity().for_each(|bone| pose[bone].rotation = turn * pose[bone].rotation);
            rig.connect(pose);
        }
        let (mut planted, mut tilts) = (vec![0.0; poses.frames()], vec![(0.0, 1.0); poses.frames()]);
        let fade = poses.frames_in(FADE);
        for contact in contacts.supports.iter().filter(|contact| contact.part == Part::End(index)) {
            planted[contact.frames.clone()].fill(1.0);
            tilts[crate::math::signal::widened(&contact.frames, fade, poses.frames())].fill(match limb.kind {
                LimbKind::Arm => PALM_TILT,
                LimbKind::Leg if !performance.has_feet => PALM_TILT,
                LimbKind::Leg if contact.height > 0.0 => SLOPE_TILT,
                LimbKind::Leg => SOLE_TILT,
            });
        }
        for ((pose, planted), (flat, tilted)) in
            poses.iter_mut().zip(smoothed(&planted, fade)).zip(tilts).filter(|((_, planted), _)| *planted > 0.0)
        {
            let (up, planted) = (pose[end].rotation * UP, (1.5 * planted).min(1.0));
            let turn =
                blend(Quat::identity(), arc(up, UP), planted * smoothstep(tilted, flat, up.y.clamp(-1.0, 1.0).acos()));
            limb.extremity().for_each(|bone| pose[bone].rotation = turn * pose[bone].rotation);
            if let Some(toes) = limb.toes {
                pose[toes].rotation = blend(
                    pose[toes].rotation,
                    on_the_floor(pose[end].rotation),
                    planted * is_on_ball(pose[end].rotation),
                );
            }
            rig.connect(pose);
        }
    }
}

/// How far a planted foot or hand has crept about the vertical in each frame. A real pivot is faster, and is kept.
fn swivels<'a>(contacts: impl Iterator<Item = &'a Contact>, bone: usize, poses: &Poses) -> Vec<f32> {
    let mut swivels = vec![None; poses.frames()];
    for contact in contacts {
        let turn = |frame: usize| {
            twist(poses.frame(frame)[bone].rotation * poses.frame(frame - 1)[bone].rotation.inverse(), UP)
        };
        let turns: Vec<f32> = contact.frames.clone().skip(1).map(turn).collect();
        let creeps = turns
            .iter()
            .zip(smoothed(&turns, poses.frames_in(PIVOT_WINDOW)))
            .map(|(turn, trend)| turn * smoothstep(PIVOT.1, PIVOT.0, trend.abs() * poses.rate));
        let sums: Vec<f32> = [0.0]
            .into_iter()
            .chain(creeps)
            .scan(0.0, |sum, creep| Some(*sum + creep).inspect(|next| *sum = *next))
            .collect();
        let middle = mean(sums.iter().copied());
        contact
            .frames
            .clone()
            .zip(sums)
            .for_each(|(frame, sum)| swivels[frame] = Some((sum - middle).clamp(-MOST_SWIVEL, MOST_SWIVEL)));
    }
    interpolated(&swivels)
}

/// How far a foot points down, in radians; past a right angle it lies on its instep.
fn pitch(foot: Quat) -> f32 {
    let up: Vec3 = foot.inverse() * UP;
    (-up.dot(&FORWARD)).atan2(up.y)
}

fn is_on_ball(foot: Quat) -> f32 {
    smoothstep(POINTED.1, POINTED.0, pitch(foot)) * smoothstep(-0.3, -0.05, pitch(foot))
}

fn on_the_floor(foot: Quat) -> Quat {
    foot * about(LEFT, -pitch(foot).clamp(0.0, TOE_BEND))
}
