//! From keys on scaled nodes, as glTF and FBX have them, to a rigid skeleton's evenly spaced frames.

use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::data::clip::{LocalClip, RawTake, Track};
use retarget_core::data::deformation::{Deformation, Morph, MorphTrack};
use retarget_core::data::gaps::Sample;
use retarget_core::data::model::{self, Model};
use retarget_core::error::{Error, Result};
use retarget_core::math::{Mat3, Trs, Vec3};

use crate::gaps;

/// The longest take, in hours. Beyond it, single-precision key times are coarser than a millisecond.
pub(crate) const MAX_HOURS: f64 = 4.0;
/// The most frames times joints: an hour of 70 joints at 120 frames a second, in under 1 GiB. Two keys can span any
/// time, so the file's size is no bound.
const MAX_POSES: f64 = 32e6;

/// The frames a second on which keys usually lie. Of several that fit, the first is taken.
const USUAL_RATES: [f64; 10] = [30.0, 24.0, 25.0, 60.0, 48.0, 50.0, 90.0, 100.0, 120.0, 240.0];
/// A key within this share of a frame is on it: some exporters round times to the millisecond.
const ON_FRAME: f64 = 0.05;
/// The least and the greatest frame rate for keys that fit no usual rate. Within these, sampling follows the keys.
const ODD_RATES: (f64, f64) = (60.0, 240.0);
/// A joint that moves by less than this share of its distance from its parent is still: the rest is rounding.
const STILL: f32 = 1e-5;

/// The times at which an animation is sampled, in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub start: f64,
    pub duration: f64,
    /// Frames a second.
    pub rate: f64,
}

impl Span {
    fn of<'a>(channels: impl Iterator<Item = &'a Channel> + Clone) -> Self {
        Self::of_keys(channels.map(|channel| channel.times.iter().copied().map(f64::from)), None)
    }

    /// The number of frames. It is an error if that is too many for this number of `tracks`.
    fn frames(self, tracks: usize) -> Result<usize> {
        let Self { duration, rate, .. } = self;
        let frames = (duration * rate).round() + 1.0;
        if !(duration <= MAX_HOURS * 3600.0 && frames * tracks as f64 <= MAX_POSES) {
            let error = Error::unsupported(format!("the animation is too long: {duration:.0} s of {tracks} nodes"));
            return Err(error.with_help("check the times of its keys, or split it"));
        }
        Ok(frames as usize)
    }

    /// The span from the first key of any channel to the last, on the frames that the keys were made on.
    ///
    /// The rate that a file has `stated` holds unless the keys miss its frames and meet those of a usual rate.
    pub fn of_keys<T: ExactSizeIterator<Item = f64>>(
        channels: impl Iterator<Item = T> + Clone,
        stated: Option<f64>,
    ) -> Self {
        // A constant has its one key at any time.
        let keyed = || channels.clone().filter(|times| times.len() > 1);
        let start = keyed().flatten().reduce(f64::min).unwrap_or(0.0);
        let duration = keyed().flatten().map(|time| time - start).fold(0.0, f64::max);
        let is_on_frame = |frames: f64| (frames - frames.round()).abs() < ON_FRAME;
        let fits = |rate: &f64| keyed().flatten().all(|time| is_on_frame((time - start) * rate));
        let rate = stated.into_iter().chain(USUAL_RATES).find(fits).or(stated).unwrap_or_else(|| {
            // A whole number of frames between the keys of the densest channel meets them all, if they are even.
            let steps = keyed().map(|times| times.len() - 1).max().unwrap_or(1) as f64;
            let steps = steps * (ODD_RATES.0 * duration / steps).round().max(1.0);
            steps.min((ODD_RATES.1 * duration).ceil()) / duration
        });
        Self { start, duration, rate }
    }
}

/// An animation of a model's nodes and the keys of its morph targets, as a take.
pub(crate) fn keys(model: &Model, animation: &Animation, morph_keys: &[Channel]) -> Result<(RawTake, Deformation)> {
    let span = Span::of(animation.channels.iter().chain(morph_keys));
    // A step that was rounded to just after its frame must not come a whole frame late.
    let lead =
        |channel: &Channel| if matches!(channel.values, Values::Stepped(_)) { ON_FRAME / span.rate } else { 0.0 };
    let mut cursors = vec![0; animation.channels.len()];
    let (raw, mut deformation) = poses(model, span, |time, nodes| {
        for (channel, cursor) in animation.channels.iter().zip(&mut cursors) {
            channel.apply_near(cursor, (time + lead(channel)) as f32, &mut nodes[channel.joint]);
        }
    })?;
    for channel in morph_keys {
        let weights = weights(span, morph_keys.len(), &|time| {
            let mut carrier = Trs::identity();
            channel.apply((time + lead(channel)) as f32, &mut carrier);
            carrier.translation.x
        })?;
        let Morph { joint, name, .. } = &model.morphs[channel.joint];
        deformation.morphs.push(MorphTrack {
            node: model.skeleton.names()[*joint].clone(),
            name: name.clone(),
            weights,
        });
    }
    Ok((raw, deformation))
}

/// The weights of one of `count` morph targets, given its weight at any time.
pub(crate) fn weights(span: Span, count: usize, weight: &dyn Fn(f64) -> f32) -> Result<Vec<f32>> {
    let mut weights = Vec::new();
    for frame in 0..span.frames(count)? {
        let weight = weight(span.start + frame as f64 / span.rate);
        push(&mut weights, if weight.is_finite() { weight } else { 0.0 }, frame, |a, b| a == b);
    }
    Ok(weights)
}

/// Samples a take and its nodes' scales. `pose` is called for each frame's time, in order, and sets the nodes, which
/// start at rest.
///
/// A node that is set to NaN is NaN in the take, until its gaps are filled.
pub fn poses(model: &Model, span: Span, mut pose: impl FnMut(f64, &mut [Trs])) -> Result<(RawTake, Deformation)> {
    let Span { start, rate, .. } = span;
    let joints = model.nodes.len();
    let frames = span.frames(joints)?;
    let mut scales = vec![Vec::new(); joints];
    let mut nodes: Vec<Trs> = model.nodes.iter().map(|node| node.rest).collect();
    let mut stretches = model.nodes.iter().map(|node| node.stretch).collect::<Vec<_>>();
    let mut tracks = vec![Track { translations: Vec::new(), rotations: Vec::new() }; joints];
    for frame in 0..frames {
        pose(start + frame as f64 / rate, &mut nodes);
        for (joint, (track, parent)) in tracks.iter_mut().zip(model.skeleton.parents()).enumerate() {
            if gaps::is_lost(&nodes[joint]) {
                gaps::push_lost(track, frame);
                let held = scales[joint].last().copied().unwrap_or(Vec3::repeat(1.0));
                push(&mut scales[joint], held, frame, |a, b| a == b);
                continue;
            }
            let (rigid, stretch) = model::fold(parent.map_or(Mat3::identity(), |above| stretches[above]), nodes[joint]);
            if !(rigid.translation.norm_squared() + rigid.rotation.coords.norm_squared()).is_finite() {
                let cause = format!("a node's transform overflows at {:.2} s", frame as f64 / rate);
                return Err(Error::malformed(cause).with_help("export the animation again"));
            }
            stretches[joint] = stretch;
            let factors = nodes[joint].scale.component_div(&model.nodes[joint].rest.scale);
            let factors = factors.map(|factor| if factor.is_finite() { factor.abs() } else { 1.0 });
            push(&mut scales[joint], factors, frame, |a, b| (a - b).norm() <= STILL);
            push(&mut track.translations, rigid.translation, frame, |a, b| (a - b).norm() <= STILL * a.norm());
            let rotation = track.rotations.last().map_or(rigid.rotation, |&last| rigid.rotation.following(last));
            push(&mut track.rotations, rotation, frame, |a, b| (*a - *b).norm() <= f32::EPSILON);
        }
    }
    // Without a skin, as in a VRM animation, every node is a bone.
    let has_bones = model.nodes.iter().any(|node| node.is_bone);
    let is_tip = model.nodes.iter().map(|node| has_bones && !node.is_bone).collect();
    let raw = RawTake { skeleton: model.skeleton.clone(), clip: LocalClip { rate, frames, tracks }, is_tip };
    let is_scaled = |factors: &[Vec3]| factors.iter().any(|factors| (factors - Vec3::repeat(1.0)).norm() > STILL);
    let scales = scales.into_iter().enumerate().filter(|(_, factors)| is_scaled(factors)).collect();
    Ok((raw, Deformation { scales, morphs: Vec::new() }))
}

/// Appends a frame's value to a list, which stays at one value until that first changes.
fn push<T: Copy>(values: &mut Vec<T>, value: T, frame: usize, is_same: impl Fn(T, T) -> bool) {
    if let [only] = values[..] {
        if is_same(only, value) {
            return;
        }
        values.resize(frame, only);
    }
    values.push(value);
}

#[cfg(test)]
mod tests {
    use retarget_core::data::model::NodeSpec;
    use retarget_core::math::Quat;

    use super::*;

    fn animation(times: impl IntoIterator<Item = f32>) -> Animation {
        let times: Vec<f32> = times.into_iter().collect();
        let values = Values::Translations(times.iter().map(|&time| Vec3::x() * time).collect());
        Animation { name: String::new(), channels: vec![Channel { joint: 1, times, values }] }
    }

    /// Three nodes in a chain, under a scale of a hundredth.
    fn model() -> Model {
        let spec = |index: usize| {
            let scale = Vec3::repeat(if index == 0 { 0.01 } else { 1.0 });
            let rest = Trs { translation: Vec3::y(), rotation: Quat::identity(), scale };
            NodeSpec { name: String::new(), parent: index.checked_sub(1), index, rest, is_bone: true }
        };
        Model::new((0..3).map(spec).collect(), Vec::new(), Vec::new()).unwrap()
    }

    #[test]
    fn samples_meet_the_keys_at_any_rate() {
        for (rate, sampled) in [(30.0, 30.0), (24.0, 24.0), (120.0, 120.0), (15.0, 30.0), (29.97, 59.94), (72.0, 72.0)]
        {
            let span = Span::of(animation((1..=200).map(|frame| frame as f32 / rate)).channels.iter());
            assert!((span.rate - sampled).abs() < 1e-3, "{rate}: {span:?}");
            assert!((span.start * f64::from(rate) - 1.0).abs() < 1e-6);
        }
    }

    #[test]
    fn every_interpolation_and_scale_puts_the_joints_where_a_player_does() {
        let model = model();
        let mut animation = animation([0.0, 1.0]);
        let turns = [0.0, 0.3, 0.5, 0.2, 1.4, 0.0].map(|angle| Quat::from_scaled_axis(Vec3::z() * angle));
        let scales = Values::Scales(vec![Vec3::repeat(0.02), Vec3::repeat(0.03)]);
        let more =
            [(1, Values::Cubic(Box::new(Values::Rotations(turns.to_vec())))), (0, Values::Stepped(Box::new(scales)))];
        animation.channels.extend(more.map(|(joint, values)| Channel { joint, times: vec![0.0, 0.5], values }));
        let RawTake { skeleton, clip, .. } = keys(&model, &animation, &[]).unwrap().0;
        assert_eq!((clip.frames, clip.tracks[2].rotations.len()), (31, 1));
        for frame in 0..clip.frames {
            let played = model.play(&animation, frame as f32 / 30.0);
            assert!((clip.world(&skeleton, frame)[2].translation - played[2].translation).norm() < 1e-6, "{frame}");
        }
    }

    #[test]
    fn keys_of_either_sign_turn_evenly_at_another_rate() {
        let turn = |time: f32| Quat::from_scaled_axis(Vec3::z() * time * 6.0);
        let times: Vec<f32> = (0..=24).map(|frame| frame as f32 / 24.0).collect();
        let key = |(&time, sign): (&f32, f32)| Quat::new_unchecked(*turn(time) * sign);
        let values = Values::Rotations(times.iter().zip([1.0, 1.0, -1.0].into_iter().cycle()).map(key).collect());
        let animation = Animation { name: String::new(), channels: vec![Channel { joint: 1, times, values }] };
        let clip = keys(&model(), &animation, &[]).unwrap().0.clip.resampled(0, 30.0);
        for (frame, rotation) in clip.tracks[1].rotations.iter().enumerate() {
            assert!(rotation.angle_to(&turn(frame as f32 / 30.0)) < 0.002, "{frame}");
        }
    }

    #[test]
    fn two_keys_years_apart_are_refused() {
        assert!(keys(&model(), &animation([0.0, 1e8]), &[]).unwrap_err().cause().contains("too long"));
    }
}
