//! Which joints a `springs` op moves.

use retarget_core::data::spring_bones::Spring;
use retarget_core::error::{Error, Result};
use retarget_core::math::centroid;
use retarget_core::target::{Strand, Tree};
use retarget_core::wording::quote;

use super::Springs;
use crate::draft::Context;
use crate::draft::context::Named;
use crate::edit::Apply;
use crate::edit::simulate::Phase;

/// Cloth is a ring if its two edges are no farther apart than this many times its widest panel.
const RING: f32 = 1.4;

pub(super) struct Choice<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// Pairs of pieces that are sewn together.
    pub seams: Vec<[usize; 2]>,
}

pub(super) struct Piece<'a> {
    pub strand: Strand,
    pub kind: PieceKind<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PieceKind<'a> {
    Plain,
    Cloth,
    Declared(&'a Spring),
    /// The strand has one joint, and ends in the middle of its flesh. Its radius is that of the flesh.
    Soft,
}

/// Collects pieces, of joints that nothing else has taken.
struct Chooser<'a, 'b> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    excepted: Vec<usize>,
    taken: &'b mut Vec<usize>,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Choice<'a> {
    /// Chooses the op's joints among those that are not yet `taken`, and adds them there.
    pub fn new(op: &Springs, context: &'a Context, taken: &mut Vec<usize>) -> Result<Self> {
        let loose = context.body.loose(context.model);
        let declared = &context.model.spring_bones.springs;
        let mut chooser = Chooser { context, tree: &loose.tree, excepted: Vec::new(), taken, pieces: Vec::new() };
        chooser.excepted = chooser.tops("except", &op.except)?.iter().flat_map(|&top| loose.tree.below(top)).collect();
        for joint in chooser.named("soft", &op.soft)? {
            chooser.add_soft(joint);
        }
        let panels = chooser.add_named("cloth", &op.cloth)?;
        if op.cloth.len() == 1 && panels.len() == 1 {
            let error = Error::invalid("one chain makes no cloth").at("cloth");
            return Err(error.with_help("name the first bone of each chain, or move this one to chains"));
        }
        let mut seams = neighbours(&panels, &chooser.pieces);
        chooser.add_named("chains", &op.chains)?;
        if op.phase() == Phase::FoundSprings && declared.is_empty() {
            let found: Vec<_> =
                loose.strands.iter().map(|strand| chooser.add(strand.clone(), PieceKind::Plain)).collect();
            seams.extend(loose.seams.iter().filter_map(|&[a, b]| Some([found[a]?, found[b]?])));
        } else if op.phase() == Phase::FoundSprings {
            declared.iter().for_each(|spring| chooser.add_declared(spring));
        }
        seams.iter().flatten().for_each(|&piece| chooser.pieces[piece].kind = PieceKind::Cloth);
        Ok(Self { pieces: chooser.pieces, seams })
    }
}

impl<'a> Chooser<'a, '_> {
    /// The joints that a key names.
    fn named(&self, key: &str, names: &[String]) -> Result<Vec<usize>> {
        let known = self.context.model.skeleton.names();
        let mut joints = Vec::new();
        for name in names {
            let parts: Vec<String> = name.split('*').map(glob::Pattern::escape).collect();
            let pattern = glob::Pattern::new(&parts.join("*")).unwrap_or_default();
            let fits = |&joint: &usize| parts.len() > 1 && pattern.matches(&known[joint]) && self.is_free(joint);
            let count = joints.len();
            joints.extend((0..known.len()).filter(fits));
            if joints.len() == count {
                joints.push(self.joint(name).map_err(|error| error.moved_to(key.to_owned()))?);
            }
        }
        Ok(joints)
    }

    /// The joints that a key names, without those that another of them carries.
    fn tops(&self, key: &str, names: &[String]) -> Result<Vec<usize>> {
        let joints = self.named(key, names)?;
        let skeleton = &self.context.model.skeleton;
        let is_top = |&joint: &usize| skeleton.lineage(joint).skip(1).all(|above| !joints.contains(&above));
        Ok(joints.iter().copied().filter(is_top).collect())
    }

    fn joint(&self, name: &str) -> Result<usize> {
        match self.context.joint(name)? {
            Named::Extra(joint) if self.is_free(joint) => Ok(joint),
            _ => Err(Error::invalid(format!("{} is a part of the body, or carries one", quote(name)))
                .with_help("name a bone that hangs from the body, such as a tail's")),
        }
    }

    /// Whether it can move without tearing the body apart.
    fn is_free(&self, joint: usize) -> bool {
        let rig = &self.context.body.rig;
        let skeleton = &self.context.model.skeleton;
        rig.bones.iter().all(|bone| skeleton.lineage(bone.joint).all(|above| above != joint))
    }

    fn is_left(&self, joint: usize) -> bool {
        !self.excepted.contains(&joint) && !self.taken.contains(&joint)
    }

    /// Adds a strand as far as its joints are left, and returns its index.
    fn add(&mut self, mut strand: Strand, kind: PieceKind<'a>) -> Option<usize> {
        let count = strand.joints.iter().take_while(|&&joint| self.is_left(joint)).count();
        strand.joints.truncate(count);
        strand.points.truncate(count + 1);
        self.taken.extend(&strand.joints);
        (count > 0).then(|| {
            self.pieces.push(Piece { strand, kind });
            self.pieces.len() - 1
        })
    }

    /// Adds the strands that a key names, and returns the piece that each named joint starts.
    fn add_named(&mut self, key: &str, names: &[String]) -> Result<Vec<usize>> {
        let mut firsts = Vec::new();
        for top in self.tops(key, names)? {
            let mut strands = self.tree.strands(top).into_iter();
            let first = strands.next().ok_or_else(|| {
                let name = quote(&self.context.model.skeleton.names()[top]);
                let error = Error::invalid(format!("{name} has no length: it carries neither a node nor any skin"));
                error.at(key).with_help("name the bone above it")
            })?;
            firsts.extend(self.add(first, PieceKind::Plain));
            strands.for_each(|branch| _ = self.add(branch, PieceKind::Plain));
        }
        Ok(firsts)
    }

    fn add_soft(&mut self, joint: usize) {
        let (place, skin) = (self.tree.places[joint], &self.tree.skin[joint]);
        let middle = place + centroid(skin.iter().map(|point| point - place));
        let radius = skin.iter().map(|point| (point - middle).norm()).fold(0.0, f32::max);
        let joints = vec![joint];
        let points = vec![place, middle];
        self.add(Strand { joints, points, radii: vec![radius], girths: vec![Vec::new()] }, PieceKind::Soft);
    }

    fn add_declared(&mut self, spring: &'a Spring) {
        let joints: Vec<usize> = spring.joints.iter().map(|joint| joint.joint).collect();
        let is_below = |pair: &[usize]| self.context.model.skeleton.lineage(pair[1]).skip(1).any(|at| at == pair[0]);
        let strands = match joints[..] {
            _ if !self.is_free(joints[0]) || !joints.windows(2).all(is_below) => Vec::new(),
            [top] => self.tree.strands(top),
            [ref through @ .., end] => self.tree.strand(through, self.tree.places[end]).into_iter().collect(),
            [] => Vec::new(),
        };
        strands.into_iter().for_each(|strand| _ = self.add(strand, PieceKind::Declared(spring)));
    }
}

/// Joins some pieces into a row or a ring, the nearest first.
fn neighbours(panels: &[usize], pieces: &[Piece]) -> Vec<[usize; 2]> {
    let gap = |pair: [usize; 2]| {
        let [a, b] = pair.map(|panel| &pieces[panels[panel]].strand.points);
        (a[0] - b[0]).norm() + (a[a.len() - 1] - b[b.len() - 1]).norm()
    };
    let mut pairs: Vec<[usize; 2]> = (0..panels.len()).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
    pairs.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    // The panel at the other edge of each row; none for one inside a row.
    let mut edges: Vec<Option<usize>> = (0..panels.len()).map(Some).collect();
    let mut seams = Vec::new();
    for [a, b] in pairs {
        if let Some((far_a, far_b)) = edges[a].zip(edges[b]).filter(|&(far_a, _)| far_a != b) {
            (edges[a], edges[b]) = (None, None);
            (edges[far_a], edges[far_b]) = (Some(far_b), Some(far_a));
            seams.push([a, b]);
        }
    }
    let ends = edges.iter().enumerate().find_map(|(panel, far)| Some([panel, (*far)?]));
    let widest = seams.last().filter(|_| seams.len() > 1).map_or(0.0, |&seam| gap(seam));
    seams.extend(ends.filter(|&ends| gap(ends) < RING * widest));
    seams.into_iter().map(|seam| seam.map(|panel| panels[panel])).collect()
}
