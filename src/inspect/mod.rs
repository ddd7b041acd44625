//! What was recognised in a file, why, and how surely.

pub(crate) mod facts;
pub(crate) mod template;

use std::path::{Path, PathBuf};

use retarget_core::anatomy::{CreatureChains, Finding, NECK, Recognised, Role, SPINE};
use retarget_core::error::{Error, ErrorKind, Result, Warning, WarningKind};
use retarget_core::reading;
use retarget_core::source::motion::Calibration;
use retarget_core::target::TargetBody;
use retarget_formats::Contents;
use retarget_formats::files::Inputs;
use serde::{Serialize, Serializer};

use crate::disk::ReadOptions;
use crate::joint::{self, Joint};
use crate::{Character, CharacterFacts, Map, Take, TakeFacts};

/// How a take or a character was understood.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The file, as it was named.
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    /// What it holds.
    pub kind: FileKind,
    /// Why the skeleton was not recognised. If so, there are `joints` and `warnings`, but no facts or roles.
    #[serde(serialize_with = "error_as_text")]
    pub unrecognised: Option<Error>,
    /// The facts of a take that was recognised.
    pub take: Option<TakeFacts>,
    /// The facts of a character that was recognised.
    pub character: Option<CharacterFacts>,
    /// The joints that have a role: the trunk, the legs, the arms, then the fingers.
    pub roles: Vec<Assignment>,
    /// The roles that have no joint, leaving aside the fingers and the upper levels of the spine.
    pub missing: Vec<String>,
    /// What a creature has in place of roles: those of the map, or else a proposal, which a warning then tells of.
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
    /// A character, which its `[target]` corrects.
    Character,
}

/// A role, and the joint that has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Assignment {
    /// Its name in VRM 1.0, such as `leftUpperArm`.
    pub role: String,
    /// The joint.
    pub joint: Joint,
}

/// A run of a creature's joints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Chain {
    /// What pairs it with a chain of another creature.
    pub name: String,
    /// Whether its last joint is a foot.
    pub is_leg: bool,
    /// From the trunk outwards.
    pub joints: Vec<Joint>,
}

/// Reads a take or a character, whichever the file holds, and tells how it was understood.
///
/// A skeleton that is not recognised is no error here, as its joints are what the author of a map needs: see
/// [`Inspection::unrecognised`]. For one that looks like a creature's, [`Inspection::chains`] are proposed.
pub fn inspect(path: impl AsRef<Path>, map: &Map) -> Result<Inspection> {
    inspect_with(path, map, &ReadOptions::default())
}

/// As [`inspect`]. If the options name an animation, a glTF file is read as that take, and not as a character.
pub fn inspect_with(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Inspection> {
    let path = path.as_ref();
    let mut warnings = Vec::new();
    let reader = options.reader();
    let contents = retarget_formats::read_either(path, options.animation.as_deref(), &reader, &mut warnings)?;
    let mut inputs = reader.take_inputs();
    inputs.extend(&map.inputs);
    let (bare, outcome) = match contents {
        Contents::Take(stored) => {
            let bare = Inspection::bare(path, FileKind::Take, joint::of_take(&stored), &warnings, &inputs);
            let plan = map.source_chains.resolve(&bare.joints, path, true)?;
            let is_humanoid = || {
                map.source
                    .resolve(&bare.joints, path)
                    .map(|given| !given.is_empty() || Calibration::of(&stored.raw, &given, map.up).is_ok())
            };
            let plan = or_proposed(plan, is_humanoid, || Calibration::propose(&stored.raw), &mut warnings)?;
            (bare, Take::new(path, stored, map, plan.as_ref(), reader, warnings).map(|take| take.inspection()))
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
    /// What was recognised in it.
    pub fn inspection(&self) -> Inspection {
        let joints = self.joints.clone();
        let take = Some(TakeFacts::new(&self.raw.clip, &self.calibration));
        let bare = Inspection::bare(&self.path, FileKind::Take, joints, self.warnings(), &self.inputs);
        Inspection { take, ..bare.with_bone_map(&self.calibration.recognised) }
    }
}

impl Character {
    /// What was recognised in it.
    pub fn inspection(&self) -> Inspection {
        let joints = joint::of_model(&self.model);
        let character = Some(CharacterFacts::new(&self.body, &joints));
        let bare = Inspection::bare(&self.path, FileKind::Character, joints, &self.warnings, &self.inputs);
        Inspection { character, ..bare.with_bone_map(&self.body.recognised) }
    }
}

impl Inspection {
    /// What is known of a file before its skeleton is recognised.
    pub(crate) fn bare(file: &Path, kind: FileKind, joints: Vec<Joint>, warnings: &[Warning], inputs: &Inputs) -> Self {
        Self {
            file: file.to_owned(),
            kind,
            unrecognised: None,
            take: None,
            character: None,
            roles: Vec::new(),
            missing: Vec::new(),
            chains: Vec::new(),
            findings: Vec::new(),
            warnings: warnings.to_vec(),
            joints,
            inputs: inputs.clone(),
        }
    }

    pub(crate) fn with_bone_map(self, recognised: &Recognised) -> Self {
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
        let roles = bone_map.roles();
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

    /// The joint that has a role, given by its name in VRM 1.0.
    pub fn joint(&self, role: &str) -> Option<&Joint> {
        self.roles.iter().find(|assignment| assignment.role == role).map(|assignment| &assignment.joint)
    }
}

/// Serde refuses a path that is not UTF-8.
fn path_as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn error_as_text<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::cause).serialize(serializer)
}
