//! Reads Biovision Hierarchy (BVH) takes.
//!
//! [`hierarchy`] and [`timing`] read the header through a [`scanner`]. [`rows`] then reads the numbers a block at a
//! time, and [`tracks`] turns each block into translations and rotations while it is still in the cache.

mod euler;
mod hierarchy;
mod number;
mod rows;
mod scanner;
#[cfg(test)]
mod tests;
mod timing;
mod tracks;

use self::rows::Rows;
use self::scanner::Scanner;
use self::tracks::Tracks;
use super::{signature, text};
use crate::clip::{Clip, Recording};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::math::{Quat, Rigid};
use crate::skeleton::Skeleton;

/// The longest take, in hours. Beyond it, single-precision key times are coarser than a millisecond.
const MAX_HOURS: f64 = 4.0;

/// Reads a take, in the units and axes of its file.
pub(crate) fn parse(bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<Recording> {
    let text = text::decode(bytes);
    if let Some(error) = signature::instead_of_bvh(&text) {
        return Err(error);
    }
    // Old tools end a file with Ctrl-Z, and interrupted ones with zeros.
    let mut scanner = Scanner::new(text.trim_end_matches(|c: char| c <= ' '));
    let joints = hierarchy::read(&mut scanner, warnings)?;
    let clip = motion(scanner, &joints, warnings)?;

    let mut skeleton = Skeleton::default();
    for joint in &joints {
        skeleton.push(&joint.name, joint.parent, Rigid::new(joint.offset, Quat::identity()))?;
    }
    Ok(Recording { skeleton, clip, is_tip: joints.iter().map(|joint| joint.is_tip).collect() })
}

fn motion(mut scanner: Scanner, joints: &[hierarchy::Joint], warnings: &mut Vec<Warning>) -> Result<Clip> {
    let width = joints.iter().map(|joint| joint.channels.len()).sum();
    if width == 0 {
        return Err(scanner.error("no joint has any channels").with_help("export the take with its animation"));
    }
    let timing = timing::read(&mut scanner, warnings)?;
    let mut rows = Rows::new(&scanner, width);
    let mut tracks = Tracks::new(joints, timing.declared_frames.unwrap_or(0).min(rows.most_that_fit()));
    while let Some(block) = rows.next_block(warnings)? {
        if (tracks.frames() + block.rows - 1) as f64 / timing.rate > MAX_HOURS * 3600.0 {
            let error = Error::unsupported(format!("the take is longer than {MAX_HOURS} hours"));
            return Err(error.with_help("check its Frame Time, or split it"));
        }
        tracks.extend(&block);
    }

    let frames = tracks.frames();
    if frames == 0 {
        let error = scanner.error(format!("no complete frame of {width} numbers follows the header"));
        return Err(error.with_help("export the take again, with its animation"));
    }
    if let Some(declared) = timing.declared_frames.filter(|&declared| declared != frames) {
        warnings.push(warning(format!("the header declares {declared} frames, but the file holds {frames}")));
    }
    Ok(Clip { rate: timing.rate, frames, tracks: tracks.finish() })
}

fn warning(message: impl Into<String>) -> Warning {
    Warning::new(WarningKind::File, message)
}
