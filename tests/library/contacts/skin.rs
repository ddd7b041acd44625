//! Measures the skin of a puppet in a written file, in centimetres, at each frame and half way to the next.

use std::ops::RangeInclusive;

use crate::motion::most;
use crate::motion::playback::{Playback, Vector, bytes_of, floats};

/// The poses that are measured in a second: two for each frame.
const RATE: f32 = 60.0;

/// The corners of one bone's skin. The three bits of a corner's index say on which side it is along each edge.
type Cuboid = [Vector; 8];

pub struct Skin {
    played: Playback,
    /// Each bone's name, and its skin in each pose.
    bones: Vec<(String, Vec<Cuboid>)>,
}

impl Skin {
    pub fn new(bytes: &[u8]) -> Self {
        let played = Playback::subdivided(bytes, 2);
        let file = gltf::Gltf::from_slice(bytes).unwrap();
        let blob = file.blob.as_deref().unwrap();
        let skin = file.skins().next().unwrap();
        let binds = floats(&skin.inverse_bind_matrices().unwrap(), blob);
        let mesh = file.meshes().next().unwrap().primitives().next().unwrap();
        let positions = floats(&mesh.get(&gltf::Semantic::Positions).unwrap(), blob);
        let joints = bytes_of(&mesh.get(&gltf::Semantic::Joints(0)).unwrap(), blob);

        // A puppet has eight vertices to a bone, each wholly on that bone, and its bind matrices only translate.
        let bone = |(corners, joints): (&[f32], &[u8])| {
            let joint = usize::from(u16::from_le_bytes([joints[0], joints[1]]));
            let name = skin.joints().nth(joint).unwrap().name().unwrap().to_owned();
            let bind = Vector::from_row_slice(&binds[16 * joint + 12..][..3]);
            let corners: Cuboid = std::array::from_fn(|at| Vector::from_row_slice(&corners[3 * at..][..3]) + bind);
            let track = played.track(&name).into_iter();
            let posed =
                track.map(|bone| corners.map(|corner| (bone.rotation * corner + bone.translation.vector) * 100.0));
            (name, posed.collect())
        };
        let bones = positions.chunks(8 * 3).zip(joints.chunks(8 * 4 * size_of::<u16>())).map(bone).collect();
        Self { played, bones }
    }

    fn of(&self, bone: &str, times: &RangeInclusive<f32>) -> &[Cuboid] {
        &self.bones.iter().find(|(name, _)| name == bone).unwrap().1[poses(times)]
    }

    /// The length of a leg from the hip socket to the ankle.
    pub fn leg(&self) -> f32 {
        100.0 * self.played.rest_length("leftUpperLeg", "leftFoot")
    }

    /// The greatest depth of any skin below the floor.
    pub fn sinking(&self) -> f32 {
        most(self.bones.iter().flat_map(|(_, poses)| poses).map(|cuboid| -lowest(cuboid).y))
    }

    /// The farthest that the lowest point of any of some bones is above or below a level.
    pub fn off_level(&self, bones: &[&str], level: f32, times: RangeInclusive<f32>) -> f32 {
        most(bones.iter().flat_map(|bone| self.of(bone, &times)).map(|cuboid| (lowest(cuboid).y - level).abs()))
    }

    /// The farthest that any of some bones slides along the floor. The corner that moves least of those that start
    /// within 2 cm of its lowest counts, so a bone may roll and pivot.
    pub fn slide(&self, bones: &[&str], times: RangeInclusive<f32>) -> f32 {
        let slide = |poses: &[Cuboid]| {
            let start = &poses[0];
            let travel = |corner: usize| most(poses.iter().map(|pose| (pose[corner] - start[corner]).xz().norm()));
            (0..8).filter(|&corner| start[corner].y < lowest(start).y + 2.0).map(travel).fold(f32::MAX, f32::min)
        };
        most(bones.iter().map(|bone| slide(self.of(bone, &times))))
    }

    /// In each pose, the gap between a bone and the nearest of some others. It is negative if the bone is inside.
    fn gaps(&self, bone: &str, others: &[&str], times: &RangeInclusive<f32>) -> Vec<f32> {
        let gap = |(pose, cuboid): (usize, &Cuboid)| {
            others.iter().map(|other| gap(cuboid, &self.of(other, times)[pose])).fold(f32::MAX, f32::min)
        };
        self.of(bone, times).iter().enumerate().map(gap).collect()
    }

    /// The greatest depth of any of some bones in any of some others.
    pub fn depth(&self, bones: &[&str], others: &[&str], times: RangeInclusive<f32>) -> f32 {
        most(bones.iter().flat_map(|bone| self.gaps(bone, others, &times)).map(|gap| -gap))
    }

    /// The farthest that any of some bones is from touching the nearest of some others, whether outside or inside.
    pub fn off_skin(&self, bones: &[&str], others: &[&str], times: RangeInclusive<f32>) -> f32 {
        most(bones.iter().flat_map(|bone| self.gaps(bone, others, &times)).map(f32::abs))
    }

    /// The greatest angle between a direction and the line from one joint to another, in degrees.
    pub fn tilt(&self, joints: [&str; 2], direction: Vector, times: RangeInclusive<f32>) -> f32 {
        let [from, to] = joints.map(|joint| self.played.path(joint));
        most(poses(&times).map(|pose| (to[pose] - from[pose]).angle(&direction).to_degrees()))
    }
}

fn poses(times: &RangeInclusive<f32>) -> RangeInclusive<usize> {
    (times.start() * RATE).round() as usize..=(times.end() * RATE).round() as usize
}

fn lowest(cuboid: &Cuboid) -> Vector {
    cuboid.iter().fold(cuboid[0], |lowest, &corner| if corner.y < lowest.y { corner } else { lowest })
}

/// The least signed distance from a lattice of points in a limb's cuboid to another cuboid.
fn gap(limb: &Cuboid, other: &Cuboid) -> f32 {
    const ACROSS: [f32; 3] = [0.0, 0.5, 1.0];
    const ALONG: [f32; 9] = [0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0];
    let edges = |cuboid: &Cuboid| [1, 2, 4].map(|corner| cuboid[corner] - cuboid[0]);
    let start = limb[0] - other[0].lerp(&other[7], 0.5);
    let [width, height, length] = edges(limb);
    // For each axis of the other cuboid: half its size, and the limb's first corner and edges along that axis.
    let axes = edges(other).map(|edge| {
        let axis = edge.normalize();
        (edge.norm() / 2.0, [start, width, height, length].map(|vector| vector.dot(&axis)))
    });
    let mut least = f32::MAX;
    for u in ACROSS {
        for v in ACROSS {
            for w in ALONG {
                let [x, y, z] = axes.map(|(half, [start, a, b, c])| (start + u * a + v * b + w * c).abs() - half);
                let outside = x.max(0.0).hypot(y.max(0.0)).hypot(z.max(0.0));
                least = least.min(outside + x.max(y).max(z).min(0.0));
            }
        }
    }
    least
}
