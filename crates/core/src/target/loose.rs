//! Finds what hangs loose on a character: hair, tails, ears, straps and skirts. All its other skin is firm.

use std::collections::BTreeSet;

use super::TargetBody;
use super::shell::{self, Shell};
use super::strands::{Strand, Tree};
use crate::anatomy::looseness;
use crate::data::model::Model;
use crate::math::solid::Solid;
use crate::math::{Vec3, sort_by_rank};

/// A strand that swings without a telling name is at least this long, in metres.
const LEAST_LENGTH: f32 = 0.08;
/// A strand that swings without a telling name reaches at least this far out of its bone's skin, in metres.
const LEAST_REACH: f32 = 0.03;
/// A face is the front of the head, up to this share of its height and out to this share of its half width.
const FACE: (f32, f32) = (0.7, 0.8);

#[derive(Debug, Clone)]
pub struct Loose {
    pub tree: Tree,
    pub strands: Vec<Strand>,
    /// The pairs of strands whose lower halves are one piece of skin.
    pub seams: BTreeSet<[usize; 2]>,
    /// The firm skin of the rig's bones.
    pub shells: Vec<Shell>,
}

impl Loose {
    pub(super) fn new(model: &Model, body: &TargetBody) -> Self {
        let tree = Tree::new(model, body);
        let strands = StrandSearch::new(model, body, &tree).strands();
        let declared = model.spring_bones.springs.iter().map(|spring| spring.joints[0].joint);
        let mut is_loose = vec![false; tree.places.len()];
        for top in strands.iter().map(|strand| strand.joints[0]).chain(declared) {
            let joints = tree.below(top);
            if body.rig.bones.iter().all(|bone| !joints.contains(&bone.joint)) {
                joints.into_iter().for_each(|joint| is_loose[joint] = true);
            }
        }
        Self { seams: seams(model, &strands), shells: shell::shells(body, &is_loose), tree, strands }
    }
}

struct StrandSearch<'a> {
    model: &'a Model,
    body: &'a TargetBody,
    tree: &'a Tree,
    /// The joints that the rig moves, and those that carry them.
    is_driven: Vec<bool>,
}

impl<'a> StrandSearch<'a> {
    fn new(model: &'a Model, body: &'a TargetBody, tree: &'a Tree) -> Self {
        let mut is_driven = vec![false; tree.places.len()];
        let of_rig = body.rig.bones.iter().map(|bone| bone.joint);
        let driven = of_rig.chain(body.twists.iter().map(|twist| twist.joint));
        driven.flat_map(|joint| model.skeleton.lineage(joint)).for_each(|joint| is_driven[joint] = true);
        Self { model, body, tree, is_driven }
    }

    fn strands(&self) -> Vec<Strand> {
        let Self { model, body, tree, is_driven } = self;
        let rig = &self.body.rig;
        let carriers = &body.carriers;
        let mut strands = Vec::new();
        let hung = (0..carriers.len()).filter(|&joint| is_driven[joint]).flat_map(|joint| &tree.children[joint]);
        let hung = hung.filter_map(|&joint| Some((joint, carriers[joint]?)));
        let is_follower = |joint: usize| body.followers.iter().any(|follower| follower.joint == joint);
        let hung = hung.filter(|&(joint, _)| !is_follower(joint));
        let following = body.followers.iter().map(|follower| (follower.joint, follower.bone));
        let mut tops: Vec<(usize, usize)> = hung.chain(following).filter(|&(joint, _)| !is_driven[joint]).collect();
        // What a hand or a foot carries is a finger, a toe or a prop.
        tops.retain(|&(_, bone)| rig.bone_map.limbs.iter().all(|limb| limb.extremity().all(|end| end != bone)));
        while let Some((top, bone)) = tops.pop() {
            let vote = looseness(&model.skeleton.names()[top]);
            if vote == Some(false) || !tree.is_dressed[top] {
                continue;
            }
            let branches: Vec<usize> = tree.children[top].iter().copied().filter(|&at| tree.is_dressed[at]).collect();
            // A joint that only gathers chains stays where it is.
            let is_hub = branches.len() > 1 || (tree.skin[top].is_empty() && !body.skin.is_weighted(top));
            let own = if is_hub { Vec::new() } else { tree.strands(top) };
            if own.first().is_some_and(|strand| vote == Some(true) || self.dangles(strand, bone)) {
                strands.extend(own.into_iter().filter(|strand| tree.is_dressed[strand.joints[0]]));
            } else if is_hub || branches.iter().any(|&at| looseness(&model.skeleton.names()[at]) == Some(true)) {
                tops.extend(branches.into_iter().map(|branch| (branch, bone)));
            }
        }
        sort_by_rank(&mut strands, |strand| strand.joints[0]);
        strands
    }

    /// Whether a strand on a bone looks loose by its shape alone: it has several bones, and leaves the body.
    fn dangles(&self, strand: &Strand, bone: usize) -> bool {
        let rig = &self.body.rig;
        let skin = &self.tree.skin;
        let length: f32 = strand.points.windows(2).map(|ends| (ends[1] - ends[0]).norm()).sum();
        let weighted = strand.joints.iter().filter(|&&joint| self.body.skin.is_weighted(joint));
        if weighted.count() < 2 || length < LEAST_LENGTH {
            return false;
        }
        let own = &skin[rig.bones[bone].joint];
        let reaches_out = Solid::around(bone, own).is_none_or(|solid| {
            strand.joints.iter().flat_map(|&joint| &skin[joint]).any(|&point| solid.distance(point) > LEAST_REACH)
        });
        reaches_out && !(Some(bone) == rig.bone_map.head && self.is_in_face(strand, bone))
    }

    /// Whether a strand is a jaw or a tongue, which starts low in the head and points forwards.
    fn is_in_face(&self, strand: &Strand, head: usize) -> bool {
        let rig = &self.body.rig;
        let local = |point: Vec3| rig.rest[head].inverse().point(point);
        let skin = self.tree.skin[rig.bones[head].joint].iter().map(|&point| local(point).abs());
        let size = skin.fold(Vec3::zeros(), |size, point| size.sup(&point));
        let start = local(strand.points[0]);
        let end = local(strand.points[strand.joints.len()]);
        let is_inside = |point: Vec3| point.y < FACE.0 * size.y && point.x.abs() < FACE.1 * size.x;
        is_inside(start) && is_inside(end) && end.z > start.z.max(0.0)
    }
}

fn seams(model: &Model, strands: &[Strand]) -> BTreeSet<[usize; 2]> {
    let mut owners = vec![None; model.skeleton.len()];
    for (index, strand) in strands.iter().enumerate() {
        strand.joints[strand.joints.len() / 2..].iter().for_each(|&joint| owners[joint] = Some(index));
    }
    let mut seams = BTreeSet::new();
    for mesh in model.meshes.iter().filter(|mesh| mesh.is_skinned && strands.len() > 1) {
        let heaviest = |corner: u32| mesh.influences[corner as usize * mesh.influences_per_vertex].bone as usize;
        for corners in &mesh.triangles {
            let [a, b, c] = corners.map(|corner| owners[mesh.bones[heaviest(corner)].joint]);
            let pairs = [a.zip(b), b.zip(c), c.zip(a)].into_iter().flatten().filter(|(a, b)| a != b);
            seams.extend(pairs.map(|(a, b)| [a.min(b), a.max(b)]));
        }
    }
    seams
}
