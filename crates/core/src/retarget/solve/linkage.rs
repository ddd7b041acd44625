//! The trees of bones that the solver moves, and its unknowns.

use std::ops::BitOr;

use crate::math::Vec3;
use crate::math::lanes::{LANES, Lanes};

/// The distance that counts as much as one radian, in metres: about a limb's bone.
pub(super) const REACH: f32 = 0.4;

/// A set of groups, a bit for each. The unknowns of a group start and stop moving together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Groups(pub u8);

impl Groups {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u8::MAX);

    pub fn contains(self, others: Self) -> bool {
        self.0 & others.0 == others.0
    }
}

impl BitOr for Groups {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One bone of a tree.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub parent: Option<usize>,
    /// The bone's place in its parent's frame.
    pub offset: Vec3,
    /// No constraint reads the bone unless these groups move, so it need not be posed then.
    pub read_with: Groups,
}

/// How one unknown moves one bone.
#[derive(Debug, Clone, Copy)]
pub(super) struct Freedom {
    /// The unknown's panel times [`LANES`], plus its lane.
    pub unknown: usize,
    /// The axis in the parent's frame, times how far the bone moves for one unit of the unknown.
    pub axis: Vec3,
    /// Whether the bone moves along the axis. Otherwise it turns about it.
    pub slides: bool,
}

/// Up to one vector of a group's unknowns.
#[derive(Debug, Clone)]
pub(super) struct Panel {
    pub group: Groups,
    /// How strongly each unknown is pulled back to the base motion.
    pub stiffness: Lanes,
    /// One for each unknown that shifts a whole tree, and otherwise zero.
    pub slides: Lanes,
    used: usize,
}

/// Bones with parents first. There may be several roots, such as a character's hips and a prop.
#[derive(Debug, Clone)]
pub(crate) struct Linkage {
    pub(super) links: Vec<Link>,
    /// The freedoms of each bone.
    pub(super) freedoms: Vec<Vec<Freedom>>,
    pub(super) panels: Vec<Panel>,
}

impl Linkage {
    /// A linkage in which nothing can move yet.
    pub fn new(links: Vec<Link>) -> Self {
        Self { freedoms: vec![Vec::new(); links.len()], links, panels: Vec::new() }
    }

    /// Lets some bones turn as one about each of some axes, each bone by an equal share.
    pub fn turn(&mut self, bones: &[usize], axes: &[Vec3], group: Groups, stiffness: f32) {
        let geared: Vec<_> = bones.iter().map(|&bone| (bone, 1.0 / bones.len() as f32)).collect();
        self.gear(&geared, axes, group, stiffness);
    }

    /// Lets some bones turn as one about each of some axes, each bone by its own factor.
    pub fn gear(&mut self, bones: &[(usize, f32)], axes: &[Vec3], group: Groups, stiffness: f32) {
        for axis in axes.iter().filter(|_| !bones.is_empty()) {
            let unknown = self.unknown(group, stiffness);
            bones.iter().for_each(|&(bone, factor)| {
                self.freedoms[bone].push(Freedom { unknown, axis: axis * factor, slides: false })
            });
        }
    }

    /// Lets a bone move along its parent's axes, or a root along the world's, with a stiffness for each.
    pub fn slide(&mut self, bone: usize, group: Groups, stiffness: Vec3) {
        for axis in 0..3 {
            let unknown = self.unknown(group, stiffness[axis]);
            self.panels[unknown / LANES].slides.0[unknown % LANES] = 1.0;
            self.freedoms[bone].push(Freedom { unknown, axis: Vec3::ith(axis, REACH), slides: true });
        }
    }

    fn unknown(&mut self, group: Groups, stiffness: f32) -> usize {
        let index =
            self.panels.iter().position(|panel| panel.group == group && panel.used < LANES).unwrap_or_else(|| {
                self.panels.push(Panel { group, stiffness: Lanes([1.0; LANES]), slides: Lanes::default(), used: 0 });
                self.panels.len() - 1
            });
        let panel = &mut self.panels[index];
        panel.stiffness.0[panel.used] = stiffness;
        panel.used += 1;
        index * LANES + panel.used - 1
    }
}
