//! Keys between the frames for a hand or a foot that does not hang from its limb in the file.
//!
//! A player moves such a joint in a straight line, while the limb swings in an arc. In a fast swing the two would part.

use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::data::model::Model;
use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::distance;
use retarget_core::math::{Trs, Vec3};
use retarget_core::target::TargetBody;

/// A lower bone that turns by less than this in a frame stays within a hundredth of its length of the line, in radians.
const FAST_SWING: f32 = 0.28;

/// Adds a key on the arc, halfway through each frame in which the limb swings fast.
pub(super) fn follow(animation: &mut Animation, model: &Model, body: &TargetBody, poses: &WorldClip) {
    let rig = &body.rig;
    for (lower, end) in rig.bone_map.limbs.iter().filter_map(|limb| limb.lower.zip(limb.end)) {
        let (carrier, joint) = (rig.bones[lower].joint, rig.bones[end].joint);
        let is_own = |channel: &Channel| {
            channel.joint == joint && channel.times.len() > 1 && matches!(channel.values, Values::Translations(_))
        };
        let is_detached = !model.skeleton.lineage(joint).any(|above| above == carrier);
        let Some(channel) = animation.channels.iter().position(is_own).filter(|_| is_detached) else { continue };
        let is_fast = |&frame: &usize| {
            distance(poses.frame(frame - 1)[lower].rotation, poses.frame(frame)[lower].rotation) > FAST_SWING
        };
        let mut added: Vec<(f32, Vec3)> = Vec::new();
        for frame in (1..poses.frames()).filter(is_fast) {
            let times = [1.0, 0.5, 0.0].map(|back| ((frame as f64 - back) / f64::from(poses.rate)) as f32);
            let [before, halfway, after] = times.map(|time| model.play(animation, time));
            let on_carrier =
                [&before, &after].map(|world| Some(world[carrier].inverse()?.point(world[joint].translation)));
            let into_parent = model.skeleton.parents()[joint]
                .map_or(Some(Trs::identity().into()), |parent| halfway[parent].inverse());
            let ([Some(from), Some(to)], Some(into_parent)) = (on_carrier, into_parent) else { continue };
            // The frames on both sides may have lost their keys.
            added.extend([times[0], times[2]].map(|time| {
                let mut node = Trs::identity();
                animation.channels[channel].apply(time, &mut node);
                (time, node.translation)
            }));
            added.push((times[1], into_parent.point(halfway[carrier].point((from + to) / 2.0))));
        }
        if let Channel { times, values: Values::Translations(places), .. } = &mut animation.channels[channel] {
            let mut keys: Vec<(f32, Vec3)> = times.iter().copied().zip(places.iter().copied()).chain(added).collect();
            keys.sort_by(|a, b| a.0.total_cmp(&b.0));
            keys.dedup_by(|next, first| (next.0 - first.0) * poses.rate < 0.25);
            (*times, *places) = keys.into_iter().unzip();
        }
    }
}
