//! `path`: bends the travel along a curve on the floor.

use serde::Deserialize;

use super::authoring::check;
use super::moves::Travel;
use super::{Apply, Context, Draft, stride};
use crate::curve::{Curve, Ends, Spline};
use crate::error::{Error, Result};
use crate::math::rotation::{about, heading};
use crate::math::{Rigid, UP, Vec3, horizontal, unit};

/// A clip that covers less ground than this has no travel to bend, in metres on the stage.
const SHORTEST_TRAVEL: f32 = 0.3;
/// The curve is measured in this many straight pieces from each point to the next.
const PIECES: usize = 32;
/// A direction is taken from this far behind to this far ahead, in metres: of the curve, which rounds its corners, and
/// of the take, which must not show the sway of single steps.
const CURVE_CHORD: f32 = 0.25;
const TAKE_CHORD: f32 = 0.8;

/// Makes the clip follow a curve from its first point, with new footprints. Past the last, it goes straight on.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Path {
    /// At least two, each as X and Z on the floor.
    pub points: Vec<[f32; 2]>,
    /// The curve through them; [`Spline::Cubic`] if none.
    pub spline: Option<Spline>,
    /// Whether to scale the steps, so that the clip ends at the last point.
    #[serde(default)]
    pub fit: bool,
}

impl Path {
    /// Along a cubic through these points, with the take's own steps.
    pub fn new(points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { points: points.into(), spline: None, fit: false }
    }

    fn line(&self, context: &Context) -> Result<Line> {
        let spline = self.spline.unwrap_or(Spline::Cubic);
        if spline == Spline::Step {
            return Err(Error::invalid("a path cannot jump").at("spline").with_help("the nearest is linear"));
        }
        let mut points = Vec::new();
        for &point in &self.points {
            let [x, z] = check("points", point)?;
            points.push(horizontal(context.point([x, 0.0, z])));
        }
        points.dedup_by(|next, last| (*next - *last).norm() < 0.001);
        // With its keys spaced as their points are, a curve makes no loops.
        let Line { points, lengths } = Line::new(points);
        let keys: Vec<(f32, Vec3)> = lengths.iter().copied().zip(points).collect();
        let curve = Curve::new(spline, Ends::Moving, &keys).filter(|_| keys.len() > 1).ok_or_else(|| {
            let help = "write them as X and Z, as in [[0, 0], [0, 2], [2, 4]]";
            Error::invalid("a path needs two points that differ").at("points").with_help(help)
        })?;
        let share = |piece: usize| piece as f32 / PIECES as f32;
        let times = lengths.windows(2).flat_map(|ends| (0..PIECES).map(|at| ends[0] + (ends[1] - ends[0]) * share(at)));
        Ok(Line::new(times.chain(lengths.last().copied()).map(|time| curve.at(time)).collect()))
    }
}

impl Apply for Path {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let (figure, new) = (context.figure, self.line(context)?);
        draft.ride(figure, Vec3::zeros());
        let length = Line::new(draft.travel(figure).places).length();
        if length < SHORTEST_TRAVEL {
            let cause = format!("the clip {:?} stays on the spot, so it has no travel to bend", draft.name);
            return Err(Error::invalid(cause).with_help("put this edit in an [[override]] for the clips that travel"));
        }
        if self.fit {
            let (factor, metres) = (new.length() / length, |length: f32| length / figure.stage.scale);
            if factor > stride::FACTORS.1 {
                let cause = format!(
                    "the path is {:.2} m long, and the clip travels {:.2} m",
                    metres(new.length()),
                    metres(length)
                );
                let help =
                    format!("steps stretch to {} times at most; loop the clip with a repeat first", stride::FACTORS.1);
                return Err(Error::invalid(cause).at("fit").with_help(help));
            }
            draft.stretch(figure, |_| factor - 1.0);
        }

        let Travel { places, leads } = draft.travel(figure);
        let old = Line::new(places);
        let pace = if self.fit { new.length() / old.length().max(1e-6) } else { 1.0 };
        // The move of whatever is this far along the travel.
        let bend = |distance: f32| {
            let turn = about(UP, new.heading(distance * pace, CURVE_CHORD) - old.heading(distance, TAKE_CHORD));
            Rigid::new(new.at(distance * pace) - turn * old.at(distance), turn)
        };
        let moves: Vec<Rigid> = old.lengths.iter().map(|&distance| bend(distance)).collect();
        // A planted foot is always equally far along, so it stays where it lands.
        draft.restep(figure, &moves, |_, frame, foot| {
            bend(old.lengths[frame] + (foot.translation - old.points[frame]).dot(&leads[frame])) * foot
        });
        draft.paths = vec![new.points];
        Ok(())
    }
}

/// Straight pieces on the floor.
struct Line {
    points: Vec<Vec3>,
    /// From the first point to each.
    lengths: Vec<f32>,
}

impl Line {
    fn new(points: Vec<Vec3>) -> Self {
        let mut lengths = vec![0.0; points.len()];
        (1..points.len()).for_each(|at| lengths[at] = lengths[at - 1] + (points[at] - points[at - 1]).norm());
        Self { points, lengths }
    }

    fn length(&self) -> f32 {
        self.lengths.last().copied().unwrap_or(0.0)
    }

    fn within(&self, distance: f32) -> Vec3 {
        let after = self.lengths.partition_point(|&length| length < distance).clamp(1, self.points.len() - 1);
        let share = (distance - self.lengths[after - 1]) / (self.lengths[after] - self.lengths[after - 1]).max(1e-9);
        self.points[after - 1].lerp(&self.points[after], share.clamp(0.0, 1.0))
    }

    /// Beyond its ends, it goes straight on.
    fn at(&self, distance: f32) -> Vec3 {
        let inside = distance.clamp(0.0, self.length());
        self.within(inside)
            + unit(self.within(inside + CURVE_CHORD) - self.within(inside - CURVE_CHORD)) * (distance - inside)
    }

    fn heading(&self, distance: f32, chord: f32) -> f32 {
        let inside = distance.clamp(0.0, self.length());
        heading(self.within(inside + chord) - self.within(inside - chord))
    }
}
