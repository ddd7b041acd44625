//! The firm shape of each bone, which is what physics collides.

use super::TargetBody;
use super::surface::flesh_by_bone;
use crate::anatomy::LimbKind;
use crate::math::hull::{directions, extremes};
use crate::math::solid::Solid;
use crate::math::{Vec3, centroid, unit};

/// A shell's corners are the outermost points in this many directions.
const DIRECTIONS: usize = 160;
/// A bone of a rig without skin is this thick, in metres: in the trunk, and in a limb.
const BARE_TRUNK: f32 = 0.1;
const BARE_LIMB: f32 = 0.04;
/// Loose skin this near to its bone's firm skin has nowhere to go when the body lies on it, in metres.
const PRESSED: f32 = 0.06;
/// The skin of the hips and the thighs bulges by about this much as they bend, in metres.
const BULGE: f32 = 0.005;
/// A bone without skin has a ball of this many points at each end.
const BALL: usize = 24;

/// The convex hull of one bone's firm skin, in the bone's frame.
#[derive(Debug, Clone)]
pub struct Shell {
    pub bone: usize,
    pub corners: Vec<Vec3>,
    /// The corners of the hull of what a hand holds.
    pub held: Vec<Vec3>,
    /// The hull as planes; none for a finger. A trunk bone's is drawn out into its neighbours, so that nothing snags
    /// between them.
    pub solid: Option<Solid>,
}

/// The shell of each bone that has skin or holds something. `is_loose` tells the joints whose skin is left out.
pub(super) fn shells(body: &TargetBody, is_loose: &[bool]) -> Vec<Shell> {
    let rig = &body.rig;
    let main = body.rig.main_bones();
    let firm = |flesh: Vec<&super::skin::Vertex>| -> Vec<Vec3> {
        flesh.iter().filter(|vertex| !is_loose[vertex.joint]).map(|vertex| vertex.place).collect()
    };
    let mut skin: Vec<Vec<Vec3>> = flesh_by_bone(rig, &body.skin).into_iter().map(firm).collect();
    // A solid leaves out what a bone wears, which may yet be named as a chain. The ground has to bear that too.
    let mut worn = vec![Vec::new(); skin.len()];
    let mut loose = vec![Vec::new(); skin.len()];
    for vertex in body.skin.vertices.iter().filter(|vertex| vertex.is_body) {
        let lists = if is_loose[vertex.joint] { &mut loose } else { &mut worn };
        vertex.bone.into_iter().for_each(|bone| lists[bone].push(vertex.place));
    }
    let held = held(body);
    let ends = |bone: usize| {
        let children = (0..main).filter(move |&child| rig.bones[child].parent == Some(bone));
        children.chain([bone]).map(|end| rig.rest[end].translation)
    };
    if skin.iter().all(Vec::is_empty) {
        for (bone, skin) in skin.iter_mut().enumerate().take(main) {
            let radius = if rig.bone_map.trunk().any(|other| other == bone) { BARE_TRUNK } else { BARE_LIMB };
            let ball = |centre: Vec3| directions(BALL).map(move |direction| centre + direction * radius);
            // The soles are at zero.
            skin.extend(ends(bone).flat_map(ball).map(|point| Vec3::new(point.x, point.y.max(0.0), point.z)));
        }
    }
    let column: Vec<usize> =
        [rig.bone_map.hips].iter().chain(&rig.bone_map.spine).copied().filter(|&bone| !skin[bone].is_empty()).collect();
    let core = [column.first(), column.last()].into_iter().flatten().map(|&bone| centroid(skin[bone].iter().copied()));
    let shell = |bone: usize| {
        let local = |point: Vec3| rig.rest[bone].inverse().point(point);
        let outermost = |points: &[Vec3]| -> Vec<Vec3> {
            extremes(points, directions(DIRECTIONS)).into_iter().map(|index| points[index]).collect()
        };
        let own = outermost(&skin[bone]);
        // The skin of a coarse mesh may be a single ring, so the bone's own ends count too.
        let inner = ends(bone).chain(core.clone().filter(|_| column.contains(&bone)));
        let points: Vec<Vec3> = own.iter().copied().chain(inner).map(local).collect();
        let solid = (bone < main).then(|| Solid::around(bone, &points)).flatten();
        let is_pressed = |point: &&Vec3| solid.as_ref().is_some_and(|solid| solid.distance(local(**point)) < PRESSED);
        let mut borne: Vec<Vec3> =
            own.iter().chain(&worn[bone]).chain(loose[bone].iter().filter(is_pressed)).copied().collect();
        if bone == rig.bone_map.hips
            || rig.bone_map.limbs_of(LimbKind::Leg).any(|leg| leg.upper == bone && leg.lower.is_some())
        {
            let middle = centroid(own.iter().copied());
            borne.iter_mut().for_each(|point| *point += unit(*point - middle) * BULGE);
        }
        let [corners, held] = [&borne, &held[bone]].map(|points| outermost(points).into_iter().map(local).collect());
        Shell { bone, corners, held, solid }
    };
    (0..skin.len()).filter(|&bone| !(skin[bone].is_empty() && held[bone].is_empty())).map(shell).collect()
}

/// For each bone of the rig, the vertices of the props that it holds.
fn held(body: &TargetBody) -> Vec<Vec<Vec3>> {
    let mut held = vec![Vec::new(); body.rig.bones.len()];
    for vertex in body.skin.vertices.iter().filter(|vertex| body.holder(vertex).is_some()) {
        body.carriers[vertex.joint].into_iter().for_each(|bone| held[bone].push(vertex.place));
    }
    held
}
