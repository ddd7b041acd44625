//! How a target body's mass is spread over its bones: by the volume of its own skin, at one density.

use super::TargetBody;
use crate::math::mass::{Mass, Masses};
use crate::math::solid::Solid;
use crate::math::{Vec3, centroid};

/// A bone's shape is measured on a grid of this many cells each way.
const CELLS: usize = 16;
/// A bone without skin is a rod of this radius, in metres: in the trunk, and in a limb. It is no shorter than thick.
const BARE_TRUNK: f32 = 0.11;
const BARE_LIMB: f32 = 0.05;

pub(super) fn masses(body: &TargetBody) -> Masses {
    let rig = &body.rig;
    let main = body.rig.main_bones();
    let mut skin: Vec<Vec<Vec3>> = vec![Vec::new(); main];
    for (bone, flesh) in super::surface::flesh_by_bone(rig, &body.skin).into_iter().enumerate() {
        skin[rig.main_bone(bone)].extend(flesh.iter().map(|vertex| vertex.place));
    }
    let has_skin = skin.iter().any(|points| !points.is_empty());
    let mass = |bone: usize| {
        // The skin of a coarse mesh may be a single ring, so the bone's own ends count too.
        let start = rig.rest[bone].translation;
        let children = (0..main).filter(|&child| rig.bones[child].parent == Some(bone));
        let ends: Vec<Vec3> = children.map(|child| rig.rest[child].translation).chain([start]).collect();
        let (share, centre) = if has_skin {
            enclosed(&[&skin[bone][..], &ends].concat()).filter(|_| !skin[bone].is_empty())?
        } else {
            let radius = if rig.bone_map.trunk().any(|other| other == bone) { BARE_TRUNK } else { BARE_LIMB };
            rod(start, ends[0], radius)
        };
        Some(Mass { bone, share, centre: rig.rest[bone].inverse().point(centre) })
    };
    let mut masses: Vec<Mass> = (0..main).filter_map(mass).collect();
    if masses.is_empty() {
        masses.push(Mass { bone: rig.bone_map.hips, share: 1.0, centre: Vec3::zeros() });
    }
    let total: f32 = masses.iter().map(|mass| mass.share).sum();
    masses.iter_mut().for_each(|mass| mass.share /= total);
    Masses(masses)
}

fn rod(start: Vec3, end: Vec3, radius: f32) -> (f32, Vec3) {
    (std::f32::consts::PI * radius * radius * (end - start).norm().max(radius), (start + end) / 2.0)
}

/// The volume of some points' convex hull, and its centre, by the cells of a grid; `None` if they are flat.
fn enclosed(points: &[Vec3]) -> Option<(f32, Vec3)> {
    let hull = Solid::around(0, points)?;
    let (low, high) = points.iter().map(|&point| (point, point)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)))?;
    let size = (high - low) / CELLS as f32;
    let middle = |cell: usize| Vec3::from_fn(|axis, _| (cell / CELLS.pow(axis as u32) % CELLS) as f32 + 0.5);
    let cells = (0..CELLS.pow(3)).map(|cell| low + middle(cell).component_mul(&size));
    let inside: Vec<Vec3> = cells.filter(|&cell| hull.distance(cell) < 0.0).collect();
    (!inside.is_empty()).then(|| (inside.len() as f32 * size.product(), centroid(inside)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pyramid_has_a_third_of_its_box_and_its_centre_a_quarter_up() {
        let base = [[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [1.0, 0.0, 1.0], [-1.0, 0.0, 1.0]];
        let points: Vec<Vec3> = base.into_iter().chain([[0.0, 3.0, 0.0], [0.1, 1.0, 0.0]]).map(Vec3::from).collect();
        let (volume, centre) = enclosed(&points).unwrap();
        assert!((volume - 4.0).abs() < 0.1 && (centre - Vec3::y() * 0.75).norm() < 0.02, "{volume}, {centre}");
    }
}
