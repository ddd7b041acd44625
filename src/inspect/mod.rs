//! What was recognised in a file, why, and how surely.

pub(crate) mod activities;
pub(crate) mod facts;
pub(crate) mod template;

use std::path::{Path, PathBuf};

use retarget_core::anatomy::{CreatureChains, Finding, NECK, Recognised, Role, SPINE};
use retarget_core::error::{Error, ErrorKind, Result, Warning, WarningKind};
use retarget_core::points::Landmark;
use retarget_core::source::motion::Calibration;
use retarget_core::target::TargetBody;
use retarget_core::{points, reading};
use retarget_formats::Contents;
use retarget_formats::files::Inputs;
use serde::{Serialize, Serializer};

use crate::disk::ReadOptions;
use crate::joint::{self, Joint};
use crate::take::actors::{Cast, Solo, Wanted};
use crate::take::set_rate;
use crate::{Activity, Actor, Character, CharacterFacts, Map, Take, TakeFacts};

/// How a take or a character was understood.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The file, as it was named.
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    /// Whether the file holds a take or a character.
    pub kind: FileKind,
    /// Why the skeleton was not recognised. If this is set, there are `joints` and `warnings`, but no facts or roles.
    #[serde(serialize_with = "error_as_text")]
    pub unrecognised: Option<Error>,
    /// The humanoids of a take that has several skeletons.
    pub actors: Vec<Actor>,
    /// The number of the actor that this inspection describes.
    pub actor: Option<usize>,
    /// The animation that was chosen, if any.
    pub animation: Option<String>,
    /// What happens in a take. Only [`inspect`] looks for that: see [`Take::activities`].
    pub activities: Vec<Activity>,
    /// The facts of a take that was recognised.
    pub take: Option<TakeFacts>,
    /// The facts of a character that was recognised.
    pub character: Option<CharacterFacts>,
    /// The joints that have a role: the trunk, the legs, the arms, then the fingers.
    pub roles: Vec<Assignment>,
    /// For a take that is only points, the landmarks among its `joints`, in place of roles.
    pub landmarks: Option<Vec<Assignment>>,
    /// The roles that have no joint, leaving aside the fingers and the upper levels of the spine.
    pub missing: Vec<String>,
    /// A creature's chains, in place of roles. They come from the map, or else are proposed with a warning.
    pub chains: Vec<Chain>,
    /// The reasons for the roles.
    pub findings: Vec<Finding>,
    /// What was repaired or assumed.
    pub warnings: Vec<Warning>,
    /// Every joint, parents first.
    pub joints: Vec<Joint>,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
}

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileKind {
    /// A motion, which a map's `[source]` corrects.
    Take,
    /// A character, which a map's `[target]` corrects.
    Character,
}

/// A role, and the joint that has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Assignment {
    /// The role's name in VRM 1.0, such as `leftUpperArm`, or a landmark's, such as `leftKnee`.
    pub role: String,
    /// The joint that has the role.
    pub joint: Joint,
}

/// A chain of a creature's joints, such as a leg or a tail.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Chain {
    /// The name that pairs the chain with one of another creature.
    pub name: String,
    /// Whether the chain is a leg, whose last joint is a foot.
    pub is_leg: bool,
    /// The chain's joints, from the trunk outwards.
    pub joints: Vec<Joint>,
}

/// Reads a take or a character, whichever the file holds, and tells how it was understood.
///
/// A skeleton that is not recognised is no error here, as its joints are what the author of a map needs: see
/// [`Inspection::unrecognised`]. For one that looks like a creature's, [`Inspection::chains`] are proposed.
pub fn inspect(path: impl AsRef<Path>, map: &Map) -> Result<Inspection> {
    inspect_with(path, map, &ReadOptions::default())
}

/// Reads a file as [`inspect`] does, with options. If they name an animation or an actor, a glTF file is read as that
/// take, and not as a character. Of several actors that move, the first is read unless they name another.
pub fn inspect_with(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Inspection> {
    let path = path.as_ref();
    let mut warnings = Vec::new();
    let reader = options.reader();
    let names_take = options.animation.is_some() || options.actor.is_some();
    let is_take = (names_take || options.is_character).then_some(!options.is_character);
    let contents = retarget_formats::read_either(path, options.animation.as_deref(), is_take, &reader, &mut warnings)?;
    let mut inputs = reader.take_inputs();
    inputs.extend(&map.inputs);
    let (bare, outcome) = match contents {
        Contents::Take(mut stored) => {
            set_rate(&mut stored, options.source_fps, &mut warnings).map_err(|error| error.in_file(path))?;
            let wanted = options.actor.as_deref().map_or(Wanted::First, Wanted::Named);
            let solo = Solo::new(path, stored, wanted, map, &mut warnings)?;
            let bare = Inspection::bare(path, FileKind::Take, solo.joints.clone(), &warnings, &inputs);
            let plan = solo.map.source_chains.resolve(&bare.joints, path, true)?;
            let humanoid = || Take::new(path, solo.clone(), None, options.reader(), Vec::new());
            let are_points = points::are_all_of(&solo.stored.raw);
            let is_humanoid = || {
                solo.map
                    .source
                    .resolve(&bare.joints, path)
                    .map(|given| are_points || !given.is_empty() || humanoid().is_ok())
            };
            let plan = or_proposed(plan, is_humanoid, || Calibration::propose(&solo.stored.raw), &mut warnings)?;
            let bare = Inspection { landmarks: are_points.then(Vec::new), ..bare.with_cast(&solo.cast) };
            let inspection = |take: Take| {
                // A take that is too long to convert can still be mapped.
                let activities = take.activities().unwrap_or_default();
                Inspection { animation: options.animation.clone(), activities, ..take.inspection() }
            };
            (bare, Take::new(path, solo, plan.as_ref(), reader, warnings).map(inspection))
        }
        Contents::Character(document) => {
            let model = document.model().map_err(|error| error.in_file(path))?;
            let bare = Inspection::bare(path, FileKind::Character, joint::of_model(&model), &warnings, &inputs);
            let plan = map.target_chains.resolve(&bare.joints, path, false)?;
            let is_humanoid = || {
                map.target
                    .resolve(&bare.joints, path)
                    .map(|given| !given.is_empty() || reading::body_of(&mut model.clone(), &given).is_ok())
            };
            let plan = or_proposed(plan, is_humanoid, || TargetBody::propose(&model), &mut warnings)?;
            (
                bare,
                Character::new(path, document, model, map, plan.as_ref(), inputs, warnings)
                    .map(|character| character.inspection()),
            )
        }
    };
    match outcome {
        Err(error) if error.kind() == ErrorKind::Unrecognised => Ok(Inspection { unrecognised: Some(error), ..bare }),
        outcome => outcome.map(|inspection| Inspection { inputs: bare.inputs, ..inspection }),
    }
}

/// The chains that a map gives, or else those proposed for a skeleton that is no humanoid.
fn or_proposed(
    given: Option<CreatureChains>,
    is_humanoid: impl FnOnce() -> Result<bool>,
    propose: impl FnOnce() -> Option<CreatureChains>,
    warnings: &mut Vec<Warning>,
) -> Result<Option<CreatureChains>> {
    if given.is_some() || is_humanoid()? {
        return Ok(given);
    }
    let message = "this is a creature, and its chains are a proposal: write them with --write-map, check them, and pass that file with --map";
    Ok(propose().inspect(|_| warnings.push(Warning::new(WarningKind::Skeleton, message))))
}

impl Take {
    /// What was recognised in the take.
    pub fn inspection(&self) -> Inspection {
        let joints = self.joints.clone();
        let take = Some(TakeFacts::new(&self.raw.clip, &self.calibration));
        let bare = Inspection::bare(&self.path, FileKind::Take, joints, self.warnings(), &self.inputs);
        if let Some(marked) = &self.marked {
            let assignment = |(landmark, &point): (&Landmark, &usize)| Assignment {
                role: landmark.to_string(),
                joint: marked.points[point].clone(),
            };
            let landmarks = Some(marked.landmarks.iter().map(assignment).collect());
            return Inspection { take, landmarks, joints: marked.points.clone(), ..bare.with_cast(&self.cast) };
        }
        let added = self.raw.skeleton.len() - self.joints.len();
        Inspection { take, ..bare.with_cast(&self.cast).with_bone_map(&self.calibration.recognised, added) }
    }
}

impl Character {
    /// What was recognised in the character.
    pub fn inspection(&self) -> Inspection {
        let joints = joint::of_model(&self.model);
        let character = Some(CharacterFacts::new(&self.body, &joints));
        let bare = Inspection::bare(&self.path, FileKind::Character, joints, &self.warnings, &self.inputs);
        Inspection { character, ..bare.with_bone_map(&self.body.recognised, 0) }
    }
}

impl Inspection {
    /// What is known of a file before its skeleton is recognised.
    pub(crate) fn bare(file: &Path, kind: FileKind, joints: Vec<Joint>, warnings: &[Warning], inputs: &Inputs) -> Self {
        Self {
            file: file.to_owned(),
            kind,
            unrecognised: None,
            actors: Vec::new(),
            actor: None,
            animation: None,
            activities: Vec::new(),
            take: None,
            character: None,
            roles: Vec::new(),
            landmarks: None,
            missing: Vec::new(),
            chains: Vec::new(),
            findings: Vec::new(),
            warnings: warnings.to_vec(),
            joints,
            inputs: inputs.clone(),
        }
    }

    fn with_cast(self, cast: &Cast) -> Self {
        Self { actors: cast.actors.clone(), actor: cast.chosen, ..self }
    }

    /// Fills in the roles, or a creature's chains. The first `added` joints of the recognised skeleton are not in the
    /// file, and are left out.
    fn with_bone_map(self, recognised: &Recognised, added: usize) -> Self {
        let bone_map = &recognised.bone_map;
        if bone_map.is_creature() {
            let (trunk, neck): (Vec<usize>, usize) = (bone_map.trunk().collect(), 1 + bone_map.spine.len());
            let trunk = [(SPINE, false, &trunk[..neck]), (NECK, false, &trunk[neck..])];
            let others = bone_map
                .chains
                .iter()
                .enumerate()
                .map(|(index, chain)| (&*chain.name, index < bone_map.limbs.len(), &chain.bones[..]));
            let chain = |(name, is_leg, joints): (&str, bool, &[usize])| Chain {
                name: name.to_owned(),
                is_leg,
                joints: joints.iter().map(|&joint| self.joints[joint].clone()).collect(),
            };
            let chains = trunk.into_iter().chain(others).map(chain).filter(|chain| !chain.joints.is_empty()).collect();
            return Self { chains, ..self };
        }
        let in_file = |(role, joint): (Role, usize)| Some((role, joint.checked_sub(added)?));
        let roles: Vec<_> = bone_map.roles().into_iter().filter_map(in_file).collect();
        let assignment =
            |&(role, joint): &(Role, usize)| Assignment { role: role.to_string(), joint: self.joints[joint].clone() };
        let is_missing = |role: &Role| {
            !matches!(role, Role::Finger(..) | Role::Spine(1..)) && roles.iter().all(|(found, _)| found != role)
        };
        Self {
            roles: roles.iter().map(assignment).collect(),
            missing: Role::all().into_iter().filter(is_missing).map(|role| role.to_string()).collect(),
            findings: recognised.findings.clone(),
            ..self
        }
    }

    /// The joint that has a role, given by its name in VRM 1.0, or the point that marks a landmark.
    pub fn joint(&self, role: &str) -> Option<&Joint> {
        let mut all = self.roles.iter().chain(self.landmarks.iter().flatten());
        all.find(|assignment| assignment.role == role).map(|assignment| &assignment.joint)
    }
}

/// Serialises a path as lossy text, since serde refuses one that is not UTF-8.
fn path_as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn error_as_text<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::cause).serialize(serializer)
}
