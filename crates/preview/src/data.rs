//! All that a preview shows, as plain data. Places are in the character's world and units, and times in seconds.

use retarget_core::data::animation::Animation;
use retarget_core::data::appearance::Appearance;
use retarget_core::data::model::Model;
use retarget_core::math::{Rigid, Vec3};
use serde::Serialize;

use crate::Notes;

/// Skin deeper in the floor than this share of the height is marked: a centimetre on an adult.
pub(crate) const SINKING: f32 = 0.006;

/// One character, and its clips.
pub struct Preview<'a> {
    pub title: String,
    /// The character. One without meshes is drawn as its bones.
    pub model: &'a Model,
    pub appearance: Appearance,
    /// The level of the floor, and the character's height above it at rest.
    pub floor: f32,
    pub height: f32,
    /// The level direction that the character faces at rest.
    pub forward: Vec3,
    /// The joint that a camera follows.
    pub focus: usize,
    /// The clips. With none, the rest pose is shown.
    pub acts: Vec<PreviewClip>,
    pub notes: Notes,
}

/// One clip. An animation that the character already had comes with nothing but its keys.
pub struct PreviewClip {
    pub animation: Animation,
    pub duration: f32,
    /// Frames a second, for stepping.
    pub rate: f32,
    /// The plain transfer: the take without its contacts held.
    pub plain: Option<Animation>,
    /// The take without its edits, if it has any.
    pub ghost: Option<Animation>,
    pub pins: Vec<Pin>,
    /// The curves that the edits bend the travel along.
    pub paths: Vec<Vec<Vec3>>,
    pub source: Option<Source>,
    /// The velocity of the floor and its prints, which move under a cycle in place.
    pub belt: Vec3,
    pub marks: Vec<Mark>,
    pub worst: Faults,
    /// A crowd, which is shown in place of the animation.
    pub agents: Vec<Agent>,
    /// The bars round the crowd's obstacles.
    pub fences: Vec<[Vec3; 2]>,
}

/// One copy of the character.
pub struct Agent {
    /// The transform that places the whole copy.
    pub place: Rigid,
    pub animation: Animation,
}

impl PreviewClip {
    /// A clip with nothing but its keys.
    pub fn bare(animation: Animation, duration: f32, rate: f32) -> Self {
        let (plain, ghost, pins, paths, source, belt, marks, worst, agents, fences) = Default::default();
        Self { animation, duration, rate, plain, ghost, pins, paths, source, belt, marks, worst, agents, fences }
    }
}

/// Where an edit holds a joint.
pub struct Pin {
    pub start: f32,
    pub end: f32,
    /// The target in each frame from the start to the end, at the clip's rate.
    pub places: Vec<Vec3>,
}

/// The take as a stick figure, scaled to the character's legs and on its path.
pub struct Source {
    /// The pairs of points that are joined.
    pub sticks: Vec<[usize; 2]>,
    /// The points in each frame, at the clip's rate.
    pub frames: Vec<Vec<Vec3>>,
    /// The figure's height, as a share of the character's.
    pub stature: f32,
}

/// A contact, and the print that it leaves.
#[derive(Clone)]
pub struct Mark {
    /// The part in words, such as `left foot`.
    pub part: String,
    pub start: f32,
    pub end: f32,
    /// Whether the part stays in place, and does not slide on purpose.
    pub stuck: bool,
    /// The joint that touches.
    pub joint: usize,
    /// The middle of the print, on what the part rests on, where the belt has it at time zero.
    pub place: Vec3,
    /// The level offset from the print's middle to its front.
    pub half_length: Vec3,
    pub half_width: f32,
}

/// The faults of a clip that have a worst moment.
#[derive(Clone, Default, Serialize)]
pub struct Faults {
    pub solved: Vec<Moment>,
    /// The faults of the plain transfer, which has its own worst moments.
    pub plain: Vec<Moment>,
}

/// One figure of the quality report, and where it is worst.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    /// The fault in words, such as `sliding`.
    pub fault: String,
    pub unit: &'static str,
    pub value: f32,
    /// Whether the value is a mean over the clip, and not that of this moment.
    pub is_mean: bool,
    pub frame: usize,
    pub bone: String,
}
