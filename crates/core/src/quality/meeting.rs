//! The hands against each other: the gap between those that meet in the take.

use fearless_simd::prelude::*;

use super::Subject;
use super::cloud::{self, PointCloud};
use super::player::{Block, Schedule};
use super::tally::Tally;
use crate::anatomy::Part;
use crate::math::lanes::{Floats, LANES, Lanes, Packed, Vectors, vectorised};
use crate::math::signal::runs;
use crate::math::{Vec3, best_by, nearest_on_segment};
use crate::source::contact::Region;

/// Hands this near in the take meet, in metres. Capture tells no smaller gap from none.
const MEETING: f32 = 0.005;
/// The search for the gap stops once it is known to within this, in metres.
const PRECISION: f32 = 0.001;
/// The search for the gap takes at most this many iterations.
const MOST_ROUNDS: usize = 16;

pub(super) struct Meetings<'a> {
    pub gap: Tally,
    schedule: Schedule<[&'a PointCloud; 2]>,
    places: [Vec<[Lanes; 3]>; 2],
}

impl<'a> Meetings<'a> {
    pub fn new(subject: &Subject<'a>) -> Self {
        let hand = |limb| subject.measured_skin.part(Part::End(limb)).filter(|cloud| cloud.is_surface);
        let meetings = subject.contacts.touches.iter().filter_map(|touch| {
            let Region::Hand(other) = touch.region else { return None };
            let hands = [hand(touch.limb)?, hand(other)?];
            let first = touch.first_frame;
            let together = runs(touch.places.iter().map(|place| place.gap < MEETING));
            Some(together.into_iter().map(move |run| (first + run.start..first + run.end, hands)))
        });
        Self { gap: Tally::default(), schedule: Schedule::new(meetings.flatten()), places: Default::default() }
    }

    pub fn read(&mut self, block: &Block) {
        for (frames, hands) in self.schedule.during(block) {
            hands.iter().zip(&mut self.places).for_each(|(hand, places)| cloud::place(hand, block.nodes, places));
            let gap = gap(&self.places[0], &self.places[1]);
            self.gap.add_lanes(block, block.lanes_in(frames.clone()), gap, hands[0].bone);
        }
    }
}

/// The distance between the convex hulls of two sets of points, by the GJK algorithm; zero if they overlap.
///
/// The distance between the nearest two points would count the spacing of the points as a gap.
fn gap(one: &[[Lanes; 3]], other: &[[Lanes; 3]]) -> Lanes {
    // A line from one hull to the other bounds the gap from above, and an empty slab between them from below.
    let mut lines: [Vec3; LANES] =
        std::array::from_fn(|lane| Vec3::from_fn(|axis, _| one[0][axis].0[lane] - other[0][axis].0[lane]));
    let mut slab = Lanes::default();
    let mut open = lines.map(|line| Some([line; 3]));
    for _ in 0..MOST_ROUNDS {
        let corners = vectorised!(simd => {
            let along = Vec3::pack(simd, &lines).unit();
            let corner = hindmost(one, along) - hindmost(other, -along);
            slab = Lanes::of(corner.dot(along).max(slab.load(simd)));
            Vec3::unpack(corner)
        });
        for (lane, triangle) in open.iter_mut().enumerate() {
            let length = lines[lane].norm();
            let next =
                triangle.filter(|_| length > slab.0[lane] + PRECISION).and_then(|old| advance(old, corners[lane]));
            *triangle = next.filter(|(_, shorter)| shorter.norm() < length).map(|(triangle, shorter)| {
                lines[lane] = shorter;
                triangle
            });
        }
        if open.iter().all(Option::is_none) {
            break;
        }
    }
    slab
}

/// The triangle with `corner` in the place of one of its own that comes nearest to the origin, and its nearest point.
fn advance([a, b, c]: [Vec3; 3], corner: Vec3) -> Option<([Vec3; 3], Vec3)> {
    let candidates = [[a, b], [b, c], [c, a]].into_iter().flat_map(|[a, b]| {
        let triangle = [corner, a, b];
        let normal = (a - corner).cross(&(b - corner));
        let is_over = [[corner, a], [a, b], [b, corner]].iter().all(|[from, to]| from.cross(to).dot(&normal) > 0.0);
        let on_face = is_over.then(|| normal * (corner.dot(&normal) / normal.norm_squared()));
        on_face.into_iter().chain([nearest_on_segment(Vec3::zeros(), corner, a).0]).map(move |point| (triangle, point))
    });
    best_by(candidates, |(_, point)| -point.norm_squared())
}

/// The point that is least far along a direction.
#[inline(always)]
fn hindmost<S: Simd>(points: &[[Lanes; 3]], direction: Vectors<S>) -> Vectors<S> {
    let simd = direction.x.simd;
    let mut least = Floats::splat(simd, f32::MAX);
    let mut found = Vectors::zero(simd);
    for point in points {
        let point = Vectors::load(simd, point);
        let along = point.dot(direction);
        found = point.or_else(along.simd_lt(least), found);
        least = along.min(least);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Quat;
    use crate::math::lanes::vector_lanes;

    #[test]
    fn the_gap_is_between_faces_and_not_corners() {
        let slab = |turn: f32, height: f32| -> Vec<[Lanes; 3]> {
            let corner = |bits: usize| Vec3::from_fn(|axis, _| (bits >> axis & 1) as f32 - 0.5);
            let corners = (0..8).map(|bits| corner(bits).component_mul(&Vec3::new(0.18, 0.02, 0.08)));
            let turn = Quat::from_scaled_axis(Vec3::y() * turn);
            corners.map(|corner| vector_lanes(|_| turn * corner + Vec3::new(height, height, 0.0))).collect()
        };
        for wanted in [-0.01f32, 0.0, 0.01, 0.03, 0.05] {
            let found = gap(&slab(0.0, 0.0), &slab(1.0, 0.02 + wanted)).0[0];
            assert!((found - wanted.max(0.0)).abs() <= PRECISION, "{found} for {wanted}");
        }
    }
}
