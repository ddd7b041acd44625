//! The check of every conversion: a glance at a few frames of the result, which warns of what anyone would call broken.
//!
//! It takes the measures of the report, so its cost does not grow with the clip, and a fault that lasts only a few
//! frames may escape it.

use super::cloud::{self, PointCloud};
use super::floor::lowest_and_slip;
use super::likeness::{Detail, Directions, Likeness};
use super::measured_rig::MeasuredRig;
use super::player::{Block, Player};
use super::tally::{Tally, Worst};
use super::{CENTIMETRES, limits};
use crate::anatomy::Part;
use crate::data::animation::{Animation, Channel};
use crate::data::model::Model;
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::lanes::Lanes;
use crate::math::signal::spread;
use crate::math::{Trs, rotation};
use crate::source::contact::Contacts;
use crate::source::motion::SourceMotion;

/// This many frames are looked at, each with the one after it.
const GLANCES: usize = 8;
/// A bone is astray at this angle from the take, in degrees, if that lasts for this share of the glances. A short
/// detour round a large head is as wide, and looks right.
const ASTRAY: (f32, f32) = (60.0, 0.3);
/// Planted feet or hands that move faster than this on average skate, in m/s. It takes this many glances to tell.
const SKATING: (f32, usize) = (0.2, 3);
/// A body that never comes nearer than this to what it should rest on hovers, in metres.
const HOVERING: f32 = 0.1;
/// The skin of the trunk and of the long bones may reach this far below their joints, in metres.
const GIRTH: f32 = 0.25;
/// A joint that turns by less than this is still, in radians.
const STILL: f32 = 0.01;

const TRY_CHARACTER: &str = "see the character's roles with `retarget inspect`, and correct them in a map";
const TRY_BOTH: &str = "see the roles of the take and the character with `retarget inspect`, and correct them in a map";
const TRY_CALIBRATION: &str =
    "see the roles with `retarget inspect` and correct them in a map, or give a standing take as the reference";

/// A result to check, and what it is meant to do. The animation has the source motion's frames.
pub struct Check<'a> {
    pub model: &'a Model,
    pub rig: &'a MeasuredRig,
    pub animation: &'a Animation,
    pub source: &'a SourceMotion,
    /// The contacts that were to be held; none if the user asked for a plain transfer.
    pub contacts: Option<&'a Contacts>,
    /// Whether the user has posed the body, so that it need not be like the take, nor like a body.
    pub is_posed: bool,
    /// Whether the take is known to turn some of its joints.
    pub should_move: bool,
}

/// The measures of the frames that were looked at.
#[derive(Default)]
struct Glance {
    tears: Tally,
    collapse: Tally,
    wringing: Tally,
    /// The angles from the take of the bones that stray far, or for long.
    deviation: Tally,
    /// The speed of the planted feet, and that of the planted hands.
    sliding: [Tally; 2],
    /// The gap under the body, and the frame, at each glance in which it should be on the ground.
    clearances: Vec<(f32, usize)>,
}

impl Check<'_> {
    /// What is wrong with the result, with at most one warning for each kind of fault.
    pub fn warnings(&self) -> Vec<Warning> {
        let glance = self.glance();
        let mut warnings: Vec<Warning> = self.torn(&glance.tears).into_iter().chain(self.frozen()).collect();
        if !self.is_posed && !self.rig.bone_map.is_creature() {
            warnings.extend(self.collapsed(&glance.collapse));
            warnings.extend(self.wrung(&glance.wringing));
            warnings.extend(self.astray(&glance.deviation));
            let [feet, hands] = &glance.sliding;
            warnings.extend(self.skating(feet, "planted feet", &format!("{TRY_CHARACTER}, or apply its scale")));
            warnings.extend(self.skating(
                hands,
                "planted hands",
                "the character's build may not allow the pose, which an edit can change",
            ));
            warnings.extend(self.hovering(&glance.clearances));
        }
        warnings
    }

    fn glance(&self) -> Glance {
        let Self { model, rig, source, .. } = *self;
        let count = source.poses.frames();
        let frames: Vec<usize> = spread(count, GLANCES).flat_map(|frame| [frame, (frame + 1).min(count - 1)]).collect();
        let directions = Directions::new(source, rig, &frames, Detail::Pointing);
        let mut likeness = Likeness::new(&directions);
        let mut glance = Glance::default();
        Player::new(model, rig.stage, (count, source.poses.rate), self.animation, rig.joints()).glance(
            &frames,
            |block| {
                rig.seams.read(block, &mut glance.tears);
                rig.posture.read_collapse(block, &mut glance.collapse);
                rig.posture.read_wringing(block, &mut glance.wringing);
                likeness.read(block);
                self.contacts.into_iter().for_each(|contacts| self.read_ground(contacts, block, &mut glance));
            },
        );
        for (bone, angles) in likeness.angles() {
            let over = |degrees: f32| angles.iter().filter(|&&angle| angle > degrees.to_radians()).count();
            if over(limits::DEVIATION_DEGREES) > 0 || over(ASTRAY.0) as f32 >= ASTRAY.1 * angles.len() as f32 {
                angles.iter().zip(&frames).for_each(|(&angle, frame)| glance.deviation.add(angle, 2 * frame, bone));
            }
        }
        glance
    }

    /// Measures the body against the ground, in the first frame of each pair.
    fn read_ground(&self, contacts: &Contacts, block: &Block, glance: &mut Glance) {
        let rig = self.rig;
        let rate = self.source.poses.rate;
        let mut places = Vec::new();
        let mut measure = |outline: &PointCloud| {
            cloud::place(outline, block.nodes, &mut places);
            lowest_and_slip(&places, contacts.belt * rig.stride_scale / rate)
        };
        let ends: Vec<Option<(Lanes, Lanes)>> = rig.outlines.iter().map(|end| end.as_ref().map(&mut measure)).collect();
        let lowest = |lane: usize| {
            let under = |bone: usize| block.nodes[rig.mounts[bone].0].origin[1].0[lane] - GIRTH;
            let limbs = rig.bone_map.limbs.iter().zip(&ends).map(|(limb, end)| {
                let tip = end.map_or_else(|| under(limb.last()), |(lowest, _)| lowest.0[lane]);
                tip.min(under(limb.lower.unwrap_or(limb.upper)))
            });
            rig.bone_map.trunk().map(under).chain(limbs).fold(f32::MAX, f32::min)
        };

        for lane in block.lanes.clone().step_by(2) {
            let frame = block.frames[lane];
            let mut ground = contacts.supports.is_empty().then_some(contacts.floor);
            for contact in contacts.supports.iter().filter(|contact| contact.frames.contains(&frame)) {
                ground = Some(ground.map_or(contact.height, |ground| ground.max(contact.height)));
                if let Part::End(limb) = contact.part
                    && let Some((_, slip)) =
                        ends[limb].filter(|_| contact.stuck && contact.frames.contains(&(frame + 1)))
                {
                    let sliding = &mut glance.sliding[usize::from(!rig.bone_map.is_foot(contact.part))];
                    sliding.add(slip.0[lane] * rate, block.moment(lane), rig.bone_map.limbs[limb].last());
                }
            }
            glance.clearances.extend(ground.map(|ground| (lowest(lane) - ground * rig.stride_scale, frame)));
        }
    }

    fn torn(&self, tears: &Tally) -> Option<Warning> {
        let worst = tears.worst().filter(|worst| worst.value * CENTIMETRES > limits::TEARING_CM)?;
        let [bone, other] = self.rig.sides(self.model, worst.bone);
        let what = format!("the skin is torn by {:.0} cm between {bone} and {other}", worst.value * CENTIMETRES);
        let help = format!("{TRY_CHARACTER}, or mend the weights there");
        Some(self.warning(&what, &bone, worst.moment, &help).with_size(worst.value, WarningUnit::ScaledMetres))
    }

    fn collapsed(&self, collapse: &Tally) -> Option<Warning> {
        let (Worst { value, moment, .. }, bone) = self.worst_over(collapse, limits::COLLAPSE_PERCENT / 100.0)?;
        let percent = value * 100.0;
        let what = format!("the trunk collapses at the {bone}, by {percent:.0}% of its length or width");
        Some(self.warning(&what, bone, moment, TRY_CALIBRATION).with_size(percent, WarningUnit::Percent))
    }

    fn wrung(&self, wringing: &Tally) -> Option<Warning> {
        let (Worst { value, moment, .. }, bone) = self.worst_over(wringing, limits::WRINGING_DEGREES.to_radians())?;
        let degrees = value.to_degrees();
        let what = format!("the {bone} is wrung {degrees:.0}° farther than a body can twist");
        Some(self.warning(&what, bone, moment, TRY_CALIBRATION).with_size(degrees, WarningUnit::Degrees))
    }

    fn astray(&self, deviation: &Tally) -> Option<Warning> {
        let (Worst { value, moment, .. }, bone) = self.worst_over(deviation, 0.0)?;
        let degrees = value.to_degrees();
        let what = format!("the {bone} points {degrees:.0}° away from where it does in the take");
        let help = format!("the body may be in its way; if not, {TRY_BOTH}");
        Some(self.warning(&what, bone, moment, &help).with_size(degrees, WarningUnit::Degrees))
    }

    fn skating(&self, sliding: &Tally, parts: &str, help: &str) -> Option<Warning> {
        let speed = sliding.mean();
        let (Worst { moment, .. }, bone) =
            self.worst_over(sliding, 0.0).filter(|_| speed > SKATING.0 && sliding.count() >= SKATING.1)?;
        let what = format!("{parts} slide at {:.0} cm/s on average, and the {bone} most", speed * CENTIMETRES);
        Some(self.warning(&what, bone, moment, help).with_size(speed, WarningUnit::ScaledMetresPerSecond))
    }

    fn hovering(&self, clearances: &[(f32, usize)]) -> Option<Warning> {
        let &(gap, frame) = clearances.iter().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(gap, _)| *gap > HOVERING)?;
        let what = format!("the body never lands, and is still {:.0} cm above the ground", gap * CENTIMETRES);
        let help = format!("{TRY_BOTH}, where the take's up axis can be set too");
        let hips = &self.rig.roles[self.rig.bone_map.hips];
        Some(self.warning(&what, hips, 2 * frame, &help).with_size(gap, WarningUnit::ScaledMetres))
    }

    /// Looks at the keys themselves, for a short gesture could fall between two glances.
    fn frozen(&self) -> Option<Warning> {
        let bearers = &self.rig.seams.bearers;
        let moves_skin = |channel: &&Channel| {
            let is_below = |&bearer: &usize| self.model.skeleton.lineage(bearer).any(|joint| joint == channel.joint);
            bearers.is_empty() || bearers.iter().any(is_below)
        };
        let is_frozen = self.should_move && !self.animation.channels.iter().filter(moves_skin).any(turns);
        let message = format!("the body never moves, although the take does; {TRY_BOTH}");
        is_frozen.then(|| Warning::new(WarningKind::Broken, message).with_bone(&self.rig.roles[self.rig.bone_map.hips]))
    }

    /// The worst sample of a tally with the role of its bone, if it is over a limit.
    fn worst_over(&self, tally: &Tally, limit: f32) -> Option<(Worst, &str)> {
        tally.worst().filter(|worst| worst.value > limit).map(|worst| (worst, self.rig.roles[worst.bone].as_str()))
    }

    /// A warning about a moment, which is in half frames.
    fn warning(&self, what: &str, bone: &str, moment: usize, help: &str) -> Warning {
        let time = moment as f32 / 2.0 / self.source.poses.rate;
        Warning::new(WarningKind::Broken, format!("{what} at {time:.2} s; {help}")).with_bone(bone).with_time(time)
    }
}

/// Whether a channel turns its joint at all.
fn turns(channel: &Channel) -> bool {
    let at = |time: f32| {
        let mut node = Trs::identity();
        channel.apply(time, &mut node);
        node.rotation
    };
    let first = at(0.0);
    channel.times.iter().any(|&time| rotation::distance(at(time), first) > STILL)
}
