//! The spring bones of a VRM avatar: `VRMC_springBone` in version 1, and `secondaryAnimation` in version 0.
//!
//! They are only a hint, so entries that make no sense are left out, and numbers that make none get their defaults.

use retarget_core::data::spring_bones::{Collider, Spring, SpringBones, SpringJoint};
use retarget_core::math::{UP, Vec3, sort_by_rank, unit};
use serde_json::Value;

use super::json::{Json, Object};

/// A number that is larger than this makes no sense in a spring.
const LARGEST: f64 = 1e4;

/// Reads the spring bones of either version. `joints` gives the joint of each node.
pub(super) fn read(json: &Json, joints: &[Option<usize>]) -> SpringBones {
    let Ok(Some(extensions)) = json.member::<Object>("extensions") else { return SpringBones::default() };
    let reader = Reader { joints };
    let old = || extensions.get::<Object>("VRM")?.get("secondaryAnimation");
    let new = extensions.get("VRMC_springBone").map(|table| reader.version_1(&table));
    new.or_else(|| Some(reader.version_0(&old()?))).unwrap_or_default()
}

struct Reader<'a> {
    joints: &'a [Option<usize>],
}

impl Reader<'_> {
    fn version_1(&self, table: &Value) -> SpringBones {
        let mut colliders = Vec::new();
        let mut add = |entry: &Value| {
            let (sphere, capsule) = (&entry["shape"]["sphere"], &entry["shape"]["capsule"]);
            let (shape, tail) = if sphere.is_object() { (sphere, "offset") } else { (capsule, "tail") };
            let ends = ["offset", tail].map(|key| vector(&shape[key]).unwrap_or_default());
            colliders.push(Collider { joint: self.joint(&entry["node"])?, ends, radius: size(&shape["radius"])? });
            Some(colliders.len() - 1)
        };
        let places: Vec<Option<usize>> = list(&table["colliders"]).map(&mut add).collect();
        let group = |group: &Value| list(&group["colliders"]).filter_map(|at| *places.get(index(at)?)?).collect();
        let groups: Vec<Vec<usize>> = list(&table["colliderGroups"]).map(group).collect();
        let spring = |entry: &Value| {
            let joint = |joint: &Value| self.spring_joint(&joint["node"], joint, "stiffness");
            let joints: Vec<SpringJoint> = list(&entry["joints"]).filter_map(joint).collect();
            (joints.len() > 1).then(|| self.spring(entry, joints, &groups))
        };
        SpringBones { springs: list(&table["springs"]).filter_map(spring).collect(), colliders }
    }

    fn version_0(&self, table: &Value) -> SpringBones {
        let mut colliders = Vec::new();
        let mut group = |group: &Value| {
            let first = colliders.len();
            colliders.extend(list(&group["colliders"]).filter_map(|sphere| {
                let ends = [vector(&sphere["offset"]).unwrap_or_default(); 2];
                Some(Collider { joint: self.joint(&group["node"])?, ends, radius: size(&sphere["radius"])? })
            }));
            (first..colliders.len()).collect()
        };
        let groups: Vec<Vec<usize>> = list(&table["colliderGroups"]).map(&mut group).collect();
        let mut springs = Vec::new();
        for entry in list(&table["boneGroups"]) {
            // VRM 0 really spells the key `stiffiness`.
            let roots = list(&entry["bones"]).filter_map(|node| self.spring_joint(node, entry, "stiffiness"));
            springs.extend(roots.map(|root| self.spring(entry, vec![root], &groups)));
        }
        SpringBones { springs, colliders }
    }

    fn spring(&self, entry: &Value, joints: Vec<SpringJoint>, groups: &[Vec<usize>]) -> Spring {
        let groups = list(&entry["colliderGroups"]).filter_map(|at| groups.get(index(at)?));
        let mut colliders: Vec<usize> = groups.flatten().copied().collect();
        sort_by_rank(&mut colliders, |&collider| collider);
        colliders.dedup();
        Spring { joints, centre: self.joint(&entry["center"]), colliders }
    }

    fn spring_joint(&self, node: &Value, settings: &Value, stiffness: &str) -> Option<SpringJoint> {
        let down = vector(&settings["gravityDir"]).map_or(-UP, unit);
        Some(SpringJoint {
            joint: self.joint(node)?,
            stiffness: size(&settings[stiffness]).unwrap_or(1.0),
            gravity: down * number(&settings["gravityPower"]).unwrap_or(0.0),
            drag: size(&settings["dragForce"]).unwrap_or(0.5).min(1.0),
            radius: size(&settings["hitRadius"]).unwrap_or(0.0),
        })
    }

    fn joint(&self, node: &Value) -> Option<usize> {
        *self.joints.get(index(node)?)?
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn number(value: &Value) -> Option<f32> {
    value.as_f64().filter(|number| number.abs() <= LARGEST).map(|number| number as f32)
}

fn size(value: &Value) -> Option<f32> {
    number(value).filter(|&number| number >= 0.0)
}

/// Reads a vector. Version 0 writes one as an object, in Unity's axes: Z points the other way.
fn vector(value: &Value) -> Option<Vec3> {
    match value {
        Value::Array(_) => Some(Vec3::new(number(&value[0])?, number(&value[1])?, number(&value[2])?)),
        Value::Object(_) => {
            let [x, y, z] = ["x", "y", "z"].map(|axis| number(&value[axis]).unwrap_or(0.0));
            Some(Vec3::new(x, y, -z))
        }
        _ => None,
    }
}
