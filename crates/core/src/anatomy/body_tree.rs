//! Joins a character's weighted bones as its body is joined, whatever tree its rigger liked to animate.
//!
//! The file's tree holds wherever it leads from one weighted bone to another. Controls between them are passed over,
//! and what hangs from a copy of a bone hangs from that bone. Where the file says nothing, as in a flat rig, a bone
//! hangs from the [flesh that meets it](super::neighbours).

use super::evidence::{Evidence, Link};
use super::{names, neighbours};
use crate::math::best_by;

/// A joint is far from another, or from some skin, beyond this share of the body's size.
const FAR: f32 = 0.2;
/// A joint with this many far children only holds them. No bone of a body has so many.
const HELD: usize = 4;
/// A joint above the whole body with less than this share of the skin has only stray weights.
const STRAY: f32 = 0.01;

/// How much of the file's tree to believe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The links between weighted bones.
    WeightedLinks,
    /// None of it.
    Nothing,
}

/// The evidence with the body's tree in place of the file's. The `named` joints stay in it, even without skin.
pub(crate) fn of_skin<'a>(file: Evidence<'a>, named: &[usize], trust: Trust) -> Evidence<'a> {
    if file.flesh.is_empty() {
        return file;
    }
    let count = file.skeleton.len();
    let mut links = vec![Link::Top; count];
    // For each joint, the bone from which its children hang in truth.
    let mut hooks: Vec<Option<usize>> = vec![None; count];
    for joint in 0..count {
        if !file.live[joint] {
            links[joint] = file.parent(joint).map_or(Link::Top, Link::Given);
            continue;
        }
        let above = file.parent(joint).and_then(|parent| hooks[parent]).filter(|_| trust == Trust::WeightedLinks);
        let far = file.live_children(joint).filter(|&child| file.distance(joint, child) > FAR * file.size).count();
        let is_fork = file.live_children(joint).count() > 1;
        let has_flesh = file.area(joint) > 0.0 && (above.is_some() || !is_stray(&file, joint));
        let is_offset = !is_fork && above.is_some() && above == file.parent(joint);
        let original = if has_flesh || is_offset { None } else { original(&file, joint) };
        // A limb's weights may all be on its twist bones, and those of the hips on a pelvis and a waist.
        let joins_flesh =
            || is_fork && if above.is_some() { far < HELD } else { far == 0 && carries_most(&file, joint) };
        let is_named = || above.is_some() && names::is_anatomical(file.name(joint));
        let hook = if has_flesh || named.contains(&joint) || original.is_none() && (joins_flesh() || is_named()) {
            links[joint] = above.filter(|&above| !Link::leads_to(&links, above, joint)).map_or(Link::Top, Link::Given);
            Some(joint)
        } else {
            links[joint] = Link::Control(original);
            original.or(above)
        };
        hooks[joint] = hook.filter(|_| far < HELD);
    }

    let mut loose: Vec<usize> = file.live_joints().filter(|&joint| links[joint] == Link::Top).collect();
    if loose.len() > 1 {
        loose.retain(|&top| trust == Trust::Nothing || !carries_most(&file, top));
        neighbours::hang(&file, &mut links, &loose, FAR * file.size);
    }
    file.with_links(links)
}

fn carries_most(file: &Evidence, joint: usize) -> bool {
    file.area_below(joint) - file.area(joint) > file.total_area() / 2.0
}

/// Whether a joint at the top of the file's tree has weights by mistake, as a root or an exporter's spare bone may.
fn is_stray(file: &Evidence, joint: usize) -> bool {
    let flesh = &file.flesh[joint];
    // Automatic weights give an IK handle a share in a bone's skin, but it leads no face.
    let leads_none = flesh.points.iter().all(|point| *point == flesh.points[0]);
    let is_slight = leads_none || flesh.area < STRAY * file.total_area();
    (flesh.centre - file.place(joint)).norm() > FAR * file.size + 2.0 * flesh.radius()
        || is_slight && carries_most(file, joint)
        || leads_none && file.live_children(joint).next().is_none()
}

/// The bone that a control copies: one at its place that it does not carry. A mere pad on a joint is no such bone.
fn original(file: &Evidence, control: usize) -> Option<usize> {
    let is_there = |&joint: &usize| joint != control && file.area(joint) > 0.0 && file.coincide(joint, control);
    let is_in_chain = |joint: usize| !file.is_under(joint, control) && file.live_children(joint).next().is_some();
    let rank = |&joint: &usize| file.area(joint) / file.total_area() + f32::from(is_in_chain(joint));
    let bone = best_by(file.live_joints().filter(is_there), rank)?;
    let is_root = file.is_under(control, bone) && is_stray(file, bone);
    (!file.is_under(bone, control) && !is_root).then_some(bone)
}
