//! How a creature's chains may move. Each is a group of its own, numbered as limbs are.

use super::freedoms::{LIMB_STIFFNESS, limb_group};
use super::{Setting, strength};
use crate::anatomy::Rig;
use crate::retarget::solve::{Angle, Axes, Constraint, Limit, Linkage, Pass, Term};

/// Frees the joints within each leg, and lets each other chain bend as a whole.
pub(super) fn free(rig: &Rig, chain: usize, linkage: &mut Linkage) {
    if chain >= rig.bone_map.limbs.len() {
        return linkage.free(&rig.bone_map.chains[chain].bones, Axes::Ball, limb_group(chain), LIMB_STIFFNESS);
    }
    for hinge in rig.bone_map.hinges(chain, &rig.rest) {
        linkage.free(&[hinge.bone], Axes::Hinge(hinge.axis), limb_group(chain), LIMB_STIFFNESS);
    }
}

/// A pass for each chain that is no leg, which keeps a tail above the floor. One that carries legs stays as it is.
pub(super) fn passes<'a>(setting: &'a Setting) -> impl Iterator<Item = Pass> + 'a {
    let rig = &setting.body.rig;
    let carries = |bone: &usize| rig.bone_map.limbs.iter().any(|leg| rig.bones[leg.upper].parent == Some(*bone));
    let free = (rig.bone_map.limbs.len()..rig.bone_map.chains.len())
        .filter(move |&chain| !rig.bone_map.chains[chain].bones.iter().any(carries));
    free.map(|chain| Pass { moving: vec![(limb_group(chain), 0..setting.poses.frames())], ..Pass::default() })
}

/// No joint of a leg bends through straight, or folds flat.
pub(super) fn add_limits(setting: &Setting, constraints: &mut Vec<Constraint>) {
    let rig = &setting.body.rig;
    let poses = setting.poses;
    for leg in 0..rig.bone_map.limbs.len() {
        for hinge in rig.bone_map.hinges(leg, &rig.rest) {
            let Some(parent) = rig.bones[hinge.bone].parent else { continue };
            let angle = Angle::Twist { along: hinge.axis, centre: Default::default() };
            let term = Term::Limit(Limit { bone: hinge.bone, parent, angle, bounds: hinge.range });
            let constraint = Constraint::new(term, 0..poses.frames(), strength::JOINT_LIMIT, limb_group(leg));
            constraints.push(Constraint { is_shared: false, ..constraint });
        }
    }
}
