//! A take from a file of any format, which is told by its content.

use retarget_core::wording::quote;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[cfg(feature = "fbx")]
use crate::fbx;
use retarget_core::data::clip::RawTake;
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::wording::{listed, nearest};

use crate::gltf::{self, Document, Outline};
use crate::signature::{self, Format};
use crate::{ReadOptions, bvh, files, sampling};

/// A take, in the units and axes of its file.
pub struct Footage {
    pub raw: RawTake,
    /// The character that a glTF animation moves. It has the recording's joints.
    pub performer: Option<Model>,
    /// That of the animation, if the file has several.
    pub name: Option<String>,
}

/// The takes in a file, as far as they can be told without reading their motion.
#[derive(Default)]
pub struct TakeList {
    /// A distinct name for each.
    pub names: Vec<String>,
    /// Whether this program wrote the file.
    pub is_output: bool,
    /// The other files that its motion may lie in.
    pub side_files: Vec<PathBuf>,
}

impl TakeList {
    /// None for a file that is one take whatever it holds: BVH, and a pipe, which can be read only once.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Option<Self>> {
        let catalogue = match files::head(path, signature::HEAD_BYTES).map(|head| Format::of(&head, path)) {
            None | Some(Format::Bvh) => return Ok(None),
            Some(Format::Gltf) => Outline::parse(gltf::read_file(path)?, path, options).map(|outline| Self {
                names: distinct(outline.animations.into_iter().map(|(_, name)| name)),
                is_output: outline.is_output,
                side_files: outline.side_files,
            }),
            #[cfg(feature = "fbx")]
            Some(Format::Fbx) => fbx::Scene::parse(&files::read(path)?)
                .map(|scene| Self { names: distinct(scene.animation_names()), ..Self::default() }),
            #[cfg(not(feature = "fbx"))]
            Some(Format::Fbx) => Err(crate::not_built("fbx")),
        };
        catalogue.map(Some).map_err(|error| error.in_file(path))
    }
}

impl Footage {
    pub fn read(path: &Path, options: &ReadOptions, warnings: &mut Vec<Warning>) -> Result<Self> {
        Self::parse(gltf::read_file(path)?, path, options, warnings).map_err(|error| error.in_file(path))
    }

    /// `path` is where the bytes came from.
    pub fn parse(bytes: Vec<u8>, path: &Path, options: &ReadOptions, warnings: &mut Vec<Warning>) -> Result<Self> {
        match Format::of(&bytes, path) {
            Format::Bvh => {
                let unused = "a BVH file has one animation, without a name, so the name that was given is not used";
                warnings.extend(options.animation.as_ref().map(|_| Warning::new(WarningKind::Unused, unused)));
                Ok(Self { raw: bvh::parse(&bytes, warnings)?, performer: None, name: None })
            }
            Format::Gltf => Self::of_document(&Document::without_images(bytes, path, options)?, options),
            #[cfg(feature = "fbx")]
            Format::Fbx => {
                let scene = fbx::Scene::parse(&bytes)?;
                let (index, name) = choose(scene.animation_names(), options)?;
                Ok(Self { raw: scene.raw(index)?, performer: None, name })
            }
            #[cfg(not(feature = "fbx"))]
            Format::Fbx => Err(crate::not_built("fbx")),
        }
    }

    pub(crate) fn of_document(document: &Document, options: &ReadOptions) -> Result<Self> {
        let (indices, names): (Vec<usize>, Vec<String>) = document.node_animations()?.into_iter().unzip();
        let (index, name) = choose(names, options)?;
        let model = document.model()?;
        let raw = sampling::keys(&model, &document.animation(indices[index], &model)?)
            .map_err(|error| error.at(format!("/animations/{}", indices[index])))?;
        Ok(Self { raw, performer: Some(model), name })
    }
}

/// The animation that is wanted, and its name if there are others.
fn choose(names: Vec<String>, options: &ReadOptions) -> Result<(usize, Option<String>)> {
    let names = distinct(names);
    let all = || listed(names.iter().map(|name| quote(name)));
    let index = match (options.animation.as_deref(), names.len()) {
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

/// An empty name becomes `animation_3`, by its place from 1, and a repeated one `walk_3`.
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
            let options = ReadOptions { animation: wanted.map(str::to_owned), ..ReadOptions::default() };
            choose(["walk", "", "walk"].map(str::to_owned).to_vec(), &options).map(|(index, _)| index)
        };
        assert_eq!(["walk", "animation_2", "walk_3"].map(|name| choose(Some(name)).unwrap()), [0, 1, 2]);
        assert!(choose(None).unwrap_err().cause().contains("3 animations"));
        assert!(choose(Some("Wlak")).unwrap_err().help().unwrap().starts_with("the nearest is \"walk\""));
    }
}
