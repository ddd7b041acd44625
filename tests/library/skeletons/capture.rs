//! The sample walk as a table of joints, to be changed and written as BVH again.

use std::fs;
use std::path::{Path, PathBuf};

use nalgebra::{UnitQuaternion as Quat, Vector3};

type Vec3 = Vector3<f32>;

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: String,
    pub offset: Vec3,
    /// Its rotation in each frame. A joint without any has no channels, and is an End Site if it has no name either.
    pub turns: Vec<Quat<f32>>,
    pub places: Vec<Vec3>,
}

#[derive(Clone)]
pub struct Capture {
    pub joints: Vec<Joint>,
    pub frames: usize,
}

impl Capture {
    pub fn walk() -> Self {
        let text = fs::read_to_string("mocap/walk.bvh").unwrap();
        let (hierarchy, motion) = text.split_once("Frame Time:").unwrap();
        let mut walk = Self { joints: Vec::new(), frames: 0 };
        let mut open = vec![""];
        let mut words = hierarchy.split_whitespace();
        while let Some(word) = words.next() {
            match word {
                "ROOT" | "JOINT" => open.extend(words.next()),
                "End" => open.push(""),
                "}" => drop(open.pop()),
                "OFFSET" => {
                    let offset = [(); 3].map(|()| words.next().unwrap().parse().unwrap());
                    walk.add(open[open.len() - 1], open[open.len() - 2], offset);
                }
                _ => {}
            }
        }
        for line in motion.lines().skip(1) {
            let values: Vec<f32> = line.split_whitespace().map(|value| value.parse().unwrap()).collect();
            walk.joints[0].places.push(Vec3::from_row_slice(&values[..3]));
            for (joint, zyx) in walk.joints.iter_mut().filter(|joint| !joint.name.is_empty()).zip(values[3..].chunks(3))
            {
                joint.turns.push(Quat::from_euler_angles(
                    zyx[2].to_radians(),
                    zyx[1].to_radians(),
                    zyx[0].to_radians(),
                ));
            }
            walk.frames += 1;
        }
        walk
    }

    pub fn get(&mut self, name: &str) -> &mut Joint {
        self.joints.iter_mut().find(|joint| joint.name == name).expect(name)
    }

    /// Adds a joint that never turns.
    pub fn add(&mut self, name: &str, parent: &str, offset: impl Into<Vec3>) -> &mut Joint {
        let turns = vec![Quat::identity(); if name.is_empty() { 0 } else { self.frames }];
        self.joints.push(Joint {
            name: name.into(),
            parent: parent.into(),
            offset: offset.into(),
            turns,
            places: Vec::new(),
        });
        self.joints.last_mut().unwrap()
    }

    /// Keeps only the joints that hang from `top`, with that as a root that stays at the origin.
    pub fn part(&self, top: &str) -> Self {
        let mut joints: Vec<Joint> = Vec::new();
        for joint in &self.joints {
            if joint.name == top {
                joints.push(Joint { parent: String::new(), places: vec![Vec3::zeros(); self.frames], ..joint.clone() });
            } else if !joint.parent.is_empty() && joints.iter().any(|kept| kept.name == joint.parent) {
                joints.push(joint.clone());
            }
        }
        Self { joints, frames: self.frames }
    }

    /// Removes a joint with all that hangs from it.
    pub fn remove(&mut self, top: &str) {
        let part = self.part(top).joints;
        let is_in_part = |name: &str| !name.is_empty() && part.iter().any(|joint| joint.name == name);
        self.joints.retain(|joint| !is_in_part(&joint.name) && !is_in_part(&joint.parent));
    }

    /// Puts a joint a share of the way along the bone that ends at `next`.
    pub fn split(&mut self, next: &str, share: f32) {
        let Joint { parent, offset, .. } = self.get(next).clone();
        let name = format!("{parent}Part");
        self.add(&name, &parent, offset * share);
        let next = self.get(next);
        next.parent = name;
        next.offset = offset * (1.0 - share);
    }

    /// Turns a joint's own axes, which changes the zero pose but not the motion.
    pub fn reorient(&mut self, name: &str, turn: Quat<f32>) {
        self.get(name).turns.iter_mut().for_each(|own| *own *= turn);
        for child in self.joints.iter_mut().filter(|joint| joint.parent == name) {
            child.offset = turn.inverse() * child.offset;
            child.turns.iter_mut().for_each(|own| *own = turn.inverse() * *own);
        }
    }

    /// Turns the whole motion, but not the zero pose.
    pub fn tip_over(&mut self, turn: Quat<f32>) {
        let hips = self.get("Hips");
        hips.places.iter_mut().for_each(|place| *place = turn * *place);
        hips.turns.iter_mut().for_each(|own| *own = turn * *own);
    }

    pub fn scale(&mut self, factor: f32) {
        for Joint { offset, places, .. } in &mut self.joints {
            places.iter_mut().chain([offset]).for_each(|place| *place *= factor);
        }
    }

    /// Writes the take with meaningless names, and returns the real ones in the file's order.
    pub fn write(&self, folder: &Path) -> (PathBuf, Vec<String>) {
        let mut text = "HIERARCHY\n".to_owned();
        let mut order = Vec::new();
        self.write_children("", &mut text, &mut order);
        text += &format!("MOTION\nFrames: {}\nFrame Time: 0.0166667\n", self.frames);
        for frame in 0..self.frames {
            for joint in &order {
                if let Some(place) = joint.places.get(frame) {
                    text += &format!("{} {} {} ", place.x, place.y, place.z);
                }
                if let Some([z, y, x]) = joint.turns.get(frame).map(zyx_degrees) {
                    text += &format!("{z} {y} {x} ");
                }
            }
            text += "\n";
        }
        fs::write(folder.join("take.bvh"), text).unwrap();
        (folder.join("take.bvh"), order.iter().map(|joint| joint.name.clone()).collect())
    }

    fn write_children<'a>(&'a self, parent: &str, text: &mut String, order: &mut Vec<&'a Joint>) {
        for joint in self.joints.iter().filter(|joint| joint.parent == parent) {
            let Joint { name, offset, .. } = joint;
            let index = order.len();
            order.push(joint);
            *text += &match (name.as_str(), parent) {
                ("", _) => "End Site".to_owned(),
                (_, "") => format!("ROOT j{index}"),
                _ => format!("JOINT j{index}"),
            };
            *text += &format!("\n{{\nOFFSET {} {} {}\n", offset.x, offset.y, offset.z);
            *text += match (joint.places.is_empty(), joint.turns.is_empty()) {
                (false, _) => "CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation\n",
                (true, false) => "CHANNELS 3 Zrotation Yrotation Xrotation\n",
                (true, true) => "",
            };
            if !name.is_empty() {
                self.write_children(name, text, order);
            }
            *text += "}\n";
        }
    }
}

/// A rotation's angles about Z, Y and X. Each is found from what the one before leaves, so they hold in gimbal lock.
fn zyx_degrees(turn: &Quat<f32>) -> [f32; 3] {
    let left = turn * Vec3::x();
    let z = left.y.atan2(left.x);
    let y = (-left.z).atan2(left.x.hypot(left.y));
    let up = Quat::from_euler_angles(0.0, y, z).inverse() * turn * Vec3::y();
    [z, y, up.z.atan2(up.y)].map(f32::to_degrees)
}
