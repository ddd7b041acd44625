//! The tree of bones that the solver moves, and its unknowns.

use crate::math::Vec3;

/// The distance that counts as much as one radian, in metres: about a limb's bone.
pub(crate) const REACH: f32 = 0.4;

/// Unknowns that start and stop moving together, such as those of one limb.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Group(pub usize);

/// How a bone can turn on its parent.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Axes {
    Ball,
    /// A turn about one axis, which is given in the parent's frame.
    Hinge(Vec3),
}

impl Axes {
    pub(super) fn count(self) -> usize {
        if matches!(self, Self::Ball) { 3 } else { 1 }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub parent: Option<usize>,
    pub offset: Vec3,
    pub freedom: Option<Freedom>,
    /// The bone's own place in a depth-first order of the bones, and the place after the last bone below it.
    pub ranks: [f32; 2],
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Freedom {
    pub axes: Axes,
    /// The index of the bone's first unknown.
    pub first: usize,
    /// The bones of a spine share their unknowns, each taking this much of the turn.
    pub share: f32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Unknown {
    pub group: Group,
    /// How strongly the unknown is pulled back to the original motion.
    pub stiffness: f32,
}

/// Bones with parents first. The first three unknowns of a frame shift the whole tree along the world's axes.
#[derive(Debug, Clone)]
pub(crate) struct Linkage {
    pub(super) links: Vec<Link>,
    pub(super) unknowns: Vec<Unknown>,
}

impl Linkage {
    /// The group of the shift.
    pub const SHIFT: Group = Group(0);

    /// A linkage in which no bone can turn yet. Each bone is given as its parent and its place in the parent's frame.
    pub fn new(bones: impl IntoIterator<Item = (Option<usize>, Vec3)>, shift_stiffness: Vec3) -> Self {
        let mut links: Vec<Link> =
            bones.into_iter().map(|(parent, offset)| Link { parent, offset, freedom: None, ranks: [0.0; 2] }).collect();
        let mut sizes = vec![1.0; links.len()];
        for (bone, link) in links.iter().enumerate().rev() {
            link.parent.into_iter().for_each(|parent| sizes[parent] += sizes[bone]);
        }
        // A bone's second rank grows as its children take their places.
        for (bone, size) in sizes.into_iter().enumerate() {
            let rank = links[bone].parent.map_or(0.0, |parent| {
                links[parent].ranks[1] += size;
                links[parent].ranks[1] - size
            });
            links[bone].ranks = [rank, rank + 1.0];
        }
        Self {
            links,
            unknowns: shift_stiffness.iter().map(|&stiffness| Unknown { group: Self::SHIFT, stiffness }).collect(),
        }
    }

    pub(super) fn group(&self, freedom: Freedom) -> Group {
        self.unknowns[freedom.first].group
    }

    /// Makes one axis of a ball joint move only while another group does too.
    pub fn tie(&mut self, bone: usize, axis: usize, group: Group) {
        if let Some(freedom) = self.links[bone].freedom {
            self.unknowns[freedom.first + axis].group = group;
        }
    }

    /// Lets some bones turn as one, each by an equal share.
    pub fn free(&mut self, bones: &[usize], axes: Axes, group: Group, stiffness: f32) {
        let freedom = Freedom { axes, first: self.unknowns.len(), share: 1.0 / bones.len() as f32 };
        bones.iter().for_each(|&bone| self.links[bone].freedom = Some(freedom));
        self.unknowns
            .extend(std::iter::repeat_n(Unknown { group, stiffness }, if bones.is_empty() { 0 } else { axes.count() }));
    }
}
