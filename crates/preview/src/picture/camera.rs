//! An orthographic camera that follows a clip smoothly, at one scale that holds all of it.

use retarget_core::math::rotation::{about, heading};
use retarget_core::math::signal::smoothed;
use retarget_core::math::{LEFT, Mat3, UP, Vec3, centroid, horizontal};

use super::{Shot, Vec2};
use crate::Span;

/// A clip is posed this many times a second to find the camera's path.
const SAMPLE_RATE: f32 = 15.0;
/// A long clip is posed no more than this many times in all.
const MOST_POSES: usize = 3000;
/// The camera's path is averaged over this many poses to either side.
const SMOOTHING: usize = 6;
/// The camera rises with the lowest point within this many poses, so with stairs and not with a jump.
const AIRBORNE: usize = 15;
/// The camera stands still for a body that strays less than this many of its heights.
const ROAMING: f32 = 0.4;
/// About as much as one body takes of a picture's height. A crowd takes more.
const ONE_BODY: f32 = 1.5;
/// The room around the body.
const MARGIN: f32 = 0.09;

/// The camera's path through one clip.
pub(super) struct CameraPath {
    /// The camera's axes, as rows that point right, up and to the viewer.
    axes: Mat3,
    /// What the camera looks at, at even steps from the clip's start to its end.
    path: Vec<Vec3>,
    duration: f32,
    /// What must be in view around the target, to the right and upwards.
    frame: [Span; 2],
}

/// The camera at one moment.
pub(super) struct Camera {
    pub axes: Mat3,
    pub target: Vec3,
    /// Where the target is in the panel.
    centre: Vec2,
    /// How many pixels the character's height takes.
    pub zoom: f32,
    /// How many times as much floor is in view as round one body.
    pub depth: f32,
}

impl CameraPath {
    /// A path that keeps in view all the `points` that are drawn at each time.
    pub fn new(shot: &Shot, forward: Vec3, duration: f32, points: impl Fn(f32) -> Vec<Vec3>) -> Self {
        let axes = axes(shot.azimuth - heading(forward), shot.elevation);
        let steps = ((duration * SAMPLE_RATE).ceil() as usize).clamp(1, MOST_POSES);
        let poses: Vec<_> = (0..=steps).map(|step| points(duration * step as f32 / steps as f32)).collect();
        let path = path(&poses);
        let frame = [0, 1].map(|axis| {
            let around = poses.iter().zip(&path).flat_map(|(points, target)| {
                // The ground under the body stays in view too.
                points.iter().map(move |point| point - target).chain([Vec3::zeros()])
            });
            let span = Span::of(around.map(|point| (axes * point)[axis]));
            Span { low: span.low - MARGIN, high: span.high + MARGIN }
        });
        Self { axes, path, duration, frame }
    }

    /// Makes room for something more, which is magnified about what the camera looks at.
    pub fn include(&mut self, magnification: f32, points: impl Fn(f32) -> Vec<Vec3>) {
        let steps = self.path.len() - 1;
        for (step, target) in self.path.iter().enumerate() {
            for point in points(self.duration * step as f32 / steps as f32) {
                let seen = self.axes * (point - target) * magnification;
                for (span, &place) in self.frame.iter_mut().zip(&seen) {
                    *span = Span::of([span.low, span.high, place - MARGIN, place + MARGIN]);
                }
            }
        }
    }

    /// The width of what must be in view, over its height.
    pub fn aspect(&self) -> f32 {
        self.frame[0].length() / self.frame[1].length()
    }

    /// The camera at a time, for a panel of this size whose top `headroom` pixels are left to labels.
    pub fn at(&self, time: f32, size: [usize; 2], headroom: usize) -> Camera {
        let last = self.path.len() - 1;
        let step = time / self.duration.max(f32::MIN_POSITIVE) * last as f32;
        let from = (step as usize).min(last - 1);
        let target = self.path[from].lerp(&self.path[from + 1], (step - from as f32).min(1.0));
        let [across, up] = self.frame;
        let room = Vec2::new(size[0] as f32, size[1].saturating_sub(headroom).max(1) as f32);
        let zoom = (room.x / across.length()).min(room.y / up.length());
        let centre = room / 2.0 + Vec2::new(-across.middle() * zoom, up.middle() * zoom + headroom as f32);
        Camera { axes: self.axes, target, centre, zoom, depth: (up.length() - ONE_BODY).max(1.0) }
    }
}

/// The axes of a camera that stands this far round from +Z and this far up, in radians.
pub(super) fn axes(azimuth: f32, elevation: f32) -> Mat3 {
    (about(LEFT, elevation) * about(UP, azimuth)).to_rotation_matrix().into_inner()
}

fn path(poses: &[Vec<Vec3>]) -> Vec<Vec3> {
    let lowest: Vec<f32> = poses.iter().map(|points| Span::of(points.iter().map(|point| point.y)).low).collect();
    let foothold = |(step, points): (usize, &Vec<Vec3>)| {
        let near = &lowest[step.saturating_sub(AIRBORNE)..lowest.len().min(step + AIRBORNE + 1)];
        horizontal(centroid(points.iter().copied())) + UP * Span::of(near.iter().copied()).low
    };
    let path: Vec<Vec3> = poses.iter().enumerate().map(foothold).collect();
    let spans = [0, 1, 2].map(|axis| Span::of(path.iter().map(|place| place[axis])));
    if spans.iter().all(|span| span.length() < ROAMING) {
        return vec![spans.map(Span::middle).into(); path.len()];
    }
    smoothed(&smoothed(&path, SMOOTHING), SMOOTHING)
}

impl Camera {
    /// A camera with its target in the middle of a panel, and at least `reach` in view to each side.
    pub fn around(axes: Mat3, target: Vec3, reach: f32, size: [usize; 2]) -> Self {
        let centre = Vec2::new(size[0] as f32, size[1] as f32) / 2.0;
        Self { axes, target, centre, zoom: centre.min() / reach, depth: 1.0 }
    }

    /// Where a point shows, in pixels: from the left, from the top, and towards the viewer.
    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3 {
        let seen = self.axes * (point - self.target) * self.zoom;
        Vec3::new(self.centre.x + seen.x, self.centre.y - seen.y, seen.z)
    }

    /// The point at a height that shows at a place in the panel.
    #[inline]
    pub fn on_level(&self, pixel: Vec2, height: f32) -> Vec3 {
        let seen = Vec3::new(pixel.x - self.centre.x, self.centre.y - pixel.y, 0.0) / self.zoom;
        let point = self.target + self.axes.tr_mul(&seen);
        let ray = self.axes.row(2).transpose();
        point + ray * ((height - point.y) / ray.y)
    }
}
