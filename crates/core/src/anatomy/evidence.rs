//! What is known about a skeleton before anything is known about its anatomy.

use std::cell::OnceCell;

use super::flesh::Flesh;
use super::names;
use super::role::{LimbKind, Segment};
use crate::data::skeleton::Skeleton;
use crate::math::signal::{mean, percentile};
use crate::math::{Rigid, Vec3, best_by, centroid};

/// Joints closer than this share of the body's size are at one place.
const COINCIDENT: f32 = 0.002;
/// The far end of a bone's flesh begins at this share of its greatest reach.
const FAR_END: f32 = 0.7;
/// This share of a character may hang below its floor, as the tip of a sword does.
const BELOW_FLOOR: f32 = 0.02;

/// How a joint hangs in the tree that the search reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Top,
    /// It hangs from this joint, as the file says.
    Given(usize),
    /// It hangs from this joint, as only the skin suggests.
    Guessed(usize),
    /// It is no part of the body, but may be a copy of this bone.
    Control(Option<usize>),
}

impl Link {
    pub fn parent(self) -> Option<usize> {
        match self {
            Self::Given(parent) | Self::Guessed(parent) => Some(parent),
            Self::Top | Self::Control(_) => None,
        }
    }

    /// Whether the way up from a joint passes another.
    pub fn leads_to(links: &[Self], joint: usize, ancestor: usize) -> bool {
        std::iter::successors(Some(joint), |&joint| links[joint].parent()).any(|above| above == ancestor)
    }
}

/// A skeleton, some of its poses, and its skin if it has one.
pub struct Evidence<'a> {
    /// The file's own tree. The methods here follow the body's, which may [differ](super::body_tree).
    pub skeleton: &'a Skeleton,
    /// Poses in world space: a character's rest pose, or frames from all over a take.
    pub poses: Vec<Vec<Rigid>>,
    /// Whether the first pose is known to stand with Y up, as a character's does.
    pub stands: bool,
    /// The skin of each joint, or empty if there is no skin.
    pub flesh: Vec<Flesh>,
    /// Whether each joint can have a role: it moves some skin, or, where there is no skin, is more than a tip.
    pub live: Vec<bool>,
    /// Whether each joint marks a place on the body, as live joints and the tips of bones do.
    pub marks: Vec<bool>,
    /// Roughly the body's height.
    pub size: f32,
    links: Vec<Link>,
    children: Vec<Vec<usize>>,
    /// Whether every joint comes after its parent.
    is_ordered: bool,
    caches: Vec<JointCache>,
}

/// What the search often asks about one joint, worked out on first use.
#[derive(Clone, Default)]
struct JointCache {
    reach: OnceCell<f32>,
    limb_part: OnceCell<Option<(LimbKind, Segment)>>,
}

impl<'a> Evidence<'a> {
    /// `bones` says which joints are bones at all, and `flesh` then narrows those down to the ones that matter.
    pub fn new(
        skeleton: &'a Skeleton,
        poses: Vec<Vec<Rigid>>,
        stands: bool,
        bones: &[bool],
        flesh: Vec<Flesh>,
    ) -> Self {
        let mut live: Vec<bool> =
            if flesh.is_empty() { bones.to_vec() } else { flesh.iter().map(|flesh| flesh.area > 0.0).collect() };
        for (joint, parent) in skeleton.parents().iter().enumerate().rev() {
            if let Some(parent) = *parent {
                live[parent] |= live[joint];
            }
        }
        let is_telling = |&joint: &usize| flesh.get(joint).map_or(live[joint], |flesh| flesh.area > 0.0);
        let places = || (0..skeleton.len()).filter(is_telling).map(|joint| poses[0][joint].translation);
        let middle = centroid(places());
        let size = 2.0 * percentile(places().map(|place| (place - middle).norm()), 0.9).unwrap_or(0.0);
        let marks = (0..skeleton.len()).map(|joint| live[joint] || bones[joint] || !stands).collect();
        let links = skeleton.parents().iter().map(|parent| parent.map_or(Link::Top, Link::Given)).collect();
        let unlinked = Self {
            skeleton,
            poses,
            stands,
            flesh,
            live,
            marks,
            size,
            links: Vec::new(),
            children: Vec::new(),
            is_ordered: true,
            caches: Vec::new(),
        };
        unlinked.with_links(links)
    }

    /// The same joints in another tree.
    pub(super) fn with_links(mut self, links: Vec<Link>) -> Self {
        self.children = vec![Vec::new(); links.len()];
        self.caches = vec![JointCache::default(); links.len()];
        self.is_ordered = links.iter().enumerate().all(|(joint, link)| link.parent() < Some(joint));
        for (joint, link) in links.iter().enumerate() {
            link.parent().into_iter().for_each(|parent| self.children[parent].push(joint));
            if let Link::Control(_) = link {
                self.live[joint] = false;
                self.marks[joint] = false;
            }
        }
        Self { links, ..self }
    }

    pub fn name(&self, joint: usize) -> &str {
        &self.skeleton.names()[joint]
    }

    /// The part of a limb that the joint's name speaks of.
    pub(super) fn named_part(&self, joint: usize) -> Option<(LimbKind, Segment)> {
        *self.caches[joint].limb_part.get_or_init(|| names::limb_part(self.name(joint)))
    }

    pub fn parent(&self, joint: usize) -> Option<usize> {
        self.links[joint].parent()
    }

    /// The joint itself, then its parent, and so on up to a root.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parent(joint))
    }

    /// The bone that a control is a copy of.
    pub fn original(&self, joint: usize) -> Option<usize> {
        if let Link::Control(original) = self.links[joint] { original } else { None }
    }

    /// Whether only the skin suggests the way from a joint up to its root.
    pub fn is_guessed(&self, joint: usize) -> bool {
        self.lineage(joint).any(|above| matches!(self.links[above], Link::Guessed(_)))
    }

    pub fn children(&self, joint: usize) -> &[usize] {
        &self.children[joint]
    }

    pub fn live_children(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        self.children[joint].iter().copied().filter(|&child| self.live[child])
    }

    pub fn live_joints(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.skeleton.len()).filter(|&joint| self.live[joint])
    }

    /// The joint and all below it, parents first.
    pub fn subtree(&self, joint: usize) -> Vec<usize> {
        let mut found = vec![joint];
        let mut next = 0;
        while let Some(&joint) = found.get(next) {
            found.extend(&self.children[joint]);
            next += 1;
        }
        found
    }

    /// Whether `joint` is `ancestor` or lies below it.
    pub fn is_under(&self, joint: usize, ancestor: usize) -> bool {
        self.lineage(joint).take_while(|&above| above >= ancestor || !self.is_ordered).any(|above| above == ancestor)
    }

    /// The lowest joint that both are under.
    pub fn fork(&self, a: usize, b: usize) -> Option<usize> {
        self.lineage(a).find(|&above| self.is_under(b, above))
    }

    /// The joints strictly between an ancestor (or the top of the tree) and a joint, from the top down.
    pub fn between(&self, ancestor: Option<usize>, joint: usize) -> Vec<usize> {
        let mut path: Vec<usize> = self.lineage(joint).take_while(|&above| Some(above) != ancestor).skip(1).collect();
        path.reverse();
        path
    }

    /// Where a joint is in the first pose.
    pub fn place(&self, joint: usize) -> Vec3 {
        self.poses[0][joint].translation
    }

    /// The mean of some measure over the poses.
    pub fn over_poses(&self, measure: impl Fn(&[Rigid]) -> f32) -> f32 {
        mean(self.poses.iter().map(|pose| measure(pose)))
    }

    pub fn distance(&self, a: usize, b: usize) -> f32 {
        self.over_poses(|pose| (pose[a].translation - pose[b].translation).norm())
    }

    pub fn coincide(&self, a: usize, b: usize) -> bool {
        self.distance(a, b) <= COINCIDENT * self.size
    }

    /// Where joint `other` is in the space of `joint`, on average.
    pub fn seen_from(&self, joint: usize, other: usize) -> Vec3 {
        centroid(self.poses.iter().map(|pose| pose[joint].inverse().point(pose[other].translation)))
    }

    pub fn area(&self, joint: usize) -> f32 {
        self.flesh.get(joint).map_or(0.0, |flesh| flesh.area)
    }

    pub fn total_area(&self) -> f32 {
        self.flesh.iter().map(|flesh| flesh.area).sum()
    }

    /// Whether one of two joints is under the other.
    pub fn are_related(&self, a: usize, b: usize) -> bool {
        self.is_under(a, b) || self.is_under(b, a)
    }

    /// The level on which a character stands. Skin counts by area, so that dense hair or a detailed face does not.
    pub fn floor(&self) -> f32 {
        let weighed = |flesh: &Flesh| flesh.area / flesh.points.len() as f32;
        let skin = self.flesh.iter().flat_map(|flesh| flesh.points.iter().map(move |point| (point.y, weighed(flesh))));
        let mut levels: Vec<(f32, f32)> = skin.collect();
        if levels.is_empty() {
            levels.extend(self.live_joints().map(|joint| (self.place(joint).y, 1.0)));
        }
        levels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = BELOW_FLOOR * levels.iter().map(|&(_, weight)| weight).sum::<f32>();
        let floor = levels.into_iter().find(|&(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        floor.map_or(0.0, |(level, _)| level)
    }

    /// How far the joints and the skin below a joint extend from it.
    pub fn reach(&self, joint: usize) -> f32 {
        *self.caches[joint].reach.get_or_init(|| {
            let origin = self.place(joint);
            let joints = self.subtree(joint).into_iter().filter(|&below| self.marks[below]);
            let points = joints.map(|below| self.place(below)).chain(self.points_below(joint));
            points.map(|point| (point - origin).norm_squared()).fold(0.0, f32::max).sqrt()
        })
    }

    /// The area that a joint moves, with all below it.
    pub fn area_below(&self, joint: usize) -> f32 {
        self.subtree(joint).into_iter().map(|joint| self.area(joint)).sum()
    }

    /// The skin of a joint and all below it.
    pub fn points_below(&self, joint: usize) -> impl Iterator<Item = Vec3> + Clone {
        self.subtree(joint)
            .into_iter()
            .filter_map(|joint| self.flesh.get(joint))
            .flat_map(|flesh| &flesh.points)
            .copied()
    }

    /// The middle of the skin that is farthest from a joint, in its space: where a bone without a child ends.
    pub fn far_end(&self, joint: usize) -> Option<Vec3> {
        let origin = self.place(joint);
        let reach = self.points_below(joint).map(|point| (point - origin).norm()).reduce(f32::max)?;
        let far = self.points_below(joint).filter(|point| (point - origin).norm() >= FAR_END * reach);
        Some(self.poses[0][joint].inverse().point(centroid(far)))
    }

    /// Where a bone ends, in its space: at the far end of its skin, or else at its farthest child.
    pub fn bone_end(&self, joint: usize) -> Option<Vec3> {
        let children = self.children[joint].iter().filter(|&&child| self.marks[child] && !self.coincide(joint, child));
        let child = || best_by(children.map(|&child| self.seen_from(joint, child)), Vec3::norm);
        self.far_end(joint).or_else(child)
    }
}
