//! Fits FBX's curves, three at a time, to a value that is known at every moment.
//!
//! A rotation that turns evenly between two keys has Euler angles that do not. Tangents make up for that, so a curve
//! needs further keys only in very wide turns and near gimbal lock.

use nalgebra::Vector3;

use super::objects::Objects;
use crate::fbx::record::Record;

const TICKS_A_SECOND: f64 = 46_186_158_000.0;
/// A segment is not cut below this length, in frames. It then spans a jump.
const SHORTEST: f64 = 1.0 / 4096.0;
/// No more keys than this are added between two given ones for each frame that they are apart. A pass through gimbal
/// lock takes a few for each halving, but a damaged value would never be met.
const MOST_ADDED: f64 = 64.0;
/// A value is known to this share of its size, since it is sampled and stored in single precision.
const PRECISION: f64 = 4.0 * f32::EPSILON as f64;
/// The shares of a segment at which a cubic through its quarters strays most.
const FARTHEST: [f64; 3] = [0.5, 0.1, 0.9];

const CONSTANT: i32 = 0x2;
const LINEAR: i32 = 0x4;
/// A cubic with its own slope on each side of a key.
const CUBIC: i32 = 0x8 | 0x400 | 0x800;
/// Two tangent weights of a third, packed as the format has them.
const PLAIN_WEIGHTS: u32 = 0x0d05_0d05;

type Triple = Vector3<f64>;

#[derive(Debug, Clone, Copy)]
pub(super) struct Key {
    pub frame: f64,
    pub value: Triple,
    /// How the value comes here from the key before.
    pub arrival: Arrival,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Arrival {
    Step,
    Linear,
    /// With its slopes at both ends, in change a frame.
    Cubic([Triple; 2]),
}

impl Key {
    pub fn step(frame: f64, value: Triple) -> Self {
        Self { frame, value, arrival: Arrival::Step }
    }
}

/// A value through time, which may have several spellings.
pub(super) trait Signal {
    /// The spelling at a frame that is nearest to `previous`.
    fn at(&self, frame: f64, previous: Triple) -> Triple;

    /// The greatest change from one key to the next.
    const LONGEST_STEP: f64 = f64::INFINITY;

    /// Whether it is known to stay within `miss` of a parabola, on its way from one key's value to the next.
    fn is_parabolic(&self, _from: Triple, _to: Triple, _miss: f64) -> bool {
        false
    }

    /// How far a value is from the right one.
    fn miss(&self, frame: f64, value: Triple) -> f64 {
        (self.at(frame, value) - value).norm()
    }
}

impl<F: Fn(f64) -> Triple> Signal for F {
    fn at(&self, frame: f64, _: Triple) -> Triple {
        self(frame)
    }
}

/// Keys at these frames, and between them where the curves would stray by more than `miss`.
/// The first is spelt nearest to `rest`.
pub(super) fn fit(signal: &impl Signal, frames: &[f64], is_stepped: bool, rest: Triple, miss: f64) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::with_capacity(frames.len());
    for &frame in frames {
        let last = keys.last().copied();
        match last.filter(|_| !is_stepped) {
            Some(last) => {
                let most_keys = keys.len() + (MOST_ADDED * (frame - last.frame).ceil()) as usize;
                extend(signal, last, frame, (miss, most_keys), &mut keys);
            }
            None => keys.push(Key::step(frame, signal.at(frame, last.map_or(rest, |last| last.value)))),
        }
    }
    keys
}

/// Adds the keys after `from`, up to the frame `to`, and returns the last. With `most_keys` it stops cutting.
fn extend(signal: &impl Signal, from: Key, to: f64, (miss, most_keys): (f64, usize), keys: &mut Vec<Key>) -> Key {
    let span = to - from.frame;
    let halfway = signal.at(from.frame + span / 2.0, from.value);
    let value = signal.at(to, halfway);
    let change = value - from.value;
    let allowed = miss.max(PRECISION * value.amax());
    let arrival = match bends(signal, from, span, [halfway, value], allowed) {
        Some(bends) if bends.iter().any(|bend| bend.norm() > 4.0 * allowed) => {
            Arrival::Cubic(bends.map(|bend| (change + bend) / span))
        }
        None if span > SHORTEST && keys.len() < most_keys && change.sum().is_finite() => {
            let middle = from.frame + span / 2.0;
            let middle = Some(middle.round()).filter(|&whole| from.frame < whole && whole < to).unwrap_or(middle);
            let middle = extend(signal, from, middle, (miss, most_keys), keys);
            return extend(signal, middle, to, (miss, most_keys), keys);
        }
        _ => Arrival::Linear,
    };
    let key = Key { frame: to, value, arrival };
    keys.push(key);
    key
}

/// A cubic that follows a segment closely enough, if there is one, as how far its slopes at both ends are from the
/// straight line's.
fn bends<S: Signal>(signal: &S, from: Key, span: f64, [halfway, end]: [Triple; 2], miss: f64) -> Option<[Triple; 2]> {
    let change = end - from.value;
    let line = |share: f64| from.value + change * share;
    let bulge = halfway - line(0.5);
    if signal.is_parabolic(from.value, end, miss) {
        return Some([4.0 * bulge, -4.0 * bulge]);
    }
    if change.amax() > S::LONGEST_STEP {
        return None;
    }
    let [early, late] = [0.25, 0.75].map(|share| signal.at(from.frame + span * share, halfway) - line(share));
    let bends = [8.0 * early - late * 8.0 / 3.0, early * 8.0 / 3.0 - 8.0 * late];
    let cubic = |share: f64| line(share) + (bends[0] * (1.0 - share) - bends[1] * share) * share * (1.0 - share);
    // Near gimbal lock, angles that are far off can still spell the right rotation.
    let is_near = |&share: &f64| signal.miss(from.frame + span * share, cubic(share)) <= miss;
    ((cubic(0.5) - halfway).norm() <= miss / 2.0 || FARTHEST.iter().all(is_near)).then_some(bends)
}

pub(super) fn ticks(frame: f64, rate: f64) -> i64 {
    (frame * (TICKS_A_SECOND / rate) + 0.5f64.copysign(frame)) as i64
}

/// Adds the curve of one part of the keys' values, multiplied by `unit`, and returns its id.
pub(super) fn add(keys: &[Key], part: usize, unit: f64, rate: f64, objects: &mut Objects) -> i64 {
    // A key describes the segment that leaves it, and a run of keys may share one description.
    let mut flags = Vec::with_capacity(keys.len());
    let mut data = Vec::with_capacity(4 * keys.len());
    let mut counts: Vec<i32> = Vec::with_capacity(keys.len());
    for arrival in keys.iter().skip(1).map(|key| key.arrival).chain([Arrival::Linear]) {
        let (flag, slopes) = match arrival {
            Arrival::Step => (CONSTANT, [0.0; 2]),
            Arrival::Linear => (LINEAR, [0.0; 2]),
            Arrival::Cubic(slopes) => (CUBIC, slopes.map(|slope| (slope[part] * unit * rate) as f32)),
        };
        match counts.last_mut().filter(|_| flag != CUBIC && flags.last() == Some(&flag)) {
            Some(count) => *count += 1,
            None => {
                flags.push(flag);
                data.extend([slopes[0], slopes[1], f32::from_bits(PLAIN_WEIGHTS), 0.0]);
                counts.push(1);
            }
        }
    }
    let values: Vec<f32> = keys.iter().map(|key| (key.value[part] * unit) as f32).collect();
    let records = [
        Record::leaf("Default", f64::from(values.first().copied().unwrap_or_default())),
        Record::leaf("KeyVer", 4009),
        Record::leaf("KeyTime", keys.iter().map(|key| ticks(key.frame, rate)).collect::<Vec<_>>()),
        Record::leaf("KeyValueFloat", values),
        Record::leaf("KeyAttrFlags", flags),
        Record::leaf("KeyAttrDataFloat", data),
        Record::leaf("KeyAttrRefCount", counts),
    ];
    objects.add(["AnimationCurve", "AnimCurve", ""], "", records)
}
