//! What is measured of a character: the outer vertices of each bone, and the shapes that limbs must stay out of.

use std::f32::consts::TAU;

use super::cloud::{Point, PointCloud, Share};
use super::hull::Hull;
use super::measured_rig::MeasuredRig;
use crate::anatomy::{Limb, LimbKind, Part};
use crate::data::model::Model;
use crate::math::hull::{directions, extremes};
use crate::math::signal::spread;
use crate::math::{Affine, UP, Vec3, horizontal};
use crate::target::{TargetBody, Vertex};

/// A bone's outer vertices are its farthest in this many directions. The trunk's are round and large, so they need
/// the most to find the lowest point; a finger's are small.
const TRUNK_DIRECTIONS: usize = 64;
const LIMB_DIRECTIONS: usize = 24;
const FINGER_DIRECTIONS: usize = 4;
/// A sole also has outer vertices in rings of this many directions, at these slopes from straight down: it rolls on its
/// rim.
const SOLE_RINGS: (usize, [f32; 2]) = (8, [0.08, 0.4]);
/// No more than this many of a bone's vertices are searched, evenly chosen. They are millimetres apart.
const MOST_VERTICES: usize = 1000;
/// A knee or an elbow, and the seat on the thighs, reach this share of the limb's length from their joint.
const JOINT_REACH: f32 = 0.25;
/// The fold under a buttock reaches this share of the leg below its socket, and has this many points.
const FOLD: (f32, usize) = (0.15, 60);
/// Bending and blended weights take skin at most this many times as far from its joint as it is at rest.
const REACH_SLACK: f32 = 1.5;

/// The parts of a character's skin that are measured, worked out once. Bones are those of its rig.
#[derive(Debug, Clone)]
pub struct MeasuredSkin {
    pub(super) rig: MeasuredRig,
    /// The whole skin, each piece with the farthest that it gets from its bone's joint.
    pub(super) pieces: Vec<(PointCloud, f32)>,
    /// The parts that can rest on something.
    pub(super) parts: Vec<(Part, PointCloud)>,
    pub(super) hulls: Vec<Hull>,
    /// The skin that must not penetrate, each piece with the indices of the hulls that it must stay out of.
    pub(super) intruders: Vec<(PointCloud, Vec<usize>)>,
}

/// A character's skin, sorted by bone.
struct SkinByBone<'a> {
    model: &'a Model,
    body: &'a TargetBody,
    /// For each bone, indices of the skin's vertices.
    vertices: Vec<Vec<usize>>,
    /// For each bone, the transform from the stage in the rest pose to its node's space.
    node_from_rest: Vec<Affine>,
}

impl MeasuredSkin {
    pub fn new(model: &Model, body: &TargetBody) -> Self {
        let rig = &body.rig;
        let bone_map = &body.rig.bone_map;
        let measured_rig = MeasuredRig::new(model, body);
        let by_bone = SkinByBone::new(model, body, measured_rig.stage);

        let outer: Vec<Vec<Point>> = (0..rig.bones.len()).map(|bone| by_bone.outer_points(bone)).collect();
        let parts: Vec<(Part, PointCloud)> = bone_map.parts().map(|part| (part, by_bone.part(part, &outer))).collect();
        let ends = parts.iter().filter(|(part, _)| matches!(part, Part::End(_))).map(|(_, cloud)| cloud.clone());
        let inner = bone_map.trunk().chain(bone_map.limbs.iter().flat_map(inner_bones)).chain(bone_map.loose_bones());
        let pieces = inner.map(|bone| by_bone.cloud(bone, outer[bone].clone())).chain(ends);
        let (worn, held) = by_bone.things();
        let pieces = pieces.chain(worn).chain(held.iter().map(|(_, cloud)| cloud.clone()));
        let with_reach = |cloud: PointCloud| {
            let gaps = cloud.points.iter().map(|point| (point.rest - rig.rest[cloud.bone].translation).norm());
            let reach = gaps.fold(0.0, f32::max) * REACH_SLACK;
            (cloud, reach)
        };
        let (hulls, intruders) = by_bone.obstacles(&parts, &held, &outer);
        Self { rig: measured_rig, pieces: pieces.map(with_reach).collect(), parts, hulls, intruders }
    }

    pub(super) fn part(&self, part: Part) -> Option<&PointCloud> {
        self.parts.iter().find(|(other, _)| *other == part).map(|(_, cloud)| cloud)
    }

    /// Every node that a measure reads, with repeats.
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        let clouds = self.pieces.iter().map(|(cloud, _)| cloud).chain(self.parts.iter().map(|(_, cloud)| cloud));
        clouds.flat_map(PointCloud::joints).chain(self.rig.joints())
    }
}

/// A limb's bones above its foot or hand.
fn inner_bones(limb: &Limb) -> impl Iterator<Item = usize> + use<> {
    limb.clavicle.into_iter().chain([limb.upper]).chain(limb.lower)
}

impl<'a> SkinByBone<'a> {
    fn new(model: &'a Model, body: &'a TargetBody, stage: Affine) -> Self {
        let mut vertices = vec![Vec::new(); body.rig.bones.len()];
        for (index, vertex) in body.skin.vertices.iter().enumerate() {
            if let Some(bone) = vertex.bone.filter(|_| vertex.is_body) {
                vertices[bone].push(index);
            }
        }
        let world = model.rest_world();
        let inverse = |joint: usize| (stage * world[joint]).inverse().unwrap_or(Affine::identity());
        let node_from_rest = body.rig.bones.iter().map(|bone| inverse(bone.joint)).collect();
        Self { model, body, vertices, node_from_rest }
    }

    fn places(&self, vertices: &[usize]) -> Vec<Vec3> {
        vertices.iter().map(|&index| self.body.skin.vertices[index].place).collect()
    }

    fn outer_points(&self, bone: usize) -> Vec<Point> {
        let rig = &self.body.rig;
        let is_foot = rig.bone_map.limbs_of(LimbKind::Leg).any(|leg| leg.extremity().any(|other| other == bone));
        let count = match bone {
            _ if bone >= rig.main_bones() => FINGER_DIRECTIONS,
            _ if rig.bone_map.trunk().any(|other| other == bone) => TRUNK_DIRECTIONS,
            _ => LIMB_DIRECTIONS,
        };
        let (around, slopes) = SOLE_RINGS;
        let ring = |slope: f32| {
            let angles = (0..around).map(move |step| (TAU * step as f32 / around as f32).sin_cos());
            angles.map(move |(sin, cos)| Vec3::new(sin * slope, -1.0, cos * slope))
        };
        let sole = slopes.into_iter().flat_map(ring).chain([-UP]).filter(|_| is_foot);
        let vertices = if is_foot { self.vertices[bone].clone() } else { thinned(&self.vertices[bone]) };
        let outer = extremes(&self.places(&vertices), directions(count).chain(sole));
        outer.into_iter().map(|index| Point::of_vertex(self.model, &self.body.skin.vertices[vertices[index]])).collect()
    }

    /// What the trunk and the head wear, and what each hand holds.
    fn things(&self) -> (Vec<PointCloud>, Vec<(Part, PointCloud)>) {
        let (body, bone_map) = (self.body, &self.body.rig.bone_map);
        let cloud = |bone: usize, is_own: &dyn Fn(&Vertex) -> bool| {
            let own: Vec<&Vertex> = body.skin.vertices.iter().filter(|vertex| is_own(vertex)).collect();
            // Each mesh has its own outer points, since a hull around a sword and a shield would be mostly air.
            let outer = own.chunk_by(|a, b| a.mesh == b.mesh).flat_map(|mesh| {
                let places: Vec<Vec3> = mesh.iter().map(|vertex| vertex.place).collect();
                extremes(&places, directions(LIMB_DIRECTIONS))
                    .into_iter()
                    .map(|at| Point::of_vertex(self.model, mesh[at]))
            });
            Some(self.cloud(bone, outer.collect())).filter(|cloud| cloud.is_surface)
        };
        let held = |arm: usize| {
            Some((Part::End(arm), cloud(bone_map.limbs[arm].last(), &|vertex| body.holder(vertex) == Some(arm))?))
        };
        let worn = |bone: usize| cloud(bone, &|vertex| !vertex.is_body && vertex.bone == Some(bone));
        (bone_map.trunk().filter_map(worn).collect(), (0..bone_map.limbs.len()).filter_map(held).collect())
    }

    /// A point that is fixed to a bone.
    fn fixed(&self, bone: usize, rest: Vec3) -> Point {
        let joint = self.body.rig.bones[bone].joint;
        let offset = self.node_from_rest[bone].point(rest).into();
        Point { rest, terms: vec![Share { joint, offset, weight: 1.0 }] }
    }

    /// The points, or the bone's joint if there are none.
    fn cloud(&self, bone: usize, points: Vec<Point>) -> PointCloud {
        let is_surface = !points.is_empty();
        let joint = || vec![self.fixed(bone, self.body.rig.rest[bone].translation)];
        PointCloud { bone, points: if is_surface { points } else { joint() }, is_surface }
    }

    fn part(&self, part: Part, outer: &[Vec<Point>]) -> PointCloud {
        let (bone_map, rest) = (&self.body.rig.bone_map, &self.body.rig.rest);
        let of = |bones: Vec<usize>| bones.into_iter().flat_map(|bone| &outer[bone]).cloned();
        let near = |limb: &Limb, joint: Vec3| {
            let reach = JOINT_REACH * limb.length_in(rest);
            of([limb.upper].into_iter().chain(limb.lower).collect())
                .filter(move |point| (point.rest - joint).norm() < reach)
        };
        match part {
            Part::End(limb) => {
                let limb = &bone_map.limbs[limb];
                let mut points: Vec<Point> = of(limb.extremity().filter(|_| limb.end.is_some()).collect()).collect();
                if points.is_empty() {
                    // A stump stands in: the half of the last long bone that is nearer the tip.
                    let stump = limb.lower.unwrap_or(limb.upper);
                    let tip = limb.tip_in(rest);
                    let is_far =
                        |point: &Point| (point.rest - tip).norm() < (point.rest - rest[stump].translation).norm();
                    points.extend(of(vec![stump]).filter(is_far));
                }
                if points.is_empty() { self.bare_end(limb) } else { self.cloud(limb.last(), points) }
            }
            Part::Middle(limb) => {
                let limb = &bone_map.limbs[limb];
                self.cloud(limb.lower.unwrap_or(limb.upper), near(limb, limb.points_in(rest)[1]).collect())
            }
            Part::Seat => {
                let thighs = bone_map.limbs_of(LimbKind::Leg).flat_map(|leg| near(leg, rest[leg.upper].translation));
                // What a sitter rests on is hollow at rest, and so has no outer points.
                let folds = bone_map.limbs_of(LimbKind::Leg).flat_map(|leg| {
                    let socket = rest[leg.upper].translation;
                    let all = [bone_map.hips, leg.upper].into_iter().flat_map(|bone| &self.vertices[bone]);
                    let is_in_fold = |vertex: &&Vertex| {
                        let offset = rest[bone_map.hips].rotation.inverse() * (vertex.place - socket);
                        offset.z < 0.0 && (0.0..FOLD.0 * leg.length_in(rest)).contains(&-offset.y)
                    };
                    let fold: Vec<&Vertex> =
                        all.map(|&index| &self.body.skin.vertices[index]).filter(is_in_fold).collect();
                    spread(fold.len(), FOLD.1).map(move |index| Point::of_vertex(self.model, fold[index]))
                });
                self.cloud(bone_map.hips, of(vec![bone_map.hips]).chain(thighs).chain(folds).collect())
            }
            Part::Back => {
                let clavicles = bone_map.limbs.iter().filter_map(|limb| limb.clavicle);
                self.cloud(bone_map.chest(), of(bone_map.spine.iter().copied().chain(clavicles).collect()).collect())
            }
            Part::Head => {
                let head = bone_map.head.unwrap_or(bone_map.chest());
                self.cloud(head, outer[head].clone())
            }
        }
    }

    /// The joints of a foot or a hand without skin. The rest pose stands on the floor, so a sole is under its joints.
    fn bare_end(&self, limb: &Limb) -> PointCloud {
        let rest = &self.body.rig.rest;
        let is_foot = limb.kind == LimbKind::Leg;
        let point = |bone: usize| {
            let joint = if bone == limb.last() { limb.tip_in(rest) } else { rest[bone].translation };
            self.fixed(bone, if is_foot { horizontal(joint) } else { joint })
        };
        PointCloud { bone: limb.last(), points: limb.extremity().map(point).collect(), is_surface: is_foot }
    }

    fn hull(&self, bone: usize) -> Option<Hull> {
        // A tail or a plait hangs on joints of its own, and a hull around it would be mostly air.
        let joint = self.body.rig.bones[bone].joint;
        let all = thinned(&self.vertices[bone]);
        let own: Vec<usize> =
            all.iter().copied().filter(|&index| self.body.skin.vertices[index].joint == joint).collect();
        let hull = |vertices: &[usize]| Hull::new(&self.places(vertices), joint, self.node_from_rest[bone]);
        hull(&own).or_else(|| hull(&all))
    }

    /// The hulls, and the clouds that must stay out of them.
    fn obstacles(
        &self,
        parts: &[(Part, PointCloud)],
        held: &[(Part, PointCloud)],
        outer: &[Vec<Point>],
    ) -> (Vec<Hull>, Vec<(PointCloud, Vec<usize>)>) {
        let bone_map = &self.body.rig.bone_map;
        let legs = || bone_map.limbs_of(LimbKind::Leg);
        let core: Vec<usize> = bone_map.trunk().chain(legs().map(|leg| leg.upper)).collect();
        let feet: Vec<usize> = legs().flat_map(|leg| leg.end.into_iter().chain(leg.toes)).collect();
        let (bones, hulls): (Vec<usize>, Vec<Hull>) =
            core.iter().chain(&feet).filter_map(|&bone| Some((bone, self.hull(bone)?))).unzip();

        let mut intruders = Vec::new();
        for (part, end) in parts {
            let Part::End(limb) = *part else { continue };
            let limb = &bone_map.limbs[limb];
            let is_obstacle = |bone: usize| match limb.kind {
                LimbKind::Arm => core.contains(&bone),
                LimbKind::Leg => feet.contains(&bone) && limb.extremity().all(|own| own != bone),
            };
            let obstacles: Vec<usize> = (0..hulls.len()).filter(|&hull| is_obstacle(bones[hull])).collect();
            let forearm = limb.lower.filter(|_| limb.kind == LimbKind::Arm);
            let clouds = forearm.map(|bone| self.cloud(bone, outer[bone].clone())).into_iter().chain([end.clone()]);
            let clouds = clouds.chain(held.iter().filter(|thing| thing.0 == *part).map(|thing| thing.1.clone()));
            intruders.extend(clouds.filter(|_| !obstacles.is_empty()).map(|cloud| (cloud, obstacles.clone())));
        }
        (hulls, intruders)
    }
}

fn thinned(vertices: &[usize]) -> Vec<usize> {
    spread(vertices.len(), MOST_VERTICES).map(|index| vertices[index]).collect()
}
