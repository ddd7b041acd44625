//! A character, read and analysed once.

pub(crate) mod documents;
pub(crate) mod nodes;
mod repairs;
mod skeleton;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use retarget_core::anatomy::limits::Range;
use retarget_core::anatomy::{CreatureChains, Role};
use retarget_core::data::model::Model;
use retarget_core::error::{Result, Warning};
use retarget_core::quality::{MeasuredRig, MeasuredSkin};
use retarget_core::reading;
use retarget_core::target::TargetBody;
use retarget_formats::bvh::Hierarchy;
use retarget_formats::fbx::Rig;
use retarget_formats::files::{Files, Inputs, MemoryFiles};
use retarget_formats::gltf::{Document, Naming, read_file};
use retarget_formats::parse_character;

use self::documents::{SavedDocuments, skeleton_nodes};
use crate::bake::{Baker, Layout};
use crate::disk::ReadOptions;
use crate::doubts;
use crate::joint::{self, Joint};
use crate::map::Map;

/// A character whose skeleton has been recognised and whose skin has been measured.
///
/// A clone shares that analysis, and accepts the motions that the original made.
#[derive(Clone)]
pub struct Character {
    /// The glTF file, with its nodes renamed as outputs need. The `model` keeps the file's original names.
    pub(crate) document: Arc<Document>,
    pub(crate) naming: Arc<Naming>,
    pub(crate) model: Arc<Model>,
    pub(crate) body: Arc<TargetBody>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) saved_documents: Arc<SavedDocuments>,
    /// The joint limits that a map sets.
    pub(crate) ranges: BTreeMap<Role, Range>,
    pub(crate) path: PathBuf,
    pub(crate) inputs: Inputs,
    /// What the check of each motion needs to know of the rig, computed on first use.
    pub(crate) measured_rig: Arc<OnceLock<MeasuredRig>>,
    /// What the quality measures need to know of the skin, computed on first use.
    pub(crate) measured_skin: Arc<OnceLock<MeasuredSkin>>,
    /// A token that the character's motions share, so that a motion of another character can be refused.
    pub(crate) identity: Arc<()>,
    /// The joints and channels of the BVH file that the character was made from; none for a glTF character.
    pub(crate) hierarchy: Option<Arc<Hierarchy>>,
    /// The nodes of the FBX file that the character was made from, as that spelt them.
    pub(crate) fbx_rig: Option<Arc<Rig>>,
    /// Whether it was read for its skeleton, so that outputs leave out any meshes.
    pub(crate) is_skeleton: bool,
    pub(crate) warnings: Vec<Warning>,
}

impl Character {
    /// Reads a .gltf, .glb, .vrm or .fbx file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Map::default())
    }

    /// Reads a .gltf, .glb, .vrm or .fbx file, with the corrections in a map's `[target]` and `[limits]`.
    pub fn open_with(path: impl AsRef<Path>, map: &Map) -> Result<Self> {
        Self::read(path, map, &ReadOptions::default())
    }

    /// Reads a .gltf, .glb, .vrm or .fbx file, with a map's corrections and options that say where files are read from.
    pub fn read(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = options.reader();
        Self::parse(read_file(path, &reader)?, path, map, &reader, || reader.take_inputs())
    }

    /// Reads a self-contained glTF, VRM or FBX file from its bytes. `name` stands for the file in messages.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>, map: &Map) -> Result<Self> {
        Self::parse(bytes.into(), Path::new(name), map, &MemoryFiles::default(), Inputs::default)
    }

    /// `inputs` lists the files that have been read, once all are.
    fn parse(
        bytes: Vec<u8>,
        path: &Path,
        map: &Map,
        files: &dyn Files,
        inputs: impl FnOnce() -> Inputs,
    ) -> Result<Self> {
        let mut warnings = Vec::new();
        let (document, rig) = parse_character(bytes, path, files, &mut warnings)?;
        let model = document.model().map_err(|error| error.in_file(path))?;
        let plan = map.target_chains.resolve(&joint::of_model(&model), path, false)?;
        let character = Self::new(path, document, model, map, plan.as_ref(), inputs(), warnings)?;
        Ok(Self { fbx_rig: rig.map(Arc::new), ..character })
    }

    /// Recognises a model's skeleton and measures its skin. If `plan` gives chains, the character is a creature.
    pub(crate) fn new(
        path: &Path,
        mut document: Document,
        mut model: Model,
        map: &Map,
        plan: Option<&CreatureChains>,
        mut inputs: Inputs,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        map.hide(&mut model, path)?;
        let joints = joint::of_model(&model);
        let given = map.target.resolve(&joints, path)?;
        let body = match plan {
            Some(plan) => TargetBody::of_creature(&model, plan),
            None => reading::body_of(&mut model, &given),
        };
        let body = body.map_err(|error| error.in_file(path))?;
        warnings.extend(doubts::about(&body.recognised, &given));
        warnings.extend(repairs::about(&model, &body).map_err(|error| error.in_file(path))?);
        inputs.extend(&map.inputs);
        let layout = map.with_root(&joints, path, |root| Layout::new(&model, &body, root))?;
        let naming = document.settle_names(&skeleton_nodes(&model, &layout))?;
        Ok(Self {
            document: document.into(),
            naming: naming.into(),
            model: model.into(),
            body: body.into(),
            layout: layout.into(),
            saved_documents: Arc::default(),
            ranges: map.ranges.clone(),
            path: path.to_owned(),
            inputs,
            measured_rig: Arc::default(),
            measured_skin: Arc::default(),
            identity: Arc::default(),
            hierarchy: None,
            fbx_rig: None,
            is_skeleton: false,
            warnings,
        })
    }

    /// Every node of the character's scene, parents first. [`PoseArrays`](crate::PoseArrays) are in this order.
    pub fn joints(&self) -> Vec<Joint> {
        joint::of_model(&self.model)
    }

    /// What was repaired or assumed in reading the character.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(crate) fn baker(&self) -> Baker<'_> {
        Baker { model: &self.model, body: &self.body, layout: &self.layout }
    }
}
