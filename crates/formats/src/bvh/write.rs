//! Writes a clip on a hierarchy as BVH.

use std::f64::consts::{PI, TAU};
use std::fmt::{self, Write};

use nalgebra::{UnitQuaternion, Vector3};
use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::math::{Quat, Vec3, rotation};

use super::Hierarchy;
use super::hierarchy::{Joint, Property};
use crate::seal;

/// The order of the axes of a joint that has none yet: Z, X, Y, which is the one that most readers expect.
pub(super) const USUAL_ORDER: [usize; 3] = [2, 0, 1];
/// A joint without position channels gets them if it strays by more than this share of the skeleton's longest bone.
const STRAYS: f32 = 1e-3;
/// A joint without rotation channels gets them if it turns by more than this, in radians.
const TURNS: f32 = 1e-4;
/// The gimbal-lock threshold. Below this cosine of the middle angle, the first and last axes coincide, so the first
/// angle is free.
const LOCKED: f64 = 1e-6;

/// What a joint's columns hold, each with its axis.
type Columns = Vec<(Property, usize)>;

impl Hierarchy {
    /// The text of a file, with a blank [seal]. A joint keeps its channels and their order, and gets more only if its
    /// track needs them.
    pub fn write(&self, clip: &LocalClip) -> String {
        let size = self.0.iter().map(|joint| joint.offset.norm()).fold(0.0, f32::max);
        let columns: Vec<_> =
            self.0.iter().zip(&clip.tracks).map(|(joint, track)| columns(joint, track, size)).collect();
        let mut text = String::new();
        // Writing to a string cannot fail.
        header(&mut text, &self.0, &columns).and_then(|()| motion(&mut text, clip, &columns)).ok();
        text
    }
}

fn columns(joint: &Joint, track: &Track, size: f32) -> Columns {
    let mut columns: Columns = joint.channels.iter().map(|channel| (channel.property, channel.axis)).collect();
    let has_all = |columns: &Columns, property| {
        (0..3).all(|axis| columns.iter().filter(|&&column| column == (property, axis)).count() == 1)
    };
    let strays = track.translations.iter().any(|place| (place - joint.offset).norm() > STRAYS * size);
    if strays && !joint.is_tip && !has_all(&columns, Property::Position) {
        columns.retain(|&(property, _)| property != Property::Position);
        columns.splice(..0, [0, 1, 2].map(|axis| (Property::Position, axis)));
    }
    let turns = track.rotations.iter().any(|&turn| rotation::distance(turn, Quat::identity()) > TURNS);
    if turns && !joint.is_tip && !has_all(&columns, Property::Rotation) {
        columns.retain(|&(property, _)| property != Property::Rotation);
        columns.extend(USUAL_ORDER.map(|axis| (Property::Rotation, axis)));
    }
    columns
}

fn header(text: &mut String, joints: &[Joint], columns: &[Columns]) -> fmt::Result {
    fn close(text: &mut String, open: &mut Vec<usize>, parent: Option<usize>) -> fmt::Result {
        while open.pop_if(|last| Some(*last) != parent).is_some() {
            writeln!(text, "{}}}", "\t".repeat(open.len()))?;
        }
        Ok(())
    }
    writeln!(text, "HIERARCHY")?;
    let mut open = Vec::new();
    for (index, (Joint { name, parent, offset, is_tip, .. }, columns)) in joints.iter().zip(columns).enumerate() {
        close(text, &mut open, *parent)?;
        let indent = "\t".repeat(open.len());
        match parent {
            _ if *is_tip => writeln!(text, "{indent}End Site")?,
            Some(_) => writeln!(text, "{indent}JOINT {name}")?,
            None => writeln!(text, "ROOT {name}")?,
        }
        writeln!(text, "{indent}{{\n{indent}\tOFFSET {:.6} {:.6} {:.6}", offset.x, offset.y, offset.z)?;
        if !is_tip || !columns.is_empty() {
            write!(text, "{indent}\tCHANNELS {}", columns.len())?;
            columns
                .iter()
                .try_for_each(|&(property, axis)| write!(text, " {}{}", ["X", "Y", "Z"][axis], property.name()))?;
            writeln!(text)?;
        }
        open.push(index);
    }
    close(text, &mut open, None)?;
    // The seal brings its own last brace.
    text.truncate(text.len() - "}\n".len());
    text.write_str(seal::BLANK_BVH)
}

fn motion(text: &mut String, clip: &LocalClip, columns: &[Columns]) -> fmt::Result {
    writeln!(text, "Frames: {}\nFrame Time: {:.8}", clip.frames, clip.rate.recip())?;
    let order = |columns: &Columns| {
        let axes = columns.iter().filter(|(property, _)| *property == Property::Rotation);
        let axes: [usize; 3] = axes.map(|&(_, axis)| axis).collect::<Vec<_>>().try_into().ok()?;
        (0..3).all(|axis| axes.contains(&axis)).then_some(axes)
    };
    let orders: Vec<[usize; 3]> = columns.iter().map(|columns| order(columns).unwrap_or(USUAL_ORDER)).collect();
    let mut angles = vec![Vector3::zeros(); columns.len()];
    for frame in 0..clip.frames {
        let mut gap = "";
        for (((track, columns), &order), angles) in clip.tracks.iter().zip(columns).zip(&orders).zip(&mut angles) {
            *angles = euler(track.rotation(frame), order, *angles);
            let place: Vec3 = track.translation(frame);
            for &(property, axis) in columns {
                match property {
                    Property::Position => write!(text, "{gap}{:.6}", place[axis])?,
                    Property::Rotation => write!(text, "{gap}{:.4}", angles[axis].to_degrees())?,
                    Property::Scale => write!(text, "{gap}1")?,
                }
                gap = " ";
            }
        }
        writeln!(text)?;
    }
    Ok(())
}

/// A rotation's Euler angles in radians, indexed by axis. Of all equivalent sets this is the nearest to `previous`, so
/// that a curve editor shows no jumps.
fn euler(turn: Quat, [first, middle, last]: [usize; 3], previous: Vector3<f64>) -> Vector3<f64> {
    let turn = UnitQuaternion::new_normalize(turn.into_inner().cast::<f64>());
    let matrix = turn.to_rotation_matrix();
    let sign = if middle == (first + 1) % 3 { 1.0 } else { -1.0 };
    let sine = -sign * matrix[(middle, last)];
    let cosine = matrix[(last, last)];
    let mut angles = Vector3::zeros();
    angles[first] = if sine.hypot(cosine) < LOCKED { previous[first] } else { sine.atan2(cosine) };
    angles[middle] = (sign * matrix[(first, last)]).atan2(sine.hypot(cosine));
    // The last angle takes up what is left, which stays exact where the first is ill defined.
    let about = |axis: usize| UnitQuaternion::from_scaled_axis(Vector3::ith(axis, angles[axis]));
    let left = (about(first) * about(middle)).inverse() * turn;
    angles[last] = 2.0 * left.coords[last].atan2(left.w);

    let mut flipped = angles.add_scalar(PI);
    flipped[middle] = PI - angles[middle];
    let [plain, flipped] =
        [angles, flipped].map(|angles| (angles - previous).map(|step| step - TAU * (step / TAU).round()));
    previous + if plain.norm() <= flipped.norm() { plain } else { flipped }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_give_the_rotation_in_every_order_without_jumps_even_through_gimbal_lock() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let compose = |angles: Vec3| order.map(|axis| rotation::about(Vec3::ith(axis, 1.0), angles[axis]));
            let compose = |angles: Vec3| compose(angles).into_iter().fold(Quat::identity(), |all, turn| all * turn);
            let mut previous = Vector3::zeros();
            for degrees in 0..500 {
                let mut wanted = Vec3::repeat(0.3);
                wanted[order[1]] = (degrees as f32).to_radians();
                previous = euler(compose(wanted), order, previous);
                assert!(rotation::distance(compose(previous.cast()), compose(wanted)) < 1e-3, "{order:?} {degrees}");
                assert!((previous.cast() - wanted).norm() < 0.01, "{order:?} {degrees}: {previous}");
            }
        }
    }
}
