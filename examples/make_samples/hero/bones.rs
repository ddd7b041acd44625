//! The hero's armature in its A-pose. As in Blender, a bone runs from a head to a tail along its own Y axis.

use std::sync::LazyLock;

use nalgebra::Isometry3;

use crate::space::{Rotation, SIDES, Vector, aim, roll, vector, yaw};

const ARM_DROP: f64 = 45.0;
const ELBOW_BEND: f64 = 14.0;

/// Name; then the knuckle and each of the three segments, in the space of [`hand_rotation`].
pub const FINGERS: [(&str, Vector, Vector); 5] = [
    ("thumb", vector(0.022, -0.006, 0.022), vector(0.019, -0.003, 0.02)),
    ("index", vector(0.09, 0.0, 0.033), vector(0.026, 0.0, 0.003)),
    ("middle", vector(0.094, 0.0, 0.011), vector(0.028, 0.0, 0.001)),
    ("ring", vector(0.091, 0.0, -0.011), vector(0.026, 0.0, -0.001)),
    ("pinky", vector(0.085, 0.0, -0.032), vector(0.021, 0.0, -0.003)),
];

pub struct Bone {
    pub name: String,
    pub parent: Option<usize>,
    pub head: Vector,
    pub tail: Vector,
}

impl Bone {
    /// 0 is the head and 1 the tail.
    pub fn at(&self, share: f64) -> Vector {
        self.head.lerp(&self.tail, share)
    }

    pub fn direction(&self) -> Vector {
        (self.tail - self.head).normalize()
    }

    /// The bone's Z axis faces forward, or up if the bone itself lies that way.
    pub fn world_from_bone(&self) -> Isometry3<f64> {
        let front = if self.direction().z.abs() > 0.75 { Vector::y() } else { Vector::z() };
        Isometry3::from_parts(self.head.into(), aim([Vector::y(), Vector::z()], [self.direction(), front]))
    }
}

/// Parents come before their children.
pub static BONES: LazyLock<Vec<Bone>> = LazyLock::new(|| {
    let mut bones = Vec::new();
    let middle = |y, z| vector(0.0, y, z);
    add_chain(&mut bones, "", &["root"], &[middle(0.0, 0.0), middle(0.0, -0.3)]);
    let trunk = [0.64, 0.74, 0.88, 1.09, 1.17, 1.49].map(|y| middle(y, 0.0));
    add_chain(&mut bones, "root", &["pelvis", "spine", "chest", "neck", "head"], &trunk);
    let ponytail = [(1.41, -0.14), (1.41, -0.245), (1.31, -0.295), (1.19, -0.29), (1.07, -0.27)];
    let names = [1, 2, 3, 4].map(|number| format!("ponytail.0{number}"));
    add_chain(&mut bones, "head", &names, &ponytail.map(|(y, z)| middle(y, z)));

    let shoulder = vector(0.195, 1.025, 0.0);
    let elbow = shoulder + roll(-ARM_DROP) * Vector::x() * 0.24;
    let wrist = elbow + hand_rotation() * Vector::x() * 0.22;
    let on_hand = |point: Vector| wrist + hand_rotation() * point;
    let arm = [vector(0.04, 1.035, 0.0), shoulder, elbow, wrist, on_hand(Vector::x() * 0.094)];
    let leg =
        [(0.6, 0.0), (0.355, 0.012), (0.115, 0.0), (0.035, 0.125), (0.035, 0.21)].map(|(y, z)| vector(0.098, y, z));
    for side in SIDES {
        let sided = |name: &str| format!("{name}.{}", side.pick("L", "R"));
        let mirror = |point| side.vector(point);
        add_chain(&mut bones, "chest", &["shoulder", "upper_arm", "forearm", "hand"].map(sided), &arm.map(mirror));
        for (name, knuckle, segment) in FINGERS {
            let names = [1, 2, 3].map(|number| sided(&format!("{name}.0{number}")));
            let points = [0.0, 1.0, 2.0, 3.0].map(|segments| mirror(on_hand(knuckle + segment * segments)));
            add_chain(&mut bones, &sided("hand"), &names, &points);
        }
        add_chain(&mut bones, "pelvis", &["thigh", "shin", "foot", "toe"].map(sided), &leg.map(mirror));
    }
    bones
});

/// Of the left hand: X runs to the fingers, Y out of its back and Z to the thumb's side.
pub fn hand_rotation() -> Rotation {
    roll(-ARM_DROP) * yaw(-ELBOW_BEND)
}

pub fn index(name: &str) -> usize {
    BONES.iter().position(|bone| bone.name == name).unwrap_or_else(|| panic!("no bone is named {name}"))
}

pub fn bone(name: &str) -> &'static Bone {
    &BONES[index(name)]
}

/// The right twin of a left bone; any other bone is its own.
pub fn twin(bone: usize) -> usize {
    BONES[bone].name.strip_suffix(".L").map_or(bone, |stem| index(&format!("{stem}.R")))
}

fn add_chain(bones: &mut Vec<Bone>, parent: &str, names: &[impl AsRef<str>], points: &[Vector]) {
    let mut parent = bones.iter().position(|bone| bone.name == parent);
    for (name, ends) in names.iter().zip(points.windows(2)) {
        bones.push(Bone { name: name.as_ref().to_owned(), parent, head: ends[0], tail: ends[1] });
        parent = Some(bones.len() - 1);
    }
}
