//! Writes a clip on a hierarchy as BVH.

use std::fmt::{self, Write};

use nalgebra::Vector3;
use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::math::{Quat, Vec3, rotation};

use super::Hierarchy;
use super::hierarchy::{Joint, Property};
use crate::{euler, seal};

/// The order of the axes of a joint that has none yet: Z, X, Y, which is the one that most readers expect.
pub(super) const USUAL_ORDER: [usize; 3] = [2, 0, 1];
/// A joint without position channels gets them if it strays by more than this share of the skeleton's longest bone.
const STRAYS: f32 = 1e-3;
/// A joint without rotation channels gets them if it turns by more than this, in radians.
const TURNS: f32 = 1e-4;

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
            *angles = euler::nearest(euler::precise(track.rotation(frame)), order, *angles);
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
