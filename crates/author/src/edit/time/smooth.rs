//! `smooth`: takes the noise out of a capture.

use nalgebra::Vector4;
use retarget_core::anatomy::Rig;
use retarget_core::data::cycle::Cycle;
use retarget_core::data::poses::WorldClip;
use retarget_core::error::Result;
use retarget_core::math::rotation::{normalized, signed_like};
use retarget_core::math::signal::smoothed;
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, within};

/// How far the filter reaches each way, unless the edit says, in seconds.
const WINDOW: f32 = 0.1;

/// Filters the rotations of the joints and the path of the hips. Slow motion keeps its size.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Smooth {
    /// How far the filter reaches each way, in seconds; 0.1 if none. What repeats within this time is removed.
    pub window: Option<f32>,
    /// Roles or nodes, each with all that it carries; the whole body, if there are none.
    #[serde(default)]
    pub mask: Vec<String>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come in before the span and to go out after it, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Apply for Smooth {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let radius = draft.poses.frames_in(within("window", self.window.unwrap_or(WINDOW), (0.0, 1.0))?);
        let span = draft.eased(self.from, self.to, self.ease)?;
        let mask = context.mask(&self.mask, draft)?;
        let is_loop = draft.source.is_loop;
        let smooth = |rig: &Rig, poses: &mut WorldClip, shares: &[f32]| {
            let cycle = is_loop.then(|| Cycle::of(poses));
            let mut local = cycle.map_or_else(|| poses.clone(), |cycle| cycle.unroll(poses));
            local.iter_mut().for_each(|pose| rig.to_local(pose));
            let margin = cycle.map_or(0, |cycle| cycle.margin);
            for (bone, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                let track = filtered(local.iter().map(|pose| pose[bone]), radius);
                for frame in span.frames.clone() {
                    let own = &mut local.frame_mut(margin + frame)[bone];
                    *own = own.blend(track[margin + frame], share * span.amount(frame));
                }
            }
            for frame in span.frames.clone() {
                poses.frame_mut(frame).copy_from_slice(local.frame(margin + frame));
                rig.to_world(poses.frame_mut(frame));
            }
        };
        smooth(&context.body.rig, &mut draft.poses, &mask.body);
        smooth(&draft.source.rig, &mut draft.source.poses, &mask.source);
        Ok(())
    }
}

fn filtered(track: impl Iterator<Item = Rigid>, radius: usize) -> Vec<Rigid> {
    let mut places = Vec::<Vec3>::new();
    let mut turns = Vec::<Vector4<f32>>::new();
    let mut last = None;
    for Rigid { translation, rotation } in track {
        places.push(translation);
        let turn = signed_like(rotation, last.unwrap_or(rotation));
        turns.push(turn.coords);
        last = Some(turn);
    }
    let (places, turns) = (twiced(&places, radius), twiced(&turns, radius));
    places.into_iter().zip(turns).map(|(place, turn)| Rigid::new(place, normalized(turn))).collect()
}

/// An average flattens every swing. Adding the average of what it took away gives the slow ones their size back.
fn twiced<const N: usize>(values: &[nalgebra::SVector<f32, N>], radius: usize) -> Vec<nalgebra::SVector<f32, N>> {
    let once = smoothed(values, radius);
    let taken: Vec<_> = values.iter().zip(&once).map(|(value, once)| value - once).collect();
    once.iter().zip(smoothed(&taken, radius)).map(|(once, back)| once + back).collect()
}
