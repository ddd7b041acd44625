//! Simulations that follow a finished motion: [`springs`] for what hangs from the body, and `ragdoll` for the body.
//!
//! They work on the stage, in steps of a fixed length, and know nothing of recipes.

#[cfg(feature = "ragdoll")]
pub(crate) mod ragdoll;
pub(crate) mod springs;

use retarget_core::error::Error;
use retarget_core::target::Stage;

/// The Earth's gravity, in metres a second squared.
const EARTH: f32 = 9.81;
/// The stage's scales for characters from 2.2 m down to 1 m tall. Their units are taken for metres.
const HUMAN_SCALES: (f32, f32) = (0.8, 1.75);

/// A metre of physics on the stage. A giant, a doll or a character in centimetres falls as the nearest human would,
/// since its takes were scaled to it without a change of pace.
pub(crate) fn metre(stage: &Stage) -> f32 {
    stage.scale.clamp(HUMAN_SCALES.0, HUMAN_SCALES.1)
}

pub(crate) fn gravity(stage: &Stage) -> f32 {
    EARTH * metre(stage)
}

/// How many equal steps a frame takes, if a second takes at least `least`.
fn steps_in_frame(rate: f32, least: f32) -> usize {
    // A rate such as 29.97 takes the steps of 30.
    (least / rate - 0.05).ceil().max(1.0) as usize
}

fn blown_up(frame: usize, rate: f32) -> Error {
    Error::invalid(format!("the simulation blew up at {:.2} s", frame as f32 / rate))
        .with_help("look for a jump in the motion at that time, or choose milder values")
}
