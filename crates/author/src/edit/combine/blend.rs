//! `blend`: a gait between two, with their steps in phase.

use std::path::{Path, PathBuf};

use retarget_core::anatomy::Part;
use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result};
use retarget_core::math::curve::Monotone;
use retarget_core::math::rotation::about;
use retarget_core::math::signal::median;
use retarget_core::math::{Rigid, UP, Vec3};
use retarget_formats::toml;
use serde::Deserialize;

use super::other::{self, SecondTake};
use crate::draft::stances::stances;
use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, Edit, Loop, within};

/// The cycle of the other gait lasts between these shares of its usual stride.
const STRIDES: [f32; 2] = [0.8, 1.25];

/// Mixes another gait into the clip, step for step. The clip keeps its steps and its course; their pace, their length
/// and the poses are mixed. The other take is looped for as long as it is needed.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Blend {
    /// The file of the other gait.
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
    /// The share of the second take, from 0 to 1; a half, if none.
    pub weight: Option<f32>,
    /// The start, if none.
    pub from: Option<Time>,
    /// The end, if none.
    pub to: Option<Time>,
    /// How long it takes to come in before the span and to go out after it, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Blend {
    /// For the whole clip.
    pub fn new(take: impl Into<PathBuf>, weight: f32) -> Self {
        Self {
            take: take.into(),
            animation: None,
            actor: None,
            maps: None,
            edits: Vec::new(),
            weight: Some(weight),
            from: None,
            to: None,
            ease: None,
        }
    }
}

impl Apply for Blend {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let weight = within("weight", self.weight.unwrap_or(0.5), (0.0, 1.0))?;
        let span = draft.eased(self.from, self.to, self.ease)?;
        let period = draft.frames() - 1;
        let mut gait = context.other(
            (&self.take, self.animation.as_deref(), self.actor.as_deref(), self.maps.as_deref()),
            &self.edits,
            draft,
        )?;
        one_stride(&mut gait, context).map_err(|error| error.at("take"))?;
        let is_in_place = draft.contacts.belt != Vec3::zeros();
        let start = draft.place(body, 0);
        draft.ride(body, Vec3::zeros());
        if !(draft.source.is_loop && span.held.len() > period) {
            mix(draft, gait, context, |moment| weight * span.amount(moment.round() as usize))?;
        } else {
            // Between two other rounds, its ends are treated alike.
            draft.repeat(body, 3);
            let moments = mix(draft, gait, context, |_| weight)?;
            let frame = |round: usize| moments.partition_point(|&moment| moment < (round * period) as f32 - 0.5);
            draft.close(body, Some(frame(1)..(frame(2) + 1).max(frame(1) + 3).min(moments.len())));
            draft.transform(body, Rigid::shift(start - draft.place(body, 0)));
        }
        if is_in_place {
            let last = draft.frames() - 1;
            let velocity = (draft.place(body, last) - start) * draft.poses.rate / last.max(1) as f32;
            draft.ride(body, -velocity / body.stride_scale());
        }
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

/// Loops a gait. A longer cycle than one stride could hold a stumble or a turn, whose steps match none of the clip's.
fn one_stride(gait: &mut Draft, context: &Context) -> Result<()> {
    let stances = stances(gait, context.body).unwrap_or_default();
    let until_next = |(index, &(foot, moment)): (usize, &(Part, f32))| {
        stances[index + 1..].iter().find(|next| next.0 == foot).map(|next| next.1 - moment)
    };
    let stride = median(stances.iter().enumerate().filter_map(until_next)).filter(|_| !gait.source.is_loop);
    let last = (gait.frames() - 1) as f32;
    let [shortest, longest] =
        STRIDES.map(|share| stride.map(|stride| Time::Seconds((share * stride).min(last) / gait.poses.rate)));
    Loop { shortest, longest, ..Loop::default() }.apply(gait, context)
}

/// Mixes a loop into a draft, by a weight for each moment of that. Returns the moment that each new frame shows.
fn mix(draft: &mut Draft, mut gait: Draft, context: &Context, weight: impl Fn(f32) -> f32) -> Result<Vec<f32>> {
    let body = context.body;
    let last = (draft.frames() - 1) as f32;
    let ours = stances(draft, body)?;
    let period = gait.frames() - 1;
    let mut rounds = gait.clone();
    rounds.repeat(body, 3);
    let per_round = stances(&rounds, body).map_err(|error| error.at("take"))?.len().div_ceil(3);
    let repeats = 2 * ours.len() / per_round + 8;
    frames_for((period * repeats) as f64)?;
    gait.repeat(body, repeats);
    let phase = phase(&ours, &stances(&gait, body)?, 2.0 * period as f32, last, (gait.frames() - 1) as f32)?;

    // A step lasts a mix of the two lengths.
    let mut moments = vec![0.0f32];
    while let Some(&now) = moments.last().filter(|&&now| now < last) {
        let around = [(now - 0.5).max(0.0), (now + 0.5).min(last)];
        let pace = (phase.at(around[1]) - phase.at(around[0])) / (around[1] - around[0]);
        moments.push(now + 1.0 / (1.0 + (pace.max(0.1) - 1.0) * weight(now)));
        frames_for(moments.len() as f32)?;
    }
    moments.retain(|&moment| moment <= last);
    let mut theirs: Vec<f32> = moments.iter().map(|&moment| phase.at(moment)).collect();
    (1..theirs.len()).for_each(|frame| theirs[frame] = theirs[frame].max(theirs[frame - 1]));
    gait.resample(body, &theirs);
    draft.resample(body, &moments);

    // The gait is turned to the clip's course, and both travel at the mix of their velocities.
    let [ours, theirs] = [&*draft, &gait].map(|clip| clip.facings(body));
    let mut place = draft.place(body, 0);
    let mut moves = [Vec::new(), Vec::new()];
    for (frame, &moment) in moments.iter().enumerate() {
        let turn = about(UP, ours[frame] - theirs[frame]);
        let before = frame.saturating_sub(1);
        let [own, other] = [&*draft, &gait].map(|clip| clip.place(body, frame) - clip.place(body, before));
        place += own.lerp(&(turn * other), weight(moment));
        moves[0].push(Rigid::shift(place - draft.place(body, frame)));
        moves[1].push(Rigid::new(place - turn * gait.place(body, frame), turn));
    }
    draft.carry(body, &moves[0]);
    gait.carry(body, &moves[1]);
    draft.mix(body, &gait, &context.mask(&[], draft)?, |frame| weight(moments[frame]));
    Ok(moments)
}

/// From each moment of the clip to the same phase of the gait, whose stances count from the frame `earliest`.
fn phase(ours: &[(Part, f32)], theirs: &[(Part, f32)], earliest: f32, last: f32, their_last: f32) -> Result<Monotone> {
    let mut later = theirs.iter().filter(|stance| stance.1 >= earliest);
    let twin = |&(foot, moment): &(Part, f32)| later.find(|stance| stance.0 == foot).map(|stance| (moment, stance.1));
    let mut keys: Vec<(f32, f32)> = ours.iter().map_while(twin).collect();
    let unmatched =
        || Error::invalid("the two clips do not step with the same feet").at("take").with_help("blend walks and runs");
    let (&[first, _, ..], &[.., end]) = (&keys[..], &keys[..]) else { return Err(unmatched()) };
    let pace = (end.1 - first.1) / (end.0 - first.0);
    keys.insert(0, (0.0, (first.1 - first.0 * pace).max(0.0)));
    keys.push((last, (end.1 + (last - end.0) * pace).min(their_last)));
    Monotone::new(&keys).ok_or_else(unmatched)
}
