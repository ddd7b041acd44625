//! Every vertex of a character at rest, with the joint and the bone that it belongs to.

use crate::anatomy::{Flesh, Limb, Rig};
use crate::data::model::Model;
use crate::math::{Mat3, Vec3};

/// Lighter weights are an exporter's noise, and do not make a joint a bone of the body.
const LEAST_WEIGHT: f32 = 0.05;
/// Lighter weights are rounding, and move nothing that can be seen.
const NO_WEIGHT: f32 = 1e-3;
/// A joint keeps no more neighbours than this, which bounds the work on a head with thousands of hairs.
const MOST_SEAMS: usize = 64;
/// Skin farther than this many limb lengths from a wrist or an ankle, and over this share of the height, is a prop.
const PROP_REACH: (f32, f32) = (0.45, 0.25);
/// Where a limb has no foot or hand, its skin beyond this share of the way to its tip stands in.
const STUMP: f32 = 0.85;

#[derive(Debug, Clone, Default)]
pub struct Skin {
    pub vertices: Vec<Vertex>,
    /// What each joint moves.
    moments: Vec<Moments>,
}

#[derive(Debug, Clone, Copy)]
pub struct Vertex {
    pub mesh: u32,
    pub index: u32,
    pub place: Vec3,
    /// The joint that moves it most.
    pub joint: usize,
    /// The rig's bone that carries that joint; none for what is held or not on the body.
    pub bone: Option<usize>,
    /// False for a rigid thing on a skinned character: a sword, a cape, a helmet.
    pub is_body: bool,
}

/// Sums over the skin that a joint moves. Places are relative to the joint, for precision.
#[derive(Debug, Clone, Default)]
struct Moments {
    origin: Vec3,
    area: f32,
    /// The sums of 1, the place and its outer product, by area and by the square of the weight.
    mass: f32,
    first: Vec3,
    second: Mat3,
    seams: Vec<(usize, f32)>,
    /// Whether some of it is skinned, and not a rigid mesh.
    is_bound: bool,
}

impl Moments {
    fn add(&mut self, place: Vec3, area: f32, weight: f32) {
        let mass = area * weight * weight;
        let offset = place - self.origin;
        self.area += if weight > LEAST_WEIGHT { area * weight } else { 0.0 };
        self.mass += mass;
        self.first += offset * mass;
        self.second += offset * mass * offset.transpose();
    }

    fn flesh(&self) -> Flesh {
        let mass = self.mass.max(f32::MIN_POSITIVE);
        let mean = self.first / mass;
        let covariance = self.second / mass - mean * mean.transpose();
        Flesh { points: Vec::new(), area: self.area, centre: self.origin + mean, covariance, seams: self.seams.clone() }
    }
}

/// Which joints are bones, and not mere holders of meshes.
pub(super) fn bones(model: &Model) -> Vec<bool> {
    let mut bones: Vec<bool> = model.nodes.iter().map(|node| node.is_bone).collect();
    if !bones.contains(&true) {
        // With no skin, every node is a bone, except a mesh that only dresses the node above it.
        let parents = model.skeleton.parents();
        let mut has_mesh = vec![false; bones.len()];
        model.meshes.iter().flat_map(|mesh| &mesh.bones).for_each(|bone| has_mesh[bone.joint] = true);
        bones = (0..bones.len())
            .map(|joint| !has_mesh[joint] || parents[joint].is_none_or(|parent| has_mesh[parent]))
            .collect();
        parents.iter().flatten().for_each(|&parent| bones[parent] = true);
    }
    bones
}

impl Skin {
    pub fn at_rest(model: &Model) -> Self {
        let world = model.rest_world();
        let is_bone = bones(model);
        let count = |skinned| {
            model
                .meshes
                .iter()
                .filter(|mesh| mesh.is_skinned == skinned)
                .map(|mesh| mesh.positions.len())
                .sum::<usize>()
        };
        let is_skinned_character = count(true) > count(false);
        let moments = world.iter().map(|node| Moments { origin: node.translation, ..Moments::default() }).collect();
        let mut skin = Self { vertices: Vec::new(), moments };
        for (mesh, number) in model.meshes.iter().zip(0..) {
            let joints: Vec<Option<usize>> = mesh
                .bones
                .iter()
                .map(|bone| model.skeleton.lineage(bone.joint).find(|&joint| is_bone[joint]))
                .collect();
            skin.vertices.reserve(mesh.positions.len());
            let palette = mesh.palette(&world);
            let places: Vec<Vec3> = (0..mesh.positions.len()).map(|index| mesh.vertex(index, &palette)).collect();
            // A primitive may use only some of the vertices that it shares with others.
            let mut areas = vec![0.0; places.len()];
            let mut is_used = vec![mesh.triangles.is_empty(); places.len()];
            let is_body = mesh.is_skinned || !is_skinned_character;
            let owner =
                |corner: u32| joints[mesh.influences[corner as usize * mesh.influences_per_vertex].bone as usize];
            for corners in &mesh.triangles {
                let [a, b, c] = corners.map(|corner| places[corner as usize]);
                let third = (b - a).cross(&(c - a)).norm() / 6.0;
                corners.iter().for_each(|&corner| areas[corner as usize] += third);
                corners.iter().for_each(|&corner| is_used[corner as usize] = true);
                if let [Some(a), Some(b), Some(c)] = corners.map(owner) {
                    [[a, b], [b, c], [c, a]].into_iter().for_each(|pair| skin.sew(pair, third / 3.0));
                }
            }
            for ((influences, index), (place, area)) in
                mesh.influences.chunks_exact(mesh.influences_per_vertex).zip(0..).zip(places.into_iter().zip(areas))
            {
                let counts = is_used[index as usize] && (place.sum() + area).is_finite();
                let Some(joint) = joints[influences[0].bone as usize].filter(|_| counts) else { continue };
                skin.vertices.push(Vertex { mesh: number, index, place, joint, bone: None, is_body });
                for influence in influences.iter().take_while(|influence| is_body && influence.weight > NO_WEIGHT) {
                    let other = joints[influence.bone as usize].unwrap_or(joint);
                    skin.moments[other].add(place, area, influence.weight);
                    skin.moments[other].is_bound |= mesh.is_skinned;
                    skin.sew([joint, other], area * influences[0].weight * influence.weight);
                }
            }
        }
        skin
    }

    /// Notes that two joints share some area.
    #[inline]
    fn sew(&mut self, [a, b]: [usize; 2], area: f32) {
        for (joint, other) in [(a, b), (b, a)].into_iter().filter(|_| a != b && area.is_finite()) {
            let seams = &mut self.moments[joint].seams;
            match seams.iter().position(|seam| seam.0 == other) {
                Some(known) => seams[known].1 += area,
                None if seams.len() < MOST_SEAMS => seams.push((other, area)),
                None => {}
            }
        }
    }

    /// The evidence that the skin gives about each joint; empty if there is no skin.
    pub(super) fn flesh(&self) -> Vec<Flesh> {
        if !self.moments.iter().any(|moments| moments.area > 0.0) {
            return Vec::new();
        }
        let mut flesh: Vec<Flesh> = self.moments.iter().map(Moments::flesh).collect();
        self.vertices
            .iter()
            .filter(|vertex| vertex.is_body)
            .for_each(|vertex| flesh[vertex.joint].points.push(vertex.place));
        flesh
    }

    pub(super) fn is_weighted(&self, joint: usize) -> bool {
        self.moments[joint].area > 0.0
    }

    /// Whether a joint's inverse bind matrix has any effect.
    pub(super) fn is_bound_to(&self, joint: usize) -> bool {
        self.moments[joint].is_bound
    }

    /// Whether a joint has any weight at all. One of a hundredth draws a spike across a long walk.
    pub(super) fn is_moved_by(&self, joint: usize) -> bool {
        self.moments[joint].mass > 0.0
    }

    /// Gives each vertex its bone, and leaves out what the hands hold.
    pub(super) fn assign(&mut self, rig: &Rig, carriers: &[Option<usize>]) {
        let heights =
            || self.vertices.iter().filter(|vertex| carriers[vertex.joint].is_some()).map(|vertex| vertex.place.y);
        let height = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
        let mut ends = vec![None; rig.bones.len()];
        for limb in &rig.bone_map.limbs {
            let reach = (PROP_REACH.0 * limb.length_in(&rig.rest)).max(PROP_REACH.1 * height);
            let beyond_tip = limb.extremity().filter(|&bone| bone != limb.last() || limb.end.is_some());
            beyond_tip
                .for_each(|bone| ends[bone] = Some((limb.tip_in(&rig.rest), reach, rig.bones[limb.last()].joint)));
        }
        let mut holds_prop = vec![false; carriers.len()];
        for vertex in &mut self.vertices {
            vertex.bone = carriers[vertex.joint];
            if let Some((tip, reach, end)) = vertex.bone.and_then(|bone| ends[bone])
                && (vertex.place - tip).norm() > reach
            {
                holds_prop[vertex.joint] |= vertex.joint != end && vertex.is_body;
                vertex.bone = None;
            }
        }
        self.vertices.iter_mut().filter(|vertex| holds_prop[vertex.joint]).for_each(|vertex| vertex.bone = None);
    }

    /// The body's own vertices on one bone.
    pub(crate) fn of_bone(&self, bone: usize) -> impl Iterator<Item = &Vertex> + Clone {
        self.vertices.iter().filter(move |vertex| vertex.is_body && vertex.bone == Some(bone))
    }

    /// The vertices of a limb's foot or hand with its toes or fingers, or of the stump that stands in.
    pub fn of_end(&self, rig: &Rig, limb: &Limb) -> Vec<&Vertex> {
        let mut is_end = vec![false; rig.bones.len()];
        limb.extremity().for_each(|bone| is_end[bone] = bone != limb.last() || limb.end.is_some());
        let mut found: Vec<&Vertex> = self
            .vertices
            .iter()
            .filter(|vertex| vertex.is_body && vertex.bone.is_some_and(|bone| is_end[bone]))
            .collect();
        if found.is_empty() || limb.end.is_none() {
            let stump = limb.lower.unwrap_or(limb.upper);
            let start = rig.rest[stump].translation;
            let tip = limb.tip_in(&rig.rest);
            found
                .extend(self.of_bone(stump).filter(|vertex| {
                    (vertex.place - start).dot(&(tip - start)) > STUMP * (tip - start).norm_squared()
                }));
        }
        found
    }
}
