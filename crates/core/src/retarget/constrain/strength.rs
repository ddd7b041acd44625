//! How firmly each kind of constraint holds. Lengths are metres on the stage.
//!
//! Each has a Huber loss. Its weight says how exactly it holds when it can. The weight times the Huber threshold is the
//! most that it ever pulls, so that says which wins in a conflict. For scale, a limb's joint is pulled back to the take
//! with a weight of 0.1.

use crate::retarget::solve::Strength;

pub(super) const FLOOR: Strength = Strength { weight: 3000.0, huber: 0.1 };
pub(super) const FOOT_STUCK: Strength = Strength { weight: 14000.0, huber: 0.01 };
pub(super) const FOOT_DOWN: Strength = Strength { weight: 25000.0, huber: 0.004 };
/// This only keeps a whole stance from drifting.
pub(super) const NEAR_FOOTPRINT: Strength = Strength { weight: 100.0, huber: 0.001 };
pub(super) const HAND_STUCK: Strength = Strength { weight: 8000.0, huber: 0.005 };
pub(super) const HAND_DOWN: Strength = Strength { weight: 1000.0, huber: 0.01 };
/// Knees, elbows and the trunk. Bodies differ too much for all of them to rest at once, so they yield early.
pub(super) const BODY_STUCK: Strength = Strength { weight: 300.0, huber: 0.003 };
pub(super) const BODY_DOWN: Strength = Strength { weight: 60.0, huber: 0.01 };

pub(super) const OUTSIDE: Strength = Strength { weight: 160.0, huber: 0.015 };
pub(super) const FOREARM_OUTSIDE: Strength = Strength { weight: 80.0, huber: 0.008 };
pub(super) const FEET_APART: Strength = Strength { weight: 60.0, huber: 0.01 };
pub(super) const HANDS_MEET: Strength = Strength { weight: 150.0, huber: 0.02 };
pub(super) const PALMS_APART: Strength = Strength { weight: 200.0, huber: 0.01 };
pub(super) const HANDS_GRAZE: Strength = Strength { weight: 600.0, huber: 0.008 };
pub(super) const HAND_ON_BODY: Strength = Strength { weight: 10.0, huber: 0.04 };
/// What a hand holds, or what hangs on the body. Only a wrist and a socket answer for these.
pub(super) const THING_ABOVE: Strength = Strength { weight: 3000.0, huber: 0.02 };
pub(super) const THING_OUTSIDE: Strength = Strength { weight: 50.0, huber: 0.02 };

/// What a user asks for holds exactly if it can, and yields to the feet if not.
pub(super) const PIN: Strength = Strength { weight: 10000.0, huber: 0.003 };
pub(super) const BALANCE: Strength = Strength { weight: 1000.0, huber: 0.01 };
pub(super) const FLIGHT: Strength = Strength { weight: 50000.0, huber: 0.01 };
pub(super) const FOOTPRINT: Strength = Strength { weight: 3000.0, huber: 0.01 };

/// The errors of these constraints are in radians.
pub(super) const KEY: Strength = Strength { weight: 100000.0, huber: 0.005 };
pub(super) const LOOK: Strength = Strength { weight: 3000.0, huber: 0.001 };
pub(super) const JOINT_LIMIT: Strength = Strength { weight: 300.0, huber: 0.3 };
pub(super) const ANCHOR: Strength = Strength { weight: 10000.0, huber: 0.02 };
pub(super) const INVERTED: Strength = Strength { weight: 12.0, huber: 1.0 };
/// A foot, or a hand on the floor, keeps its orientation; one that lies flat keeps its tilt, and one that
/// is down its heading, this many times more firmly.
pub(super) const ORIENTATION: Strength = Strength { weight: 0.15, huber: 1.0 };
pub(super) const FLAT: f32 = 70.0;
pub(super) const HEADING: f32 = 200.0;
