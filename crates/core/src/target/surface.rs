//! Cuts a character's skin into the patches and solids that constraints act on.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use super::skin::{Skin, Vertex};
use super::{Clearance, Stage};
use crate::anatomy::{Limb, LimbKind, Part, Rig, standard};
use crate::data::model::{Influence, Model};
use crate::math::hull::{directions, extremes, farthest_first, greatest};
use crate::math::patch::{Layer, POINTS, Patch, Share};
use crate::math::rotation::about;
use crate::math::signal::{mean, median};
use crate::math::solid::Solid;
use crate::math::{Affine, FORWARD, LEFT, Rigid, UP, Vec3, centroid, horizontal, nearest_on_segment};

/// A patch's points are chosen from the outermost in this many directions.
const DIRECTIONS: usize = 96;
/// A lighter weight on a neighbouring bone is given to the vertex's own, which saves a layer.
const LEAST_LAYER_WEIGHT: f32 = 0.04;
/// What hangs from a bone counts as its skin out to this many times the reach of its own: a jaw does, long hair not.
const WORN: f32 = 1.2;
/// A knee or an elbow is the skin within this share of the lower bone's length of the joint, along the limb.
const JOINT_REACH: f32 = 0.3;
/// A hand, a foot or a forearm is cut into this many pieces.
const PIECES: usize = 3;

#[derive(Debug, Clone)]
pub struct Surface {
    pub patches: Vec<Patch>,
    /// The patch that each part rests on.
    pub of_part: BTreeMap<Part, usize>,
    /// The patch of each trunk bone, clavicle and long bone that has skin.
    pub of_bone: BTreeMap<usize, usize>,
    /// Each hand and foot in a few small pieces, and each forearm as a few balls, which are kept out of solids.
    pub pieces: BTreeMap<Part, Vec<usize>>,
    /// Each hand without its fingers, by the limb's index.
    pub palm_of_limb: BTreeMap<usize, usize>,
    /// The solids of the trunk's bones, the thighs, the feet and the palms.
    pub solids: Vec<Solid>,
    pub clearances: Vec<Clearance>,
}

impl Surface {
    pub(super) fn new(model: &Model, rig: &Rig, skin: &Skin, carriers: &[Option<usize>], stage: &Stage) -> Self {
        let world = model.rest_world();
        let builder = PatchBuilder {
            model,
            rig,
            carriers,
            stage,
            palettes: model.meshes.iter().map(|mesh| mesh.palette(&world)).collect(),
        };
        let bone_map = &rig.bone_map;
        let flesh = flesh_by_bone(rig, skin);
        let mut surface = Self {
            patches: Vec::new(),
            of_part: BTreeMap::new(),
            of_bone: BTreeMap::new(),
            pieces: BTreeMap::new(),
            palm_of_limb: BTreeMap::new(),
            solids: Vec::new(),
            clearances: Vec::new(),
        };
        let mut add = |patch: Option<Patch>| {
            surface.patches.push(patch?);
            Some(surface.patches.len() - 1)
        };

        let long_bones = bone_map.limbs.iter().flat_map(|limb| [limb.clavicle, Some(limb.upper), limb.lower]).flatten();
        for bone in bone_map.trunk().chain(long_bones).chain(bone_map.loose_bones()) {
            // A tall hat is no part of the head's shape, but the floor bears it.
            let hat = skin.vertices.iter().filter(|_| Some(bone) == bone_map.head);
            let hat = hat.filter(|vertex| !vertex.is_body && vertex.bone == Some(bone));
            let borne: Vec<&Vertex> = flesh[bone].iter().copied().chain(hat).collect();
            surface.of_bone.extend(add(builder.outermost(bone, &borne)).map(|patch| (bone, patch)));
        }
        for (index, limb) in bone_map.limbs.iter().enumerate() {
            let outline = builder.extremity(limb, &skin.of_end(rig, limb));
            // Toes and fingers bend out of the sphere that holds them at rest.
            let bending = |patch: Patch| Patch { radius: patch.radius * 1.15, ..patch };
            let end = builder.patch(limb.last(), &outline).map_or_else(|| bare_end(rig, limb), bending);
            let pieces = if outline.is_empty() { vec![end.clone()] } else { builder.pieces(&outline) };
            surface
                .pieces
                .insert(Part::End(index), pieces.into_iter().filter_map(|piece| add(Some(bending(piece)))).collect());
            surface.of_part.extend(add(Some(end)).map(|patch| (Part::End(index), patch)));
            let palm =
                limb.end.filter(|_| limb.kind == LimbKind::Arm).and_then(|hand| builder.outermost(hand, &flesh[hand]));
            surface.palm_of_limb.extend(add(palm).map(|patch| (index, patch)));
            let Some(lower) = limb.lower else { continue };
            let [_, joint, tip] = limb.points_in(&rig.rest);
            if limb.kind == LimbKind::Arm {
                surface.pieces.insert(
                    Part::Middle(index),
                    balls(rig, lower, tip, &flesh[lower]).filter_map(|ball| add(Some(ball))).collect(),
                );
            }
            let is_near = |vertex: &&Vertex| {
                (vertex.place - joint).dot(&(tip - joint)).abs() < JOINT_REACH * (tip - joint).norm_squared()
            };
            let near: Vec<&Vertex> = flesh[limb.upper].iter().chain(&flesh[lower]).copied().filter(is_near).collect();
            surface.of_part.extend(add(builder.outermost(lower, &near)).map(|patch| (Part::Middle(index), patch)));
        }
        let buttocks = bone_map.limbs_of(LimbKind::Leg).flat_map(|leg| {
            let [socket, knee, _] = leg.points_in(&rig.rest);
            flesh[leg.upper].iter().filter(move |vertex| {
                (vertex.place - socket).dot(&(knee - socket)) < JOINT_REACH * (knee - socket).norm_squared()
            })
        });
        let seat: Vec<&Vertex> = flesh[bone_map.hips].iter().chain(buttocks).copied().collect();
        surface.of_part.extend(add(builder.seat(&seat)).map(|patch| (Part::Seat, patch)));
        let back = bone_map.spine.iter().rev().find_map(|bone| surface.of_bone.get(bone));
        surface.of_part.extend(back.map(|&patch| (Part::Back, patch)));
        surface.of_part.extend(bone_map.head.and_then(|head| Some((Part::Head, *surface.of_bone.get(&head)?))));
        surface.solids = solids(rig, skin, &flesh);
        surface.clearances = surface.find_clearances(rig);
        surface
    }

    pub fn solid(&self, bone: usize) -> Option<usize> {
        self.solids.iter().position(|solid| solid.bone == bone)
    }

    pub(super) fn ankle_height(&self, rig: &Rig, neutral: &[Rigid]) -> f32 {
        let mut standing = neutral.to_vec();
        rig.connect(&mut standing);
        let legs = rig.bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Leg);
        mean(legs.map(|(index, leg)| {
            leg.tip_in(&standing).y - self.patches[self.of_part[&Part::End(index)]].lowest(&standing, UP)
        }))
    }
}

/// The vertices that make each bone's shape. A helmet is part of the head, but a cape is no part of the back.
pub(super) fn flesh_by_bone<'a>(rig: &Rig, skin: &'a Skin) -> Vec<Vec<&'a Vertex>> {
    let mut flesh = vec![Vec::new(); rig.bones.len()];
    for vertex in &skin.vertices {
        if let Some(bone) = vertex.bone.filter(|_| vertex.is_body || vertex.bone == rig.bone_map.head) {
            flesh[bone].push(vertex);
        }
    }
    for bone in rig.bone_map.trunk() {
        let own = || {
            flesh[bone]
                .iter()
                .filter(|vertex| vertex.joint == rig.bones[bone].joint && vertex.is_body)
                .map(|vertex| vertex.place)
        };
        let (low, high) = own().fold((Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN)), |(low, high), place| {
            (low.inf(&place), high.sup(&place))
        });
        if own().next().is_some() {
            let middle = (low + high) / 2.0;
            let half = (high - low) / 2.0;
            let reach = half.add_scalar((WORN - 1.0) * half.max());
            flesh[bone].retain(|vertex| (vertex.place - middle).abs() <= reach);
        }
    }
    flesh
}

fn solids(rig: &Rig, skin: &Skin, flesh: &[Vec<&Vertex>]) -> Vec<Solid> {
    let solid = |bone: usize, places: &mut dyn Iterator<Item = Vec3>| {
        let bone_from_stage = Affine::from(rig.rest[bone].inverse());
        Solid::around(bone, &places.map(|place| bone_from_stage.point(place)).collect::<Vec<_>>())
    };
    let places = |bone: usize| flesh[bone].iter().map(|vertex| vertex.place);
    let column: Vec<usize> = [rig.bone_map.hips]
        .iter()
        .chain(&rig.bone_map.spine)
        .copied()
        .filter(|&bone| !flesh[bone].is_empty())
        .collect();
    // A slice of the trunk is drawn out into its neighbours, so that the way out of it is never into them.
    let core: Vec<Vec3> =
        [column.first(), column.last()].into_iter().flatten().map(|&bone| centroid(places(bone))).collect();
    let mut solids: Vec<Solid> =
        column.iter().filter_map(|&bone| solid(bone, &mut places(bone).chain(core.iter().copied()))).collect();
    let thighs = rig.bone_map.limbs_of(LimbKind::Leg).map(|leg| leg.upper);
    let others = rig.bone_map.neck.iter().copied().chain(rig.bone_map.head).chain(thighs);
    solids.extend(others.filter_map(|bone| solid(bone, &mut places(bone))));
    for limb in rig.bone_map.limbs.iter().filter(|limb| limb.end.is_some()) {
        let is_firm = |vertex: &&Vertex| limb.kind == LimbKind::Leg || vertex.bone == limb.end;
        solids.extend(solid(
            limb.last(),
            &mut skin.of_end(rig, limb).into_iter().filter(is_firm).map(|vertex| vertex.place),
        ));
    }
    solids
}

/// A long bone as a row of balls. Its outermost vertices are all at its ends, and would let its middle pass through things.
fn balls(rig: &Rig, bone: usize, tip: Vec3, flesh: &[&Vertex]) -> impl Iterator<Item = Patch> + use<> {
    let rest = rig.rest[bone];
    let mut radii = [const { Vec::new() }; PIECES];
    for vertex in flesh {
        let (nearest, along) = nearest_on_segment(vertex.place, rest.translation, tip);
        radii[((along * PIECES as f32) as usize).min(PIECES - 1)].push((vertex.place - nearest).norm());
    }
    // A coarse mesh has no vertices in the middle of a bone.
    let overall = median(radii.concat());
    let centre = move |ball: usize| rest.inverse().point(tip) * (ball as f32 + 0.5) / PIECES as f32;
    let ball = move |(ball, radii)| Some(Patch::rigid(bone, &[centre(ball)], median(radii).or(overall)?));
    radii.into_iter().enumerate().filter_map(ball)
}

/// A sole or a palm for a limb that has no skin.
fn bare_end(rig: &Rig, limb: &Limb) -> Patch {
    let bone = limb.last();
    let scale = rig.leg_length() / standard::LEG;
    let points = match (limb.kind, limb.end) {
        (LimbKind::Leg, Some(_)) => {
            let depth = UP * rig.rest[bone].translation.y;
            let ball =
                limb.toes.map_or(FORWARD * standard::BALL_LENGTH * scale, |toes| horizontal(rig.bones[toes].offset));
            [ball - depth, -FORWARD * standard::HEEL_LENGTH * scale - depth]
        }
        (LimbKind::Leg, None) => [limb.tip; 2],
        (LimbKind::Arm, _) => [0.0, standard::PALM_LENGTH]
            .map(|reach| limb.tip + (limb.along() * reach - UP * standard::PALM_RADIUS) * scale),
    };
    Patch::rigid(bone, &points, 0.0)
}

/// Turns vertices into patches.
struct PatchBuilder<'a> {
    model: &'a Model,
    rig: &'a Rig,
    carriers: &'a [Option<usize>],
    stage: &'a Stage,
    palettes: Vec<Vec<Affine>>,
}

impl PatchBuilder<'_> {
    fn outermost(&self, bone: usize, vertices: &[&Vertex]) -> Option<Patch> {
        self.patch(bone, &outer(vertices, directions(DIRECTIONS), POINTS))
    }

    /// The patch of the seat. The fold under the buttocks is hollow at rest, and is what a sitter rests on.
    fn seat(&self, vertices: &[&Vertex]) -> Option<Patch> {
        let Rig { bone_map, rest, .. } = self.rig;
        let seated = |vertex: &&Vertex| {
            let mesh = &self.model.meshes[vertex.mesh as usize];
            let share = |influence: &Influence| {
                let carrier = self.carriers[mesh.bones[influence.bone as usize].joint];
                let thigh = bone_map.limbs_of(LimbKind::Leg).find(|leg| Some(leg.upper) == carrier);
                let socket = thigh.map_or(vertex.place, |leg| rest[leg.upper].translation);
                let turn = about(rest[bone_map.hips].rotation * LEFT, -FRAC_PI_2);
                (socket + turn * (vertex.place - socket)) * influence.weight
            };
            mesh.influences_of(vertex.index as usize).iter().map(share).sum()
        };
        let places: Vec<Vec3> = vertices.iter().map(seated).collect();
        let lowest = extremes(&places, directions(DIRECTIONS).map(|direction| direction - UP * 1.5));
        let mut chosen: Vec<&Vertex> =
            farthest_first(&places, lowest, POINTS / 2).iter().map(|&at| vertices[at]).collect();
        chosen.extend(outer(vertices, directions(DIRECTIONS), POINTS - chosen.len()));
        self.patch(bone_map.hips, &chosen)
    }

    /// The outline of a foot or a hand. Toes and fingers bend, so each of their bones brings outer points of its own.
    fn extremity<'v>(&self, limb: &Limb, vertices: &[&'v Vertex]) -> Vec<&'v Vertex> {
        let on = |bone: usize| vertices.iter().copied().filter(|vertex| vertex.bone == Some(bone)).collect::<Vec<_>>();
        let mut chosen: Vec<&Vertex> = Vec::new();
        if limb.kind == LimbKind::Leg {
            // Most of the points go to the rim of the sole, which is what rolls on the floor.
            let downwards =
                directions(DIRECTIONS).map(|direction| self.rig.rest[limb.last()].rotation * (direction - UP * 1.05));
            chosen.extend(outer(vertices, downwards, POINTS / 2));
            chosen.extend(
                limb.toes
                    .into_iter()
                    .flat_map(|toes| [toes, limb.last()])
                    .flat_map(|bone| outer(&on(bone), directions(DIRECTIONS), POINTS / 8)),
            );
        } else {
            chosen.extend(outer(&on(limb.last()), directions(DIRECTIONS), POINTS / 4));
            for &bone in limb.fingers.iter().flat_map(|finger| &finger.bones) {
                chosen.extend(outer(
                    &on(bone),
                    [UP, -UP].into_iter().map(|side| self.rig.rest[bone].rotation * (limb.along() * 0.7 + side)),
                    2,
                ));
            }
        }
        for vertex in outer(vertices, directions(DIRECTIONS), POINTS) {
            if !chosen.iter().any(|other| other.place == vertex.place) {
                chosen.push(vertex);
            }
        }
        chosen.truncate(POINTS);
        chosen
    }

    /// Cuts some vertices into compact patches, each on the bone of its middle.
    fn pieces(&self, vertices: &[&Vertex]) -> Vec<Patch> {
        let places: Vec<Vec3> = vertices.iter().map(|vertex| vertex.place).collect();
        let seeds = farthest_first(&places, (0..places.len()).collect(), PIECES);
        let piece = |piece: usize| {
            let is_own = |vertex: &&Vertex| {
                greatest(seeds.iter().map(|&seed| -(places[seed] - vertex.place).norm())) == Some(piece)
            };
            let own: Vec<&Vertex> = vertices.iter().copied().filter(is_own).collect();
            let middle = centroid(own.iter().map(|vertex| vertex.place));
            self.patch(own[greatest(own.iter().map(|vertex| -(vertex.place - middle).norm()))?].bone?, &own)
        };
        (0..seeds.len()).filter_map(piece).collect()
    }

    /// The patch of up to [`POINTS`] vertices.
    fn patch(&self, bone: usize, vertices: &[&Vertex]) -> Option<Patch> {
        let (low, high) =
            vertices.iter().map(|vertex| (vertex.place, vertex.place)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)))?;
        let centre = (low + high) / 2.0;
        let radius = vertices.iter().map(|vertex| (vertex.place - centre).norm()).reduce(f32::max)?;
        let mut layers = Vec::<Layer>::new();
        for (point, vertex) in vertices.iter().enumerate() {
            let mesh = &self.model.meshes[vertex.mesh as usize];
            let index = vertex.index as usize;
            for influence in mesh.influences_of(index).iter().filter(|influence| influence.weight > 0.0) {
                let carrier = self.carriers[mesh.bones[influence.bone as usize].joint]
                    .filter(|_| influence.weight > LEAST_LAYER_WEIGHT);
                let carrier = carrier.or(vertex.bone).unwrap_or(bone);
                let place = self
                    .stage
                    .point(self.palettes[vertex.mesh as usize][influence.bone as usize].point(mesh.positions[index]));
                let layer = layers.iter().position(|layer| layer.bone == carrier).unwrap_or_else(|| {
                    layers.push(Layer { bone: carrier, shares: Vec::new() });
                    layers.len() - 1
                });
                let weighted = self.rig.rest[carrier].inverse().point(place) * influence.weight;
                match layers[layer].shares.last_mut() {
                    Some(last) if last.point == point => {
                        (last.weighted, last.weight) = (last.weighted + weighted, last.weight + influence.weight)
                    }
                    _ => layers[layer].shares.push(Share { point, weighted, weight: influence.weight }),
                }
            }
        }
        let centre = self.rig.rest[bone].inverse().point(centre);
        Some(Patch { points: vertices.len(), layers, bone, centre, radius: radius * 1.1, margin: 0.0 })
    }
}

/// Up to `most` of the vertices that are outermost in some directions, well spread.
fn outer<'a>(vertices: &[&'a Vertex], directions: impl Iterator<Item = Vec3>, most: usize) -> Vec<&'a Vertex> {
    let places: Vec<Vec3> = vertices.iter().map(|vertex| vertex.place).collect();
    farthest_first(&places, extremes(&places, directions), most).into_iter().map(|index| vertices[index]).collect()
}
