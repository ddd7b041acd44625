//! How each kind of joint moves. Every [`State`] is made here, and within its limits, so no solver can break them.

use std::f32::consts::{PI, TAU};

use super::check_finite;
use crate::error::{Error, Result};
use crate::math::rotation::{about, angle_about, log, normalized, perpendicular, twist, unwrapped};
use crate::math::{Quat, Rigid, Vec3, atan2};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Interval {
    pub least: f32,
    pub most: f32,
}

impl Interval {
    const OPEN: Self = Self { least: f32::NEG_INFINITY, most: f32::INFINITY };

    #[inline]
    pub fn clamp(self, value: f32) -> f32 {
        value.max(self.least).min(self.most)
    }

    /// The legal angle that is nearest round the circle; of several, the one nearest to `present`.
    #[inline]
    pub fn nearest_angle(self, angle: f32, present: f32) -> f32 {
        let near = if (angle - present).abs() < PI { angle } else { unwrapped(angle, present) };
        if self.clamp(near) == near {
            return near;
        }
        let half = ((self.most - self.least) / 2.0).min(PI);
        self.clamp(unwrapped(angle, if near < self.least { self.least + half } else { self.most - half }))
    }

    fn less(self, value: f32) -> Self {
        Self { least: self.least - value, most: self.most - value }
    }

    fn is_whole_turn(self) -> bool {
        self.least <= -PI && self.most >= PI
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Freedom {
    Fixed,
    Revolute(Vec3, Interval),
    Prismatic(Vec3, Interval),
    Universal([Vec3; 2], [Interval; 2]),
    Spherical { axis: Vec3, swing: f32, twist: Interval },
}

/// How far a joint has moved from its rest.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct State {
    pub turn: Quat,
    /// The angles or the distance. A ball has none, for any three angles have a singular pose.
    pub values: [f32; 2],
}

/// One degree of freedom of a joint in a state: along or about an axis of its rest frame, and how far.
#[derive(Debug, Clone, Copy)]
pub(super) struct MotionAxis {
    pub axis: Vec3,
    pub room: Interval,
}

impl Freedom {
    pub fn check(&self) -> Result<()> {
        let check = |axis: Vec3, range: Interval| {
            check_finite("its axis has no length, or", axis.as_slice())?;
            if range.least <= range.most {
                return check_finite("a limit", &[range.clamp(0.0)]);
            }
            Err(Error::invalid(format!("the limits {} to {} allow nothing", range.least, range.most)))
        };
        match *self {
            Self::Fixed => Ok(()),
            Self::Revolute(axis, range) | Self::Prismatic(axis, range) => check(axis, range),
            Self::Universal(axes, ranges) => check(axes[0], ranges[0]).and(check(axes[1], ranges[1])),
            Self::Spherical { axis, swing, twist } => {
                check(axis, Interval { least: 0.0, most: swing }).and(check(axis, twist))
            }
        }
    }

    /// The number of its degrees of freedom.
    pub fn degrees(&self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Revolute(..) | Self::Prismatic(..) => 1,
            Self::Universal(..) => 2,
            Self::Spherical { .. } => 3,
        }
    }

    pub fn slides(&self) -> bool {
        matches!(self, Self::Prismatic(..))
    }

    /// How far it can slide from its rest.
    pub fn travel(&self) -> f32 {
        if let Self::Prismatic(_, range) = self { range.most.max(-range.least) } else { 0.0 }
    }

    pub fn is_free_ball(&self) -> bool {
        matches!(self, Self::Spherical { swing, twist, .. } if *swing >= PI && twist.is_whole_turn())
    }

    /// A joint's frame after its motion, given the frame before.
    #[inline]
    pub fn moved(&self, base: Rigid, state: &State) -> Rigid {
        match self {
            Self::Fixed => base,
            Self::Prismatic(axis, _) => Rigid::new(base.point(axis * state.values[0]), base.rotation),
            _ => Rigid::new(base.translation, base.rotation * state.turn),
        }
    }

    /// The legal state nearest to some coordinates. A ball's are its rotation vector.
    #[inline]
    pub fn state(&self, [a, b, c]: [f32; 3]) -> State {
        match *self {
            Self::Fixed => State::default(),
            Self::Revolute(axis, range) => State { turn: about(axis, range.clamp(a)), values: [range.clamp(a), 0.0] },
            Self::Prismatic(_, range) => State { turn: Quat::identity(), values: [range.clamp(a), 0.0] },
            Self::Universal(axes, ranges) => {
                let values = [ranges[0].clamp(a), ranges[1].clamp(b)];
                State { turn: about(axes[0], values[0]) * about(axes[1], values[1]), values }
            }
            Self::Spherical { .. } => self.nearest(Quat::from_scaled_axis(Vec3::new(a, b, c)), &State::default()),
        }
    }

    pub fn coordinates(&self, state: &State) -> [f32; 3] {
        match self {
            Self::Spherical { .. } => log(state.turn).into(),
            _ => [state.values[0], state.values[1], 0.0],
        }
    }

    /// The legal state nearest to a turn.
    #[inline]
    pub fn nearest(&self, turn: Quat, present: &State) -> State {
        match *self {
            Self::Fixed | Self::Prismatic(..) => *present,
            Self::Revolute(axis, range) => {
                self.state([range.nearest_angle(twist(turn, axis), present.values[0]), 0.0, 0.0])
            }
            Self::Universal([outer, inner], ranges) => {
                let first = ranges[0].nearest_angle(angle_about(outer, inner, turn * inner), present.values[0]);
                let second = twist(about(outer, -first) * turn, inner);
                self.state([first, ranges[1].nearest_angle(second, present.values[1]), 0.0])
            }
            Self::Spherical { .. } if self.is_free_ball() => State { turn: normalized(turn.coords), values: [0.0; 2] },
            Self::Spherical { axis, swing, twist } => {
                let parts = SwingTwist::new(turn, axis);
                let swung = parts.swing.min(swing);
                let twisted = twist.nearest_angle(parts.twist, parts.twist);
                let is_legal = (swung, twisted) == (parts.swing, parts.twist);
                let turn = if is_legal { turn } else { about(parts.hinge, swung) * about(axis, twisted) };
                State { turn: normalized(turn.coords), values: [0.0; 2] }
            }
        }
    }

    /// The first [`degrees`](Self::degrees) of these count. Each limit bounds one way and no other, even a ball's:
    /// it swings outwards, swings round its cone, and twists.
    #[inline]
    pub fn ways(&self, state: &State) -> [MotionAxis; 3] {
        let open = |axis| MotionAxis { axis, room: Interval::OPEN };
        let mut ways = [Vec3::x(), Vec3::y(), Vec3::z()].map(open);
        match *self {
            Self::Fixed => {}
            Self::Revolute(axis, range) | Self::Prismatic(axis, range) => {
                ways[0] = MotionAxis { axis, room: range.less(state.values[0]) };
            }
            Self::Universal([outer, inner], ranges) => {
                ways[0] = MotionAxis { axis: outer, room: ranges[0].less(state.values[0]) };
                ways[1] = MotionAxis { axis: state.turn * inner, room: ranges[1].less(state.values[1]) };
            }
            Self::Spherical { .. } if self.is_free_ball() => {}
            Self::Spherical { axis, swing, twist } => {
                let parts = SwingTwist::new(state.turn, axis);
                let cone = Interval { least: -swing, most: swing };
                let swung = state.turn * axis;
                let round = (axis + swung).cross(&parts.hinge).try_normalize(1e-4).unwrap_or(axis);
                ways = [
                    MotionAxis {
                        axis: parts.hinge,
                        room: if swing < PI { cone.less(parts.swing) } else { Interval::OPEN },
                    },
                    MotionAxis { axis: round, room: cone },
                    MotionAxis {
                        axis: swung,
                        room: if twist.is_whole_turn() { Interval::OPEN } else { twist.less(parts.twist) },
                    },
                ];
            }
        }
        ways
    }

    /// The legal state after a step along each of its ways.
    #[inline]
    pub fn stepped(&self, state: &State, ways: impl Iterator<Item = (Vec3, f32)>) -> State {
        if let Self::Spherical { .. } = self {
            let turn: Vec3 = ways.map(|(axis, step)| axis * step).sum();
            return self.nearest(normalized((turn / 2.0).push(1.0)) * state.turn, state);
        }
        let mut values = [state.values[0], state.values[1], 0.0];
        values.iter_mut().zip(ways).for_each(|(value, (_, step))| *value += step);
        self.state(values)
    }

    /// How far `to` lies from `from` along each of the ways of `from`.
    pub fn difference(&self, from: &State, to: &State) -> [f32; 3] {
        if let Self::Spherical { .. } = self {
            let turn = log(to.turn * from.turn.inverse());
            return self.ways(from).map(|way| way.axis.dot(&turn));
        }
        [to.values[0] - from.values[0], to.values[1] - from.values[1], 0.0]
    }

    /// A legal state up to `amount` of a whole turn or of `length` away, by numbers that are even from 0 to 1.
    pub fn shaken(&self, state: &State, amount: f32, length: f32, mut random: impl FnMut() -> f32) -> State {
        let reach = amount * if self.slides() { length } else { TAU };
        let step = |way: MotionAxis| {
            let (least, most) = (way.room.least.max(-reach), way.room.most.min(reach));
            (way.axis, least + (most - least) * random())
        };
        self.stepped(state, self.ways(state).map(step).into_iter())
    }
}

/// A turn as a twist about an axis, and then a swing about a hinge that is square to it.
struct SwingTwist {
    hinge: Vec3,
    swing: f32,
    twist: f32,
}

impl SwingTwist {
    #[inline]
    fn new(turn: Quat, axis: Vec3) -> Self {
        let along = turn.imag().dot(&axis);
        let real = turn.w;
        let across = turn.imag() - axis * along;
        // With the axis reversed the twist is undefined, and counts as none.
        let hinge = (across * real + axis.cross(&across) * along).try_normalize(1e-12);
        let hinge = hinge.or_else(|| across.try_normalize(1e-6)).unwrap_or_else(|| perpendicular(axis));
        let swing = 2.0 * atan2(across.norm(), (along * along + real * real).sqrt());
        Self { hinge, swing, twist: twist(turn, axis) }
    }
}
