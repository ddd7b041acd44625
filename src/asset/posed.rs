//! An asset's meshes at any time of one of its animations.

use std::iter;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use retarget_core::data::appearance::Appearance;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::skin::{self, SkinMethod};
use retarget_core::wording::{listed, nearest, quote};
use retarget_formats::authorship::{Author, author};
use retarget_formats::files::Files;
use retarget_formats::{Part, gltf, obj};

use crate::disk::{DISK, write};
use crate::{Asset, Character, Motion};

/// How far past its end an animation may be asked for, in seconds, so that a duration rounded for print is accepted.
const END_TOLERANCE: f32 = 1e-3;
/// The vertices in one thread's task: tens of microseconds of work, which is worth waking a thread for.
const TASK_VERTICES: usize = 8192;

/// What to skin, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkinOptions {
    /// How the bones that share a vertex are combined.
    pub method: SkinMethod,
    /// The animation's name. The default is the last animation, or the rest pose if there is none.
    pub animation: Option<String>,
    /// Whether normals are posed too, as they are by default.
    pub normals: bool,
}

impl Default for SkinOptions {
    fn default() -> Self {
        Self { method: SkinMethod::default(), animation: None, normals: true }
    }
}

/// Poses the meshes of an [`Asset`] at any number of times, into buffers that it keeps.
///
/// ```
/// use mocap_retarget::{Asset, SkinOptions};
///
/// let hero = Asset::open("rigs/hero.gltf")?;
/// let mut skinner = hero.skinner(&SkinOptions::default())?;
/// let mesh = skinner.pose(0.0)?;
/// assert_eq!(mesh.positions().len(), mesh.normals().len());
/// mesh.save(std::env::temp_dir().join("hero.obj"))?;
/// # Ok::<(), mocap_retarget::Error>(())
/// ```
pub struct Skinner {
    asset: Asset,
    /// The index of the animation among the asset's.
    animation: Option<usize>,
    duration: Option<f32>,
    options: SkinOptions,
    appearance: Appearance,
    warnings: Vec<Warning>,
    /// For each mesh, its range in the joined list of vertices, and its range in `triangles`.
    spans: Vec<(Range<usize>, Range<usize>)>,
    triangles: Vec<[u32; 3]>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
}

/// All the meshes of an [`Asset`] as one, at one time, in the file's world space.
#[derive(Clone, Copy)]
pub struct PosedMesh<'a>(&'a Skinner);

impl Asset {
    /// Prepares to pose the asset's meshes. It is an error if it has no triangles, or no animation of the chosen name.
    pub fn skinner(&self, options: &SkinOptions) -> Result<Skinner> {
        let animation = match &options.animation {
            Some(name) => Some(self.animation_named(name)?),
            None => self.animations.len().checked_sub(1),
        };
        let rest_world = self.model.rest_world();
        let mut spans = Vec::new();
        let mut triangles = Vec::new();
        let mut vertices = 0;
        for mesh in &self.model.meshes {
            let first_vertex = vertices;
            let first_triangle = triangles.len();
            let outward = skin::outward_triangles(mesh, &rest_world).into_iter();
            triangles.extend(outward.map(|corners| corners.map(|corner| corner + first_vertex as u32)));
            vertices += mesh.positions.len();
            spans.push((first_vertex..vertices, first_triangle..triangles.len()));
        }
        if triangles.is_empty() {
            let error = Error::invalid("the file has no triangles to skin").in_file(&self.path);
            return Err(error.with_help("export the character with its mesh"));
        }
        let mut warnings = Vec::new();
        Ok(Skinner {
            asset: self.clone(),
            animation,
            duration: animation.map(|index| self.animations[index].duration()),
            options: options.clone(),
            appearance: self.document.appearance(&self.model, &mut warnings)?,
            warnings,
            spans,
            triangles,
            positions: vec![[0.0; 3]; vertices],
            normals: vec![[0.0; 3]; if options.normals { vertices } else { 0 }],
        })
    }

    fn animation_named(&self, name: &str) -> Result<usize> {
        self.animations.iter().rposition(|animation| animation.name == name).ok_or_else(|| {
            let help = match nearest(name, self.animations.iter().map(|animation| &animation.name)) {
                Some(nearest) => format!("the nearest name is {}", quote(nearest)),
                None if self.animations.is_empty() => {
                    "the file has no animations; name none to get its rest pose".to_owned()
                }
                None => format!("the choices are {}", listed(self.animations.iter().map(|own| quote(&own.name)))),
            };
            Error::invalid(format!("no animation is named {}", quote(name))).in_file(&self.path).with_help(help)
        })
    }
}

impl Character {
    /// Prepares to pose the character's meshes in a motion, as [`Asset::skinner`] would in the saved file. Meshes that
    /// a map hides are left out.
    pub fn skinner(&self, motion: &Motion, options: &SkinOptions) -> Result<Skinner> {
        let asset = Asset {
            path: self.path.clone(),
            document: self.document.clone(),
            model: self.model.clone(),
            animations: [self.shown(motion)?].into(),
            inputs: self.inputs_with(std::slice::from_ref(motion)),
            warnings: Vec::new(),
        };
        Ok(Skinner { duration: Some(motion.duration()), ..asset.skinner(options)? })
    }
}

impl Skinner {
    /// What was assumed in reading the colours and textures.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The name of the animation, or none for the rest pose.
    pub fn animation(&self) -> Option<&str> {
        self.animation.map(|index| self.asset.animations[index].name.as_str())
    }

    /// The meshes `time` seconds into the animation. A time outside it is an error; the rest pose has no end.
    pub fn pose(&mut self, time: f32) -> Result<PosedMesh<'_>> {
        self.check_time(time)?;
        let model = &self.asset.model;
        let world =
            self.animation.map_or_else(|| model.rest_world(), |index| model.play(&self.asset.animations[index], time));
        for ((mesh, look), (vertices, _)) in model.meshes.iter().zip(&self.appearance.looks).zip(&self.spans) {
            let posed_normals = self.normals.get_mut(vertices.clone()).unwrap_or_default();
            let positions = self.positions[vertices.clone()].chunks_mut(TASK_VERTICES);
            let normals = posed_normals.chunks_mut(TASK_VERTICES).chain(iter::repeat_with(Default::default));
            let tasks: Vec<_> = positions.zip(normals).collect();
            tasks.into_par_iter().enumerate().for_each(|(task, posed)| {
                skin::deform((mesh, &look.normals), &world, self.options.method, task * TASK_VERTICES, posed);
            });
        }
        Ok(PosedMesh(self))
    }

    /// Refuses a time that [`pose`](Self::pose) would refuse, so that a sequence is not left half written.
    pub fn check_time(&self, time: f32) -> Result<()> {
        if (0.0..=self.duration.map_or(f32::MAX, |duration| duration + END_TOLERANCE)).contains(&time) {
            return Ok(());
        }
        let (what, help) = match self.animation().zip(self.duration) {
            Some((name, duration)) => (quote(name), format!("give a time from 0 to {duration:.3}")),
            None => ("the rest pose".to_owned(), "give a time of 0 or more".to_owned()),
        };
        Err(Error::invalid(format!("{time} s is outside {what}")).in_file(&self.asset.path).with_help(help))
    }
}

impl<'a> PosedMesh<'a> {
    /// The position of each vertex: mesh after mesh, in the order of a depth-first walk of the nodes.
    pub fn positions(&self) -> &'a [[f32; 3]] {
        &self.0.positions
    }

    /// The unit normal of each vertex. The slice is empty if the options turn normals off.
    pub fn normals(&self) -> &'a [[f32; 3]] {
        &self.0.normals
    }

    /// The vertex indices of each triangle, anticlockwise from outside. They do not change with the pose.
    pub fn triangles(&self) -> &'a [[u32; 3]] {
        &self.0.triangles
    }

    /// Writes .obj, or .glb with base colours and textures, by the extension.
    ///
    /// The file appears whole or not at all, and never replaces the asset.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes(MeshFormat::of(path)?).map_err(|error| error.in_file(path))?;
        write::write(path, &[bytes], &self.0.asset.inputs).map(drop)
    }

    /// Gives the bytes that [`save`](Self::save) would write to a file of this format.
    pub fn to_bytes(&self, format: MeshFormat) -> Result<Vec<u8>> {
        let Skinner { asset, appearance, spans, .. } = self.0;
        if !self.positions().iter().chain(self.normals()).flatten().all(|value| value.is_finite()) {
            let error = Error::malformed("the pose overflows").in_file(&asset.path);
            return Err(error.with_help("check the scales and translations of the animation"));
        }
        let own_triangles = |(vertices, triangles): &(Range<usize>, Range<usize>)| -> Vec<_> {
            let own = |corners: &[u32; 3]| corners.map(|corner| corner - vertices.start as u32);
            self.triangles()[triangles.clone()].iter().map(own).collect()
        };
        let triangles: Vec<_> = spans.iter().map(own_triangles).collect();
        let part = |index: usize| Part {
            name: asset.model.name_of(&asset.model.meshes[index]),
            positions: &self.positions()[spans[index].0.clone()],
            normals: self.normals().get(spans[index].0.clone()).unwrap_or_default(),
            triangles: &triangles[index],
            look: &appearance.looks[index],
        };
        let parts: Vec<Part> = (0..spans.len()).map(part).collect();
        match format {
            MeshFormat::Obj => Ok(obj::encode(&parts)),
            MeshFormat::Glb => gltf::still::encode(&parts, &appearance.images),
        }
    }

    /// Removes a file that [`save`](Self::save) wrote, such as a frame of a sequence. Any other file is an error, and
    /// so is one that has been changed since.
    pub fn remove(path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let file = DISK.read(path)?;
        let is_mesh = MeshFormat::of(path)? == MeshFormat::Obj || gltf::is_posed_mesh(&file);
        if !is_mesh || author(file) != Author::ThisProgram {
            return Err(Error::invalid("it is not a posed mesh as retarget wrote it, so it is kept").in_file(path));
        }
        write::remove(path)
    }
}

/// A kind of file that a posed mesh is saved as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshFormat {
    /// Wavefront OBJ, with positions, normals and triangles.
    Obj,
    /// Binary glTF, which also has the base colours and their textures.
    Glb,
}

impl MeshFormat {
    /// The format that a path's extension names.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "obj" => Ok(Self::Obj),
            "glb" => Ok(Self::Glb),
            _ => Err(Error::invalid("the extension names no format for a posed mesh")
                .in_file(path)
                .with_help("use .obj or .glb")),
        }
    }
}
