//! Reads and writes Biovision Hierarchy (BVH) takes.
//!
//! [`hierarchy`] and [`timing`] read the header through a [`scanner`]. [`rows`] then reads the numbers a block at a
//! time, and [`tracks`] turns each block into translations and rotations while it is still in the cache.
//! [`write`] puts a clip on a [`Hierarchy`].

mod euler;
mod hierarchy;
mod number;
pub(crate) mod outline;
mod rows;
mod scanner;
#[cfg(test)]
mod tests;
mod timing;
mod tracks;
mod write;

use retarget_core::data::clip::{LocalClip, RawTake, Track};
use retarget_core::data::skeleton::Skeleton;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::{Quat, Rigid, Vec3};

use self::hierarchy::{Channel, Joint, Property};
use self::rows::Rows;
use self::scanner::Scanner;
use self::tracks::Tracks;
use crate::sampling::MAX_HOURS;
use crate::{gaps, signature, text};

/// The frames a second of a skeleton that has no motion. Any would do.
const STILL_RATE: f64 = 30.0;

/// The joints of a file, depth first, with their offsets and channels.
pub struct Hierarchy(Vec<Joint>);

/// A joint for a new [`Hierarchy`].
pub struct Node<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    pub offset: Vec3,
    /// The offset of the joint's End Site, which is used only if it has no children.
    pub end: Vec3,
}

/// Reads a take, in the units and axes of its file.
pub fn parse(bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<RawTake> {
    let text = text::decode(bytes);
    let (joints, scanner) = header(&text, warnings)?;
    motion(scanner, &joints, warnings)
}

impl Hierarchy {
    /// Reads a skeleton, and a take on it. If the file has no usable motion, the take is one frame of the zero pose.
    pub fn parse(bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<(Self, RawTake)> {
        let text = text::decode(bytes);
        let (joints, scanner) = header(&text, warnings)?;
        let still =
            || LocalClip { rate: STILL_RATE, frames: 1, tracks: joints.iter().map(|joint| at(joint.offset)).collect() };
        let take = motion(scanner, &joints, &mut Vec::new()).or_else(|_| take_of(&joints, still()))?;
        Ok((Self(joints), take))
    }

    /// A hierarchy of the nodes, which come depth first, with an End Site on each leaf. The tracks come back with a
    /// constant one added for each End Site.
    pub fn with_tracks(nodes: &[Node], tracks: Vec<Track>) -> (Self, Vec<Track>) {
        let mut joints = Vec::new();
        let mut all_tracks = Vec::new();
        let mut places = Vec::new();
        for (index, (node, track)) in nodes.iter().zip(tracks).enumerate() {
            // Most readers end a name at a blank, and expect three rotations on a joint and six channels on the root.
            let name = node.name.replace(|c: char| c <= ' ' || c.is_whitespace() || matches!(c, '{' | '}'), "_");
            let name = if name.is_empty() { format!("joint_{index}") } else { name };
            let positions =
                [0, 1, 2].map(|axis| (Property::Position, axis)).into_iter().filter(|_| node.parent.is_none());
            let all = positions.chain(write::USUAL_ORDER.map(|axis| (Property::Rotation, axis)));
            let channels = all.zip(0..).map(|((property, axis), column)| Channel { property, axis, column }).collect();
            let parent = node.parent.map(|parent| places[parent]);
            places.push(joints.len());
            joints.push(Joint { name, parent, offset: node.offset, channels, is_tip: false });
            all_tracks.push(track);
            if nodes.get(index + 1).is_none_or(|next| next.parent != Some(index)) {
                let name = String::new();
                let parent = Some(places[index]);
                joints.push(Joint { name, parent, offset: node.end, channels: Vec::new(), is_tip: true });
                all_tracks.push(at(node.end));
            }
        }
        (Self(joints), all_tracks)
    }
}

fn at(offset: Vec3) -> Track {
    Track::constant(Rigid::new(offset, Quat::identity()))
}

/// Reads the joints, and returns them with a scanner that stands after them.
fn header<'a>(text: &'a str, warnings: &mut Vec<Warning>) -> Result<(Vec<Joint>, Scanner<'a>)> {
    if let Some(error) = signature::instead_of_bvh(text) {
        return Err(error);
    }
    // Old tools end a file with Ctrl-Z, and interrupted ones with zeros.
    let mut scanner = Scanner::new(text.trim_end_matches(|c: char| c <= ' '));
    Ok((hierarchy::read(&mut scanner, warnings)?, scanner))
}

fn take_of(joints: &[Joint], clip: LocalClip) -> Result<RawTake> {
    let mut skeleton = Skeleton::default();
    for joint in joints {
        skeleton.push(&joint.name, joint.parent, Rigid::new(joint.offset, Quat::identity()))?;
    }
    Ok(RawTake { skeleton, clip, is_tip: joints.iter().map(|joint| joint.is_tip).collect() })
}

fn motion(mut scanner: Scanner, joints: &[Joint], warnings: &mut Vec<Warning>) -> Result<RawTake> {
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
    let mut take = take_of(joints, LocalClip { rate: timing.rate, frames, tracks: tracks.finish() })?;
    if rows.has_gaps {
        gaps::fill(&mut take, warnings)?;
    }
    Ok(take)
}

fn warning(message: impl Into<String>) -> Warning {
    Warning::new(WarningKind::File, message)
}
