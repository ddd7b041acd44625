//! A user's corrections to what was recognised.
//!
//! [`parse`] and [`limits`] check all that a map can get wrong by itself. Its joints are looked up later, in each
//! skeleton that it is used on, so every entry remembers where it was written.

mod chains;
mod limits;
pub(crate) mod parse;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use retarget_core::anatomy::limits::Range;
use retarget_core::anatomy::{Role, RoleOverrides};
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result};
use retarget_core::math::Vec3;
use retarget_core::points::Landmark;
use retarget_core::wording::{nearest, quote};
use retarget_formats::files::{Files, Inputs};
use retarget_formats::text;
use retarget_formats::toml::Source;

use self::chains::Chains;
use crate::disk::ReadOptions;
use crate::joint::{self, Joint};

/// The axes that can be up, by their names in a map.
pub(crate) const AXES: [(&str, Vec3); 6] = [
    ("x", Vec3::new(1.0, 0.0, 0.0)),
    ("y", Vec3::new(0.0, 1.0, 0.0)),
    ("z", Vec3::new(0.0, 0.0, 1.0)),
    ("-x", Vec3::new(-1.0, 0.0, 0.0)),
    ("-y", Vec3::new(0.0, -1.0, 0.0)),
    ("-z", Vec3::new(0.0, 0.0, -1.0)),
];

const LIST_HELP: &str = "`retarget inspect FILE --write-map new.toml` lists every joint";

/// Corrections to what is recognised in takes and characters. The default corrects nothing.
///
/// ```toml
/// [source]                # takes
/// up = "z"
/// leftHand = "L_Wrist"
///
/// [source.points]         # takes that are only points
/// leftKnee = 13
///
/// [target]                # characters
/// head = 12               # by index
/// neck = false            # there is none
/// root = "Armature"       # carries the travel
/// hide = ["Shield"]       # a spare prop
///
/// [limits.lowerLeg]       # both knees, in degrees
/// bend = [0, 120]
/// ```
///
/// For creatures it has the tables `legs` and `chains` in place of roles, as [`write_map`](crate::write_map) proposes.
#[derive(Debug, Clone, Default)]
pub struct Map {
    pub(crate) source: Roles,
    pub(crate) target: Roles,
    pub(crate) source_chains: Chains,
    pub(crate) target_chains: Chains,
    pub(crate) up: Option<Vec3>,
    /// The point that marks each landmark, in a take without rotations.
    points: BTreeMap<Landmark, Entry>,
    root: Option<Entry>,
    /// The nodes whose meshes are left out of the solve and the previews.
    hidden: Vec<Entry>,
    pub(crate) ranges: BTreeMap<Role, Range>,
    /// The files that the map was read from, which no output may replace.
    pub(crate) inputs: Inputs,
}

/// The joint given for each role in a `[source]` or `[target]` table.
#[derive(Debug, Clone, Default)]
pub(crate) struct Roles(BTreeMap<Role, Entry>);

#[derive(Debug, Clone)]
struct Entry {
    choice: Choice,
    file: PathBuf,
    line: String,
}

#[derive(Debug, Clone)]
enum Choice {
    Name(String),
    Index(usize),
    Absent,
}

impl Map {
    /// Reads a TOML file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_all(&[path])
    }

    /// Reads any number of files as one map, in which later ones win.
    pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read(paths, &ReadOptions::default())
    }

    /// Reads the text of a map.
    pub fn from_text(text: &str) -> Result<Self> {
        parse::map(text, Path::new("map"))
    }

    /// Reads a map's tables from a JSON object. `name` stands for the file in messages.
    pub fn from_json(name: &str, json: &str) -> Result<Self> {
        parse::map(Source::Json(json), Path::new(name))
    }

    /// Reads any number of files as one map, in which later ones win, with options that say where they are read from.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let reader = options.reader();
        let mut map = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            map = map.merged(parse::map(&text::decode(&reader.read(path)?), path)?);
        }
        Ok(Self { inputs: reader.take_inputs(), ..map })
    }

    /// Whether the map says anything about a character.
    pub(crate) fn has_target(&self) -> bool {
        !self.target.0.is_empty()
            || !self.target_chains.is_empty()
            || !self.ranges.is_empty()
            || self.root.is_some()
            || !self.hidden.is_empty()
    }

    /// Hands `make` the joint that the map names as a character's root, if any. Its error is blamed on that line.
    pub(crate) fn with_root<T>(
        &self,
        joints: &[Joint],
        path: &Path,
        make: impl FnOnce(Option<usize>) -> Result<T>,
    ) -> Result<T> {
        let Some(entry) = &self.root else { return make(None) };
        make(entry.resolve(joints, path)?).map_err(|error| entry.blame(error))
    }

    /// The point that the map gives each landmark, among those of the file at `path`; none where it says false.
    pub(crate) fn landmarks(&self, points: &[Joint], path: &Path) -> Result<BTreeMap<Landmark, Option<usize>>> {
        self.points.iter().map(|(&landmark, entry)| Ok((landmark, entry.resolve(points, path)?))).collect()
    }

    /// Takes the meshes that are on a hidden node, or below one, out of a character's model.
    pub(crate) fn hide(&self, model: &mut Model, path: &Path) -> Result<()> {
        let joints = joint::of_model(model);
        for entry in &self.hidden {
            let hidden = entry.resolve(&joints, path)?;
            let below = (0..joints.len()).filter(|&joint| model.skeleton.lineage(joint).any(|at| Some(at) == hidden));
            let nodes: Vec<usize> = below.map(|joint| joints[joint].index).collect();
            model.meshes.retain(|mesh| !nodes.contains(&mesh.node));
        }
        Ok(())
    }

    /// Both maps in one. Where they differ, `later` wins.
    #[must_use]
    pub fn merged(mut self, later: Self) -> Self {
        self.source.0.extend(later.source.0);
        self.target.0.extend(later.target.0);
        self.source_chains.extend(later.source_chains);
        self.target_chains.extend(later.target_chains);
        self.points.extend(later.points);
        self.up = later.up.or(self.up);
        self.root = later.root.or(self.root);
        self.hidden.extend(later.hidden);
        for (role, range) in later.ranges {
            let earlier = self.ranges.entry(role).or_default();
            *earlier = range.or(*earlier);
        }
        self.inputs.extend(&later.inputs);
        self
    }
}

impl Roles {
    /// Finds each role's joint among those of the file at `path`.
    pub fn resolve(&self, joints: &[Joint], path: &Path) -> Result<RoleOverrides> {
        let mut given = RoleOverrides::new();
        for (&role, entry) in &self.0 {
            let joint = entry.resolve(joints, path)?;
            if let Some(joint) = joint
                && let Some((other, _)) = given.iter().find(|(_, taken)| **taken == Some(joint))
            {
                let error = Error::invalid(format!("joint {} is both {other} and {role}", joints[joint]));
                return Err(entry.blame(error.with_help("give each role its own joint, or false")));
            }
            given.insert(role, joint);
        }
        Ok(given)
    }
}

impl Entry {
    fn resolve(&self, joints: &[Joint], path: &Path) -> Result<Option<usize>> {
        let joint = match &self.choice {
            Choice::Name(name) => by_name(name, joints, path).map(Some),
            Choice::Index(index) => by_index(*index, joints, path).map(Some),
            Choice::Absent => Ok(None),
        };
        joint.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: Error) -> Error {
        error.in_file(&self.file).at(&self.line)
    }
}

fn by_name(name: &str, joints: &[Joint], path: &Path) -> Result<usize> {
    match joint::named(joints, name)[..] {
        [joint] => Ok(joint),
        [] => {
            let names = joints.iter().map(|joint| &joint.name).filter(|name| !name.is_empty());
            let help = match nearest(name, names.clone()) {
                Some(nearest) => format!("the nearest is {nearest:?}; {LIST_HELP}"),
                None if names.count() == 0 => format!("its joints have no names, so give an index; {LIST_HELP}"),
                None => LIST_HELP.to_owned(),
            };
            Err(Error::invalid(format!("{} has no joint named {}", path.display(), quote(name))).with_help(help))
        }
        ref several => {
            let indices: Vec<String> = several.iter().map(|&joint| joints[joint].index.to_string()).collect();
            Err(Error::invalid(format!("{} has {} joints named {}", path.display(), several.len(), quote(name)))
                .with_help(format!("give one of their indices instead: {}", indices.join(", "))))
        }
    }
}

fn by_index(index: usize, joints: &[Joint], path: &Path) -> Result<usize> {
    joints.iter().position(|joint| joint.index == index).ok_or_else(|| {
        let nearest = joints.iter().min_by_key(|joint| joint.index.abs_diff(index));
        let hint = nearest.map(|joint| format!("the nearest is {joint}; ")).unwrap_or_default();
        Error::invalid(format!("{} has no joint with the index {index}", path.display())).with_help(hint + LIST_HELP)
    })
}
