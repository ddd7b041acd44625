//! World-space poses through time, stored frame by frame.

use crate::math::lanes::{LANES, Poses};
use crate::math::rotation::{normalized, signed_like};
use crate::math::{Rigid, Vec3};

/// Where each of some bones is in the world, in every frame.
#[derive(Debug, Clone, PartialEq)]
pub struct WorldClip {
    /// Frames a second.
    pub rate: f32,
    /// Whether bones leave their rig's places on their parents on purpose, as in a cartoon's squash and stretch.
    pub stretches: bool,
    bones: usize,
    data: Vec<Rigid>,
}

impl WorldClip {
    /// Poses in which every bone is at the origin, unturned. There is at least one frame and one bone.
    pub fn new(rate: f32, frames: usize, bones: usize) -> Self {
        Self { rate, stretches: false, bones, data: vec![Rigid::identity(); frames * bones] }
    }

    /// Calls `fill` with each frame's number and its bones, in order. There is at least one of each.
    pub fn from_fn(rate: f32, frames: usize, bones: usize, mut fill: impl FnMut(usize, &mut [Rigid])) -> Self {
        let mut poses = Self::new(rate, frames, bones);
        poses.iter_mut().enumerate().for_each(|(frame, pose)| fill(frame, pose));
        poses
    }

    pub fn frames(&self) -> usize {
        self.data.len() / self.bones
    }

    /// The number of frames that last about this long.
    pub fn frames_in(&self, seconds: f32) -> usize {
        (seconds * self.rate).round() as usize
    }

    #[inline]
    pub fn frame(&self, frame: usize) -> &[Rigid] {
        &self.data[frame * self.bones..][..self.bones]
    }

    #[inline]
    pub fn frame_mut(&mut self, frame: usize) -> &mut [Rigid] {
        &mut self.data[frame * self.bones..][..self.bones]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Rigid]> + Clone {
        self.data.chunks_exact(self.bones)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [Rigid]> {
        self.data.chunks_exact_mut(self.bones)
    }

    /// The frames in blocks, for vector lanes.
    pub fn blocks(&self) -> impl Iterator<Item = Poses<'_>> {
        self.data.chunks(LANES * self.bones).map(|block| Poses::new(block, self.bones))
    }

    /// The poses of each block, one after another.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut [Rigid]> {
        self.data.chunks_mut(LANES * self.bones)
    }

    /// The path of a point that is fixed to a bone.
    pub fn path(&self, bone: usize, point: Vec3) -> Vec<Vec3> {
        self.iter().map(|pose| pose[bone].point(point)).collect()
    }

    /// Some of the frames; at least one.
    pub fn cut(&self, frames: &std::ops::Range<usize>) -> Self {
        Self { data: self.data[frames.start * self.bones..frames.end * self.bones].to_vec(), ..*self }
    }

    /// Drops all but some of the frames.
    pub fn keep(&mut self, frames: &std::ops::Range<usize>) {
        keep(&mut self.data, &(frames.start * self.bones..frames.end * self.bones));
    }

    /// Any frames in any order, each moved; at least one.
    pub fn excerpt(&self, sources: &[(usize, Rigid)]) -> Self {
        let mut data = Vec::with_capacity(sources.len() * self.bones);
        for &(source, moved) in sources {
            data.extend(self.frame(source).iter().map(|&bone| moved * bone));
        }
        Self { data, ..*self }
    }

    /// Goes on with other poses of the same bones, whose first frame takes the place of the last.
    pub fn join(&mut self, next: &Self) {
        self.data.truncate(self.data.len() - self.bones);
        self.data.extend_from_slice(&next.data);
        self.stretches |= next.stretches;
    }

    /// Moves the whole motion.
    pub fn transform(&mut self, by: Rigid) {
        self.data.iter_mut().for_each(|bone| *bone = by * *bone);
    }
}

/// Drops all but some of the items. Dropping only the last ones costs nothing.
pub fn keep<T>(items: &mut Vec<T>, kept: &std::ops::Range<usize>) {
    items.truncate(kept.end);
    items.drain(..kept.start);
}

/// A pose for each of some moments, which are in frames.
pub fn sampled(poses: &WorldClip, moments: &[f32]) -> WorldClip {
    let sampled = WorldClip::from_fn(poses.rate, moments.len(), poses.frame(0).len(), |frame, pose| {
        for (bone, placed) in pose.iter_mut().enumerate() {
            *placed = cubic(moments[frame], poses.frames() - 1, |frame| poses.frame(frame)[bone]);
        }
    });
    WorldClip { data: sampled.data, ..*poses }
}

/// A track between its frames, by Catmull-Rom: slow motion along straight lines would jolt at each old frame.
pub fn cubic(moment: f32, last: usize, at: impl Fn(usize) -> Rigid) -> Rigid {
    let frame = (moment as usize).min(last);
    let t = moment.fract();
    if t == 0.0 || frame == last {
        return at(frame);
    }
    let (from, to) = (at(frame), at(frame + 1));
    let (before, after) = (t * (1.0 - t) * (1.0 - t) / 2.0, t * t * (1.0 - t) / 2.0);
    // A straight line, less a share of the second difference at each end that has one.
    let (before, after) = (if frame > 0 { before } else { 0.0 }, if frame + 1 < last { after } else { 0.0 });
    let terms =
        [(at(frame.saturating_sub(1)), -before), (to, t - before + 2.0 * after), (at(last.min(frame + 2)), -after)];
    let mut translation = from.translation;
    let mut coords = from.rotation.coords;
    for (other, weight) in terms {
        translation += (other.translation - from.translation) * weight;
        coords += (signed_like(other.rotation, from.rotation).coords - from.rotation.coords) * weight;
    }
    Rigid::new(translation, normalized(coords))
}

/// The velocity along a path in each frame, by central differences.
pub fn velocities(path: &[Vec3], rate: f32) -> Vec<Vec3> {
    let [first, second, ..] = *path else { return vec![Vec3::zeros(); path.len()] };
    let mut velocities = Vec::with_capacity(path.len());
    velocities.push((second - first) * rate);
    velocities.extend(path.iter().zip(&path[2..]).map(|(before, after)| (after - before) * (rate / 2.0)));
    velocities.push((path[path.len() - 1] - path[path.len() - 2]) * rate);
    velocities
}
