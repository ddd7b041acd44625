//! `layer`: a part of the body plays another take.

use std::path::{Path, PathBuf};

use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::about;
use retarget_core::math::{Rigid, UP};
use retarget_formats::toml;
use serde::Deserialize;

use super::other::{self, SecondTake};
use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, Edit, within};

/// Plays another take on some joints and all that they carry. It starts as it eases in. If it ends before the span
/// does, a loop repeats, and any other take holds its last pose.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Layer {
    /// The file of the second take.
    pub take: PathBuf,
    /// Which of that file's animations, if it has several.
    pub animation: Option<String>,
    /// Which of that file's actors, by name or number, if several move.
    #[serde(default, deserialize_with = "toml::name_or_number")]
    pub actor: Option<String>,
    /// The maps that correct that take. If none are given, a recipe supplies those that it has for the take.
    #[serde(default, rename = "map")]
    pub maps: Option<Vec<PathBuf>>,
    /// Changes to that take alone.
    #[serde(default, rename = "edit")]
    pub edits: Vec<Edit>,
    /// Roles or nodes, such as `spine` for the upper body.
    pub mask: Vec<String>,
    /// The share of the second take, from 0 to 1; all, if none.
    pub weight: Option<f32>,
    /// The start, if none.
    pub from: Option<Time>,
    /// The end, if none.
    pub to: Option<Time>,
    /// How long it takes to come in before the span and to go out after it, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Layer {
    /// For the whole clip.
    pub fn new(take: impl Into<PathBuf>, mask: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mask = mask.into_iter().map(Into::into).collect();
        Self {
            take: take.into(),
            animation: None,
            actor: None,
            maps: None,
            edits: Vec::new(),
            mask,
            weight: None,
            from: None,
            to: None,
            ease: None,
        }
    }
}

impl Apply for Layer {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let weight = within("weight", self.weight.unwrap_or(1.0), (0.0, 1.0))?;
        let span = draft.eased(self.from, self.to, self.ease)?;
        let mut layer = context.other(
            (&self.take, self.animation.as_deref(), self.actor.as_deref(), self.maps.as_deref()),
            &self.edits,
            draft,
        )?;
        let mask = context.mask(&self.mask, draft)?;
        if mask.body[body.rig.bone_map.hips] > 0.0 {
            let help = "the nearest is [\"spine\"], the upper body; append and blend take the whole body";
            return Err(Error::invalid("a layer cannot have the hips").at("mask").with_help(help));
        }
        if layer.source.is_loop {
            layer.repeat(body, span.frames.len().div_ceil(layer.frames() - 1));
        }
        let moment = |frame: usize| frame.saturating_sub(span.frames.start).min(layer.frames() - 1) as f32;
        let moments: Vec<f32> = (0..draft.frames()).map(moment).collect();
        layer.resample(body, &moments);
        // Its touches and its pins are in the world, so they must come to where the clip's body is.
        let onto_clip = |frame: usize| {
            let [own, theirs] = [&*draft, &layer].map(|clip| clip.heading(body, frame..frame + 1));
            let turn = about(UP, own - theirs);
            Rigid::new(draft.place(body, frame) - turn * layer.place(body, frame), turn)
        };
        let moves: Vec<Rigid> = (0..draft.frames()).map(onto_clip).collect();
        layer.carry(body, &moves);
        draft.mix(body, &layer, &mask, |frame| weight * span.amount(frame));
        Ok(())
    }

    fn files(&self) -> Vec<&Path> {
        other::files(&self.take, &self.edits)
    }

    fn second_take(&mut self) -> Option<SecondTake<'_>> {
        Some(SecondTake { path: &mut self.take, maps: &mut self.maps, edits: &mut self.edits })
    }

    fn locate(&mut self, folder: &Path) {
        self.second_take().into_iter().for_each(|second| second.locate(folder));
    }
}
