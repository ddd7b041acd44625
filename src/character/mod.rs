//! A character, read and analysed once.

pub(crate) mod nodes;
mod skeleton;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use retarget_core::anatomy::limits::Range;
use retarget_core::anatomy::{CreatureChains, Role};
use retarget_core::data::model::Model;
use retarget_core::error::{Result, Warning};
use retarget_core::quality::MeasuredSkin;
use retarget_core::retarget::transfer::round_out_ends;
use retarget_core::target::TargetBody;
use retarget_formats::bvh::Hierarchy;
use retarget_formats::gltf::{Document, Naming};
use retarget_formats::{ReadOptions, files};

use crate::inspect::doubts;
use crate::motion::bake::{Baker, Layout};
use crate::save::{SavedDocuments, skeleton_nodes};
use crate::{CharacterFacts, FileKind, Inspection, Map, Motion, Options, Take, joint};

/// A glTF character whose skeleton has been recognised and whose skin has been measured.
pub struct Character {
    /// Its nodes have the names that outputs give them. Those of the `model` are as the file has them.
    pub(crate) document: Document,
    pub(crate) naming: Naming,
    pub(crate) model: Model,
    pub(crate) body: TargetBody,
    pub(crate) layout: Layout,
    pub(crate) saved_documents: SavedDocuments,
    /// The joint limits that a map sets.
    pub(crate) ranges: BTreeMap<Role, Range>,
    pub(crate) path: PathBuf,
    map_files: Vec<PathBuf>,
    /// Made when the first motion is measured.
    pub(crate) measured_skin: OnceLock<MeasuredSkin>,
    /// Shared with its motions, which fit no other character.
    pub(crate) identity: Arc<()>,
    /// That of the BVH file that it was made from, if it was.
    pub(crate) hierarchy: Option<Hierarchy>,
    pub(crate) warnings: Vec<Warning>,
}

/// How motions are added to a character's file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Whether a motion replaces the character's animation of the same name. If not, its name gets a number.
    pub replace: bool,
    /// Whether to write only the skeleton and the motions: no meshes, materials or animations of the character's.
    pub animation_only: bool,
    /// Whether to leave out the character's own animations.
    pub drop_animations: bool,
}

impl Character {
    /// Reads a .gltf, .glb or .vrm file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Map::default())
    }

    /// Reads a .gltf, .glb or .vrm file, with the corrections in a map's `[target]` and `[limits]`.
    pub fn open_with(path: impl AsRef<Path>, map: &Map) -> Result<Self> {
        Self::read(path, map, &ReadOptions::default())
    }

    /// As [`open_with`](Self::open_with), with a choice of where side files may be.
    pub fn read(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut warnings = Vec::new();
        let document = Document::read(path, options, &mut warnings)?;
        let model = document.model().map_err(|error| error.in_file(path))?;
        let plan = map.target_chains.resolve(&joint::of_model(&model), path, false)?;
        Self::new(path, document, model, map, plan.as_ref(), warnings)
    }

    /// With a `plan` it is a creature.
    pub(crate) fn new(
        path: &Path,
        mut document: Document,
        model: Model,
        map: &Map,
        plan: Option<&CreatureChains>,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        let given = map.target.resolve(&joint::of_model(&model), path)?;
        let body = plan.map_or_else(|| TargetBody::new(&model, &given), |plan| TargetBody::of_creature(&model, plan));
        let body = body.map_err(|error| error.in_file(path))?;
        warnings.extend(doubts::about(&body.recognised, &given));
        let (ranges, map_files) = (map.ranges.clone(), map.files.clone());
        let measured_skin = OnceLock::new();
        let identity = Arc::default();
        let layout = Layout::new(&model, &body);
        let saved_documents = SavedDocuments::default();
        let naming = document.settle_names(&skeleton_nodes(&model, &layout))?;
        Ok(Self {
            document,
            naming,
            model,
            body,
            layout,
            saved_documents,
            ranges,
            measured_skin,
            identity,
            path: path.to_owned(),
            map_files,
            hierarchy: None,
            warnings,
        })
    }

    /// What was repaired or assumed in reading it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What was recognised in it.
    pub fn inspection(&self) -> Inspection {
        let joints = joint::of_model(&self.model);
        let character = Some(CharacterFacts::new(&self.body, &joints));
        let bare = Inspection::bare(&self.path, FileKind::Character, joints, &self.warnings, &self.map_files);
        Inspection { character, ..bare.with_bone_map(&self.body.recognised) }
    }

    /// Puts a take on this character.
    pub fn retarget(&self, take: &Take, options: &Options) -> Result<Motion> {
        Motion::new(self, take, options).map_err(|error| error.in_file(&take.path))
    }

    /// Where a motion means the body's joints to be: each one's node, and its place in the character's world in every
    /// frame. A player that shows the saved keys rightly comes within the tolerance of these.
    pub fn joint_paths(&self, motion: &Motion) -> Result<BTreeMap<usize, Vec<[f32; 3]>>> {
        self.check(motion)?;
        let mut poses = motion.written_poses().into_owned();
        round_out_ends(&mut poses, &self.body, &self.layout.keyed);
        let stage = &self.body.stage;
        let path = |bone: usize| poses.iter().map(|pose| stage.to_world(pose[bone].translation).into()).collect();
        let bones = self.body.rig.bones.iter().enumerate();
        Ok(bones.map(|(index, bone)| (self.model.nodes[bone.joint].index, path(index))).collect())
    }

    /// Writes the character with these motions added to its animations, or them alone: see [`SaveFormat`](crate::SaveFormat).
    ///
    /// The file appears whole or not at all, and never replaces the character or a take. A motion that another
    /// `Character` made is an error.
    pub fn save(&self, motions: &[Motion], path: impl AsRef<Path>) -> Result<()> {
        self.save_with(motions, path, &SaveOptions::default())
    }

    /// As [`save`](Self::save), with a choice of how the motions are added.
    pub fn save_with(&self, motions: &[Motion], path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let path = path.as_ref();
        files::write_parts(path, &self.encode(motions, path, options)?, &self.inputs(motions)).map(drop)
    }

    pub(crate) fn baker(&self) -> Baker<'_> {
        Baker { model: &self.model, body: &self.body, layout: &self.layout }
    }

    /// The files that no output may replace.
    pub(crate) fn inputs(&self, motions: &[Motion]) -> Vec<PathBuf> {
        let takes = motions.iter().flat_map(|motion| [&motion.take_path].into_iter().chain(&motion.other_files));
        self.document.input_files().iter().chain(&self.map_files).chain(takes).cloned().collect()
    }
}
