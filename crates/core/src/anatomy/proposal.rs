//! Guesses a creature's chains, for a user to confirm in a map.
//!
//! Branches that have a twin come in pairs, and the pairs that reach the floor are legs. The trunk joins them. Of what
//! else hangs from the trunk, one branch is the neck and one the tail.

use super::creature::{CreatureChains, NECK, SPINE, TAIL};
use super::evidence::Evidence;
use super::names;
use crate::math::signal::median;
use crate::math::{FORWARD, UP, Vec3, best_by, centroid, nearest_axis, reject, sort_by_score, unit};

/// Twin branches differ in length by less than this share.
const ALIKE: f32 = 0.05;
/// A limb is longer than this share of the body's size.
const SHORTEST_LIMB: f32 = 0.15;
/// A leg comes within this share of its length of the floor.
const REACHES_FLOOR: f32 = 0.3;
/// A foot is the first joint of a leg that is within this share of the leg's height of its bottom.
const FOOT_HEIGHT: f32 = 0.17;
/// A leg's first bone is a collar bone or a hip bone if it is shorter than this share of the next.
const GIRDLE_BONE: f32 = 0.35;
/// A skeleton with more joints than this is not searched.
const MOST_JOINTS: usize = 1000;

/// The likely chains of a creature; none unless the skeleton has at least three legs, or two and a tail.
pub fn propose(evidence: &Evidence) -> Option<CreatureChains> {
    if evidence.live_joints().count() > MOST_JOINTS {
        return None;
    }
    let tree = Branches::new(evidence);
    let twins = tree.twins();
    let drop = |path: &Vec<usize>| tree.mean(path[0]) - tree.mean(path[path.len() - 1]);
    let up = if evidence.stands { UP } else { nearest_axis(twins.iter().map(drop).sum()) };
    let (legs, others) = tree.legs(twins, up);

    let root = legs.iter().try_fold(legs.first()?[0], |fork, leg| evidence.fork(fork, leg[0]))?;
    let carries_legs = |joint: usize| legs.iter().any(|leg| leg[0] != joint && evidence.is_under(leg[0], joint));
    let is_twin = |joint: usize| legs.iter().chain(&others).any(|twin| twin[0] == joint);
    let trunk = evidence.subtree(root).into_iter().filter(|&joint| carries_legs(joint));
    let starts =
        trunk.flat_map(|joint| evidence.live_children(joint)).filter(|&joint| !carries_legs(joint) && !is_twin(joint));
    let branches: Vec<usize> = starts.collect();

    let mut creature = CreatureChains::default();
    let neck = tree.neck(&branches, root, up);
    let chest = neck.as_ref().and_then(|neck| evidence.parent(neck[0])).unwrap_or(root);
    // Arms or wings may branch off above the legs.
    let (back, neck) = neck.map_or((Vec::new(), Vec::new()), |mut back| {
        let shoulders =
            back.iter().rposition(|&joint| others.iter().any(|twin| evidence.parent(twin[0]) == Some(joint)));
        let neck = back.split_off(shoulders.map_or(0, |at| at + 1).min(back.len() - 1));
        (back, neck)
    });
    let spine: Vec<usize> =
        evidence.between(evidence.parent(root), chest).into_iter().chain([chest]).chain(back).collect();
    let ahead = tree.seen(root, *neck.last().unwrap_or(&chest));
    let forward = reject(ahead, up).try_normalize(1e-3 * evidence.size).unwrap_or(FORWARD);

    let rear =
        best_by(legs.iter().filter_map(|leg| evidence.parent(leg[0])), |&joint| -tree.seen(root, joint).dot(&forward));
    let rear = rear.filter(|&rear| !spine.contains(&rear) && evidence.is_under(rear, root)).map(|rear| {
        evidence.between(Some(root), rear).into_iter().chain([rear]).filter(|joint| !spine.contains(joint)).collect()
    });
    let tail = tree.tail(&branches, &[&spine[..], &neck].concat(), forward);
    if legs.len() < 3 && tail.is_none() {
        return None;
    }
    let named = [(SPINE, Some(spine)), (NECK, Some(neck)), ("rear", rear), (TAIL, tail)];
    creature.chains.extend(
        named.into_iter().filter_map(|(name, chain)| Some((name.to_owned(), chain.filter(|chain| !chain.is_empty())?))),
    );
    let legs = legs.into_iter().map(|leg| tree.trimmed(leg, up)).collect();
    creature.legs.extend(tree.named(legs, root, (forward, up), ""));
    let is_free = |twin: &Vec<usize>| creature.chains.values().all(|chain| !chain.contains(&twin[0]));
    let others = others.into_iter().filter(is_free).collect();
    creature.chains.extend(tree.named(others, root, (forward, up), "Limb"));
    Some(creature)
}

struct Branches<'a> {
    evidence: &'a Evidence<'a>,
    /// For each joint, the length of the longest path below it.
    lengths: Vec<f32>,
    /// For each joint, the live child that its longest path leads through.
    main_children: Vec<Option<usize>>,
}

impl<'a> Branches<'a> {
    fn new(evidence: &'a Evidence<'a>) -> Self {
        let joints = evidence.skeleton.len();
        let (mut lengths, mut main_children) = (vec![0.0; joints], vec![None; joints]);
        for joint in (0..joints).rev().filter(|&joint| evidence.live[joint]) {
            let through = |&child: &usize| lengths[child] + evidence.distance(joint, child);
            main_children[joint] = best_by(evidence.live_children(joint), through);
            lengths[joint] = main_children[joint]
                .as_ref()
                .map_or_else(|| evidence.bone_end(joint).map_or(0.0, |end| end.norm()), through);
        }
        Self { evidence, lengths, main_children }
    }

    fn path(&self, start: usize) -> Vec<usize> {
        std::iter::successors(Some(start), |&joint| self.main_children[joint]).collect()
    }

    fn mean(&self, joint: usize) -> Vec3 {
        centroid(self.evidence.poses.iter().map(|pose| pose[joint].translation))
    }

    /// The offset from one joint to another, in the first pose alone, since a take may turn about.
    fn seen(&self, from: usize, to: usize) -> Vec3 {
        self.evidence.place(to) - self.evidence.place(from)
    }

    /// A joint's usual height. Its lowest may be that of a made-up tip, which swings through the floor.
    fn level(&self, joint: usize, up: Vec3) -> f32 {
        median(self.evidence.poses.iter().map(|pose| pose[joint].translation.dot(&up))).unwrap_or(0.0)
    }

    /// The paths of the branches that have a sibling like them, and no such branches of their own.
    fn twins(&self) -> Vec<Vec<usize>> {
        let evidence = self.evidence;
        let is_alike = |a: usize, b: usize| {
            (self.lengths[a] - self.lengths[b]).abs() < ALIKE * self.lengths[a]
                && self.path(a).len() == self.path(b).len()
        };
        let has_twin = |&joint: &usize| {
            let mut siblings = evidence.parent(joint).into_iter().flat_map(|parent| evidence.live_children(parent));
            self.main_children[joint].is_some()
                && self.lengths[joint] > SHORTEST_LIMB * evidence.size
                && siblings.any(|other| other != joint && is_alike(joint, other))
        };
        let all: Vec<usize> = evidence.live_joints().filter(has_twin).collect();
        // Long toes are twins too, but hold less of their branch's length than the legs of one half of a body do.
        let is_body_half = |joint: usize| {
            all.iter().any(|&other| {
                other != joint && evidence.is_under(other, joint) && self.lengths[other] > self.lengths[joint] / 2.0
            })
        };
        let limbs: Vec<usize> = all.iter().copied().filter(|&joint| !is_body_half(joint)).collect();
        let is_outermost =
            |&&joint: &&usize| limbs.iter().all(|&other| other == joint || !evidence.is_under(joint, other));
        limbs.iter().filter(is_outermost).map(|&joint| self.path(joint)).collect()
    }

    /// How low a path gets, with its skin and its tip.
    fn bottom(&self, path: &[usize], up: Vec3) -> f32 {
        let joints = self.evidence.subtree(path[0]).into_iter().filter(|&joint| self.evidence.marks[joint]);
        let skin = self.evidence.points_below(path[0]).map(|point| point.dot(&up));
        joints.map(|joint| self.level(joint, up)).chain(skin).fold(f32::MAX, f32::min)
    }

    /// The twins that reach the floor, and the rest.
    fn legs(&self, twins: Vec<Vec<usize>>, up: Vec3) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
        let floor = twins.iter().map(|path| self.bottom(path, up)).fold(f32::MAX, f32::min);
        twins.into_iter().partition(|path| self.bottom(path, up) < floor + REACHES_FLOOR * self.lengths[path[0]])
    }

    /// A leg from its socket to its foot.
    fn trimmed(&self, mut leg: Vec<usize>, up: Vec3) -> Vec<usize> {
        let bottom = self.bottom(&leg, up);
        let bone = |leg: &[usize], index: usize| self.evidence.distance(leg[index], leg[index + 1]);
        while leg.len() > 3 && bone(&leg, 0) < GIRDLE_BONE * bone(&leg, 1) {
            leg.remove(0);
        }
        let height = leg.iter().map(|&joint| self.level(joint, up)).fold(f32::MIN, f32::max) - bottom;
        let foot = (2..leg.len()).find(|&index| self.level(leg[index], up) < bottom + FOOT_HEIGHT * height);
        leg.truncate(foot.map_or(leg.len(), |foot| foot + 1));
        leg
    }

    /// The joints from the trunk to the head: by name, or else the branch that rises most, far from the root.
    fn neck(&self, branches: &[usize], root: usize, up: Vec3) -> Option<Vec<usize>> {
        let evidence = self.evidence;
        let to_head = |&branch: &usize| {
            let head = evidence.subtree(branch).into_iter().find(|&joint| names::is_head(evidence.name(joint)))?;
            Some(evidence.between(evidence.parent(branch), head).into_iter().chain([head]).collect())
        };
        let score = |&branch: &usize| {
            let path = self.path(branch);
            let ahead = if evidence.stands { self.seen(root, branch).dot(&FORWARD) } else { 0.0 };
            self.seen(root, branch).norm() + ahead + self.seen(branch, path[path.len() - 1]).dot(&up) / 2.0
        };
        let unnamed = branches.iter().copied().filter(|&branch| !names::is_tail(evidence.name(branch)));
        branches.iter().find_map(to_head).or_else(|| best_by(unnamed, score).map(|branch| self.path(branch)))
    }

    /// The longest branch that leads backwards. One that is called a tail, and of no side, comes first.
    fn tail(&self, branches: &[usize], taken: &[usize], forward: Vec3) -> Option<Vec<usize>> {
        let is_named = |joint: usize| names::is_tail(self.evidence.name(joint));
        let leads_back = |path: &Vec<usize>| unit(self.seen(path[0], path[path.len() - 1])).dot(&forward) < -0.3;
        let paths = branches.iter().filter(|branch| !taken.contains(branch)).map(|&branch| self.path(branch));
        best_by(paths.filter(|path| is_named(path[0]) || leads_back(path)), |path| {
            let votes = f32::from(is_named(path[0])) + f32::from(names::side(self.evidence.name(path[0])).is_none());
            votes + self.lengths[path[0]] / (4.0 * self.evidence.size)
        })
    }

    /// Gives the paths names such as `left`, `frontLeft`, `middle2Left` and `hindLeft`, with a suffix.
    fn named(
        &self,
        mut paths: Vec<Vec<usize>>,
        root: usize,
        (forward, up): (Vec3, Vec3),
        suffix: &str,
    ) -> Vec<(String, Vec<usize>)> {
        let place = |path: &Vec<usize>| (self.seen(root, path[0]) * 4.0 + self.seen(root, path[1])) / 5.0;
        // Seen from the parent, since a bent trunk may put both legs of a pair to one side of the root.
        let aside = |path: &Vec<usize>| {
            let parent = self.evidence.parent(path[0]).unwrap_or(root);
            (self.seen(parent, path[0]) * 4.0 + self.seen(parent, path[1])).dot(&up.cross(&forward))
        };
        sort_by_score(&mut paths, |path| -aside(path));
        let right = paths.split_off(paths.len().div_ceil(2));
        let mut named = Vec::new();
        for (side, mut paths) in [("Left", paths), ("Right", right)] {
            sort_by_score(&mut paths, |path| -place(path).dot(&forward));
            let count = paths.len();
            let name = |index: usize| match index {
                0 if count == 1 => format!("{}{suffix}", side.to_lowercase()),
                0 => format!("front{side}{suffix}"),
                _ if index + 1 == count => format!("hind{side}{suffix}"),
                _ if count == 3 => format!("middle{side}{suffix}"),
                _ => format!("middle{index}{side}{suffix}"),
            };
            named.extend(paths.into_iter().enumerate().map(|(index, path)| (name(index), path)));
        }
        named
    }
}
