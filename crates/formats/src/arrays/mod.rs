//! Finds the motions among the arrays of a [container](crate::containers), by their names, shapes and contents.
//!
//! A motion is [`smpl`] parameters, `posed` joints with rotations, or the bare places of `joints`.

mod joints;
mod posed;
pub mod smpl;

use indexmap::IndexMap;
use retarget_core::data::clip::RawTake;
use retarget_core::data::points::Points;
use retarget_core::error::{Error, ErrorKind, Result};
use retarget_core::wording::{listed, quote};

use self::joints::Reading;
use self::smpl::Parameters;
use crate::containers::{Array, Arrays, Values};

/// The frame rates that a capture can have.
pub const RATES: std::ops::RangeInclusive<f64> = 0.5..=10_000.0;
const RATE_KEYS: &[&str] = &["mocap_framerate", "mocap_frame_rate", "frameRate", "frame_rate", "framerate", "fps"];
/// A prompt names its clip by at most so many letters.
const LONGEST_NAME: usize = 60;

/// The frame rate of a file that has none, and whose it is.
pub type AssumedRate = (f64, &'static str);
const VIDEO: AssumedRate = (30.0, "most video");

/// One motion of a file.
pub(crate) struct Found<'a> {
    pub name: String,
    /// The file's rate, or else the one that is assumed.
    pub rate: Result<f64, AssumedRate>,
    source: Source<'a>,
}

enum Source<'a> {
    Parameters(Result<Parameters>),
    Posed { places: &'a [f32], rotations: &'a [f32], joints: usize },
    Joints { reading: Reading<'a>, motion: usize, frames: usize, names: &'a [String] },
}

#[derive(Clone, Copy)]
struct Numbers<'a> {
    shape: &'a [usize],
    values: &'a [f32],
}

/// The arrays of one dictionary.
#[derive(Default)]
struct Group<'a>(IndexMap<&'a str, &'a Array>);

impl<'a> Numbers<'a> {
    fn of(Array { shape, values }: &'a Array) -> Option<Self> {
        if let Values::Numbers(values) = values { Some(Self { shape, values }) } else { None }
    }

    /// Without the first dimension of a batch of one.
    fn unbatched(self) -> Self {
        Self { shape: self.shape.strip_prefix(&[1]).filter(|shape| shape.len() > 1).unwrap_or(self.shape), ..self }
    }
}

impl<'a> Group<'a> {
    /// The arrays of numbers under some keys, in their order.
    fn numbers(&self, keys: &[&str]) -> impl Iterator<Item = Numbers<'a>> {
        keys.iter().filter_map(|key| Numbers::of(self.0.get(key)?))
    }

    /// The first list of so many texts whose key passes a test.
    fn texts(&self, count: usize, is_wanted: impl Fn(&str) -> bool) -> &'a [String] {
        let texts = |(key, array): (&&str, &&'a Array)| match &array.values {
            Values::Texts(texts) if texts.len() == count && is_wanted(key) => Some(&texts[..]),
            _ => None,
        };
        self.0.iter().find_map(texts).unwrap_or_default()
    }

    fn rate(&self) -> Option<f64> {
        let rate = f64::from(*self.numbers(RATE_KEYS).find_map(|rate| rate.values.first())?);
        // It has been through single precision, often as the inverse of a frame's time.
        Some(if (rate - rate.round()).abs() < 1e-3 { rate.round() } else { rate }).filter(|rate| RATES.contains(rate))
    }

    /// Its motions, each with its name within the group and its producer's rate, and how surely they are any.
    fn motions(&self) -> (Sureness, Vec<(String, AssumedRate, Source<'a>)>) {
        if let Some(parameters) = Parameters::of(self) {
            let rate = if self.0.contains_key("smpl_scaling") { (60.0, "AIST++") } else { VIDEO };
            return (Sureness::Named, vec![(String::new(), rate, Source::Parameters(parameters))]);
        }
        let posed = self.numbers(&["posed_joints"]).next().zip(self.numbers(&["global_rot_mats"]).next());
        if let Some((places, rotations, joints)) = posed.and_then(|(a, b)| Some((a, b, posed::joints(a, b)?))) {
            let each = places.shape[places.shape.len() - 3] * joints * 3;
            let source =
                |(places, rotations)| (String::new(), (30.0, "Kimodo"), Source::Posed { places, rotations, joints });
            return (
                Sureness::Named,
                places.values.chunks(each).zip(rotations.values.chunks(3 * each)).map(source).collect(),
            );
        }
        let (mut best, mut motions) = (Sureness::None, Vec::new());
        for (key, numbers) in self.0.iter().filter_map(|(key, array)| Some((*key, Numbers::of(array)?))) {
            let (sureness, own) = match (Reading::of(numbers), Parameters::of_bare(numbers)) {
                (Some((reading, true)), _) => (Sureness::Shaped, self.of_joints(key, reading)),
                (_, Some(parameters)) => {
                    (Sureness::Shaped, vec![(key.to_owned(), VIDEO, Source::Parameters(Ok(parameters)))])
                }
                (Some((reading, false)), _) => (Sureness::Possible, self.of_joints(key, reading)),
                (None, None) => continue,
            };
            if sureness > best {
                (best, motions) = (sureness, own);
            } else if sureness == best {
                motions.extend(own);
            }
        }
        (best, motions)
    }

    fn of_joints(&self, key: &str, reading: Reading<'a>) -> Vec<(String, AssumedRate, Source<'a>)> {
        let rate = match reading.points {
            22 => (20.0, "HumanML3D"),
            21 => (12.5, "KIT"),
            _ => VIDEO,
        };
        let names = self.texts(reading.points, |key| key.contains("name") || key.contains("label"));
        let prompts = self.texts(reading.motions, |key| key.starts_with("text"));
        let lengths = self.numbers(&["lengths"]).next().map_or(&[][..], |lengths| lengths.values);
        let of_motion = |motion: usize| {
            let name = prompts.get(motion).map_or(key, |prompt| prompt.trim()).chars().take(LONGEST_NAME).collect();
            let frames =
                lengths.get(motion).filter(|&&length| length >= 1.0).map_or(usize::MAX, |&length| length as usize);
            (name, rate, Source::Joints { reading, motion, frames, names })
        };
        (0..reading.motions).map(of_motion).collect()
    }
}

/// Why some arrays are taken for motion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sureness {
    None,
    /// They are points of no known layout.
    Possible,
    /// They have the proportions or the angles of a body.
    Shaped,
    /// They have a producer's names.
    Named,
}

/// The motions of a file. It is an error if there is none.
pub(crate) fn find(arrays: &Arrays) -> Result<Vec<Found<'_>>> {
    let mut groups: IndexMap<&str, Group> = IndexMap::new();
    for (key, array) in arrays {
        let (path, key) = key.rsplit_once('/').unwrap_or(("", key));
        groups.entry(path).or_default().0.insert(key, array);
    }
    let (mut best, mut found) = (None, Vec::new());
    for (path, group) in &groups {
        let (sureness, motions) = group.motions();
        // Estimators also keep the same motion as the camera sees it, and deeper down as their network gave it.
        let is_in_world = path.contains("global") || path.contains("world");
        let rank = Some((sureness, std::cmp::Reverse(path.split_terminator('/').count()), is_in_world));
        if rank > best {
            (best, found) = (rank, Vec::new());
        }
        let stated = group.rate().or_else(|| groups.get("")?.rate());
        found.extend(motions.into_iter().filter(|_| rank == best).map(|(name, assumed, source)| Found {
            name: [*path, &name].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join("/"),
            rate: stated.ok_or(assumed),
            source,
        }));
    }
    if found.is_empty() {
        let help = "give SMPL's poses and trans, joints of the shape (frames, joints, 3), or HumanML3D's vectors";
        return Err(Error::new(ErrorKind::Unrecognised, format!("no motion is found among {}", describe(arrays)))
            .with_help(help));
    }
    Ok(found)
}

/// The arrays of a file with their shapes, for a message.
pub(crate) fn describe(arrays: &Arrays) -> String {
    let one = |(key, Array { shape, .. }): (&String, &Array)| {
        let shape: Vec<String> = shape.iter().map(usize::to_string).collect();
        format!("{} ({})", if key.is_empty() { "one array".to_owned() } else { quote(key) }, shape.join(", "))
    };
    let mut largest: Vec<_> = arrays.iter().collect();
    largest.sort_by_key(|(_, array)| std::cmp::Reverse(array.shape.iter().product::<usize>()));
    if arrays.is_empty() { "its arrays, as it has none".to_owned() } else { listed(largest.into_iter().map(one)) }
}

impl Found<'_> {
    /// The take, whose gaps are still NaN.
    pub fn into_take(self) -> Result<RawTake> {
        let rate = self.rate.unwrap_or_else(|(rate, _)| rate);
        match self.source {
            Source::Parameters(parameters) => parameters?.into_take(rate),
            Source::Posed { places, rotations, joints } => posed::take(places, rotations, joints, rate),
            Source::Joints { reading, motion, frames, names } => {
                let names = (0..reading.points).map(|point| names.get(point).cloned().unwrap_or_default()).collect();
                Points { names, paths: reading.paths(motion, frames), rate }.into_take()
            }
        }
    }
}
