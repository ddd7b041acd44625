//! Poses as BVH text.

use super::pose::Pose;
use super::skeleton::JOINTS;
use crate::space::Rotation;

pub fn write(poses: &[Pose], frame_time: f64) -> String {
    let mut lines = vec!["HIERARCHY".to_owned()];
    lines.extend(hierarchy(0));
    lines.extend(["MOTION".to_owned(), format!("Frames: {}", poses.len()), format!("Frame Time: {frame_time:.7}")]);

    let mut angles = vec![[0.0; 3]; JOINTS.len()];
    for pose in poses {
        for (joint, angles) in angles.iter_mut().enumerate() {
            *angles = euler_angles(pose.rotations[joint], rotation_order(joint), *angles);
        }
        lines.push(numbers(pose.hips.iter().chain(angles.as_flattened())));
    }
    lines.join("\n") + "\n"
}

fn hierarchy(index: usize) -> Vec<String> {
    let joint = &JOINTS[index];
    let rotations = rotation_order(index).map(|axis| ["Xrotation", "Yrotation", "Zrotation"][axis]).join(" ");
    let (keyword, channels) = match joint.parent {
        None => ("ROOT", "6 Xposition Yposition Zposition"),
        Some(_) => ("JOINT", "3"),
    };
    let mut body = vec![format!("OFFSET {}", numbers(&joint.offset)), format!("CHANNELS {channels} {rotations}")];
    body.extend((0..JOINTS.len()).filter(|&child| JOINTS[child].parent == Some(index)).flat_map(hierarchy));
    if let Some(offset) = &joint.end_site {
        body.extend(block("End Site".to_owned(), &[format!("OFFSET {}", numbers(offset))]));
    }
    block(format!("{keyword} {}", joint.name), &body)
}

fn block(title: String, body: &[String]) -> Vec<String> {
    let indented = body.iter().map(|line| format!("\t{line}"));
    [title, "{".to_owned()].into_iter().chain(indented).chain(["}".to_owned()]).collect()
}

/// ZYX, except at the wrists, where that order would lock under a palm that is flat on the floor.
fn rotation_order(joint: usize) -> [usize; 3] {
    if JOINTS[joint].name.ends_with("Hand") { [0, 1, 2] } else { [2, 1, 0] }
}

/// Of all the angles that give a rotation, those nearest the previous frame's, so that no channel jumps.
fn euler_angles(rotation: Rotation, [i, j, k]: [usize; 3], previous: [f64; 3]) -> [f64; 3] {
    let matrix = rotation.to_rotation_matrix();
    let sign = if (i + 1) % 3 == j { 1.0 } else { -1.0 };
    let first = (-sign * matrix[(j, k)]).atan2(matrix[(k, k)]).to_degrees();
    let second = (sign * matrix[(i, k)]).clamp(-1.0, 1.0).asin().to_degrees();
    let third = (-sign * matrix[(i, j)]).atan2(matrix[(i, i)]).to_degrees();

    let unwind = |angles: [f64; 3]| [0, 1, 2].map(|n| angles[n] - 360.0 * ((angles[n] - previous[n]) / 360.0).round());
    let distance = |angles: [f64; 3]| (0..3).map(|n| (angles[n] - previous[n]).abs()).sum::<f64>();
    let [plain, flipped] = [[first, second, third], [first + 180.0, 180.0 - second, third + 180.0]].map(unwind);
    if distance(plain) <= distance(flipped) { plain } else { flipped }
}

/// Three decimals, without trailing zeros. Adding zero turns -0 into 0.
fn numbers<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    let words = values.into_iter().map(|value| ((value * 1000.0).round() / 1000.0 + 0.0).to_string());
    words.collect::<Vec<_>>().join(" ")
}
