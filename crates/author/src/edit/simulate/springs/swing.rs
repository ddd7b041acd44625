//! From the chosen joints to a scene of particles, and from its result back to the joints.

use std::collections::BTreeMap;

use retarget_core::anatomy::LimbKind;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::spring_bones::{Collider, SpringJoint};
use retarget_core::error::Result;
use retarget_core::math::rotation::{arc, blend};
use retarget_core::math::{Quat, Rigid, Vec3, unit};

use super::choice::{Choice, Piece, PieceKind};
use crate::draft::context::Named;
use crate::draft::ground::Ground;
use crate::draft::{Context, Draft};
use crate::physics::gravity;
use crate::physics::springs::parameters::{BoneShape, Tuning};
use crate::physics::springs::{self, Chain, ChainBone, Dynamics, Obstacle, ObstacleShape, SpringScene};

/// Soft flesh strays by less than this share of its radius, which counts as at least this, in metres.
const SOFT_REACH: (f32, f32) = (0.4, 0.08);
/// Ground that is higher than this above a particle is not under it, in metres.
const DEEPEST: f32 = 0.2;

/// A piece that hangs from another is simulated after it, on its result. `amount` is how much of the swing a frame gets.
pub(super) fn swing(
    draft: &mut Draft,
    context: &Context,
    choice: &Choice,
    tuning: &Tuning,
    wind: Vec3,
    amount: &dyn Fn(usize) -> f32,
) -> Result<()> {
    let body = context.body;
    let pieces = &choice.pieces;
    let mut mesh = draft.ground.as_ref().map(|path| Ground::open(path, context)).transpose()?;
    let floor = draft.contacts.floor * body.stride_scale();
    let mut ground = |point: Vec3| {
        let height = mesh.as_mut().and_then(|mesh| mesh.height(point));
        height.filter(|&height| height < point.y + DEEPEST).map_or(floor, |height| height.max(floor))
    };
    let depth = |piece: &Piece| {
        let above: Vec<usize> = context.model.skeleton.lineage(piece.strand.joints[0]).skip(1).collect();
        pieces.iter().filter(|other| above.contains(&other.strand.joints[0])).count()
    };
    // A VRM's springs take steps of another length, so they are a scene of their own.
    let mut scenes: BTreeMap<(usize, bool), Vec<usize>> = BTreeMap::new();
    for (index, piece) in pieces.iter().enumerate() {
        scenes.entry((depth(piece), matches!(piece.kind, PieceKind::Declared(_)))).or_default().push(index);
    }
    for ((_, is_declared), members) in scenes {
        let member = |piece: usize| members.iter().position(|&member| member == piece);
        let seams = choice.seams.iter().filter_map(|&[a, b]| Some([member(a)?, member(b)?])).collect();
        let members: Vec<&Piece> = members.iter().map(|&piece| &pieces[piece]).collect();
        let scene = SceneBuilder::new(draft, context).scene(&members, seams, tuning, wind);
        let swings = if is_declared {
            springs::vrm::simulate(scene, &mut ground)
        } else {
            springs::simulate(&scene, &mut ground)
        };
        for (piece, swings) in members.iter().zip(swings?) {
            bake(draft, context, piece, &swings, amount);
        }
    }
    Ok(())
}

struct SceneBuilder<'a, 'b> {
    draft: &'b Draft,
    context: &'a Context<'a>,
    /// The rig's main bones, and then what else is needed.
    mounts: Vec<Named>,
}

impl<'a, 'b> SceneBuilder<'a, 'b> {
    fn new(draft: &'b Draft, context: &'a Context) -> Self {
        Self { draft, context, mounts: (0..context.body.rig.main_bones()).map(Named::Bone).collect() }
    }

    fn scene(mut self, pieces: &[&Piece], seams: Vec<[usize; 2]>, tuning: &Tuning, wind: Vec3) -> SpringScene<'a> {
        let Context { model, body, .. } = self.context;
        let draft = self.draft;
        let chains = pieces.iter().map(|piece| self.chain(piece, tuning)).collect();
        // A hand is small and quick: it would flick what it meets, or trap it against the body.
        let is_hand = |bone: usize| body.rig.bone_map.limbs_of(LimbKind::Arm).any(|arm| arm.end == Some(bone));
        let shells = body.loose(model).shells.iter().filter(|shell| !is_hand(shell.bone));
        let firm = shells.filter_map(|shell| shell.solid.as_ref());
        let mut obstacles: Vec<_> =
            firm.map(|solid| Obstacle { mount: solid.bone, shape: ObstacleShape::Solid(solid), only: None }).collect();
        for (index, collider) in model.spring_bones.colliders.iter().enumerate() {
            let meets =
                |piece: &Piece| matches!(piece.kind, PieceKind::Declared(spring) if spring.colliders.contains(&index));
            let chains: Vec<usize> = (0..pieces.len()).filter(|&chain| meets(pieces[chain])).collect();
            obstacles.extend((!chains.is_empty()).then(|| self.obstacle(collider, chains)));
        }
        let carried: Vec<_> = self.mounts.iter().map(|&named| carried(draft, self.context, named, None)).collect();
        let mounts = WorldClip::from_fn(draft.poses.rate, draft.frames(), carried.len(), |frame, mounts| {
            for (mount, (bone, places)) in mounts.iter_mut().zip(&carried) {
                let place = places[frame.min(places.len() - 1)];
                *mount = bone.map_or(place, |bone| draft.poses.frame(frame)[bone] * place);
            }
        });
        let rest = self.mounts.iter().map(|&named| self.context.rest(named)).collect();
        let is_loop = draft.source.is_loop;
        let belt = draft.contacts.belt * body.stride_scale();
        SpringScene { mounts, rest, is_loop, chains, seams, obstacles, wind, belt }
    }

    /// The index of the mount that a joint is, or that its bone is.
    fn mount(&mut self, joint: usize) -> usize {
        let bone = self.context.body.rig.bones.iter().position(|bone| bone.joint == joint);
        let named = bone.map_or(Named::Extra(joint), Named::Bone);
        self.mounts.iter().position(|&other| other == named).unwrap_or_else(|| {
            self.mounts.push(named);
            self.mounts.len() - 1
        })
    }

    fn chain(&mut self, piece @ Piece { strand, kind }: &Piece, tuning: &Tuning) -> Chain {
        let stage = &self.context.body.stage;
        let turn = self.context.rest(Named::Extra(strand.joints[0])).rotation;
        let vectors: Vec<Vec3> = strand.points.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let chain_length = vectors.iter().map(Vec3::norm).sum();
        let mut start = 0.0;
        let bone = |(index, turns): (usize, Vec<Quat>)| {
            let joint = strand.joints[index];
            let vector = vectors[index];
            let shape =
                BoneShape { vector, along: start + vector.norm() / 2.0, chain_length, radius: strand.radii[index] };
            start += vector.norm();
            let parameters = match kind {
                PieceKind::Plain => tuning.strand(&shape, gravity(stage)),
                PieceKind::Cloth => tuning.cloth(&shape, gravity(stage)),
                PieceKind::Soft => tuning.soft(gravity(stage)),
                PieceKind::Declared(spring) => {
                    let own = spring.joints.iter().find(|own| own.joint == joint).unwrap_or(&spring.joints[0]);
                    let own = SpringJoint { gravity: self.context.vector(own.gravity.into()), ..*own };
                    tuning.declared(&shape, &own, stage.scale, gravity(stage))
                }
            };
            let local = self.context.rest(Named::Extra(joint)).rotation.inverse() * vector;
            // Cloth is wide, but lies flat.
            let girth = strand.girths[index].iter().filter(|_| *kind != PieceKind::Cloth && tuning.radius.is_none());
            let girth = girth.map(|offset| turn.inverse() * offset).collect();
            ChainBone {
                rest: turn.inverse() * vector,
                guides: turns.iter().map(|turn| turn * local).collect(),
                girth,
                parameters,
            }
        };
        let bones = turns(self.draft, self.context, piece).into_iter().enumerate().map(bone).collect();
        let centre = if let PieceKind::Declared(spring) = kind { spring.centre } else { None };
        let mount = self.mount(strand.joints[0]);
        let centre = centre.map(|centre| self.mount(centre));
        let dynamics = match kind {
            PieceKind::Plain | PieceKind::Cloth => Dynamics::Strand,
            PieceKind::Soft => Dynamics::Soft,
            PieceKind::Declared(_) => Dynamics::Vrm,
        };
        Chain { mount, centre, bones, dynamics }
    }

    fn obstacle(&mut self, collider: &Collider, chains: Vec<usize>) -> Obstacle<'a> {
        let mount = self.mount(collider.joint);
        let context = self.context;
        let node = context.rest(Named::Extra(collider.joint));
        let stretch = context.model.nodes[collider.joint].stretch;
        let on_mount = context.rest(self.mounts[mount]).inverse() * node;
        let ends = collider.ends.map(|end| on_mount.point(stretch * end * context.length(1.0)));
        let radius = context.length(collider.radius) * stretch.determinant().abs().cbrt();
        Obstacle { mount, shape: ObstacleShape::Capsule { ends, radius }, only: Some(chains) }
    }
}

/// The bone that carries a joint, and the joint's place on it: one for all frames, or one for each. With a `base`
/// above the joint, the place is on that instead.
fn carried(draft: &Draft, context: &Context, named: Named, base: Option<usize>) -> (Option<usize>, Vec<Rigid>) {
    let mut places = vec![Rigid::identity()];
    let mut next = Some(named);
    while let Some(named) = next {
        let joint = match named {
            Named::Bone(bone) => return (Some(bone), places),
            Named::Extra(joint) if Some(joint) == base => break,
            Named::Extra(joint) => joint,
        };
        if let Some(extra) = draft.extras.iter().find(|extra| extra.joint == joint) {
            places = extra.changes.iter().zip(places.iter().cycle()).map(|(&change, &below)| change * below).collect();
        }
        let rest = context.rest_on_parent(named);
        places.iter_mut().for_each(|below| *below = rest * *below);
        next = context.parent(named);
    }
    (None, places)
}

/// Each joint's rotation on the piece's first, as other edits left it: one for all frames, or one for each.
fn turns(draft: &Draft, context: &Context, Piece { strand, .. }: &Piece) -> Vec<Vec<Quat>> {
    let places = |&joint: &usize| carried(draft, context, Named::Extra(joint), Some(strand.joints[0])).1;
    strand.joints.iter().map(|joint| places(joint).iter().map(|place| place.rotation).collect()).collect()
}

/// Turns each joint by the least that lays its bone along the particles. Soft flesh is moved instead.
fn bake(
    draft: &mut Draft,
    context: &Context,
    piece @ Piece { strand, kind }: &Piece,
    swings: &[Vec<Vec3>],
    amount: &dyn Fn(usize) -> f32,
) {
    // In each frame, how the joint before has been turned, in the mount's frame.
    let mut swung = vec![Quat::identity(); draft.frames()];
    for (index, turns) in turns(draft, context, piece).into_iter().enumerate() {
        let joint = strand.joints[index];
        let reach = SOFT_REACH.0 * strand.radii[index].max(SOFT_REACH.1);
        let local =
            context.rest(Named::Extra(joint)).rotation.inverse() * (strand.points[index + 1] - strand.points[index]);
        for (frame, (change, &vector)) in draft.changes(joint).iter_mut().zip(&swings[index]).enumerate() {
            let turn = turns[frame.min(turns.len() - 1)];
            let wanted = (swung[frame] * turn).inverse() * vector;
            *change = *change
                * if *kind == PieceKind::Soft {
                    Rigid::shift(unit(wanted - local) * reach * ((wanted - local).norm() / reach).tanh())
                } else {
                    let swing = arc(local, wanted);
                    swung[frame] *= turn * swing * turn.inverse();
                    Rigid::new(Vec3::zeros(), blend(Quat::identity(), swing, amount(frame)))
                };
        }
    }
}
