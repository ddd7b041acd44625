//! The `HIERARCHY` section: joints, their offsets and their channels.

use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::Vec3;

use super::scanner::Scanner;
use super::warning;

/// The most joints in a take. A body with fingers and a face has a few hundred.
const MAX_JOINTS: usize = 10_000;
/// The longest chain of joints. A fingertip is about twenty deep, and a rope a few hundred.
const MAX_DEPTH: usize = 1_000;
/// The most channels on a joint: position, rotation and scale, on three axes each.
const MAX_CHANNELS: usize = 9;
/// The longest name, in bytes. Each End Site copies its parent's, so this bounds their memory.
const MAX_NAME_BYTES: usize = 1_000;

pub(super) struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub offset: Vec3,
    pub channels: Vec<Channel>,
    pub is_tip: bool,
}

/// What one column of the motion holds.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub property: Property,
    /// 0, 1 or 2 for X, Y or Z.
    pub axis: usize,
    pub column: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Property {
    Position,
    Rotation,
    Scale,
}

impl Property {
    pub fn name(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::Rotation => "rotation",
            Self::Scale => "scale",
        }
    }
}

/// Reads the joints, parents first, up to and including the word `MOTION`. A skeleton alone may lack that.
pub(super) fn read(scanner: &mut Scanner, warnings: &mut Vec<Warning>) -> Result<Vec<Joint>> {
    skip_title(scanner)?;
    let mut joints: Vec<Joint> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut columns = 0;
    loop {
        let word = scanner.word();
        match (word.to_ascii_uppercase().as_str(), open.last().copied()) {
            ("ROOT" | "JOINT", parent) => {
                let name = scanner.name().to_owned();
                open.push(joints.len());
                joints.push(open_joint(scanner, name, parent, false)?);
            }
            ("END" | "ENDSITE" | "END_SITE", Some(parent)) => {
                scanner.name();
                open.push(joints.len());
                joints.push(open_joint(scanner, format!("{}/end", joints[parent].name), Some(parent), true)?);
            }
            ("OFFSET", Some(joint)) => {
                joints[joint].offset = Vec3::new(scanner.number()?, scanner.number()?, scanner.number()?);
            }
            ("CHANNELS", Some(joint)) if joints[joint].channels.is_empty() => {
                joints[joint].channels = channels(scanner, columns)?;
                columns += joints[joint].channels.len();
            }
            ("}", Some(_)) => drop(open.pop()),
            ("", None) | ("MOTION", _) if !joints.is_empty() => break,
            (_, Some(_)) => return Err(scanner.unexpected(word, "a JOINT, an End Site or a closing brace")),
            (_, None) => return Err(scanner.unexpected(word, if joints.is_empty() { "ROOT" } else { "MOTION" })),
        }
        check_limits(joints.len(), open.len()).map_err(|error| error.at(scanner.place()))?;
    }
    if !open.is_empty() {
        warnings.push(warning("the hierarchy lacks a closing brace, so some joints may have the wrong parent"));
    }
    Ok(joints)
}

/// Moves past the first line that starts with `HIERARCHY`. A file may also begin at its `ROOT`.
fn skip_title(scanner: &mut Scanner) -> Result<()> {
    let mut ahead = *scanner;
    loop {
        match ahead.word() {
            "" => break,
            word if word.eq_ignore_ascii_case("HIERARCHY") => {
                *scanner = ahead;
                return Ok(());
            }
            _ => ahead.skip_line(),
        }
    }
    if scanner.clone().accept("ROOT") {
        return Ok(());
    }
    Err(Error::malformed("this is not a BVH file: it has no HIERARCHY section").with_help("export the take as BVH"))
}

fn open_joint(scanner: &mut Scanner, name: String, parent: Option<usize>, is_tip: bool) -> Result<Joint> {
    if name.len() > MAX_NAME_BYTES {
        let error = scanner.error(format!("a joint's name is longer than {MAX_NAME_BYTES} bytes"));
        return Err(error.with_help("check that an opening brace follows the name"));
    }
    match scanner.word() {
        "{" => Ok(Joint { name, parent, offset: Vec3::zeros(), channels: Vec::new(), is_tip }),
        word => Err(scanner.unexpected(word, "an opening brace")),
    }
}

fn channels(scanner: &mut Scanner, first_column: usize) -> Result<Vec<Channel>> {
    let word = scanner.word();
    let count = word.parse().ok().filter(|&count: &usize| count <= MAX_CHANNELS);
    let count =
        count.ok_or_else(|| scanner.unexpected(word, &format!("a count of at most {MAX_CHANNELS} channels")))?;
    (first_column..first_column + count)
        .map(|column| {
            let word = scanner.word();
            channel(word, column).ok_or_else(|| scanner.unexpected(word, "a channel such as Xrotation"))
        })
        .collect()
}

fn channel(word: &str, column: usize) -> Option<Channel> {
    let word = word.to_ascii_lowercase();
    let (axis, property) = word.split_at_checked(1)?;
    let properties = [Property::Position, Property::Rotation, Property::Scale];
    let property = properties.into_iter().find(|known| known.name() == property)?;
    Some(Channel { property, axis: "xyz".find(axis)?, column })
}

fn check_limits(joints: usize, depth: usize) -> Result<()> {
    let cause = if joints > MAX_JOINTS {
        format!("there are more than {MAX_JOINTS} joints")
    } else if depth > MAX_DEPTH {
        format!("joints are nested more than {MAX_DEPTH} deep")
    } else {
        return Ok(());
    };
    Err(Error::unsupported(cause).with_help("export only the performer's skeleton"))
}
