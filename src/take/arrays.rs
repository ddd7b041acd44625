//! A take that a program has in arrays, and not in a file.

use retarget_core::data::clip::RawTake;
use retarget_core::data::model::{Model, NodeSpec};
use retarget_core::data::points::Points;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::rotation::normalized;
use retarget_core::math::{Trs, Vec3};
use retarget_formats::StoredTake;
use retarget_formats::arrays::RATES;
use retarget_formats::arrays::smpl::Parameters;
use retarget_formats::sampling::{self, Span};

/// A skeleton and its motion, in any one unit of length and with any axis up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TakeArrays {
    /// The name of each joint. Names help recognition, but may be empty.
    pub names: Vec<String>,
    /// The index of each joint's parent, which must come before it.
    pub parents: Vec<Option<usize>>,
    /// Each joint's place on its parent while no joint is turned.
    pub offsets: Vec<[f32; 3]>,
    /// Frames a second.
    pub rate: f64,
    /// Each joint's rotation on its parent as `[x, y, z, w]`: all joints of the first frame, then of the next.
    pub rotations: Vec<[f32; 4]>,
    /// Local translations that replace the offsets in each frame: for all joints, for the first alone, or for none.
    pub translations: Vec<[f32; 3]>,
}

/// The places of joints or markers, in any one unit of length and with any axis up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PointArrays {
    /// The name of each point, or none. Without names, the layout is told from the number of points.
    pub names: Vec<String>,
    /// The number of points in a frame.
    pub points: usize,
    /// All points of the first frame, then of the next. NaN marks a point that was not seen.
    pub positions: Vec<[f32; 3]>,
    /// Frames a second.
    pub rate: f64,
}

/// The parameters of SMPL, SMPL-H or SMPL-X.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SmplArrays {
    /// The number of joints in a frame: 22 or 24, or with hands 52 or 55.
    pub joints: usize,
    /// Each joint's rotation as an axis times an angle in radians: all joints of the first frame, then of the next.
    pub rotations: Vec<[f32; 3]>,
    /// The body's translation in each frame, in metres. Without any, the travel is worked out from the contacts.
    pub translations: Vec<[f32; 3]>,
    /// Frames a second.
    pub rate: f64,
}

pub(super) fn checked_rate(rate: f64) -> Result<f64> {
    let error =
        || Error::invalid(format!("a take cannot have {rate} frames a second")).with_help("give from 0.5 to 10000");
    RATES.contains(&rate).then_some(rate).ok_or_else(error)
}

impl PointArrays {
    pub(super) fn raw_take(&self) -> Result<RawTake> {
        let Self { names, points, positions, rate } = self;
        if positions.is_empty() || !positions.len().is_multiple_of(*points) || ![0, *points].contains(&names.len()) {
            let cause = format!("{} places and {} names do not suit {points} points", positions.len(), names.len());
            return Err(Error::invalid(cause)
                .with_help("give a place for each point in each frame, and a name for each or none"));
        }
        let place = |&place: &[f32; 3]| {
            Some(Vec3::from(place)).filter(|place| place.sum().is_finite()).unwrap_or(Vec3::repeat(f32::NAN))
        };
        let paths = (0..*points).map(|point| positions[point..].iter().step_by(*points).map(place).collect()).collect();
        let names = (0..*points).map(|point| names.get(point).cloned().unwrap_or_default()).collect();
        Points { names, paths, rate: checked_rate(*rate)? }.into_take()
    }
}

impl SmplArrays {
    pub(super) fn stored_take(&self, warnings: &mut Vec<Warning>) -> Result<StoredTake> {
        let parameters = Parameters::new(self.joints, &self.rotations, &self.translations)?;
        StoredTake::of_parameters(parameters, checked_rate(self.rate)?, warnings)
    }
}

impl TakeArrays {
    pub(super) fn raw_take(&self) -> Result<RawTake> {
        let frames = self.check()?;
        let joints = self.names.len();
        let node = |index: usize| NodeSpec {
            name: self.names[index].clone(),
            parent: self.parents[index],
            index,
            rest: Trs { translation: self.offsets[index].into(), ..Trs::identity() },
            is_bone: true,
        };
        let model = Model::new((0..joints).map(node).collect(), Vec::new(), Vec::new())?;
        let moving = self.translations.len() / frames;
        let span = Span { start: 0.0, duration: (frames - 1) as f64 / self.rate, rate: self.rate };
        let (raw, _) = sampling::poses(&model, span, |time, nodes| {
            let frame = (time * self.rate).round() as usize;
            for (node, &rotation) in nodes.iter_mut().zip(&self.rotations[frame * joints..]) {
                node.rotation = normalized(rotation.into());
            }
            for (node, &translation) in nodes.iter_mut().zip(&self.translations[frame * moving..][..moving]) {
                node.translation = translation.into();
            }
        })?;
        Ok(raw)
    }

    /// Returns the number of frames, if the arrays agree with each other.
    fn check(&self) -> Result<usize> {
        let joints = self.names.len();
        let frames = self.rotations.len() / joints.max(1);
        let is_rotation = |rotation: &[f32; 4]| rotation.iter().map(|part| part * part).sum::<f32>().is_normal();
        let mut places = self.offsets.iter().chain(&self.translations).flatten();
        let checks = [
            (self.parents.len() == joints, "parents", "give one for each name"),
            (self.offsets.len() == joints, "offsets", "give one for each name"),
            (RATES.contains(&self.rate), "rate", "give frames a second, from 0.5 to 10000"),
            (
                frames > 0 && self.rotations.len() == frames * joints,
                "rotations",
                "give one for each joint in each frame",
            ),
            (self.rotations.iter().all(is_rotation), "rotations", "give finite quaternions that are not zero"),
            (
                [0, frames, frames * joints].contains(&self.translations.len()),
                "translations",
                "give one for each joint in each frame, one for each frame, or none",
            ),
            (places.all(|number| number.is_finite()), "offsets or translations", "give finite numbers"),
        ];
        match checks.into_iter().find(|(holds, ..)| !holds) {
            Some((_, array, help)) => Err(Error::invalid(format!("the take's {array} cannot be used")).with_help(help)),
            None => Ok(frames),
        }
    }
}
