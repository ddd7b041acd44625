//! A take from a file of any format, which is told by its content.

use retarget_core::wording::quote;
use std::collections::HashSet;
use std::path::Path;

#[cfg(feature = "fbx")]
use crate::fbx;
use indexmap::IndexMap;
use retarget_core::data::clip::RawTake;
use retarget_core::data::deformation::Deformation;
use retarget_core::data::model::Model;
use retarget_core::data::points::Points;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::points::by_names;
use retarget_core::source::body::actors::may_be_several;
use retarget_core::wording::{listed, nearest};

use crate::arrays::smpl::Parameters;
use crate::arrays::{self, AssumedRate};
use crate::files::Files;
use crate::gltf::{self, Document, Outline};
use crate::signature::{self, Format};
use crate::{bvh, c3d, containers, gaps, sampling, trc};

/// A performer has at least so many markers on known places.
const FEWEST_LANDMARKS: usize = 8;

/// A take, in the units and axes of its file.
#[derive(Clone)]
pub struct StoredTake {
    pub raw: RawTake,
    pub deformation: Deformation,
    /// The character that the animation moves, from glTF or FBX. It has the take's joints.
    pub performer: Option<Model>,
    /// Whether the performer's rest is surely meant as one. In FBX without a skin or a bind pose it may be any frame.
    pub is_bound: bool,
    /// The name of the animation, if the file has several.
    pub name: Option<String>,
    /// What was assumed, if the file has no frame rate.
    pub assumed_rate: Option<AssumedRate>,
    /// The arrays that the take was found among, for a message.
    pub arrays: Option<String>,
}

/// The takes in a file, as far as they can be told without reading their motion.
#[derive(Default)]
pub struct TakeList {
    /// A distinct name for each animation. The list is empty for a BVH file.
    pub names: Vec<String>,
    /// Whether the tree of joints has the shape of several skeletons. Only the motion tells whether they are actors.
    pub may_have_actors: bool,
    /// Whether this program wrote the file.
    pub is_output: bool,
}

impl TakeList {
    /// Lists the takes in a file. Returns none for BVH of one skeleton, which is always one take, and for a pipe, which
    /// can be read only once.
    pub fn read(path: &Path, files: &dyn Files) -> Result<Option<Self>> {
        let list = match files.head(path, signature::HEAD_BYTES).map(|head| Format::of(&head, path)) {
            None => return Ok(None),
            Some(Format::Bvh) => {
                let may_have_actors = bvh::outline::parents(path, files).is_some_and(|all| may_be_several(&all));
                return Ok(may_have_actors.then(|| Self { may_have_actors, ..Self::default() }));
            }
            Some(Format::Gltf) => Outline::parse(gltf::read_file(path, files)?).map(|outline| Self {
                names: distinct(outline.animations.into_iter().map(|(_, name)| name)),
                may_have_actors: may_be_several(&outline.parents),
                is_output: outline.is_output,
            }),
            Some(Format::Arrays) => containers::read(&files.read(path)?).map(|arrays| {
                // Arrays that are no motion are no take, as a character without animations is none.
                let names = arrays::find(&arrays).unwrap_or_default().into_iter().map(|found| found.name);
                Self { names: distinct(names), ..Self::default() }
            }),
            Some(format @ (Format::Trc | Format::C3d)) => markers(&files.read(path)?, format, &mut Vec::new())
                .map(|subjects| Self { names: distinct(subjects.into_keys()), ..Self::default() }),
            #[cfg(feature = "fbx")]
            Some(Format::Fbx) => fbx::read::Scene::parse(&files.read(path)?).map(|scene| {
                let names = distinct(scene.animation_names());
                Self {
                    may_have_actors: !names.is_empty() && may_be_several(&scene.parents()),
                    names,
                    is_output: scene.is_output(),
                }
            }),
            #[cfg(not(feature = "fbx"))]
            Some(Format::Fbx) => Err(crate::not_built("fbx")),
        };
        list.map(Some).map_err(|error| error.in_file(path))
    }
}

impl StoredTake {
    /// A take that is only a skeleton and its motion.
    pub fn bare(raw: RawTake) -> Self {
        Self {
            raw,
            deformation: Deformation::default(),
            performer: None,
            is_bound: false,
            name: None,
            assumed_rate: None,
            arrays: None,
        }
    }

    pub fn read(path: &Path, animation: Option<&str>, files: &dyn Files, warnings: &mut Vec<Warning>) -> Result<Self> {
        Self::parse(gltf::read_file(path, files)?, path, animation, files, warnings)
            .map_err(|error| error.in_file(path))
    }

    /// Parses a take of any format. `path` is where the bytes came from, and locates its side files.
    pub fn parse(
        bytes: Vec<u8>,
        path: &Path,
        animation: Option<&str>,
        files: &dyn Files,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        match Format::of(&bytes, path) {
            Format::Bvh => {
                let unused = "a BVH file has one animation, without a name, so the name that was given is not used";
                warnings.extend(animation.map(|_| Warning::new(WarningKind::Unused, unused)));
                Ok(Self::bare(bvh::parse(&bytes, warnings)?))
            }
            Format::Gltf => Self::of_document(&Document::without_images(bytes, path, files)?, animation, warnings),
            Format::Arrays => {
                let arrays = containers::read(&bytes)?;
                let mut all = arrays::find(&arrays)?;
                let (index, name) = choose(all.iter().map(|found| found.name.clone()).collect(), animation)?;
                let found = all.swap_remove(index);
                let (assumed_rate, arrays) = (found.rate.err(), Some(arrays::describe(&arrays)));
                Self { name, assumed_rate, arrays, ..Self::bare(found.into_take()?) }.without_gaps(warnings)
            }
            format @ (Format::Trc | Format::C3d) => {
                let subjects = markers(&bytes, format, warnings)?;
                let (index, name) = choose(subjects.keys().cloned().collect(), animation)?;
                let points =
                    subjects.into_values().nth(index).ok_or_else(|| Error::invalid("the file has no markers"))?;
                Ok(Self { name, ..Self::bare(points.into_take()?) })
            }
            #[cfg(feature = "fbx")]
            Format::Fbx => {
                let scene = fbx::read::Scene::parse(&bytes)?;
                let (index, name) = choose(scene.animation_names(), animation)?;
                let (raw, deformation, model) = scene.take(index)?;
                let is_bound = !model.meshes.is_empty() || scene.has_bind_pose();
                Self { deformation, performer: Some(model), is_bound, name, ..Self::bare(raw) }.without_gaps(warnings)
            }
            #[cfg(not(feature = "fbx"))]
            Format::Fbx => Err(crate::not_built("fbx")),
        }
    }

    pub fn of_parameters(parameters: Parameters, rate: f64, warnings: &mut Vec<Warning>) -> Result<Self> {
        Self::bare(parameters.into_take(rate)?).without_gaps(warnings)
    }

    pub(crate) fn of_document(
        document: &Document,
        animation: Option<&str>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let (indices, names): (Vec<usize>, Vec<String>) = document.node_animations()?.into_iter().unzip();
        let (index, name) = choose(names, animation)?;
        let model = document.model()?;
        let morph_keys = document.morph_keys(indices[index], &model)?;
        let (raw, deformation) = sampling::keys(&model, &document.animation(indices[index], &model)?, &morph_keys)
            .map_err(|error| error.at(format!("/animations/{}", indices[index])))?;
        Self { deformation, performer: Some(model), is_bound: true, name, ..Self::bare(raw) }.without_gaps(warnings)
    }

    fn without_gaps(mut self, warnings: &mut Vec<Warning>) -> Result<Self> {
        // The gaps of points are bridged as a skeleton is fitted to them.
        if self.raw.skeleton.parents().iter().any(Option::is_some) || self.arrays.is_none() {
            gaps::fill(&mut self.raw, warnings)?;
        }
        Ok(self)
    }
}

/// The markers of each performer in a file, by the prefix of their labels. A few with another prefix are a prop.
fn markers(bytes: &[u8], format: Format, warnings: &mut Vec<Warning>) -> Result<IndexMap<String, Points>> {
    let all = if format == Format::Trc { trc::parse(bytes, warnings) } else { c3d::parse(bytes, warnings) }?;
    let mut subjects: IndexMap<String, Points> = IndexMap::new();
    for (name, path) in all.names.iter().zip(&all.paths) {
        let subject = name.rsplit_once(':').map_or("", |(subject, _)| subject).to_owned();
        let own = subjects.entry(subject).or_insert_with(|| Points { names: Vec::new(), paths: Vec::new(), ..all });
        own.names.push(name.clone());
        own.paths.push(path.clone());
    }
    subjects.retain(|_, own| by_names(&own.names).len() >= FEWEST_LANDMARKS);
    Ok(if subjects.len() > 1 { subjects } else { IndexMap::from([(String::new(), all)]) })
}

/// The index of the wanted animation, and its name if the file has several.
fn choose(names: Vec<String>, animation: Option<&str>) -> Result<(usize, Option<String>)> {
    let names = distinct(names);
    let all = || listed(names.iter().map(|name| quote(name)));
    let index = match (animation, names.len()) {
        (_, 0) => {
            let help = format!("export it with one; if it is the character, {}", signature::ORDER_HELP);
            return Err(Error::invalid("the file has no animation").with_help(help));
        }
        (None, 1) => 0,
        (None, count) => {
            let error = Error::invalid(format!("the file has {count} animations: {}", all()));
            return Err(error.with_help(
                "choose one with --animation NAME, or with the key animation in a recipe, an edit or a graph",
            ));
        }
        (Some(wanted), _) => names.iter().position(|name| name == wanted).ok_or_else(|| {
            let help = match nearest(wanted, &names) {
                Some(nearest) => format!("the nearest is {}, among {}", quote(nearest), all()),
                None => format!("the choices are {}", all()),
            };
            Error::invalid(format!("no animation is named {}", quote(wanted))).with_help(help)
        })?,
    };
    Ok((index, (names.len() > 1).then(|| names[index].clone())))
}

/// Makes animation names unique by their position, from 1: an empty third name becomes `animation_3`, and a repeated
/// one `walk_3`.
fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let claim = |(mut name, place): (String, usize)| {
        if name.trim().is_empty() {
            name = format!("animation_{place}");
        }
        while !taken.insert(name.clone()) {
            name = format!("{name}_{place}");
        }
        name
    };
    names.into_iter().zip(1..).map(claim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_animation_can_be_chosen_and_none_is_guessed() {
        let choose = |wanted: Option<&str>| {
            choose(["walk", "", "walk"].map(str::to_owned).to_vec(), wanted).map(|(index, _)| index)
        };
        assert_eq!(["walk", "animation_2", "walk_3"].map(|name| choose(Some(name)).unwrap()), [0, 1, 2]);
        assert!(choose(None).unwrap_err().cause().contains("3 animations"));
        assert!(choose(Some("Wlak")).unwrap_err().help().unwrap().starts_with("the nearest is \"walk\""));
    }
}
