//! Tells apart the bodies in a take, so that no reading takes the legs of one and the arms of another.
//!
//! The shape of the tree shows where it may split into several skeletons, which rules out most files. Each part is then
//! read alone. A part that is no body belongs to the body that it moves with, if there is one.

use std::collections::HashSet;

use super::reading::{self, Reading};
use crate::anatomy::RoleOverrides;
use crate::data::clip::RawTake;
use crate::data::model::Model;
use crate::data::skeleton::Skeleton;
use crate::math::{Rigid, rotation};

/// A limb is a chain of at least this many joints.
const LIMB_JOINTS: usize = 3;
/// Groups of skeletons are searched to this depth, which bounds the work on absurd trees.
const DEEPEST_GROUP: usize = 4;
/// A part of a body stays within this share of the body's size of one of its joints.
const ATTACHED: f32 = 0.3;
/// The knees and elbows of a control rig stay within this share of the body's size of those that it drives.
const COINCIDENT: f32 = 0.01;
/// The joints of a still body turn by less than this, in radians, and shift by less than this share of its size.
const STILL: f32 = 0.002;

/// One of the bodies in a take.
#[derive(Debug, Clone)]
pub struct Actor {
    /// A name that no other actor of the take has.
    pub name: String,
    /// Whether its pose ever changes.
    pub moves: bool,
    /// The joints that the take would have without the other skeletons, in order.
    pub joints: Vec<usize>,
}

/// Whether a tree of joints, given by their parents, has the shape of several skeletons.
pub fn may_be_several(parents: &[Option<usize>]) -> bool {
    let tree = Tree::new(parents);
    !tree.split(tree.scene()).is_empty()
}

/// The humanoids in a take that has several skeletons, in the order of the file. Any other take gives none.
pub fn find(raw: &RawTake, performer: Option<&Model>) -> Vec<Actor> {
    let tree = Tree::new(raw.skeleton.parents());
    let tops = tree.split(tree.scene());
    if tops.is_empty() {
        return Vec::new();
    }
    let scene = Scene { raw, tree, poses: reading::poses(raw), bones: reading::bones(raw) };
    let mut parts: Vec<Part> = tops.into_iter().flat_map(|top| scene.parts(top, DEEPEST_GROUP)).collect();
    let mut is_shared = vec![true; raw.skeleton.len()];
    parts.iter().flat_map(|part| &part.joints).for_each(|&joint| is_shared[joint] = false);
    scene.merge_copies(&mut parts, performer);
    if !holds_actors(&parts) {
        return Vec::new();
    }

    let bodies: Vec<(&Part, &Body)> = parts.iter().filter_map(|part| Some((part, part.body.as_ref()?))).collect();
    let shared: Vec<usize> = (0..is_shared.len()).filter(|&joint| is_shared[joint]).collect();
    let actor = |(&(own, body), name): (&(&Part, &Body), String)| {
        let attached = parts.iter().filter(|part| part.body.is_none() && scene.is_attached(part, own, body));
        let mut joints = shared.clone();
        joints.extend(attached.chain([own]).flat_map(|part| &part.joints));
        joints.sort_unstable();
        Actor { name, moves: scene.moves(own, body), joints }
    };
    let actors: Vec<Actor> = bodies.iter().zip(names(&raw.skeleton, &bodies)).map(actor).collect();
    // A body whose halves are separate branches has turned out to be all that there is.
    actors.into_iter().filter(|actor| actor.joints.len() < raw.skeleton.len()).collect()
}

/// The shape of a tree of joints. One more joint, the scene, is the parent of the roots.
struct Tree {
    children: Vec<Vec<usize>>,
    /// For each joint, how many limbs end at or below it.
    limbs: Vec<usize>,
    /// For each joint, whether there is a girdle at or below it: a joint with a pair of limbs and a further branch.
    has_girdle: Vec<bool>,
}

impl Tree {
    fn new(parents: &[Option<usize>]) -> Self {
        let scene = parents.len();
        let mut children = vec![Vec::new(); scene + 1];
        parents.iter().enumerate().for_each(|(joint, parent)| children[parent.unwrap_or(scene)].push(joint));
        let mut depths = vec![0; scene];
        let mut sizes = vec![0; scene];
        let mut limbs = vec![0; scene];
        let mut has_girdle = vec![false; scene];
        for (joint, below) in children[..scene].iter().enumerate().rev() {
            depths[joint] = 1 + below.iter().map(|&child| depths[child]).max().unwrap_or(0);
            let limbs_below: usize = below.iter().map(|&child| limbs[child]).sum();
            limbs[joint] = limbs_below.max(usize::from(depths[joint] >= LIMB_JOINTS));
            sizes[joint] = 1 + below.iter().map(|&child| sizes[child]).sum::<usize>();
            let limb_sizes = below.iter().filter(|&&child| limbs[child] > 0).map(|&child| sizes[child]);
            has_girdle[joint] =
                below.iter().any(|&child| has_girdle[child]) || below.len() > 2 && has_pair(limb_sizes.collect());
        }
        Self { children, limbs, has_girdle }
    }

    fn scene(&self) -> usize {
        self.children.len() - 1
    }

    /// The first joint from `top` down at which the girdles part ways, or beside which a pair of limbs hangs.
    fn hub(&self, top: usize) -> usize {
        let onwards = |&joint: &usize| {
            let (girdled, others): (Vec<usize>, Vec<usize>) =
                self.children[joint].iter().partition(|&&child| self.has_girdle[child]);
            let has_limbs = others.iter().map(|&child| self.limbs[child]).sum::<usize>() >= 2;
            (girdled.len() == 1 && !has_limbs).then(|| girdled[0])
        };
        std::iter::successors(Some(top), onwards).last().unwrap_or(top)
    }

    /// The tops of the branches below a joint that may each be a skeleton, if there are several.
    fn split(&self, top: usize) -> Vec<usize> {
        let tops: Vec<usize> =
            self.children[self.hub(top)].iter().copied().filter(|&child| self.has_girdle[child]).collect();
        if tops.len() > 1 { tops } else { Vec::new() }
    }

    /// A joint and all below it, in order.
    fn subtree(&self, top: usize) -> Vec<usize> {
        let mut joints = vec![top];
        let mut next = 0;
        while let Some(&joint) = joints.get(next) {
            joints.extend(&self.children[joint]);
            next += 1;
        }
        joints.sort_unstable();
        joints
    }
}

/// Whether two of some limbs have about as many joints as each other. A neck may be a third, but more are fingers.
fn has_pair(mut sizes: Vec<usize>) -> bool {
    sizes.sort_unstable();
    let below = |limit: usize| sizes.partition_point(|&size| size < limit);
    sizes.iter().any(|&size| (2..=3).contains(&(below(2 * size) - below(size / 2 + 1))))
}

/// A branch of the tree that may be a skeleton.
struct Part {
    /// Its joints, of which the first is its top.
    joints: Vec<usize>,
    body: Option<Body>,
}

/// What is known of a part that is a humanoid. The joints are those of the whole take.
struct Body {
    is_whole: bool,
    hips: usize,
    hinges: Vec<usize>,
    size: f32,
}

/// Whether some parts are separate skeletons. A lone upper body is more likely one half of a whole.
fn holds_actors(parts: &[Part]) -> bool {
    let bodies = || parts.iter().filter_map(|part| part.body.as_ref());
    bodies().count() > 1 || bodies().any(|body| body.is_whole)
}

/// A take, with what is asked of it for every part.
struct Scene<'a> {
    raw: &'a RawTake,
    tree: Tree,
    poses: Vec<Vec<Rigid>>,
    bones: Vec<bool>,
}

impl Scene<'_> {
    /// The skeletons of a group, or else the branch as one part.
    fn parts(&self, top: usize, depth: usize) -> Vec<Part> {
        let tops = if depth > 0 { self.tree.split(top) } else { Vec::new() };
        let inner: Vec<Part> = tops.into_iter().flat_map(|top| self.parts(top, depth - 1)).collect();
        if holds_actors(&inner) {
            return inner;
        }
        let joints = self.tree.subtree(top);
        vec![Part { body: self.body(&joints), joints }]
    }

    fn body(&self, joints: &[usize]) -> Option<Body> {
        let skeleton = self.raw.skeleton.only(joints);
        let poses = self.poses.iter().map(|pose| joints.iter().map(|&joint| pose[joint]).collect()).collect();
        let bones: Vec<bool> = joints.iter().map(|&joint| self.bones[joint]).collect();
        let evidence = reading::evidence(&skeleton, poses, &bones);
        let reading = Reading::of(&evidence, &RoleOverrides::new())?;
        // Two legs and a skirt have four limbs too, but nothing above them.
        if matches!(&reading, Reading::Whole(bone_map) if bone_map.head.is_none() && bone_map.spine.is_empty()) {
            return None;
        }
        Some(Body {
            is_whole: matches!(reading, Reading::Whole(_)),
            hips: joints[reading.hips()],
            hinges: reading.hinges(&evidence.poses[0]).into_iter().map(|(hinge, _)| joints[hinge]).collect(),
            size: evidence.size,
        })
    }

    fn stay_within(&self, a: usize, b: usize, distance: f32) -> bool {
        self.poses.iter().all(|pose| (pose[a].translation - pose[b].translation).norm() <= distance)
    }

    /// Whether a part goes wherever some joint of a body goes.
    fn is_attached(&self, part: &Part, own: &Part, body: &Body) -> bool {
        let hub = self.tree.hub(part.joints[0]);
        own.joints.iter().any(|&joint| joint >= body.hips && self.stay_within(hub, joint, ATTACHED * body.size))
    }

    /// Makes one actor of a skeleton and the controls that drive it. The one with the most skin, or else the most
    /// bones, is the body. A copy stays a part of it only if it moves some skin too.
    fn merge_copies(&self, parts: &mut Vec<Part>, performer: Option<&Model>) {
        let weighted = performer.map(Model::weighted_joints).unwrap_or_default();
        let skinned = |part: &Part| part.joints.iter().filter(|&&joint| weighted.get(joint) == Some(&true)).count();
        let bones = |part: &Part| part.joints.iter().filter(|&&joint| !self.raw.is_tip[joint]).count();
        let ranks: Vec<_> = (parts.iter().enumerate())
            .map(|(index, part)| (skinned(part), bones(part), std::cmp::Reverse(index)))
            .collect();
        let coincide = |a: &Part, b: &Part| {
            let (Some(a), Some(b)) = (&a.body, &b.body) else { return false };
            a.hinges.iter().all(|&own| b.hinges.iter().any(|&other| self.stay_within(own, other, COINCIDENT * a.size)))
        };
        let is_copy = |index: usize| {
            (0..parts.len()).any(|other| ranks[other] > ranks[index] && coincide(&parts[index], &parts[other]))
        };
        let copies: Vec<usize> = (0..parts.len()).filter(|&index| is_copy(index)).collect();
        for index in copies.into_iter().rev() {
            parts[index].body = None;
            if skinned(&parts[index]) == 0 {
                parts.remove(index);
            }
        }
    }

    /// Whether any joint below the hips moves on its parent. A statue that is carried about is still.
    fn moves(&self, part: &Part, body: &Body) -> bool {
        let first = reading::first_frame(self.raw);
        part.joints.iter().filter(|&&joint| joint > body.hips).any(|&joint| {
            let track = &self.raw.clip.tracks[joint];
            let start = track.at(first);
            track.rotations.iter().skip(first).any(|&turn| rotation::distance(turn, start.rotation) > STILL)
                || track.translations.iter().skip(first).any(|at| (at - start.translation).norm() > STILL * body.size)
        })
    }
}

/// The first kind of name that tells all bodies apart: the namespace of the hips, the top joint, or else the number.
fn names(skeleton: &Skeleton, bodies: &[(&Part, &Body)]) -> Vec<String> {
    let namespace = |joint: usize| skeleton.names()[joint].rsplit_once(':').map_or("", |(namespace, _)| namespace);
    let kinds: [Vec<&str>; 2] = [
        bodies.iter().map(|(_, body)| namespace(body.hips)).collect(),
        bodies.iter().map(|(part, _)| skeleton.names()[part.joints[0]].as_str()).collect(),
    ];
    let are_distinct = |names: &Vec<&str>| {
        names.iter().filter(|name| !name.trim().is_empty()).collect::<HashSet<_>>().len() == names.len()
    };
    match kinds.into_iter().find(are_distinct) {
        Some(names) => names.into_iter().map(str::to_owned).collect(),
        None => (1..=bodies.len()).map(|number| format!("actor_{number}")).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(parents: &mut Vec<Option<usize>>, parent: Option<usize>, joints: usize) -> Option<usize> {
        (0..joints).fold(parent, |parent, _| {
            parents.push(parent);
            Some(parents.len() - 1)
        })
    }

    /// Adds a body whose hips fork into a pelvis and a waist, with twist bones, fingers and toes.
    fn rich_body(parents: &mut Vec<Option<usize>>) {
        let hips = chain(parents, None, 1);
        let [pelvis, chest] = [1, 3].map(|joints| chain(parents, hips, joints));
        chain(parents, chest, 3);
        for girdle in [pelvis, pelvis, chest, chest] {
            let lower = chain(parents, girdle, 2);
            let [end, ..] = [1, 3, 2].map(|joints| chain(parents, lower, joints));
            for _ in 0..5 {
                chain(parents, end, 3);
            }
        }
    }

    #[test]
    fn one_rich_body_is_ruled_out_by_its_tree_and_two_are_not() {
        let mut parents = Vec::new();
        rich_body(&mut parents);
        assert!(!may_be_several(&parents));
        rich_body(&mut parents);
        assert!(may_be_several(&parents));
    }
}
