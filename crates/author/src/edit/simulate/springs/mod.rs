//! `springs`: hair, tails, cloth and soft flesh follow the finished motion.

mod choice;
mod swing;

use retarget_core::error::{Result, Warning, WarningKind};
use retarget_core::math::Vec3;
use retarget_core::math::signal::smoothstep;
use serde::Deserialize;

use self::choice::Choice;
use super::Phase;
use crate::draft::authoring::check;
use crate::draft::{Context, Draft};
use crate::edit::{Apply, within};
use crate::physics::springs::parameters::Tuning;

/// The usable values of each key. The last two are on the stage, in metres a second and in metres.
const STIFFNESS: (f32, f32) = (0.0, 100.0);
const DAMPING: (f32, f32) = (0.0, 10.0);
const DRAG: (f32, f32) = (0.0, 100.0);
const GRAVITY: (f32, f32) = (-10.0, 10.0);
const LIMIT: (f32, f32) = (0.0, 180.0);
const STRONGEST_WIND: f32 = 100.0;
const LARGEST_RADIUS: f32 = 0.5;
/// How long hair takes to go limp with the body, in seconds.
const LOOSENING: f32 = 0.3;

/// Swings joints that have no role. If it names none, it takes a VRM's spring bones, or else finds what hangs loose.
///
/// It runs last, wherever it stands among the edits. In a name, `*` stands for any text.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Springs {
    /// Nodes that swing, each with all that it carries.
    pub chains: Vec<String>,
    /// Nodes that swing as cloth, with each chain sewn to its neighbours.
    pub cloth: Vec<String>,
    /// Nodes that shake about their places.
    pub soft: Vec<String>,
    /// Nodes that are left alone, each with all that it carries.
    pub except: Vec<String>,
    /// How firmly the modelled shape is kept: 0 is a rope. 1, if none.
    pub stiffness: Option<f32>,
    /// How soon a swing dies down: at about 1 there is no second one. 0.25, if none.
    pub damping: Option<f32>,
    /// The share of its speed through the air that a bone loses in a second; 2, if none.
    pub drag: Option<f32>,
    /// A factor on gravity; 1, if none.
    pub gravity: Option<f32>,
    /// The mean velocity of the air in the character's world, in metres a second.
    pub wind: [f32; 3],
    /// How far the bones stay from the body and the floor, in metres; as far as their skin is thick, if none.
    pub radius: Option<f32>,
    /// How far a bone may bend on the one before, in degrees; if none, 75, less on a stubby chain and 140 in cloth.
    pub limit: Option<f32>,
}

impl Springs {
    /// Swings these nodes, each with all that it carries.
    pub fn new(chains: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { chains: chains.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Lets all that hangs loose go limp with the body, and leaves it as it was until then.
    pub(crate) fn loosen(draft: &mut Draft, context: &Context) -> Result<()> {
        let choice = Choice::new(&Self::default(), context, &mut draft.swung)?;
        let from = draft.limp_from.unwrap_or(0) as f32;
        let frames = LOOSENING * draft.poses.rate;
        let amount = |frame: usize| smoothstep(from, from + frames, frame as f32);
        swing::swing(draft, context, &choice, &Tuning::default(), Vec3::zeros(), &amount)
    }

    fn tuning(&self, context: &Context) -> Result<Tuning> {
        let checked =
            |key: &str, number: Option<f32>, range| number.map(|number| within(key, number, range)).transpose();
        let radius = checked("radius", self.radius, (0.0, LARGEST_RADIUS / context.length(1.0)))?;
        Ok(Tuning {
            stiffness: checked("stiffness", self.stiffness, STIFFNESS)?,
            damping: checked("damping", self.damping, DAMPING)?,
            drag: checked("drag", self.drag, DRAG)?,
            gravity: checked("gravity", self.gravity, GRAVITY)?,
            radius: radius.map(|radius| context.length(radius)),
            limit: checked("limit", self.limit, LIMIT)?.map(f32::to_radians),
        })
    }
}

impl Apply for Springs {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let tuning = self.tuning(context)?;
        let wind = context.vector(check("wind", self.wind)?);
        within("wind", wind.norm() / context.length(1.0), (0.0, STRONGEST_WIND / context.length(1.0)))?;
        let choice = Choice::new(self, context, &mut draft.swung)?;
        if draft.swung.is_empty() {
            let message = "springs has nothing to swing on this character: name its bones in chains, cloth or soft";
            draft.warnings.push(Warning::new(WarningKind::Unused, message));
        }
        swing::swing(draft, context, &choice, &tuning, wind, &|_| 1.0)
    }

    fn phase(&self) -> Phase {
        let names_none = [&self.chains, &self.cloth, &self.soft].iter().all(|names| names.is_empty());
        if names_none { Phase::FoundSprings } else { Phase::NamedSprings }
    }
}
