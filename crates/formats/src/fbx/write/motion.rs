//! From the channels of glTF nodes to the curves of FBX nodes, whose units, axes and pivots are their own.

use std::cell::Cell;
use std::collections::HashMap;

use nalgebra::{Matrix3, UnitQuaternion, Vector3};
use retarget_core::data::animation::{Channel, Values};
use retarget_core::data::model::Model;
use retarget_core::math::{Affine, Trs, Vec3};

use super::curve::{self, Key, Signal};
use super::nodes::chained;
use crate::euler::{self, precise};
use crate::fbx::placement::Placement;
use crate::fbx::rig::Rig;

/// How far the curves of one node may move what it carries, as a share of the skeleton's size. A limb's whole chain
/// then stays well within the tolerance of the keys.
const STRAY: f64 = 2.5e-5;
/// A larger skeleton than this, in metres, may stray no farther.
const LARGEST: f64 = 2.0;
/// How far skin is taken to reach beyond a node, as a share of the skeleton's size.
const FLESH: f64 = 0.125;
/// An even turn strays from a parabola by less than this share of the cube of its angle.
const CUBE_SHARE: f64 = 0.02;
/// A key this near to a frame is on it, in frames.
const ON_FRAME: f64 = 1e-3;

/// How one FBX node follows its glTF nodes. It is derived from how both rest, so it holds whatever the reader did.
#[derive(Debug)]
pub(super) struct Follower {
    /// The glTF nodes, the outermost first, each with its rest.
    sources: Vec<(usize, Trs)>,
    /// Whether the first of them is a sibling that the FBX parent includes, and so must be undone. The reader splits a
    /// node's scale off like that, for children that do not inherit it.
    undoes_first: bool,
    /// All of them as one, at rest.
    rest: Trs,
    /// The FBX node's origin in the innermost glTF node. It is elsewhere only if that one is on a pivot.
    origin: Vec3,
    /// From a shift in the glTF parent to one in the FBX parent.
    shift: Matrix3<f64>,
    /// The FBX node's rotation is the glTF rotation between these.
    turns: [UnitQuaternion<f64>; 2],
    /// How far the node may stray, in its parent's units and in radians.
    strays: [f64; 2],
    /// Whether every clip must key it. Some importers leave a bone without keys in its bind pose, and others at rest.
    is_always_keyed: bool,
}

/// A channel with its times in frames. Seconds in single precision are too coarse to divide a frame of a long clip.
pub(super) struct Track<'a> {
    channel: &'a Channel,
    frames: Vec<f64>,
    /// The first key after the frame that was last asked for.
    next: Cell<usize>,
}

/// A follower for each node of the rig.
pub(super) fn followers(rig: &Rig, model: &Model) -> Vec<Follower> {
    let joints: HashMap<usize, usize> = model.nodes.iter().map(|node| node.index).zip(0..).collect();
    let world = model.rest_world();
    let turn = rig.space.turn().cast::<f64>();
    let mut gltf_turns = Vec::new();
    let top =
        UnitQuaternion::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(turn * turn.determinant()));
    for (node, parent) in model.nodes.iter().zip(model.skeleton.parents()) {
        gltf_turns.push(parent.map_or(top, |parent| gltf_turns[parent]) * precise(node.rest.rotation));
    }
    let (size, reaches) = reaches(rig);
    let stray = STRAY * size.min(LARGEST * f64::from(rig.space.metre()));

    let mut fbx_turns = Vec::new();
    let mut followers = Vec::new();
    for (node, reach) in rig.nodes.iter().zip(reaches) {
        let mut chain: Vec<usize> = node.sources.iter().filter_map(|source| joints.get(source)).copied().collect();
        let own_parent = chain.first().and_then(|&joint| model.skeleton.parents()[joint]);
        let sibling = node.parent.and_then(|parent| joints.get(rig.nodes[parent].sources.last()?)).copied();
        let sibling = sibling.filter(|&sibling| own_parent.is_some_and(|own_parent| own_parent != sibling));
        chain.splice(..0, sibling);
        let rest = joined(chain.iter().map(|&joint| model.nodes[joint].rest), sibling.is_some());
        let gltf_parent = sibling.or(own_parent);
        let outside = rig.space.place(gltf_parent.map_or_else(Affine::identity, |parent| world[parent]));
        let inside = chain.last().and_then(|&joint| rig.space.place(world[joint]).inverse());
        let origin = inside.filter(|_| node.placement.has_pivots()).map(|inside| inside.point(node.world.translation));
        let into_parent = node.parent.map_or_else(Affine::identity, |parent| rig.nodes[parent].inwards());

        let above = node.parent.map_or_else(UnitQuaternion::identity, |parent| fbx_turns[parent]);
        fbx_turns.push(above * node.placement.rotation());
        let before = above.inverse() * gltf_parent.map_or(top, |parent| gltf_turns[parent]);
        followers.push(Follower {
            sources: chain.iter().map(|&joint| (model.nodes[joint].index, model.nodes[joint].rest)).collect(),
            undoes_first: sibling.is_some(),
            rest,
            origin: origin.unwrap_or_default(),
            shift: into_parent.linear.cast::<f64>() * outside.linear.cast::<f64>(),
            turns: [before, (before * precise(rest.rotation)).inverse() * node.placement.rotation()],
            is_always_keyed: node.bind.filter(|_| node.kind.is_bone()).is_some_and(|bind| {
                let turned = (bind.linear - node.world.linear).norm() / node.world.linear.norm();
                f64::from((bind.translation - node.world.translation).norm()) + f64::from(turned) * reach > stray
            }),
            strays: [stray * f64::from(into_parent.linear.column(0).norm()), stray / reach],
        });
    }
    followers
}

fn joined(mut chain: impl Iterator<Item = Trs>, undoes_first: bool) -> Trs {
    let Some(undone) = undoes_first.then(|| chain.next()).flatten() else { return chained(chain) };
    let Trs { translation, rotation, scale } = chained(chain);
    let translation = Affine::from(undone).inverse().map_or(translation, |inverse| inverse.point(translation));
    Trs { translation, rotation: undone.rotation.inverse() * rotation, scale }
}

/// The size of the skeleton, and how far each node can reach, in the file's units.
fn reaches(rig: &Rig) -> (f64, Vec<f64>) {
    let place = |node: usize| rig.nodes[node].world.translation.cast::<f64>();
    let bones = (0..rig.nodes.len()).filter(|&node| rig.nodes[node].kind.is_bone()).map(place);
    let bounds = bones.map(|place| (place, place)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)));
    let size = bounds.map(|(low, high)| (high - low).norm()).filter(|size| size.is_normal());
    let size = size.unwrap_or(rig.space.metre().into());
    let mut reaches = vec![FLESH * size; rig.nodes.len()];
    for (node, parent) in rig.nodes.iter().enumerate().rev().filter_map(|(at, node)| Some((at, node.parent?))) {
        reaches[parent] = reaches[parent].max(reaches[node] + (place(node) - place(parent)).norm()).min(size);
    }
    (size, reaches)
}

impl<'a> Track<'a> {
    pub fn new(channel: &'a Channel, rate: f64) -> Self {
        Self { channel, frames: channel.times.iter().map(|&time| frame_at(time, rate)).collect(), next: Cell::new(0) }
    }

    fn apply(&self, frame: f64, node: &mut Trs) {
        let mut next = self.next.get();
        next -= self.frames[..next].iter().rev().take_while(|&&key| key > frame).count();
        next += self.frames[next..].iter().take_while(|&&key| key <= frame).count();
        self.next.set(next);
        let (from, to) = (next.saturating_sub(1), next.min(self.frames.len() - 1));
        let share = if from == to { 0.0 } else { (frame - self.frames[from]) / (self.frames[to] - self.frames[from]) };
        self.channel.apply_between(from, to, share as f32, node);
    }

    /// The keys of a channel that holds plain numbers as its translations.
    pub fn keys(&self, miss: f64) -> Vec<Key> {
        let at = |frame: f64| {
            let mut node = Trs::identity();
            self.apply(frame, &mut node);
            node.translation.cast()
        };
        fit(&at, &[self], Vector3::zeros(), miss)
    }
}

/// A time in frames, without the rounding of its seconds.
pub(super) fn frame_at(time: f32, rate: f64) -> f64 {
    let frame = f64::from(time) * rate;
    let rounding = ON_FRAME.max(frame * f64::from(f32::EPSILON));
    let whole = frame.round();
    if (frame - whole).abs() <= rounding { whole } else { frame }
}

/// Keys wherever any of the tracks has one. Without a track there are none.
fn fit(signal: &impl Signal, tracks: &[&Track], rest: Vector3<f64>, miss: f64) -> Vec<Key> {
    let mut frames: Vec<f64> = tracks.iter().flat_map(|track| &track.frames).copied().collect();
    frames.sort_by(f64::total_cmp);
    frames.dedup();
    let is_stepped = tracks.iter().all(|track| matches!(track.channel.values, Values::Stepped(_)));
    curve::fit(signal, &frames, is_stepped, rest, miss)
}

/// Euler angles in radians.
struct Angles<F> {
    rotation: F,
    order: [usize; 3],
    /// Whether it turns about one axis at one speed between two keys.
    turns_evenly: bool,
}

impl<F: Fn(f64) -> UnitQuaternion<f64>> Signal for Angles<F> {
    /// No importer then doubts which way it turns.
    const LONGEST_STEP: f64 = std::f64::consts::FRAC_PI_4;

    /// The angles of an even turn leave a parabola by the cube of their change, and by more towards gimbal lock.
    fn is_parabolic(&self, from: Vector3<f64>, to: Vector3<f64>, miss: f64) -> bool {
        let change = (to - from).amax();
        let clearance = from[self.order[1]].cos().abs() - change;
        self.turns_evenly && CUBE_SHARE * change.powi(3) < miss * clearance.abs() * clearance
    }

    fn at(&self, frame: f64, previous: Vector3<f64>) -> Vector3<f64> {
        euler::nearest((self.rotation)(frame), self.order, previous)
    }

    fn miss(&self, frame: f64, angles: Vector3<f64>) -> f64 {
        2.0 * ((self.rotation)(frame).inverse() * euler::rotation(angles, self.order)).imag().norm()
    }
}

impl Follower {
    /// The keys of the node's translation, of its angles in radians, and of its scale. `tracks` are by their glTF node.
    pub fn keys(&self, placement: &Placement, tracks: &HashMap<usize, Vec<Track>>) -> [Vec<Key>; 3] {
        let own: Vec<&[Track]> =
            self.sources.iter().map(|(node, _)| tracks.get(node).map_or(&[][..], |own| own)).collect();
        let having = |is_wanted: &dyn Fn(usize, &Values) -> bool| -> Vec<(usize, &Track)> {
            let all = own.iter().enumerate().flat_map(|(link, own)| own.iter().map(move |track| (link, track)));
            all.filter(|(link, track)| is_wanted(*link, track.channel.plain_values())).collect()
        };
        // A turn or a scale moves the node too, if it is about another point.
        let is_off_centre = |link: usize| link + 1 < own.len() || placement.has_pivots();
        let moving = having(&|link, values| match values {
            Values::Rotations(_) | Values::Scales(_) => is_off_centre(link),
            values => matches!(values, Values::Translations(_)),
        });
        let turning = having(&|_, values| matches!(values, Values::Rotations(_)));
        let scaling = having(&|_, values| matches!(values, Values::Scales(_)));

        let [outside, inside] = placement.surroundings();
        let [before, after] = [outside.inverse() * self.turns[0], self.turns[1] * inside.inverse()];
        let rotation = |frame: f64| before * precise(self.local(&turning, frame).rotation) * after;
        let rest_shift = placement.pivot_shift(placement.rotation(), placement.scale);
        let translation = |frame: f64| {
            let local = self.local(&moving, frame);
            let origin = |node: Trs| Affine::from(node).point(self.origin).cast::<f64>();
            let rotation = self.turns[0] * precise(local.rotation) * self.turns[1];
            let pivoted = placement.pivot_shift(rotation, self.scale(placement, local)) - rest_shift;
            placement.translation + self.shift * (origin(local) - origin(self.rest)) - pivoted
        };
        let scale = |frame: f64| self.scale(placement, self.local(&scaling, frame));

        let [stray, turn] = self.strays;
        let turns_evenly = matches!(turning[..], [(_, only)] if matches!(only.channel.values, Values::Rotations(_)));
        let [moving, turning, scaling] =
            [&moving, &turning, &scaling].map(|some| some.iter().map(|(_, track)| *track).collect::<Vec<_>>());
        let angles = Angles { rotation, order: placement.axes(), turns_evenly };
        let rests = [placement.translation, placement.angles.map(f64::to_radians), placement.scale];
        let mut keys = [
            fit(&translation, &moving, rests[0], stray),
            fit(&angles, &turning, rests[1], turn),
            fit(&scale, &scaling, rests[2], turn * placement.scale.amax()),
        ];
        for (keys, value) in keys.iter_mut().zip(rests).filter(|(keys, _)| keys.is_empty() && self.is_always_keyed) {
            keys.push(Key::step(0.0, value));
        }
        keys
    }

    /// The glTF nodes as one transform, under these tracks, each of which has its node's place among the sources.
    fn local(&self, tracks: &[(usize, &Track)], frame: f64) -> Trs {
        let posed = self.sources.iter().enumerate().map(|(link, &(_, mut node))| {
            tracks.iter().filter(|(own, _)| *own == link).for_each(|(_, track)| track.apply(frame, &mut node));
            node
        });
        joined(posed, self.undoes_first)
    }

    fn scale(&self, placement: &Placement, local: Trs) -> Vector3<f64> {
        local.scale.cast::<f64>().zip_zip_map(&self.rest.scale.cast::<f64>(), &placement.scale, |scale, rest, own| {
            if rest == 0.0 { scale } else { own * scale / rest }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The value of the curves, by the format's rule.
    fn value_at(keys: &[Key], frame: f64) -> Vector3<f64> {
        let next = keys.partition_point(|key| key.frame <= frame).min(keys.len() - 1);
        let (from, to) = (keys[next - 1], keys[next]);
        let span = to.frame - from.frame;
        let share = (frame - from.frame) / span;
        let curve::Arrival::Cubic([leaving, arriving]) = to.arrival else { return from.value.lerp(&to.value, share) };
        let eased = from.value.lerp(&to.value, share * share * (3.0 - 2.0 * share));
        eased + (leaving * (1.0 - share) - arriving * share) * share * (1.0 - share) * span
    }

    #[test]
    fn angles_hold_a_steady_turn_without_jumps_however_near_it_passes_gimbal_lock() {
        let frames: Vec<f64> = (0..=40).map(f64::from).collect();
        for (tilt, most_keys) in [(0.0, 41), (1e-6, 160), (1e-3, 160), (0.05, 100), (0.6, 41)] {
            let axis = Vector3::new(tilt, 1.0, 0.0).normalize();
            let angles = Angles {
                rotation: |frame: f64| UnitQuaternion::new(axis * frame * 0.17),
                order: [2, 1, 0],
                turns_evenly: true,
            };
            let keys = curve::fit(&angles, &frames, false, Vector3::zeros(), 1e-4);
            assert!(keys.len() <= most_keys, "{} keys at a tilt of {tilt}", keys.len());
            assert!(keys.windows(2).all(|pair| (pair[1].value - pair[0].value).amax() < std::f64::consts::FRAC_PI_2));
            for frame in (0..40_000).map(|step| f64::from(step) / 1000.0) {
                let miss = angles.miss(frame, value_at(&keys, frame));
                assert!(miss < 3e-4, "{miss} rad in frame {frame} at a tilt of {tilt}");
            }
        }
    }

    #[test]
    fn rounding_far_from_the_origin_adds_no_keys_and_noise_adds_few() {
        let frames: Vec<f64> = (0..=100).map(f64::from).collect();
        let far = |frame: f64| Vector3::new(f64::from(500_000.0 + frame as f32 * 4.37), 90.0, 0.0);
        assert_eq!(curve::fit(&far, &frames, false, Vector3::zeros(), 4e-3).len(), frames.len());
        let noise = |frame: f64| Vector3::repeat(fastrand::Rng::with_seed(frame.to_bits()).f64());
        assert!(curve::fit(&noise, &frames, false, Vector3::zeros(), 1e-6).len() < 100 * frames.len());
    }

    #[test]
    fn angles_hold_any_even_turn() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = |size: f64| Vector3::from_fn(|_, _| (random.f64() * 2.0 - 1.0) * size);
        for speed in (1..=3000).map(|step| f64::from(step % 60) / 100.0) {
            let (start, turn) = (UnitQuaternion::new(vector(2.0)), vector(speed));
            let angles = Angles {
                rotation: |frame: f64| start * UnitQuaternion::new(turn * frame),
                order: [2, 1, 0],
                turns_evenly: true,
            };
            let keys = curve::fit(&angles, &[0.0, 1.0], false, Vector3::zeros(), 1e-4);
            for frame in (0..50).map(|step| f64::from(step) / 50.0) {
                let miss = angles.miss(frame, value_at(&keys, frame));
                assert!(miss < 3e-4, "{miss} rad from {start:?} by {turn:?}");
            }
        }
    }
}
